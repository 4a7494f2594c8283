/** The real host on the store in memory and a virtual clock, with callers and activities that follow from a seed. */

import { randomUUID } from 'node:crypto';
import type { Action } from '../../runtime/client/engine.js';
import { isRefusal } from '../../runtime/client/refusals.js';
import type { ActivityContext } from '../../runtime/client/worker.js';
import type { RecordedEvent } from '../../runtime/core/history.js';
import { resolveLimits } from '../../runtime/data/limits.js';
import type { ErrorRecord, Status } from '../../runtime/data/status.js';
import type { Host } from '../../runtime/host/host.js';
import { QueueRequests } from '../../runtime/host/queues/requests.js';
import { queueStep } from '../../runtime/host/queues/step.js';
import { MemoryDatabase } from '../../runtime/stores/memory/database.js';
import { runQueueStep } from '../../runtime/stores/memory/queues.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';
import { VirtualHost } from '../../runtime/testing/virtual-host.js';
import { Random } from '../simulation/random.js';
import { noAdditions, nothing } from '../stores/changes.js';
import type { Build } from './build.js';
import type { Data } from './definitions.js';
import { caughtSite } from './patterns.js';

/** What a caller does to the instance `main`, and when. */
export type Request = { readonly at: number } & (
  | { readonly action: Action | 'retry' }
  | { readonly event: string; data: Data | null }
  | { readonly ask: string; data: Data | null }
  | { readonly publish: string; key: string; data: Data }
);

export interface Call {
  readonly instance: string;
  readonly activity: string;
  readonly step: string;
  readonly key: string;
  readonly attempt: number;
  readonly input: Data;
  readonly at: number;
}

/** One run, as the store last had it. */
export interface Run {
  readonly instance: string;
  readonly workflow: string;
  readonly version: number | null;
  readonly status: Status;
  readonly error: ErrorRecord | undefined;
  readonly output: unknown;
  readonly state: Data | undefined;
  readonly history: readonly RecordedEvent[];
}

/** All that is needed to go on from a point, on any build and any number of times. */
export interface Parked {
  readonly seed: string;
  readonly time: number;
  readonly database: MemoryDatabase;
  readonly requests: readonly Request[];
  readonly ids: number;
}

export const startTime = Date.UTC(2030, 0, 1);
const endTime = startTime + 120_000;
/** An operator comes by this often, to the instances that are held. */
const roundLength = 2000;
/** Of callers, who outlast the world. */
const patience = 600_000;

/** Low, since a mutation may write a loop with no end. */
export const limits = resolveLimits({ steps: 150, loopIterations: 30 });

export class World {
  readonly calls: Call[] = [];
  /** What the worker logged as a fault of its own. */
  readonly faults: string[] = [];
  /** By run id, each run that has been `Stalled`, as it then was. */
  readonly stalls = new Map<string, Run>();
  /** The id of the run that each acknowledged `cancel()` met. */
  readonly cancels: string[] = [];
  private readonly database: MemoryDatabase;
  private readonly clock: VirtualClock;
  private readonly host: Host;
  private readonly requests: Request[];
  private readonly seed: string;
  private ids: number;
  private readonly ended = new Map<string, Run>();

  constructor(
    parked: Parked,
    private readonly build: Build,
  ) {
    this.seed = parked.seed;
    this.ids = parked.ids;
    this.requests = [...parked.requests];
    this.database = copyOf(parked.database);
    this.clock = new VirtualClock(parked.time);
    const platform = {
      // It never moves, so there are no sweeps and no polls.
      clock: new VirtualClock(parked.time),
      uuid: randomUUID,
      defer: (callback: () => void) => void setImmediate(callback),
      runWithin: (_, work) => work() ?? true,
    };
    const store = new MemoryStore(this.database, () => this.clock.now());
    this.host = new VirtualHost(store, this.clock, { platform, limits, newRunId: () => `${this.seed} ${++this.ids}` });
    this.watchCommits();
  }

  /** An instance `main` that has been started, and has had no turn. */
  static async start(seed: string, build: Build, input: Data, requests: readonly Request[]): Promise<Parked> {
    const world = new World({ seed, time: startTime, database: new MemoryDatabase(), requests, ids: 0 }, build);
    await world.host.start(build.contracts.Main, { id: 'main', input });
    return world.park();
  }

  /** Starts the worker. With `poke`, each running instance is first sent an event that nothing reads. */
  async deploy(poke: boolean): Promise<void> {
    for (const { row } of poke ? [...this.database.byId.values()] : []) {
      if (row.status !== 'Running') continue;
      await this.host.raise(this.build.contracts[row.workflow], { id: row.id, name: 'Poke', data: null });
    }
    const functions = new Proxy({}, { get: (_, name) => this.activity.bind(this, String(name)) });
    const ignore = () => {};
    const error = (fields: Data) => void this.faults.push(String(fields.err?.stack ?? fields.err ?? fields));
    const logger = { debug: ignore, info: ignore, warn: ignore, error };
    await this.host.createWorker(this.build.program, functions, { schedules: false, logger }).start();
    await this.finishInstant();
  }

  /** Goes through the next instant at which anything happens. False if there is none. */
  async advance(): Promise<boolean> {
    const time = Math.min(this.clock.nextDue() ?? endTime, this.requests[0]?.at ?? endTime, this.nextRound());
    if (time >= endTime) return false;
    this.clock.moveTo(time);
    if (time % roundLength === 0) await this.rescue();
    await this.finishInstant();
    return true;
  }

  get now(): number {
    return this.clock.now();
  }

  /** As if the worker were stopped now, with no grace. */
  park(): Parked {
    const database = copyOf(this.database);
    dismissWorkers(database, this.now);
    return { seed: this.seed, time: this.now, database, requests: [...this.requests], ids: this.ids };
  }

  /** By run id, with those that `continueAsNew` or a purge has since taken from the store. */
  runs(): Map<string, Run> {
    return new Map([...this.ended, ...runsIn(this.database)]);
  }

  private async finishInstant(): Promise<void> {
    for (;;) {
      await this.host.idle();
      if ((this.clock.nextDue() ?? endTime) <= this.now) this.clock.fireNext();
      else if (this.requests[0]?.at <= this.now) await this.ask(this.requests.splice(0, 1)[0]);
      else return;
    }
  }

  private held(): string[] {
    return [...this.database.byId.values()].flatMap(({ row }) => (row.status === 'Held' ? row.id : [])).sort();
  }

  private nextRound(): number {
    return this.held().length > 0 ? (Math.floor(this.now / roundLength) + 1) * roundLength : endTime;
  }

  /** What is done follows from the instance and the time alone, so a parked copy does the same. */
  private async rescue(): Promise<void> {
    for (const id of this.held()) {
      const { workflow, waitingFor } = await this.host.describe({ id });
      const [{ key: step, name } = {}] = waitingFor;
      const action = new Random(`${this.seed} ${id} ${this.now}`).pick(['retry', 'giveUp', name ? 'supply' : 'giveUp']);
      const output = { id: 'supplied', n: 0 };
      try {
        if (action === 'supply') await this.host.supply(this.build.contracts[workflow], { id, step, output });
        else await this.host[action]({ id, step });
      } catch (error) {
        if (!isRefusal(error)) throw error;
      }
      await this.host.idle();
    }
  }

  private async ask(request: Request): Promise<void> {
    const { host, build } = this;
    const runId = String(this.database.byId.get('main')?.row.runId);
    try {
      if ('action' in request && request.action === 'retry') await host.retry({ id: 'main' });
      else if ('action' in request) await host.control({ id: 'main' }, request.action);
      else if ('ask' in request) this.askWithoutWaiting(request);
      else if ('publish' in request)
        await host.publish(build.contracts.Main, { ...request, name: request.publish, keep: patience });
      else await host.raise(build.contracts.Main, { id: 'main', name: request.event, data: request.data });
      if ('action' in request && request.action === 'cancel') this.cancels.push(runId);
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
  }

  private askWithoutWaiting({ at, ask: name, data }: Extract<Request, { ask: string }>): void {
    const request = { id: 'main', name, data, requestId: `${name} ${at}`, timeout: patience };
    this.host.ask(this.build.contracts.Main, request).catch((error) => {
      if (!isRefusal(error)) this.faults.push(String(error?.stack));
    });
  }

  /** What it does follows from its key and its attempt. Its results and errors carry fields that no type has. */
  private activity(activity: string, input: Data, context: ActivityContext): Promise<Data> {
    const { instanceId: instance, step, idempotencyKey: key, attempt } = context;
    this.calls.push({ instance, activity, step, key, attempt, input, at: this.now });
    const random = new Random(`${key} ${attempt}`);
    const extra = { tag: key.slice(0, 4), mail: random.pick(['bob@example.com', 'bob']), text: 'extra' };
    const outcome = input?.site?.startsWith(caughtSite)
      ? 'error'
      : random.weighted({ result: 14, error: 4, declined: 1, misfit: 1 });
    return new Promise((resolve, reject) => {
      this.clock.at(this.now + random.between(1, 2000), () => {
        if (outcome === 'error') reject({ name: 'Error', message: `${input?.site} is down` });
        else if (outcome === 'declined') reject({ name: 'Declined', message: `${input?.site} says no`, data: extra });
        else resolve({ id: key.slice(0, 8), n: outcome === 'misfit' ? 'none' : attempt, ...extra });
      });
    });
  }

  private watchCommits(): void {
    const { database } = this;
    const apply = database.apply.bind(database);
    database.apply = (changes, now) => {
      const leaving = [...changes.removed, ...changes.writes.filter((each) => each.clearHistory).map(({ row }) => row)];
      for (const { id } of leaving) for (const [runId, run] of runsIn(database, id)) this.ended.set(runId, run);
      const claimed = apply(changes, now);
      for (const { row } of changes.writes.filter((each) => each.row.status === 'Stalled')) {
        for (const [runId, run] of runsIn(database, row.id)) this.stalls.set(runId, run);
      }
      return claimed;
    };
  }
}

export function runsIn(database: MemoryDatabase, only?: string): Map<string, Run> {
  const entries = [...database.byId.values()].filter(({ row }) => only === undefined || row.id === only);
  return new Map(
    entries.map(({ row, history, payloads }) => [
      row.runId,
      {
        instance: row.id,
        workflow: row.workflow,
        version: row.version,
        status: row.status,
        error: JSON.parse(row.details).error,
        output: JSON.parse(payloads.get('result') ?? '{}').output,
        state: JSON.parse(payloads.get('state') ?? 'null') ?? undefined,
        history: history.flatMap(({ events }) => JSON.parse(events)),
      },
    ]),
  );
}

function dismissWorkers(database: MemoryDatabase, now: number): void {
  const entries = [...database.byKey.values()];
  const owned = entries.map(({ row }) => row).filter(({ owner }) => owner !== null);
  const changes = {
    ...nothing,
    dismiss: [...database.workers.keys()],
    releasedTasks: entries.flatMap(({ tasks }) => [...tasks.values()].filter(({ worker }) => worker !== null)),
    writes: owned.map((row) => ({
      ...noAdditions,
      before: row,
      row: { ...row, revision: row.revision + 1, owner: null, readyAt: now },
    })),
  };
  database.apply(changes, now);
  // Only this step frees their slots, and lets the tasks of named queues be taken again.
  const requests = Object.assign(new QueueRequests(), { hasReleasedTasks: true });
  for (const name of database.namedQueues.keys()) requests.of(name);
  runQueueStep(database, queueStep(requests, changes, { now: () => now }), now);
  database.leases.clear();
}

function copyOf(database: MemoryDatabase): MemoryDatabase {
  const { watchers, lastInLine, apply, ...stored } = database as Data;
  const { records, ...rest } = structuredClone(stored);
  const copy = new MemoryDatabase();
  // A clone has no methods.
  Object.assign(copy.records, records);
  return Object.assign(copy, rest);
}
