import { StoreError } from '../store-error.js';
import { bigints, texts } from './arrays.js';
import { writeReceipt } from './receipts.js';
import type { Statement } from './session.js';

/** The server hangs up on a message of 1 GiB. */
const mostBytes = 768 * 1024 * 1024;

export type Column<Item> =
  | readonly [name: string, type: 'bigint', read: (item: Item) => number | null]
  | readonly [name: string, type: 'text', read: (item: Item) => string | null];

/** One kind of write. Its `sql` is given the items as a table called `given`, whose column `n` counts them. */
export interface Operation<Item> {
  readonly name: string;
  readonly columns: readonly Column<Item>[];
  sql(given: string): string;
}

/** By the name of the statement. */
const statementTexts = new Map<string, string>();

/** Operations that do not depend on each other, as one statement. Those with nothing to write are left out. */
export class Compound {
  private readonly operations: Operation<never>[] = [];
  private readonly arrays: Buffer[] = [];

  constructor(private readonly receipt?: readonly unknown[]) {}

  add<Item>(operation: Operation<Item>, items: readonly Item[]): this {
    if (items.length === 0) return this;
    this.operations.push(operation);
    for (const [, type, read] of operation.columns) {
      this.arrays.push(type === 'text' ? texts(items.map(read)) : bigints(items.map(read)));
    }
    return this;
  }

  statement(): Statement | undefined {
    if (this.operations.length === 0 && !this.receipt) return undefined;
    if (this.arrays.reduce((sum, array) => sum + array.length, 0) > mostBytes) {
      throw new StoreError('refused', `One commit to PostgreSQL cannot hold more than ${mostBytes} bytes.`);
    }
    const name = `wfc write ${this.operations.map((operation) => operation.name).join(' ')}`;
    const text = statementTexts.get(name) ?? this.text();
    statementTexts.set(name, text);
    return { name, text, values: [...(this.receipt ?? []), ...this.arrays] };
  }

  private text(): string {
    let parameter = this.receipt?.length ?? 0;
    const parts = this.operations.map(({ columns, sql }) => {
      const arrays = columns.map(([, type]) => `$${++parameter}::${type}[]`);
      return sql(
        `unnest(${arrays.join(', ')}) WITH ORDINALITY AS given (${columns.map(([name]) => name).join(', ')}, n)`,
      );
    });
    const main = this.receipt ? writeReceipt : parts.pop();
    const others = parts.map((part, index) => `part${index} AS (${part})`);
    return `${others.length > 0 ? `WITH ${others.join(', ')} ` : ''}${main}`;
  }
}
