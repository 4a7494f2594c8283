import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createWorkflowClient } from '../../runtime/client/client.js';
import { Host } from '../../runtime/host/host.js';
import { systemPlatform } from '../../runtime/host/platform.js';
import { MemoryDatabase } from '../../runtime/stores/memory/database.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { replayingEachTurn } from '../../runtime/testing/replaying-execution.js';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';

export const anything = { problem: () => undefined, trim: (value) => value };

export function typeOf(kind) {
  return { problem: (value) => (typeof value === kind ? undefined : `it is not a ${kind}`), trim: (value) => value };
}

export const work = { name: 'work', input: anything, output: anything };
export const Go = { name: 'Go', payload: anything };

/** A workflow as the compiler would emit it, with any input and output, the activity `work` and the event `Go`. */
export function workflow(name, body, { version = 1, input = anything, events = [Go], ...rest } = {}) {
  const text = `${name} ${version} ${body}`;
  return {
    fingerprint: createHash('sha256').update(text).digest('hex').slice(0, 16),
    definition: () => text,
    signature: { name, version, input, output: anything, events },
    activities: [work],
    errors: [],
    body,
    ...rest,
  };
}

export const Once = workflow('Once', function* ($, input) {
  return yield* $.step('work').call(work, input);
});

export const Waiter = workflow('Waiter', function* ($) {
  return yield* $.step('Go').wait(Go);
});

export const FanOut = workflow('FanOut', function* ($, items) {
  return yield* $.step('forEach').forEach(items, 'all', function* (item) {
    return yield* $.step('work').call(work, item);
  });
});

export function temporaryFile() {
  const folder = mkdtempSync(join(tmpdir(), 'wfc-host-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, 'wfc.db');
}

/** Each makes one database, and gives a function that connects to it. */
export const databases = {
  memory(now = Date.now) {
    const database = new MemoryDatabase();
    return () => new MemoryStore(database, now);
  },
  sqlite(now = Date.now) {
    const path = temporaryFile();
    return () => new SqliteStore(path, { now });
  },
};

/** A `wrap` for `Cluster.open`, under which `around(changes, commit, mode)` stands in for each commit. */
export function aroundCommits(around) {
  return (store) => {
    const begin = store.begin.bind(store);
    store.begin = async (mode) => {
      const transaction = await begin(mode);
      const commit = transaction.commit.bind(transaction);
      transaction.commit = (changes) => around(changes, commit, mode);
      return transaction;
    };
    return store;
  };
}

export function recordingLogger() {
  const lines = [];
  const method = (level) => (fields, message) => lines.push({ level, ...fields, message });
  return { lines, debug: method('debug'), info: method('info'), warn: method('warn'), error: method('error') };
}

/** An activity whose calls stay open until the test answers them. */
export function heldActivity() {
  const calls = [];
  const work = (input, context) => new Promise((resolve, reject) => calls.push({ input, context, resolve, reject }));
  return { calls, work, inputs: () => calls.map(({ input }) => input) };
}

/**
 * Hosts on one database, each as if in a process of its own. They run as they do on a real clock, leases and all, but
 * that clock is the test's.
 */
export class Cluster {
  clock = new VirtualClock();
  /** How far the store's clock is from true time. */
  skew = 0;
  hosts = [];
  /** The workers that every store takes for alive. */
  alive = new Set();
  logger = recordingLogger();
  private connect;

  constructor(database = 'memory') {
    this.connect = (databases[database] ?? database)(() => this.clock.now() + this.skew);
    onTestFinished(async () => {
      const closed = Promise.all(this.hosts.map(({ host }) => host.close()));
      await this.advance(0);
      await closed;
    });
  }

  /** `wrap` may put faults between the host and its store. */
  open({ wrap = (store) => store, forgetful = false, platform: own = {}, ...options } = {}) {
    const frozen = { callbacks: undefined };
    const whenAwake = (callback) => () => (frozen.callbacks ? frozen.callbacks.push(callback) : callback());
    const platform = {
      ...systemPlatform,
      clock: { now: () => this.clock.now(), at: (time, callback) => this.clock.at(time, whenAwake(callback)) },
      defer: (callback) => setImmediate(whenAwake(callback)),
      runWithin: (_, work) => work() ?? true,
      ...own,
    };
    const store = this.connect();
    const leases = [];
    const workers = store.workers.bind(store);
    store.workers = async () => (await workers()).map((row) => ({ ...row, isAlive: this.alive.has(row.id) }));
    store.lease = async (worker) => {
      leases.push(worker);
      this.alive.add(worker);
      return { release: async () => void this.alive.delete(worker) };
    };
    const wrapExecution = forgetful ? replayingEachTurn : undefined;
    const host = new Host(wrap(store), { wrapExecution, ...options, platform });
    const member = {
      host,
      store,
      client: (...versions) => clientOf(host, ...versions),
      work: (workflows, activities = {}, workerOptions = {}) =>
        startWorker(host, workflows, activities, { logger: this.logger, ...workerOptions }),
      /** Blocks its event loop. */
      freeze: () => {
        frozen.callbacks ??= [];
        this.hosts = this.hosts.filter((other) => other !== member);
      },
      thaw: () => {
        const { callbacks } = frozen;
        frozen.callbacks = undefined;
        this.hosts.push(member);
        for (const callback of callbacks) callback();
      },
      kill: () => {
        member.freeze();
        for (const worker of leases) this.alive.delete(worker);
      },
    };
    this.hosts.push(member);
    return member;
  }

  async idle() {
    // One host's commit can wake another.
    for (let round = 0; round < 3; round++) await Promise.all(this.hosts.map(({ host }) => host.idle()));
  }

  async advance(millis) {
    const target = this.clock.now() + millis;
    do await this.idle();
    while (this.clock.nextDue() <= target && this.clock.fireNext());
    this.clock.moveTo(target);
  }
}

export function clientOf(engine, ...versions) {
  return createWorkflowClient(
    engine,
    versions.map(({ signature }) => signature),
  );
}

/** `declared` are the program's queues. */
export async function startWorker(engine, workflows, activities = {}, { declared, ...options } = {}) {
  const functions = { work: (input) => input, ...activities };
  const worker = engine.createWorker({ workflows, queues: declared, moduleUrl: '' }, functions, {
    logger: recordingLogger(),
    ...options,
  });
  await worker.start();
  return worker;
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export async function statusOf(handle) {
  return (await handle.describe()).status;
}

export async function typesIn(handle) {
  return (await all(handle.history())).map(({ type }) => type);
}
