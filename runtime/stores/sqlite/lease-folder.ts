import { createHash } from 'node:crypto';
import {
  chmodSync,
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  lchownSync,
  mkdirSync,
  openSync,
  readdirSync,
  type Stats,
  statSync,
  unlinkSync,
} from 'node:fs';
import { join, parse } from 'node:path';
import type Database from 'better-sqlite3';
import { sqliteDriver } from './driver.js';
import { diskFull, isBusy } from './errors.js';
import { startHeartbeat } from './heartbeat.js';
import { Reserve, step } from './reserve.js';

/** It is `unknown` if the file is missing, or this user may not read it. */
export type LockState = 'held' | 'free' | 'unknown';

export interface SignsOfLife {
  readonly lock: LockState;
  /** Absent if there is no heartbeat. */
  readonly counter: number | undefined;
}

/**
 * A folder beside the database, with two empty files for each worker: one that it keeps locked, and its heartbeat.
 * Closing any descriptor of a file drops the process's locks on it. SQLite allows for that, so only it opens a lock file.
 */
export class LeaseFolder {
  private readonly path: string;

  constructor(private readonly database: string) {
    this.path = `${database}-workers`;
  }

  /** Gives a function that unlocks the file and stops the heartbeat. */
  hold(worker: string): () => void {
    const stem = this.stemOf(worker);
    const model = statSync(this.database);
    const lock = this.withRoom(() => this.lock(stem, model));
    const path = `${stem}.beat`;
    const heartbeat = { path, folder: this.path, folderMode: folderMode(model), uid: model.uid, gid: model.gid };
    // Where there can be no thread, the lock alone speaks for the worker.
    const stop = startHeartbeat(heartbeat, () => ifPossible(() => unlinkSync(path)));
    return () => {
      stop();
      lock.close();
    };
  }

  read(worker: string): SignsOfLife {
    const stem = this.stemOf(worker);
    return { lock: lockState(stem), counter: ifPossible(() => statSync(`${stem}.beat`).mtimeMs) };
  }

  /** Deletes the files of all other workers than these, unless they are locked. */
  keepOnly(workers: readonly string[]): void {
    const kept = new Set(workers.map((worker) => this.stemOf(worker)));
    for (const file of readdirSync(this.path)) {
      const stem = join(this.path, parse(file).name);
      if (!/^[0-9a-f]{32}\.(lock|beat)$/.test(file) || kept.has(stem)) continue;
      if (lockState(stem) === 'free' || !existsSync(`${stem}.lock`))
        ifPossible(() => unlinkSync(join(this.path, file)));
    }
  }

  private stemOf(worker: string): string {
    return join(this.path, createHash('sha256').update(worker).digest('hex').slice(0, 32));
  }

  /** Until the file is locked, another process may take it for a leftover and delete it. */
  private lock(stem: string, model: Stats): Database.Database {
    const path = `${stem}.lock`;
    for (let tries = 1; ; tries++) {
      makeFolderLike(this.path, model);
      makeFileLike(path, model);
      let lock: Database.Database | undefined;
      try {
        lock = new (sqliteDriver())(path, { fileMustExist: true, timeout: 1000 });
        lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
        statSync(path);
        makeFileLike(`${stem}.beat`, model);
        return lock;
      } catch (error) {
        lock?.close();
        if (tries === 5 || existsSync(path)) throw error;
      }
    }
  }

  /** Even an empty folder takes a block. Throws what SQLite would, so that it is explained in the same words. */
  private withRoom<Result>(work: () => Result): Result {
    const reserve = new Reserve(this.database);
    for (let hasLent = false; ; hasLent = true) {
      try {
        return work();
      } catch (error) {
        const { code } = Object(error);
        if (['EACCES', 'EPERM', 'EROFS'].includes(code)) {
          throw Object.assign(new Error(`${this.path} cannot be written`, { cause: error }), {
            code: 'SQLITE_READONLY',
          });
        }
        if (!['ENOSPC', 'EDQUOT'].includes(code)) throw error;
        if (hasLent || !reserve.shrinkTo(reserve.size - step)) throw diskFull();
      }
    }
  }
}

function lockState(stem: string): LockState {
  let probe: Database.Database | undefined;
  try {
    probe = new (sqliteDriver())(`${stem}.lock`, { readonly: true, timeout: 0 });
    probe.exec('PRAGMA user_version');
    return 'free';
  } catch (error) {
    return isBusy(error) ? 'held' : 'unknown';
  } finally {
    probe?.close();
  }
}

/** Whoever may read or write the database may do the same in the folder. */
function folderMode({ mode }: Stats): number {
  return 0o700 | (mode & 0o066) | ((mode & 0o044) >> 2);
}

/** As SQLite does for the log, so that a worker run as root leaves nothing that another user's cannot use. */
function ownerLike({ uid }: Stats): number {
  return process.geteuid?.() === 0 ? uid : -1;
}

function makeFolderLike(path: string, model: Stats): void {
  unlessThere(() => {
    mkdirSync(path, folderMode(model));
    ifPossible(() => chmodSync(path, folderMode(model)));
    ifPossible(() => lchownSync(path, ownerLike(model), model.gid));
  });
}

function makeFileLike(path: string, model: Stats): void {
  unlessThere(() => {
    const descriptor = openSync(path, 'wx', 0o600);
    ifPossible(() => fchmodSync(descriptor, 0o600 | (model.mode & 0o066)));
    ifPossible(() => fchownSync(descriptor, ownerLike(model), model.gid));
    closeSync(descriptor);
  });
}

function unlessThere(make: () => void): void {
  try {
    make();
  } catch (error) {
    if (Object(error).code !== 'EEXIST') throw error;
  }
}

function ifPossible<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
