import { StoreError } from '../store-error.js';
import { bigints, texts } from './arrays.js';
import { bytesOf, type Statement } from './pipeline.js';

/** The server hangs up on a message of 1 GiB. */
const mostBytes = 768 * 1024 * 1024;

export type Column<Item> =
  | readonly [name: string, type: 'bigint', read: (item: Item, index: number) => number | null]
  | readonly [name: string, type: 'text', read: (item: Item, index: number) => string | null];

/** One kind of write. Its `sql` is given the items as a table called `given`, and their number. */
export interface Operation<Item> {
  readonly columns: readonly Column<Item>[];
  sql(given: string, count: string): string;
}

/** An instance's key, and one thing that belongs to it. */
export type Keyed<Thing> = readonly [key: number, thing: Thing];

export const instance: Column<Keyed<unknown>> = ['instance', 'bigint', ([key]) => key];

/**
 * An equality that can only be an index look-up. With `=`, skewed statistics make the planner walk the whole table.
 * Only for an index's first column: on a later one it may become a filter.
 */
export function lookUp(column: string, value: string): string {
  return `${column} = ANY (ARRAY[${value}])`;
}

/** Fails the commit with a conflict unless `statement` gives a row for each item. */
export function expectAll(what: string, count: string, statement: string): string {
  return `WITH found AS (${statement})
    SELECT wfc.conflict('${what}') FROM found HAVING count(*) < ${count}`;
}

/** One item travels as plain values, which costs both sides less than arrays of one. */
const sqlTexts = new Map<Operation<never>, { readonly one: string; readonly many: string }>();

function sqlOf(operation: Operation<never>): { readonly one: string; readonly many: string } {
  let found = sqlTexts.get(operation);
  if (!found) {
    // In the select list, since `unnest` in FROM copies each array to a table first.
    const given = (column: (parameter: string) => string): string =>
      `(SELECT ${operation.columns.map(([name, type], index) => `${column(`$${index + 1}::${type}`)} AS ${name}`).join(', ')}) AS given`;
    found = {
      one: operation.sql(
        given((value) => value),
        '1',
      ),
      many: operation.sql(
        given((value) => `unnest(${value}[])`),
        'cardinality($1)',
      ),
    };
    sqlTexts.set(operation, found);
  }
  return found;
}

/** A statement for each operation that has something to write. Each sees what those before it wrote. */
export class Statements {
  readonly all: Statement[] = [];

  add<Item>(operation: Operation<Item>, items: readonly Item[]): this {
    if (items.length === 0) return this;
    const { one, many } = sqlOf(operation);
    const isOne = items.length === 1;
    const values = operation.columns.map(([, type, read]) => {
      if (isOne) return read(items[0] as Item, 0);
      return type === 'text' ? texts(items.map(read)) : bigints(items.map(read));
    });
    const statement = { text: isOne ? one : many, values };
    if (bytesOf([statement]) > mostBytes) {
      throw new StoreError('refused', `One commit to PostgreSQL cannot hold more than ${mostBytes} bytes.`);
    }
    this.all.push(statement);
    return this;
  }
}
