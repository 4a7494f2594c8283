/** A database of each kind, as the tests of encryption look at it from outside. */
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import pg from 'pg';
import { postgres } from 'wfc/postgres';
import { sqlite } from 'wfc/sqlite';
import { readKeys } from '../../runtime/host/encryption/keys.js';
import { rekey } from '../../runtime/host/encryption/rekey.js';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { PostgresTexts } from '../../runtime/stores/postgres/stored-texts.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { SqliteTexts } from '../../runtime/stores/sqlite/stored-texts.js';
import { temporaryFile } from '../host/support.js';
import { closing } from '../stores/support.js';
import { sql } from '../support/postgres.js';

function rekeying(open) {
  return async (given, options = {}) => {
    const keys = readKeys(given);
    const [store, texts] = open(keys.map(({ id }) => id));
    return rekey(store, texts, keys, { mostCompacted: Number.POSITIVE_INFINITY, ...options }).finally(() =>
      store.close(),
    );
  };
}

async function tablesWith(query, tables, text) {
  const found = [];
  for (const { name } of tables)
    if (JSON.stringify(await query(`SELECT * FROM ${name}`)).includes(text)) found.push(name);
  return found.sort();
}

export function sqliteDatabase(path = temporaryFile()) {
  const query = async (text) => {
    const database = new Database(path);
    try {
      const statement = database.prepare(text);
      return statement.reader ? statement.all() : statement.run();
    } finally {
      database.close();
    }
  };
  return {
    place: path,
    query,
    open: (keys?) => closing(sqlite(path, { keys })),
    rekey: rekeying((keyIds) => {
      const store = new SqliteStore(path, { keyIds });
      return [store, new SqliteTexts(store.connection)];
    }),
    tablesWith: async (text) =>
      tablesWith(query, await query("SELECT name FROM sqlite_schema WHERE type = 'table'"), text),
    /** In another process, since to close one of them here would drop SQLite's locks. */
    filesWith: async (text) =>
      readdirSync(dirname(path), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .filter((entry) =>
          execFileSync('cat', [join(entry.parentPath, entry.name)], { maxBuffer: 2 ** 30 }).includes(text),
        )
        .map(({ name }) => name),
  };
}

export function postgresDatabase(url) {
  const query = (text) => sql(`${url}?options=-csearch_path%3Dwfc`, text);
  return {
    place: url,
    query,
    open: (keys?) => closing(postgres(url, { keys })),
    rekey: rekeying((keyIds) => {
      const store = new PostgresStore(url, undefined, keyIds);
      return [store, new PostgresTexts(store.database)];
    }),
    tablesWith: async (text) =>
      tablesWith(query, await query("SELECT tablename AS name FROM pg_tables WHERE schemaname = 'wfc'"), text),
    /** A dump, and the files of the database's tables, indexes and catalogues. */
    async filesWith(text) {
      await query('CHECKPOINT');
      const [{ folder }] = await query(`SELECT current_setting('data_directory') || '/base/' || oid AS folder
        FROM pg_database WHERE datname = current_database()`);
      const dump = execFileSync('pg_dump', [url], { maxBuffer: 2 ** 30 });
      const files = readdirSync(folder).filter((name) => readFileSync(join(folder, name)).includes(text));
      return dump.includes(text) ? ['dump', ...files] : files;
    },
    async begin(isolation = 'READ COMMITTED') {
      const client = new pg.Client({ connectionString: url });
      closing({ close: () => client.end() });
      await client.connect();
      await client.query(`BEGIN ISOLATION LEVEL ${isolation}; SELECT 1`);
      return client;
    },
  };
}
