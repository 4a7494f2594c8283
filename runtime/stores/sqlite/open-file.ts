import { resolve } from 'node:path';
import type Database from 'better-sqlite3';
import { DatabaseLost } from '../store-error.js';
import { CommitCount } from './commit-count.js';
import { DiskSpace } from './disk-space.js';
import { sqliteDriver } from './driver.js';
import { explain } from './errors.js';
import { FileGuard } from './file-guard.js';
import { type OpenOptions, openDatabase } from './open.js';

/** For how many milliseconds reads rely on the last check. */
const checkInterval = 100;
/** And the start of a transaction. It is less than one takes. */
export const betweenTransactions = 0.2;
/** And a commit that has not held the lock since the start. */
export const withinTransaction = 5;

/** Left to itself, the driver would close these as the process ends, with no check. */
const unclosed = new Set<OpenFile>();

function closeAll(): void {
  for (const file of unclosed) file.close();
}

/** A database from its opening to its closing or its loss. */
export class OpenFile {
  readonly database: Database.Database;
  /** With its links followed. Absent for a database in memory, as is `space`. */
  readonly path: string | undefined;
  readonly space: DiskSpace | undefined;
  private readonly guard: FileGuard | undefined;
  /**
   * The last connection to close writes the log into the file, and deletes whatever has the log's name. One that is
   * read-only does neither, so after a loss this one closes last.
   */
  private readonly lastToClose: Database.Database | undefined;
  private readonly commitCount: CommitCount | undefined;
  private loss: DatabaseLost | undefined;
  private filesCheckedAt = Number.NEGATIVE_INFINITY;
  private checkedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly name: string,
    options: OpenOptions,
  ) {
    const database = openDatabase(name, options);
    this.database = database;
    if (database.memory) return;
    try {
      const path = String(database.prepare('SELECT file FROM pragma_database_list').pluck().get());
      this.path = path;
      this.lastToClose = new (sqliteDriver())(path, { readonly: true, timeout: options.lockTimeout });
      // A connection takes its lock, and opens the log, at its first read.
      for (const connection of [database, this.lastToClose]) connection.pragma('user_version');
      const guard = new FileGuard(resolve(database.name.trim()), path);
      this.guard = guard;
      this.space = new DiskSpace(database, path, () => guard.size);
      this.commitCount = new CommitCount(database);
    } catch (error) {
      this.lastToClose?.close();
      database.close();
      throw explain(name, error);
    }
    if (unclosed.size === 0) process.on('exit', closeAll);
    unclosed.add(this);
  }

  /** How many commits all connections had made at the last check, where that is known. */
  get commits(): number | undefined {
    return this.guard?.commits;
  }

  /** Throws unless the files at the path are still those that are open. */
  check(): void {
    const reason = this.database.open ? this.guard?.check() : undefined;
    if (reason) this.giveUp(reason);
    if (this.loss) throw this.loss;
    this.filesCheckedAt = performance.now();
  }

  /** In a run of transactions, the check after one is also the check before the next. */
  checkForWrite(mostAge: number): void {
    if (this.loss || performance.now() - this.filesCheckedAt > mostAge) this.check();
  }

  /** Throws if a backup was restored into the database. Only under the write lock does that hold until a commit. */
  checkNotRestored(): void {
    if (this.database.open && this.commitCount?.isIntact() === false) this.giveUp('a backup was restored into it');
    if (this.loss) throw this.loss;
  }

  /** Both checks, unless they were made a moment ago. */
  checkForRead(): void {
    if (this.loss) throw this.loss;
    if (this.database.inTransaction || performance.now() - this.checkedAt < checkInterval) return;
    this.check();
    this.checkNotRestored();
    this.checkedAt = performance.now();
  }

  /** Does `commit`, which ends the open transaction, and counts it. */
  count(commit: () => void): void {
    if (this.commitCount) this.commitCount.count(commit);
    else commit();
  }

  close(): void {
    try {
      this.check();
    } catch {
      // With its files in doubt, it closes without writing.
      this.database.close();
    }
    const isSound = this.database.open;
    this.release();
    if (isSound) this.space?.afterClose();
  }

  private giveUp(reason: string): void {
    const { database } = this;
    let cause: unknown;
    try {
      if (database.inTransaction) database.exec('ROLLBACK');
      database.pragma('busy_timeout = 1000');
      this.guard?.saveLog(() => database.pragma('wal_checkpoint(FULL)', { simple: true }) === 0);
    } catch (error) {
      cause = error;
    }
    this.loss = new DatabaseLost(`The database ${this.name}`, reason, cause ? { cause } : undefined);
    database.close();
    this.release();
  }

  private release(): void {
    this.lastToClose?.close();
    this.database.close();
    if (unclosed.delete(this)) this.guard?.release();
    if (unclosed.size === 0) process.off('exit', closeAll);
  }
}
