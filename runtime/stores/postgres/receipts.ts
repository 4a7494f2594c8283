import { randomUUID } from 'node:crypto';
import type { Database } from './database.js';
import { checkKeys } from './key-mark.js';
import type { Statement } from './pipeline.js';
import { clock } from './schema.js';
import { commitDurably } from './settings.js';

/** How long the receipt of a store that was never closed is kept. */
const keptDays = 30;
/** And for how many transactions, so that a clock that is wrong deletes none that is in use. */
const keptTransactions = 1_000_000;

/** A store, the number of its commit, and that of its last commit that is known to have happened. */
export type Receipt = readonly [store: string, number: number, last: number];

/** The time, or else a null, which the column refuses, if the database no longer has that last commit. */
const nowIfIntact = `CASE WHEN $3 <= coalesce((SELECT last_commit FROM wfc.receipts WHERE store = $1), 0) THEN now() END`;

const upsertReceipt = `INSERT INTO wfc.receipts AS r VALUES ($1, $2, true, ${nowIfIntact})
  ON CONFLICT (store) DO UPDATE SET last_commit = CASE WHEN r.last_commit < $2 THEN $2 END, committed = true, at = now()
  RETURNING ${clock}, ${commitDurably}, ${checkKeys('$4', '$5')}`;

/** Begins a commit, and gives the time. One that was given up on fails here, on the NOT NULL of `last_commit`. */
export function writeReceipt(receipt: Receipt, heldKeys: string, keyId = ''): Statement {
  return { name: 'wfc write receipt', text: upsertReceipt, values: [...receipt, heldKeys, keyId] };
}

/**
 * Settles what became of a commit whose answer was lost. A store numbers its commits, and each writes its number in the
 * store's own row. Asking for the transaction's status would not do, since after a crash its id may be given out again.
 * The row also shows when the database has gone back in time, which voids all that this process has in memory.
 */
export class Receipts {
  readonly store = randomUUID();
  private last = 0;
  private confirmed = { number: 0, at: 0 };

  constructor(private readonly database: Database) {}

  next(): Receipt {
    const { number, at } = this.confirmed;
    const mayBeDeleted = performance.now() - at > (keptDays - 1) * 86_400_000;
    return [this.store, ++this.last, mayBeDeleted ? 0 : number];
  }

  confirm([, number]: Receipt): void {
    if (number > this.confirmed.number) this.confirmed = { number, at: performance.now() };
  }

  /** Throws if this error, from writing a receipt, shows that earlier commits are gone. */
  checkIntact(error: unknown): void {
    const { table, column } = Object(error);
    if (table !== 'receipts' || column !== 'at') return;
    throw this.database.giveUp('it has lost commits that this process made, as by a restore or a failover', error);
  }

  /** Waits for that commit if it is under way. If it has not happened, it never can from then on. */
  async wasCommitted(receipt: Receipt): Promise<boolean> {
    const [row] = await this.database.queryAsWriter<[boolean]>(
      `INSERT INTO wfc.receipts AS r VALUES ($1, $2, false, ${nowIfIntact})
       ON CONFLICT (store) DO UPDATE SET last_commit = $2, committed = r.committed AND r.last_commit = $2
       RETURNING committed, ${commitDurably}`,
      receipt,
    );
    return row?.[0] === true;
  }

  /** Deletes this store's row, and those of processes that died long ago. */
  async close(): Promise<void> {
    if (this.last === 0) return;
    await this.database.tryQuery(
      `DELETE FROM wfc.receipts WHERE store IN (
         SELECT store FROM wfc.receipts
         WHERE store = $1 OR (at < now() - interval '${keptDays} days' AND age(xmin) > ${keptTransactions})
         FOR UPDATE SKIP LOCKED)`,
      [this.store],
    );
  }
}
