import type { Pool } from 'pg';
import type { InstanceCount } from '../../client/engine.js';
import { loadOnce } from '../../data/load-once.js';
import type { Status } from '../../data/status.js';
import type { ActivityTransactions } from '../activity-transactions.js';
import type { KeyGuard } from '../key-guard.js';
import type { QueueCount, QueuesNow, TaskKind } from '../queue-tables.js';
import type { RecordQuery, RecordRow } from '../records.js';
import type {
  BacklogPage,
  CallRef,
  CallStatus,
  DefinitionRow,
  HistoryChunk,
  InstanceRow,
  Lease,
  ListPosition,
  PayloadName,
  Poll,
  QueueHead,
  Revision,
  Store,
  StoredInstance,
  StoredResult,
  TaskId,
  TaskQueue,
  TaskRow,
  Transaction,
  TransactionMode,
  WorkerRow,
} from '../store.js';
import type { StoreFilter, TermFilter } from '../terms.js';
import { endSessions, sessionPrefix } from './activities/sessions.js';
import { bigints, texts } from './arrays.js';
import { Clock } from './clock.js';
import type { Shared } from './commit.js';
import { Database } from './database.js';
import { keyMark } from './key-mark.js';
import { Keys } from './keys.js';
import { listRows } from './list.js';
import { Liveness } from './liveness.js';
import { loadQueues } from './load-queues.js';
import { Namespace } from './namespace.js';
import { Notifications } from './notifications.js';
import { PostgresOutbox } from './outbox/outbox.js';
import { hasCalls, hasOwnCalls, idsThatMayStart } from './outbox/signs.js';
import type { Value } from './pipeline.js';
import { Receipts } from './receipts.js';
import { readRecords } from './records.js';
import { selectCalls } from './reports.js';
import { bytesBefore, type PackedRow, packedRow, taskRow, unpackRow, unpackTask } from './rows.js';
import { clock } from './schema.js';
import { queueHeads, queueStart } from './tasks.js';
import { PostgresTransaction } from './transaction.js';
import { Vacuum } from './vacuum.js';

/** How long `close` waits for what it need not finish. */
const cleanUpTimeout = 1000;

const loadTerms = loadOnce(() => import('./terms.js'));
const loadTransactions = loadOnce(() => import('./activities/transactions.js'));

type Text = string | null;

const payload = (name: PayloadName): string =>
  `(SELECT content FROM wfc.payloads WHERE instance = i.key AND name = '${name}')`;

const ofBlobs = (column: string): string =>
  `SELECT (SELECT ${column} FROM wfc.blobs WHERE id = given.id) FROM unnest($1::text[]) AS given (id)`;

const soonest = (column: string): string => `min((SELECT ${column} FROM wfc.instances
  WHERE workflow = name AND ${column} IS NOT NULL AND (owner IS NULL OR owner = $2) ORDER BY 1 LIMIT 1))`;

const findWork = `SELECT ${clock}, ${soonest('wake_at')}, ${soonest('ready_at')}, (${queueHeads}),
    EXISTS (SELECT FROM wfc.queues), ${hasCalls}, ${keyMark}
  FROM unnest($1::text[]) AS names (name)`;

/** It connects, and creates or upgrades its schema, on first use. */
export class PostgresStore implements Store {
  readonly database: Database;
  readonly keyGuard: KeyGuard;
  readonly outbox = new PostgresOutbox(() => this.shared);
  private readonly shared: Shared;
  /** See `readingThrough`. */
  private readonly apply: ((ids: readonly string[]) => Promise<void>) | undefined;
  private readonly liveness: Liveness;
  private transactions: ActivityTransactions | undefined;

  constructor(source: string | Pool, schema?: string, keyIds?: readonly string[]) {
    const database = new Database(source, new Namespace(schema), keyIds, () => void this.liveness.close());
    const receipts = new Receipts(database);
    this.database = database;
    this.keyGuard = database.keyGuard;
    this.liveness = new Liveness(database);
    this.shared = {
      database,
      receipts,
      clock: new Clock(database),
      keys: new Keys(database),
      notifications: new Notifications(database, receipts.store),
      vacuum: new Vacuum(database),
      outbox: this.outbox,
    };
  }

  async begin(mode: TransactionMode): Promise<Transaction> {
    return new PostgresTransaction(this.shared, mode, await this.shared.clock.now());
  }

  async poll(worker: string, workflows: readonly string[]): Promise<Poll> {
    type Found = [number, number | null, number | null, QueueHead[], boolean, boolean, Text];
    const sentAt = performance.now();
    const [found] = await this.database.query<Found>(findWork, [texts(workflows), worker]);
    const [now, wakeAt, readyAt, queues, hasNamedQueues, hasCalls, mark] = found as Found;
    this.database.keyGuard.see(mark);
    this.outbox.notice(hasCalls);
    this.shared.clock.observe(now, sentAt);
    return { now, wakeAt, ready: readyAt !== null, queues, hasNamedQueues, hasCalls };
  }

  readingThrough(apply: (ids: readonly string[]) => Promise<void>): Store {
    return Object.create(this, { apply: { value: apply } });
  }

  async find(id: string): Promise<InstanceRow | undefined> {
    const [found] = await this.readInstances<[PackedRow]>(packedRow, 'id = $1', id);
    return found && unpackRow(found[0]);
  }

  async read(id: string): Promise<StoredInstance | undefined> {
    const [found] = await this.readInstances<[PackedRow, Text, Text, Text]>(
      `${packedRow}, ${payload('input')}, ${payload('state')}, ${payload('result')}`,
      'id = $1',
      id,
    );
    if (!found) return undefined;
    const [row, input, state, result] = found;
    return { row: unpackRow(row), input: input ?? undefined, state: state ?? undefined, result: result ?? undefined };
  }

  async results(ids: readonly string[]): Promise<StoredResult[]> {
    const rows = await this.readInstances<[string, number, string, string, string, Text]>(
      `id, key, workflow, run_id, details, ${payload('result')}`,
      'id = ANY ($1::text[])',
      texts(ids),
      'ended_at IS NOT NULL',
    );
    return rows.map(([id, key, workflow, runId, details, json]) => ({
      id,
      key,
      workflow,
      runId,
      details,
      result: json ?? undefined,
    }));
  }

  async revisions(ids: readonly string[]): Promise<Revision[]> {
    const text = 'SELECT id, key, run_id, revision FROM wfc.instances WHERE id = ANY ($1::text[])';
    const rows = await this.database.query<[string, number, string, number]>(text, [texts(ids)]);
    return rows.map(([id, key, runId, revision]) => ({ id, key, runId, revision }));
  }

  async pastResult(id: string, firstRunId: string): Promise<string | undefined> {
    const text = 'SELECT content FROM wfc.past_results WHERE id = $1 AND first_run_id = $2';
    return (await this.database.query<[string]>(text, [id, firstRunId]))[0]?.[0];
  }

  async history(
    key: number,
    fromSeq: number,
    toSeq: number,
    mostBytes = Number.MAX_SAFE_INTEGER,
  ): Promise<HistoryChunk[]> {
    const rows = await this.database.query<[number, number, string]>(
      `SELECT first_seq, last_seq, events FROM (
         SELECT *, ${bytesBefore('events', 'ORDER BY last_seq')} AS bytes FROM wfc.history
         WHERE instance = $1 AND first_seq <= $3 AND last_seq BETWEEN $2
           AND coalesce((SELECT last_seq FROM wfc.history WHERE instance = $1 AND last_seq >= $3 ORDER BY 1 LIMIT 1), $3)
       ) AS chunks WHERE bytes < $4 ORDER BY last_seq`,
      [key, fromSeq, Math.min(toSeq, Number.MAX_SAFE_INTEGER), mostBytes],
    );
    return rows.map(([firstSeq, lastSeq, events]) => ({ firstSeq, lastSeq, events }));
  }

  async inbox(key: number, limit: number, mostBytes = Number.MAX_SAFE_INTEGER, skip = 0): Promise<string[]> {
    const text = `SELECT message FROM (
        SELECT *, ${bytesBefore('message', 'ORDER BY position')} AS bytes
        FROM (SELECT * FROM wfc.inbox WHERE instance = $1 ORDER BY position LIMIT $2 OFFSET $3) AS page
      ) AS messages WHERE bytes < $4 ORDER BY position`;
    return (await this.database.query<[string]>(text, [key, limit, skip, mostBytes])).flat();
  }

  backlog(key: number, from: number, limit: number): Promise<BacklogPage[]> {
    const text = 'SELECT page, events FROM wfc.backlog WHERE instance = $1 AND page >= $2 ORDER BY page LIMIT $3';
    return this.database.query<[number, string]>(text, [key, from, limit]);
  }

  records(query: RecordQuery): Promise<RecordRow[]> {
    return readRecords(this.database, this.outbox, query);
  }

  async blobs(ids: readonly string[]): Promise<(string | undefined)[]> {
    return (await this.database.query<[Text]>(ofBlobs('content'), [texts(ids)])).map(([text]) => text ?? undefined);
  }

  async hasBlobs(ids: readonly string[]): Promise<boolean[]> {
    return (await this.database.query<[true | null]>(ofBlobs('true'), [texts(ids)])).map(([found]) => found === true);
  }

  async list(
    filter: StoreFilter,
    after: ListPosition | undefined,
    limit: number,
    mostBytes = Number.MAX_SAFE_INTEGER,
  ): Promise<InstanceRow[]> {
    if (!after) await this.applyStarts();
    if (filter.terms) return (await loadTerms()).listRows(this.database, filter, after, limit, mostBytes);
    return listRows(this.database, filter, after, limit, mostBytes);
  }

  async countOf(filter: TermFilter): Promise<number> {
    await this.applyStarts();
    return (await loadTerms()).countRows(this.database, filter);
  }

  async count(): Promise<InstanceCount[]> {
    await this.applyStarts();
    const rows = await this.database.query<[string, number, Status, number]>(
      `SELECT workflow, version, status, sum(count)::bigint FROM wfc.counts
       GROUP BY 1, 2, 3 HAVING sum(count) > 0 ORDER BY 1, 2, 3`,
    );
    return rows.map(([workflow, version, status, count]) => ({ workflow, version: version || null, status, count }));
  }

  lease(worker: string): Promise<Lease> {
    return this.liveness.lease(worker);
  }

  workers(): Promise<(WorkerRow & { readonly isAlive: boolean })[]> {
    return this.liveness.workers();
  }

  async owned(worker: string): Promise<string[]> {
    return (await this.database.query<[string]>('SELECT id FROM wfc.instances WHERE owner = $1', [worker])).flat();
  }

  async leasedTasks(worker: string): Promise<TaskRow[]> {
    const text = `SELECT ${taskRow} FROM wfc.tasks t WHERE worker = $1`;
    return (await this.database.query<[TaskRow]>(text, [worker])).flat().map(unpackTask);
  }

  async holdsTasks(worker: string, tasks: readonly TaskId[]): Promise<boolean[]> {
    const text = `SELECT (SELECT worker = $1 FROM wfc.tasks WHERE instance = given.instance AND seq = given.seq)
      FROM unnest($2::bigint[], $3::bigint[]) AS given (instance, seq)`;
    const values = [worker, bigints(tasks.map((task) => task.instance)), bigints(tasks.map((task) => task.seq))];
    return (await this.database.query<[boolean | null]>(text, values)).map(([holds]) => holds === true);
  }

  async waitingIn({ definition, activity, crashes }: TaskQueue, limit: number): Promise<string[]> {
    const text = `SELECT (SELECT id FROM wfc.instances WHERE key = instance) FROM (${queueStart}) AS waiting`;
    return [...new Set((await this.database.query<[string]>(text, [definition, activity, crashes, limit])).flat())];
  }

  async waitingOfKind(queue: string, kind: TaskKind, limit: number): Promise<string[]> {
    return (await loadQueues()).waitingOfKind(this.database, queue, kind, limit);
  }

  async namedQueues(): Promise<QueuesNow> {
    return (await loadQueues()).allQueues(this.database);
  }

  async queueCounts(): Promise<QueueCount[]> {
    return (await loadQueues()).queueCounts(this.database);
  }

  async calls(calls: readonly CallRef[]): Promise<CallStatus[]> {
    const values = [
      bigints(calls.map(([key]) => key)),
      bigints(calls.map(([, seq]) => seq)),
      texts(calls.map(([, , call]) => call)),
    ];
    const rows = await this.database.query<[Text, Text]>(selectCalls, values);
    return rows.map(([queue, report]) => ({ queue, report }));
  }

  async definitions(fingerprints?: readonly string[]): Promise<DefinitionRow[]> {
    type Found = [string, string, number, number];
    const all = 'SELECT fingerprint, workflow, version, saved_at FROM wfc.definitions';
    const rows = await (fingerprints
      ? this.database.query<Found>(`${all} WHERE fingerprint = ANY ($1::text[])`, [texts(fingerprints)])
      : this.database.query<Found>(all));
    return rows.map(([fingerprint, workflow, version, savedAt]) => ({ fingerprint, workflow, version, savedAt }));
  }

  async definitionContent(fingerprint: string): Promise<string | undefined> {
    const text = 'SELECT content FROM wfc.definitions WHERE fingerprint = $1';
    return (await this.database.query<[string]>(text, [fingerprint]))[0]?.[0];
  }

  async activityTransactions(): Promise<ActivityTransactions> {
    const { PostgresActivityTransactions } = await loadTransactions();
    this.transactions ??= new PostgresActivityTransactions(this.database);
    return this.transactions;
  }

  endTransactionsOf(worker: string): Promise<void> {
    return endSessions(this.database, sessionPrefix(worker));
  }

  watch(onChange: () => void, changes?: 'all'): () => void {
    return this.shared.notifications.watch(onChange, changes === 'all');
  }

  async close(): Promise<void> {
    const { notifications, receipts } = this.shared;
    this.outbox.close();
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise((resolve) => {
      timer = setTimeout(resolve, this.database.network.availability.isLongDown ? 0 : cleanUpTimeout);
    });
    await Promise.all([
      this.liveness.close(),
      Promise.race([Promise.all([notifications.close(), receipts.close()]), timeout]),
    ]);
    clearTimeout(timer);
    await this.database.close();
  }

  private async applyStarts(): Promise<void> {
    if (!this.apply) return;
    await this.database.checkKeys();
    const ids = (await this.database.query<[string]>(idsThatMayStart)).flat();
    this.outbox.notice(ids.length);
    if (ids.length > 0) await this.apply(ids);
  }

  /** `mayDiffer` says of which rows a call in the outbox could change the answer. */
  private async readInstances<Row extends unknown[]>(
    columns: string,
    where: string,
    value: Value,
    mayDiffer = 'true',
  ): Promise<Row[]> {
    const text = `SELECT ${columns}, ${keyMark}, CASE WHEN ${mayDiffer} AND ${hasOwnCalls} THEN id END FROM wfc.instances i WHERE ${where}`;
    const rows = await this.database.query<Row>(text, [value]);
    this.database.keyGuard.see(rows[0]?.at(-2) as Text);
    const behind = rows.filter((row) => row.at(-1) !== null);
    if (behind.length === 0 || !this.apply) return rows;
    this.outbox.notice(true);
    await this.apply(behind.map((row) => row.at(-1) as string));
    return this.database.query<Row>(text, [value]);
  }
}
