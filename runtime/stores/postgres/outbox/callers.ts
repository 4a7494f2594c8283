import { randomUUID } from 'node:crypto';
import type { ClientBase } from 'pg';
import { InvalidData } from '../../../data/errors.js';
import type { JoinedTransaction, Note } from '../../outbox.js';
import { isPool } from '../address.js';
import type { Shared } from '../commit.js';
import { asText, type Value } from '../pipeline.js';
import { everyColumn } from '../write.js';
import { CallerSession } from './caller-session.js';
import { LooseCounts } from './loose-counts.js';

const micros = (time: string): string => `(extract(epoch FROM ${time}) * 1000000)::bigint`;

/** It differs for a standby, and for a copy. */
const whichDatabase = `${micros('pg_postmaster_start_time()')} || ' ' || current_database()`;

const wanted = 'transaction must be a pg client inside BEGIN';

/**
 * Writes on callers' own connections. The caller may send statements of its own between any two of these, COMMIT and
 * ROLLBACK included. So there is no savepoint, and each write is one statement that checks where the transaction is.
 */
export class Callers {
  private readonly counts: LooseCounts;
  /** The setting that holds the mark of the transaction's last call. */
  private readonly setting: string;
  /** SQL: which transaction it is, and its mark. */
  private readonly place: string;
  private database: string | undefined;

  constructor(private readonly shared: Shared) {
    this.counts = new LooseCounts(shared.database);
    this.setting = `wfc_calls.${shared.database.namespace.channel}`;
    this.place = `${micros('transaction_timestamp()')} || ' ' || coalesce(current_setting('${this.setting}', true), '')`;
  }

  async join<Result>(given: unknown, work: (transaction: JoinedTransaction) => Promise<Result>): Promise<Result> {
    if (isPool(given)) throw new InvalidData(`${wanted}, and not a pool. Take one with pool.connect()`);
    const client = given as ClientBase;
    const session = CallerSession.of(client);
    return session.inTurn(async () => work(await this.enter(client, session)));
  }

  close(): void {
    this.counts.close();
  }

  private async enter(client: ClientBase, session: CallerSession): Promise<JoinedTransaction> {
    const { database, keys, outbox } = this.shared;
    const { namespace } = database;
    const place = await this.locate(client);
    const journal = session.journalOf(namespace.channel);
    journal.returnTo(place.slice(place.indexOf(' ') + 1));

    /** `$1` is the place, and `$2` the new mark. The statement gives no row if the transaction has moved on. */
    const write = async (text: string, values: readonly Value[], note: Note): Promise<boolean> => {
      const mark = randomUUID();
      session.afterEnd(this.onEnd);
      const [answer] = await ask(client, namespace.qualify(text), [place, mark, ...values]);
      if (answer === undefined) {
        throw new InvalidData(
          'The transaction ended or was rolled back during this call, which did nothing. Await it first',
        );
      }
      if (answer !== mark) return false;
      journal.add(mark, note);
      if (!session.showsEnd) this.counts.foldSoon();
      return true;
    };
    const isThere = `${this.place} = $1`;
    // A NOTIFY makes the commits that have one wait for each other, so it is only for want of a better way.
    const notify = session.showsEnd ? '' : `, pg_notify('${namespace.channel}', '')`;
    const setMark = `set_config('${this.setting}', $2, true)`;

    return {
      notes: (group) => journal.notes(group),
      async addInstance({ row, payloads, inbox, eventIds }, note) {
        row.key = keys.next() ?? (await keys.firstOfNewBlock());
        const fields = Object.fromEntries(everyColumn.map(([name, , read]) => [name, read(row, 0)]));
        const values = [
          JSON.stringify(fields),
          new Map(payloads).get('input') ?? 'null',
          inbox[0] ?? null,
          eventIds[0] ?? null,
        ];
        const text = `SELECT CASE WHEN wfc.add_instance($3, $4, $5, $6) THEN ${setMark} ELSE '' END${notify} WHERE ${isThere}`;
        return write(text, values, note);
      },
      async addCall({ target, isReserved, content }, note) {
        outbox.notice(true);
        const text = `INSERT INTO wfc.outbox (target, is_reserved, content) SELECT $3::text, $4::boolean, $5::text
          WHERE ${isThere} RETURNING ${setMark}${notify}`;
        await write(text, [target, isReserved, content], note);
      },
      async reserve(id) {
        const [isReserved] = await ask(client, namespace.qualify('SELECT wfc.reserve($1)::text'), [id]);
        if (isReserved !== 'true') return false;
        // A commit that has already found the id unreserved has this row.
        await database.query('SELECT FROM wfc.instances WHERE id = $1 FOR SHARE', [id]);
        return true;
      },
    };
  }

  private async locate(client: ClientBase): Promise<string> {
    // Also makes the schema.
    this.database ??= await this.identify();
    // In a statement with no parameters, the two times are the same only if it has begun the transaction.
    const isInside = '(transaction_timestamp() <> statement_timestamp())::text';
    const [inside, database, place = ''] = await ask(client, `SELECT ${isInside}, ${whichDatabase}, ${this.place}`);
    // The server may have restarted.
    if (database !== this.database) this.database = await this.identify();
    if (database !== this.database) {
      throw new InvalidData(
        `The transaction is on another database than the engine, which is on ${this.shared.database.place}`,
      );
    }
    if (inside !== 'true') throw new InvalidData(`${wanted}, and this one has no transaction open`);
    return place;
  }

  private async identify(): Promise<string | undefined> {
    return (await this.shared.database.query<[string]>(`SELECT ${whichDatabase}`))[0]?.[0];
  }

  private readonly onEnd = (): void => {
    this.shared.notifications.announceToAll();
    this.counts.foldSoon();
  };
}

/** Gives the first row, if any. */
async function ask(client: ClientBase, text: string, values: Value[] = []): Promise<(string | undefined)[]> {
  const { rows } = await client.query({ text, values, types: asText, rowMode: 'array' });
  return rows[0] ?? [];
}
