import type { InstanceCount } from '../../client/engine.js';
import { loadOnce } from '../../data/load-once.js';
import { takeBytes } from '../byte-limit.js';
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
import { hasBlob } from './blobs.js';
import { Connection } from './connection.js';
import { pollInstances, rowById } from './instances.js';
import { Leases } from './leases.js';
import { listRows } from './list.js';
import { loadQueues } from './load-queues.js';
import { readRecords } from './records.js';
import { payloadTables } from './schema.js';
import { callStatus, holdsTask, leasedTasks, queueHeads, waitingIn } from './tasks.js';
import { SqliteTransaction } from './transaction.js';
import { watchForCommits } from './watch.js';
import { WrittenRows } from './written-rows.js';

const loadTerms = loadOnce(() => import('./terms.js'));

export interface SqliteStoreOptions {
  /** Refuses to make a new file. */
  readonly mustExist?: boolean;
  /** How many milliseconds to wait for another process's lock. 10 seconds by default. */
  readonly lockTimeout?: number;
  readonly now?: () => number;
  /** See `KeyGuard`. */
  readonly keyIds?: readonly string[];
}

/** A store in one file, which the processes of one machine may share. */
export class SqliteStore implements Store {
  readonly connection: Connection;
  readonly keyGuard: KeyGuard;
  private readonly now: () => number;
  private readonly written = new WrittenRows();
  private readonly leases: Leases;

  constructor(
    path: string,
    { mustExist = false, lockTimeout = 10_000, now = Date.now, keyIds }: SqliteStoreOptions = {},
  ) {
    this.connection = new Connection(path, { mustExist, lockTimeout }, keyIds, () => this.leases?.releaseAll());
    this.keyGuard = this.connection.keyGuard;
    this.now = now;
    this.leases = new Leases(this.connection.realPath, () => this.connection.values('SELECT id FROM workers'));
  }

  begin(mode: TransactionMode): Promise<Transaction> {
    const { connection, now, written, leases } = this;
    return connection.attempt(() => new SqliteTransaction(connection, mode, now, written, () => leases.sweep()));
  }

  poll(worker: string, workflows: readonly string[]): Promise<Poll> {
    const { connection } = this;
    return connection.read(() => {
      connection.checkKeys();
      const { wakeAt, ready } = pollInstances(connection, worker, workflows);
      const hasNamedQueues = connection.value('SELECT 1 FROM queues') !== undefined;
      return { now: this.now(), wakeAt, ready, queues: queueHeads(connection), hasNamedQueues };
    });
  }

  find(id: string): Promise<InstanceRow | undefined> {
    return this.connection.attempt(() => rowById(this.connection, id));
  }

  read(id: string): Promise<StoredInstance | undefined> {
    return this.connection.read(() => {
      const row = rowById(this.connection, id);
      if (!row) return undefined;
      const payload = (name: PayloadName): string | undefined =>
        this.connection.value(`SELECT json FROM ${payloadTables[name]} WHERE instance = ?`, row.key);
      return { row, input: payload('input'), state: payload('state'), result: payload('result') };
    });
  }

  results(ids: readonly string[]): Promise<StoredResult[]> {
    const sql = `SELECT id, key, workflow, run_id AS runId, details, json AS result
      FROM instances LEFT JOIN results ON instance = key WHERE id = ?`;
    return this.connection.read(() =>
      ids.flatMap((id) => {
        const found = this.connection.row<StoredResult>(sql, id);
        return found ? { ...found, result: found.result ?? undefined } : [];
      }),
    );
  }

  revisions(ids: readonly string[]): Promise<Revision[]> {
    const sql = 'SELECT id, key, run_id AS runId, revision FROM instances WHERE id IN (SELECT value FROM json_each(?))';
    return this.connection.attempt(() => this.connection.rows(sql, JSON.stringify(ids)));
  }

  pastResult(id: string, firstRunId: string): Promise<string | undefined> {
    const sql = 'SELECT json FROM past_results WHERE id = ? AND first_run_id = ?';
    return this.connection.attempt(() => this.connection.value(sql, id, firstRunId));
  }

  history(key: number, fromSeq: number, toSeq: number, mostBytes?: number): Promise<HistoryChunk[]> {
    const lastChunk = 'SELECT min(last_seq) FROM history WHERE instance = ? AND last_seq >= ?';
    const sql = `SELECT first_seq AS firstSeq, last_seq AS lastSeq, events FROM history
      WHERE instance = ? AND last_seq BETWEEN ? AND coalesce((${lastChunk}), ?) ORDER BY last_seq`;
    return this.connection.attempt(() => {
      const chunks = this.connection.iterate<HistoryChunk>(sql, key, fromSeq, key, toSeq, toSeq);
      return takeBytes(chunks, ({ events }) => events, mostBytes);
    });
  }

  inbox(key: number, limit: number, mostBytes?: number, skip = 0): Promise<string[]> {
    const sql = 'SELECT message FROM inbox WHERE instance = ? ORDER BY position LIMIT ? OFFSET ?';
    return this.connection.attempt(() => {
      const rows = this.connection.iterate<{ message: string }>(sql, key, limit, skip);
      return takeBytes(rows, ({ message }) => message, mostBytes).map(({ message }) => message);
    });
  }

  backlog(key: number, from: number, limit: number): Promise<BacklogPage[]> {
    const sql = 'SELECT page, events FROM backlog WHERE instance = ? AND page >= ? ORDER BY page LIMIT ?';
    return this.connection.attempt(() => this.connection.arrays<[number, string]>(sql, key, from, limit));
  }

  records(query: RecordQuery): Promise<RecordRow[]> {
    return this.connection.read(() => readRecords(this.connection, query));
  }

  blobs(ids: readonly string[]): Promise<(string | undefined)[]> {
    const sql = 'SELECT content FROM blobs WHERE id = ?';
    return this.connection.read(() => ids.map((id) => this.connection.value<string>(sql, id)));
  }

  hasBlobs(ids: readonly string[]): Promise<boolean[]> {
    return this.connection.read(() => ids.map((id) => hasBlob(this.connection, id)));
  }

  async list(
    filter: StoreFilter,
    after: ListPosition | undefined,
    limit: number,
    mostBytes?: number,
  ): Promise<InstanceRow[]> {
    if (filter.terms) {
      const terms = await loadTerms();
      return this.connection.read(() => terms.listRows(this.connection, filter, after, limit, mostBytes));
    }
    return this.connection.read(() =>
      takeBytes(listRows(this.connection, filter, after, limit), ({ details }) => details, mostBytes),
    );
  }

  async countOf(filter: TermFilter): Promise<number> {
    const { countRows } = await loadTerms();
    return this.connection.read(() => countRows(this.connection, filter));
  }

  count(): Promise<InstanceCount[]> {
    const sql = 'SELECT workflow, nullif(version, 0) AS version, status, count FROM counts WHERE count > 0';
    return this.connection.attempt(() => this.connection.rows(sql));
  }

  lease(worker: string): Promise<Lease> {
    return this.connection.attempt(() => this.leases.take(worker));
  }

  workers(): Promise<(WorkerRow & { readonly isAlive: boolean })[]> {
    const sql = 'SELECT id, definitions FROM workers';
    return this.connection.attempt(() => this.leases.look(this.connection.rows<WorkerRow>(sql)));
  }

  owned(worker: string): Promise<string[]> {
    return this.connection.attempt(() => this.connection.values('SELECT id FROM instances WHERE owner = ?', worker));
  }

  leasedTasks(worker: string): Promise<TaskRow[]> {
    return this.connection.attempt(() => leasedTasks(this.connection, worker));
  }

  holdsTasks(worker: string, tasks: readonly TaskId[]): Promise<boolean[]> {
    return this.connection.read(() => tasks.map((task) => holdsTask(this.connection, worker, task)));
  }

  waitingIn(queue: TaskQueue, limit: number): Promise<string[]> {
    return this.connection.attempt(() => waitingIn(this.connection, queue, limit));
  }

  async waitingOfKind(queue: string, kind: TaskKind, limit: number): Promise<string[]> {
    const { waitingOfKind } = await loadQueues();
    return this.connection.attempt(() => waitingOfKind(this.connection, queue, kind, limit));
  }

  async namedQueues(): Promise<QueuesNow> {
    const { allQueues } = await loadQueues();
    return this.connection.read(() => ({ queues: allQueues(this.connection), now: this.now() }));
  }

  async queueCounts(): Promise<QueueCount[]> {
    const { queueCounts } = await loadQueues();
    return this.connection.attempt(() => queueCounts(this.connection));
  }

  calls(calls: readonly CallRef[]): Promise<CallStatus[]> {
    return this.connection.read(() => calls.map(([key, seq, call]) => callStatus(this.connection, key, seq, call)));
  }

  definitions(fingerprints?: readonly string[]): Promise<DefinitionRow[]> {
    const all = 'SELECT fingerprint, workflow, version, saved_at AS savedAt FROM definitions';
    const some = `${all} WHERE fingerprint IN (SELECT value FROM json_each(?))`;
    return this.connection.attempt(() =>
      fingerprints ? this.connection.rows(some, JSON.stringify(fingerprints)) : this.connection.rows(all),
    );
  }

  definitionContent(fingerprint: string): Promise<string | undefined> {
    const sql = 'SELECT json FROM definitions WHERE fingerprint = ?';
    return this.connection.attempt(() => this.connection.value(sql, fingerprint));
  }

  watch(onChange: () => void): () => void {
    return watchForCommits(this.connection, onChange);
  }

  async close(): Promise<void> {
    this.leases.releaseAll();
    this.connection.close();
  }
}
