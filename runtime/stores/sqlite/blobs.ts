import type { BlobChanges, BlobUser } from '../store.js';
import type { Connection } from './connection.js';
import { conflict } from './errors.js';

const isStored = 'SELECT 1 FROM blobs WHERE id = ?';

export function hasBlob(connection: Connection, id: string): boolean {
  return connection.value(isStored, id) !== undefined;
}

/** `pastResults` are those that the commit has deleted. */
export function writeBlobs(connection: Connection, changes: BlobChanges | undefined, pastResults: BlobUser[]): void {
  const { released = [], added = [], uses = [] } = changes ?? {};
  const users = [...released, ...pastResults];
  const loose = new Set(users.flatMap((user) => release(connection, user)));
  for (const { id, text } of added) connection.run('INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING', id, text);
  for (const { owner, part, id } of uses) {
    if (!hasBlob(connection, id)) throw conflict('a large value was deleted');
    connection.run('INSERT INTO blob_uses VALUES (?, ?, ?) ON CONFLICT DO NOTHING', owner, part, id);
  }
  for (const id of loose) {
    loose.delete(id);
    if (connection.value('SELECT 1 FROM blob_uses WHERE blob = ? LIMIT 1', id)) continue;
    connection.run('DELETE FROM blobs WHERE id = ?', id);
    for (const inner of release(connection, { owner: id, part: null })) loose.add(inner);
  }
}

function release(connection: Connection, { owner, part }: BlobUser): string[] {
  const uses = 'blob_uses WHERE owner = ? AND part BETWEEN ? AND ?';
  const values = [owner, part ?? '', part ?? '~'];
  const ids = connection.values<string>(`SELECT blob FROM ${uses}`, ...values);
  if (ids.length > 0) connection.run(`DELETE FROM ${uses}`, ...values);
  return ids;
}
