import type { Lineage } from '../core/history.js';
import type { ErrorRecord, Progress, Status, Waiting } from '../data/status.js';
import type { TraceLink } from './tracing.js';

/** The `details` of a row. This shape is stored, so a later release may add to it but never change it. */
export interface Details {
  /** Of the definition that the run is on. A run from before fingerprints has none until its next turn. */
  fingerprint?: string | undefined;
  stage?: string | undefined;
  error?: ErrorRecord | undefined;
  waitingFor?: readonly Waiting[] | undefined;
  progress?: Progress | undefined;
  /** How many events are in history and unread, and the `seq` of the oldest few. */
  unread?: { readonly count: number; readonly oldest: readonly number[] } | undefined;
  /** How many of the messages in the inbox are events. */
  queuedEvents?: number | undefined;
  /** For the `WorkflowStarted` of a run that has not begun. */
  lineage?: Lineage | undefined;
  startAt?: number | undefined;
  /** The id of the first run, once there has been a second. It tells this instance from others that had its id. */
  firstRunId?: string;
  parent?: ParentLink;
  hasChildren?: true;
  retryable?: true | undefined;
  wasRetried?: true;
  /** The id that it had before it was set aside, which is the one that its steps and activities go on seeing. */
  startedAs?: string;
  /** The step that ran it has started another child in its place. */
  isSuperseded?: true;
  /** The `seq` of each event in history that went on to the instance which replaced it. */
  forwarded?: readonly number[] | undefined;
  /** How often a worker has gone down while running each attempt, by `attemptName`. */
  crashes?: Readonly<Record<string, number>> | undefined;
  /** The last few workers whose code did not fit. */
  stalledFor?: readonly string[] | undefined;
  /** See `hasStateToCheck`. */
  isStateCurrent?: true;
  trace?: TraceLink | undefined;
}

/** The step that started a child. */
export interface ParentLink {
  readonly firstRunId: string;
  readonly runId: string;
  readonly key: string;
  readonly detached?: true;
}

export const mostUnreadShown = 20;

export function firstRunIdOf({ runId }: { readonly runId: string }, details: Details): string {
  return details.firstRunId ?? runId;
}

export function unreadCount(details: Details): number {
  return (details.unread?.count ?? 0) + (details.queuedEvents ?? 0);
}

/**
 * Whether the run has no fingerprint yet, and its published `state` is that of its whole history. Where format 1 left
 * a run stalled, that may be some turns behind.
 */
export function hasStateToCheck(status: Status, { fingerprint, isStateCurrent }: Details): boolean {
  return fingerprint === undefined && (status !== 'Stalled' || isStateCurrent === true);
}

export function attemptName({ key, attempt }: { readonly key: string; readonly attempt: number }): string {
  return `${attempt} ${key}`;
}
