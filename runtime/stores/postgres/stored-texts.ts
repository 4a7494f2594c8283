import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from 'pg';
import {
  bytesPerPage,
  type Field,
  type RenamedBlob,
  type Rewrite,
  type StoredText,
  type StoredTexts,
  type TextColumn,
  textsPerPage,
  toStoredText,
} from '../stored-texts.js';
import { bigints, texts } from './arrays.js';
import { blobLock } from './blob-schema.js';
import type { Database } from './database.js';
import { isRace } from './errors.js';
import { checkKeys } from './key-mark.js';
import { lookUp } from './operation.js';
import type { Statement } from './pipeline.js';
import { bytesBefore } from './rows.js';

const mostTries = 10;

const columns: readonly TextColumn[] = [
  { kind: 'call', table: 'outbox', column: 'content', order: ['position'], place: 'target' },
  { kind: 'details', table: 'instances', column: 'details', order: ['key'], place: 'key, run_id' },
  { kind: 'payload', table: 'payloads', column: 'content', order: ['instance', 'name'], place: 'instance, name' },
  {
    kind: 'history',
    table: 'history',
    column: 'events',
    order: ['instance', 'last_seq'],
    place: 'instance, first_seq, last_seq, (SELECT run_id FROM wfc.instances WHERE key = t.instance)',
  },
  { kind: 'message', table: 'inbox', column: 'message', order: ['instance', 'position'], place: 'instance, position' },
  { kind: 'page', table: 'backlog', column: 'events', order: ['instance', 'page'], place: 'instance, page' },
  { kind: 'task', table: 'tasks', column: 'body', order: ['instance', 'seq'], place: 'instance, seq' },
  { kind: 'outcome', table: 'tasks', column: 'outcome', order: ['instance', 'seq'], place: 'instance, seq' },
  { kind: 'report', table: 'reports', column: 'content', order: ['instance', 'call'], place: 'instance, call' },
  { kind: 'record', table: 'records', column: 'content', order: ['id'], place: 'id' },
  {
    kind: 'pastResult',
    table: 'past_results',
    column: 'content',
    order: ['id', 'first_run_id'],
    place: 'id, first_run_id',
  },
  // Only a stage is rewritten, of which an instance has one.
  { kind: 'term', table: 'terms', column: 'value', order: ['instance', 'field'], place: 'instance, field' },
  { kind: 'blob', table: 'blobs', column: 'content', order: ['id'], place: 'id' },
];

/** Those that have written, or that have a snapshot and so may not see the mark as it is now. */
const openTransactions = `SELECT l.virtualtransaction, 'the transaction of server process ' || a.pid
  FROM pg_stat_activity a JOIN pg_locks l ON l.pid = a.pid AND l.locktype = 'virtualxid' AND l.granted
  WHERE a.datname = current_database() AND a.pid <> pg_backend_pid() AND a.usesysid IS NOT NULL
    AND (a.backend_xid IS NOT NULL OR a.backend_xmin IS NOT NULL)
  UNION ALL SELECT 'prepared ' || transaction, 'the prepared transaction ' || gid FROM pg_prepared_xacts
  WHERE database = current_database()`;

const given = 'unnest($1::text[], $2::text[]) AS given (id, name)';

export class PostgresTexts implements StoredTexts {
  readonly columns = columns;

  constructor(private readonly database: Database) {}

  async page(of: TextColumn, after: readonly Field[] | undefined, done: string): Promise<StoredText[]> {
    const { table, column, order, place } = of;
    const following = after
      ? `WHERE (${order}) > (${after.map((field, index) => `$${index + 2}::${typeOf(field)}`)})`
      : '';
    const rows = await this.database.query(
      `SELECT CASE WHEN substr(${column}, 1, length($1::text)) <> $1 THEN ${column} END, ${order}, ${place} FROM (
         SELECT *, ${bytesBefore(`coalesce(${column}, '')`, `ORDER BY ${order}`)} AS bytes
         FROM (SELECT * FROM wfc.${table} ${following} ORDER BY ${order} LIMIT ${textsPerPage}) AS page
       ) AS t WHERE bytes < ${bytesPerPage} ORDER BY ${order.map((name) => `t.${name}`)}`,
      [done, ...(after ?? [])],
    );
    return rows.map((row) => toStoredText(of, row));
  }

  /** It waits for no lock, so it can be in no deadlock with a worker. */
  rewrite({ table, column, order }: TextColumn, rewrites: readonly Rewrite[], keyId: string): Promise<number> {
    const types = order.map((_, index) => typeOf(rewrites[0]?.at[index]));
    const fields = types.map((type, index) => {
      const values = rewrites.map(({ at }) => at[index]);
      return type === 'text' ? texts(values as string[]) : bigints(values as number[]);
    });
    const isSame = order.map((name) => `o.${name} = given.${name}`).join(' AND ');
    const text = `WITH written AS (UPDATE wfc.${table} t SET ${column} = given.new_text
        FROM unnest($1::text[], $2::text[], ${types.map((type, index) => `$${index + 3}::${type}[]`)})
            AS given (old_text, new_text, ${order}),
          LATERAL (SELECT FROM wfc.${table} o WHERE ${isSame} AND o.${column} = given.old_text
            FOR NO KEY UPDATE SKIP LOCKED) AS locked
        WHERE ${lookUp(`t.${order[0]}`, `given.${order[0]}`)} AND ${isSame.replaceAll('o.', 't.')} RETURNING 1)
      SELECT count(*) FROM written`;
    const values = [texts(rewrites.map(({ before }) => before)), texts(rewrites.map(({ text }) => text)), ...fields];
    return this.write(keyId, [{ text, values }]);
  }

  renameBlobs(blobs: readonly RenamedBlob[], keyId: string): Promise<number> {
    const values = [texts(blobs.map(({ id }) => id)), texts(blobs.map(({ name }) => name))];
    const moveUses = (column: string, renamed: string): Statement => ({
      text: `WITH old AS (DELETE FROM wfc.blob_uses u USING ${given} WHERE ${lookUp(`u.${column}`, 'given.id')}
          RETURNING u.*, given.name)
        INSERT INTO wfc.blob_uses SELECT ${renamed} FROM old ON CONFLICT DO NOTHING`,
      values,
    });
    return this.write(keyId, [
      { text: `SELECT pg_advisory_xact_lock(${blobLock})`, values: [] },
      moveUses('blob', 'owner, part, name'),
      moveUses('owner', 'name, part, blob'),
      {
        text: `WITH old AS (DELETE FROM wfc.blobs b USING unnest($1::text[], $2::text[], $3::text[]) AS given (id, name, content)
            WHERE ${lookUp('b.id', 'given.id')} RETURNING given.name, given.content),
          added AS (INSERT INTO wfc.blobs SELECT * FROM old ON CONFLICT DO NOTHING)
          SELECT count(*) FROM old`,
        values: [...values, texts(blobs.map(({ text }) => text))],
      },
    ]);
  }

  async instanceId(key: number): Promise<string | undefined> {
    return (await this.database.query<[string]>('SELECT id FROM wfc.instances WHERE key = $1', [key]))[0]?.[0];
  }

  async outlastTransactions(onWait: (whom: string) => void): Promise<void> {
    const look = async (): Promise<Map<string, string>> =>
      new Map(await this.database.query<[string, string]>(openTransactions));
    let open = [...(await look())];
    for (let looks = 1; open.length > 0; looks++) {
      if (looks % 200 === 40) onWait(open.map(([, whom]) => whom).join(', '));
      await sleep(50);
      const still = await look();
      open = open.filter(([id]) => still.has(id));
    }
  }

  async compact(mostBytes: number): Promise<string[]> {
    const { database } = this;
    const tables = [...new Set(columns.map(({ table }) => table)), 'blob_uses'];
    const nameOf = (table: string): string => `${database.namespace.name}.${table}`;
    // A pooler would leave these settings to its other clients.
    if (!(await database.mayListen())) return tables.map(nameOf);
    const connection = await database.connect();
    connection.isBusy = true;
    // These statements may rightly be silent for long, so no timer watches them and keeps the process running.
    (connection.client as Client & { ref(): void }).ref();
    const query = (text: string) => connection.client.query(database.namespace.qualify(text));
    try {
      // Workers queue behind a lock that is waited for.
      await query("SET statement_timeout = 0; SET lock_timeout = '500ms'");
      const left: string[] = [];
      for (const table of tables) {
        const size = `SELECT pg_total_relation_size('wfc.${table}') AS bytes, pg_has_role(relowner, 'USAGE') AS owns
          FROM pg_class WHERE oid = 'wfc.${table}'::regclass`;
        const { bytes, owns } = (await query(size)).rows[0];
        if (bytes > mostBytes || !owns || !(await compactTable(query, table))) left.push(nameOf(table));
      }
      // It only warns a role that may not.
      await unlessLocked(() => query('VACUUM FULL pg_catalog.pg_statistic'));
      await query('CHECKPOINT').catch(() => {});
      return left;
    } catch (error) {
      throw database.explain(error);
    } finally {
      connection.end();
    }
  }

  /** Gives the count that the last statement selects, or 0 after a race. */
  private async write(keyId: string, statements: readonly Statement[]): Promise<number> {
    // With a number, the transaction is one that `outlastTransactions` waits for.
    const check = { text: `SELECT txid_current(), ${checkKeys('$1', '$2')}`, values: [this.database.heldKeys, keyId] };
    const session = await this.database.session();
    try {
      return (await session.commit([check, ...statements])).at(-1)?.[0]?.[0] as number;
    } catch (error) {
      if (isRace(error)) return 0;
      throw this.database.explain(error);
    }
  }
}

/** The planner's statistics hold samples of each column. To give a column its own type again drops those. */
function compactTable(query: (text: string) => Promise<unknown>, table: string): Promise<boolean> {
  const retyped = columns.filter((each) => each.table === table).map(({ column }) => `ALTER ${column} TYPE text`);
  return unlessLocked(async () => {
    if (retyped.length > 0) await query(`ALTER TABLE wfc.${table} ${retyped}`);
    await query(`VACUUM (FULL, ANALYZE) wfc.${table}`);
  });
}

/** False if it never got its lock. */
async function unlessLocked(work: () => Promise<unknown>): Promise<boolean> {
  for (let tries = 1; tries <= mostTries; tries++) {
    try {
      await work();
      return true;
    } catch (error) {
      if (!isRace(error)) throw error;
      await sleep(500);
    }
  }
  return false;
}

function typeOf(field: Field | undefined): string {
  return typeof field === 'number' ? 'bigint' : 'text';
}
