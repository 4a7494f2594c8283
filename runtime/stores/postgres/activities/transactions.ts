import type { ActivityTransaction, ActivityTransactions, HeldTask } from '../../activity-transactions.js';
import { keyIdIn } from '../../key-guard.js';
import { bigints } from '../arrays.js';
import type { Database } from '../database.js';
import { selectOutcomes, settleTask } from './statements.js';
import { PostgresActivityTransaction } from './transaction.js';

/** The transactions of one store's activities. They take turns at the connections that it lends, and use no other. */
export class PostgresActivityTransactions implements ActivityTransactions {
  private free: number;
  /** They wait here and not in the pool, which may time them out and cannot let one leave. */
  private readonly waiting = new Set<() => void>();

  constructor(private readonly database: Database) {
    this.free = database.network.address.poolSize;
  }

  async begin(task: HeldTask, signal: AbortSignal): Promise<ActivityTransaction> {
    await this.takeTurn(signal);
    const client = await this.database.borrow().catch((error) => {
      this.passTurn();
      throw error;
    });
    const transaction = new PostgresActivityTransaction(this.database, client, task, () => this.passTurn());
    try {
      await transaction.begin();
      return transaction;
    } catch (error) {
      await transaction.end();
      throw this.database.explain(error);
    }
  }

  async settle({ instance, seq, runId, worker }: HeldTask, outcome: string | null): Promise<string | null | undefined> {
    const values = [instance, seq, runId, worker, outcome, this.database.heldKeys, keyIdIn(outcome ?? '')];
    const [found] = await this.database.query<[string | null]>(settleTask, values);
    return found?.[0];
  }

  async outcomes(instance: number, seqs: readonly number[]): Promise<(string | null | undefined)[]> {
    const found = new Map(
      await this.database.query<[number, string | null]>(selectOutcomes, [instance, bigints(seqs)]),
    );
    return seqs.map((seq) => found.get(seq));
  }

  private async takeTurn(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.free > 0) return void this.free--;
    await new Promise<void>((resolve, reject) => {
      this.waiting.add(resolve);
      signal.addEventListener('abort', () => this.waiting.delete(resolve) && reject(signal.reason), { once: true });
    });
  }

  private passTurn(): void {
    const [next] = this.waiting;
    if (!next) return void this.free++;
    this.waiting.delete(next);
    next();
  }
}
