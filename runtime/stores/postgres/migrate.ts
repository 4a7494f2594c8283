import type { ClientBase } from 'pg';
import { StoreError } from '../store-error.js';
import { migrations } from './schema.js';
import { commitDurably } from './session.js';

/** "wfc1" in ASCII. */
const advisoryLock = 0x77666331;

/** Brings the schema `wfc` up to date. Where it already is, this takes no lock and needs no right to create. */
export async function migrate(client: ClientBase, place: string): Promise<void> {
  if ((await inspect(client, place)).version === migrations.length) return;
  await client.query(`
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '30s';
    ${commitDurably};
    SELECT pg_advisory_xact_lock(${advisoryLock})`);

  // Another process may have done it while this one waited.
  const { hasSchema, version } = await inspect(client, place);
  if (!hasSchema) await client.query('CREATE SCHEMA wfc');
  if (version === 0) await client.query('CREATE TABLE wfc.migrations (version integer PRIMARY KEY)');
  for (const [index, migration] of migrations.entries()) {
    if (index >= version) await client.query(`${migration}; INSERT INTO wfc.migrations VALUES (${index + 1})`);
  }
  await client.query('COMMIT');
}

async function inspect(client: ClientBase, place: string): Promise<{ hasSchema: boolean; version: number }> {
  const found = await client.query(`SELECT
    current_setting('server_encoding') AS encoding,
    (SELECT count(*) FROM pg_namespace WHERE nspname = 'wfc') AS schemas,
    (SELECT count(*) FROM pg_tables WHERE schemaname = 'wfc' AND tablename = 'migrations') AS tables`);
  const { encoding, schemas, tables } = found.rows[0];
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    throw new StoreError(
      'unavailable',
      `${place} has the encoding ${encoding}. Use a database with the encoding UTF8.`,
    );
  }
  if (tables === 0) return { hasSchema: schemas > 0, version: 0 };
  const { version } = (await client.query('SELECT max(version) AS version FROM wfc.migrations')).rows[0];
  if (version > migrations.length) {
    const versions = `its schema has version ${version}, and this one knows ${migrations.length}`;
    throw new StoreError('unavailable', `${place} was written by a newer wfc: ${versions}. Upgrade wfc.`);
  }
  return { hasSchema: true, version };
}
