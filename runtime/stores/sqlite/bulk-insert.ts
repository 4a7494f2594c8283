import type { Connection, Parameter } from './connection.js';

/** Crossing into SQLite costs about as much as inserting a row does. */
const rowsPerStatement = 20;

/** Inserts many rows with few statements. */
export class BulkInsert {
  private readonly one: string;
  private readonly many: string;

  /** `head` is the statement up to its `VALUES`. */
  constructor(
    head: string,
    private readonly columns: number,
  ) {
    const row = `(?${', ?'.repeat(columns - 1)})`;
    this.one = `${head} VALUES ${row}`;
    this.many = `${this.one}${`, ${row}`.repeat(rowsPerStatement - 1)}`;
  }

  /** `values` are those of one row after another. */
  run(connection: Connection, values: readonly Parameter[]): void {
    const most = rowsPerStatement * this.columns;
    for (let start = 0; start < values.length; ) {
      const count = values.length - start >= most ? most : this.columns;
      connection.run(count === most ? this.many : this.one, ...values.slice(start, start + count));
      start += count;
    }
  }
}
