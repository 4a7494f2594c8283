import type { Status } from '../../data/status.js';
import type { ListFilter } from '../engine.js';

export const bulkActions = [
  'retry',
  'giveUp',
  'restart',
  'cancel',
  'terminate',
  'suspend',
  'resume',
  'raise',
  'purge',
] as const;

export type BulkAction = (typeof bulkActions)[number];

/** One instance, even after another has taken its id. */
export interface Target {
  readonly id: string;
  readonly run: string;
}

export interface Match extends Target {
  readonly workflow: string;
  readonly status: Status;
  /** For an attached child: its parent's `run`. */
  readonly parentRun?: string;
  /** A restart has set it aside, so that it is there only to be read and purged. */
  readonly isRestarted?: true;
}

export interface MatchPage {
  readonly matches: readonly Match[];
  readonly next?: string;
}

/** A call that has one is refused unless the id is still this instance's, and that still fits the filter. */
export interface Condition {
  readonly run: string;
  readonly filter: ListFilter;
}

export interface BulkRequest extends ListFilter {
  readonly action: BulkAction;
  /** Unchecked, as is the next. */
  readonly instances: unknown;
  /** The parameters of the action's row. */
  readonly options?: unknown;
  readonly by?: string | undefined;
}

export interface BulkResult {
  readonly done: number;
  /** How many were refused, by the name of the error. */
  readonly refused: Readonly<Record<string, number>>;
}

export interface BulkProgress extends BulkResult {
  /** How many matched when it began. */
  readonly total: number;
}

export interface BulkOptions {
  /** At most this many a second, or as for a queue: `'600/m'`. By default as fast as the engine takes them. */
  readonly rate?: number | string | undefined;
  readonly by?: string | undefined;
  /** Called once the instances are known, and after each group of calls. */
  readonly onProgress?: ((progress: BulkProgress) => void) | undefined;
  /** Begins no more calls, waits for those under way, and throws its reason. */
  readonly signal?: AbortSignal | undefined;
}
