import { quote } from '../../runtime/data/words.js';
import type { Misfit } from '../diagnostics/codes/compat.js';
import { type Problem, problem } from '../diagnostics/index.js';
import { eventOf, nounOf } from '../model/events.js';
import type { EventDeclaration } from '../model/project.js';
import type { Span } from '../model/source.js';
import type { Step } from '../model/step.js';
import { stepsOf } from '../model/walk.js';
import type { WorkflowReference } from '../steps/definition.js';
import { referencesOf } from '../steps/lookup.js';
import { eventChange, replyChange } from './callers.js';
import type { Change } from './change.js';
import { TypeComparison } from './compare-types.js';
import { chosenFor, type Held, reachedFrom, takesInput } from './held.js';
import { errorFieldsReadBy } from './observed.js';
import type { Soundness } from './soundness.js';
import { type Declarations, type Definition, errorsNamedBy, expressionsOf } from './uses.js';

interface Found {
  readonly text: string;
  readonly span: Span;
  readonly misfit: Misfit;
}

/** Holds each parent, sender and asker against the versions of its children and receivers that it will meet. */
export function checkCounterparts(held: readonly Held[], current: Declarations, isSound: Soundness): Problem[] {
  return held.flatMap((user) => {
    const problems = new Map<string, Problem>();
    const seen = new Set<string>();
    for (const step of stepsOf(user.workflow)) {
      const use = referencesOf(step).workflow;
      if (!use) continue;
      const name = use.name.value;
      const key = keyOf(step, use);
      if (seen.has(key)) continue;
      seen.add(key);
      const signature = user.declarations.workflows.get(name);
      const involved = [current.workflows.get(name) ?? user.workflow, ...(user.file ? [] : [user.workflow])];
      if (!signature || !involved.every((workflow) => isSound(user, { workflow, declarations: current }))) continue;
      const versions = held.filter(({ workflow }) => workflow.name.value === name);
      const counterpart = new Counterpart(user, step, use, { ...user, workflow: signature }, versions);
      for (const [text, found] of counterpart.problems()) if (!problems.has(text)) problems.set(text, found);
    }
    return [...problems.values()];
  });
}

/** Equal for two steps that ask the same of the same workflow. */
function keyOf(step: Step, { name, event, starts, awaitsOutput }: WorkflowReference): string {
  return JSON.stringify([name.value, event?.value, starts, awaitsOutput, !step.as]);
}

class Counterpart {
  private readonly name: string;

  /** `known` is the other workflow as `user` was compiled against it. */
  constructor(
    private readonly user: Held,
    private readonly step: Step,
    private readonly use: WorkflowReference,
    private readonly known: Definition,
    private readonly versions: readonly Held[],
  ) {
    this.name = use.name.value;
  }

  /** Each with a key that is equal for two steps that have the same problem. */
  *problems(): Generator<[string, Problem]> {
    const { user, step, use, name } = this;
    const { file, workflow } = user;
    if (file) {
      const about = { workflow: workflow.name.value, released: workflow.version, file, step: step.id, other: name };
      for (const { text, span, misfit } of this.misfits()) {
        const found = problem('breaks-frozen-version', span, { ...about, change: text, misfit });
        // Two definitions that were both deployed may want different things of one child, and both must be built.
        yield [text, user.isRecovered ? { ...found, severity: 'warning' } : found];
      }
    } else if (use.event) {
      // The current definitions were checked against each other, and a new instance begins on them.
      for (const receiver of this.versions) {
        if (!receiver.file) continue;
        const { span, value: event } = use.event;
        const about = { workflow: name, released: receiver.workflow.version, file: receiver.file, event };
        const key = `${step.id} ${receiver.file}`;
        const [misfit] = this.replyMisfits(event, receiver);
        if (this.eventMisfit(event, receiver)) yield [key, problem('event-not-taken', span, about)];
        else if (misfit) yield [key, problem('reply-not-read', span, { ...about, step: step.id })];
      }
    }
  }

  private *misfits(): Generator<Found> {
    const { use, known, versions, name } = this;
    const [newest] = versions;
    if (!newest) {
      yield { text: `there is no workflow ${name}`, span: use.name.span, misfit: 'missing' };
      return;
    }
    if (use.starts && !versions.some((version) => takesInput(version, known))) {
      const { input, name: token } = newest.workflow;
      const change = this.types('takes', newest).change(
        `the input of ${name}`,
        known.workflow.input,
        input,
        token.span,
      );
      if (change) yield { ...change, misfit: 'input' };
    }
    if (use.event) {
      for (const receiver of new Set([newest, ...(use.starts ? chosenFor(known, versions) : [])])) {
        yield* this.eventMisfit(use.event.value, receiver) ?? this.replyMisfits(use.event.value, receiver);
      }
    }
    if (use.awaitsOutput) {
      for (const child of reachedFrom(known, versions)) yield* this.resultMisfits(child);
    }
  }

  private eventMisfit(name: string, receiver: Definition): [Found] | undefined {
    const [sent, taken] = [eventOf(this.known.workflow, name), eventOf(receiver.workflow, name)];
    // The fields that the receiver does not know are dropped.
    const gives = new TypeComparison('gives', receiver.declarations, this.known.declarations);
    if (!sent || (taken && nounOf(taken) === nounOf(sent) && gives.fits(taken.payload, sent.payload))) return undefined;
    const change = eventChange(this.types('takes', receiver), sent, receiver.workflow);
    return change && [{ ...change, text: `${this.within(receiver)}, ${change.text}`, misfit: 'event' }];
  }

  private resultMisfits(child: Definition): Iterable<Found> {
    const { output, name } = child.workflow;
    const change = this.types('gives', child).change('the output', this.known.workflow.output, output, name.span);
    return this.outcomeMisfits(child, change, undefined);
  }

  private replyMisfits(name: string, receiver: Definition): Iterable<Found> {
    const [asked, taken] = [eventOf(this.known.workflow, name), eventOf(receiver.workflow, name)];
    if (!asked?.reply || !taken) return [];
    return this.outcomeMisfits(receiver, replyChange(this.types('gives', receiver), asked, receiver.workflow), taken);
  }

  /** A change of the output, and those of the errors that `child` fails with, or replies to `request` with. */
  private *outcomeMisfits(
    child: Definition,
    output: Change | undefined,
    request: EventDeclaration | undefined,
  ): Generator<Found> {
    const { user, step } = this;
    const gives = this.types('gives', child);
    const changes = [step.as && output];

    const raised = [...stepsOf(child.workflow)]
      .map(referencesOf)
      .flatMap(({ error, answers }) =>
        error && (answers && eventOf(child.workflow, answers.value)) === request ? error : [],
      );
    if (raised.length > 0 && errorFieldsReadBy(expressionsOf(user.workflow), user.workflow)('data')) {
      for (const error of errorsNamedBy(user).keys()) {
        const [was, is] = [user, child].map(({ declarations }) => declarations.errors.get(error));
        if (!is || !raised.some(({ value }) => value === error)) continue;
        changes.push(gives.change(`the data of error ${quote(error)}`, was?.data, is.data, is.name.span));
      }
    }
    for (const change of changes) {
      if (change) yield { ...change, text: `${this.within(child)}, ${change.text}`, misfit: 'output' };
    }
  }

  private within({ workflow }: Definition): string {
    return `in version ${workflow.version} of ${this.name}`;
  }

  private types(demand: 'takes' | 'gives', version: Definition): TypeComparison {
    return new TypeComparison(demand, this.known.declarations, version.declarations);
  }
}
