// One measurement of bench/requests.ts, in a process of its own.
import { sendAndExit } from './measure.js';
import { askAndRaise, publishing } from './request-workloads.js';
import type { StoreName } from './wfc.js';

const [what = '', store, place = '', ...rest] = process.argv.slice(2);
const [seconds = 0, ...numbers] = rest.map(Number);

const measurements: Record<string, () => Promise<unknown>> = {
  ask: () => askAndRaise(store as StoreName, place, seconds, numbers[0] ?? 1),
  publish: () => publishing(store as StoreName, place, seconds, numbers),
  watch: async () => (await import('./watchers.js')).idleWatchers(place),
};
sendAndExit({ value: await measurements[what]?.() });
