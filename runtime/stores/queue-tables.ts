/**
 * What a store keeps for the queues that a project declares. The rules are the host's: it gives a commit a `QueueStep`,
 * which reads and writes these tables after the commit's other writes, and under a lock on each queue that it touches.
 */

/** The tasks that the same workers can run. */
export interface TaskKind {
  readonly workflow: string;
  readonly definition: string;
  readonly activity: string;
  readonly crashes: number;
}

/** Where a task waits. It is in the lane of its `key`, and with a `loan` in that lane too. Both are ids of records. */
export interface Place {
  readonly queue: string;
  readonly key: string;
  readonly loan: string | null;
  readonly priority: number;
}

export interface Loan extends Pick<Place, 'queue' | 'loan'> {
  readonly key: string | null;
}

export interface QueuedTask extends Place {
  readonly instance: number;
  readonly seq: number;
  readonly definition: string | null;
  readonly activity: string;
  readonly crashes: number;
  /** It may have had its effect, so it cannot be withdrawn. */
  readonly wasLeased: boolean;
  readonly position: number;
  /** When it was queued. */
  readonly since: number;
  /** After this a timeout cancels it, which its instance may hear of late. A release clears it, since the call has begun. */
  readonly deadline: number | null;
  readonly worker: string | null;
  readonly body: string;
}

/** A task that no worker holds and that is not paused. The higher `priority` goes first, then the lower `position`. */
export type WaitingTask = Pick<QueuedTask, 'instance' | 'seq' | 'key' | 'priority' | 'position' | 'deadline'>;

export type LeasedTask = Pick<QueuedTask, 'body' | 'wasLeased'>;

/** A lane from which a task may start. The higher `priority` goes first, then the lower `turn`. */
export interface LaneRow extends TaskKind {
  readonly record: string;
  readonly priority: number;
  readonly turn: number;
}

export interface QueueRecord {
  readonly id: string;
  /** JSON that only the host reads. `null` deletes the record, which a key's never is while a task of it waits. */
  readonly state: string | null;
  readonly wakeAt: number | null;
}

export interface QueueStatus {
  readonly name: string;
  /** JSON that only the host reads. */
  readonly state: string;
  /** The first lane of each kind. */
  readonly heads: readonly LaneRow[];
  /** The earliest and the latest `wakeAt` of its records. */
  readonly firstWake: number | null;
  readonly lastWake: number | null;
}

export interface QueuesNow {
  readonly now: number;
  readonly queues: readonly QueueStatus[];
}

export interface QueueCount {
  readonly queue: string;
  readonly waiting: number;
  /** The earliest of them. */
  readonly since: number;
}

export interface LaneQuery {
  readonly kind: TaskKind;
  readonly record: string;
  readonly isLoan: boolean;
  readonly limit: number;
}

/** Applied in this order. */
export interface QueueWrite {
  readonly name: string;
  /** `undefined` leaves the queue's row as it is, and `null` deletes it. */
  readonly state: string | null | undefined;
  readonly records: readonly QueueRecord[];
  readonly removedLanes: readonly LaneRow[];
  readonly addedLanes: readonly LaneRow[];
  readonly tasks: readonly QueuedTask[];
}

type TaskRef = Pick<QueuedTask, 'instance' | 'seq'>;

/** At once, or later, as the store's driver has it. */
export type Answer<Value> = Value | Promise<Value>;

export interface QueueTables {
  /** For the instance's tasks in that queue: those of the key, or with `null` all. */
  setLoan(instance: number, loan: Loan): void;
  /** Of these instances' tasks and these tasks, where those wait that do. `priority` is the highest in each lane. */
  places(instances: readonly number[], tasks: readonly TaskRef[]): Answer<(Place & TaskKind)[]>;
  /** Before `lock`: these records are about to be read. For a store that saves a round trip by reading them with it. */
  expectRecords?(queue: string, ids: readonly string[]): void;
  /** Called once, before all that follows, with the names in order. Gives those that exist, and the time of the lock. */
  lock(names: readonly string[]): Answer<QueuesNow>;
  /** For each id, its record if it has one. */
  records(queue: string, ids: readonly string[]): Answer<(QueueRecord | undefined)[]>;
  /** The ids of records whose `wakeAt` is no later than `by`, the earliest first, or later than `beyond`. */
  dueRecords(queue: string, by: number, beyond: number, limit: number): Answer<string[]>;
  /** Makes all of them due. */
  wakeRecords(queue: string): void;
  /** The first lanes of each kind. */
  lanes(queue: string, kinds: readonly TaskKind[], limit: number): Answer<LaneRow[][]>;
  /** The first tasks of each lane. */
  waiting(queue: string, lanes: readonly LaneQuery[]): Answer<WaitingTask[][]>;
  /** Gives `undefined` for a task that another transaction has locked or changed. */
  lease(worker: string, tasks: readonly TaskRef[]): Answer<(LeasedTask | undefined)[]>;
  /** Nothing is read of that queue afterwards. */
  write(write: QueueWrite): void;
}

/** It yields each `Answer`, and is given its value. */
export type Steps<Result = void> = Generator<unknown, Result, unknown>;

/** It may be run more than once, and only the last run counts. */
export type QueueStep = (tables: QueueTables) => Steps;

export function* read<Value>(answer: Answer<Value>): Steps<Value> {
  return (yield answer) as Value;
}

/** For tables that answer at once. */
export function runAtOnce(steps: Steps): void {
  for (let next = steps.next(); !next.done; ) next = steps.next(next.value);
}
