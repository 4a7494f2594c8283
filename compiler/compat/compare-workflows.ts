import { foldEventName } from '../../runtime/data/declarations.js';
import { quote } from '../diagnostics/words.js';
import type { Handler, Workflow } from '../model/project.js';
import type { Step } from '../model/step.js';
import { stepsIn, stepsOf } from '../model/walk.js';
import { eventChange, eventOf } from './callers.js';
import type { Change } from './change.js';
import { StepComparison } from './compare-steps.js';
import { TypeComparison } from './compare-types.js';
import { http, partsOfBody, partsOfStart, value } from './parts.js';
import { byName, type Definition, errorsNamedBy } from './uses.js';

type Found = Iterable<Change | undefined>;

/** The edits since `before` was released that an instance of it cannot be trusted to survive. */
export function changesForInstances(before: Definition, after: Definition): Change[] {
  return new WorkflowComparison(before, after).changes();
}

class WorkflowComparison {
  private readonly was: Workflow;
  private readonly is: Workflow;
  private readonly steps: StepComparison;
  private readonly same: TypeComparison;
  private readonly takes: TypeComparison;

  constructor(
    private readonly before: Definition,
    private readonly after: Definition,
  ) {
    [this.was, this.is] = [before.workflow, after.workflow];
    this.steps = new StepComparison(before, after);
    this.same = new TypeComparison('same', before.declarations, after.declarations);
    this.takes = new TypeComparison('takes', before.declarations, after.declarations);
  }

  changes(): Change[] {
    const owner = { name: 'the workflow', span: this.is.name.span };
    this.steps.compareParts(partsOfBody(this.was), partsOfBody(this.is), owner);
    this.steps.compareParts(partsOfStart(this.was), partsOfStart(this.is), owner);
    const declared = [...this.signature(), ...this.state(), ...this.handlers(), ...this.uses(), ...this.errors()];
    return [...this.steps.changes, ...declared.filter((change) => change !== undefined)];
  }

  private *signature(): Found {
    const { was, is, same } = this;
    yield same.change('the input', was.input, is.input, is.name.span);
    yield same.change('the output', was.output, is.output, is.name.span);
    for (const event of was.events) {
      yield eventChange(same, event, is);
      // History and `{ name, data }` hold the declared spelling.
      const name = eventOf(is, event.name.value)?.name;
      if (name && name.value !== event.name.value) {
        yield { text: `event ${quote(event.name.value)} is now spelt ${quote(name.value)}`, span: name.span };
      }
    }
  }

  private *state(): Found {
    const fields = byName(this.is.state);
    for (const was of this.was.state) {
      const name = quote(`state.${was.name.value}`);
      const is = fields.get(was.name.value);
      if (!is) {
        yield { text: `${name} was removed`, span: this.is.name.span };
        continue;
      }
      yield this.same.change(`the type of ${name}`, was.type, is.type, is.name.span);
      this.steps.compareParts(
        { initial: value(was.initial) },
        { initial: value(is.initial) },
        { name, span: is.name.span },
      );
    }
  }

  private *handlers(): Found {
    const [had, has] = [handlersOf(this.was), handlersOf(this.is)];
    for (const [event, is] of has) {
      const owner = { name: `the handler of ${quote(is.event.value)}`, span: is.event.span };
      const was = had.get(event);
      if (was) this.steps.compareLists(was.steps, is.steps, owner);
      else if (!this.touchesOnlyWhatIsNew(is)) yield { text: `${owner.name} was added`, span: owner.span };
    }
    for (const [event, was] of had) {
      if (!has.has(event))
        yield { text: `the handler of ${quote(was.event.value)} was removed`, span: this.is.name.span };
    }
  }

  /** A handler for a new event that sets only new state is out of every released step's sight. */
  private touchesOnlyWhatIsNew(handler: Handler): boolean {
    const released = new Set(this.was.state.map((field) => `state.${field.name.value}`));
    const setsReleased = (step: Step): boolean =>
      step.kind === 'set' && step.entries.some((entry) => released.has(entry.key.value));
    const steps = [...stepsIn([this.steps.effective(handler.steps)])];
    return !eventOf(this.was, handler.event.value) && !steps.some(setsReleased);
  }

  /** The declarations of activities and other workflows, each once, with the first step that depends on it. */
  private *uses(): Found {
    const seen = new Set<string>();
    for (const step of stepsOf(this.was)) {
      const use = useOf(step);
      if (use === undefined || seen.has(use)) continue;
      seen.add(use);
      if (step.kind === 'call') yield* this.activity(step.activity.value, step);
      else if (step.kind === 'run' || step.kind === 'send') yield* this.otherWorkflow(step);
    }
  }

  private *activity(name: string, step: Step): Found {
    const [was, is] = [this.before, this.after].map(({ declarations }) => declarations.activities.get(name));
    if (!was || !is) return;
    const subject = `activity ${quote(name)}${step.id === name ? '' : ` (step ${quote(step.id)})`}`;
    yield this.same.change(`the input of ${subject}`, was.input, is.input, is.name.span);
    yield this.same.change(`the output of ${subject}`, was.output, is.output, is.name.span);
    this.steps.compareParts({ http: http(was.http) }, { http: http(is.http) }, { name: subject, span: is.name.span });
  }

  /** Another workflow has versions of its own, so it is enough that what this one sent and stored still fits. */
  private *otherWorkflow(step: Extract<Step, { kind: 'run' | 'send' }>): Found {
    const name = step.workflow.value;
    const [was, is] = [this.before, this.after].map(({ declarations }) => declarations.workflows.get(name));
    if (!was || !is || is === this.is) return;
    const subject = `workflow ${quote(name)}${step.id === name ? '' : ` (step ${quote(step.id)})`}`;
    if (step.kind === 'run' || step.orStart) {
      yield this.takes.change(`the input of ${subject}`, was.input, is.input, is.name.span);
    }
    if (step.kind === 'run' && !step.detach) {
      yield this.takes.change(`the output of ${subject}`, was.output, is.output, is.name.span);
    }
    const event = step.kind === 'send' ? eventOf(was, step.event.value) : undefined;
    const change = event && eventChange(this.takes, event, is);
    if (change) yield { ...change, text: `in ${subject}, ${change.text}` };
  }

  private *errors(): Found {
    for (const [name, step] of errorsNamedBy(this.before)) {
      const [was, is] = [this.before, this.after].map(({ declarations }) => declarations.errors.get(name));
      const subject = `error ${quote(name)}${step ? ` (step ${quote(step.id)})` : ''}`;
      if (is) yield this.same.change(`the data of ${subject}`, was?.data, is.data, is.name.span);
      else yield { text: `${subject} was removed`, span: this.is.name.span };
    }
  }
}

function handlersOf(workflow: Workflow): Map<string, Handler> {
  return new Map(workflow.handlers.map((handler) => [foldEventName(handler.event.value), handler]));
}

/** Equal for two steps that depend on the same parts of the same declaration. */
function useOf(step: Step): string | undefined {
  if (step.kind === 'call') return `call ${step.activity.value}`;
  if (step.kind === 'run') return `run ${step.workflow.value} ${step.detach}`;
  if (step.kind === 'send') return `send ${step.workflow.value} ${step.event.value} ${step.orStart !== undefined}`;
  return undefined;
}
