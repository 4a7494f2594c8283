export const statuses = [
  'Pending',
  'Running',
  'Held',
  'Suspended',
  'Stalled',
  'Completed',
  'Failed',
  'Cancelled',
  'Terminated',
] as const;

export type Status = (typeof statuses)[number];

export type FinalStatus = Extract<Status, 'Completed' | 'Failed' | 'Cancelled' | 'Terminated'>;

export function isFinal(status: Status): status is FinalStatus {
  return status === 'Completed' || status === 'Failed' || status === 'Cancelled' || status === 'Terminated';
}

/** An error as a workflow sees it and as it is stored. */
export interface ErrorRecord<Name extends string = string, Data = unknown> {
  readonly name: Name;
  readonly message: string;
  /** The id of the step that raised it; empty where no step did. */
  readonly step: string;
  /** `null` for an error that has none. */
  readonly data: Data;
  /** What an activity threw. A declared error has it only where it came with a `code`, a `cause` or members. */
  readonly cause?: Thrown;
}

/** A thrown value, cut to a bounded size. */
export interface Thrown {
  readonly name: string;
  readonly message?: string;
  readonly code?: string | number;
  readonly stack?: string;
  /** Its other texts, numbers and booleans, but for those named like a credential or a part of a request. */
  readonly fields?: Readonly<Record<string, string | number | boolean>>;
  readonly cause?: Thrown;
  /** Its members, such as those of an `AggregateError`. */
  readonly errors?: readonly Thrown[];
  /** How many of its causes and members are left out. */
  readonly omitted?: number;
}

/** The `cause` of a failed undo whose call was cancelled, and may or may not have had its effect. */
export const effectUnknown = 'EffectUnknown';

/** One thing that an instance waits for. */
export interface Waiting {
  readonly kind: 'activity' | 'event' | 'timer' | 'retry' | 'child' | 'condition' | 'queue' | 'request' | 'held';
  /** Empty where the instance itself waits in a queue. */
  readonly step: string;
  /** The activity, the event, the child's id, the queue, or the request that the step `ask` has made. */
  readonly name?: string;
  /** The key by which it waits for an event. For a held step, its id with the iterations around it, such as `ship[3]`. */
  readonly key?: string;
  /** When the timer is due, or when the nearest timeout around the step expires. */
  readonly until?: string;
  /** The last that the activity has reported. */
  readonly progress?: unknown;
  /** Why it is held. */
  readonly error?: Pick<ErrorRecord, 'name' | 'message'>;
}

/** The ids of the steps that a run has entered, and of those whose latest entry ended otherwise than well. */
export interface Progress {
  readonly reached: readonly string[];
  readonly failed: readonly string[];
  /** Cut short by a cancellation or a timeout. */
  readonly cancelled?: readonly string[];
  readonly undone: readonly string[];
}
