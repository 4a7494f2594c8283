import type { QueryResult } from 'pg';
import { StoreError } from '../store-error.js';
import type { Connection } from './connection.js';
import { Deadline, patience } from './deadline.js';
import type { Namespace } from './namespace.js';
import { migrations } from './schema.js';
import { commitDurably, lockClasses, planner } from './settings.js';

type Query = (text: string) => Promise<QueryResult>;

/** Brings the schema up to date. Where it already is, this takes no lock and needs no right to create. */
export async function migrate(connection: Connection, place: string, namespace: Namespace): Promise<void> {
  const { name, isDefault, hash } = namespace;
  const query: Query = (text) =>
    connection.watch(connection.client.query(namespace.qualify(text)), new Deadline(patience));
  if ((await inspect(query, place, name)).version === migrations.length) return;
  const usualPlanner = Object.keys(planner).map((name) => `SET LOCAL ${name} TO DEFAULT`);
  await query(`
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '30s'; SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0;
    ${usualPlanner.join('; ')};
    SELECT ${commitDurably}, pg_advisory_xact_lock_shared(${lockClasses.connection}, ${connection.tag});
    SELECT pg_advisory_xact_lock(${lockClasses.migration}${isDefault ? '' : `, ${hash}`})`);

  // Another process may have done it while this one waited.
  const { hasSchema, version } = await inspect(query, place, name);
  if (!hasSchema) await query(`CREATE SCHEMA "${name}"`);
  if (version === 0) await query('CREATE TABLE wfc.migrations (version integer PRIMARY KEY)');
  for (const [index, migration] of migrations.entries()) {
    if (index >= version) await query(`${migration}; INSERT INTO wfc.migrations VALUES (${index + 1})`);
  }
  await query('COMMIT');
}

async function inspect(query: Query, place: string, schema: string): Promise<{ hasSchema: boolean; version: number }> {
  const found = await query(`SELECT
    current_setting('server_encoding') AS encoding,
    (SELECT count(*) FROM pg_namespace WHERE nspname = '${schema}') AS schemas,
    (SELECT count(*) FROM pg_tables WHERE schemaname = '${schema}' AND tablename = 'migrations') AS tables,
    (SELECT count(*) FROM pg_tables WHERE schemaname = '${schema}' AND tablename = 'receipts') AS receipts`);
  const { encoding, schemas, tables, receipts } = found.rows[0];
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    throw new StoreError(
      'unavailable',
      `${place} has the encoding ${encoding}. Use a database with the encoding UTF8.`,
    );
  }
  if (tables === 0) return { hasSchema: schemas > 0, version: 0 };
  if (receipts === 0) {
    const message = `${place} has tables in the schema ${schema} that are not wfc's. Give wfc a schema of its own.`;
    throw new StoreError('unavailable', message);
  }
  const { version } = (await query('SELECT max(version) AS version FROM wfc.migrations')).rows[0];
  if (version > migrations.length) {
    const versions = `its schema has version ${version}, and this one knows ${migrations.length}`;
    throw new StoreError('unavailable', `${place} was written by a newer wfc: ${versions}. Upgrade wfc.`);
  }
  return { hasSchema: true, version };
}
