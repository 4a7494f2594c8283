/**
 * The database under the host. A store keeps rows and knows nothing of workflows: the host reads what it needs, works
 * in memory, and hands back all that it changed in one `commit`, which fails if what it read has changed since.
 *
 * Ids hold no control character or lone surrogate. All other text is JSON, or a piece of it, in which a reference to a
 * blob may stand. It has no NUL or lone surrogate either, so any column can hold it.
 * Times are whole milliseconds since 1970.
 */
import type { InstanceCount } from '../client/engine.js';
import type { Status } from '../data/status.js';
import type { ActivityTransactions } from './activity-transactions.js';
import type { QueueCount, QueueStatus, QueueStep, QueuesNow, TaskKind } from './queue-tables.js';
import type { RecordChanges, RecordQuery, RecordRow } from './records.js';
import type { FieldWrite, StoreFilter, TermFilter } from './terms.js';

export interface InstanceRow {
  /** Given by `commit` when it inserts the row, and 0 until then. It orders the rows of one `createdAt`. */
  key: number;
  /** Rises with every write to the row, a claim included. */
  revision: number;
  /** A write may change it, to an id that no row had when the transaction began. */
  id: string;
  readonly workflow: string;
  parentId: string | null;
  readonly createdAt: number;
  runId: string;
  version: number | null;
  status: Status;
  updatedAt: number;
  /** Set while the status is final. Retention counts from it, and moves it on for an instance that must stay. */
  endedAt: number | null;
  /** When its next timer is due. */
  wakeAt: number | null;
  /** The worker that has leased it. No other may give it a turn. */
  owner: string | null;
  /** Since when it has waited for a turn, whatever the time is now. */
  readyAt: number | null;
  historyLength: number;
  inboxLength: number;
  /** JSON that only the host reads. */
  details: string;
}

/** Kept apart from the row, which is written at every step, because they can be large. */
export type PayloadName = 'input' | 'state' | 'result';

/** A JSON array of consecutive events. */
export interface HistoryChunk {
  readonly firstSeq: number;
  readonly lastSeq: number;
  readonly events: string;
}

/** A task is one attempt of an activity. It is known by its instance's key, and the `seq` of the event that asked for it. */
export interface TaskId {
  readonly instance: number;
  readonly seq: number;
}

/** Tells a task from all others in the store. Its position does not, since a task may outlast a queue's counter. */
export function keyOfTask({ instance, seq }: TaskId): string {
  return `${instance} ${seq}`;
}

export interface TaskRow extends TaskId {
  /** The fingerprint that a worker must know to run it. With `null` the task is paused, and in no queue. */
  readonly definition: string | null;
  readonly activity: string;
  /** How many workers have gone down while they held it. */
  readonly crashes: number;
  /** Its place in its queue. Among equals, the lower `instance` and then the lower `seq` go first. */
  readonly position: number;
  /** The worker that has leased it. With `null` it waits in its queue. */
  readonly worker: string | null;
  /** JSON that only the host reads. */
  readonly body: string;
  /** These two are only read: a worker has had it and put it back, and it is of a named queue. */
  readonly wasLeased?: true;
  readonly isQueued?: true;
  /** Only read. What became of a transactional attempt, as a JSON pair: the store's time then, and the outcome. */
  readonly outcome?: string;
}

/** No activity has this name. */
export const withdrawn = '-';

/** The last that a call's attempts have reported. It is written only if that worker has leased that task. */
export interface Report extends TaskId {
  readonly worker: string;
  /** The same for all attempts of one call. */
  readonly call: string;
  readonly json: string;
}

export type CallRef = readonly [instance: number, seq: number, call: string];

export interface CallStatus {
  /** The named queue in which its task waits. */
  readonly queue: string | null;
  readonly report: string | null;
  /** Why its report cannot be read. */
  readonly fault?: Error;
}

/** The tasks that no worker holds, that are in no named queue, and that agree in these. */
export interface TaskQueue {
  readonly definition: string;
  readonly activity: string;
  readonly crashes: number;
}

/** What one transaction did to one instance. Whatever it clears, removes or changes comes before what it adds. */
export interface InstanceWrite {
  /** The row as it was read; absent for a new instance. */
  readonly before: InstanceRow | undefined;
  readonly row: InstanceRow;
  readonly clearHistory: boolean;
  readonly history: readonly HistoryChunk[];
  readonly clearInbox: boolean;
  /** How many messages to delete from the front of the inbox. */
  readonly takenMessages?: number;
  /** Messages to append. */
  readonly inbox: readonly string[];
  /** `null` deletes a payload. */
  readonly payloads: readonly (readonly [PayloadName, string | null])[];
  /** Pages to write, each once. `null` deletes one. */
  readonly backlog?: readonly (readonly [page: number, events: string | null])[];
  readonly eventIds: readonly string[];
  readonly clearTasks: boolean;
  /** The `seq` of each task to delete, if it is there. None of them is among the `finishedTasks`. */
  readonly removedTasks: readonly number[];
  /** Each of these that is in a named queue, and has never been leased, leaves that and gets the `activity` `withdrawn`. */
  readonly withdrawnTasks?: readonly number[] | undefined;
  /** Where the store keeps outcomes, each of these `removedTasks` must be there, and have none. */
  readonly uncommittedTasks?: readonly number[] | undefined;
  /** Becomes the `definition` of all the tasks that it has so far, leased or not. */
  readonly taskDefinition: string | null | undefined;
  /** Those of named queues are added by the `QueueStep`. */
  readonly tasks: readonly Omit<TaskRow, 'instance'>[];
  /** The calls whose reports to delete. */
  readonly removedReports?: readonly string[] | 'all' | undefined;
  /** Each field once. */
  readonly terms?: readonly FieldWrite[] | undefined;
}

/** Some of the events that wait for an instance outside its history. */
export type BacklogPage = readonly [page: number, events: string];

/** What refers to blobs: a part of an instance, or another blob. `null` stands for all its parts, which must then be in ASCII. */
export interface BlobUser {
  readonly owner: string;
  readonly part: string | null;
}

/**
 * A blob is a large text whose id follows from its content. It is deleted by the commit that leaves it with no use, and
 * the uses whose `owner` is its id go with it. A past result is the user whose `owner` is its `firstRunId` and whose
 * `part` is its `id`, and is released when it is deleted.
 */
export interface BlobChanges {
  /** Those that give up the uses which they had before this commit. */
  readonly released: readonly BlobUser[];
  /** Each once, and each with a use. One that is there already stays as it is. */
  readonly added: readonly { readonly id: string; readonly text: string }[];
  /** Each blob must be there, or be added. A use that is there already stays. */
  readonly uses: readonly { readonly owner: string; readonly part: string; readonly id: string }[];
}

export interface WorkerRow {
  readonly id: string;
  /** JSON: the fingerprints of the definitions that it runs, and a sign for each `search`. */
  readonly definitions: string;
}

/** While it is held, the worker is alive. */
export interface Lease {
  /** Never fails. */
  release(): Promise<void>;
}

/** A definition that a worker has run. It is never changed or deleted. */
export interface DefinitionRow {
  readonly fingerprint: string;
  readonly workflow: string;
  readonly version: number;
  /** The store's own time of the first save. */
  readonly savedAt: number;
}

export interface NewDefinition extends Omit<DefinitionRow, 'savedAt'> {
  /** JSON: the text of its frozen file. */
  readonly content: string;
}

/** The result of an instance whose id another has taken, for whoever was still waiting for it. */
export interface PastResult {
  readonly id: string;
  readonly firstRunId: string;
  readonly result: string;
}

/** In milliseconds. A commit that adds past results deletes up to twice as many that are older. */
export const pastResultLifetime = 24 * 60 * 60 * 1000;

/** A call of a caller's own transaction. See outbox.ts. */
export interface NewCall {
  /** An instance's id, or a topic. */
  readonly target: string;
  /** It takes the id of a finished instance, which the transaction has reserved. */
  readonly isReserved: boolean;
  /** JSON that only the host reads. */
  readonly content: string;
}

export interface CommittedCall extends NewCall {
  /** In the order of the commits, and within one, of the calls. */
  readonly position: number;
  /** When its transaction committed. */
  readonly at: number;
}

/** Leases instances of these workflows that have no owner, or that the worker owns already. */
export interface InstanceClaim {
  readonly worker: string;
  readonly workflows: readonly string[];
  readonly dueBy: number;
  /** At most this many whose `wakeAt` is no later than `dueBy`, the earliest first. */
  readonly due: number;
  /** At most this many more that have a `readyAt`, the earliest first. */
  readonly ready: number;
}

/** Leases up to `limit` tasks from the head of a queue. */
export interface TaskClaim extends TaskQueue {
  readonly worker: string;
  readonly limit: number;
}

/**
 * Applied in this order, all or nothing. It is a `conflict` if a row in `unchanged`, `removed` or a write's `before` no
 * longer has that `key`, `runId` and `revision`; if an id or an event id that is added is there already; or where a
 * field below says "must".
 */
export interface Changes {
  /** The workers that this commit acts for. Each must be registered, and cannot be dismissed while it is under way. */
  readonly workers: readonly string[];
  /** Rows that were relied on, and are not written. */
  readonly unchanged: readonly InstanceRow[];
  /** At most one for each call. */
  readonly reports?: readonly Report[];
  /** Tasks to delete. Each must be there, and leased by that worker. */
  readonly finishedTasks: readonly (TaskId & { readonly worker: string })[];
  /** Tasks that lose their worker, where they are there and leased by that one, and get this count of crashes. */
  readonly releasedTasks: readonly (TaskId & { readonly worker: string; readonly crashes: number })[];
  /** Instances to delete, with their history, inbox, backlog, payloads, tasks, reports and terms. A write may then use the id again. */
  readonly removed: readonly InstanceRow[];
  /** The ids whose event ids are deleted. Those belong to an id, so that they can outlast an instance. */
  readonly clearEventIds: readonly string[];
  /** The ids whose past results are deleted. */
  readonly clearPastResults: readonly string[];
  readonly writes: readonly InstanceWrite[];
  /** One that is there already stays as it is. */
  readonly pastResults: readonly PastResult[];
  readonly blobs?: BlobChanges;
  readonly records?: RecordChanges | undefined;
  /** Calls to delete from the outbox. Each must be there. */
  readonly takenCalls?: readonly CommittedCall[];
  /** One that is there already stays as it is. */
  readonly register: readonly WorkerRow[];
  /** Deletes these workers' rows, and nothing else. */
  readonly dismiss: readonly string[];
  readonly marks: readonly (readonly [name: string, value: string])[];
  /** One whose fingerprint is saved already, even by a transaction that is still open, is passed over. */
  readonly definitions: readonly NewDefinition[];
  readonly queues?: QueueStep;
  /** Each row that is claimed gets that `owner`, the next `revision`, and neither `wakeAt` nor `readyAt`. */
  readonly instanceClaims: readonly InstanceClaim[];
  readonly taskClaims: readonly TaskClaim[];
  /** The id of the key with which all this is encrypted. It must not be retired. */
  readonly keyId?: string;
  /** To be called once each new row has its `key`, and before the texts that belong to those rows are looked at. */
  onRowKeys?(): void;
}

/** What a commit's claims got, as it left them. They see its writes, and pass over what another transaction has locked. */
export interface Claimed {
  /** For each claim. */
  readonly instances: readonly (readonly InstanceRow[])[];
  /** For each claim, in the order of the queue. */
  readonly tasks: readonly (readonly TaskRow[])[];
  /** With a `QueueStep`: those that it locked, and that exist. */
  readonly queues?: readonly QueueStatus[];
}

/**
 * - `optimistic`: it takes no lock before its commit, so it may be slow and hold up nobody. Each read sees what is
 *   committed at that moment.
 * - `locking`: a row that it returns stays locked until the end. An id that was not found is not locked.
 */
export type TransactionMode = 'optimistic' | 'locking';

/** The host never changes a row that it was given in place. Calls do not overlap. */
export interface Transaction {
  /** The store's time at the start, and from then on as of the last lock. It is never ahead of the store's clock. */
  readonly now: number;
  /**
   * The rows that exist, in any order. `known` gives the row that the host last saw; if its `key`, `runId` and
   * `revision` still hold, the store may return that very object.
   */
  rows(ids: readonly string[], known?: (id: string) => InstanceRow | undefined): Promise<InstanceRow[]>;
  children(parentId: string): Promise<InstanceRow[]>;
  /** For each key, the `events` of all its chunks, in order. */
  histories(keys: readonly number[]): Promise<string[][]>;
  /** For each key, its messages in order. */
  inboxes(keys: readonly number[]): Promise<string[][]>;
  payloads(keys: readonly number[], name: PayloadName): Promise<(string | undefined)[]>;
  hasEventIds(events: readonly (readonly [id: string, eventId: string])[]): Promise<boolean[]>;
  /** Only when `locking`. Rows whose `endedAt` is no later than `endedBy`. Passes over locked rows. */
  lockEnded(workflows: readonly string[], endedBy: number, limit: number): Promise<InstanceRow[]>;
  /** Only when `locking`. Waits for the commits that act for the worker, and holds back later ones. */
  lockWorker(id: string): Promise<WorkerRow | undefined>;
  /** A named value. When `locking`, the name is locked, even if it has no value yet. */
  lockMark(name: string): Promise<string | undefined>;
  /**
   * Resolves once durable, with the `key` of each new row set. Whether or not it fails, the transaction is over, and
   * after a `conflict` the same new rows may be given to another. Gives `undefined` if what it claimed is not known.
   */
  commit(changes: Changes): Promise<Claimed | undefined>;
  /** Never fails, and does nothing once the transaction is over. */
  rollback(): Promise<void>;
}

/** A queue that is not empty, and its first task's `position` and workflow. */
export interface QueueHead extends TaskQueue {
  readonly position: number;
  readonly workflow: string;
}

/** What a worker would find if it claimed now. */
export interface Poll {
  readonly now: number;
  /** The earliest `wakeAt` of the rows that no other worker owns. */
  readonly wakeAt: number | null;
  /** Whether any such row has a `readyAt`. */
  readonly ready: boolean;
  /** Of every workflow. The cost grows with their number, and not with their length. */
  readonly queues: readonly QueueHead[];
  readonly hasNamedQueues: boolean;
  /** Whether the outbox has any. */
  readonly hasCalls?: boolean;
}

export interface ListPosition {
  readonly createdAt: number;
  readonly key: number;
}

export interface StoredInstance extends Record<PayloadName, string | undefined> {
  readonly row: InstanceRow;
}

export type Revision = Pick<InstanceRow, 'id' | 'key' | 'runId' | 'revision'>;

export interface StoredResult extends Pick<InstanceRow, 'id' | 'key' | 'workflow' | 'runId' | 'details'> {
  readonly result: string | undefined;
}

/**
 * Reads take no lock, and see only what was committed. Every failure is a `StoreError`. A read with `mostBytes` ends
 * with the chunk, message or row that brings the UTF-8 of their JSON (of a row, its `details`) to that many.
 */
export interface Store {
  /** Set by the layer that encrypts. Then wfc's own log lines and spans quote no data. */
  readonly isEncrypted?: true;
  /** With an outbox: this store, but its reads of instances first have the calls applied that they would miss. */
  readingThrough?(apply: (ids: readonly string[]) => Promise<void>): Store;
  /** A host has one transaction open at a time. */
  begin(mode: TransactionMode): Promise<Transaction>;
  poll(worker: string, workflows: readonly string[]): Promise<Poll>;
  find(id: string): Promise<InstanceRow | undefined>;
  /** The row and its payloads, as of one moment. */
  read(id: string): Promise<StoredInstance | undefined>;
  /** The `result` payload of each of these instances that exists. */
  results(ids: readonly string[]): Promise<StoredResult[]>;
  /** Of those that exist, in any order. */
  revisions(ids: readonly string[]): Promise<Revision[]>;
  pastResult(id: string, firstRunId: string): Promise<string | undefined>;
  /** The chunks that hold the events from `fromSeq` to `toSeq`, in order. */
  history(key: number, fromSeq: number, toSeq: number, mostBytes?: number): Promise<HistoryChunk[]>;
  /** In order, after the first `skip`. */
  inbox(key: number, limit: number, mostBytes?: number, skip?: number): Promise<string[]>;
  /** The first `limit` pages from number `from` on, in order. */
  backlog(key: number, from: number, limit: number): Promise<BacklogPage[]>;
  records(query: RecordQuery): Promise<RecordRow[]>;
  /** For each id, its text if it is there. */
  blobs(ids: readonly string[]): Promise<(string | undefined)[]>;
  hasBlobs(ids: readonly string[]): Promise<boolean[]>;
  /** By `createdAt` and then `key`, both falling, from just after `after`. Its cost must not grow with the store. */
  list(filter: StoreFilter, after: ListPosition | undefined, limit: number, mostBytes?: number): Promise<InstanceRow[]>;
  /** Its cost grows with the matches of the filter's rarest condition. */
  countOf(filter: TermFilter): Promise<number>;
  /** Leaves out counts of zero. Its cost must not grow with the store. */
  count(): Promise<InstanceCount[]>;
  /**
   * Keeps the worker alive in the eyes of every store on this database, even while the event loop is blocked. It ends
   * with `release` or `close`, when the process or its machine goes, or when the whole process stands still for long.
   * It does not keep the process running.
   */
  lease(worker: string): Promise<Lease>;
  /** The registered workers. The host asks every second, and a store may need several such looks to give one up. */
  workers(): Promise<(WorkerRow & { readonly isAlive: boolean })[]>;
  /** The ids of the instances that a worker owns. */
  owned(worker: string): Promise<string[]>;
  /** The tasks that a worker has leased. It is seldom asked, and may read every task. */
  leasedTasks(worker: string): Promise<TaskRow[]>;
  /** For each task, whether it is there and that worker has leased it. */
  holdsTasks(worker: string, tasks: readonly TaskId[]): Promise<boolean[]>;
  /** The ids of the instances of the queue's first `limit` tasks, each once. */
  waitingIn(queue: TaskQueue, limit: number): Promise<string[]>;
  /** The same for some of the tasks of one kind in a named queue. */
  waitingOfKind(queue: string, kind: TaskKind, limit: number): Promise<string[]>;
  /** Its cost grows with the number of queues and kinds, and not with their length. */
  namedQueues(): Promise<QueuesNow>;
  /** Leaves out counts of zero. It reads an index entry for each task that waits. */
  queueCounts(): Promise<QueueCount[]>;
  calls(calls: readonly CallRef[]): Promise<CallStatus[]>;
  /** Those of these `fingerprints` that are saved, or else all, in any order. */
  definitions(fingerprints?: readonly string[]): Promise<DefinitionRow[]>;
  definitionContent(fingerprint: string): Promise<string | undefined>;
  /** Absent where transactional activities cannot run. */
  activityTransactions?(): Promise<ActivityTransactions>;
  /** Rolls back those that a dismissed worker has left open. Never fails. */
  endTransactionsOf?(worker: string): Promise<void>;
  /**
   * Calls back soon after another connection has committed changes that `concernOthers`; more often does no harm. The host
   * also looks by itself every second. With `all`, also after any that `mayShow`. Gives a function that stops watching.
   */
  watch(onChange: () => void, changes?: 'all'): () => void;
  close(): Promise<void>;
}

/** Whether another process may be waiting for these changes: to take work, to set its alarm, or for a result. */
export function concernOthers({ writes, removed, releasedTasks, dismiss, queues, records }: Changes): boolean {
  if (queues || records?.changed.length) return true;
  return removed.length + releasedTasks.length + dismiss.length > 0 || writes.some(concernsOthers);
}

/** Whether these changes may alter what `describe()` gives. */
export function mayShow({ writes, removed, reports, queues }: Changes): boolean {
  return writes.length + removed.length + (reports?.length ?? 0) > 0 || queues !== undefined;
}

function concernsOthers({ before, row, tasks, taskDefinition, withdrawnTasks }: InstanceWrite): boolean {
  const wakesSooner = row.wakeAt !== null && row.wakeAt < (before?.wakeAt ?? Number.POSITIVE_INFINITY);
  const isReleased = row.wakeAt !== null && row.owner === null && before?.owner != null;
  const queuesTasks = typeof taskDefinition === 'string' || tasks.some(({ worker }) => worker === null);
  return (
    wakesSooner ||
    isReleased ||
    queuesTasks ||
    withdrawnTasks !== undefined ||
    row.readyAt !== null ||
    row.endedAt !== null
  );
}
