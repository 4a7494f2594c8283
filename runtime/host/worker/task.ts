import type { RunningActivity } from '../../activities/call-activity.js';
import type { ActivityOutcome, ActivityScheduled, Stamped } from '../../core/history.js';
import type { Place, QueuedTask } from '../../stores/queue-tables.js';
import type { TaskId } from '../../stores/store.js';
import type { Workflow } from '../../workflow/program.js';
import type { QueueEntry, TraceLink } from '../instance/details.js';
import type { Instance } from '../instance/instance.js';

/** The run that a task belongs to. */
export interface Caller {
  readonly id: string;
  readonly runId: string;
  readonly startedAs?: string | undefined;
  readonly trace?: TraceLink | undefined;
}

/** All that a worker needs to run a task. This shape is stored. */
export type TaskBody = readonly [caller: Caller, scheduled: Stamped<ActivityScheduled>];

/** A caller, and the same as JSON. */
export interface EncodedCaller {
  readonly caller: Caller;
  readonly json: string;
}

/** An attempt that has been scheduled in this batch. */
export interface NewTask {
  readonly from: EncodedCaller;
  readonly workflow: Workflow;
  readonly scheduled: Stamped<ActivityScheduled>;
  /** `scheduled` as stored text. */
  readonly json: string;
  /** Its place among all that is done after the commit. */
  readonly order: number;
  /** How many tasks its run had open with it. */
  readonly rank: number;
  /** Set if it is for a named queue. */
  readonly place: Place | undefined;
  /** For such a task, see `QueuedTask`. */
  readonly deadline: number | null;
  /** Set if this worker is to start it at once. See `Task`. */
  slotSince: number | undefined;
  position: number;
}

/** A slot of a named queue, and the task that has started in it. */
export interface QueueSlot {
  readonly queue: string;
  readonly name: string;
  readonly isRated: boolean;
  task: Task | undefined;
}

/** What it takes to store a task again. */
export type Stored = Pick<QueuedTask, 'body' | 'wasLeased' | 'deadline'>;

/** A task that has a slot of this worker. */
export interface Task extends TaskId {
  readonly caller: Caller;
  readonly workflow: Workflow;
  readonly scheduled: Stamped<ActivityScheduled>;
  readonly crashes: number;
  /** What its share of the worker's slots is counted under: its activity, or its named queue. */
  readonly pool: string;
  readonly queueSlot: QueueSlot | undefined;
  /** Only for one that was read from the store, and so may be from an earlier build. */
  readonly stored: Stored | undefined;
  readonly startedAt: number;
  /** Since when its instance has had the slot, which each step may pass on to the next. */
  readonly slotSince: number;
  /** False once nothing waits for its result. */
  isLeased: boolean;
  running: RunningActivity | undefined;
  outcome: ActivityOutcome | undefined;
  /** By the clock of the timers. */
  finishedAt: number;
  /** Set if it was not run, since a deploy has given it another queue or key. Its `outcome` then means nothing. */
  movesTo: QueueEntry | undefined;
}

/** For a task that was withdrawn from its queue. */
export const neverStarted: ActivityOutcome = {
  type: 'ActivityFailed',
  error: { name: 'ActivityFailed', message: 'It was cancelled while it waited in its queue', data: null },
  permanent: true,
};

/** For a transactional call that was cancelled in time. */
export const notCommitted: ActivityOutcome = {
  type: 'ActivityFailed',
  error: { name: 'ActivityFailed', message: 'It was cancelled, and has committed nothing', data: null },
  permanent: true,
};

/** See `TaskRow.outcome`. */
export type StoredOutcome = readonly [at: number, outcome: ActivityOutcome];

export function callerOf({ row, details }: Instance): EncodedCaller {
  const caller = { id: row.id, runId: row.runId, startedAs: details.startedAs, trace: details.trace };
  return { caller, json: JSON.stringify(caller) };
}

export function bodyOf({ from, json }: NewTask): string {
  return `[${from.json},${json}]`;
}
