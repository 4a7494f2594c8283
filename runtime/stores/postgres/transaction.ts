import type { Changes, Claimed, InstanceRow, PayloadName, Transaction, TransactionMode, WorkerRow } from '../store.js';
import { bigints, texts } from './arrays.js';
import { earliest } from './claims.js';
import { commit, type Shared } from './commit.js';
import { isLost } from './errors.js';
import { hasCalls } from './outbox/signs.js';
import type { Value } from './pipeline.js';
import { type PackedRow, packedRow, unpackRow } from './rows.js';
import { clock } from './schema.js';
import type { Session } from './session.js';

/** One row: all that `query` gives, and the clock, which beside an aggregate is read after the last lock. */
function withTime(query: string): string {
  return `SELECT coalesce(json_agg(answer), '[]'), ${clock}, ${hasCalls} FROM (${query}) AS found (answer)`;
}

/**
 * For each id, in the order given: its row, or `true` if the host has that already, or `null` if there is none. It is
 * `false` if the row was deleted while its lock was waited for, since a new one that is not yet visible may have the id.
 */
const findRows = (lock: string): string =>
  withTime(`
  SELECT CASE
    WHEN i.key IS NULL THEN (SELECT 'false'::json FROM wfc.instances WHERE id = given.id)
    WHEN (i.key, i.revision, i.run_id) = (given.key, given.revision, given.run_id) THEN 'true'::json
    ELSE ${packedRow} END
  FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::text[]) AS given (id, key, revision, run_id)
  LEFT JOIN LATERAL (SELECT * FROM wfc.instances WHERE id = given.id ${lock}) AS i ON true`);

const findChildren = (lock: string): string =>
  withTime(`SELECT ${packedRow} FROM wfc.instances i WHERE parent_id = $1 ${lock}`);

/** `OFFSET 0` keeps the planner to one look-up for each id, as a lock does. */
const reads = {
  optimistic: { rows: findRows('OFFSET 0'), children: findChildren('') },
  locking: { rows: findRows('FOR UPDATE'), children: findChildren('ORDER BY id FOR UPDATE') },
};

const lockEndedRows = withTime(
  `SELECT ${packedRow} FROM (${earliest('*', 'ended_at', 'ended_at <= $3 AND NOT wfc.is_reserved(id)')}) AS i`,
);

const lockWorkerRow = withTime('SELECT row_to_json(w) FROM wfc.workers w WHERE id = $1 FOR UPDATE');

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

/** An optimistic one holds no connection: each of its reads, and its commit, is a database transaction of its own. */
export class PostgresTransaction implements Transaction {
  private session: Session | undefined;

  constructor(
    private readonly shared: Shared,
    private readonly mode: TransactionMode,
    public now: number,
    /** It only reads, and keeps off the connection for commits. */
    private readonly isAside = false,
  ) {}

  async rows(ids: readonly string[], known?: (id: string) => InstanceRow | undefined): Promise<InstanceRow[]> {
    if (ids.length === 0) return [];
    // In one order everywhere, so that two batches cannot deadlock.
    const sorted = [...new Set(ids)].sort();
    const seen = sorted.map((id) => known?.(id));
    const answers = await this.readWithTime<PackedRow | boolean | null>(reads[this.mode].rows, [
      texts(sorted),
      bigints(seen.map((row) => row?.key ?? null)),
      bigints(seen.map((row) => row?.revision ?? null)),
      texts(seen.map((row) => row?.runId ?? null)),
    ]);
    const rows = answers.flatMap((answer, index) =>
      answer === true ? (seen[index] ?? []) : answer ? unpackRow(answer) : [],
    );
    const deleted = sorted.filter((_, index) => answers[index] === false);
    return deleted.length > 0 ? [...rows, ...(await this.rows(deleted))] : rows;
  }

  async children(parentId: string): Promise<InstanceRow[]> {
    return (await this.readWithTime<PackedRow>(reads[this.mode].children, [parentId])).map(unpackRow);
  }

  async lockEnded(workflows: readonly string[], endedBy: number, limit: number): Promise<InstanceRow[]> {
    return (await this.readWithTime<PackedRow>(lockEndedRows, [texts(workflows), limit, endedBy])).map(unpackRow);
  }

  async lockWorker(id: string): Promise<WorkerRow | undefined> {
    return (await this.readWithTime<WorkerRow>(lockWorkerRow, [id]))[0];
  }

  async lockMark(name: string): Promise<string | undefined> {
    return (await this.readOneWithTime<string | null>(lockMarkRow, [name])) ?? undefined;
  }

  histories(keys: readonly number[]): Promise<string[][]> {
    return this.readForEach(readHistories, keys);
  }

  inboxes(keys: readonly number[]): Promise<string[][]> {
    return this.readForEach(readInboxes, keys);
  }

  async payloads(keys: readonly number[], name: PayloadName): Promise<(string | undefined)[]> {
    return (await this.readForEach(readPayloads, keys, name)).map(([content]) => content);
  }

  async hasEventIds(events: readonly (readonly [id: string, eventId: string])[]): Promise<boolean[]> {
    if (events.length === 0) return [];
    const values = [texts(events.map(([id]) => id)), texts(events.map(([, eventId]) => eventId))];
    return (await this.read<[true | null]>(findEventIds, values)).map(([found]) => found === true);
  }

  async commit(changes: Changes): Promise<Claimed | undefined> {
    try {
      return await commit(this.shared, changes, () => this.open());
    } finally {
      await this.rollback();
    }
  }

  async rollback(): Promise<void> {
    await this.session?.rollback();
  }

  private async open(): Promise<Session> {
    this.session ??= await this.shared.database.session();
    return this.session;
  }

  private readWithTime<Answer>(text: string, values: Value[]): Promise<Answer[]> {
    return this.readOneWithTime<Answer[]>(text, values);
  }

  private async readOneWithTime<Answer>(text: string, values: Value[]): Promise<Answer> {
    const sentAt = performance.now();
    const [answer, time, hasCalls] = (await this.read(text, values))[0] as [Answer, number, boolean?];
    this.shared.outbox.notice(hasCalls);
    this.shared.clock.observe(time, sentAt);
    if (this.mode === 'locking') this.now = time;
    return answer;
  }

  private async readForEach(text: string, keys: readonly number[], ...more: Value[]): Promise<string[][]> {
    const found = keys.map((): string[] => []);
    if (keys.length === 0) return found;
    for (const [n, content] of await this.read<[number, string]>(text, [bigints(keys), ...more])) {
      found[n - 1]?.push(content);
    }
    return found;
  }

  private async read<Row extends unknown[]>(text: string, values: Value[]): Promise<Row[]> {
    const { database } = this.shared;
    if (this.isAside) return database.query(text, values);
    if (this.mode === 'optimistic') return database.queryAsWriter(text, values);
    const session = await this.open();
    try {
      const [rows] = await session.send([{ text, values }]);
      return rows as Row[];
    } catch (error) {
      // Nothing was written, so the host may start again on a new connection.
      throw database.explain(error, isLost(error) ? 'conflict' : undefined);
    }
  }
}
