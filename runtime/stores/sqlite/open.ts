import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type Database from 'better-sqlite3';
import { makeFolder } from '../../disk/make-folder.js';
import { StoreError } from '../store-error.js';
import { sqliteDriver } from './driver.js';
import { damaged, explain, isBusy, isFull } from './errors.js';
import { RawDatabase } from './raw-database.js';
import { Reserve, step } from './reserve.js';
import { applicationId, migrations } from './schema.js';

export interface OpenOptions {
  /** Refuses to make a new file. */
  readonly mustExist?: boolean;
  /** How many milliseconds to wait for another process's lock. */
  readonly lockTimeout: number;
}

/** Opens the file, and makes or upgrades its schema. A file that is not ours is left as it is. */
export function openDatabase(path: string, { mustExist, lockTimeout }: OpenOptions): Database.Database {
  if (mustExist && !existsSync(path)) throw new StoreError('unavailable', `There is no database at ${path}.`);
  const Driver = sqliteDriver();
  let database: Database.Database | undefined;
  try {
    makeFolder(dirname(path));
    const real = existsSync(path) ? realpathSync(path) : path;
    // The log is looked at first: it has content only once the file has.
    const hasLog = sizeOf(`${real}-wal`) > 0;
    const size = sizeOf(path);
    // SQLite would take this for a new database, and delete the log.
    if (hasLog && size === 0) throw damaged(path);
    if (size > 0) checkLog(real, hasLog);
    // SQLite's own waiting for a lock would block the event loop, so the store does it.
    database = new Driver(path, { timeout: 0 });
    prepareWhenFree(database, path, new Reserve(real), Date.now() + lockTimeout);
    // SQLite would read the rest of a page that was cut short as zeros.
    if (!hasLog && size % Number(database.pragma('page_size', { simple: true })) !== 0) throw damaged(path);
    return database;
  } catch (error) {
    database?.close();
    throw explain(path, error);
  }
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** SQLite would apply another database's log, and pass over commits that were cut off, both without a word. */
function checkLog(path: string, hasLog: boolean): void {
  const raw = new RawDatabase(path);
  try {
    if (raw.takesNoLog()) {
      if (!hasLog) return;
      const remedy = `If it was restored from a backup, delete ${path}-wal and ${path}-shm`;
      throw new StoreError('unavailable', `The database ${path} is damaged, or has another file's log. ${remedy}.`);
    }
    if (raw.logFault(raw.index(), sizeOf(`${path}-wal`)) !== 'short') return;
    throw new StoreError(
      'unavailable',
      `The database ${path} has lost its last commits: ${path}-wal is missing or cut short. ` +
        `Put that file back, or restore a backup. To go on without those commits, delete ${path}-shm.`,
    );
  } finally {
    raw.release();
  }
}

function prepareWhenFree(database: Database.Database, path: string, reserve: Reserve, deadline: number): void {
  for (let hasLent = false; ; ) {
    try {
      prepare(database, path);
      return;
    } catch (error) {
      // Even to read, SQLite needs room for `-shm`.
      if (isFull(error) && !hasLent && reserve.shrinkTo(reserve.size - step)) hasLent = true;
      else if (!isBusy(error) || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1 + Math.random() * 10);
    }
  }
}

function prepare(database: Database.Database, path: string): void {
  const isCurrent = database.transaction(() => schemaVersion(database, path))() === migrations.length;
  database.pragma('journal_mode = WAL');
  database.pragma('synchronous = FULL');
  // On macOS a plain fsync leaves the data in the drive's cache.
  database.pragma('fullfsync = ON');
  // The same few pages are written at every commit, so a longer log means far fewer copies of them to the file.
  database.pragma('wal_autocheckpoint = 4000');
  database.pragma(`journal_size_limit = ${64 * 1024 * 1024}`);
  if (isCurrent) return;

  const migrate = database.transaction(() => {
    for (const migration of migrations.slice(schemaVersion(database, path))) database.exec(migration);
    database.pragma(`application_id = ${applicationId}`);
    database.pragma(`user_version = ${migrations.length}`);
  });
  migrate.immediate();
}

function schemaVersion(database: Database.Database, path: string): number {
  const owner = database.pragma('application_id', { simple: true });
  const version = Number(database.pragma('user_version', { simple: true }));
  const isEmpty = database.prepare('SELECT 1 FROM sqlite_schema').get() === undefined;
  if (isEmpty && owner === 0 && version === 0) return 0;
  if (owner !== applicationId) {
    throw new StoreError('unavailable', `${path} is not a wfc database: it holds another program's data.`);
  }
  if (version > migrations.length) {
    const versions = `its schema version is ${version}, and this release knows up to ${migrations.length}`;
    throw new StoreError('unavailable', `The database ${path} was written by a newer wfc: ${versions}. Upgrade wfc.`);
  }
  return version;
}
