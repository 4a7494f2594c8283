import type { Clock } from '../activities/clock.js';
import { PurgeLog } from '../activities/purge-log.js';
import { refuseTransactional } from '../activities/transactional.js';
import { settingsOf } from '../activities/worker-settings.js';
import type { MatchPage } from '../client/bulk/types.js';
import type {
  Action,
  AskRequest,
  ChangeRequest,
  DefinitionUse,
  Engine,
  EngineOptions,
  ExpiredEvents,
  HistoryPage,
  HistoryRequest,
  InstanceCount,
  InstanceDescription,
  InstanceDetails,
  InstancePage,
  InstanceRef,
  InstanceResult,
  ListFilter,
  Published,
  PublishRequest,
  QueueDescription,
  QueueRequest,
  RaiseRequest,
  RequestAnswer,
  RescueRequest,
  RestartRequest,
  ResultRef,
  ResultSoFar,
  Retrying,
  RetryRequest,
  Sighting,
  StartRequest,
  SupplyRequest,
} from '../client/engine.js';
import { needsIndex } from '../client/list-filter.js';
import { refuseTransaction } from '../client/not-supported.js';
import type { ActivityFunctions, Worker, WorkerOptions } from '../client/worker.js';
import { WorkerHandle } from '../client/worker-handle.js';
import type { RecordedEvent } from '../core/history.js';
import type { Contract } from '../data/declarations.js';
import type { Json } from '../data/json.js';
import { type Limits, resolveLimits } from '../data/limits.js';
import { loadOnce } from '../data/load-once.js';
import { outboxOf } from '../stores/outbox.js';
import type { Store } from '../stores/store.js';
import type { Program } from '../workflow/program.js';
import type { Job } from './batch/batch.js';
import { Batcher } from './batch/batcher.js';
import { Blobs, type Source } from './blobs/blobs.js';
import { controlJob, pauseQueueJob, raiseJob, startJob } from './calls/jobs.js';
import type { Environment, Observer, Ports, Timers } from './environment.js';
import { loadFinding } from './find/load.js';
import { BacklogCache } from './instance/backlog.js';
import { hasStateToCheck } from './instance/details.js';
import type { Call } from './outbox/call.js';
import { loadOutbox } from './outbox/load.js';
import { systemPlatform } from './platform.js';
import { definitionText, definitionUses } from './reads/definitions.js';
import { describe, history, inspect, list, matches, recordedEvents } from './reads/reads.js';
import { ResultWaiters, readResult } from './reads/result-waiters.js';
import type { Lister } from './reads/row-pages.js';
import { loadTopics } from './records/load.js';
import type { Askers } from './requests/askers.js';
import { loadAsking } from './requests/load.js';
import type { RescueJob } from './rescue/jobs.js';
import { SteadyClock } from './steady-clock.js';
import { WorkerLoader } from './worker/loader.js';
import type { LocalWorker } from './worker/worker.js';

const loadRescue = loadOnce(() => import('./rescue/jobs.js'));
const loadRestart = loadOnce(() => import('./calls/restart.js'));
const loadCondition = loadOnce(() => import('./calls/condition.js'));
const loadWatchers = loadOnce(() => import('./reads/watch.js'));

export interface HostOptions extends EngineOptions, Partial<Ports> {
  /** For messages. */
  readonly name?: string;
}

/** The engine over a store. */
export class Host implements Engine {
  readonly limits: Limits;
  private readonly name: string;
  private readonly environment: Environment;
  /** For callers, who must find what their transactions have committed. */
  private readonly reading: Source;
  private readonly batcher: Batcher<LocalWorker>;
  private readonly started = new Set<Worker>();
  private readonly watchers = new Set<() => void>();
  private stopWatching: (() => void) | undefined;
  private askers: Askers | undefined;
  private closing: Promise<void> | undefined;
  private isClosed = false;

  constructor(store: Store, options: HostOptions = {}) {
    const { platform = systemPlatform } = options;
    this.limits = resolveLimits(options.limits);
    this.name = options.name ?? 'This engine';
    const blobs = new Blobs(store);
    const apply = async (ids: readonly string[]): Promise<void> => (await loadOutbox()).applyTo(ids, this.submit);
    this.reading = { store: store.readingThrough?.(apply) ?? store, blobs };
    this.environment = {
      store,
      blobs,
      backlogs: new BacklogCache(),
      limits: this.limits,
      platform,
      timers: options.timers ?? timersOn(platform.clock),
      newRunId: options.newRunId ?? (() => platform.uuid()),
      wrapExecution: options.wrapExecution ?? (({ execution }) => execution),
      observers: new Set(),
      searches: new Map(),
      purges: new PurgeLog(options.logger),
      results: new ResultWaiters(this.reading, platform, (onChange) => this.watchStore(onChange)),
    };
    this.batcher = new Batcher(this.environment);
  }

  async start(contract: Contract, request: StartRequest): Promise<void> {
    this.takeCall(contract);
    if (request.transaction) await this.inTransaction(contract, { kind: 'start', request });
    else await this.batcher.submit(startJob(contract, request));
  }

  async raise(contract: Contract, request: RaiseRequest): Promise<void> {
    this.takeCall(contract);
    if (request.transaction) await this.inTransaction(contract, { kind: 'raise', request });
    else await this.batcher.submit(onCondition(raiseJob(contract, request), request));
  }

  async ask(contract: Contract, request: AskRequest, signal?: AbortSignal): Promise<RequestAnswer> {
    this.takeCall(contract);
    signal?.throwIfAborted();
    const { environment, batcher } = this;
    return batcher.inOrder(loadAsking(), ({ Askers }, submit) => {
      this.askers ??= new Askers(environment, submit, (onChange) => this.watchStore(onChange));
      environment.askers = this.askers;
      return this.askers.ask(contract, request, signal);
    });
  }

  async publish(contract: Contract, request: PublishRequest): Promise<Published> {
    this.checkOpen();
    if (request.transaction) return (await this.inTransaction(contract, { kind: 'publish', request })) as Published;
    return this.batcher.inOrder(
      loadTopics(),
      ({ publishJob }, submit) =>
        new Promise((resolve, reject) => submit(publishJob(contract, request, resolve)).catch(reject)),
    );
  }

  async expiredEvents(): Promise<ExpiredEvents[]> {
    return (await loadTopics()).expiredEvents(this.store);
  }

  async control(instance: ChangeRequest, action: Action, reason?: string): Promise<void> {
    this.checkOpen();
    await this.batcher.submit(onCondition(controlJob(instance, action, reason), instance));
  }

  async retry(request: RetryRequest): Promise<Retrying | undefined> {
    const retrying = await this.rescue(request, ({ retryJob }) => retryJob(request));
    return request.from === undefined ? undefined : retrying;
  }

  async supply(contract: Contract, request: SupplyRequest): Promise<void> {
    await this.rescue(request, ({ supplyJob }) => supplyJob(contract, request));
  }

  async giveUp(request: RescueRequest): Promise<void> {
    await this.rescue(request, ({ giveUpJob }) => giveUpJob(request));
  }

  async restart(contract: Contract, request: RestartRequest): Promise<void> {
    this.takeCall(contract);
    await this.batcher.inOrder(loadRestart(), ({ restartJob }, submit) =>
      submit(onCondition(restartJob(contract, request), request)),
    );
  }

  async result(instance: ResultRef, signal?: AbortSignal): Promise<InstanceResult> {
    this.checkOpen();
    return this.environment.results.wait(instance, signal);
  }

  async *watch(instance: ResultRef, signal?: AbortSignal): AsyncGenerator<Sighting> {
    const { Watchers } = await loadWatchers();
    this.checkOpen();
    this.environment.watchers ??= new Watchers(this.reading, this.environment.platform);
    yield* this.environment.watchers.watch(instance, signal);
  }

  async peek(instance: ResultRef): Promise<ResultSoFar> {
    const run = this.environment.results.runJustStarted(instance);
    if (run !== undefined) return { run, result: undefined };
    const [holder] = await this.source.store.results([instance.id]);
    return readResult(this.source, instance, holder);
  }

  async describe(instance: InstanceRef): Promise<InstanceDescription> {
    return describe(this.source, instance);
  }

  async history(instance: InstanceRef, page: HistoryRequest): Promise<HistoryPage> {
    return history(this.source, instance, page);
  }

  async list(filter: ListFilter, page: { cursor?: string; limit: number }): Promise<InstancePage> {
    return list(this.source.store, await this.listerFor(filter), filter, page);
  }

  async countOf(filter: ListFilter): Promise<number> {
    const { store } = this.source;
    return (await loadFinding()).countOf(store, this.submit, filter);
  }

  async matches(filter: ListFilter, page: { cursor?: string; limit: number }): Promise<MatchPage> {
    return matches(await this.listerFor(filter), filter, page);
  }

  async count(): Promise<InstanceCount[]> {
    return this.source.store.count();
  }

  async definitions(signal?: AbortSignal): Promise<DefinitionUse[]> {
    return definitionUses(this.store, this.environment.platform, signal);
  }

  async definitionText(fingerprint: string): Promise<string | undefined> {
    return definitionText(this.store, fingerprint);
  }

  async inspect(instance: InstanceRef): Promise<InstanceDetails> {
    return inspect(this.source, instance);
  }

  async queues(): Promise<QueueDescription[]> {
    if (!(await this.store.poll('', [])).hasNamedQueues) return [];
    return (await import('./queues/describe.js')).describeQueues(this.environment);
  }

  async pauseQueue(queue: QueueRequest): Promise<void> {
    this.checkOpen();
    await this.batcher.submit(pauseQueueJob(queue, true));
  }

  async resumeQueue(queue: QueueRequest): Promise<void> {
    this.checkOpen();
    await this.batcher.submit(pauseQueueJob(queue, false));
  }

  async checkWrites(): Promise<void> {
    this.checkOpen();
    await this.batcher.health.check();
  }

  createWorker(program: Program, activities: ActivityFunctions, options: WorkerOptions): Worker {
    const settings = settingsOf(program, activities, options);
    if (!this.environment.store.activityTransactions) refuseTransactional('SQLite', settings);
    this.environment.purges.ofWorker = settings.logger;
    const handle: Worker = new WorkerHandle(
      () => new WorkerLoader(this.environment, this.batcher, settings),
      () => this.register(handle),
    );
    return handle;
  }

  /** Lets the calls that were made finish. A worker that was not stopped first is given no grace. */
  close(): Promise<void> {
    this.closing ??= this.shutDown();
    return this.closing;
  }

  /** The current run's history as the core reads it. */
  async recordedHistory(id: string): Promise<RecordedEvent[]> {
    return recordedEvents(this.source, { id });
  }

  /** The published `state` of a run that has no fingerprint, if it is that of its first `historyLength` events. */
  async stateToCheck(id: string, historyLength: number): Promise<Json | undefined> {
    const stored = await this.store.read(id);
    if (stored?.row.historyLength !== historyLength) return undefined;
    return hasStateToCheck(stored.row.status, JSON.parse(stored.row.details))
      ? this.source.blobs.read<Json>(stored.state ?? 'null')
      : undefined;
  }

  /** Keeps this engine's workers, which must not have started, to one instance and what that starts or sends to. */
  async confineTo(id: string): Promise<void> {
    const { Scope } = await import('./reads/scope.js');
    this.environment.scope = new Scope(this.store, id);
    await this.environment.scope.findEarlierMembers();
  }

  /** Resolves once nothing is left to commit. It does not wait for an activity that is still running. */
  idle(): Promise<void> {
    return this.batcher.idle();
  }

  /** Has a worker give the instance the turns that are due. */
  visit(id: string): void {
    this.batcher.visit(id);
  }

  /** Does now what each worker otherwise does once a second, such as retention. */
  async sweep(): Promise<void> {
    await Promise.all([...this.batcher.workers].map((worker) => worker.sweep()));
  }

  /** Leaves out those that nothing waits for any more. */
  get activitiesRunning(): number {
    return [...this.batcher.workers].reduce((count, worker) => count + worker.activitiesRunning, 0);
  }

  /** Gives a function that stops observing. */
  observe(observer: Observer): () => void {
    this.environment.observers.add(observer);
    return () => this.environment.observers.delete(observer);
  }

  private get store(): Store {
    this.checkOpen();
    return this.environment.store;
  }

  private get source(): Source {
    this.checkOpen();
    return this.reading;
  }

  private async listerFor(filter: ListFilter): Promise<Lister> {
    const { store } = this.source;
    return needsIndex(filter) ? (await loadFinding()).Finding.of(store, this.submit, filter) : store;
  }

  /** For a call that may start an instance. */
  private takeCall([{ name, search }]: Contract): void {
    this.checkOpen();
    this.environment.searches.set(name, search);
  }

  private async inTransaction(contract: Contract, call: Call): Promise<Published | undefined> {
    const { environment, submit } = this;
    const outbox = outboxOf(environment.store);
    if (!outbox) return void refuseTransaction(this.name, call.request);
    return outbox.join(call.request.transaction, async (transaction) =>
      (await loadOutbox()).callInTransaction({ environment, outbox, submit }, transaction, contract, call),
    );
  }

  private rescue(
    request: ChangeRequest,
    jobOf: (jobs: Awaited<ReturnType<typeof loadRescue>>) => RescueJob,
  ): Promise<Retrying> {
    this.checkOpen();
    return this.batcher.inOrder(loadRescue(), async (jobs, submit) => {
      const job = jobOf(jobs);
      await submit(onCondition(job, request));
      return { undos: job.undos };
    });
  }

  private readonly submit = async (job: Job): Promise<void> => {
    this.checkOpen();
    await this.batcher.submit(job);
  };

  private checkOpen(): void {
    if (this.isClosed) throw closed();
  }

  private register(worker: Worker): () => void {
    if (this.closing) throw closed();
    this.started.add(worker);
    const stopWatching = this.watchStore(() => {
      for (const each of this.batcher.workers) each.pollSoon();
    });
    return () => {
      stopWatching();
      this.started.delete(worker);
      if (this.started.size === 0) this.batcher.close();
    };
  }

  /** The store is watched once, and only while someone listens. */
  private watchStore(onChange: () => void): () => void {
    this.watchers.add(onChange);
    this.stopWatching ??= this.environment.store.watch(() => {
      for (const watcher of this.watchers) watcher();
    });
    return () => {
      this.watchers.delete(onChange);
      if (this.watchers.size > 0) return;
      this.stopWatching?.();
      this.stopWatching = undefined;
    };
  }

  private async shutDown(): Promise<void> {
    const { store, results } = this.environment;
    await Promise.all([...this.started].map((worker) => worker.stop({ grace: 0 })));
    this.isClosed = true;
    await this.batcher.idle();
    this.batcher.close();
    results.rejectAll(closed());
    this.askers?.rejectAll(closed());
    this.environment.watchers?.rejectAll(closed());
    await store.close();
  }
}

function onCondition(job: Job, { id, only }: ChangeRequest): Job {
  if (!only) return job;
  return {
    ...job,
    async run(batch) {
      await (await loadCondition()).checkCondition(batch, id, only);
      await job.run(batch);
    },
  };
}

function timersOn(clock: Clock): Timers {
  const steady = new SteadyClock(clock);
  // An event can still be raised in the very millisecond of `until`, and would beat the timer.
  return { clock, now: (storeTime) => steady.read(storeTime), isDue: (_, { until }, now) => now > until };
}

function closed(): Error {
  return new Error('The engine is closed');
}
