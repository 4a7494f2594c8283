import Database from 'better-sqlite3';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { postgres } from 'wfc/postgres';
import { migrations as postgresMigrations } from '../../runtime/stores/postgres/schema.js';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { applicationId, migrations } from '../../runtime/stores/sqlite/schema.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { all, temporaryFile } from '../host/support.js';
import { build } from '../support/build.js';
import { launchWfc, temporaryProject, wfc } from '../support/cli.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';
import { expectFound, insertRow, rows } from './release-1.js';

const definition = `
workflow: Order
input: { customer: string, total: number }
events: { Go: }
queue: one
queues: { one: { concurrency: 5 } }
search:
  customer: \${ input.customer }
  total: \${ input.total }
steps:
  - { id: gate, stage: Waiting, wait: Go }
`;

it('finds the instances of release 1 on SQLite', async () => {
  const path = temporaryFile();
  const database = new Database(path);
  database.exec(`${migrations[0]} PRAGMA application_id = ${applicationId}; PRAGMA user_version = 1`);
  for (const row of rows) database.prepare(insertRow('?', '?', '?', '?')).run(row);
  database.exec('INSERT INTO counts SELECT workflow, version, status, count(*) FROM instances GROUP BY 1, 2, 3');
  database.close();
  await expectFound(new SqliteStore(path));
});

describe.skipIf(skipPostgres)('on PostgreSQL', () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres(['fsync=off']);
  });
  afterAll(() => server?.stop());

  it('finds the instances of release 1', async () => {
    const url = await server.createDatabase();
    await sql(
      url,
      `CREATE SCHEMA wfc; CREATE TABLE wfc.migrations (version integer PRIMARY KEY);
       ${postgresMigrations[0]}; INSERT INTO wfc.migrations VALUES (1)`,
    );
    for (const row of rows) await sql(url, insertRow('$1', '$2', '$3', '$4').replace('INTO ', 'INTO wfc.'), row);
    await sql(
      url,
      'INSERT INTO wfc.counts SELECT workflow, version, status, 0, count(*) FROM wfc.instances GROUP BY 1, 2, 3',
    );
    await expectFound(new PostgresStore(url));
  });

  it("finds what a caller's transaction has started, once that commits", async () => {
    const engine = postgres(server.url);
    const transaction = new pg.Client(server.url);
    onTestFinished(() => Promise.all([engine.close(), transaction.end()]).then(() => {}));
    await transaction.connect();
    const { Order } = (await build(definition)).createClient(engine);
    await (await Order.start({ customer: 'old', total: 1 }, { id: 'replaced' })).terminate();
    const found = async () => (await all(Order.list({ where: { customer: 'c\0é' } }))).map(({ id }) => id).sort();

    await transaction.query('BEGIN');
    await Order.start({ customer: 'c\0é', total: 1 }, { id: 'new', transaction });
    await Order.start({ customer: 'c\0é', total: 1 }, { id: 'replaced', ifExists: 'replace', transaction });
    expect(await found()).toEqual([]);
    await transaction.query('COMMIT');
    expect(await found()).toEqual(['new', 'replaced']);
  });
});

it('wfc list reads each condition by its type, with no worker, with no definitions, and through a server', async () => {
  const cwd = temporaryProject({ 'definitions/order.yaml': definition });
  const ids = async (...args) =>
    JSON.parse((await wfc(['list', '--json', ...args], { cwd })).stdout).map(({ id }) => id);
  await wfc(['start', 'Order', '--id', 'a', '--input', '{"customer":"007","total":9}'], { cwd });
  expect(await ids('--where', 'customer=007')).toEqual(['a']);

  const server = launchWfc(['serve', '--port', '0'], { cwd });
  const [url] = await server.printed(/http:\S+/);
  const body = JSON.stringify({ id: 'b', input: { customer: 'a,b=c', total: 100 } });
  await fetch(`${url}/api/workflows/Order/instances`, {
    method: 'POST',
    body,
    headers: { 'content-type': 'application/json' },
  });
  const count = async (query) => (await fetch(`${url}/api/count?${new URLSearchParams(query)}`)).json();
  await expect.poll(() => count({ step: 'gate', stage: 'Waiting', version: '1' })).toEqual({ count: 2 });
  expect(await count({ where: '{"total":{"lt":10}}' })).toEqual({ count: 1 });
  expect(await count({ where: 'total>x' })).toMatchObject({ name: 'InvalidData' });
  expect(await ids('--url', url, '--where', 'total>=10', '--where', 'customer=a,b=c', '--version', '1')).toEqual(['b']);

  const elsewhere = { cwd: temporaryProject(), env: { WFC_DB: `${cwd}/.wfc/wfc.db` } };
  const [listed, refused] = await Promise.all(
    ['total<10', 'totl<10'].map((where) => wfc(['list', '--json', '--where', where], elsewhere)),
  );
  expect(JSON.parse(listed.stdout)).toMatchObject([{ id: 'a' }]);
  expect(refused.stderr).toContain('no workflow has "totl" in its search. The names are customer, total');
  expect(refused.code).not.toBe(0);
}, 120_000);
