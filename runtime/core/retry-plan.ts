import type { ErrorRecord } from '../data/status.js';

/**
 * An input to apply again, by its `seq`; the key of an operation that may now go on; or, in a list, the place of one
 * that is done again, and must end before anything that came after it.
 */
export type PlanEntry = number | string | readonly [place: string];

export type StandingLoop = readonly [key: string, items: readonly number[], work: readonly string[]];

/** How `retry()` takes a run on once work has been undone, or is to be done again. This shape is stored. */
export interface RetryPlan {
  /** The turns from this input on are taken back. */
  readonly seq: number;
  /** What happened in those turns and stands, in its order, so that each race and timeout ends as it did. */
  readonly order: readonly PlanEntry[];
  /** How often each step has been given a new key, by the key that it first had. */
  readonly renewed: readonly (readonly [key: string, times: number])[];
  /** The `seq` of the answer that stands for each operation. */
  readonly results: readonly (readonly [key: string, seq: number])[];
  /** The checksum of the input with which each of those did its work. */
  readonly inputs: readonly (readonly [key: string, checksum: number])[];
  /** For each `forEach` with work that stands, the checksums of the items that it had, and the keys of that work. */
  readonly loops: readonly StandingLoop[];
  /** The failed attempts of blocks that stand, as `attemptName` gives them, and what followed each. */
  readonly attempts: readonly (readonly [attempt: string, followedBy: 'retry' | 'fail'])[];
  /** The `seq` of the event that each wait in `order` took, if it took one. */
  readonly taken: readonly (readonly [key: string, event: number])[];
  /** The steps that the end had cut short. */
  readonly resumed: readonly string[];
  /** The keys in `order` under which nothing has been asked for yet. */
  readonly unmade: readonly string[];
  /** The timers that keep their time. */
  readonly timers: readonly (readonly [key: string, until: number])[];
  /** What `now()` gave in the steps that are not done again. */
  readonly times: readonly (readonly [key: string, at: number])[];
  /** The patches whose place the run had passed before they existed. */
  readonly skipped: readonly string[];
  /** The `seq` of each event that is not to be read again. */
  readonly dropped: readonly number[];
  /** Only if the run had not ended: the `seq` of each request that was unread, and whose caller still waits. */
  readonly unread?: readonly number[];
}

/** A key less its attempts and renewals. */
export function placeOf(key: string): string {
  return key.replace(/@[^[]*/g, '');
}

/** An attempt that fails with another error is another attempt. */
export function attemptName(key: string, number: number, { step, name, cause }: ErrorRecord): string {
  return [key, number, step, name, cause?.name].join(' ');
}

export function firstKeyOf(key: string): string {
  return key.replace(/@redo\d+$/, '');
}

export function renewedKey(key: string, times: number | undefined): string {
  return times ? `${key}@redo${times}` : key;
}
