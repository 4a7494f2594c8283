// One measurement of bench/requests.ts, in a process of its own.
import { sendAndExit } from './measure.js';
import { askAndRaise, publishing } from './request-workloads.js';
import type { StoreName } from './wfc.js';

const [what = '', store, place = '', ...rest] = process.argv.slice(2);
const [seconds = 0, rounds = 0, waiting = 0] = rest.map(Number);

const measurements: Record<string, () => Promise<unknown>> = {
  ask: () => askAndRaise(store as StoreName, place, seconds, rounds),
  publish: () => publishing(store as StoreName, place, seconds, rounds, waiting),
  watch: async () => (await import('./watchers.js')).idleWatchers(place),
};
sendAndExit({ value: await measurements[what]?.() });
