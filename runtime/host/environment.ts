import type { Clock } from '../activities/clock.js';
import type { PurgeLog } from '../activities/purge-log.js';
import type { RequestAnswer } from '../client/engine.js';
import type { RecordedEvent } from '../core/history.js';
import type { DueTimer } from '../core/timer-queue.js';
import type { Limits } from '../data/limits.js';
import type { Search } from '../data/search.js';
import type { Store } from '../stores/store.js';
import type { Execution, ExecutionOptions } from '../workflow/execution.js';
import type { Workflow } from '../workflow/program.js';
import type { Blobs } from './blobs/blobs.js';
import type { BacklogCache } from './instance/backlog.js';
import type { Platform } from './platform.js';
import type { ResultWaiters } from './reads/result-waiters.js';
import type { Scope } from './reads/scope.js';
import type { Watchers } from './reads/watch.js';

export interface ObservedRun {
  readonly id: string;
  readonly workflow: string;
  readonly runId: string;
}

/** Told of what this engine has committed. It hears of each event before anything that was decided later is done. */
export interface Observer {
  event?(run: ObservedRun, event: RecordedEvent): void;
  log?(run: ObservedRun, text: string): void;
}

/** Decides when workflows' timers fire. */
export interface Timers {
  /** What wake-ups, schedules and `attemptTimeout`s are set on. */
  readonly clock: Clock;
  /** The workflows' time, given the store's. */
  now(storeTime: number): number;
  isDue(runId: string, timer: DueTimer, now: number): boolean;
}

/** What a worker asks of a run that is in memory. */
export type LiveExecution = Pick<
  Execution,
  | 'apply'
  | 'awaiting'
  | 'cancelledCall'
  | 'cleanUpSteps'
  | 'cursor'
  | 'deadlineOf'
  | 'heldValues'
  | 'holds'
  | 'input'
  | 'isAdoptable'
  | 'isFailed'
  | 'isPaused'
  | 'knownWithdrawals'
  | 'nextTimer'
  | 'now'
  | 'runningActivities'
  | 'snapshot'
  | 'unread'
  | 'waitingSteps'
>;

/** An execution that a worker has just made, and the history that it has replayed. */
export interface NewExecution {
  readonly workflow: Workflow;
  readonly execution: Execution;
  /** Absent if it was too large to hold. */
  readonly history: readonly RecordedEvent[] | undefined;
  readonly limits: Limits;
  readonly options: ExecutionOptions;
}

/** What a test or a simulation may supply, beside the store. */
export interface Ports {
  readonly platform: Platform;
  readonly timers: Timers;
  /** Makes the ids of runs, from which `uuid()`, `random()` and the ids of children follow. */
  newRunId(): string;
  /** Gives what is to take the run's turns. */
  wrapExecution(made: NewExecution): LiveExecution;
}

/** What the parts of one host share. */
export interface Environment extends Ports {
  readonly store: Store;
  readonly blobs: Blobs;
  readonly backlogs: BacklogCache;
  readonly limits: Limits;
  readonly observers: Set<Observer>;
  readonly results: ResultWaiters;
  /** By workflow, as its callers and workers in this engine last declared it. */
  readonly searches: Map<string, Search | undefined>;
  readonly purges: PurgeLog;
  /** The callers of `ask()`, once there has been one. */
  askers?: { settle(id: string, requestId: string, answer: RequestAnswer): void };
  /** Set by the first `watch()`. */
  watchers?: Watchers;
  /** Set where workers may advance only some instances. */
  scope?: Scope;
}
