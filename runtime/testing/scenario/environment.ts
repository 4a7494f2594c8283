import { createWorkflowClient } from '../../client/client.js';
import type { InstanceDescription } from '../../client/engine.js';
import { createQueueClient, type QueueClient } from '../../client/queues.js';
import type { Untyped, WorkflowClient } from '../../client/types.js';
import type { Logger, Worker } from '../../client/worker.js';
import { derivedUuid } from '../../core/derive.js';
import type { Contract } from '../../data/declarations.js';
import { InvalidData } from '../../data/errors.js';
import type { Limits } from '../../data/limits.js';
import { isFinal } from '../../data/status.js';
import type { Host, HostOptions } from '../../host/host.js';
import type { Store } from '../../stores/store.js';
import type { Program } from '../../workflow/program.js';
import { VirtualClock } from '../virtual-clock.js';
import { VirtualHost } from '../virtual-host.js';
import type { Case, Finding } from './case.js';
import type { Observed } from './expectation.js';
import { MockActivities } from './mock-activities.js';
import type { TimelineEntry } from './timeline.js';

/** What cases run on. */
export interface TestSetup {
  readonly program: Program;
  readonly contracts: readonly Contract[];
  readonly limits?: Limits;
  /** An empty store, which is closed after the run. */
  openStore(): Store | Promise<Store>;
}

/** Room for a run that goes on to the limit on steps, and an end to one that continues as new for ever. */
const mostEntries = 1_500_000;

const ignore = (): void => {};
const silentLogger: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** The real runtime on a virtual clock, for one run of one case, and a record of all that happens in it. */
export class TestEnvironment {
  readonly clock = new VirtualClock();
  readonly startedAt = this.clock.now();
  readonly entries: TimelineEntry[] = [];
  readonly findings: Finding[] = [];
  readonly mocks: MockActivities;
  readonly queues: QueueClient;
  readonly host: Host;
  /** Something has gone wrong after which running on would only mislead. */
  isHalted = false;
  private readonly worker: Worker;
  private readonly lifetimes = new Map<string, { from: number; to?: number | undefined; continues?: boolean }>();
  private wake: () => void = ignore;
  private ids = 0;
  private requestIds = 0;

  constructor(
    private readonly setup: TestSetup,
    private readonly scenario: Case,
    store: Store,
    wrapExecution: HostOptions['wrapExecution'],
  ) {
    const { clock } = this;
    this.host = new VirtualHost(store, clock, { wrapExecution, limits: setup.limits, newRunId: () => this.newId() });
    this.mocks = new MockActivities(setup.program, scenario, clock, this.host.limits, (finding) => this.halt(finding));
    this.queues = createQueueClient(this.host, setup.program.queues);
    const options = { concurrency: Number.POSITIVE_INFINITY, schedules: false, logger: silentLogger };
    this.worker = this.host.createWorker(setup.program, this.mocks.functions, options);
    this.host.observe({
      event: (instance, event) => this.record(instance, event),
      log: (instance, message) => this.record(instance, { type: 'Logged', message }),
    });
  }

  async open(): Promise<void> {
    await this.worker.start();
  }

  async close(): Promise<void> {
    await this.worker.stop({ grace: 0 });
    await this.host.close();
  }

  halt(finding: Finding): void {
    this.findings.push(finding);
    this.isHalted = true;
    this.wake();
  }

  /** Waits for all that follows from what has been done so far. */
  settle(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.wake = resolve;
      if (this.isHalted) resolve();
      else this.host.idle().then(resolve, reject);
    });
  }

  /** Gives the new instance's id. */
  async start(workflow: string, input: unknown, id: string | undefined): Promise<string> {
    const hasOwnId = this.contractOf(workflow)[0].instanceId !== undefined;
    const options = { id: id ?? (hasOwnId ? undefined : this.newId()) };
    return (await this.clientOf(workflow).start(input, options)).id;
  }

  async handleOf(id: string): Promise<ReturnType<WorkflowClient<Untyped>['get']>> {
    return this.clientOf((await this.describe(id)).workflow).get(id);
  }

  describe(id: string): Promise<InstanceDescription> {
    return this.host.describe({ id });
  }

  /** A retried instance has no event to show for it while it waits in its queue. */
  async hasEnded(id: string): Promise<boolean> {
    return this.lifetimes.get(id)?.to !== undefined && isFinal((await this.describe(id)).status);
  }

  async observe(id: string): Promise<Observed> {
    const description = await this.describe(id);
    const now = this.clock.now() - this.startedAt;
    const { from = now, to = now } = this.lifetimes.get(id) ?? {};
    return { description, elapsed: (isFinal(description.status) ? to : now) - from, attempts: this.mocks.attempts };
  }

  record(instance: { id: string; workflow: string }, event: TimelineEntry['event']): void {
    const at = this.clock.now() - this.startedAt;
    this.entries.push({ at, instanceId: instance.id, workflow: instance.workflow, event });
    if (this.entries.length === mostEntries) {
      const message = `The case was stopped after ${mostEntries} events. If it is meant to go on for ever, give it "stopAt".`;
      this.halt({ place: this.scenario.place, message });
    }

    const lifetime = this.lifetimes.get(instance.id);
    const from = lifetime?.from ?? at;
    switch (event.type) {
      case 'WorkflowStarted':
        this.lifetimes.set(instance.id, { from: lifetime?.continues ? from : at });
        break;
      case 'WorkflowContinued':
      case 'Retried':
        this.lifetimes.set(instance.id, { from, continues: event.type === 'WorkflowContinued' });
        break;
      case 'WorkflowCompleted':
      case 'WorkflowFailed':
      case 'WorkflowCancelled':
      case 'WorkflowTerminated':
        this.lifetimes.set(instance.id, { from, to: at });
    }
  }

  /** The same on every run, as the one that the host would make is not. */
  newRequestId(): string {
    return derivedUuid('scenario', 'request', this.requestIds++);
  }

  /** The same on every run, so that `uuid()` and `random()` are too. */
  private newId(): string {
    return derivedUuid('scenario', '', this.ids++);
  }

  clientOf(workflow: string): WorkflowClient<Untyped> {
    return createWorkflowClient(this.host, this.contractOf(workflow));
  }

  private contractOf(workflow: string): Contract {
    const contract = this.setup.contracts.find(([newest]) => newest.name === workflow);
    if (!contract) throw new InvalidData(`There is no workflow ${JSON.stringify(workflow)}`);
    return contract;
  }
}
