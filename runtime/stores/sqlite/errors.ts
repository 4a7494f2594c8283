import { isError } from '../../data/realm.js';
import { StoreError, type StoreFailure } from '../store-error.js';

/** By SQLite's primary result code. */
const explanations = new Map<string, readonly [StoreFailure, string]>([
  ['BUSY', ['unavailable', 'is locked: another process has held it for too long']],
  ['FULL', ['refused', 'cannot grow: the disk is full. Nothing was written; purge instances, or free some space']],
  ['READONLY', ['unavailable', 'is read-only. This process needs to write to the file and to its folder']],
  ['CANTOPEN', ['unavailable', 'cannot be opened. It must be a file, in a folder that this process may write to']],
  ['NOTADB', ['unavailable', 'is not a wfc database: the file is of another kind, or damaged']],
  ['CORRUPT', ['refused', 'is damaged or truncated. Restore it from a backup']],
  ['IOERR', ['unavailable', 'could not be read or written: the disk is full or failing']],
]);

function primaryCode(error: unknown): string | undefined {
  return /^SQLITE_([A-Z]+)/.exec(String(Object(error).code))?.[1];
}

export function isBusy(error: unknown): boolean {
  return primaryCode(error) === 'BUSY';
}

export function isReadOnly(error: unknown): boolean {
  return primaryCode(error) === 'READONLY';
}

/** A quota, or a limit on a file's size, shows as a failed write. */
export function isFull(error: unknown): boolean {
  return /^SQLITE_(FULL|IOERR_(WRITE|SHMSIZE|SHMOPEN))$/.test(String(Object(error).code));
}

export function diskFull(): Error {
  return Object.assign(new Error('no room is left for the reserve'), { code: 'SQLITE_FULL' });
}

export function conflict(reason: string): StoreError {
  return new StoreError('conflict', `Another transaction came first: ${reason}.`);
}

export function conflictIfTaken(error: unknown, reason: string): unknown {
  return /^SQLITE_CONSTRAINT_(UNIQUE|PRIMARYKEY)$/.test(String(Object(error).code)) ? conflict(reason) : error;
}

export function damaged(path: string): StoreError {
  return explain(path, { code: 'SQLITE_CORRUPT' });
}

/** It was installed with no scripts, which leaves only the paths that were tried, or for another Node.js. */
function lacksDriver(error: unknown): boolean {
  return 'tries' in Object(error) || Object(error).code === 'ERR_DLOPEN_FAILED';
}

export function explain(path: string, error: unknown): StoreError {
  if (error instanceof StoreError) return error;
  if (lacksDriver(error)) {
    const message =
      "SQLite's driver is not built for this Node.js. Run: npm rebuild better-sqlite3 --ignore-scripts=false";
    return new StoreError('unavailable', message, { cause: error });
  }
  const fallback = ['refused', `failed: ${isError(error) ? error.message : error}`] as const;
  const [failure, text] = explanations.get(primaryCode(error) ?? '') ?? fallback;
  // Unlike a failed sync, a failed write is known to have committed nothing.
  const kind = Object(error).code === 'SQLITE_IOERR_WRITE' ? 'refused' : failure;
  return new StoreError(kind, `The database ${path} ${text}.`, { cause: error });
}
