import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { migrations } from '../../runtime/stores/postgres/schema.js';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { finish } from '../durability/fixture.js';
import { build, repository } from '../support/build.js';
import { readTree, temporaryProject } from '../support/cli.js';
import { skipPostgres, sql, startPostgres } from '../support/postgres.js';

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

test.skipIf(skipPostgres)('a database of release 1 is upgraded, and its instances finish', async () => {
  const server = await startPostgres(['fsync=off']);
  onTestFinished(server.stop);
  await fillAsRelease1(server.url);

  const stores = Array.from({ length: 4 }, () => new PostgresStore(server.url));
  expect(await Promise.all(stores.map((store) => store.definitions()))).toEqual([[], [], [], []]);
  await Promise.all(stores.map((store) => store.close()));

  const built = await build(readTree(join(fixture, 'definitions')));
  const endings = JSON.parse(readFileSync(join(fixture, 'endings.json'), 'utf8'));
  expect(await finish(new PostgresStore(server.url), built)).toEqual(endings);
  expect(await sql(server.url, 'SELECT 1 FROM wfc.definitions')).toHaveLength(built.program.workflows.length);
});
