import { setTimeout } from 'node:timers/promises';
import type { Database, Statement } from 'better-sqlite3';
import { explain, isBusy } from './errors.js';
import { type OpenOptions, openDatabase } from './open.js';

export type Parameter = string | number | null;

/** One open file, with each statement prepared on first use. */
export class Connection {
  private readonly database: Database;
  private readonly statements = new Map<string, Statement<Parameter[]>>();

  constructor(
    private readonly path: string,
    private readonly options: OpenOptions,
  ) {
    this.database = openDatabase(path, options);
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
        return work();
      } catch (error) {
        if (!isBusy(error) || waited > this.options.lockTimeout) throw explain(this.path, error);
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

  rollback(): void {
    if (this.database.inTransaction) this.run('ROLLBACK');
  }

  close(): void {
    this.database.close();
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
