// One measurement of bench/queues.ts, in a process of its own.
import { perSecond, sendAndExit } from './measure.js';
import { atTheirLimits, draining, queuedRows } from './queue-workloads.js';
import type { StoreName } from './wfc.js';
import { workloads } from './workloads.js';

const [what = '', store, place = '', ...rest] = process.argv.slice(2);
const [first = 0, second = 0] = rest.map(Number);

const measurements: Record<string, () => Promise<unknown>> = {
  plain: () => workloads.rows.measure(store as StoreName, place, first),
  slack: () => queuedRows(store as StoreName, place, 'Row', first),
  keyed: () => queuedRows(store as StoreName, place, 'KeyedRow', first),
  async dbos() {
    const { call, close } = await (await import('../peers/dbos.js')).dbosQueueOn(place);
    return perSecond(first, call, second).finally(close);
  },
  draining: () => draining(store as StoreName, place, first, second),
  limited: () => atTheirLimits(store as StoreName, place, first),
};
sendAndExit({ value: await measurements[what]?.() });
