// Opens a SQLite file and registers a worker: `store-process.ts FILE WORKER [block|end]`.
import { readSync, writeSync } from 'node:fs';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { commit } from './changes.js';

const [path, id, behaviour] = process.argv.slice(2);
const store = new SqliteStore(path);
await store.lease(id);
await commit(store, { register: [{ id, definitions: '[]' }] });
writeSync(1, 'ready');
// Both wait until the test's process ends.
if (behaviour === 'block') readSync(0, Buffer.alloc(1));
else if (behaviour !== 'end') process.stdin.resume().on('end', () => store.close());
