import type { InstanceCount } from '../../client/engine.js';
import { fitsFilter } from '../../client/list-filter.js';
import type { ActivityTransactions } from '../activity-transactions.js';
import { takeBytes } from '../byte-limit.js';
import type { QueueCount, QueuesNow, TaskKind } from '../queue-tables.js';
import type { RecordQuery, RecordRow } from '../records.js';
import {
  type BacklogPage,
  type CallRef,
  type CallStatus,
  type Changes,
  concernOthers,
  type DefinitionRow,
  type HistoryChunk,
  type InstanceRow,
  type Lease,
  type ListPosition,
  mayShow,
  type Poll,
  type QueueHead,
  type Revision,
  type Store,
  type StoredInstance,
  type StoredResult,
  type TaskId,
  type TaskQueue,
  type TaskRow,
  type Transaction,
  type TransactionMode,
  type WorkerRow,
} from '../store.js';
import { fits, type StoreFilter, type TermFilter } from '../terms.js';
import { withoutDatabase } from './activity-transactions.js';
import { MemoryDatabase } from './database.js';
import { queueName } from './queue.js';
import { queueCounts, statusOf, waitingOfKind } from './queues.js';
import { MemoryTransaction } from './transaction.js';

/** A store for tests, which favours plainness over speed at scale. Several may share one database. */
export class MemoryStore implements Store {
  private readonly leases = new Set<string>();

  constructor(
    private readonly database: MemoryDatabase = new MemoryDatabase(),
    private readonly now: () => number = Date.now,
  ) {}

  async begin(mode: TransactionMode): Promise<Transaction> {
    const unlock = mode === 'locking' ? await this.database.lock() : undefined;
    return new MemoryTransaction(this.database, this.now, unlock, (changes) => this.tellOthers(changes));
  }

  async activityTransactions(): Promise<ActivityTransactions> {
    return withoutDatabase;
  }

  async poll(worker: string, workflows: readonly string[]): Promise<Poll> {
    let wakeAt: number | null = null;
    let ready = false;
    for (const row of this.database.claimable(worker, workflows)) {
      if (row.wakeAt !== null) wakeAt = Math.min(row.wakeAt, wakeAt ?? row.wakeAt);
      ready ||= row.readyAt !== null;
    }
    return {
      now: this.now(),
      wakeAt,
      ready,
      queues: this.queueHeads(),
      hasNamedQueues: this.database.namedQueues.size > 0,
    };
  }

  async find(id: string): Promise<InstanceRow | undefined> {
    return this.database.byId.get(id)?.row;
  }

  async read(id: string): Promise<StoredInstance | undefined> {
    const entry = this.database.byId.get(id);
    if (!entry) return undefined;
    const { row, payloads } = entry;
    return { row, input: payloads.get('input'), state: payloads.get('state'), result: payloads.get('result') };
  }

  async results(ids: readonly string[]): Promise<StoredResult[]> {
    return ids.flatMap((id) => {
      const entry = this.database.byId.get(id);
      if (!entry) return [];
      const { key, workflow, runId, details } = entry.row;
      return { id, key, workflow, runId, details, result: entry.payloads.get('result') };
    });
  }

  async revisions(ids: readonly string[]): Promise<Revision[]> {
    return ids.flatMap((id) => {
      const row = this.database.byId.get(id)?.row;
      return row ? { id, key: row.key, runId: row.runId, revision: row.revision } : [];
    });
  }

  async pastResult(id: string, firstRunId: string): Promise<string | undefined> {
    return [...this.database.pastResults].find((past) => past.id === id && past.firstRunId === firstRunId)?.result;
  }

  async history(key: number, fromSeq: number, toSeq: number, mostBytes?: number): Promise<HistoryChunk[]> {
    const chunks = this.database.byKey.get(key)?.history ?? [];
    const wanted = chunks.filter((chunk) => chunk.lastSeq >= fromSeq && chunk.firstSeq <= toSeq);
    return takeBytes(wanted, ({ events }) => events, mostBytes);
  }

  async inbox(key: number, limit: number, mostBytes?: number, skip = 0): Promise<string[]> {
    return takeBytes(this.database.byKey.get(key)?.inbox.slice(skip, skip + limit) ?? [], String, mostBytes);
  }

  async backlog(key: number, from: number, limit: number): Promise<BacklogPage[]> {
    const pages = [...(this.database.byKey.get(key)?.backlog ?? [])].filter(([page]) => page >= from);
    return pages.sort(([one], [other]) => one - other).slice(0, limit);
  }

  async records(query: RecordQuery): Promise<RecordRow[]> {
    return this.database.records.read(query);
  }

  async blobs(ids: readonly string[]): Promise<(string | undefined)[]> {
    return ids.map((id) => this.database.blobs.byId.get(id)?.text);
  }

  async hasBlobs(ids: readonly string[]): Promise<boolean[]> {
    return ids.map((id) => this.database.blobs.byId.has(id));
  }

  async list(
    filter: StoreFilter,
    after: ListPosition | undefined,
    limit: number,
    mostBytes?: number,
  ): Promise<InstanceRow[]> {
    const rows = this.database
      .rows((row) => this.matches(row, filter) && (!after || newestFirst(after, row) < 0))
      .sort(newestFirst)
      .slice(0, limit);
    return takeBytes(rows, ({ details }) => details, mostBytes);
  }

  async countOf(filter: TermFilter): Promise<number> {
    return this.database.rows((row) => this.matches(row, filter)).length;
  }

  async count(): Promise<InstanceCount[]> {
    return [...this.database.counts.values()].filter(({ count }) => count > 0);
  }

  async lease(worker: string): Promise<Lease> {
    this.leases.add(worker);
    this.database.leases.add(worker);
    return { release: async () => this.release(worker) };
  }

  async workers(): Promise<(WorkerRow & { readonly isAlive: boolean })[]> {
    const { workers, leases } = this.database;
    return [...workers.values()].map((worker) => ({ ...worker, isAlive: leases.has(worker.id) }));
  }

  async owned(worker: string): Promise<string[]> {
    return this.database.rows((row) => row.owner === worker).map((row) => row.id);
  }

  async leasedTasks(worker: string): Promise<TaskRow[]> {
    return [...this.database.byKey.values()].flatMap(({ tasks }) =>
      [...tasks.values()].flatMap((task) =>
        task.worker !== worker ? [] : task.place ? { ...task, isQueued: true } : task,
      ),
    );
  }

  async holdsTasks(worker: string, tasks: readonly TaskId[]): Promise<boolean[]> {
    return tasks.map((task) => this.database.task(task)?.worker === worker);
  }

  async waitingIn(queue: TaskQueue, limit: number): Promise<string[]> {
    return this.idsOf(this.database.firstTasks(queueName(queue), limit).map(({ instance }) => instance));
  }

  async waitingOfKind(queue: string, kind: TaskKind, limit: number): Promise<string[]> {
    return this.idsOf(waitingOfKind(this.database, queue, kind, limit));
  }

  async namedQueues(): Promise<QueuesNow> {
    return { now: this.now(), queues: statusOf(this.database, [...this.database.namedQueues.keys()]) };
  }

  async queueCounts(): Promise<QueueCount[]> {
    return queueCounts(this.database);
  }

  async calls(calls: readonly CallRef[]): Promise<CallStatus[]> {
    return calls.map(([key, seq, call]) => {
      const entry = this.database.byKey.get(key);
      const task = entry?.tasks.get(seq);
      return { queue: (task?.worker === null && task.place?.queue) || null, report: entry?.reports.get(call) ?? null };
    });
  }

  async definitions(fingerprints?: readonly string[]): Promise<DefinitionRow[]> {
    const { definitions } = this.database;
    return [...new Set(fingerprints ?? definitions.keys())].flatMap((each) => definitions.get(each)?.row ?? []);
  }

  async definitionContent(fingerprint: string): Promise<string | undefined> {
    return this.database.definitions.get(fingerprint)?.content;
  }

  watch(onChange: () => void, changes?: 'all'): () => void {
    const watcher = { connection: this, onChange, wantsAll: changes === 'all' };
    this.database.watchers.add(watcher);
    return () => this.database.watchers.delete(watcher);
  }

  async close(): Promise<void> {
    for (const worker of this.leases) this.release(worker);
  }

  private matches(row: InstanceRow, filter: StoreFilter): boolean {
    if (!fitsFilter(row, filter)) return false;
    if (!filter.terms) return true;
    if ((filter.isOwned && row.owner === null) || filter.except?.includes(row.key)) return false;
    const stored = this.database.byKey.get(row.key)?.terms;
    return filter.terms.every((term) => stored?.get(term.field)?.some((value) => fits(term, value)));
  }

  private idsOf(keys: readonly number[]): string[] {
    return [...new Set(keys)].flatMap((key) => this.database.byKey.get(key)?.row.id ?? []);
  }

  private release(worker: string): void {
    if (this.leases.delete(worker)) this.database.leases.delete(worker);
  }

  private queueHeads(): QueueHead[] {
    return [...this.database.queues.keys()].flatMap((name) => {
      const [task] = this.database.firstTasks(name, 1);
      const row = task && this.database.byKey.get(task.instance)?.row;
      if (!row || task.definition === null) return [];
      const { definition, activity, crashes, position } = task;
      return { definition, activity, crashes, position, workflow: row.workflow };
    });
  }

  private tellOthers(changes: Changes): void {
    const concernsAll = concernOthers(changes);
    for (const { connection, onChange, wantsAll } of this.database.watchers) {
      if (connection !== this && (concernsAll || (wantsAll && mayShow(changes)))) onChange();
    }
  }
}

function newestFirst(a: ListPosition, b: ListPosition): number {
  return b.createdAt - a.createdAt || b.key - a.key;
}
