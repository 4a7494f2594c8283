/** Holds a lease for outages.slow.test.ts, and blocks its event loop for good: `lease-process.ts URL WORKER`. */
import { writeSync } from 'node:fs';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';

const [url = '', worker = ''] = process.argv.slice(2);
await new PostgresStore(url).lease(worker);
writeSync(1, 'held');
Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000);
