import { Socket } from 'node:net';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { postgres } from 'wfc/postgres';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { build } from '../support/build.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';

const definitions = `
queues: { few: { concurrency: 2 } }
---
workflow: Echo
input: string
output: string
queue: few
activities: { echo: { input: string, output: string } }
steps:
  - { call: echo, with: '\${ input }', as: text }
  - return: \${ text }
`;

test.each(['', 'a b', 'a"b', "a'b", 'a$$', 'a.b', 'é', 'pg_a', 'a'.repeat(64), 'a\n', 7, null])(
  'the schema %j is refused',
  (schema) => {
    expect(() => postgres('postgres://127.0.0.1/unused', { schema } as never)).toThrow(/A schema's name must be/);
  },
);

test('a client is no pool', () => {
  expect(() => postgres(new pg.Client() as never)).toThrow(/or a pg Pool/);
});

describe.skipIf(skipPostgres)('a pool and a schema', () => {
  let server: PostgresServer;
  let built: Awaited<ReturnType<typeof build>>;
  beforeAll(async () => {
    [server, built] = await Promise.all([startPostgres(['fsync=off']), build(definitions)]);
  });
  afterAll(() => server?.stop());

  async function open(database, schema?: string, echo = (text: string) => text) {
    const engine = postgres(database, { schema });
    onTestFinished(() => engine.close());
    await built.createWorker(engine, { echo }).start();
    return { engine, Echo: built.createClient(engine).Echo };
  }

  function poolOf(config: pg.PoolConfig) {
    const pool = new pg.Pool(config);
    onTestFinished(() => pool.end());
    return pool;
  }

  test("it works while the pool's only connection is held, and leaves that as it was", async () => {
    const types = { getTypeParser: () => () => 'mangled' };
    const pool = poolOf({ connectionString: await server.createDatabase(), max: 1, types, query_timeout: 60_000 });
    pool.on('connect', (client) => client.setTypeParser(20, () => 'mangled'));
    const client = await pool.connect();
    const text = `SELECT (SELECT json_agg(setting ORDER BY name) FROM pg_settings)::text AS settings,
      (SELECT count(*) FROM pg_prepared_statements) AS prepared, (SELECT count(*) FROM pg_listening_channels()) AS channels`;
    const state = async () => [
      (await client.query({ text, types: pg.types })).rows,
      [pool, client].map((each) => each.eventNames().map((name) => each.listenerCount(name))),
      { ...pool.options },
    ];
    const before = await state();
    const { engine, Echo } = await open(pool);
    expect(await (await Echo.start('hello')).result()).toBe('hello');
    await engine.close();
    expect(await state()).toEqual(before);
    client.release();
    expect((await pool.query('SELECT 1 AS n')).rows).toEqual([{ n: 'mangled' }]);
  });

  test("it connects as the pool does, with the pool's functions", async () => {
    const url = await server.createDatabase();
    await sql(url, 'CREATE ROLE shop; CREATE SCHEMA flows AUTHORIZATION shop');
    let sockets = 0;
    const pool = poolOf({
      connectionString: url,
      stream: () => {
        sockets++;
        return new Socket();
      },
      onConnect: (client) => client.query('SET ROLE shop'),
    });
    const { Echo } = await open(pool, 'flows');
    expect(await (await Echo.start('hello')).result()).toBe('hello');
    expect(await sql(url, "SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = 'flows'")).toEqual([
      { tableowner: 'shop' },
    ]);
    expect(sockets).toBeGreaterThan(2);
    expect(pool.totalCount).toBe(0);

    const store = new PostgresStore(pool, 'flows');
    onTestFinished(() => store.close());
    const lent = await store.database.borrow();
    const { rows } = await lent.query(
      store.database.namespace.qualify('SELECT current_user, count(*) FROM wfc.instances'),
    );
    lent.release();
    expect(rows).toEqual([{ current_user: 'shop', count: '1' }]);
  });

  test("two schemas share no instance, and users' text is not qualified", async () => {
    const url = await server.createDatabase();
    const both = await Promise.all(['One', 'select-2'].map((name) => open(url, name, (text) => `${name} ${text}`)));
    const large = 'wfc.instances '.repeat(1000);
    const runs = await Promise.all(both.map(({ Echo }) => Echo.start(large, { id: 'wfc.a' })));
    expect(await Promise.all(runs.map((run) => run.result()))).toEqual([`One ${large}`, `select-2 ${large}`]);
    await runs[0].purge();
    expect(await Promise.all(both.map(async ({ engine }) => (await engine.count()).length))).toEqual([0, 1]);
    expect((await both[1].engine.list({ idPrefix: 'wfc.' }, { limit: 5 })).instances).toMatchObject([{ id: 'wfc.a' }]);
    expect(await sql(url, "SELECT FROM pg_namespace WHERE nspname = 'wfc'")).toEqual([]);
  });

  test('nor a lock or a channel', async () => {
    const url = await server.createDatabase();
    const { Echo: own } = await open(url);
    await (await own.start('x')).result();
    const holder = await poolOf({ connectionString: url }).connect();
    onTestFinished(() => holder.release());
    const heard: string[] = [];
    holder.on('notification', ({ payload = '' }) => heard.push(payload));
    await holder.query('SELECT pg_advisory_lock(2003198769)');
    await holder.query("BEGIN; SELECT wfc.use_blobs('{a}', '{a}', '{}', '{}', '{}')");
    const { engine, Echo } = await open(url, 'other');
    expect(await (await Echo.start('x'.repeat(5000))).result()).toHaveLength(5000);
    await holder.query('COMMIT');

    await holder.query('LISTEN wfc');
    await (await Echo.start('y')).result();
    await open(url, 'other');
    await engine.close();
    await holder.query('SELECT');
    expect(heard).toEqual([]);

    const stores = [new PostgresStore(url), new PostgresStore(url, 'other')];
    onTestFinished(() => Promise.all(stores.map((store) => store.close())));
    const locks = async () =>
      (await sql(url, 'SELECT DISTINCT classid, objid FROM pg_locks WHERE objsubid = 1')).length;
    const before = await locks();
    for (const store of stores) await store.lease('same');
    expect(await locks()).toBe(before + 2);
  });

  test("a schema with another program's migrations is refused", async () => {
    const url = await server.createDatabase();
    await sql(url, 'CREATE TABLE migrations (version integer); INSERT INTO migrations VALUES (2)');
    await expect(open(url, 'public')).rejects.toThrow(/not wfc's/);
  });
});
