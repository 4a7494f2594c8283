/**
 * A run's history is a list of turns. A turn is one input, from outside, and the decisions that the workflow made on
 * it. These shapes are stored, so a later release may add to them but never change them.
 *
 * `step` is a step's id. `key` names one operation of the run: the id, then `[n]` for each loop and `@n` for each
 * retried block around it, then `:purpose` for the timer of a timeout or a retry. Times are milliseconds since 1970.
 */
import type { Json } from '../data/json.js';
import type { ErrorRecord } from '../data/status.js';

export interface WorkflowStarted {
  readonly type: 'WorkflowStarted';
  readonly workflow: string;
  readonly version: number;
  readonly instanceId: string;
  /** Unique to this run, and the source of its child ids, idempotency keys, `uuid()` and `random()`. */
  readonly runId: string;
  readonly input: Json;
  /** This many `EventRaised` inputs follow at once, and the first step runs after the last of them. */
  readonly earlyEvents?: number;
}

export interface EventRaised {
  readonly type: 'EventRaised';
  readonly name: string;
  readonly data: Json;
  /** When it was raised, which decides whether it beats a deadline. */
  readonly raisedAt: number;
  /** The input of the instance to start if this one ends with the event unread. */
  readonly orStart?: { readonly input: Json; readonly eventId?: string };
}

/** An error before the core has said in which step it was raised. A child's error keeps the step that it has. */
export type ReportedError = Omit<ErrorRecord, 'step'> & { readonly step?: string };

export type ActivityOutcome =
  | { readonly type: 'ActivityCompleted'; readonly output: Json }
  | {
      readonly type: 'ActivityFailed';
      readonly error: ReportedError;
      /** No retry policy repeats it. */
      readonly permanent?: true;
      /** The next attempt waits at least this many milliseconds. */
      readonly retryAfter?: number;
    };

/** The answer to a decision with the same key. The core ignores one that nothing waits for. */
export type Answer = { readonly key: string } & (
  | (ActivityOutcome & { readonly attempt: number })
  | { readonly type: 'TimerFired' }
  | { readonly type: 'ChildDetached' }
  | { readonly type: 'ChildCompleted'; readonly output: Json }
  | { readonly type: 'ChildFailed'; readonly error: ReportedError }
  | { readonly type: 'EventSent' }
  | { readonly type: 'SendFailed'; readonly error: ReportedError }
);

export type Input =
  | WorkflowStarted
  | EventRaised
  | Answer
  | { readonly type: 'CancelRequested'; readonly reason?: string }
  | { readonly type: 'Retried' };

interface OfStep {
  readonly step: string;
  readonly key: string;
}

export interface ActivityScheduled extends OfStep {
  readonly type: 'ActivityScheduled';
  readonly activity: string;
  readonly input: Json;
  readonly attempt: number;
  /** Milliseconds from the moment that the function is called. Whoever calls it enforces this. */
  readonly attemptTimeout?: number;
}

/** A timer that is skipped was already due, and is recorded only so that replay need not compute it again. */
export interface TimerSet extends OfStep {
  readonly type: 'TimerStarted' | 'TimerSkipped';
  readonly purpose: 'sleep' | 'timeout' | 'retry';
  readonly until: number;
}

/** Answered by `ChildCompleted` or `ChildFailed`; with `detach`, at once by `ChildDetached` or `ChildFailed`. */
export interface ChildScheduled extends OfStep {
  readonly type: 'ChildScheduled';
  readonly workflow: string;
  readonly id: string;
  readonly input: Json;
  readonly detach?: true;
}

/** Answered at once by `EventSent` or `SendFailed`. */
export interface SendScheduled extends OfStep {
  readonly type: 'SendScheduled';
  readonly workflow: string;
  readonly to: string;
  readonly name: string;
  readonly data: Json;
  readonly orStart?: { readonly input: Json };
}

/**
 * How `retry()` takes a failed run on: by repeating its failed undos, or from just before the input numbered `seq`.
 * With `repeat`, that input was the failure itself, and its operation is done again.
 */
export type RetryPoint = 'undos' | { readonly seq: number; readonly repeat: boolean };

export type Ending =
  | { readonly type: 'WorkflowCompleted'; readonly output: Json }
  | { readonly type: 'WorkflowFailed'; readonly error: ErrorRecord; readonly retry?: RetryPoint }
  | { readonly type: 'WorkflowCancelled'; readonly reason?: string }
  | { readonly type: 'WorkflowContinued'; readonly input: Json };

/** Replay must arrive at the same decisions, by type and key, in the same order. `event` is an `EventRaised`'s `seq`. */
export type Decision =
  | ActivityScheduled
  | TimerSet
  | ChildScheduled
  | SendScheduled
  | (OfStep & { readonly type: 'ActivityAbandoned' | 'TimerCancelled' })
  | (OfStep & { readonly type: 'ChildCancelRequested'; readonly id: string })
  | (OfStep & { readonly type: 'WaitStarted'; readonly names: readonly string[] })
  | (OfStep & { readonly type: 'EventTaken'; readonly name: string; readonly event: number })
  | (OfStep & { readonly type: 'EventsDiscarded'; readonly events: readonly number[] })
  | (OfStep & { readonly type: 'UndoStarted' | 'UndoCompleted' })
  | (OfStep & { readonly type: 'UndoFailed'; readonly error: ErrorRecord })
  | { readonly type: 'EventHandled'; readonly name: string; readonly event: number }
  | { readonly type: 'PatchApplied'; readonly key: string }
  | Ending;

/** For whoever reads the history. Replay passes over these, so an engine may add its own between turns. */
export type Note =
  | { readonly type: 'StageSet'; readonly stage: string }
  | { readonly type: 'PatchSkipped'; readonly key: string }
  | { readonly type: 'CleanUpFailed'; readonly step: string; readonly error: ErrorRecord }
  | { readonly type: 'Suspended' | 'Resumed' }
  | { readonly type: 'WorkflowTerminated'; readonly reason?: string };

/** An event's place in its run, counted from 1, and when it was recorded. */
export interface Stamp {
  readonly seq: number;
  readonly at: number;
}

export type Stamped<Event> = Event & Stamp & { readonly step?: string };

export type RecordedEvent = Stamped<Input | Decision | Note>;
