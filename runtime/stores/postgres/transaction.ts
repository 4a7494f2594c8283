import {
  type Changes,
  type Claim,
  type InstanceRow,
  isNews,
  type PayloadName,
  type Transaction,
  type WorkerRow,
} from '../store.js';
import { StoreError } from '../store-error.js';
import { bigints, texts } from './arrays.js';
import type { Database } from './database.js';
import { isLost } from './errors.js';
import type { Keys } from './keys.js';
import type { News } from './news.js';
import type { Receipt, Receipts } from './receipts.js';
import { type PackedRow, packedRow, unpackRow, workerRow } from './rows.js';
import { clock, statementTime } from './schema.js';
import type { Session, Statement } from './session.js';
import { statementsFor } from './write.js';

/** What the transactions of one store share. */
export interface Shared {
  readonly database: Database;
  readonly keys: Keys;
  readonly receipts: Receipts;
  readonly news: News;
}

/** One row: all that `locking` gives, and the clock, which beside an aggregate is read after the last lock. */
function locked(locking: string): string {
  return `SELECT coalesce(json_agg(answer), '[]'), ${clock} FROM (${locking}) AS found (answer)`;
}

/**
 * For each id, in the order given: its row, or `true` if the host has that already, or `null` if there is none. It is
 * `false` if the row was deleted while its lock was waited for, since a new one that is not yet visible may have the id.
 */
const lockRows = locked(`
  SELECT CASE
    WHEN i.key IS NULL THEN (SELECT 'false'::json FROM wfc.instances WHERE id = given.id)
    WHEN (i.key, i.revision, i.run_id) = (given.key, given.revision, given.run_id) THEN 'true'::json
    ELSE ${packedRow} END
  FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::text[]) AS given (id, key, revision, run_id)
  LEFT JOIN LATERAL (SELECT * FROM wfc.instances WHERE id = given.id FOR UPDATE) AS i ON true`);

/** Each workflow is searched apart, so that another workflow's backlog costs nothing. `$1` names them. */
function earliest(column: string, condition: string, limit: string): string {
  return `(SELECT ${packedRow} FROM (
    SELECT candidate.* FROM unnest($1::text[]) AS names (name), LATERAL (
      SELECT * FROM wfc.instances WHERE workflow = name AND ${condition}
      ORDER BY ${column} LIMIT ${limit} FOR UPDATE SKIP LOCKED) AS candidate
    ORDER BY ${column}, key LIMIT ${limit}) AS i)`;
}

const claimRows = locked(`
  ${earliest('wake_at', `wake_at <= coalesce($3, ${statementTime}) AND (owner IS NULL OR owner = $2)`, '$4')}
  UNION ALL ${earliest('ready_at', 'ready_at IS NOT NULL', '$5')}`);

const claimEndedRows = locked(earliest('ended_at', 'ended_at <= $2', '$3'));

const lockChildRows = locked(`SELECT ${packedRow} FROM wfc.instances i WHERE parent_id = $1 FOR UPDATE`);

const lockWorkerRow = locked(`SELECT ${workerRow} FROM wfc.workers w WHERE id = $1 FOR UPDATE`);

const lockMarkRow = `INSERT INTO wfc.marks VALUES ($1, NULL) ON CONFLICT (name) DO UPDATE SET name = excluded.name
  RETURNING content, ${clock}`;

/** The texts that `inner` selects for `given.key`, each with the place of its key in `$1`. */
function forEachKey(inner: string): string {
  return `SELECT n, found.* FROM unnest($1::bigint[]) WITH ORDINALITY AS given (key, n),
    LATERAL (${inner} OFFSET 0) AS found`;
}

const readHistories = forEachKey('SELECT events FROM wfc.history WHERE instance = given.key ORDER BY last_seq');
const readInboxes = forEachKey('SELECT message FROM wfc.inbox WHERE instance = given.key ORDER BY position');
const readPayloads = forEachKey('SELECT content FROM wfc.payloads WHERE instance = given.key AND name = $2');

const findEventIds = `SELECT (SELECT true FROM wfc.event_ids
    WHERE instance_id = given.instance_id AND digest = sha256(convert_to(given.id, 'UTF8')))
  FROM unnest($1::text[], $2::text[]) AS given (instance_id, id)`;

export class PostgresTransaction implements Transaction {
  now = 0;
  private session: Session | undefined;

  constructor(private readonly shared: Shared) {}

  async lock(ids: readonly string[], known?: (id: string) => InstanceRow | undefined): Promise<InstanceRow[]> {
    // In one order everywhere, so that two batches cannot deadlock.
    const sorted = [...new Set(ids)].sort();
    const seen = sorted.map((id) => known?.(id));
    const answers = await this.locking<PackedRow | boolean | null>('lock', lockRows, [
      texts(sorted),
      bigints(seen.map((row) => row?.key ?? null)),
      bigints(seen.map((row) => row?.revision ?? null)),
      texts(seen.map((row) => row?.runId ?? null)),
    ]);
    const rows = answers.flatMap((answer, index) =>
      answer === true ? (seen[index] ?? []) : answer ? unpackRow(answer) : [],
    );
    const deleted = sorted.filter((_, index) => answers[index] === false);
    return deleted.length > 0 ? [...rows, ...(await this.lock(deleted))] : rows;
  }

  async claim({ workflows, worker, dueBy, due, ready }: Claim): Promise<InstanceRow[]> {
    const values = [texts(workflows), worker, dueBy ?? null, due, ready];
    return (await this.locking<PackedRow>('claim', claimRows, values)).map(unpackRow);
  }

  async lockChildren(parentId: string): Promise<InstanceRow[]> {
    return (await this.locking<PackedRow>('children', lockChildRows, [parentId])).map(unpackRow);
  }

  async claimEnded(workflows: readonly string[], endedBy: number, limit: number): Promise<InstanceRow[]> {
    return (await this.locking<PackedRow>('ended', claimEndedRows, [texts(workflows), endedBy, limit])).map(unpackRow);
  }

  async lockWorker(id: string): Promise<WorkerRow | undefined> {
    return (await this.locking<WorkerRow>('worker', lockWorkerRow, [id]))[0];
  }

  async lockMark(name: string): Promise<string | undefined> {
    const [row] = await this.read<[string | null, number]>('mark', lockMarkRow, [name]);
    this.now = row?.[1] ?? this.now;
    return row?.[0] ?? undefined;
  }

  histories(keys: readonly number[]): Promise<string[][]> {
    return this.readForEach('histories', readHistories, keys);
  }

  inboxes(keys: readonly number[]): Promise<string[][]> {
    return this.readForEach('inboxes', readInboxes, keys);
  }

  async payloads(keys: readonly number[], name: PayloadName): Promise<(string | undefined)[]> {
    return (await this.readForEach('payloads', readPayloads, keys, name)).map(([content]) => content);
  }

  async hasEventIds(events: readonly (readonly [id: string, eventId: string])[]): Promise<boolean[]> {
    if (events.length === 0) return [];
    const values = [texts(events.map(([id]) => id)), texts(events.map(([, eventId]) => eventId))];
    return (await this.read<[true | null]>('event ids', findEventIds, values)).map(([found]) => found === true);
  }

  async commit(changes: Changes): Promise<void> {
    const { database, receipts, news } = this.shared;
    if (Object.values(changes).every((list) => list.length === 0)) return this.rollback();
    const receipt = receipts.next();
    const statements = await this.prepare(changes, receipt);
    const session = await this.open();
    try {
      await session.commit(statements);
    } catch (error) {
      receipts.checkIntact(error);
      if (!isLost(error)) throw database.explain(error);
      const committed = await receipts.wasCommitted(receipt).catch((cause: Error) => {
        receipts.checkIntact(cause.cause);
        throw new StoreError('unavailable', `${cause.message}. The last write may or may not have happened.`, {
          cause,
        });
      });
      if (!committed) throw database.explain(error, 'conflict');
    }
    receipts.confirm(receipt);
    if (changes.dismiss.length + changes.removed.length > 0 || changes.writes.some(isNews)) news.announce();
  }

  async rollback(): Promise<void> {
    await this.session?.rollback();
  }

  private async prepare(changes: Changes, receipt: Receipt): Promise<Statement[]> {
    const { database, keys } = this.shared;
    try {
      for (const { before, row } of changes.writes)
        if (!before) row.key = keys.next() ?? (await keys.firstOfNewBlock());
      return statementsFor(changes, receipt);
    } catch (error) {
      await this.rollback();
      throw database.explain(error, 'refused');
    }
  }

  private async open(): Promise<Session> {
    this.session ??= await this.shared.database.session();
    return this.session;
  }

  private async locking<Answer>(name: string, text: string, values: unknown[]): Promise<Answer[]> {
    const [row] = await this.read<[Answer[], number]>(name, text, values);
    this.now = row?.[1] ?? this.now;
    return row?.[0] ?? [];
  }

  private async readForEach(
    name: string,
    text: string,
    keys: readonly number[],
    ...more: unknown[]
  ): Promise<string[][]> {
    const found = keys.map((): string[] => []);
    if (keys.length === 0) return found;
    for (const [n, content] of await this.read<[number, string]>(name, text, [bigints(keys), ...more])) {
      found[n - 1]?.push(content);
    }
    return found;
  }

  private async read<Row extends unknown[]>(name: string, text: string, values: unknown[]): Promise<Row[]> {
    const session = await this.open();
    try {
      const [rows] = await session.send([{ name: `wfc ${name}`, text, values }]);
      return rows as Row[];
    } catch (error) {
      // Nothing was written, so the host may start again on a new connection.
      throw this.shared.database.explain(error, isLost(error) ? 'conflict' : undefined);
    }
  }
}
