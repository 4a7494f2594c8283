import { randomUUID } from 'node:crypto';
import type { ClientBase } from 'pg';
import { InvalidData, LimitExceeded } from '../../../data/errors.js';
import { keyIdIn } from '../../key-guard.js';
import type { JoinedTransaction, Note } from '../../outbox.js';
import { StoreError } from '../../store-error.js';
import type { Shared } from '../commit.js';
import { keysFit } from '../key-mark.js';
import type { Value } from '../pipeline.js';
import { termsOf } from '../term-writes.js';
import { everyColumn } from '../write.js';
import { AddedIds } from './added-ids.js';
import { CallerSession } from './caller-session.js';
import { LooseCounts } from './loose-counts.js';
import { ask, type Origin, settingOf, wanted, whichDatabase } from './turns.js';

/** The server's table of locks has room for 64 for each connection, by default, and all of them share it. */
const mostLocksOfNewIds = 32;
const mostReserved = 1000;

/**
 * Writes on callers' own connections. The caller may send statements of its own between any two of these, COMMIT and
 * ROLLBACK included. So there is no savepoint, and each write is one statement that checks where the transaction is.
 */
export class Callers {
  private readonly counts: LooseCounts;
  private readonly addedIds: AddedIds;
  private database: string | undefined;

  constructor(private readonly shared: Shared) {
    this.counts = new LooseCounts(shared.database);
    this.addedIds = new AddedIds(shared.database);
  }

  close(): void {
    this.counts.close();
  }

  /** For a call whose turn it is. `setting` holds the mark of the transaction's last call. */
  async enter(client: ClientBase, setting: string, origin: Origin): Promise<JoinedTransaction> {
    const { database, keys, outbox } = this.shared;
    const { namespace } = database;
    const { addedIds } = this;
    await this.check(origin);
    /** The statement gives no row if the transaction has moved on. */
    const send = async (text: string, values: Value[] = [], keyId = ''): Promise<string> => {
      const [answer] = await ask(client, namespace.qualify(text), values);
      if (answer !== undefined) return answer;
      await this.checkKey(keyId);
      throw new InvalidData(
        'The transaction ended or was rolled back during this call, which did nothing. Await it first',
      );
    };
    const session = CallerSession.of(client);
    const journal = session.journalOf(namespace.channel);
    const lastMark = origin.mark ?? (await send(`SELECT ${settingOf(setting)} WHERE ${origin.stands}`));
    journal.returnTo(lastMark);

    /**
     * `$1` is the last mark, `$2` the new one, `$3` and `$4` are for `keysFit`, and `$5` is the `data`. The statement
     * answers with nothing if it has not written.
     */
    const write = async (
      text: string,
      data: string,
      values: readonly Value[],
      note: Note,
      isReserved = false,
    ): Promise<string> => {
      if (origin.keepsSnapshot) await this.checkKey(keyIdIn(data));
      const mark = randomUUID();
      session.afterEnd(this.onEnd);
      const answer = await send(
        text,
        [lastMark, mark, database.heldKeys, keyIdIn(data), data, ...values],
        keyIdIn(data),
      );
      if (answer === '') return answer;
      journal.add(mark, note, isReserved);
      if (!session.showsEnd) this.counts.foldSoon();
      return answer;
    };
    // A snapshot may hold an old mark, and under SERIALIZABLE to read that takes a lock.
    const mayWrite = `(${origin.keepsSnapshot} OR ${keysFit('$3', '$4')})`;
    const isThere = `${origin.stands} AND ${settingOf(setting)} = $1 AND ${mayWrite}`;
    // A NOTIFY makes the commits that have one wait for each other, so it is only for want of a better way.
    const notify = session.showsEnd ? '' : `, pg_notify('${namespace.channel}', '')`;
    const setMark = `set_config('${setting}', $2, true)`;

    return {
      notes: (group) => journal.notes(group),
      async addInstance(instance, note, onRowKey) {
        const { row } = instance;
        row.key = keys.next() ?? (await keys.firstOfNewBlock());
        onRowKey?.();
        const { payloads, inbox, eventIds } = instance;
        const fields = Object.fromEntries(everyColumn.map(([name, , read]) => [name, read(row, 0)]));
        const locks = journal.length < mostLocksOfNewIds;
        const values = [
          JSON.stringify({ ...fields, terms: termsOf(instance) }),
          inbox[0] ?? null,
          eventIds[0] ?? null,
          locks,
        ];
        const text = `SELECT CASE WHEN writer IS NULL THEN '' WHEN ${setMark} = $2 THEN writer::text END${notify}
          FROM (SELECT wfc.add_instance($6, $5, $7, $8, $9) AS writer WHERE ${isThere} OFFSET 0) AS added`;
        const writer = await write(text, new Map(payloads).get('input') ?? 'null', values, note);
        if (writer !== '' && !locks) addedIds.tell(row.id, Number(writer));
        return writer !== '';
      },
      async addCall({ target, isReserved, content }, note) {
        outbox.notice(true);
        const text = `INSERT INTO wfc.outbox (target, is_reserved, content) SELECT $6::text, $7::boolean, $5::text
          WHERE ${isThere} RETURNING ${setMark}${notify}`;
        await write(text, content, [target, isReserved], note, isReserved);
      },
      async reserve(id) {
        if (journal.reserved >= mostReserved) {
          throw new LimitExceeded(
            `One transaction can replace at most ${mostReserved} finished instances, since each takes one of the server's locks`,
          );
        }
        if ((await send(`SELECT wfc.reserve($1)::text WHERE ${origin.stands}`, [id])) !== 'true') return false;
        // A commit that has already found the id unreserved has this row.
        await database.query('SELECT FROM wfc.instances WHERE id = $1 FOR SHARE', [id]);
        return true;
      },
    };
  }

  private async check({ database, isInside }: Origin): Promise<void> {
    // This also makes the schema. The server may have restarted since.
    if (database !== this.database) this.database = await this.identify();
    if (database !== this.database) {
      throw new InvalidData(
        `The transaction is on another database than the engine, which is on ${this.shared.database.place}`,
      );
    }
    if (!isInside) throw new InvalidData(`${wanted}, and this one has no transaction open`);
  }

  private async checkKey(id: string): Promise<void> {
    const { database } = this.shared;
    await database.checkKeys();
    if (database.keyGuard.mark?.retired.includes(id)) throw new StoreError('conflict', 'The key was replaced.');
  }

  private async identify(): Promise<string | undefined> {
    return (await this.shared.database.query<[string]>(`SELECT ${whichDatabase}`))[0]?.[0];
  }

  private readonly onEnd = (): void => {
    this.shared.notifications.announceToAll();
    this.counts.foldSoon();
  };
}
