import { foldEventName } from '../../runtime/data/declarations.js';
import { quote } from '../../runtime/data/words.js';
import { canComplete } from '../check/flow.js';
import { eventOf } from '../model/events.js';
import type { Handler, Workflow } from '../model/project.js';
import type { Step } from '../model/step.js';
import { stepsIn } from '../model/walk.js';
import { assignmentsBy, jumpOf } from '../steps/lookup.js';
import { eventChange, replyChange, subjectOf } from './callers.js';
import type { Change } from './change.js';
import { stateChanges } from './compare-state.js';
import { StepComparison } from './compare-steps.js';
import { TypeComparison } from './compare-types.js';
import { UseComparison } from './compare-uses.js';
import { Edit } from './edit.js';
import { exchanges } from './exchanges.js';
import { movedIds } from './moved-ids.js';
import { partsOfBody } from './parts.js';
import { cancellationChanges, schedulingChanges } from './scheduling.js';
import type { Definition } from './uses.js';

type Found = Iterable<Change | undefined>;

/**
 * The edits since `before` was released that an instance of it cannot be trusted to survive. `held` are the frozen
 * versions that the build compiles.
 */
export function changesForInstances(before: Definition, after: Definition, held: readonly Definition[] = []): Change[] {
  const steps = compareAllSteps(before, after);
  const inSteps = [...steps.changes, ...exchanges(steps), ...schedulingChanges(steps), ...cancellationChanges(steps)];
  return [
    // An id that moved only because a step came or went is not a change of its own.
    ...(steps.changes.length > 0 ? inSteps : [...movedIds(steps), ...inSteps]),
    ...signatureChanges(before, after),
    ...stateChanges(steps.edit),
    ...handlerChanges(steps),
    ...new UseComparison(steps, held).changes(),
  ].filter((change) => change !== undefined);
}

/** Compares the body, and each handler that both have. */
export function compareAllSteps(before: Definition, after: Definition): StepComparison {
  const [was, is] = [before.workflow, after.workflow];
  const steps = new StepComparison(new Edit(before, after));
  steps.compareParts(partsOfBody(was), partsOfBody(withoutNewEnd(steps.edit)), {
    name: 'the workflow',
    span: is.name.span,
  });
  const had = handlersOf(was);
  for (const [event, handler] of handlersOf(is)) {
    const released = had.get(event);
    if (released)
      steps.compareLists(released.steps, handler.steps, { name: nameOf(handler), span: handler.event.span });
  }
  return steps;
}

/** A workflow that gains an output needs a `return` at its end. With no `finally`, no unfinished run has come so far. */
function withoutNewEnd({ gainsOutput, before, after: { workflow } }: Edit): Workflow {
  const last = workflow.steps.at(-1);
  const isNew = gainsOutput && canComplete(before.workflow.steps) && last && jumpOf(last) === 'end' && !last.guard;
  return isNew && !before.workflow.finally ? { ...workflow, steps: workflow.steps.slice(0, -1) } : workflow;
}

function* signatureChanges(before: Definition, after: Definition): Found {
  const [was, is] = [before.workflow, after.workflow];
  const same = new TypeComparison('same', before.declarations, after.declarations);
  const takes = new TypeComparison('takes', before.declarations, after.declarations);
  yield takes.inputChange('the input', was, is);
  if (was.output) yield same.change('the output', was.output, is.output, is.name.span);
  for (const event of was.events) {
    yield eventChange(takes, event, is);
    yield replyChange(same, event, is);
    // History and `{ name, data }` hold the declared spelling.
    const name = eventOf(is, event.name.value)?.name;
    if (name && name.value !== event.name.value) {
      const text = `${subjectOf(event)} is now spelt ${quote(name.value)}`;
      yield { text, span: name.span, remedy: 'keep' };
    }
  }
}

function* handlerChanges(steps: StepComparison): Found {
  const [was, is] = [steps.edit.before.workflow, steps.edit.after.workflow];
  const [had, has] = [handlersOf(was), handlersOf(is)];
  const released = new Set(was.state.map((field) => `state.${field.name.value}`));
  const setsReleased = (step: Step): boolean => assignmentsBy(step).some((entry) => released.has(entry.key.value));

  for (const [event, handler] of has) {
    if (had.has(event)) continue;
    const added = { text: `${nameOf(handler)} was added`, span: handler.event.span };
    // A handler for a new event that sets only new state is out of every released step's sight.
    if (eventOf(was, event)) yield { ...added, remedy: 'added-handler' };
    else if ([...stepsIn([steps.effective(handler.steps)])].some(setsReleased))
      yield { ...added, remedy: 'added-step' };
  }
  for (const [event, handler] of had) {
    if (!has.has(event)) yield { text: `${nameOf(handler)} was removed`, span: is.name.span, remedy: 'keep' };
  }
}

function handlersOf(workflow: Workflow): Map<string, Handler> {
  return new Map(workflow.handlers.map((handler) => [foldEventName(handler.event.value), handler]));
}

function nameOf(handler: Handler): string {
  return `the handler of ${quote(handler.event.value)}`;
}
