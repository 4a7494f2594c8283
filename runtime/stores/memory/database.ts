import type { InstanceCount } from '../../client/engine.js';
import { countChanges } from '../count-changes.js';
import type { LaneRow } from '../queue-tables.js';
import {
  type BlobUser,
  type Changes,
  type Claimed,
  type DefinitionRow,
  type HistoryChunk,
  type InstanceClaim,
  type InstanceRow,
  type InstanceWrite,
  type PastResult,
  type PayloadName,
  pastResultLifetime,
  type TaskClaim,
  type TaskId,
  type TaskRow,
  type WorkerRow,
  withdrawn,
} from '../store.js';
import { type Blobs, writeBlobs } from './blobs.js';
import { dropFirstTask, laneName, pushTask, queueName, type StoredTask, type TaskHeap } from './queue.js';
import { MemoryRecords } from './records.js';

/** A row, and all that is kept for it. */
export interface Entry {
  row: InstanceRow;
  history: HistoryChunk[];
  inbox: string[];
  readonly backlog: Map<number, string>;
  readonly payloads: Map<PayloadName, string>;
  /** By `seq`. */
  readonly tasks: Map<number, StoredTask>;
  /** By call. */
  readonly reports: Map<string, string>;
  /** By field. */
  readonly terms: Map<string, readonly string[]>;
}

export interface NamedQueue {
  state: string;
  /** Both by the record's id. */
  readonly records: Map<string, string>;
  readonly wakes: Map<string, number>;
  /** By `queueName`, in order. */
  readonly lanes: Map<string, LaneRow[]>;
}

/** The data behind one or more `MemoryStore`s, as a file is behind connections. */
export class MemoryDatabase {
  readonly byId = new Map<string, Entry>();
  readonly byKey = new Map<number, Entry>();
  /** The entries that have a `wakeAt` or a `readyAt`. */
  readonly waking = new Set<Entry>();
  /** By `queueName`. A task that is deleted or replaced stays in its heap until it comes to the head. */
  readonly queues = new Map<string, TaskHeap>();
  /** The same by `laneName`. */
  readonly laneTasks = new Map<string, TaskHeap>();
  readonly namedQueues = new Map<string, NamedQueue>();
  /** By the instance's id. */
  readonly eventIds = new Map<string, Set<string>>();
  /** The oldest first. */
  readonly pastResults = new Set<PastResult & { readonly savedAt: number }>();
  readonly blobs: Blobs = { byId: new Map(), uses: new Map() };
  readonly records = new MemoryRecords();
  readonly counts = new Map<string, InstanceCount>();
  readonly workers = new Map<string, WorkerRow>();
  /** The ids of the workers that are alive. */
  readonly leases = new Set<string>();
  readonly marks = new Map<string, string>();
  readonly definitions = new Map<string, { readonly row: DefinitionRow; readonly content: string }>();
  readonly watchers = new Set<{
    readonly connection: object;
    readonly onChange: () => void;
    readonly wantsAll: boolean;
  }>();
  private lastKey = 0;
  private lastInLine: Promise<void> = Promise.resolve();

  /** Waits for the one write lock, and gives the function that releases it. */
  lock(): Promise<() => void> {
    const before = this.lastInLine;
    return new Promise((locked) => {
      this.lastInLine = new Promise((release) => void before.then(() => locked(release)));
    });
  }

  rows(matches: (row: InstanceRow) => boolean, entries: Iterable<Entry> = this.byKey.values()): InstanceRow[] {
    const rows: InstanceRow[] = [];
    for (const { row } of entries) if (matches(row)) rows.push(row);
    return rows;
  }

  /** The rows with a `wakeAt` or a `readyAt` that a worker may take. */
  claimable(worker: string, workflows: readonly string[]): InstanceRow[] {
    return this.rows((row) => workflows.includes(row.workflow) && (row.owner ?? worker) === worker, this.waking);
  }

  task({ instance, seq }: TaskId): StoredTask | undefined {
    return this.byKey.get(instance)?.tasks.get(seq);
  }

  /** The first tasks of a queue, which stay in it. */
  firstTasks(name: string, limit: number, heaps = this.queues): StoredTask[] {
    const heap = heaps.get(name) ?? [];
    const tasks: StoredTask[] = [];
    for (let [task] = heap; task && tasks.length < limit; [task] = heap) {
      if (this.task(task) === task) tasks.push(task);
      dropFirstTask(heap);
    }
    for (const task of tasks) pushTask(heap, task);
    if (heap.length === 0) heaps.delete(name);
    return tasks;
  }

  setTask(task: StoredTask): void {
    this.byKey.get(task.instance)?.tasks.set(task.seq, task);
    if (task.worker !== null || task.definition === null) return;
    const push = (heaps: Map<string, TaskHeap>, name: string): void => {
      const heap = heaps.get(name) ?? [];
      heaps.set(name, heap);
      pushTask(heap, task);
    };
    const { place } = task;
    if (!place) push(this.queues, queueName(task));
    else for (const id of [place.key, place.loan ?? []].flat()) push(this.laneTasks, laneName(place.queue, id, task));
  }

  apply(changes: Changes, now: number): Claimed {
    for (const report of changes.reports ?? []) {
      if (this.task(report)?.worker !== report.worker) continue;
      this.byKey.get(report.instance)?.reports.set(report.call, report.json);
    }
    for (const { instance, seq } of changes.finishedTasks) this.byKey.get(instance)?.tasks.delete(seq);
    for (const released of changes.releasedTasks) {
      const task = this.task(released);
      if (task?.worker !== released.worker) continue;
      const place = task.place && { place: { ...task.place, deadline: null } };
      this.setTask({ ...task, ...place, worker: null, wasLeased: true, crashes: released.crashes });
    }
    for (const { id, key } of changes.removed) {
      const entry = this.byKey.get(key);
      if (entry) this.waking.delete(entry);
      this.byId.delete(id);
      this.byKey.delete(key);
    }
    for (const id of changes.clearEventIds) this.eventIds.delete(id);
    for (const { before, row } of changes.writes) if (before && before.id !== row.id) this.byId.delete(before.id);
    for (const write of changes.writes) this.write(write);
    writeBlobs(this.blobs, changes.blobs, this.writePastResults(changes, now));
    if (changes.records) this.records.write(changes.records);
    for (const change of countChanges(changes)) {
      const group = `${change.workflow} ${change.version} ${change.status}`;
      this.counts.set(group, { ...change, count: (this.counts.get(group)?.count ?? 0) + change.count });
    }
    for (const worker of changes.register) if (!this.workers.has(worker.id)) this.workers.set(worker.id, worker);
    for (const id of changes.dismiss) this.workers.delete(id);
    for (const [name, value] of changes.marks) this.marks.set(name, value);
    for (const { content, ...row } of changes.definitions) {
      if (this.definitions.has(row.fingerprint)) continue;
      this.definitions.set(row.fingerprint, { row: { ...row, savedAt: now }, content });
    }
    return {
      instances: changes.instanceClaims.map((claim) => this.claimInstances(claim)),
      tasks: changes.taskClaims.map((claim) => this.claimTasks(claim)),
    };
  }

  private write(write: InstanceWrite): void {
    const { row } = write;
    if (!write.before) row.key = ++this.lastKey;
    const entry: Entry = this.byKey.get(row.key) ?? {
      row,
      history: [],
      inbox: [],
      backlog: new Map(),
      payloads: new Map(),
      tasks: new Map(),
      reports: new Map(),
      terms: new Map(),
    };
    this.byKey.set(row.key, entry);
    this.byId.set(row.id, entry);
    this.setRow(entry, { ...row });
    if (write.clearHistory) entry.history = [];
    for (const chunk of write.history) entry.history.push(chunk);
    if (write.clearInbox) entry.inbox = [];
    if (write.takenMessages) entry.inbox.splice(0, write.takenMessages);
    for (const message of write.inbox) entry.inbox.push(message);
    for (const [page, events] of write.backlog ?? []) {
      if (events === null) entry.backlog.delete(page);
      else entry.backlog.set(page, events);
    }
    for (const id of write.eventIds)
      this.eventIds.set(row.id, (this.eventIds.get(row.id) ?? new Set<string>()).add(id));
    for (const [name, json] of write.payloads) {
      if (json === null) entry.payloads.delete(name);
      else entry.payloads.set(name, json);
    }
    for (const [field, values] of write.terms ?? []) entry.terms.set(field, values);
    if (write.clearTasks) entry.tasks.clear();
    for (const seq of write.removedTasks) entry.tasks.delete(seq);
    for (const { place, ...task } of write.withdrawnTasks?.flatMap((seq) => entry.tasks.get(seq) ?? []) ?? []) {
      if (place && !task.wasLeased && task.worker === null) this.setTask({ ...task, position: 0, activity: withdrawn });
    }
    if (write.removedReports === 'all') entry.reports.clear();
    else for (const call of write.removedReports ?? []) entry.reports.delete(call);
    const definition = write.taskDefinition;
    if (definition !== undefined) for (const task of entry.tasks.values()) this.setTask({ ...task, definition });
    for (const task of write.tasks) this.setTask({ ...task, instance: row.key });
  }

  /** Gives those that it deletes. */
  private writePastResults({ clearPastResults, pastResults }: Changes, now: number): BlobUser[] {
    const deleted: BlobUser[] = [];
    const cleared = new Set(clearPastResults);
    for (const past of this.pastResults) {
      const isExpired = pastResults.length > 0 && past.savedAt < now - pastResultLifetime;
      if (isExpired || cleared.has(past.id)) {
        this.pastResults.delete(past);
        deleted.push({ owner: past.firstRunId, part: past.id });
      } else if (cleared.size === 0) break;
    }
    for (const past of pastResults) this.pastResults.add({ ...past, savedAt: now });
    return deleted;
  }

  private claimInstances({ worker, workflows, dueBy, due, ready }: InstanceClaim): InstanceRow[] {
    const claim = (time: 'wakeAt' | 'readyAt', by: number, limit: number): InstanceRow[] => {
      if (limit <= 0) return [];
      return earliest(this.claimable(worker, workflows), time, by, limit).map((before) => {
        const row = { ...before, owner: worker, revision: before.revision + 1, wakeAt: null, readyAt: null };
        const entry = this.byKey.get(row.key);
        if (entry) this.setRow(entry, row);
        return row;
      });
    };
    return [...claim('wakeAt', dueBy, due), ...claim('readyAt', Number.POSITIVE_INFINITY, ready)];
  }

  private claimTasks(claim: TaskClaim): TaskRow[] {
    const tasks = this.firstTasks(queueName(claim), claim.limit).map((task) => ({ ...task, worker: claim.worker }));
    for (const task of tasks) this.setTask(task);
    return tasks;
  }

  private setRow(entry: Entry, row: InstanceRow): void {
    entry.row = row;
    if (row.wakeAt === null && row.readyAt === null) this.waking.delete(entry);
    else this.waking.add(entry);
  }
}

export function earliest(
  rows: InstanceRow[],
  time: 'wakeAt' | 'readyAt' | 'endedAt',
  by: number,
  limit: number,
): InstanceRow[] {
  return rows
    .filter((row) => (row[time] ?? Number.NaN) <= by)
    .sort((a, b) => Number(a[time]) - Number(b[time]) || a.key - b.key)
    .slice(0, limit);
}
