import type { ClientBase } from 'pg';
import type { TransactionClient } from '../../../activities/transaction-context.js';
import { controlStatementIn } from './control-statements.js';

type Callback = (error: unknown, result?: unknown) => void;

/** What stands between an activity's function and its connection. */
export class GuardedClient {
  readonly db = { query: (...given: unknown[]) => this.query(given) } as TransactionClient;
  /** The queries that have not been answered. */
  pending = 0;
  /** The end of a cursor or a stream is not known. */
  hasStreamed = false;
  /** It fails the attempt even if the function catches it, since that may have meant to roll back. */
  refusal: Error | undefined;
  isClosed = false;

  constructor(
    private readonly client: ClientBase,
    private readonly onError: (error: unknown) => void,
  ) {}

  private query(given: readonly unknown[]): unknown {
    const config = Object(given[0]);
    const refusal = this.refusalOf(typeof given[0] === 'string' ? given[0] : (config.text ?? config.cursor?.text));
    if (typeof config.submit === 'function') {
      if (refusal) throw refusal;
      this.hasStreamed = true;
      return Reflect.apply(this.client.query, this.client, given);
    }
    const callback = [given[2], given[1], config.callback].find((each): each is Callback => typeof each === 'function');
    const query = config.callback ? Object.create(config, { callback: { value: undefined } }) : given[0];
    const answer = refusal ? Promise.reject(refusal) : this.send(query, given[1] === callback ? undefined : given[1]);
    if (callback) return void answer.then((result) => callback(null, result), callback);
    // A query that is not awaited fails its attempt, and not the process. One that comes later has no attempt to fail.
    if (!this.isClosed) answer.catch(() => {});
    return answer;
  }

  private refusalOf(sql: unknown): Error | undefined {
    if (this.isClosed) return new Error('context.db was used after its transaction had ended');
    const statement = typeof sql === 'string' ? controlStatementIn(sql) : undefined;
    if (statement) {
      this.refusal ??= new Error(
        `context.db cannot run ${statement}: it commits when the function returns, and rolls back when that throws. ` +
          'Use SAVEPOINT to undo a part, or SET TRANSACTION for an isolation level.',
      );
    }
    return this.refusal;
  }

  private async send(query: unknown, values: unknown): Promise<unknown> {
    this.pending++;
    try {
      return await Reflect.apply(this.client.query, this.client, [query, values]);
    } catch (error) {
      this.onError(error);
      throw error;
    } finally {
      this.pending--;
    }
  }
}
