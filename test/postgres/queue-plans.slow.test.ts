import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Statements } from '../../runtime/stores/postgres/operation.js';
import { PostgresQueueTables } from '../../runtime/stores/postgres/queues.js';
import { migrations } from '../../runtime/stores/postgres/schema.js';
import { planner } from '../../runtime/stores/postgres/settings.js';
import { finishTasks, releaseTasks, removeTasks, withdrawTasks } from '../../runtime/stores/postgres/tasks.js';
import { type PostgresServer, skipPostgres, startPostgres } from '../support/postgres.js';

const backlog = 3000;
const kind = { workflow: 'W', definition: 'd', activity: 'a', crashes: 0 };
const nothing = { name: 'q', state: undefined, records: [], removedLanes: [], addedLanes: [], tasks: [] };
const some = [1001, 1002, 1003];
const tasks = some.map((seq) => ({ instance: 1, seq, worker: 'me', crashes: 0 }));
const keyed = some.map((seq) => [1, seq] as const);

const fill = `
  INSERT INTO wfc.queue_records SELECT 'q', 'key ' || n, NULL, '{}' FROM generate_series(1, ${backlog}) n;
  INSERT INTO wfc.lanes SELECT 'q', 'd', 'a', 0, 0, n, 'key ' || n, 'W' FROM generate_series(1, ${backlog}) n;
  INSERT INTO wfc.tasks SELECT 1, n, 0, n, 'd', 'a', NULL, '', 'q', 'key ' || n, NULL, 0, 0
    FROM generate_series(1, ${backlog}) n`;
const tables = 'wfc.tasks, wfc.lanes, wfc.queue_records';
const drain = `DELETE FROM wfc.tasks; DELETE FROM wfc.lanes; DELETE FROM wfc.queue_records`;
const rowsRead = `SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int AS count FROM pg_class
  WHERE relnamespace = 'wfc'::regnamespace`;

const written = (write) => (tables) =>
  tables.run(function* () {
    yield tables.write({ ...nothing, ...write });
  });
const operation = (which, items) => () => new Statements().add(which, items).all;
const asked = (ask) => (tables) => ask(tables).then(() => []);
const ids = some.map((n) => `key ${n}`);

/** Each gives the statements that are left to send. */
const cases = {
  'reading records': asked((tables) => tables.records('q', ids)),
  'reading lanes': asked((tables) => tables.lanes('q', [kind], 3)),
  'reading tasks': asked((tables) =>
    tables.waiting(
      'q',
      ids.map((record) => ({ kind, record, isLoan: false, limit: 2 })),
    ),
  ),
  'leasing tasks': asked((tables) => tables.lease('me', tasks)),
  'writing records': written({ records: ids.map((id) => ({ id, state: '[]', wakeAt: null })) }),
  'deleting records': written({ records: ids.map((id) => ({ id, state: null, wakeAt: null })) }),
  'deleting lanes': written({ removedLanes: some.map((turn) => ({ ...kind, record: '', priority: 0, turn })) }),
  'finishing tasks': (tables) => tables.lease('me', tasks).then(operation(finishTasks, tasks)),
  'releasing tasks': (tables) => tables.lease('me', tasks).then(operation(releaseTasks, tasks)),
  'removing tasks': operation(removeTasks, keyed),
  'withdrawing tasks': operation(withdrawTasks, keyed),
};

describe.skipIf(skipPostgres)('PostgreSQL does not read through a backlog', () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres(['fsync=off', 'autovacuum=off']);
  });
  afterAll(() => server?.stop());

  describe.each([
    ['in new tables', [fill]],
    ['that came after a vacuum of empty tables', [fill, drain, `VACUUM ${tables}`, fill]],
    ['that came after an analysis of empty tables', [fill, drain, `VACUUM ANALYZE ${tables}`, fill]],
    ['that has been analyzed', [fill, `ANALYZE ${tables}`]],
  ])('%s', (_, history) => {
    let client: pg.Client;
    beforeAll(async () => {
      client = new pg.Client({ connectionString: await server.createDatabase() });
      await client.connect();
      await client.query(`BEGIN; CREATE SCHEMA wfc; ${migrations.join(';')}; COMMIT`);
      for (const text of history) await client.query(text);
      for (const [name, value] of Object.entries(planner)) await client.query(`SET ${name} = ${value}`);
    });
    afterAll(() => client.end());

    async function send(statements) {
      const results: unknown[][][] = [];
      for (const { text, values } of statements) {
        results.push((await client.query({ text, values, rowMode: 'array' })).rows);
      }
      return results;
    }

    test.each(Object.entries(cases))('in %s', async (_, run) => {
      await client.query('BEGIN');
      try {
        const count = async () => (await client.query(rowsRead)).rows[0].count;
        const before = await count();
        await send(await run(new PostgresQueueTables(send, [])));
        const read = (await count()) - before;
        expect(read).toBeGreaterThanOrEqual(some.length);
        expect(read).toBeLessThan(50);
      } finally {
        await client.query('ROLLBACK');
      }
    });
  });
});
