/** The memory that a run cannot do without: see `Execution.heldValues`. */
import { Stall } from '../../core/stall.js';
import type { Platform } from '../platform.js';
import type { LiveRun } from './live-run.js';

const mebibyte = 1024 * 1024;
/** A run is measured again when it has met large values of this length, or of a quarter of what it holds. */
const leastBetweenMeasures = 4 * mebibyte;
const shortestShared = 256;
/** Texts that begin and end alike are compared with no more than this many of their kind. */
const mostAlike = 32;

/** The rest of the heap is for other runs, for batches and for activities. */
export function mostHeld({ heapLimit }: Platform): number {
  return heapLimit / 3;
}

/** Another worker, with a larger heap, may take the instance on. */
export class HoldsTooMuch extends Stall {
  override readonly error;

  /** Takes the limit that the run has passed, or a message about another. */
  constructor(limit: number | string) {
    super('', '');
    const message =
      typeof limit === 'string'
        ? limit
        : `The run holds more than ${Math.floor(limit / mebibyte)} MiB, a third of this worker's heap, in the inputs of its open ` +
          'steps, its unread events and the results that forEach collects. A worker with a larger --max-old-space-size ' +
          'takes it on. To need less, lower `concurrency`, or pass ids in place of large values.';
    this.error = { name: 'LimitExceeded', message, step: '', data: null };
  }

  /** The definition is not the cause. */
  override between(): Stall {
    return this;
  }
}

/** Throws a `Stall` before a run can take its worker down. */
export function checkHeld(run: LiveRun, platform: Platform): void {
  if (run.unmeasured < Math.max(leastBetweenMeasures, run.held / 4)) return;
  run.unmeasured = 0;
  run.held = lengthOf(run.execution.heldValues());
  if (run.held > mostHeld(platform)) throw new HoldsTooMuch(mostHeld(platform));
}

/** As `checkHeld`, for events that a replay needs together, such as those that `retry()` applies again. */
export function checkLength(values: Iterable<unknown>, platform: Platform): void {
  if (lengthOf(values) > mostHeld(platform)) throw new HoldsTooMuch(mostHeld(platform));
}

/** About, as JSON, with what is shared counted once. */
export function lengthOf(values: Iterable<unknown>): number {
  const objects = new Set<object>();
  const texts = new Map<string, string[]>();
  const isNew = (text: string): boolean => {
    const key = `${text.length} ${text.slice(0, 64)}${text.slice(-64)}`;
    const alike = texts.get(key) ?? [];
    if (alike.includes(text)) return false;
    if (alike.length < mostAlike) texts.set(key, [...alike, text]);
    return true;
  };
  const measure = (value: unknown): number => {
    if (typeof value === 'string') return value.length < shortestShared || isNew(value) ? value.length : 0;
    if (typeof value !== 'object' || value === null || objects.has(value)) return 0;
    let length = 0;
    for (const part of Object.values(value)) length += 8 + measure(part);
    if (length >= shortestShared) objects.add(value);
    return length;
  };
  let length = 0;
  for (const value of values) length += measure(value);
  return length;
}
