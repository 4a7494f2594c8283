import { strictEqual } from 'node:assert';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Engine } from 'wfc';
import { postgres } from 'wfc/postgres';
import { sqlite } from 'wfc/sqlite';
import { inLanes, median, medianMillis, millisOf, perSecond } from './measure.js';
import { loadGenerated, root, serve } from './project.js';
import { openEngine, type StoreName } from './wfc.js';

export const requestProject = join(root, '.wfc/bench-requests');
export const requestDefinitions = join(root, 'bench/request-definitions');

/** The milliseconds that a call takes one at a time, and those for each with 100 in flight. */
export interface Cost {
  readonly alone: number;
  readonly inFlight: number;
}

async function costOf(seconds: number, call: (round: number) => Promise<void>): Promise<Cost> {
  return { alone: await medianMillis(seconds, call, seconds / 2), inFlight: 1000 / (await perSecond(seconds, call)) };
}

/** For each round, an event and a request that the same workflow handles, on 100 new instances each. */
export async function askAndRaise(store: StoreName, place: string, seconds: number, rounds: number): Promise<Cost[][]> {
  const { client, close } = await serve(await openEngine(store, place), { project: requestProject });
  let made = 0;
  const measure = async (kind: 'raise' | 'raiseOnce' | 'ask' | 'askOnce'): Promise<Cost> => {
    const runs = await Promise.all(Array.from({ length: 100 }, () => client.Counter.start()));
    const totals = runs.map(() => 0);
    const cost = await costOf(seconds, async (round) => {
      const index = round % runs.length;
      const total = Number(totals[index]) + 1;
      totals[index] = total;
      if (kind === 'raise') return runs[index].raise('Add', 1);
      if (kind === 'raiseOnce') return runs[index].raise('Add', 1, { eventId: `e${++made}` });
      strictEqual(await runs[index].ask('AddAndTell', 1, kind === 'ask' ? {} : { requestId: `r${++made}` }), total);
    });
    for (const [index, run] of runs.entries()) strictEqual((await run.describe()).state.total, totals[index]);
    return cost;
  };
  const taken: Cost[][] = [];
  for (let round = 0; round < rounds; round++)
    taken.push([await measure('raise'), await measure('ask'), await measure('raiseOnce'), await measure('askOnce')]);
  await close();
  return taken;
}

/** For each round, the cost among 1,000 waiting instances and among `count`, in a database each. */
export async function publishing(
  store: StoreName,
  place: string,
  seconds: number,
  rounds: number,
  count: number,
): Promise<Record<'alone' | 'withTurns', Cost[][]>> {
  const engines =
    store === 'sqlite'
      ? [sqlite(`${place}-few`), sqlite(place)]
      : [postgres(place, { schema: 'few' }), postgres(place)];
  const sides = [];
  for (const [index, engine] of engines.entries()) sides.push(await withWaiting(engine, index === 0 ? 1000 : count));
  const taken: Record<'alone' | 'withTurns', Cost[][]> = { alone: [], withTurns: [] };
  for (let round = 0; round < rounds; round++) {
    const [alone, withTurns]: [Cost[], Cost[]] = [[], []];
    for (const { publish, withWorker } of sides) {
      const times: number[] = [];
      while (times.length < 400) times.push(await millisOf(publish));
      const lanes = await inLanes(100, async () => {
        for (let count = 0; count < 5; count++) await publish();
      });
      alone.push({ alone: median(times), inFlight: lanes / 500 });
      withTurns.push(await withWorker(() => sleep(1500).then(() => costOf(seconds, publish))));
    }
    taken.alone.push(alone);
    taken.withTurns.push(withTurns);
  }
  for (const engine of engines) await engine.close();
  return taken;
}

interface Side {
  publish(): Promise<void>;
  withWorker<Result>(work: () => Promise<Result>): Promise<Result>;
}

/** Under a worker, an instance that gets its event runs, and waits for the same key again. */
async function withWaiting(engine: Engine, count: number): Promise<Side> {
  const client = (await loadGenerated('client', requestProject)).createClient(engine);
  const { createWorker } = await loadGenerated('worker', requestProject);
  let [waiting, published] = [0, 0];
  const side: Side = {
    async publish() {
      // The stride is prime, so the keys are spread over all that wait.
      const index = (++published * 7919) % count;
      strictEqual((await client.Payments.publish('Paid', 1, { key: `key ${index}` })).deliveredTo, `p${index}`);
    },
    async withWorker(work) {
      const worker = createWorker(engine, {});
      await worker.start();
      return work().finally(() => worker.stop());
    },
  };
  await side.withWorker(() =>
    inLanes(500, async () => {
      while (waiting < count) await client.Payments.start(`key ${waiting}`, { id: `p${waiting++}` });
    }),
  );
  return side;
}
