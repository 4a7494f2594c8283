import { setTimeout } from 'node:timers/promises';
import type { Database, Statement } from 'better-sqlite3';
import { KeyGuard } from '../key-guard.js';
import { StoreError } from '../store-error.js';
import { explain, isBusy, isFull, isReadOnly } from './errors.js';
import type { OpenOptions } from './open.js';
import { betweenTransactions, OpenFile } from './open-file.js';

export type Parameter = string | number | null;

type RowShape = 'object' | 'array' | 'value';

/** One open file, with each statement prepared on first use. */
export class Connection {
  readonly keyGuard: KeyGuard;
  private keysCheckedAt = 0;
  private opened: OpenFile | undefined;
  private hasCommitted = false;
  private wasReadOnly = false;
  private isClosed = false;
  private changedRows = 0;
  private readonly statements = new Map<string, Statement<Parameter[]>>();

  constructor(
    private readonly path: string,
    private readonly options: OpenOptions,
    keyIds: readonly string[] = [],
    onShutOut = (): void => {},
  ) {
    this.opened = new OpenFile(path, options);
    this.keyGuard = new KeyGuard(`The database ${path}`, keyIds, onShutOut);
    try {
      this.checkKeys();
    } catch (error) {
      // The first call meets any other fault.
      if (!this.keyGuard.loss) return;
      this.close();
      throw error;
    }
  }

  checkKeys(): void {
    this.keyGuard.see(this.value<string>("SELECT json FROM marks WHERE name = 'keys'"));
    this.keysCheckedAt = performance.now();
  }

  /** With its links followed. Absent for a database in memory. */
  get realPath(): string | undefined {
    return this.file.path;
  }

  /** A commit would write into a file that was overwritten, and hide that a log was cut short. */
  checkFiles(mostAge = betweenTransactions): void {
    this.file.checkForWrite(mostAge);
  }

  /** Takes the write lock. It relies on a check of the files that is at most `mostAge` milliseconds old. */
  begin(mostAge?: number): void {
    this.checkFiles(mostAge);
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
      this.checkKeys();
    } catch (error) {
      this.rollback();
      throw error;
    }
  }

  /** Does `write` and commits. On a full disk it makes room and does both again, unless another has committed meanwhile. */
  commit<Result>(write: () => Result, windsDown: boolean): Result {
    const { file } = this;
    const { commits } = file;
    let result: Result;
    for (;;) {
      try {
        this.changedRows = 0;
        result = file.space ? file.space.write(write, windsDown) : write();
        // Claims that got nothing need no sync, and wake no other process.
        if (this.changedRows === 0) this.rollback();
        else file.count(() => this.run('COMMIT'));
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
    if (!this.hasCommitted && this.changedRows > 0) this.afterFirstCommit();
    return result;
  }

  /** Gives the number of rows that changed. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.runWith(sql, parameters);
  }

  runWith(sql: string, parameters: readonly Parameter[]): number {
    const { changes } = this.statement(sql).run(...parameters);
    this.changedRows += changes;
    return changes;
  }

  arrays<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.statement(sql, 'array').all(...parameters) as Row[];
  }

  row<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.statement(sql).get(...parameters) as Row | undefined;
  }

  rows<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.statement(sql).all(...parameters) as Row[];
  }

  /** Reads a row when it is asked for. The connection can do nothing else until the loop over them has ended. */
  iterate<Row>(sql: string, ...parameters: Parameter[]): Iterable<Row> {
    return this.statement(sql).iterate(...parameters) as Iterable<Row>;
  }

  iterateArrays(sql: string, ...parameters: Parameter[]): Iterable<unknown[]> {
    return this.statement(sql, 'array').iterate(...parameters) as Iterable<unknown[]>;
  }

  value<Value>(sql: string, ...parameters: Parameter[]): Value | undefined {
    return this.statement(sql, 'value').get(...parameters) as Value | undefined;
  }

  values<Value>(sql: string, ...parameters: Parameter[]): Value[] {
    return this.statement(sql, 'value').all(...parameters) as Value[];
  }

  /** Does `work`, waiting out another process's lock without blocking the event loop. Throws a `StoreError`. */
  async attempt<Result>(work: () => Result): Promise<Result> {
    for (let waited = 0, since: number | undefined; ; waited = performance.now() - since) {
      try {
        this.file.checkForRead();
        if (this.keyGuard.loss || performance.now() - this.keysCheckedAt > 100) this.checkKeys();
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

  private statement(sql: string, shape: RowShape = 'object'): Statement<Parameter[]> {
    let statement = this.statements.get(sql);
    if (!statement) {
      // SQLite plans a statement anew each time that a bare parameter of LIMIT is bound, which costs ten times a look-up.
      statement = this.database.prepare<Parameter[]>(sql.replaceAll('LIMIT ?', 'LIMIT +?'));
      if (shape === 'value') statement.pluck();
      if (shape === 'array') statement.raw();
      this.statements.set(sql, statement);
    }
    return statement;
  }
}
