import { vi } from 'vitest';
import { readKeys } from '../../runtime/host/encryption/keys.js';
import { withKeys } from '../../runtime/host/encryption/with-keys.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { temporaryFile } from '../host/support.js';

export const [oldKey, newKey, otherKey] = [1, 2, 3].map((byte) => Buffer.alloc(32, byte).toString('base64'));

/** Its code is loaded beforehand, since a virtual clock would not wait for that. */
await import('../../runtime/host/encryption/layer.js');

export function sqliteWith(keys, path, now = Date.now) {
  return withKeys(keys.length > 0 ? readKeys(keys) : [], (keyIds) => new SqliteStore(path, { now, keyIds }));
}

/** A database for a `Cluster`. */
export function encryptedSqlite(now = Date.now) {
  const path = temporaryFile();
  return () => sqliteWith([oldKey], path, now);
}

export function until(check) {
  return vi.waitFor(check, { timeout: 30_000, interval: 10 });
}
