import { randomUUID } from 'node:crypto';
import { loadHttpFor } from '../../activities/load-http.js';
import { PurgeLog } from '../../activities/purge-log.js';
import { refuseTransactional } from '../../activities/transactional.js';
import { settingsOf } from '../../activities/worker-settings.js';
import { noLongerMatches } from '../../client/bulk/condition.js';
import type { MatchPage } from '../../client/bulk/types.js';
import type {
  Action,
  ChangeRequest,
  EngineOptions,
  HistoryPage,
  HistoryRequest,
  InstanceCount,
  InstanceDescription,
  InstanceDetails,
  InstancePage,
  InstanceRef,
  InstanceResult,
  InstanceSummary,
  ListFilter,
  RaiseRequest,
  ResultRef,
  ResultSoFar,
  StartRequest,
} from '../../client/engine.js';
import { fitsFilter } from '../../client/list-filter.js';
import { NotSupported, refuseTransaction } from '../../client/not-supported.js';
import { quote } from '../../client/options.js';
import { checkFitsVersion, isNamedBy, notFound, taken } from '../../client/refusals.js';
import { allows, changes, refusalOf } from '../../client/transitions.js';
import type { ActivityFunctions, Worker, WorkerOptions } from '../../client/worker.js';
import { WorkerHandle } from '../../client/worker-handle.js';
import type { Contract } from '../../data/declarations.js';
import { InstanceExists, InvalidStatus, LimitExceeded } from '../../data/errors.js';
import { type Limits, resolveLimits } from '../../data/limits.js';
import type { Program } from '../../workflow/program.js';
import { ActivityRunner } from './activity-runner.js';
import type { DelegatedClient, NewInstance } from './client.js';
import { refuseStoredFeatures, refuseStoredFilters } from './features.js';
import type { Found } from './found.js';
import { inheritedFrom } from './inherited.js';
import { Listing } from './listing.js';
import { poll } from './poll.js';
import type { EventMessage, Message, SendCall } from './protocol.js';
import { refuseQueuesAndProgress } from './queues.js';
import { refuseEditsNeedingHistory } from './versions.js';
import { DelegatedLifecycle, type StartWorking } from './worker.js';

/** How long `suspend()` and `resume()` wait for a worker to show the change, which is durable either way. */
const showWithin = 2000;

/** The client's rules on ids, statuses and events, over an engine that keeps instances itself. */
export abstract class DelegatedEngine<Instance extends Found = Found> implements DelegatedClient {
  private readonly listing = new Listing(
    (filter) => this.scan(filter),
    (summary) => this.errorOf(summary),
  );
  private readonly workers = new Set<Worker>();
  private readonly waits = new Set<AbortController>();
  private readonly purges: PurgeLog;

  constructor(
    /** As messages call it. */
    readonly name: string,
    readonly limits: Limits,
    logger: EngineOptions['logger'],
  ) {
    this.purges = new PurgeLog(logger);
  }

  abstract describe(instance: InstanceRef): Promise<InstanceDescription>;
  abstract history(instance: InstanceRef, page: HistoryRequest): Promise<HistoryPage>;
  abstract inspect(instance: InstanceRef): Promise<InstanceDetails>;
  abstract peek(instance: ResultRef): Promise<ResultSoFar>;
  abstract find(id: string): Promise<Instance | undefined>;

  /** Rejects with the signal's reason. */
  protected abstract waitForEnd(instance: ResultRef, signal: AbortSignal): Promise<InstanceResult>;
  /** Gives `false` if the id is taken. With `replace`, a finished instance does not take it. */
  protected abstract create(instance: NewInstance, replace: boolean): Promise<boolean>;
  abstract tell(id: string, message: Message): Promise<boolean>;
  /** `ended` is the instance that had the id, if any did. */
  protected abstract tellOrCreate(
    event: EventMessage,
    instance: NewInstance,
    ended: Instance | undefined,
  ): Promise<void>;
  protected abstract terminate(instance: Instance, reason: string | undefined): Promise<void>;
  protected abstract purge(instance: Instance): Promise<void>;
  /** At least the instances that the filter asks for, in any order. */
  protected abstract scan(filter: ListFilter): AsyncIterable<InstanceSummary>;
  /** Throws if the engine cannot run these workflows as the settings ask. */
  protected abstract prepareWork(runner: ActivityRunner): StartWorking;
  protected abstract disconnect(): Promise<void>;

  async start([{ name }]: Contract, request: StartRequest): Promise<void> {
    refuseTransaction(this.name, request);
    const { id, input, startAt, ifExists, by } = request;
    return this.startOnce({ workflow: name, id, input, launch: { startAt, startedBy: randomUUID(), by } }, ifExists);
  }

  async startOnce(instance: NewInstance, ifExists?: StartRequest['ifExists']): Promise<void> {
    const { workflow, id, launch } = instance;
    let holder = ifExists === 'replace' ? await this.find(id) : undefined;
    // To replace an instance is to purge it first.
    const replace = holder?.summary.workflow === workflow && allows(holder.summary.status, 'purge');
    if (!holder || replace) {
      if (await this.create(instance, replace)) return;
      holder = await this.find(id);
    }
    if (holder?.summary.workflow === workflow && (ifExists === 'use' || holder.startedBy === launch.startedBy)) return;
    throw holder ? taken(holder.summary) : new InstanceExists(`The id ${quote(id)} is taken`);
  }

  async raise(contract: Contract, request: RaiseRequest): Promise<void> {
    refuseTransaction(this.name, request);
    return this.deliver(contract[0].name, request, (holder) => {
      checkFitsVersion(holder.summary, request, contract);
      this.checkCapacity(holder, request);
    });
  }

  forward({ workflow, id, name, data, eventId, orStart }: SendCall): Promise<void> {
    return this.deliver(workflow, { id, name, data, eventId, orStart });
  }

  async control(instance: ChangeRequest, action: Action, reason?: string): Promise<void> {
    const { id, by } = instance;
    const found = await this.require(instance);
    if (!allows(found.summary.status, action)) throw refusalOf(found.summary, action);
    if (action === 'purge') return this.purge(found).then(() => this.purges.note(found.summary, instance));
    if (action === 'terminate') return this.terminate(found, reason);

    const message = action === 'cancel' ? { type: action, reason, by } : { type: action, by };
    if (!(await this.tell(id, message))) await this.refuseAsEnded(id, action);
    if (action !== 'cancel') await this.untilShown(id, action);
  }

  async retry(instance: InstanceRef): Promise<never> {
    await this.require(instance);
    throw new InvalidStatus(`${this.name} cannot retry an instance. Start it again instead.`);
  }

  async result(instance: ResultRef, signal?: AbortSignal): Promise<InstanceResult> {
    signal?.throwIfAborted();
    const wait = new AbortController();
    const giveUp = (): void => wait.abort(signal?.reason);
    signal?.addEventListener('abort', giveUp);
    this.waits.add(wait);
    try {
      return await this.waitForEnd(instance, wait.signal);
    } finally {
      signal?.removeEventListener('abort', giveUp);
      this.waits.delete(wait);
    }
  }

  async list(filter: ListFilter, page: { cursor?: string; limit: number }): Promise<InstancePage> {
    refuseStoredFilters(this.name, filter);
    return this.listing.page(filter, page);
  }

  async countOf(filter: ListFilter): Promise<number> {
    refuseStoredFilters(this.name, filter);
    return this.listing.countOf(filter);
  }

  /** These engines give a run no id that lasts, so it is known by the time of its start. */
  async matches(filter: ListFilter, page: { cursor?: string; limit: number }): Promise<MatchPage> {
    const { instances, next } = await this.list(filter, page);
    return {
      matches: instances.map(({ id, workflow, status, createdAt }) => ({ id, workflow, status, run: createdAt })),
      next,
    };
  }

  count(): Promise<InstanceCount[]> {
    return this.listing.count();
  }

  definitions(): Promise<never> {
    return Promise.reject(
      new NotSupported(`${this.name} has no place for saved definitions. Only SQLite and PostgreSQL keep them.`),
    );
  }

  definitionText(): Promise<never> {
    return this.definitions();
  }

  createWorker(program: Program, activities: ActivityFunctions, options: WorkerOptions): Worker {
    if (options?.queues !== undefined) {
      throw new NotSupported(`${this.name} cannot keep a worker to some queues. Leave out the option queues.`);
    }
    const settings = settingsOf(program, activities, options);
    refuseTransactional(this.name, settings);
    refuseQueuesAndProgress(this.name, program, settings.workflows);
    refuseStoredFeatures(this.name, settings.workflows);
    if (settings.retention !== undefined) {
      throw new NotSupported(
        `${this.name} decides itself how long to keep an instance. Set it there, not in retention.`,
      );
    }
    refuseEditsNeedingHistory(this.name, settings.workflows);
    this.purges.ofWorker = settings.logger;
    const startWorking = this.prepareWork(new ActivityRunner(this, settings));
    const worker: Worker = new WorkerHandle(
      () => new DelegatedLifecycle(() => loadHttpFor(settings.workflows).then(startWorking)),
      () => {
        this.workers.add(worker);
        return () => this.workers.delete(worker);
      },
    );
    return worker;
  }

  /** A worker that was not stopped first is given no grace. */
  async close(): Promise<void> {
    await Promise.all([...this.workers].map((worker) => worker.stop({ grace: 0 })));
    for (const wait of this.waits) wait.abort(new Error('The engine was closed'));
    await this.disconnect();
  }

  /** Why an instance that was listed has ended. */
  protected async errorOf({ id, status }: InstanceSummary): Promise<InstanceSummary['error']> {
    const summary = (await this.find(id))?.summary;
    return summary?.status === status ? summary.error : null;
  }

  /** For an instance that ended between the look at it and the call. */
  protected async refuseAsEnded(id: string, action: Action): Promise<never> {
    throw refusalOf((await this.require({ id })).summary, action);
  }

  protected async require(instance: ChangeRequest): Promise<Instance> {
    refuseStoredFilters(this.name, instance.only?.filter);
    const found = await this.find(instance.id);
    checkCondition(found, instance);
    if (found && isNamedBy(found.summary, instance)) return found;
    throw notFound(instance);
  }

  /** For an instance that has ended. One that runs ignores a repeat itself. */
  protected async hasHad({ view }: Instance, eventId: string): Promise<boolean> {
    return view?.eventIds?.includes(eventId) === true;
  }

  /** `check` is for an instance that runs. */
  private async deliver(workflow: string, request: RaiseRequest, check?: (holder: Instance) => void): Promise<void> {
    const { id, only: _, ...event } = request;
    const { eventId, orStart } = event;
    const message: EventMessage = { type: 'event', ...event, raisedAt: Date.now() };
    let holder = await this.find(id);
    refuseStoredFilters(this.name, request.only?.filter);
    checkCondition(holder, request);
    if (holder && holder.summary.workflow !== workflow)
      throw orStart ? taken(holder.summary) : notFound({ id, workflow });
    if (holder && allows(holder.summary.status, 'raise')) {
      check?.(holder);
      if (await this.tell(id, message)) return;
      // The first use of a repeated `eventId` may be what has just ended it.
      holder = await this.find(id);
    }
    if (holder && eventId !== undefined && (await this.hasHad(holder, eventId))) return;
    if (!orStart) throw holder ? refusalOf(holder.summary, 'raise') : notFound({ id, workflow });

    const startedBy = randomUUID();
    const launch = { startedBy, by: event.by, inherited: inheritedFrom(message.orStart ?? {}, this.limits) };
    const instance = { workflow, id, input: orStart.input, launch };
    await this.tellOrCreate({ ...message, starts: startedBy }, instance, holder);
  }

  private checkCapacity(
    { summary: { id, unreadEvents, waitingFor }, view, isFull }: Instance,
    { name }: RaiseRequest,
  ): void {
    // An undo may wait for it.
    if (view?.isFull ? !waitingFor.some((wait) => wait.kind === 'event' && wait.name === name) : isFull) {
      throw new LimitExceeded(
        `The history of instance ${quote(id)} is full. Use continueAsNew to go on with an empty one`,
      );
    }
    if (unreadEvents < this.limits.unreadEvents) return;
    throw new LimitExceeded(`Instance ${quote(id)} already has ${unreadEvents} unread events (limits.unreadEvents)`);
  }

  /** An action shows once it has nothing left to change. */
  private async untilShown(id: string, action: Action): Promise<void> {
    const isShown = async (): Promise<true | undefined> => {
      const status = (await this.find(id))?.summary.status;
      return status === undefined || !changes(status, action) || undefined;
    };
    await poll(isShown, { within: showWithin });
  }
}

/** Just before the call, since these engines cannot make it part of that. */
function checkCondition(found: Found | undefined, { id, only }: ChangeRequest): void {
  if (!found || !only) return;
  const { createdAt } = found.summary;
  const fits = fitsFilter({ ...found.summary, createdAt: Date.parse(createdAt) }, only.filter);
  if (createdAt !== only.run || !fits) throw noLongerMatches(id);
}

/** The `limits` option, over the engine's own defaults. */
export function limitsOf({ limits = {} }: EngineOptions, defaults: Partial<Limits>): Limits {
  const given = Object.entries(limits).filter(([, value]) => value !== undefined);
  return resolveLimits({ ...defaults, ...Object.fromEntries(given) });
}
