/**
 * A run's history is a list of turns. A turn is one input, from outside, and the decisions that the workflow made on
 * it. These shapes are stored, so a later release may add to them but never change them.
 *
 * `step` is a step's id. `key` names one operation of the run: the id, then `[n]` for each loop and `@n` for each
 * retried block around it, `@redo` and a count once `retry()` has had it done again, then `:purpose` for a timer that is not
 * a `sleep`'s. Times are milliseconds since 1970.
 *
 * The turns before a run's first fingerprint are of format 1, and replay by its rules: see `Journal.isFormat1`.
 */
import type { Path } from '../data/difference.js';
import type { Json } from '../data/json.js';
import type { ErrorRecord } from '../data/status.js';
import type { RetryPlan } from './retry-plan.js';

/** The definition that a run is on from here. */
export interface OnDefinition {
  readonly fingerprint: string;
  /** Only with the run's first fingerprint: the steps but calls that had a `retry` then. */
  readonly retried?: readonly string[];
}

/** What a run has from the one that started it: see `lineage.ts`. A number is left out at 0. */
export interface Lineage {
  /** How many instances stand above this one. */
  readonly depth?: number;
  /** How many runs just before this one took no durable step. */
  readonly emptyRuns?: number;
  /** An earlier run of this instance waited for something. */
  readonly hasWaited?: true;
}

/** Who made the call that led to an event. */
interface Called {
  readonly by?: string;
}

/** What came before a run's first event, which alone has these. */
export interface Origin extends Called {
  /** Only where the run ended before it began, so that `by` is who ended it. */
  readonly startedBy?: string;
  /** The id to which a restart has moved the earlier run. */
  readonly restartOf?: string;
  /** Each `at` is an ISO time. */
  readonly earlyCalls?: readonly { readonly call: 'suspend' | 'resume'; readonly by: string; readonly at: string }[];
}

export interface WorkflowStarted extends Partial<OnDefinition>, Lineage, Origin {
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

/** What makes an event a request. */
export interface RequestHeader {
  readonly id: string;
  /** No later turn takes it. */
  readonly until?: number;
  /** The clock was set back, so that `Withdrawn.until` had passed it already, and says nothing of it. */
  readonly isListed?: true;
}

/** The requests that are not to be taken any more: those that lasted no longer than `until`, and those with these ids. */
export interface Withdrawn {
  /** Rises with each withdrawal. */
  readonly serial: number;
  readonly until?: number | undefined;
  readonly ids?: readonly string[] | undefined;
}

export interface EventRaised extends Called {
  readonly type: 'EventRaised';
  readonly name: string;
  readonly data: Json;
  /** When it was raised, which decides whether it beats a deadline. */
  readonly raisedAt: number;
  /** The input of the instance to start if this one ends with the event unread. */
  readonly orStart?: Lineage & { readonly input: Json; readonly eventId?: string };
  readonly request?: RequestHeader;
  /** It is no input, but was brought in by the turn in which it stands: see `event-backlog.ts`. */
  readonly place?: number;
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
      /** No answer came, so the call may have had its effect. */
      readonly inDoubt?: true;
    };

/** The answer to a decision with the same key. The core ignores one that nothing waits for. */
export type Answer = { readonly key: string } & (
  | (ActivityOutcome & { readonly attempt: number })
  | { readonly type: 'OutputSupplied'; readonly output: Json; readonly by?: string | undefined }
  | { readonly type: 'TimerFired' }
  | { readonly type: 'ChildDetached' }
  | { readonly type: 'ChildCompleted'; readonly output: Json }
  /** With `isOwn`, the error did not come of cancelling the child. */
  | { readonly type: 'ChildFailed'; readonly error: ReportedError; readonly isOwn?: true }
  | { readonly type: 'EventSent' | 'NothingKept' }
  | { readonly type: 'SendFailed' | 'AskFailed'; readonly error: ReportedError }
  | { readonly type: 'AskAnswered'; readonly output: Json }
  | ({ readonly type: 'EventPublished'; readonly eventKey: string } & Pick<
      EventRaised,
      'name' | 'data' | 'raisedAt' | 'by'
    >)
);

export interface CancelRequested extends Called {
  readonly type: 'CancelRequested';
  readonly reason?: string;
  /** The step that runs it was cancelled. */
  readonly byParent?: true;
  /** The engine has no room for more history, and the run fails with this error once it has unwound. */
  readonly error?: ErrorRecord;
}

export interface Retried {
  readonly type: 'Retried';
  /** The `seq` of each event that the run left unread, and that went on to the instance which replaced it. */
  readonly forwarded?: readonly number[] | undefined;
  readonly from?: string | undefined;
  /** The key of the failed call that is given `output`. */
  readonly supplies?: string | undefined;
  readonly output?: Json | undefined;
  /** For a child whose parent has done undone work again: what it is to have had as its input. */
  readonly input?: Json | undefined;
  /** Added by the turn, unless the failure had a `RetryPoint` that serves. */
  readonly plan?: RetryPlan | undefined;
  readonly by?: string | undefined;
}

/** What is done about held steps, but for `OutputSupplied`. `which` is a step's id or a key. */
export type Rescue = { readonly by?: string | undefined } & (
  | { readonly type: 'HoldsRetried' }
  | { readonly type: 'GivenUp'; readonly which: string }
  | { readonly type: 'GoingBack'; readonly from: string }
);

export type Input =
  | WorkflowStarted
  | EventRaised
  | Answer
  | CancelRequested
  | Retried
  | Rescue
  /** Gives a waiting run of format 1 its first fingerprint and bounds its waits, and runs no step. */
  | { readonly type: 'Adopted' }
  /** Goes on from `Paused`, at the time of the turn that paused. */
  | { readonly type: 'Continued' }
  /** Implies `rewinds`, and runs no step. */
  | { readonly type: 'ClockSetBack' }
  /** Only bears `withdrawn`, and runs no step. */
  | { readonly type: 'RequestsWithdrawn' };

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
  /** The same from that moment, and from each report of progress. */
  readonly silenceTimeout?: number;
  /** It has its effect only if it succeeds. When it is cancelled, the engine answers it at once, one way or the other. */
  readonly transactional?: true;
}

/**
 * A timer that is skipped was already due, and is recorded only so that replay need not compute it again. `grace` ends
 * the wait for a cancelled call that has an undo.
 */
export interface TimerSet extends OfStep {
  readonly type: 'TimerStarted' | 'TimerSkipped';
  readonly purpose: 'sleep' | 'timeout' | 'retry' | 'grace';
  readonly until: number;
}

/** Answered by `ChildCompleted` or `ChildFailed`; with `detach`, at once by `ChildDetached` or `ChildFailed`. */
export interface ChildScheduled extends OfStep, Lineage {
  readonly type: 'ChildScheduled';
  readonly workflow: string;
  readonly id: string;
  readonly input: Json;
  readonly detach?: true;
  /** After `retry()`: the child was cancelled and failed, and is only to finish unwinding. */
  readonly cleansUp?: true;
  /** The id of the child that the same step started before, whose work this one does again. */
  readonly supersedes?: string;
}

export type Request = ActivityScheduled | ChildScheduled;

/** Answered at once by `EventSent` or `SendFailed`. */
export interface SendScheduled extends OfStep {
  readonly type: 'SendScheduled';
  readonly workflow: string;
  readonly to: string;
  readonly name: string;
  readonly data: Json;
  readonly orStart?: Lineage & { readonly input: Json };
}

/** Answered by `AskAnswered` or `AskFailed`. */
export interface AskScheduled extends Omit<SendScheduled, 'type'> {
  readonly type: 'AskScheduled';
  readonly request: RequestHeader;
}

/** The request is to be withdrawn, unless it has been taken. The step may still wait for the answer. */
export interface AskAbandoned extends OfStep {
  readonly type: 'AskAbandoned';
  readonly to: string;
  readonly request: string;
}

/** A `reply`. It has no `request` if the branch held none. */
export type RequestAnswered = OfStep & {
  readonly type: 'RequestAnswered';
  readonly name: string;
  readonly request?: string;
} & ({ readonly output: Json } | { readonly error: ErrorRecord });

/** A wait by key has begun. Answered at once by `EventPublished` or `NothingKept`, after which the first may still come. */
export interface Subscribed extends OfStep {
  readonly type: 'Subscribed';
  readonly names: readonly string[];
  readonly eventKey: string;
  /** It takes no event that was published later. */
  readonly deadline?: number;
  /** When the event was raised that it takes at once, unless one was published no later. */
  readonly unreadSince?: number;
}

/** `event` is the `seq` of the event, and `request` its id if it is one. */
interface Taking {
  readonly name: string;
  readonly event: number;
  readonly request?: string;
}

/**
 * How `retry()` takes a failed run on: by repeating its failed undos, or from just before the input numbered `seq`.
 * With `repeat`, that input was the failure itself, and its operation is done again. A failure with no such
 * point needs a `RetryPlan`.
 */
export type RetryPoint = 'undos' | { readonly seq: number; readonly repeat: boolean };

export type Ending =
  | { readonly type: 'WorkflowCompleted'; readonly output: Json }
  | {
      readonly type: 'WorkflowFailed';
      readonly error: ErrorRecord;
      readonly retry?: RetryPoint;
      readonly followsCancellation?: true;
      /** An undo has failed, also if another error has taken the place of that. */
      readonly owesUndos?: true;
      /** The call whose error it was. */
      readonly call?: OfStep;
    }
  /** The undos that `retry({ from })` passes have run, and `Retried` follows. */
  | { readonly type: 'WentBack' }
  | (Origin & { readonly type: 'WorkflowCancelled'; readonly reason?: string })
  | (Lineage & { readonly type: 'WorkflowContinued'; readonly input: Json });

/** Replay must arrive at the same decisions, by type and key, in the same order. */
export type Decision =
  | ActivityScheduled
  | TimerSet
  | ChildScheduled
  | SendScheduled
  | AskScheduled
  | AskAbandoned
  | RequestAnswered
  | Subscribed
  | (OfStep & { readonly type: 'EventRefused'; readonly name: string; readonly problem: string })
  | (OfStep & { readonly type: 'Unsubscribed'; readonly names: readonly string[] })
  | (OfStep & { readonly type: 'ActivityAbandoned' | 'TimerCancelled' | 'HoldEnded' })
  | (OfStep & { readonly type: 'ChildCancelRequested'; readonly id: string })
  | (OfStep & { readonly type: 'WaitStarted'; readonly names: readonly string[] })
  | (OfStep & Taking & { readonly type: 'EventTaken' })
  | (OfStep & { readonly type: 'EventsDiscarded'; readonly events: readonly number[] })
  | (OfStep & { readonly type: 'UndoStarted' | 'UndoCompleted' })
  | (OfStep & { readonly type: 'UndoFailed' | 'StepHeld'; readonly error: ErrorRecord })
  | (Taking & { readonly type: 'EventHandled' })
  | { readonly type: 'PatchApplied'; readonly key: string }
  | Ending;

/** `turn` is the `seq` of the input that it belongs to, if that is not the turn in which it stands. */
interface OfValue {
  readonly key: string;
  readonly turn?: number;
}

/** An error that the workflow raised itself. The key is that of an editable value, or `#n` for a turn's nth other. */
export interface ErrorRaised extends OfValue {
  readonly type: 'ErrorRaised';
  readonly step: string;
  readonly name: string;
  readonly message: string;
}

/**
 * The fields that a type dropped, the number of a draw, or the place in the backlog from which a step goes on after a
 * pause. With none, a choice that was made.
 */
export interface ValueRecorded extends OfValue {
  readonly type: 'ValueRecorded';
  readonly dropped?: readonly Path[];
  readonly draw?: number;
  readonly from?: number;
}

export type ValueNote = ErrorRaised | ValueRecorded;

/** Ends a turn that has more to do, after all its decisions and that many `moves`: see `TurnBudget`. */
export interface Paused {
  readonly type: 'Paused';
  readonly moves: number;
}

/** Replay does not hold the code to these, so an engine may add its own between turns. */
export type Note =
  | ValueNote
  | Paused
  | (OnDefinition & { readonly type: 'DefinitionChanged' })
  /** After `retry()`: the step's work stands, though it would now be given another input. */
  | (OfStep & { readonly type: 'InputDiffers' })
  | { readonly type: 'StageSet'; readonly stage: string }
  | { readonly type: 'PatchSkipped'; readonly key: string }
  | { readonly type: 'CleanUpFailed'; readonly step: string; readonly error: ErrorRecord }
  | { readonly type: 'RequestFailed'; readonly name: string; readonly request: string; readonly error: ErrorRecord }
  | { readonly type: 'RequestWithdrawn'; readonly name: string; readonly request: string }
  | (Called & { readonly type: 'Suspended' | 'Resumed' })
  | (Origin & { readonly type: 'WorkflowTerminated'; readonly reason?: string });

/** An event's place in its run, counted from 1, and when it was recorded. */
export interface Stamp {
  readonly seq: number;
  readonly at: number;
  /**
   * On an input: the clock was ahead and has been put right, so the run's time goes back to `at`. Each timer that was
   * set for a duration after that time starts again.
   */
  readonly rewinds?: true;
  /** On an input: these have changed since the run's last turn. */
  readonly withdrawn?: Withdrawn | undefined;
}

/** The checksums are only on an input: see `state-checksums.ts` and `intents.ts`. */
export type Stamped<Event> = Event & Stamp & { readonly step?: string; sum?: string; sums?: string; intents?: string };

export type RecordedEvent = Stamped<Input | Decision | Note>;
