/**
 * The database under the host. A store keeps rows and knows nothing of workflows: the host locks what it needs, works
 * in memory, and hands back all that it changed in one `commit`.
 *
 * Ids hold no control character or lone surrogate, and all other text arrives as JSON, so any column can hold it.
 * Times are whole milliseconds since 1970.
 */
import type { InstanceCount, ListFilter } from '../client/engine.js';
import type { Status } from '../data/status.js';

export interface InstanceRow {
  /** Given by `commit` when it inserts the row, and 0 until then. It orders the rows of one `createdAt`. */
  key: number;
  /** Rises with every write to the row, a dismissal included. */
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
  /** From when there is something to apply: a timer, or the inbox. */
  wakeAt: number | null;
  /** The worker that holds its activities. No other may give it a turn. */
  owner: string | null;
  /** Since when it has had activities that no worker holds. */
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

/** What one transaction did to one instance. Each `clear…` comes before what is added. */
export interface InstanceWrite {
  /** The row as it was locked; absent for a new instance. */
  readonly before: InstanceRow | undefined;
  readonly row: InstanceRow;
  readonly clearHistory: boolean;
  readonly history: readonly HistoryChunk[];
  readonly clearInbox: boolean;
  /** Messages to append. */
  readonly inbox: readonly string[];
  /** `null` deletes a payload. */
  readonly payloads: readonly (readonly [PayloadName, string | null])[];
  /** Never one that the row's id has already. */
  readonly eventIds: readonly string[];
}

export interface WorkerRow {
  readonly id: string;
  /** Names the process, so that a neighbour can tell whether it is still there. */
  readonly process: string;
  /** The store's own time of the last `renew`. */
  readonly seenAt: number;
  /** JSON: the attempts that it had begun. */
  readonly running: string;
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

/** Applied in this order, all or nothing. */
export interface Changes {
  /** Instances to delete, with their history, inbox and payloads. A write may then use the id again. */
  readonly removed: readonly InstanceRow[];
  /** The ids whose event ids are deleted. Those belong to an id, so that they can outlast an instance. */
  readonly clearEventIds: readonly string[];
  /** The ids whose past results are deleted. */
  readonly clearPastResults: readonly string[];
  readonly writes: readonly InstanceWrite[];
  /** One that is there already stays as it is. */
  readonly pastResults: readonly PastResult[];
  /** Inserts or updates these workers, as seen now. Without `running`, that stays as it is, or starts as `[]`. */
  readonly renew: readonly { readonly id: string; readonly process: string; readonly running?: string }[];
  /** Deletes these workers. Each row that one owned gets no owner, the next revision, and `readyAt` = `updatedAt`. */
  readonly dismiss: readonly string[];
  readonly marks: readonly (readonly [name: string, value: string])[];
  /** One whose fingerprint is saved already, even by a transaction that is still open, is passed over. */
  readonly definitions: readonly NewDefinition[];
}

/** Which rows a worker may take. */
export interface Claimant {
  readonly worker: string;
  readonly workflows: readonly string[];
}

export interface Claim extends Claimant {
  /** Rows whose `wakeAt` is no later than this, by default the store's time, and that no other worker owns. */
  readonly dueBy?: number | undefined;
  /** At most this many such rows, the earliest `wakeAt` first. */
  readonly due: number;
  /** At most this many rows that have a `readyAt`, the earliest first. */
  readonly ready: number;
}

/**
 * A row that is returned stays locked until the end, and the host never changes it in place. An id that was not found
 * is not locked: if another transaction inserts it first, `commit` fails with a `conflict`. Calls do not overlap.
 */
export interface Transaction {
  /** The store's time, read after the last lock was taken. It has a meaning only after a `lock` or a `claim`. */
  readonly now: number;
  /**
   * The rows that exist, in any order. `known` gives the row that the host last saw; if its `key`, `runId` and
   * `revision` still hold, the store may return that very object.
   */
  lock(ids: readonly string[], known?: (id: string) => InstanceRow | undefined): Promise<InstanceRow[]>;
  /** Passes over rows that another transaction has locked. A row may be returned twice. */
  claim(claim: Claim): Promise<InstanceRow[]>;
  lockChildren(parentId: string): Promise<InstanceRow[]>;
  /** Rows whose `endedAt` is no later than `endedBy`. Passes over locked rows. */
  claimEnded(workflows: readonly string[], endedBy: number, limit: number): Promise<InstanceRow[]>;
  lockWorker(id: string): Promise<WorkerRow | undefined>;
  /** A named value. The name is locked even if it has no value yet. */
  lockMark(name: string): Promise<string | undefined>;
  /** For each key, the `events` of all its chunks, in order. */
  histories(keys: readonly number[]): Promise<string[][]>;
  /** For each key, its messages in order. */
  inboxes(keys: readonly number[]): Promise<string[][]>;
  payloads(keys: readonly number[], name: PayloadName): Promise<(string | undefined)[]>;
  hasEventIds(events: readonly (readonly [id: string, eventId: string])[]): Promise<boolean[]>;
  /** Resolves once durable, with the `key` of each new row set. Whether or not it fails, the transaction is over. */
  commit(changes: Changes): Promise<void>;
  /** Never fails, and does nothing once the transaction is over. */
  rollback(): Promise<void>;
}

/** What a worker would find if it claimed now. */
export interface Outlook {
  readonly now: number;
  /** The earliest `wakeAt` of the rows that no other worker owns. */
  readonly wakeAt: number | null;
  /** Whether any row has a `readyAt`. */
  readonly ready: boolean;
}

export interface ListPosition {
  readonly createdAt: number;
  readonly key: number;
}

export interface StoredInstance extends Record<PayloadName, string | undefined> {
  readonly row: InstanceRow;
}

export interface StoredResult extends Pick<InstanceRow, 'id' | 'workflow' | 'runId' | 'details'> {
  readonly result: string | undefined;
}

/**
 * Reads take no lock, and see only what was committed. Every failure is a `StoreError`. A read with `mostBytes` ends
 * with the chunk, message or row that brings the UTF-8 of their JSON (of a row, its `details`) to that many.
 */
export interface Store {
  /** A host has one transaction open at a time. */
  begin(): Promise<Transaction>;
  outlook(claimant: Claimant): Promise<Outlook>;
  find(id: string): Promise<InstanceRow | undefined>;
  /** The row and its payloads, as of one moment. */
  read(id: string): Promise<StoredInstance | undefined>;
  /** The `result` payload of each of these instances that exists. */
  results(ids: readonly string[]): Promise<StoredResult[]>;
  pastResult(id: string, firstRunId: string): Promise<string | undefined>;
  /** The chunks that hold the events from `fromSeq` to `toSeq`, in order. */
  history(key: number, fromSeq: number, toSeq: number, mostBytes?: number): Promise<HistoryChunk[]>;
  /** In order, after the first `skip`. */
  inbox(key: number, limit: number, mostBytes?: number, skip?: number): Promise<string[]>;
  /** By `createdAt` and then `key`, both falling, from just after `after`. Its cost must not grow with the store. */
  list(filter: ListFilter, after: ListPosition | undefined, limit: number, mostBytes?: number): Promise<InstanceRow[]>;
  /** Leaves out counts of zero. Its cost must not grow with the store. */
  count(): Promise<InstanceCount[]>;
  /** With the store's time. */
  workers(): Promise<{ now: number; workers: WorkerRow[] }>;
  /** The ids of the instances that a worker owns. */
  owned(worker: string): Promise<string[]>;
  /** Those of these `fingerprints` that are saved, or else all, in any order. */
  definitions(fingerprints?: readonly string[]): Promise<DefinitionRow[]>;
  definitionContent(fingerprint: string): Promise<string | undefined>;
  /**
   * Calls back soon after another connection has committed a write that `isNews`; more often does no harm. The host
   * also looks by itself every second. Gives a function that stops watching.
   */
  watch(onChange: () => void): () => void;
  close(): Promise<void>;
}

/** Whether another process may be waiting for this write: to take work, to set its alarm, or for a result. */
export function isNews({ before, row }: InstanceWrite): boolean {
  const wakesSooner = row.wakeAt !== null && row.wakeAt < (before?.wakeAt ?? Number.POSITIVE_INFINITY);
  const isReleased = row.wakeAt !== null && row.owner === null && before?.owner != null;
  return wakesSooner || isReleased || row.readyAt !== null || row.endedAt !== null;
}
