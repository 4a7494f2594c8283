import type { Callers } from '../../client/engine.js';
import type { Answer, Lineage, Origin, Retried, Withdrawn } from '../../core/history.js';
import type { SearchValues } from '../../data/search.js';
import type { ErrorRecord, Progress, Status, Waiting } from '../../data/status.js';
import type { Holds } from '../../workflow/hold.js';
import type { Replan } from '../../workflow/rescue/replay.js';

/** The `details` of a row. This shape is stored, so a later release may add to it but never change it. */
export interface Details {
  /** Of the definition that the run is on. A run from before fingerprints has none until its next turn. */
  fingerprint?: string | undefined;
  stage?: string | undefined;
  error?: ErrorRecord | undefined;
  waitingFor?: readonly Waiting[] | undefined;
  /** All the steps that wait, if `waitingFor` is too short to show them. */
  moreSteps?: readonly string[] | undefined;
  search?: SearchValues | undefined;
  /** Which of its stage and its steps are not among its terms, as bits. Only while it has an `owner`. */
  unindexed?: number | undefined;
  progress?: Progress | undefined;
  /** How many events are in history and unread, and the `seq` of the oldest few. */
  unread?: { readonly count: number; readonly oldest: readonly number[] } | undefined;
  /** How many of the messages in the inbox are events. */
  queuedEvents?: number | undefined;
  backlog?: BacklogSummary | undefined;
  /** Messages that go before those which are stored in the inbox. */
  firstMessages?: readonly { readonly at: number; readonly input: Answer | Retried }[] | undefined;
  /** How many of the stored messages were there when it last ended. Of those, only the ones that `outlastsEnd` count. */
  endedMessages?: number | undefined;
  /** Something that is stored for it has referred to a blob. */
  hasBlobs?: true;
  /** For the `WorkflowStarted` of a run that has not begun. */
  lineage?: Lineage | undefined;
  startAt?: number | undefined;
  /** The id of the first run, once there has been a second. It tells this instance from others that had its id. */
  firstRunId?: string;
  parent?: ParentLink;
  hasChildren?: true;
  /** It failed with a `RetryPoint`. Any other failure needs a plan. */
  retryable?: true | undefined;
  failure?: Failure | undefined;
  /** The `Retried` in its inbox needs a plan. */
  replan?: Replan | undefined;
  held?: Pick<Holds, 'count' | 'ways'> | undefined;
  /** For each call in its inbox that lets held steps go, their id or key. */
  rescued?: readonly string[] | undefined;
  wasRetried?: true;
  /** The id that it had before it was set aside, which is the one that its steps and activities go on seeing. */
  startedAs?: string;
  /** The earlier run, where a restart has set it aside, and its `firstRunId`. */
  restartOf?: { readonly id: string; readonly run: string };
  /** It is such an earlier run, or is attached below one. */
  isRestarted?: true;
  by?: Callers | undefined;
  /** For the first event of a run that has not begun. */
  earlyCalls?: Origin['earlyCalls'];
  /** The step that ran it has started another child in its place. It is `retryable` only to make an undo. */
  isSuperseded?: true;
  /** The `seq` of each event in history that went on to the instance which replaced it. */
  forwarded?: readonly number[] | undefined;
  /** Its tasks are in no queue, until a worker has shown that its code fits the run. */
  tasksPaused?: true | undefined;
  /** How many workers have gone down while they owned it, since its last turn. */
  deaths?: number | undefined;
  /** How often its turn has hung or killed a worker that gave a turn to no other. */
  failedTrials?: number | undefined;
  /** Set before such a turn, so that it is known afterwards who was to blame. */
  trial?: { readonly worker: string; readonly build: string } | undefined;
  /** The builds of its workflow under which the trials failed. */
  stalledUnder?: readonly string[] | undefined;
  /** The last few workers whose code did not fit. */
  stalledFor?: readonly string[] | undefined;
  /** See `hasStateToCheck`. */
  isStateCurrent?: true;
  trace?: TraceLink | undefined;
  queue?: OwnSlot | undefined;
  /** The instances above it that had a slot when it was started, the nearest first. */
  lenders?: readonly Lender[] | undefined;
  /** Its run has put a task in a named queue. */
  hasQueuedTasks?: true | undefined;
  /** Its tasks stay paused until it has read the cancellation in its inbox. */
  awaitsCancel?: true | undefined;
  /** Its run has called an activity that may report progress. */
  hasReports?: true | undefined;
  /** With either of those, for each activity in `waitingFor`: the `seq` of its task, and with reports its key. */
  calls?: readonly (number | readonly [seq: number, key: string])[] | undefined;
  /** Its id has been given a request. */
  hasRequests?: true | undefined;
  /** Each turn is told of these first. An id leaves them once a turn has dropped its request. */
  withdrawn?: Withdrawn | undefined;
  /** It has taken the step `ask`. */
  hasAsked?: true;
  /** It has waited by key. */
  hasSubscriptions?: true;
  /** Only read: its encrypted fields, which do not decrypt. `error` says so. */
  unreadable?: string;
}

export interface Failure {
  /** The call whose error it was. */
  readonly call?: { readonly step: string; readonly key: string } | undefined;
  readonly owesUndos?: true | undefined;
  /** The steps of undos and `finally` blocks, to which no retry can go back. */
  readonly cleanUpSteps?: readonly string[] | undefined;
}

/** What a `queue` gives for one input. */
export interface QueueEntry {
  readonly name: string;
  /** The id of the key's record. */
  readonly key: string;
  readonly priority: number;
}

export interface OwnSlot extends QueueEntry {
  /** Neither, once the instance has ended. */
  readonly status?: 'waiting' | 'held';
  /** A worker has found that its slot is the right one, since whoever asked may have been older. False in its next run. */
  readonly isChecked?: boolean;
  /** What the queue knows it by, if not its `firstRunId`: a slot of another key, which it had before, may still be lent out. */
  readonly holder?: string | undefined;
  /** It has a slot that counts against a rate, and has had no turn in it. */
  readonly isStarting?: true;
  /** It was asked to cancel before it had begun, and needs no slot for that. */
  readonly cancel?: { readonly reason?: string | undefined };
}

export interface Lender extends Omit<QueueEntry, 'priority'> {
  /** See `holderName`. */
  readonly instance: string;
}

export interface BacklogSummary {
  /** Differs after each change. */
  readonly stamp: number;
  /** By folded name. */
  readonly counts: readonly (readonly [name: string, count: number])[];
  readonly nextPlace: number;
  /** How many of the events have `orStart`. */
  readonly withOrStart: number;
  readonly ahead?: Ahead | undefined;
}

/** How many events of a backlog are to be read before a turn, and for how many of each name the large values. */
export interface Ahead {
  events: number;
  values: number;
  /** A turn has needed those values all at once, so they are read whatever their length. */
  cannotPause?: true;
}

/** An instance's `start` span. */
export interface TraceLink {
  readonly traceId: string;
  readonly spanId: string;
  readonly traceFlags: number;
}

/** The step that started a child. */
export interface ParentLink {
  readonly firstRunId: string;
  readonly runId: string;
  readonly key: string;
  readonly detached?: true;
}

export const mostUnreadShown = 20;

/** For those that are set at every step: even a field with no value takes time to store. */
export function setDetail<Name extends keyof Details>(details: Details, name: Name, value: Details[Name]): void {
  if (value !== undefined || details[name] !== undefined) details[name] = value;
}

export function firstRunIdOf({ runId }: { readonly runId: string }, details: Details): string {
  return details.firstRunId ?? runId;
}

export function isRetryable({ status }: { readonly status: Status }, details: Details): boolean {
  return status === 'Failed' && !details.isRestarted && (!details.isSuperseded || details.retryable === true);
}

/** Whether a retry has an undo to make first. A row of the last release has only its error to say so. */
export function isUndoDue({ failure, error }: Details): boolean {
  return failure?.owesUndos ?? error?.name === 'CompensationFailed';
}

export function unreadCount(details: Details): number {
  return (details.unread?.count ?? 0) + (details.queuedEvents ?? 0) + backlogSizeOf(details);
}

export function backlogSizeOf({ backlog }: Details): number {
  return backlog?.counts.reduce((size, [, count]) => size + count, 0) ?? 0;
}

/**
 * Whether the run has no fingerprint yet, and its published `state` is that of its whole history. Where format 1 left
 * a run stalled, that may be some turns behind.
 */
export function hasStateToCheck(status: Status, { fingerprint, isStateCurrent }: Details): boolean {
  return fingerprint === undefined && (status !== 'Stalled' || isStateCurrent === true);
}
