import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { migrations } from '../../runtime/stores/postgres/schema.js';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { finish } from '../durability/fixture.js';
import { closing } from '../stores/support.js';
import { build, repository } from '../support/build.js';
import { readTree, temporaryProject } from '../support/cli.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';

const fixture = join(repository, 'test/fixtures/release-1');

/** What each table of the first schema takes from the fixture's file. */
const sources = {
  instances: 'SELECT * FROM instances',
  history: 'SELECT * FROM history',
  counts: 'SELECT *, 0 AS shard FROM counts',
  payloads: ['input', 'state', 'result']
    .map((name) => `SELECT instance, '${name}' AS name, json AS content FROM ${name}s`)
    .join(' UNION ALL '),
};

/** The instances that release 1 recorded on SQLite, in the schema that it made on PostgreSQL. */
async function fillAsRelease1(url: string) {
  const copy = join(temporaryProject(), 'wfc.db');
  copyFileSync(join(fixture, 'wfc.db'), copy);
  const file = new Database(copy);
  onTestFinished(() => void file.close());
  await sql(
    url,
    `CREATE SCHEMA wfc; CREATE TABLE wfc.migrations (version integer PRIMARY KEY);
     ${migrations[0]}; INSERT INTO wfc.migrations VALUES (1)`,
  );
  for (const [table, query] of Object.entries(sources)) {
    const text = `INSERT INTO wfc.${table} SELECT * FROM json_populate_recordset(NULL::wfc.${table}, $1)`;
    await sql(url, text, [JSON.stringify(file.prepare(query).all())]);
  }
  for (const row of file.prepare('SELECT instance, message FROM inbox ORDER BY position').raw().all()) {
    await sql(url, 'INSERT INTO wfc.inbox (instance, message) VALUES ($1, $2)', row);
  }
  for (const row of file.prepare('SELECT instance, id FROM event_ids').raw().all()) {
    await sql(url, "INSERT INTO wfc.event_ids VALUES ($1, sha256(convert_to($2, 'UTF8')))", row);
  }
  await sql(url, 'UPDATE wfc.keys SET last = (SELECT max(key) FROM wfc.instances)');
}

describe.skipIf(skipPostgres)('a database of release 1', () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres(['fsync=off']);
  });
  afterAll(() => server?.stop());

  /** As if its worker had been killed, and had not handed back its activities. */
  async function midFlight() {
    const url = await server.createDatabase();
    await fillAsRelease1(url);
    await sql(url, "INSERT INTO wfc.workers VALUES ('old', 'process', 0, '[]')");
    const taken = "UPDATE wfc.instances SET owner = 'old', ready_at = NULL WHERE ready_at IS NOT NULL AND key % 2 = 0";
    expect(await sql(url, `${taken} RETURNING id`)).not.toEqual([]);
    return url;
  }

  test('is upgraded, and its instances finish', async () => {
    const url = await midFlight();
    const stores = Array.from({ length: 4 }, () => new PostgresStore(url));
    expect(await Promise.all(stores.map((store) => store.definitions()))).toEqual([[], [], [], []]);
    await Promise.all(stores.map((store) => store.close()));

    const built = await build(readTree(join(fixture, 'definitions')));
    const endings = JSON.parse(readFileSync(join(fixture, 'endings.json'), 'utf8'));
    expect(await finish(new PostgresStore(url), built)).toEqual(endings);
    expect(await sql(url, 'SELECT 1 FROM wfc.definitions')).toHaveLength(built.program.workflows.length);
  });

  test('has every run with work made ready, and takes no more commits from release 1', async () => {
    const url = await midFlight();
    const idsWhere = (condition) => sql(url, `SELECT id FROM wfc.instances WHERE ${condition} ORDER BY id`);
    const withWork = await idsWhere(
      "owner IS NOT NULL OR ready_at IS NOT NULL OR (inbox_length > 0 AND status IN ('Pending', 'Running'))",
    );
    // The statement that is a part of each of its commits.
    const commitAsRelease1 = () =>
      sql(
        url,
        `INSERT INTO wfc.receipts AS r VALUES (gen_random_uuid(), 1, true, now()) ON CONFLICT (store)
         DO UPDATE SET number = CASE WHEN r.number < 1 THEN 1 END, committed = true, at = now()`,
      );
    await commitAsRelease1();
    expect(await closing(new PostgresStore(url)).workers()).toEqual([]);
    expect([await idsWhere('ready_at IS NOT NULL'), await idsWhere('owner IS NOT NULL')]).toEqual([withWork, []]);
    await expect(commitAsRelease1()).rejects.toThrow(/number/);
  });

  test('is as it was after an upgrade that was killed midway', async () => {
    const url = await midFlight();
    const tables = ['migrations', 'instances', 'history', 'inbox', 'payloads', 'event_ids', 'workers', 'counts'];
    const contents = () =>
      Promise.all(tables.map((table) => sql(url, `SELECT t::text FROM wfc.${table} t ORDER BY 1`)));
    const before = await contents();

    // This holds the upgrade at its last statement, when all else is done.
    const blocker = new pg.Client(url);
    await blocker.connect();
    await blocker.query('BEGIN; LOCK wfc.migrations IN SHARE MODE');
    const store = new PostgresStore(url);
    const opening = store.count().catch((error) => error);
    const waiting = () => sql(url, 'SELECT 1 FROM pg_locks WHERE NOT granted');
    await expect.poll(waiting, { timeout: 30_000 }).toHaveLength(1);
    await store.close();
    expect(await opening).toMatchObject({ failure: 'unavailable' });
    await blocker.end();

    expect(await contents()).toEqual(before);
    expect(await closing(new PostgresStore(url)).count()).not.toEqual([]);
  });
});
