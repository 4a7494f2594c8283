/**
 * The part of a store in which transactional activities run. An attempt's outcome is written on its task's row, once:
 * a success in the activity's own transaction, and a failure after it. Whichever comes first stands.
 */
import type { TransactionClient } from '../activities/transaction-context.js';

/** A task, and the worker that thinks it has leased it. The next run of the instance may use the same `seq`. */
export interface HeldTask {
  readonly instance: number;
  readonly seq: number;
  readonly runId: string;
  readonly worker: string;
}

export interface ActivityTransaction {
  readonly db: TransactionClient;
  /** Its connection has failed. */
  readonly isLost: boolean;
  /** It was rolled back for another transaction's sake, so the same work may well succeed in a new one. */
  readonly hasClashed: boolean;
  /** The function has returned. Closes `db`, and throws if what was done with it cannot be committed. */
  check(): Promise<void>;
  /** Fails if the task is no longer held, or has an outcome. After a failure it may still have committed. */
  commit(outcome: string): Promise<void>;
  /** Closes `db`, rolls back what is not committed, and frees the connection. Never fails, and may be called again. */
  end(): Promise<void>;
}

/** It takes an outcome as JSON, and gives it as `TaskRow.outcome` has it. */
export interface ActivityTransactions {
  /** Waits for a connection, until the signal. */
  begin(task: HeldTask, signal: AbortSignal): Promise<ActivityTransaction>;
  /**
   * Waits for a commit that is under way, and stores `outcome` if there is none yet. Gives the one that stands, `null`
   * if none does, or `undefined` if the task is not held.
   */
  settle(task: HeldTask, outcome: string | null): Promise<string | null | undefined>;
  /** For each task its outcome, `null` if it has none, or `undefined` if it is gone. */
  outcomes(instance: number, seqs: readonly number[]): Promise<(string | null | undefined)[]>;
}
