/** A database of finished instances, written by SQL, since running a million workflows would take long. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import pg from 'pg';
import type { Engine } from 'wfc';
import { postgres } from 'wfc/postgres';
import { sqlite } from 'wfc/sqlite';
import { encodeValue, type SearchKind } from '../../runtime/data/search.js';
import { startPostgres } from '../../test/support/postgres.js';

export const fewInstances = 1000;
export const kinds = { customer: 'string', total: 'number', placed: 'time' } as const;

export interface Filled {
  readonly engine: Engine;
  close(): Promise<void>;
}

const encoded = (kind: SearchKind, value: unknown): string => `'${encodeValue(kind, value, String)}'`;

/** `numbers` is a table of `n` from 1 to `count`. */
function statements(count: number, numbers: string, inboxColumn: string): string[] {
  const isRare = `n % ${count / 10} = 0`;
  const hasFailed = `(${isRare} OR n % 4 = 1)`;
  const either = (rare: string, common: string): string => `CASE WHEN ${isRare} THEN ${rare} ELSE ${common} END`;
  const [stage, error, step] = [
    either(`'"Rare"'`, `CASE WHEN n % 2 = 0 THEN '"Shipped"' ELSE '"Paying"' END`),
    either(`'"Rare"'`, `'"Declined"'`),
    either(`'"rare"'`, `'"charge"'`),
  ];
  const createdAt = '1700000000000 + n * 1000';
  const values = Array.from({ length: 1001 }, (_, n) => [n, encoded('number', n), encoded('time', new Date(n * 1000))]);
  const term = (field: string, value: string, rest = ''): string =>
    `INSERT INTO terms (instance, field, value, workflow, created_at)
     SELECT n, '${field}', ${value}, 'Order', ${createdAt} FROM ${numbers} ${rest}`;
  const customer = `CASE WHEN n % 2 = 1 THEN ${encoded('string', 'common')} ELSE 'sc' || (n % 50000) END`;
  return [
    'CREATE TEMPORARY TABLE forms (number bigint PRIMARY KEY, total text, placed text)',
    `INSERT INTO forms VALUES ${values.map((row) => `(${row})`)}`,
    `INSERT INTO instances (key, revision, id, workflow, created_at, run_id, version, status, updated_at, ended_at,
       history_length, ${inboxColumn}, details)
     SELECT n, 1, 'order-' || (100000000 + n), 'Order', ${createdAt}, 'run-' || n,
       ${either('3', `CASE WHEN n <= ${count / 2} THEN 1 ELSE 2 END`)},
       CASE WHEN ${hasFailed} THEN 'Failed' ELSE 'Completed' END, ${createdAt}, ${createdAt}, 12, 0,
       '{"stage":' || ${stage} || ',"progress":{"reached":["reserve","charge","ship"],"failed":[],"undone":[]}' ||
       CASE WHEN ${hasFailed} THEN ',"error":{"name":' || ${error} || ',"message":"No","data":null,"step":' || ${step} || '}}'
         ELSE '}' END
     FROM ${numbers}`,
    term('.customer', either(encoded('string', 'rare'), customer)),
    term('.total', 'total', `CROSS JOIN forms WHERE number = ${either('1000', 'n * 7919 % 1000')}`),
    term('.placed', 'placed', `CROSS JOIN forms WHERE number = n * 1000 / ${count}`),
    term('stage', stage),
    term('error', error, `WHERE ${hasFailed}`),
    term('step', step, `WHERE ${hasFailed}`),
  ];
}

async function fillSqlite(count: number): Promise<Filled> {
  const folder = mkdtempSync(join(tmpdir(), 'wfc-bench-'));
  const path = join(folder, 'wfc.db');
  await migrate(sqlite(path));
  const db = new Database(path);
  const indexes = db
    .prepare<[], { name: string; sql: string }>("SELECT name, sql FROM sqlite_master WHERE name LIKE 'terms_by_%'")
    .all();
  db.exec(
    [
      'PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; BEGIN',
      ...indexes.map(({ name }) => `DROP INDEX ${name}`),
      `CREATE TEMPORARY TABLE numbers AS
       WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < ${count}) SELECT n FROM up`,
      ...statements(count, 'numbers', 'inbox_size'),
      'INSERT INTO counts SELECT workflow, version, status, count(*) FROM instances GROUP BY 1, 2, 3',
      ...indexes.map(({ sql }) => sql),
      'COMMIT',
    ].join(';\n'),
  );
  db.close();
  const engine = sqlite(path);
  return { engine, close: () => engine.close().finally(() => rmSync(folder, { recursive: true, force: true })) };
}

async function fillPostgres(count: number): Promise<Filled> {
  const server = await startPostgres(['fsync=off', 'max_wal_size=8GB', 'maintenance_work_mem=256MB']);
  try {
    await migrate(postgres(server.url));
    const client = new pg.Client(server.url);
    await client.connect();
    const { rows } = await client.query("SELECT indexname, indexdef FROM pg_indexes WHERE indexname LIKE 'terms_by_%'");
    for (const text of [
      'SET search_path = wfc',
      ...rows.map(({ indexname }) => `DROP INDEX ${indexname}`),
      'ALTER TABLE terms DROP CONSTRAINT terms_pkey',
      ...statements(count, `generate_series(1::bigint, ${count}) AS n`, 'inbox_length'),
      'INSERT INTO counts SELECT workflow, version, status, 0, count(*) FROM instances GROUP BY 1, 2, 3',
      'ALTER TABLE terms ADD PRIMARY KEY (instance, field, value)',
      ...rows.map(({ indexdef }) => indexdef),
      // As autovacuum would have by now.
      'VACUUM ANALYZE instances, terms',
    ]) {
      await client.query(text);
    }
    await client.end();
  } catch (error) {
    await server.stop();
    throw error;
  }
  const engine = postgres(server.url);
  return { engine, close: () => engine.close().finally(server.stop) };
}

async function migrate(engine: Engine): Promise<void> {
  await engine.count();
  await engine.close();
}

export function filled(store: 'sqlite' | 'postgres', count: number): Promise<Filled> {
  if (count % fewInstances !== 0) throw new Error(`The number of instances must be a multiple of ${fewInstances}`);
  return store === 'sqlite' ? fillSqlite(count) : fillPostgres(count);
}
