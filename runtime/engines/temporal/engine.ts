import type {
  HistoryPage,
  HistoryRequest,
  InstanceDescription,
  InstanceDetails,
  InstancePage,
  InstanceRef,
  InstanceResult,
  InstanceSummary,
  ListFilter,
  ResultRef,
  ResultSoFar,
} from '../../client/engine.js';
import { checkSameRun, toHistoryPage } from '../../client/history-page.js';
import { isNamedBy, notFound } from '../../client/refusals.js';
import { optionToMillis } from '../../data/duration.js';
import { sizeOf } from '../../data/json.js';
import { type FinalStatus, isFinal } from '../../data/status.js';
import { requireDriver } from '../../drivers/require-driver.js';
import { versionsByName } from '../../workflow/versions.js';
import type { ActivityRunner } from '../delegated/activity-runner.js';
import type { NewInstance } from '../delegated/client.js';
import { DelegatedEngine, limitsOf } from '../delegated/engine.js';
import { type Found, summarize } from '../delegated/found.js';
import { eventIdBytes, type Inbox } from '../delegated/inbox.js';
import { poll } from '../delegated/poll.js';
import type { EventMessage, Message } from '../delegated/protocol.js';
import type { StartWorking } from '../delegated/worker.js';
import type { Cluster, ClusterOptions, RunInfo } from './cluster.js';
import type { TemporalOptions } from './options.js';
import { findReplaced, isRunId, purgedWith, replacedIdOf } from './replaced.js';
import { checkSchedules, syncSchedules } from './schedules.js';
import { forwardWorkflow, historyLimits, memoOf, queries } from './wire.js';

interface FoundRun extends Found {
  readonly run: RunInfo;
  /** Read once, when it is needed. */
  inbox?: Inbox;
}

const packages = ['activity', 'client', 'worker', 'workflow'].map((name) => `@temporalio/${name}`);

/** Below Temporal's own, past which it ends a workflow with no undo: 2 MiB in a payload, 51,200 events in a history. */
const temporalLimits = { payloadBytes: 2_000_000, steps: 5000 };

const finalStatuses = new Map<string, FinalStatus>([
  ['COMPLETED', 'Completed'],
  ['FAILED', 'Failed'],
  ['CANCELLED', 'Cancelled'],
  ['TERMINATED', 'Terminated'],
  ['TIMED_OUT', 'Terminated'],
]);

export class TemporalEngine extends DelegatedEngine<FoundRun> {
  private readonly clusterOptions: ClusterOptions;
  private readonly heartbeatTimeout: number;
  private connected: Promise<Cluster> | undefined;

  constructor(options: TemporalOptions) {
    super('Temporal', limitsOf(options, temporalLimits), options.logger);
    requireDriver(this.name, '@temporalio/client', packages);
    const { address = 'localhost:7233', namespace = 'default', taskQueue = 'wfc', tls, apiKey, metadata } = options;
    this.clusterOptions = { connection: { address, tls, apiKey, metadata }, namespace, taskQueue };
    this.heartbeatTimeout = Math.max(optionToMillis(options.heartbeatTimeout ?? '10s', 'heartbeatTimeout'), 1000);
  }

  async find(id: string): Promise<FoundRun | undefined> {
    const cluster = await this.cluster();
    const current = await cluster.describe(id);
    const run = current ?? (await findReplaced(cluster, id));
    const { wfc: view, wfcOrigin } = memoOf(run);
    if (!run) return undefined;
    const isFull = (run.historyLength ?? 0) >= historyLimits.events || (run.historySize ?? 0) >= historyLimits.bytes;
    return { run, summary: { ...summaryOf(run), id }, view, startedBy: wfcOrigin?.startedBy, isFull };
  }

  async describe(instance: InstanceRef): Promise<InstanceDescription> {
    const cluster = await this.cluster();
    const { run, summary } = await this.require(instance);
    const { value: published } = memoOf(run).wfcState ?? { value: null };
    const [input, state, result] = await Promise.all([
      cluster.readInput(run),
      published === undefined ? cluster.query(run, queries.state) : published,
      isFinal(summary.status) ? cluster.readResult(run.workflowId, run.runId) : undefined,
    ]);
    return { ...summary, state, input, output: null, ...result };
  }

  async peek(instance: ResultRef): Promise<ResultSoFar> {
    const { workflowId, runId } = await this.runOf(instance);
    return { run: runId, result: (await (await this.cluster()).follow(workflowId, runId, false)).result };
  }

  protected async waitForEnd(instance: ResultRef, signal: AbortSignal): Promise<InstanceResult> {
    const cluster = await this.cluster();
    const wait = async (): Promise<InstanceResult> => {
      const run = await this.runOf(instance);
      return cluster.readResult(run.workflowId, run.runId);
    };
    return cluster.client.withAbortSignal(signal, wait).catch((error) => Promise.reject(signal.reason ?? error));
  }

  async history(instance: InstanceRef, request: HistoryRequest): Promise<HistoryPage> {
    const { after, limit } = request;
    const cluster = await this.cluster();
    const { run, summary } = await this.require(instance);
    checkSameRun(instance, request, run.runId);
    // A workflow that no worker has seen has no history, and cannot be asked.
    if (summary.version === null) return { events: [] };
    const events = await cluster.query(run, queries.history, after, limit);
    const following = await cluster.query(run, queries.history, after + events.length, 1);
    return toHistoryPage(events, following.length > 0, run.runId);
  }

  async inspect(instance: InstanceRef): Promise<InstanceDetails> {
    const { run, view } = await this.require(instance);
    if (!view) return { progress: { reached: [], failed: [], undone: [] }, historyLength: 0, unread: [] };
    return (await this.cluster()).query(run, queries.details);
  }

  /** Temporal's index does not say why a run ended, so that is read for the page alone. */
  protected override async errorOf({ id, status }: InstanceSummary): Promise<InstanceSummary['error']> {
    const found = await this.find(id);
    if (found?.summary.status !== status) return null;
    const result = await (await this.cluster()).readResult(found.run.workflowId, found.run.runId);
    return 'error' in result ? result.error : null;
  }

  /** Nor does it say whether a run that failed still has its id. */
  override async list(filter: ListFilter, page: { cursor?: string; limit: number }): Promise<InstancePage> {
    const [cluster, listed] = await Promise.all([this.cluster(), super.list(filter, page)]);
    const named = listed.instances.map(async (summary) => {
      const run = summary.status === 'Failed' && (await findReplaced(cluster, summary.id));
      const hasId = run && (await cluster.describe(run.workflowId))?.runId === run.runId;
      return hasId ? { ...summary, id: run.workflowId } : summary;
    });
    return {
      ...listed,
      instances: (await Promise.all(named)).filter(({ id }) => id.startsWith(filter.idPrefix ?? '')),
    };
  }

  protected async create(instance: NewInstance, replace: boolean): Promise<boolean> {
    return (await this.cluster()).start(instance, replace);
  }

  async tell(id: string, message: Message): Promise<boolean> {
    return (await this.cluster()).signal(id, message);
  }

  protected async tellOrCreate(event: EventMessage, instance: NewInstance, ended: FoundRun | undefined): Promise<void> {
    const cluster = await this.cluster();
    const room = Math.min(this.limits.payloadBytes - sizeOf(instance.input), eventIdBytes.carried);
    const eventIds = ended && (await this.inboxOf(ended)).newestEventIds(room);
    return cluster.signalWithStart(event, { ...instance, launch: { ...instance.launch, eventIds } });
  }

  /** Its last view holds only the newest, and none if it was terminated. */
  protected override async hasHad(ended: FoundRun, eventId: string): Promise<boolean> {
    return (await super.hasHad(ended, eventId)) || (await this.inboxOf(ended)).hasHad(eventId);
  }

  /** The forwarder is for a caller that goes down between the two steps. */
  protected async terminate({ run }: FoundRun, reason: string | undefined): Promise<void> {
    const [cluster, { forwardTerminated }] = await Promise.all([this.cluster(), import('./closed-run.js')]);
    const cancelForwarder = await cluster.startForwarder(run);
    const wasRunning = await cluster.terminate(run, reason);
    if (wasRunning) await forwardTerminated(this, cluster, { id: run.workflowId, runId: run.runId });
    await cancelForwarder();
    if (!wasRunning) await this.refuseAsEnded(run.workflowId, 'terminate');
  }

  /** Temporal deletes in the background. This waits for it, so that the id is free afterwards. */
  protected async purge({ run }: FoundRun): Promise<void> {
    const cluster = await this.cluster();
    const search = async (condition: string): Promise<RunInfo[]> => {
      const runs: RunInfo[] = [];
      for await (const other of cluster.search([condition, 'ExecutionStatus != "Running"'])) runs.push(other);
      return runs;
    };
    const ofId = await search(`WorkflowId = ${JSON.stringify(run.workflowId)}`);
    const toDelete = new Map([run, ...purgedWith(run, ofId)].map((other) => [other.runId, other]));
    for (const { runId } of toDelete.values()) {
      for (const child of await search(`ParentRunId = "${runId}"`)) toDelete.set(child.runId, child);
    }

    for (const { workflowId, runId } of [...toDelete.values()].reverse()) await cluster.delete(workflowId, runId);
    for (const { workflowId, runId } of toDelete.values()) {
      await poll(async () => ((await cluster.describe(workflowId, runId)) ? undefined : true));
    }
  }

  protected async *scan({ workflow }: ListFilter): AsyncGenerator<InstanceSummary> {
    const type = workflow === undefined ? `!= "${forwardWorkflow}"` : `= ${JSON.stringify(workflow)}`;
    const runs = (await this.cluster()).search([`WorkflowType ${type}`, 'ExecutionStatus != "ContinuedAsNew"']);
    // An instance that was replaced is still in the index, and stays listed if it failed.
    const newest = new Map<string, RunInfo>();
    for await (const run of runs) {
      if (run.status.name === 'FAILED') yield { ...summaryOf(run), id: replacedIdOf(run) };
      if (run.startTime >= (newest.get(run.workflowId) ?? run).startTime) newest.set(run.workflowId, run);
    }
    for (const run of newest.values()) if (run.status.name !== 'FAILED') yield summaryOf(run);
  }

  protected prepareWork(runner: ActivityRunner): StartWorking {
    requireDriver(this.name, '@temporalio/worker', packages);
    const { workflows, schedules } = runner.settings;
    if (schedules) checkSchedules(workflows);
    const { limits, heartbeatTimeout } = this;
    const settings = { workflows: [...versionsByName(workflows).keys()], limits, heartbeatTimeout };
    return async () => {
      const [cluster, { startWorking }] = await Promise.all([this.cluster(), import('./worker.js')]);
      if (schedules) await syncSchedules(cluster, workflows);
      return startWorking(this, cluster, runner, settings);
    };
  }

  protected async disconnect(): Promise<void> {
    await (await this.connected)?.close();
  }

  private async runOf(instance: ResultRef): Promise<RunInfo> {
    if (instance.run === undefined) return (await this.require(instance)).run;
    const run = isRunId(instance.run) && (await (await this.cluster()).describe(instance.id, instance.run));
    if (run && isNamedBy({ workflow: run.type }, instance)) return run;
    throw notFound(instance);
  }

  private async inboxOf(found: FoundRun): Promise<Inbox> {
    const [cluster, { readClosedRun }] = await Promise.all([this.cluster(), import('./closed-run.js')]);
    found.inbox ??= (await readClosedRun(cluster, found.run)).inbox;
    return found.inbox;
  }

  private cluster(): Promise<Cluster> {
    this.connected ??= import('./cluster.js').then(({ Cluster }) => new Cluster(this.clusterOptions));
    return this.connected;
  }
}

function summaryOf(run: RunInfo): InstanceSummary {
  const status = finalStatuses.get(run.status.name);
  const facts = {
    id: run.workflowId,
    workflow: run.type,
    parentId: run.parentExecution?.workflowId ?? memoOf(run).wfcOrigin?.parentId ?? null,
    createdAt: run.startTime.getTime(),
    end: status && { status, at: (run.closeTime ?? run.startTime).getTime() },
  };
  return summarize(facts, memoOf(run).wfc);
}
