import type { RecordChanges, RecordQuery, RecordRow } from '../records.js';
import type { Connection } from './connection.js';
import { conflict } from './errors.js';

const select = 'SELECT id, revision, list, rank, owner, expires_at AS expiresAt, content FROM records WHERE';

export function readRecords(connection: Connection, query: RecordQuery): RecordRow[] {
  const rows = (condition: string, ...values: (string | number)[]): RecordRow[] =>
    connection.rows(`${select} ${condition}`, ...values);
  if ('ids' in query) return query.ids.flatMap((id) => rows('id = ?', id));
  if ('owner' in query) return rows('owner = ?', query.owner);
  if ('expiredBy' in query) return rows('expires_at <= ? ORDER BY expires_at LIMIT ?', query.expiredBy, query.limit);
  return query.lists.flatMap((list) => rows('list = ? ORDER BY rank, position LIMIT ?', list, query.limit));
}

export function writeRecords(connection: Connection, changes: RecordChanges): void {
  const writeOne = (sql: string, ...values: (string | number | null)[]): void => {
    if (connection.runWith(sql, values) === 0) throw conflict('a record has changed');
  };
  for (const owner of changes.cleared) connection.run('DELETE FROM records WHERE owner = ?', owner);
  for (const { id, revision } of changes.removed)
    writeOne('DELETE FROM records WHERE id = ? AND revision = ?', id, revision);
  for (const { id, revision, list, rank, owner, expiresAt, content } of changes.changed) {
    const sql = `UPDATE records SET revision = revision + 1, list = ?, rank = ?, owner = ?, expires_at = ?, content = ?
      WHERE id = ? AND revision = ?`;
    writeOne(sql, list, rank, owner, expiresAt, content, id, revision - 1);
  }
  for (const { id, revision, list, rank, owner, expiresAt, content } of changes.added) {
    writeOne(
      'INSERT OR IGNORE INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)',
      id,
      revision,
      list,
      rank,
      owner,
      expiresAt,
      content,
    );
  }
  for (const lists of changes.exclusive) {
    if (lists.every((list) => connection.value('SELECT 1 FROM records WHERE list = ?', list)))
      throw conflict('a list has changed');
  }
}
