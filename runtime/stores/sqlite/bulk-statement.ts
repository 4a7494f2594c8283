import type { Connection, Parameter } from './connection.js';

/** How many rows a statement takes. Crossing into SQLite costs about as much as writing a row does. */
const sizes = [20, 4, 1];

/** Writes many rows with few statements. */
export class BulkStatement {
  private readonly forms: readonly { readonly sql: string; readonly length: number }[];

  /** `sqlFor` puts the list of rows into the statement, after any parameters that they share. */
  constructor(row: string, sqlFor: (rows: string) => string) {
    const parameters = row.split('?').length - 1;
    this.forms = sizes.map((size) => ({ sql: sqlFor(Array(size).fill(row).join(', ')), length: size * parameters }));
  }

  /** `values` are those of one row after another. Gives the number of rows that changed. */
  run(connection: Connection, values: readonly Parameter[], ...shared: Parameter[]): number {
    let start = 0;
    let changes = 0;
    for (const { sql, length } of this.forms) {
      for (; start + length <= values.length; start += length) {
        changes += connection.runWith(sql, shared.concat(values.slice(start, start + length)));
      }
    }
    return changes;
  }
}

/** Without `OR ROLLBACK`, SQLite would copy each page so that it could take back this statement alone. */
export function bulkInsert(into: string, columns: number, verb = 'INSERT OR ROLLBACK'): BulkStatement {
  return new BulkStatement(`(?${', ?'.repeat(columns - 1)})`, (rows) => `${verb} INTO ${into} VALUES ${rows}`);
}
