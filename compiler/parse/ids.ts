import { eventOf } from '../model/events.js';
import type { Workflow } from '../model/project.js';
import type { Span, Token } from '../model/source.js';
import type { Step } from '../model/step.js';
import { listsOf, topListsOf } from '../model/walk.js';
import { referencesOf } from '../steps/lookup.js';
import { patchBehind } from './patch.js';
import type { Reading } from './reading.js';

/** A step's key in history is its id with these characters around it. */
export function isValidId(id: string): boolean {
  return id !== '' && !/[[\]@:#\p{Cc}\p{Cs}]|\$\{/u.test(id);
}

/** Gives each step of a freshly parsed workflow its id. `find` looks up the workflows that it sends to. */
export function assignIds(
  workflow: Workflow,
  find: (name: string) => Workflow | undefined,
  { report, notes }: Pick<Reading, 'report' | 'notes'>,
): void {
  const steps = [...withPatches(topListsOf(workflow), [])];
  const written = new Map<string, Span>();
  const taken = new Set<string>();
  const give = (step: Step, id: string): void => {
    Object.assign(step, { id });
    taken.add(id);
  };

  for (const { step, prefix } of steps) {
    if (!step.writtenId) continue;
    const { value: id, span } = step.writtenId;
    const first = written.get(id) ?? written.get(prefix + id);
    if (!isValidId(id)) report('invalid-id', span, { id });
    else if (first) report('duplicate-id', span, { id, first: notes.placeOf(first) });
    else give(step, prefix + id);
    written.set(id, span).set(prefix + id, span);
  }

  const counts = new Map<string, number>();
  for (const { step, prefix } of steps) {
    if (step.id !== '') continue;
    const base = prefix + defaultId(step, workflow, find);
    const count = (counts.get(base) ?? Number(taken.has(base))) + 1;
    counts.set(base, count);
    give(step, count === 1 ? base : `${base}#${count}`);
  }
}

/** The steps in the order in which ids are counted, each with the names of the patches that it runs under. */
function* withPatches(
  lists: readonly (readonly Step[])[],
  outer: readonly string[],
): Generator<{ step: Step; prefix: string }> {
  const under = (patch: string | undefined): readonly string[] =>
    patch === undefined || outer.includes(patch) ? outer : [...outer, patch];

  for (const step of lists.flat()) {
    const condition = step.kind === 'if' ? step.condition : step.guard;
    const whenTrue = patchBehind(condition, true);
    const whenFalse = step.kind === 'if' ? patchBehind(condition, false) : undefined;
    const own = under(whenTrue ?? whenFalse);
    yield { step, prefix: own.map((patch) => `${patch}/`).join('') };
    for (const list of listsOf(step)) {
      // The branch that runs without the patch holds the released steps, which keep their ids.
      const isBranch = step.kind === 'if' && (list === step.body || list === step.else);
      yield* withPatches([list], isBranch ? under(list === step.body ? whenTrue : whenFalse) : own);
    }
  }
}

function defaultId(step: Step, workflow: Workflow, find: (name: string) => Workflow | undefined): string {
  const { activity, workflow: other, answers, events: [event, second] = [] } = referencesOf(step);
  if (activity) return activity.value;
  if (other) return other.event ? declaredSpelling(other.event, find(other.name.value)) : other.name.value;
  if (answers) return declaredSpelling(answers, workflow);
  return event && !second ? declaredSpelling(event, workflow) : step.kind;
}

function declaredSpelling(event: Token, owner: Workflow | undefined): string {
  return (owner && eventOf(owner, event.value))?.name.value ?? event.value;
}
