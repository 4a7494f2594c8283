import { randomBytes } from 'node:crypto';
import type { PoolClient, QueryResult } from 'pg';
import type { TransactionClient } from '../../../activities/transaction-context.js';
import type { ActivityTransaction, HeldTask } from '../../activity-transactions.js';
import { keyIdIn } from '../../key-guard.js';
import type { Database } from '../database.js';
import { whileWaiting } from '../deadline.js';
import { hasState, isFromServer, isLost, isRace, Silence } from '../errors.js';
import { Turns } from '../outbox/turns.js';
import { asText } from '../pipeline.js';
import { GuardedClient } from './guarded-client.js';
import { endSessions, sessionPrefix } from './sessions.js';
import { handOver, storeAndCommit } from './statements.js';

/** A connection that does not answer a statement of wfc's own for this long is taken for lost. */
const longestSilence = 10_000;
const longestRollback = 1000;
const inFailedTransaction = '25P02';
const serializationFailure = '40001';

/** The transaction of one run of an activity's function. */
export class PostgresActivityTransaction implements ActivityTransaction {
  isLost = false;
  hasClashed = false;
  private readonly guard: GuardedClient;
  private readonly name: string;
  private role = 'none';
  /** The SQL error that has aborted it. */
  private failure: unknown;
  private isWaiting = false;
  private isCommitted = false;
  private ending: Promise<void> | undefined;
  private readonly onLoss = (): void => {
    this.isLost = true;
  };

  constructor(
    private readonly database: Database,
    private readonly client: PoolClient,
    private readonly task: HeldTask,
    private readonly onEnd: () => void,
  ) {
    this.guard = new GuardedClient(client, (error) => this.note(error));
    this.name = sessionPrefix(task.worker) + randomBytes(8).toString('hex');
    client.on('error', this.onLoss);
  }

  get db(): TransactionClient {
    return this.guard.db;
  }

  /** None of this takes a snapshot, so the function can still begin with SET TRANSACTION. */
  async begin(): Promise<void> {
    const sql = `BEGIN; SET LOCAL application_name = ${this.client.escapeLiteral(this.name)}; SHOW role`;
    const results = (await this.send(sql, longestSilence)) as QueryResult[];
    this.role = results[2]?.rows[0].role;
  }

  async check(): Promise<void> {
    const { guard } = this;
    guard.isClosed = true;
    if (guard.refusal) throw guard.refusal;
    // More queries may have been meant to follow it.
    if (guard.pending > 0 || Turns.of(guard.db).pending > 0)
      throw new Error('The function returned while a query of context.db was under way. Await it.');
    try {
      // Deferred checks and triggers may take long, and must not do so under the lock on the task.
      await this.send('SET CONSTRAINTS ALL IMMEDIATE', Number.POSITIVE_INFINITY);
    } catch (error) {
      if (!hasState(error, inFailedTransaction)) throw error;
      const message = 'The function returned after an SQL error, which rolls back its whole transaction.';
      throw new Error(`${message} To go on after one, use SAVEPOINT.`, { cause: this.failure });
    }
  }

  async commit(outcome: string): Promise<void> {
    const { instance, seq, runId, worker } = this.task;
    try {
      const keys = [this.database.heldKeys, keyIdIn(outcome)];
      await this.send(handOver, longestSilence, [instance, seq, runId, worker, outcome, ...keys, this.role]);
      await this.send(this.database.namespace.qualify(storeAndCommit), longestSilence);
      this.isCommitted = true;
    } catch (error) {
      // A deadlock here is over wfc's own rows.
      this.hasClashed = isRace(error);
      throw error;
    }
  }

  end(): Promise<void> {
    this.ending ??= this.free();
    return this.ending;
  }

  private async free(): Promise<void> {
    const { client, guard } = this;
    guard.isClosed = true;
    let isClean = this.isCommitted;
    if (!isClean && !this.isLost && !this.isWaiting && guard.pending === 0 && !guard.hasStreamed) {
      isClean = await this.within(longestRollback, client.query('ROLLBACK')).then(
        () => true,
        () => false,
      );
    }
    client.off('error', this.onLoss);
    client.release(!isClean);
    if (!isClean) client.connection.stream.destroy();
    this.onEnd();
    if (!isClean) await endSessions(this.database, this.name);
  }

  private async send(sql: string, limit: number, values?: unknown[]): Promise<unknown> {
    if (this.ending) throw new Error('The transaction was rolled back');
    this.isWaiting = true;
    try {
      return await this.within(limit, this.client.query({ text: sql, values, types: asText }));
    } catch (error) {
      this.note(error);
      throw error;
    } finally {
      this.isWaiting = false;
    }
  }

  private within(limit: number, answer: Promise<unknown>): Promise<unknown> {
    let timer: NodeJS.Timeout;
    let waited = 0;
    return new Promise((resolve, reject) => {
      answer.then(resolve, reject);
      timer = whileWaiting((millis) => {
        waited += millis;
        if (waited >= limit) reject(new Silence());
      });
    }).finally(() => clearInterval(timer));
  }

  private note(error: unknown): void {
    if (error instanceof Silence || (isFromServer(error) && isLost(error))) this.isLost = true;
    if (hasState(error, inFailedTransaction)) return;
    this.failure = error;
    // The statement that meets it need not be the one that caused it, which may be wfc's.
    this.hasClashed = hasState(error, serializationFailure);
  }
}
