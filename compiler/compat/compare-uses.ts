import { quote } from '../../runtime/data/words.js';
import { eventOf } from '../model/events.js';
import type { Workflow } from '../model/project.js';
import type { Step } from '../model/step.js';
import { stepsOf } from '../model/walk.js';
import type { WorkflowReference } from '../steps/definition.js';
import { referencesOf } from '../steps/lookup.js';
import { eventChange } from './callers.js';
import type { Change } from './change.js';
import type { StepComparison } from './compare-steps.js';
import { type Demand, TypeComparison } from './compare-types.js';
import { nameOf } from './describe.js';
import { type Definition, errorsNamedBy } from './uses.js';

type Found = Iterable<Change | undefined>;

/** Compares the declarations that the released steps use: activities, other workflows and errors. */
export class UseComparison {
  private readonly before: Definition;
  private readonly after: Definition;

  /** `held` are the frozen versions that the build compiles. */
  constructor(
    private readonly steps: StepComparison,
    private readonly held: readonly Definition[],
  ) {
    ({ before: this.before, after: this.after } = steps.edit);
  }

  /** Each once, with the first step that depends on it. */
  *changes(): Found {
    const seen = new Set<string>();
    const isNew = (...use: unknown[]): boolean => seen.size < seen.add(JSON.stringify(use)).size;
    for (const step of stepsOf(this.before.workflow)) {
      const { activity, workflow: use } = referencesOf(step);
      if (activity && isNew(activity.value)) yield* this.activity(activity.value, step);
      if (use && isNew(use.name.value, use.event?.value, use.starts, this.outputUse(step, use))) {
        yield* this.otherWorkflow(step, use);
      }
    }
    yield* this.errors();
  }

  private outputUse(step: Step, { awaitsOutput, awaitsReply }: WorkflowReference): 'ignored' | 'read' | 'newly read' {
    if (!(awaitsOutput || awaitsReply) || !this.steps.pairs.get(step)?.as) return 'ignored';
    return step.as ? 'read' : 'newly read';
  }

  private *activity(name: string, step: Step): Found {
    const [was, is] = [this.before, this.after].map(({ declarations }) => declarations.activities.get(name));
    if (!was || !is) return;
    const subject = subjectOf('activity', name, step);
    yield this.types('takes').change(`the input of ${subject}`, was.input, is.input, is.name.span);
    yield this.types('same').change(`the output of ${subject}`, was.output, is.output, is.name.span);
  }

  /** Another workflow has versions of its own, so it is enough that what this one sent and stored still fits. */
  private *otherWorkflow(step: Step, reference: WorkflowReference): Found {
    const name = reference.name.value;
    const [was, is] = [this.before, this.after].map(({ declarations }) => declarations.workflows.get(name));
    if (!was || !is || is === this.after.workflow) return;
    const subject = subjectOf('workflow', name, step);
    const takes = this.types('takes');
    if (reference.starts) yield takes.inputChange(`the input of ${subject}`, was, is);
    const use = this.outputUse(step, reference);
    const [had, has] = [giverIn(was, reference), giverIn(is, reference)];
    const giver = reference.awaitsReply ? `request ${quote(had?.name.value ?? '')} of ${subject}` : subject;
    const output =
      use === 'read' && had && has && takes.change(`the output of ${giver}`, had.output, has.output, has.name.span);
    if (output) yield { ...output, remedy: 'child-output' };
    if (use === 'newly read') yield this.newlyRead(step, reference);

    const event = reference.event && eventOf(was, reference.event.value);
    const change = event && eventChange(takes, event, is);
    if (change) yield { ...change, text: `in ${subject}, ${change.text}` };
  }

  /** A child or a receiver that is running, or has ended, may be on any version that was deployed beside this workflow. */
  private newlyRead(step: Step, reference: WorkflowReference): Change | undefined {
    const { declarations } = this.after;
    const name = reference.name.value;
    const [read, released] = [declarations.workflows.get(name), this.before.declarations.workflows.get(name)];
    const as = this.steps.pairs.get(step)?.as;
    if (!read || !released || !as) return undefined;
    const lacks = (child: Definition): boolean => {
      const given = giverIn(child.workflow, reference);
      const gives = new TypeComparison('gives', declarations, child.declarations);
      return given !== undefined && !gives.fits(giverIn(read, reference)?.output, given.output);
    };
    const older = this.held.find((child) => child.workflow.name.value === name && lacks(child));
    if (!older && !lacks({ ...this.before, workflow: released })) return undefined;
    const giver = older ? `version ${older.workflow.version} of ${name} does` : `${name} did`;
    const text = `"as" of ${nameOf(step)} was added, but reads an output that ${giver} not give`;
    return { text, span: as.span, remedy: 'other-step' };
  }

  private *errors(): Found {
    for (const [name, step] of errorsNamedBy(this.before)) {
      const [was, is] = [this.before, this.after].map(({ declarations }) => declarations.errors.get(name));
      const subject = `error ${quote(name)}${step ? ` (${nameOf(step)})` : ''}`;
      if (is) yield this.types('same').change(`the data of ${subject}`, was?.data, is.data, is.name.span);
      else yield { text: `${subject} was removed`, span: this.after.workflow.name.span, remedy: 'keep' };
    }
  }

  private types(demand: Demand): TypeComparison {
    return new TypeComparison(demand, this.before.declarations, this.after.declarations);
  }
}

/** What gives the step its value: the workflow, or the request that is made of it. */
function giverIn(workflow: Workflow, { event }: WorkflowReference): Pick<Workflow, 'name' | 'output'> | undefined {
  if (!event) return workflow;
  const request = eventOf(workflow, event.value);
  return request?.reply && { name: request.name, ...request.reply };
}

function subjectOf(kind: string, name: string, step: Step): string {
  return `${kind} ${quote(name)}${step.id === name ? '' : ` (${nameOf(step)})`}`;
}
