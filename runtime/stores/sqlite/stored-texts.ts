import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { takeBytes } from '../byte-limit.js';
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
import type { Connection } from './connection.js';
import { payloadTables } from './schema.js';
import { idColumns } from './tasks.js';

/** How long it tries to empty the log, in milliseconds. */
const longestCheckpoint = 30_000;

const columns: readonly TextColumn[] = [
  { kind: 'details', table: 'instances', column: 'details', order: ['key'], place: 'key, run_id' },
  ...Object.entries(payloadTables).map(
    ([name, table]): TextColumn => ({
      kind: 'payload',
      table,
      column: 'json',
      order: ['instance'],
      place: `instance, '${name}'`,
    }),
  ),
  {
    kind: 'history',
    table: 'history',
    column: 'events',
    order: ['instance', 'last_seq'],
    place: 'instance, first_seq, last_seq, (SELECT run_id FROM instances WHERE key = t.instance)',
  },
  { kind: 'message', table: 'inbox', column: 'message', order: ['position'], place: 'instance, position' },
  { kind: 'page', table: 'backlog', column: 'events', order: ['instance', 'page'], place: 'instance, page' },
  { kind: 'task', table: 'tasks', column: 'body', order: ['id'], place: idColumns.replace('tasks.', '') },
  { kind: 'report', table: 'reports', column: 'json', order: ['instance', 'call'], place: 'instance, call' },
  { kind: 'record', table: 'records', column: 'content', order: ['id'], place: 'id' },
  {
    kind: 'pastResult',
    table: 'past_results',
    column: 'json',
    order: ['id', 'first_run_id'],
    place: 'id, first_run_id',
  },
  // Only a stage is rewritten, of which an instance has one.
  { kind: 'term', table: 'terms', column: 'value', order: ['instance', 'field'], place: 'instance, field' },
  { kind: 'blob', table: 'blobs', column: 'content', order: ['id'], place: 'id' },
];

export class SqliteTexts implements StoredTexts {
  readonly columns = columns;

  constructor(private readonly connection: Connection) {}

  page(of: TextColumn, after: readonly Field[] | undefined, done: string): Promise<StoredText[]> {
    const { table, column, order, place } = of;
    // A task's id may be too large for a number.
    const at = order.map((name) => (table === 'tasks' ? `CAST(${name} AS TEXT)` : name));
    const sql = `SELECT iif(substr(${column}, 1, ?) = ?, NULL, ${column}), ${at}, ${place} FROM ${table} t
      ${after ? `WHERE (${order}) > (${order.map(() => '?')})` : ''} ORDER BY ${order.map((name) => `t.${name}`)} LIMIT ?`;
    return this.connection.attempt(() => {
      const rows = this.connection.iterateArrays(sql, done.length, done, ...(after ?? []), textsPerPage);
      return takeBytes(rows, ([text]) => String(text), bytesPerPage).map((row) => toStoredText(of, row));
    });
  }

  rewrite({ table, column, order }: TextColumn, rewrites: readonly Rewrite[], keyId: string): Promise<number> {
    const sql = `UPDATE ${table} SET ${column} = ? WHERE ${order.map((name) => `${name} = ? AND `).join('')} ${column} = ?`;
    return this.write(keyId, rewrites, ({ at, before, text }) => this.connection.run(sql, text, ...at, before));
  }

  renameBlobs(blobs: readonly RenamedBlob[], keyId: string): Promise<number> {
    const { connection } = this;
    return this.write(keyId, blobs, ({ id, name, text }) => {
      if (connection.run('DELETE FROM blobs WHERE id = ?', id) === 0) return 0;
      connection.run('INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING', name, text);
      connection.run('UPDATE OR REPLACE blob_uses SET blob = ? WHERE blob = ?', name, id);
      connection.run('UPDATE OR REPLACE blob_uses SET owner = ? WHERE owner = ?', name, id);
      return 1;
    });
  }

  instanceId(key: number): Promise<string | undefined> {
    return this.connection.attempt(() => this.connection.value('SELECT id FROM instances WHERE key = ?', key));
  }

  /** A commit checks the keys under the one write lock. */
  async outlastTransactions(): Promise<void> {}

  async compact(mostBytes: number): Promise<string[]> {
    const { connection } = this;
    const path = connection.realPath;
    if (!path) return [];
    const size = 'SELECT page_count * page_size FROM pragma_page_count, pragma_page_size';
    if (Number(await connection.attempt(() => connection.value(size))) > mostBytes) return [path, `${path}-wal`];
    await connection.attempt(() => connection.run('VACUUM'));
    const left = existsSync(`${path}-wal.orphan`) ? [`${path}-wal.orphan`] : [];
    for (const since = performance.now(); performance.now() - since < longestCheckpoint; await sleep(5)) {
      if ((await connection.attempt(() => connection.value('PRAGMA wal_checkpoint(TRUNCATE)'))) === 0) return left;
    }
    return [path, `${path}-wal`, ...left];
  }

  /** Then it leaves the lock to the workers for as long as it had it. */
  private async write<Item>(keyId: string, items: readonly Item[], writeOne: (item: Item) => number): Promise<number> {
    const { connection } = this;
    let since = 0;
    const count = await connection.attempt(() => {
      connection.begin();
      since = performance.now();
      try {
        if (connection.keyGuard.mark?.retired.includes(keyId)) return 0;
        return connection.commit(() => items.reduce((sum, item) => sum + writeOne(item), 0), false);
      } finally {
        connection.rollback();
      }
    });
    await sleep(performance.now() - since);
    return count;
  }
}
