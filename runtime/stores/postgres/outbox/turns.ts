/** Tying each call to the transaction that is open when it is made. This cannot wait for code to load. */
import { randomUUID } from 'node:crypto';
import type { ClientBase } from 'pg';
import { InvalidData } from '../../../data/errors.js';
import { isPool } from '../address.js';
import { asText, type Value } from '../pipeline.js';

export const wanted = 'transaction must be a pg client inside BEGIN';

/** SQL. It differs for a standby, and for a copy. */
export const whichDatabase = `extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_database()`;

/** SQL for a setting, which is empty once the transaction or savepoint that set it is gone. */
export const settingOf = (name: string): string => `coalesce(current_setting('${name}', true), '')`;

/** It holds the name of a series of calls with no rollback between them, and the number of the last. */
const made = 'wfc_calls.made';
const series = `split_part(${settingOf(made)}, ' ', 1)`;
const lastNumber = `coalesce(nullif(split_part(${settingOf(made)}, ' ', 2), '')::bigint, -1)`;

/** How things stood on the server when a call was made. */
export interface Origin {
  readonly isInside: boolean;
  /** It sees only what was committed before it began. */
  readonly keepsSnapshot: boolean;
  readonly database: string | undefined;
  /** SQL: whether the transaction is still that one, and has not been rolled back to before the call. */
  readonly stands: string;
  /** The value of the setting that was asked for, unless other calls have had their turns since. */
  readonly mark: string | undefined;
}

const all = new WeakMap<object, Turns>();

/** The calls on one connection, whichever engines they are for. */
export class Turns {
  /** The calls that have not settled. */
  pending = 0;
  private number = 0;
  private last: Promise<unknown> = Promise.resolve();
  private asked: { readonly text: string; readonly answer: Promise<Origin> } | undefined;

  static of(client: object): Turns {
    const { connection } = client as { connection?: { sync?: unknown } };
    const key = typeof connection?.sync === 'function' ? connection : client;
    const turns = all.get(key) ?? new Turns();
    all.set(key, turns);
    return turns;
  }

  /** Its query is in the client's queue when this returns, ahead of whatever the caller sends next. */
  take<Result>(client: ClientBase, setting: string, work: (origin: Origin) => Promise<Result>): Promise<Result> {
    if (isPool(client)) throw new InvalidData(`${wanted}, and not a pool. Take one with pool.connect()`);
    const isFirst = this.pending++ === 0;
    const answer = this.originOf(client, setting);
    const result = Promise.allSettled([answer, this.last])
      .then(async () => work(isFirst ? await answer : { ...(await answer), mark: undefined }))
      .finally(() => this.pending--);
    this.last = Promise.allSettled([result]).then(() => {});
    return result;
  }

  private originOf(client: ClientBase, setting: string): Promise<Origin> {
    // Calls with nothing between them share a query, since pg warns of a long queue.
    if (this.asked && Object(client)._queryQueue?.at(-1)?.text === this.asked.text) return this.asked.answer;
    const number = ++this.number;
    const name = `CASE WHEN ${lastNumber} = ${number - 1} THEN ${series} ELSE '${randomUUID()}' END`;
    // In a statement with no parameters, the two times are the same only if it has begun the transaction.
    const text = `SELECT (transaction_timestamp() <> statement_timestamp())::text, ${whichDatabase}, ${settingOf(setting)},
      set_config('${made}', ${name} || ' ${number}', true), current_setting('transaction_isolation')`;
    const answer = ask(client, text).then(([inside, database, mark, place = '', isolation]) => ({
      isInside: inside === 'true',
      keepsSnapshot: isolation !== 'read committed',
      database,
      mark,
      stands: `${series} = '${/^[\da-f-]+/.exec(place)}' AND ${lastNumber} >= ${number}`,
    }));
    this.asked = { text, answer };
    return answer;
  }
}

/** Gives the first row, if any. */
export async function ask(client: ClientBase, text: string, values: Value[] = []): Promise<(string | undefined)[]> {
  const { rows } = await client.query({ text, values, types: asText, rowMode: 'array' });
  return rows[0] ?? [];
}
