/** The measurements of bench/queues.ts. */
import { strictEqual } from 'node:assert';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Engine } from 'wfc';
import { median, millisOf, perSecond } from './measure.js';
import { loadGenerated, root } from './project.js';
import { openEngine, type StoreName } from './wfc.js';

export const queueProject = join(root, '.wfc/bench-queues');
export const queueDefinitions = join(root, 'bench/queue-definitions');

interface Job {
  readonly key: string;
  readonly value: number;
}

type Client = Record<
  string,
  { start(input: object): Promise<{ result(): Promise<number>; terminate(): Promise<void> }> }
>;

async function withWorker<Result>(
  engine: Engine,
  onJob: (job: Job) => unknown,
  measure: (client: Client) => Promise<Result>,
): Promise<Result> {
  const { createClient } = await loadGenerated('client', queueProject);
  const { createWorker } = await loadGenerated('worker', queueProject);
  const worker = createWorker(engine, {
    increment: async (input: number) => input + 1,
    incrementByKey: async ({ value }: Job) => value + 1,
    sync: async (job: Job) => void (await onJob(job)),
    remind: async (job: Job) => void (await onJob(job)),
  });
  await worker.start();
  return measure(createClient(engine)).finally(() => engine.close());
}

/** Workflows of five activities a second. */
export async function queuedRows(store: StoreName, place: string, workflow: string, seconds: number): Promise<number> {
  const row = async (client: Client, from: number): Promise<void> =>
    strictEqual(await (await client[workflow]?.start({ from, steps: 5 }))?.result(), from + 5);
  return withWorker(await openEngine(store, place), String, (client) =>
    perSecond(seconds, (from) => row(client, from)),
  );
}

export interface Backlog {
  /** Milliseconds from a start until the task of another key runs: the median and the worst. */
  readonly otherKey?: readonly [median: number, worst: number];
  readonly millisPerTask?: number;
  readonly idleShare?: number;
}

const taken = 900;
const probes = 30;

async function untilWaiting(engine: Engine, queue: string, count: number): Promise<void> {
  while ((await engine.queues()).find(({ name }) => name === queue)?.waiting !== count) await sleep(200);
}

/** The jobs that have started, and a way to wait for one. */
class Starts {
  count = 0;
  private waiter: { readonly test: (job: Job) => boolean; readonly resolve: () => void } | undefined;

  readonly note = (job: Job): void => {
    this.count++;
    if (this.waiter?.test(job)) this.waiter.resolve();
  };

  until(test: (job: Job) => boolean): Promise<void> {
    return new Promise((resolve) => {
      this.waiter = { test, resolve };
    });
  }
}

async function timeOtherKeys(client: Client, workflow: string, starts: Starts): Promise<Backlog['otherKey']> {
  const times: number[] = [];
  for (let probe = 0; probe < probes; probe++) {
    const name = `other${probe}`;
    const started = starts.until(({ key }) => key === `${name}-0`);
    times.push(await millisOf(() => Promise.all([client[workflow]?.start({ name, count: 1, keys: 1 }), started])));
    await sleep(10);
  }
  return [median(times), Math.max(...times)];
}

/** `count` tasks wait in a paused queue, which is then resumed. */
export async function draining(store: StoreName, place: string, count: number, keys: number): Promise<Backlog> {
  const engine = await openEngine(store, place);
  const starts = new Starts();
  return withWorker(engine, starts.note, async (client) => {
    const fill = async (size: number): Promise<{ terminate(): Promise<void> } | undefined> => {
      await engine.pauseQueue({ name: 'tenants' });
      const handle = await client.Sync?.start({ name: 'big', count: size, keys: Math.min(keys, size) });
      await untilWaiting(engine, 'tenants', size);
      return handle;
    };
    const take = async (): Promise<number> => {
      const last = starts.count + taken;
      const reached = starts.until(() => starts.count === last);
      return (await millisOf(() => Promise.all([engine.resumeQueue({ name: 'tenants' }), reached]))) / taken;
    };
    for (let round = 0; round < 5; round++) {
      await fill(1000);
      await take();
      await untilWaiting(engine, 'tenants', 0);
    }
    await fill(count);
    await sleep(2000);
    const before = process.cpuUsage();
    const idle = await millisOf(() => sleep(3000));
    const { user, system } = process.cpuUsage(before);
    const millisPerTask = await take();
    // With many keys that may all start, another waits its turn behind them.
    const otherKey = keys === 1 && count > 10 * taken ? await timeOtherKeys(client, 'Sync', starts) : undefined;
    return { millisPerTask, otherKey, idleShare: (user + system) / 1000 / idle };
  });
}

/** Each of `keys` has used up its rate, and has one task waiting. */
export async function atTheirLimits(store: StoreName, place: string, keys: number): Promise<Backlog> {
  const engine = await openEngine(store, place);
  const starts = new Starts();
  return withWorker(engine, starts.note, async (client) => {
    const used = starts.until(() => starts.count === keys);
    const halves = ['first', 'second'].map(() => client.Remind?.start({ name: 'many', count: keys, keys }));
    await Promise.all([used, ...halves]);
    await untilWaiting(engine, 'hourly', keys);
    return { otherKey: await timeOtherKeys(client, 'Remind', starts) };
  });
}
