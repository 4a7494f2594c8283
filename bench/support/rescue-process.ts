// One measurement of bench/rescue.ts, in a process of its own.
import { sendAndExit } from './measure.js';
import { bulkRetry } from './rescue-workloads.js';
import type { StoreName } from './wfc.js';

const [, store, place = '', count] = process.argv.slice(2);
sendAndExit({ value: await bulkRetry(store as StoreName, place, Number(count)) });
