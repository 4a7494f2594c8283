/** What the watchers of idle instances cost. */
import { strictEqual } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { Host } from '../../runtime/host/host.js';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import type { Store } from '../../runtime/stores/store.js';
import { median, millisOf } from './measure.js';
import { loadGenerated, serve } from './project.js';

export interface WatchCost {
  /** Calls of the watchers' store, each of which is one query. */
  readonly readsPerSecond: number;
  /** Of this process, which also holds an idle worker. It leaves out PostgreSQL's own. */
  readonly cpuMillisPerSecond: number;
  readonly cpuMillisPerSecondUnwatched: number;
  /** The median, from a `raise` on the worker's connection to the view on the watchers'. */
  readonly millisToView: number;
}

/** `place` is a new SQLite file or the URL of a new PostgreSQL database. `buildWorkloads` must have run. */
export async function idleWatchers(place: string, count = 1000, seconds = 5): Promise<WatchCost> {
  const connect = (): Store => (place.startsWith('postgres://') ? new PostgresStore(place) : new SqliteStore(place));
  const { client, close } = await serve(new Host(connect()));
  let reads = 0;
  const engine = new Host(counting(connect(), () => reads++));
  try {
    const { Tally } = (await loadGenerated('client')).createClient(engine);
    const runs = await Promise.all(Array.from({ length: count }, () => client.Tally.start(2)));
    const cpuMillisPerSecondUnwatched = await cpuOver(seconds);

    const views = runs.map(({ id }) => Tally.get(id).watch());
    for (const { value } of await Promise.all(views.map((each) => each.next()))) strictEqual(value.status, 'Running');
    const changes = views.map((each) => each.next().catch(() => undefined));
    const cpuMillisPerSecond = await cpuOver(seconds, () => (reads = 0));
    const readsPerSecond = reads / seconds;

    const delays: number[] = [];
    for (const [index, run] of runs.slice(0, 9).entries()) {
      await sleep(230);
      const seen = async (): Promise<void> => strictEqual((await changes[index])?.value.state.total, 5);
      delays.push(await millisOf(() => Promise.all([run.raise('Add', 5), seen()])));
    }
    return { readsPerSecond, cpuMillisPerSecond, cpuMillisPerSecondUnwatched, millisToView: median(delays) };
  } finally {
    await engine.close();
    await close();
  }
}

/** After a pause, for what came before to settle. */
async function cpuOver(seconds: number, begin?: () => void): Promise<number> {
  await sleep(1500);
  begin?.();
  const before = process.cpuUsage();
  await sleep(seconds * 1000);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / seconds;
}

/** In place, since a store may hand out views of itself. */
function counting(store: Store, onCall: () => void): Store {
  for (const name of Object.getOwnPropertyNames(Object.getPrototypeOf(store))) {
    const method = Reflect.get(store, name);
    if (typeof method !== 'function') continue;
    Reflect.set(store, name, (...given: unknown[]) => {
      onCall();
      return method.apply(store, given);
    });
  }
  return store;
}
