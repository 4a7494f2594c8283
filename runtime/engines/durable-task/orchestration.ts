import type { Workflow } from '../../workflow/program.js';
import { failed } from '../delegated/results.js';
import { DelegatedRun } from '../delegated/run.js';
import { definitionFor, otherDefinition } from '../delegated/versions.js';
import { HubEffects, type OrchestrationEnvironment } from './effects.js';
import type { HubContext, HubTask, Orchestrator } from './hub.js';
import { Tasks } from './tasks.js';
import { eventName, type HubMessage, isStart, type Pin, type Published, type Start, toThrown } from './wire.js';

type Waits<Result = void> = AsyncGenerator<HubTask, Result, HubTask>;

/** How long a run that no version accepts waits for other code. */
const pinRetryDelay = 30_000;

/** The orchestrator of one workflow. `versions` are all that this worker has of it. */
export function orchestratorOf(
  name: string,
  versions: readonly Workflow[],
  environment: OrchestrationEnvironment,
): Orchestrator {
  return async function* (context, input) {
    if (!isStart(input)) throw toThrown(failed('InvalidData', `${name} must be started through wfc's client`));
    const orchestration = new Orchestration(name, versions, input, context, environment);
    try {
      yield* orchestration.untilEnded();
    } catch (err) {
      // The SDKs fail an instance for good on any error. An unanswered work item goes to the next worker instead.
      const message = 'This worker cannot run the instance, and holds it until a worker that can has replaced it';
      environment.logger.error({ instanceId: input.id, err }, message);
      await new Promise(() => undefined);
    }
    return yield* orchestration.end();
  };
}

/** One run as an orchestration. The SDK builds it again, from the start of its history, for every work item. */
class Orchestration {
  private readonly tasks: Tasks;
  private readonly effects: HubEffects;
  private readonly run: DelegatedRun;
  private readonly mark: string;
  private pin: Pin | undefined;
  private isAskingForPin = false;
  private obstacle: string | undefined;
  private isListening = false;

  constructor(
    private readonly name: string,
    private readonly versions: readonly Workflow[],
    private readonly start: Start,
    private readonly context: HubContext,
    environment: OrchestrationEnvironment,
  ) {
    this.mark = String(context.now());
    this.tasks = new Tasks(context, this.mark);
    this.effects = new HubEffects(start.id, context, this.tasks, environment);
    this.run = new DelegatedRun(start.id, start.wfc, environment.limits, this.effects, context.now());
    this.listen();
  }

  async *untilEnded(): Waits {
    const { run } = this;
    for (;;) {
      if (run.canBegin) this.begin();
      run.advance();
      this.effects.flush();
      if (run.hasEnded) return;
      yield* this.next();
    }
  }

  async *end(): Waits<object> {
    const { context, run, tasks } = this;
    if (run.conclude().status === 'Continued') yield* this.quiesce();
    else if (tasks.openCalls > 0) {
      // Dapr's SDK drops the calls of the work item that ends an orchestration, and a call once reached must be made.
      let isSent = false;
      tasks.at(context.now(), () => {
        isSent = true;
      });
      while (!isSent) yield* this.next();
    }

    this.publish();
    const conclusion = run.conclude();
    if (conclusion.status === 'Completed') return { output: conclusion.output };
    if (conclusion.status !== 'Continued') throw toThrown(conclusion);
    context.continueAsNew({ ...this.start, input: conclusion.input, wfc: conclusion.launch } satisfies Start);
    return {};
  }

  /**
   * Leaves nothing open that could go astray in the next run. A listener cannot be withdrawn, and would swallow an
   * event that follows in the same work item, so it is spent on a fence; the SDK carries over whatever comes after.
   * An activity's late reply would be taken for that of the next run's task with the same number.
   */
  private async *quiesce(): Waits {
    this.tasks.ask('wfc:post', { id: this.start.id, post: { type: 'fence', run: this.mark } }, () => undefined);
    while (this.isListening || this.tasks.openCalls > 0) yield* this.next();
  }

  /** The status is set at every wait, even on replay, since a work item may end without another. */
  private next(): Waits {
    this.publish();
    return this.tasks.next();
  }

  private publish(): void {
    const { run, obstacle } = this;
    const children = [...this.effects.children];
    this.context.publish({ ...run.view(), state: run.snapshot().state, children, obstacle } satisfies Published);
  }

  private listen(): void {
    this.isListening = true;
    this.tasks.on(this.context.event(eventName), (task) => {
      const post = task.getResult() as HubMessage;
      if (post.type !== 'fence') this.run.receive(post);
      if (post.type === 'fence' && post.run === this.mark && this.run.hasEnded) this.isListening = false;
      else this.listen();
    });
  }

  private begin(): void {
    const { pin } = this;
    if (pin) {
      this.effects.patches = pin.patches;
      this.run.begin(this.pinned(pin), pin.fingerprint, pin.runId, this.start.input);
    } else if (!this.isAskingForPin) this.askForPin();
  }

  private askForPin(): void {
    this.isAskingForPin = true;
    this.tasks.ask('wfc:begin', { workflow: this.name, input: this.start.input }, (answer) => {
      this.obstacle = 'obstacle' in answer ? answer.obstacle : undefined;
      if ('obstacle' in answer) this.tasks.at(this.context.now() + pinRetryDelay, () => this.askForPin());
      else this.pin = answer;
    });
  }

  private pinned({ version, fingerprint, patches }: Pin): Workflow {
    const definitions = this.versions.filter(({ signature }) => signature.version === version);
    if (!definitions[0])
      throw new Error(`It is on version ${version} of ${this.name}. Deploy its frozen file under released/.`);
    const workflow = definitionFor(definitions, fingerprint);
    if (!workflow) throw otherDefinition(definitions[0]);
    const unknown = patches.find((patch) => !workflow.patches?.includes(patch));
    if (unknown !== undefined)
      throw new Error(`It began with the patch ${JSON.stringify(unknown)}, which this code lacks.`);
    return workflow;
  }
}
