import { StoreError } from '../store-error.js';
import { bigints, texts } from './arrays.js';
import { bytesOf, type Statement } from './pipeline.js';

/** The server hangs up on a message of 1 GiB. */
const mostBytes = 768 * 1024 * 1024;

export type Column<Item> =
  | readonly [name: string, type: 'bigint', read: (item: Item) => number | null]
  | readonly [name: string, type: 'text', read: (item: Item) => string | null];

/** One kind of write. Its `sql` is given the items as a table called `given`, whose column `n` counts them. */
export interface Operation<Item> {
  readonly columns: readonly Column<Item>[];
  sql(given: string): string;
}

/** An instance's key, and one thing that belongs to it. */
export type Keyed<Thing> = readonly [key: number, thing: Thing];

export const instance: Column<Keyed<unknown>> = ['instance', 'bigint', ([key]) => key];

/** An equality that can only be an index look-up. With `=`, skewed statistics make the planner walk the whole table. */
export function lookUp(column: string, value: string): string {
  return `${column} = ANY (ARRAY[${value}])`;
}

/** Fails the commit with a conflict unless `statement` gives a row for each item. */
export function expectAll(what: string, statement: string): string {
  return `WITH found AS (${statement})
    SELECT wfc.conflict('${what}') FROM found HAVING count(*) < cardinality($1)`;
}

const sqlTexts = new Map<Operation<never>, string>();

function sqlOf(operation: Operation<never>): string {
  let text = sqlTexts.get(operation);
  if (!text) {
    const arrays = operation.columns.map(([, type], index) => `$${index + 1}::${type}[]`);
    const names = operation.columns.map(([name]) => name);
    text = operation.sql(`unnest(${arrays.join(', ')}) WITH ORDINALITY AS given (${names.join(', ')}, n)`);
    sqlTexts.set(operation, text);
  }
  return text;
}

/** A statement for each operation that has something to write. Each sees what those before it wrote. */
export class Statements {
  readonly all: Statement[] = [];

  add<Item>(operation: Operation<Item>, items: readonly Item[]): this {
    if (items.length === 0) return this;
    const values = operation.columns.map(([, type, read]) =>
      type === 'text' ? texts(items.map(read)) : bigints(items.map(read)),
    );
    const statement = { text: sqlOf(operation), values };
    if (bytesOf([statement]) > mostBytes) {
      throw new StoreError('refused', `One commit to PostgreSQL cannot hold more than ${mostBytes} bytes.`);
    }
    this.all.push(statement);
    return this;
  }
}
