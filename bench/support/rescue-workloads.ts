import { deepStrictEqual, strictEqual } from 'node:assert';
import { join } from 'node:path';
import { inLanes, millisOf } from './measure.js';
import { loadGenerated, root } from './project.js';
import { openEngine, type StoreName } from './wfc.js';

export const rescueProject = join(root, '.wfc/bench-rescue');
export const rescueDefinitions = join(root, 'bench/rescue-definitions');

/** Instances a second: until `retry()` has resolved, and until the last has completed. */
export interface RescueRates {
  readonly accepted: number;
  readonly completed: number;
}

const silent = { debug() {}, info() {}, warn() {}, error() {} };

/** Each instance fails at its second step. A new worker, which has none of them in memory, takes them on. */
export async function bulkRetry(store: StoreName, place: string, count: number): Promise<RescueRates> {
  const engine = await openEngine(store, place);
  const { Shipment } = (await loadGenerated('client', rescueProject)).createClient(engine);
  const { createWorker } = await loadGenerated('worker', rescueProject);
  let isDown = true;
  let calls = 0;
  async function increment(input: number): Promise<number> {
    calls++;
    if (isDown && input < 0) throw new Error('The carrier is down');
    return input + 1;
  }
  async function forEachInstance(work: (number: number) => Promise<void>): Promise<void> {
    let next = 0;
    await inLanes(100, async () => {
      while (next < count) await work(++next);
    });
  }

  const first = createWorker(engine, { increment }, { logger: silent });
  await first.start();
  await forEachInstance(async (number) => {
    const shipment = await Shipment.start(number, { id: `shipment-${number}` });
    strictEqual(await shipment.result().catch(({ status }: { status: string }) => status), 'Failed');
  });
  await first.stop();
  isDown = false;

  const second = createWorker(engine, { increment }, { logger: silent });
  await second.start();
  const accepting = await millisOf(async () => {
    deepStrictEqual(await Shipment.all({ status: 'Failed' }).retry(), { done: count, refused: {} });
  });
  const completing = await millisOf(() =>
    forEachInstance(async (number) => strictEqual(await Shipment.get(`shipment-${number}`).result(), -number)),
  );
  strictEqual(calls, 3 * count);
  await second.stop();
  await engine.close();
  return { accepted: (count / accepting) * 1000, completed: (count / (accepting + completing)) * 1000 };
}
