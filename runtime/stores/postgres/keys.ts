import type { Database } from './database.js';
import { commitDurably } from './settings.js';

const blockSize = 1000;
const takeBlock = `UPDATE wfc.keys SET last = last + ${blockSize} RETURNING last, ${commitDurably}`;

/** Keys for new rows, from a block that no other store has. */
export class Keys {
  private last = 0;
  private left = 0;

  constructor(private readonly database: Database) {}

  /** `undefined` once the block is used up. */
  next(): number | undefined {
    if (this.left === 0) return undefined;
    this.left--;
    return ++this.last;
  }

  /** Not from a sequence: a crash can take back a `nextval`, and this store would go on using the block. */
  async firstOfNewBlock(): Promise<number> {
    const [row] = await this.database.query<[number]>(takeBlock);
    this.last = (row as [number])[0] - blockSize + 1;
    this.left = blockSize - 1;
    return this.last;
  }
}
