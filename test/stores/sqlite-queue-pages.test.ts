import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { temporaryFile } from '../host/support.js';
import { commit, insert, rowOf } from './changes.js';
import { closing } from './support.js';

const kind = { workflow: 'A', definition: 'd', activity: 'a', crashes: 0 };
const nothing = { name: 'q', state: '{}', records: [], removedLanes: [], addedLanes: [], tasks: [] };

test('taking the tasks of 50 keys among 10,000 writes few pages, though their names lie far apart', async () => {
  const store = closing(new SqliteStore(temporaryFile()));
  const [{ key: instance }] = await insert(store, [rowOf('a')]);
  const place = { queue: 'q', loan: null, priority: 0, since: 0, deadline: null };
  const tasks = Array.from({ length: 10_000 }, (_, seq) => {
    const key = createHash('sha256').update(`${seq}`).digest('hex');
    return { ...kind, ...place, instance, seq, key, position: seq, wasLeased: false, worker: null, body: '' };
  });
  const recordsOf = (tasks, state) => tasks.map(({ key }) => ({ id: key, state, wakeAt: null }));
  const step = (work) => commit(store, { queues: work });
  await step(function* (tables) {
    yield tables.write({ ...nothing, records: recordsOf(tasks, '"waits"'), tasks });
  });

  const { database } = store.connection;
  database.pragma('wal_checkpoint(TRUNCATE)');
  const first = tasks.slice(0, 50);
  await step(function* (tables) {
    const lanes = first.map(({ key }) => ({ kind, record: key, isLoan: false, limit: 2 }));
    const found = (yield tables.waiting('q', lanes)).flat();
    expect(found.map(({ seq }) => seq)).toEqual(first.map(({ seq }) => seq));
    yield tables.lease('me', found);
    tables.write({ ...nothing, records: recordsOf(first, '"runs"') });
  });
  const [{ log: pages }] = database.pragma('wal_checkpoint(PASSIVE)');
  expect(pages).toBeGreaterThan(0);
  expect(pages).toBeLessThan(25);
});
