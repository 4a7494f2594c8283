import type { Duration } from '../data/duration.js';

/** As pino's: a message, or fields and then a message. */
export interface LogMethod {
  (fields: object, message?: string): void;
  (message: string): void;
}

export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}

export interface ActivityContext {
  readonly instanceId: string;
  /** The id of the step that made the call. */
  readonly step: string;
  /** Counted from 1. Running again after a crash is not a new attempt. */
  readonly attempt: number;
  /** The same across this call's attempts, crashes and `retry()`, and different for every other call. */
  readonly idempotencyKey: string;
  /** Aborted once nothing waits for the result any more. */
  readonly signal: AbortSignal;
  readonly log: Logger;
}

/** The context of an activity that declares `progress`. */
export interface ProgressContext<Progress> extends ActivityContext {
  /** The last value that was stored for this call before this attempt began. */
  readonly progress: Progress | undefined;
  /** Returns at once. The latest value is stored at most once a second, and when the attempt fails. */
  report(value: Progress): void;
}

/** The generated `Activities` interface, as an engine sees it: each activity is a method of this object. */
export type ActivityFunctions = object;

export interface WorkerOptions<Name extends string = string, Queue extends string = string> {
  /** Activities in flight. 100 by default. */
  readonly concurrency?: number;
  /** The workflows that this worker runs. All by default. */
  readonly workflows?: readonly Name[];
  /** The queues whose activities it runs, and then it runs no others. By default, all that it has the functions of. */
  readonly queues?: readonly Queue[];
  /** Whether it starts the workflows that have a `schedule`. True by default. */
  readonly schedules?: boolean;
  /** Purges an instance this long after its end. By default instances are kept for ever. */
  readonly retention?: Duration;
  /** Standard error by default. */
  readonly logger?: Logger;
}

export interface Worker {
  start(): Promise<void>;
  /** Waits up to `grace` (30s) for running activities, then leaves their instances to other workers. */
  stop(options?: { readonly grace?: Duration }): Promise<void>;
}
