import { setTimeout } from 'node:timers/promises';
import type { Database, Statement } from 'better-sqlite3';
import { StoreError } from '../store-error.js';
import { explain, isBusy, isFull, isReadOnly } from './errors.js';
import type { OpenOptions } from './open.js';
import { OpenFile } from './open-file.js';

export type Parameter = string | number | null;

/** One open file, with each statement prepared on first use. */
export class Connection {
  private opened: OpenFile | undefined;
  private hasCommitted = false;
  private wasReadOnly = false;
  private isClosed = false;
  private readonly statements = new Map<string, Statement<Parameter[]>>();

  constructor(
    private readonly path: string,
    private readonly options: OpenOptions,
  ) {
    this.opened = new OpenFile(path, options);
  }

  /** Takes the write lock. */
  begin(): void {
    // A commit would write into a file that was overwritten, and hide that a log was cut short.
    this.file.checkForWrite();
    // A file that was opened for reading stays so, even once it may be written.
    if (this.wasReadOnly && !this.hasCommitted && !this.value('PRAGMA query_only')) {
      this.file.close();
      this.opened = undefined;
      this.statements.clear();
    }
    this.wasReadOnly = false;
    this.run('BEGIN IMMEDIATE');
    try {
      this.file.checkNotRestored();
    } catch (error) {
      this.rollback();
      throw error;
    }
  }

  /** Does `write` and commits. On a full disk it makes room and does both again, unless another has committed meanwhile. */
  commit(write: () => void, windsDown: boolean): void {
    const { file } = this;
    const { commits } = file;
    for (;;) {
      try {
        if (file.space) file.space.write(write, windsDown);
        else write();
        file.count(() => this.run('COMMIT'));
        break;
      } catch (error) {
        if (!isFull(error)) throw error;
        this.rollback();
        file.check();
        if (!file.space?.makeRoom(windsDown)) throw error;
        if (!this.beginsAt(commits)) throw new StoreError('conflict', explain(this.path, error).message);
      }
    }
    file.space?.succeeded();
    file.check();
    if (!this.hasCommitted) this.afterFirstCommit();
  }

  /** Gives the key of the row that was last inserted. */
  run(sql: string, ...parameters: Parameter[]): number {
    return Number(this.statement(sql, false).run(...parameters).lastInsertRowid);
  }

  row<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.statement(sql, false).get(...parameters) as Row | undefined;
  }

  rows<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.statement(sql, false).all(...parameters) as Row[];
  }

  /** Reads a row when it is asked for. The connection can do nothing else until the loop over them has ended. */
  iterate<Row>(sql: string, ...parameters: Parameter[]): Iterable<Row> {
    return this.statement(sql, false).iterate(...parameters) as Iterable<Row>;
  }

  value<Value>(sql: string, ...parameters: Parameter[]): Value | undefined {
    return this.statement(sql, true).get(...parameters) as Value | undefined;
  }

  values<Value>(sql: string, ...parameters: Parameter[]): Value[] {
    return this.statement(sql, true).all(...parameters) as Value[];
  }

  /** Does `work`, waiting out another process's lock without blocking the event loop. Throws a `StoreError`. */
  async attempt<Result>(work: () => Result): Promise<Result> {
    for (let waited = 0, since: number | undefined; ; waited = performance.now() - since) {
      try {
        this.file.checkForRead();
        return work();
      } catch (error) {
        this.wasReadOnly ||= isReadOnly(error);
        if (!isBusy(error) || waited > this.options.lockTimeout) throw explain(this.path, this.causeOf(error));
      }
      since ??= performance.now();
      await setTimeout(1 + Math.random() * Math.min(waited / 100, 20));
    }
  }

  /** As `attempt`, for reads that must all see the same moment. */
  read<Result>(work: () => Result): Promise<Result> {
    return this.attempt(() => {
      // A transaction writes only inside its commit, so one that is open has nothing uncommitted to show.
      if (this.database.inTransaction) return work();
      this.run('BEGIN');
      try {
        return work();
      } finally {
        this.rollback();
      }
    });
  }

  /** It also checks the files, so that an idle process soon learns of a loss. */
  dataVersion(): number | undefined {
    this.file.checkForRead();
    return this.value('PRAGMA data_version');
  }

  rollback(): void {
    if (this.opened?.database.inTransaction) this.run('ROLLBACK');
  }

  close(): void {
    this.isClosed = true;
    this.opened?.close();
  }

  private get file(): OpenFile {
    if (!this.opened && this.isClosed) throw new Error('it is closed');
    this.opened ??= new OpenFile(this.path, { ...this.options, mustExist: true });
    return this.opened;
  }

  private get database(): Database {
    return this.file.database;
  }

  private beginsAt(commits: number | undefined): boolean {
    try {
      this.begin();
      this.file.check();
      return commits !== undefined && this.file.commits === commits;
    } catch (error) {
      if (isBusy(error)) return false;
      throw error;
    }
  }

  /** From now on the file differs from every copy made while it was closed, so it shows if one is written over it. */
  private afterFirstCommit(): void {
    this.hasCommitted = true;
    try {
      this.file.space?.takeMargin();
      this.database.pragma('wal_checkpoint(PASSIVE)');
      this.file.check();
    } catch {
      // The commit stands, and the next one meets the fault.
    }
  }

  /** The loss of the files shows as all kinds of error. */
  private causeOf(error: unknown): unknown {
    try {
      this.opened?.check();
      return error;
    } catch (loss) {
      return loss;
    }
  }

  private statement(sql: string, plucks: boolean): Statement<Parameter[]> {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.database.prepare<Parameter[]>(sql);
      if (plucks) statement.pluck();
      this.statements.set(sql, statement);
    }
    return statement;
  }
}
