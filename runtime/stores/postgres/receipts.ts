import { randomUUID } from 'node:crypto';
import type { Database } from './database.js';

/** Writes the receipt of commit `$2` of store `$1`. A commit that was given up on fails here, on the NOT NULL. */
export const writeReceipt = `INSERT INTO wfc.receipts AS r VALUES ($1, $2, true, now())
  ON CONFLICT (store) DO UPDATE SET number = CASE WHEN r.number < $2 THEN $2 END, committed = true, at = now()`;

/**
 * Settles what became of a commit whose answer was lost. A store numbers its commits, and each writes its number in the
 * store's own row. Asking for the transaction's status would not do, since after a crash its id may be given out again.
 */
export class Receipts {
  readonly store = randomUUID();
  private last = 0;

  constructor(private readonly database: Database) {}

  next(): number {
    return ++this.last;
  }

  /** Waits for that commit if it is under way. If it has not happened, it never can from then on. */
  async wasCommitted(number: number): Promise<boolean> {
    const [row] = await this.database.query<[boolean]>(
      `INSERT INTO wfc.receipts AS r VALUES ($1, $2, false, now())
       ON CONFLICT (store) DO UPDATE SET number = $2, committed = r.committed AND r.number = $2
       RETURNING committed`,
      [this.store, number],
    );
    return row?.[0] === true;
  }

  /** Deletes this store's row, and those of processes that died long ago. */
  async close(): Promise<void> {
    if (this.last === 0) return;
    await this.database.tryQuery(
      `DELETE FROM wfc.receipts WHERE store IN (
         SELECT store FROM wfc.receipts WHERE store = $1 OR at < now() - interval '30 days' FOR UPDATE SKIP LOCKED)`,
      [this.store],
    );
  }
}
