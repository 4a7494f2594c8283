import type { PoolClient, QueryArrayConfig } from 'pg';
import { hasState, idleTimeout, isRace } from './errors.js';

export interface Statement {
  /** With a name, it is planned once for each connection. */
  readonly name?: string;
  readonly text: string;
  readonly values?: unknown[];
}

/**
 * How long the server lets a transaction sit idle before it ends it, and so how long a frozen worker can hold locks.
 * It is well within a lease, so that the workers who wait behind it keep theirs. Work that honestly takes longer, such
 * as a very long replay, gets twice as long at each try.
 */
export class IdleLimit {
  private static readonly least = 4000;
  millis = IdleLimit.least;

  wasPassed(): void {
    this.millis = Math.min(this.millis * 2, 256_000);
  }

  /** Eased back slowly, since the next transaction is not always the slow one again. */
  wasKept(): void {
    this.millis = Math.max(IdleLimit.least, Math.floor(this.millis * 0.95));
  }
}

/** The levels are `off`, `local`, `remote_write`, `on` and `remote_apply`, of which only the last is stricter than `on`. */
export const commitDurably = `SELECT set_config('synchronous_commit', 'on', true)
  WHERE current_setting('synchronous_commit') NOT IN ('on', 'remote_apply')`;

/**
 * Every setting ends with the transaction, so a pooler passes none on. A plan that is kept must not be chosen for
 * tables that are still nearly empty, hence the planner's.
 */
function beginning(idleMillis: number): string {
  return `BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = ${idleMillis}; SET LOCAL tcp_user_timeout = ${idleMillis};
    SET LOCAL lock_timeout = 60000; ${commitDurably};
    SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL jit = off; SET LOCAL enable_seqscan = off;
    SET LOCAL enable_sort = off;
    SET LOCAL enable_bitmapscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off`;
}

/** One database transaction on one connection. It begins with the first statements that are sent. */
export class Session {
  private hasBegun = false;
  private isOver = false;
  /** What the server said as it hung up between two statements. */
  private farewell: unknown;
  private readonly onError = (error: unknown): void => {
    this.farewell ??= error;
  };

  constructor(
    private readonly client: PoolClient,
    private readonly idleLimit: IdleLimit,
  ) {
    client.on('error', this.onError);
  }

  /** Sends the statements in one round trip, and gives the rows of each. A failure ends the session. */
  async send(statements: readonly Statement[]): Promise<unknown[][][]> {
    if (this.isOver) throw new Error('the transaction is over');
    const { stream } = this.client.connection;
    stream.cork();
    const begun = this.hasBegun ? undefined : this.client.query(beginning(this.idleLimit.millis));
    this.hasBegun = true;
    const answers = statements.map(({ name, text, values }) =>
      this.client.query({ name, text, values, rowMode: 'array' } as QueryArrayConfig),
    );
    stream.uncork();
    try {
      const [, ...results] = await Promise.all([begun, ...answers]);
      return results.map((result) => result.rows);
    } catch (error) {
      const cause = this.farewell ?? error;
      if (hasState(cause, idleTimeout)) this.idleLimit.wasPassed();
      await Promise.allSettled(answers);
      // After anything but a race the connection is dropped, since the next one may reach a better server.
      if (isRace(cause)) await this.rollback();
      else this.end(true);
      throw cause;
    }
  }

  async commit(statements: readonly Statement[]): Promise<unknown[][][]> {
    const results = await this.send([...statements, { text: 'COMMIT' }]);
    this.idleLimit.wasKept();
    this.end(false);
    return results;
  }

  /** Never fails. */
  async rollback(): Promise<void> {
    if (this.isOver) return;
    if (this.client.getTransactionStatus() === 'I') return this.end(false);
    this.isOver = true;
    const failed = await this.client.query('ROLLBACK').then(
      () => false,
      () => true,
    );
    this.end(failed);
  }

  private end(discard: boolean): void {
    this.isOver = true;
    this.client.off('error', this.onError);
    this.client.release(discard);
  }
}
