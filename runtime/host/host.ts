import type { Clock } from '../activities/clock.js';
import { settingsOf } from '../activities/worker-settings.js';
import type {
  Action,
  DefinitionUse,
  Engine,
  EngineOptions,
  HistoryPage,
  HistoryRequest,
  InstanceCount,
  InstanceDescription,
  InstanceDetails,
  InstancePage,
  InstanceRef,
  InstanceResult,
  ListFilter,
  RaiseRequest,
  ResultRef,
  ResultSoFar,
  StartRequest,
} from '../client/engine.js';
import type { ActivityFunctions, Worker, WorkerOptions } from '../client/worker.js';
import { WorkerHandle } from '../client/worker-handle.js';
import type { RecordedEvent } from '../core/history.js';
import type { Contract } from '../data/declarations.js';
import type { Json } from '../data/json.js';
import { type Limits, resolveLimits } from '../data/limits.js';
import type { Store } from '../stores/store.js';
import type { Program } from '../workflow/program.js';
import { controlJob, raiseJob, startJob } from './calls.js';
import { definitionText, definitionUses } from './definitions.js';
import { hasStateToCheck } from './details.js';
import type { Environment, Observer } from './environment.js';
import { type Platform, systemPlatform } from './platform.js';
import { describe, history, inspect, list, recordedEvents } from './reads.js';
import { ResultWaiters, readResult } from './result-waiters.js';
import { Scope } from './scope.js';
import { LocalShift } from './shift.js';
import { Ticker } from './ticker.js';
import { TimerGate } from './timer-gate.js';

export interface HostOptions extends EngineOptions {
  /** A virtual clock for workflows to run on, in place of the store's time. */
  readonly clock?: Clock;
  /** Replays from history after every input, to show that nothing depends on memory. */
  readonly forgetful?: boolean;
  /** How many milliseconds a worker may be silent, where there is no telling whether its process is still there. */
  readonly lease?: number;
  /** Makes the ids of runs, from which `uuid()`, `random()` and the ids of children follow. */
  readonly newId?: () => string;
  readonly platform?: Platform;
}

/** Short enough for work to be taken up within five seconds of a crash in a neighbouring container. */
const defaultLease = 3500;

/** The engine over a store. */
export class Host implements Engine {
  readonly limits: Limits;
  private readonly environment: Environment;
  private readonly ticker: Ticker;
  private readonly started = new Set<Worker>();
  private readonly watchers = new Set<() => void>();
  private stopWatching: (() => void) | undefined;
  private closing: Promise<void> | undefined;
  private isClosed = false;

  constructor(store: Store, options: HostOptions = {}) {
    const { clock, forgetful = false, lease = defaultLease, platform = systemPlatform } = options;
    this.limits = resolveLimits(options.limits);
    let order = 0;
    this.environment = {
      store,
      limits: this.limits,
      platform,
      virtual: clock && { clock, gate: new TimerGate(clock, (id) => this.ticker.visit(id)) },
      alarms: clock ?? platform.clock,
      lease,
      forgetful,
      newRunId: options.newId ?? (() => platform.uuid()),
      workers: new Set(),
      loading: new Set(),
      observers: new Set(),
      results: new ResultWaiters(store, platform, (onChange) => this.watch(onChange)),
      nextOrder: () => ++order,
    };
    this.ticker = new Ticker(this.environment);
  }

  async start(contract: Contract, request: StartRequest): Promise<void> {
    this.checkOpen();
    await this.ticker.submit(startJob(contract, request));
  }

  async raise(contract: Contract, request: RaiseRequest): Promise<void> {
    this.checkOpen();
    await this.ticker.submit(raiseJob(contract, request));
  }

  async control(instance: InstanceRef, action: Action, reason?: string): Promise<void> {
    this.checkOpen();
    await this.ticker.submit(controlJob(instance, action, reason));
  }

  async result(instance: ResultRef, signal?: AbortSignal): Promise<InstanceResult> {
    this.checkOpen();
    return this.environment.results.wait(instance, signal);
  }

  async peek(instance: ResultRef): Promise<ResultSoFar> {
    const { store } = this;
    const [holder] = await store.results([instance.id]);
    return readResult(store, instance, holder);
  }

  async describe(instance: InstanceRef): Promise<InstanceDescription> {
    return describe(this.store, instance);
  }

  async history(instance: InstanceRef, page: HistoryRequest): Promise<HistoryPage> {
    return history(this.store, instance, page);
  }

  async list(filter: ListFilter, page: { cursor?: string; limit: number }): Promise<InstancePage> {
    return list(this.store, filter, page);
  }

  async count(): Promise<InstanceCount[]> {
    return this.store.count();
  }

  async definitions(signal?: AbortSignal): Promise<DefinitionUse[]> {
    return definitionUses(this.store, this.environment.platform, signal);
  }

  async definitionText(fingerprint: string): Promise<string | undefined> {
    return definitionText(this.store, fingerprint);
  }

  async inspect(instance: InstanceRef): Promise<InstanceDetails> {
    return inspect(this.store, instance);
  }

  async checkWrites(): Promise<void> {
    this.checkOpen();
    await this.ticker.health.check();
  }

  createWorker(program: Program, activities: ActivityFunctions, options: WorkerOptions): Worker {
    const settings = settingsOf(program, activities, options);
    const handle: Worker = new WorkerHandle(
      () => new LocalShift(this.environment, this.ticker, settings),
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
    return recordedEvents(this.store, { id });
  }

  /** The published `state` of a run that has no fingerprint, if it is that of its first `historyLength` events. */
  async stateToCheck(id: string, historyLength: number): Promise<Json | undefined> {
    const stored = await this.store.read(id);
    if (stored?.row.historyLength !== historyLength) return undefined;
    return hasStateToCheck(stored.row.status, JSON.parse(stored.row.details))
      ? JSON.parse(stored.state ?? 'null')
      : undefined;
  }

  /** Keeps this engine's workers, which must not have started, to one instance and what that starts or sends to. */
  async confineTo(id: string): Promise<void> {
    this.environment.scope = new Scope(this.store, id);
    await this.environment.scope.findEarlierMembers();
  }

  /** Resolves once nothing is left to commit. It does not wait for an activity that is still running. */
  async idle(): Promise<void> {
    const { loading } = this.environment;
    // A virtual clock must not move on while a worker that is starting waits for the disk.
    for (await this.ticker.idle(); loading.size > 0; await this.ticker.idle()) await Promise.allSettled(loading);
  }

  /** Does now what each worker otherwise does once a second, such as retention. */
  async sweep(): Promise<void> {
    await Promise.all([...this.environment.workers].map((worker) => worker.upkeep.sweep()));
  }

  /** Leaves out those that nothing waits for any more. */
  get activitiesRunning(): number {
    return [...this.environment.workers].reduce((count, worker) => count + worker.activities.pool.running, 0);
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

  private checkOpen(): void {
    if (this.isClosed) throw closed();
  }

  private register(worker: Worker): () => void {
    if (this.closing) throw closed();
    this.started.add(worker);
    const stopWatching = this.watch(() => {
      for (const { lookout } of this.environment.workers) lookout.lookAgain();
    });
    return () => {
      stopWatching();
      this.started.delete(worker);
      if (this.started.size === 0) this.ticker.close();
    };
  }

  /** The store is watched once, and only while someone listens. */
  private watch(onChange: () => void): () => void {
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
    const { store, results, virtual } = this.environment;
    await Promise.all([...this.started].map((worker) => worker.stop({ grace: 0 })));
    this.isClosed = true;
    await this.ticker.idle();
    this.ticker.close();
    results.rejectAll(closed());
    virtual?.gate.releaseAll();
    await store.close();
  }
}

function closed(): Error {
  return new Error('The engine is closed');
}
