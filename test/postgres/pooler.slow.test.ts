import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { postgres } from '../../runtime/postgres.js';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { clientOf, FanOut, Once, recordingLogger, startWorker } from '../host/support.js';
import { commit, creation, rowOf, taskOf } from '../stores/changes.js';
import { closing, healthOf } from '../stores/support.js';
import { canPrepare, skipPgBouncer, startPgBouncer } from '../support/pgbouncer.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';

const unprepared = canPrepare ? ['max_prepared_statements = 0'] : [];

describe.skipIf(skipPostgres || skipPgBouncer)('behind PgBouncer', () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres(['fsync=off']);
  });
  afterAll(() => server?.stop());

  test.each([
    ['as it comes', []],
    ['with one connection', ['default_pool_size = 1']],
    ['taking its connections in turn', ['server_round_robin = 1']],
    ['resetting each connection', ['server_reset_query_always = 1']],
  ])('in transaction mode with no prepared statements, %s, the first call says so', async (_, settings) => {
    const direct = await server.createDatabase();
    const { url } = await startPgBouncer(direct, ['pool_mode = transaction', ...unprepared, ...settings]);
    await Promise.all([1, 2, 3].map(() => sql(url, 'SELECT pg_sleep(0.05)')));
    const refusal = /pooler that does not support prepared statements.*7 connections.*max_prepared_statements/;
    for (const engine of [closing(postgres(url)), closing(postgres(url))]) {
      await expect(startWorker(engine, [Once])).rejects.toThrow(refusal);
      await expect(clientOf(engine, Once).start(1)).rejects.toThrow(refusal);
      expect(await healthOf(engine)()).toBe(503);
    }
    expect(await sql(direct, "SELECT 1 FROM pg_namespace WHERE nspname = 'wfc'")).toEqual([]);
  });

  test('in session mode, a call that gets no connection says so', async () => {
    const { url } = await startPgBouncer(await server.createDatabase(), [
      'pool_mode = session',
      'default_pool_size = 1',
    ]);
    const engine = closing(postgres(url));
    await expect(engine.count()).rejects.toThrow(/pool is used up.*7 connections/);
  });

  const modes = [
    ['session', unprepared],
    ...(canPrepare ? [['transaction', ['max_prepared_statements = 200', 'default_pool_size = 6']]] : []),
  ];

  test.each(modes)('in %s mode, a lease holds, and a commit follows one that failed', async (mode, settings) => {
    const { url } = await startPgBouncer(await server.createDatabase(), [`pool_mode = ${mode}`, ...settings]);
    const [store, other] = [closing(new PostgresStore(url)), closing(new PostgresStore(url))];
    const lease = await store.lease('me');
    const writes = [creation(rowOf('a'), { inbox: ['1'], tasks: [taskOf(1)] })];
    await expect(commit(store, { workers: ['me'], writes })).rejects.toMatchObject({ failure: 'conflict' });
    await commit(store, { register: [{ id: 'me', definitions: '[]' }] });
    await commit(store, { workers: ['me'], writes });
    expect(await other.workers()).toMatchObject([{ isAlive: true }]);
    await lease.release();
    await expect.poll(() => other.workers(), { timeout: 30_000 }).toMatchObject([{ isAlive: false }]);
  });

  test.each(modes)(
    'in %s mode, two workers run each step once, and leave no setting behind',
    async (mode, settings) => {
      const pooler = await startPgBouncer(await server.createDatabase(), [`pool_mode = ${mode}`, ...settings]);
      const [inputs, logger] = [[], recordingLogger()];
      const engines = [1, 2, 3].map(() => closing(postgres(pooler.url)));
      const work = (input) => inputs.push(input) && input;
      await Promise.all(engines.slice(1).map((engine) => startWorker(engine, [FanOut], { work }, { logger })));
      const lists = Array.from({ length: 60 }, (_, n) => [3 * n, 3 * n + 1, 3 * n + 2]);
      const outputs = lists.map(async (list, n) => (await clientOf(engines[n % 3], FanOut).start(list)).result());
      expect(await Promise.all(outputs)).toEqual(lists);
      expect([inputs.sort((a, b) => a - b), logger.lines]).toEqual([lists.flat(), []]);

      const left =
        "SELECT current_setting('enable_seqscan') AS scans, ARRAY(SELECT pg_listening_channels()) AS channels";
      const found = await Promise.all([1, 2, 3, 4].map(() => sql(pooler.url, `${left} FROM pg_sleep(0.1)`)));
      expect(found.flat()).toEqual(Array(4).fill({ scans: 'on', channels: [] }));
      expect(pooler.log()).not.toMatch(/WARNING|ERROR/);
    },
  );
});
