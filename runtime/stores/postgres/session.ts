import type { Connection } from './connection.js';
import { Deadline, patience } from './deadline.js';
import { hasState, idleTimeout, isRace } from './errors.js';
import { bytesOf, type Rows, type Statement } from './pipeline.js';
import type { Pool } from './pool.js';
import { leastIdleMillis, transactionSettings } from './settings.js';

/**
 * The server's idle limit runs only after a Sync message. So a request that is larger than this, and may stop halfway,
 * gets one behind each statement.
 */
const smallRequest = 8192;

const begin: Statement = { text: 'BEGIN ISOLATION LEVEL READ COMMITTED' };

/**
 * How long the server lets a transaction sit idle before it ends it, and so how long a frozen worker can hold locks.
 * Work that honestly takes longer, such as sending a very large commit, gets twice as long at each try.
 */
export class IdleLimit {
  millis = leastIdleMillis;

  wasPassed(): void {
    this.millis = Math.min(this.millis * 2, 256_000);
  }

  /** Eased back slowly, since the next transaction is not always the slow one again. */
  wasKept(): void {
    this.millis = Math.max(leastIdleMillis, Math.floor(this.millis * 0.95));
  }
}

/** One database transaction on one connection. It begins with the first statements that are sent. */
export class Session {
  private hasBegun = false;
  private isOver = false;

  constructor(
    private readonly pool: Pool,
    private readonly connection: Connection,
    private readonly idleLimit: IdleLimit,
  ) {}

  /** Sends the statements in one round trip, and gives the rows of each. A failure ends the session. */
  send(statements: readonly Statement[]): Promise<Rows[]> {
    return this.request(statements, false, new Deadline(patience));
  }

  /** The same, and commits. */
  async commit(statements: readonly Statement[], deadline = new Deadline(patience)): Promise<Rows[]> {
    const results = await this.request(statements, true, deadline);
    this.idleLimit.wasKept();
    this.end();
    return results;
  }

  /** Never fails. */
  async rollback(): Promise<void> {
    if (this.isOver) return;
    this.isOver = true;
    const { connection } = this;
    if (this.hasBegun && !connection.isClosed) {
      await connection.watch(connection.client.query('ROLLBACK'), new Deadline(1000)).catch(() => connection.destroy());
    }
    this.end();
  }

  private async request(statements: readonly Statement[], commits: boolean, deadline: Deadline): Promise<Rows[]> {
    if (this.isOver) throw new Error('the transaction is over');
    const { connection } = this;
    const { client, pipeline } = connection;
    const bytes = bytesOf(statements);
    const isSmall = bytes <= smallRequest;
    // The usual case needs no BEGIN, no settings and no COMMIT.
    const isImplicit = commits && isSmall && connection.isDirect;
    const opening: Statement[] = [];
    if (!this.hasBegun && !isImplicit) {
      opening.push(begin, { text: transactionSettings, values: [this.idleLimit.millis, connection.tag] });
      this.hasBegun = true;
    }
    const all = [...opening, ...statements];

    const { stream } = client.connection;
    stream.cork();
    const answers = isSmall ? [pipeline.send(all)] : all.map((statement) => pipeline.send([statement]));
    // After a failure this rolls back.
    if (commits && this.hasBegun) answers.push(client.query('COMMIT').then(() => []));
    stream.uncork();

    try {
      return (await connection.watch(allInOrder(answers), deadline, bytes)).slice(opening.length);
    } catch (error) {
      if (hasState(error, idleTimeout)) this.idleLimit.wasPassed();
      // After anything but a race the connection is dropped, since the next one may reach a better server.
      if (!isRace(error)) connection.end();
      if (commits) this.end();
      else await this.rollback();
      throw error;
    }
  }

  private end(): void {
    this.isOver = true;
    this.pool.give(this.connection);
  }
}

/** Waits for all, and fails with the first error that the server sent. */
async function allInOrder(answers: readonly Promise<Rows[]>[]): Promise<Rows[]> {
  const results: Rows[] = [];
  for (const outcome of await Promise.allSettled(answers)) {
    if (outcome.status === 'rejected') throw outcome.reason;
    results.push(...outcome.value);
  }
  return results;
}
