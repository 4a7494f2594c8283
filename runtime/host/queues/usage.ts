/** What a queue, or one key of it, has used of its limits. */
import type { QueueLimits } from '../../data/declarations.js';
import { clockTolerance } from '../steady-clock.js';

/** This shape is stored. */
export interface Usage {
  running: number;
  /** Starts that a worker has been granted, and has not yet said that it has made. They count in every window. */
  starting: number;
  /** The starts of the last window, the oldest first. Each was no later than its time. */
  starts: [time: number, count: number][];
}

/** With more, neighbours are joined at the later time, which costs up to 2% of the rate. */
const mostTimes = 128;

export function slotsLeft(limits: QueueLimits | undefined, { running }: Usage): number {
  return (limits?.concurrency ?? Number.POSITIVE_INFINITY) - running;
}

export function startsLeft(limits: QueueLimits | undefined, { starting, starts }: Usage, now: number): number {
  if (!limits?.rate) return Number.POSITIVE_INFINITY;
  const { count, per } = limits.rate;
  return starts.reduce((left, [time, made]) => (time + per > now ? left - made : left), count - starting);
}

/** When there is next a start left, where there is none now. Unknown while too many are `starting`. */
export function nextStartAt(limits: QueueLimits | undefined, { starting, starts }: Usage): number | undefined {
  if (!limits?.rate) return undefined;
  let left = limits.rate.count - starting;
  for (const [time, made] of starts.toReversed()) {
    if (left <= 0) break;
    left -= made;
    if (left <= 0) return time + limits.rate.per;
  }
  return undefined;
}

/** Whether it has a time from a clock that has since been set back. */
export function isAhead({ starts }: Usage, now: number): boolean {
  return (starts.at(-1)?.[0] ?? now) > now + clockTolerance;
}

export function forgetOldStarts(limits: QueueLimits | undefined, usage: Usage, now: number): void {
  if (usage.starts.length === 0) return;
  if (isAhead(usage, now)) for (const entry of usage.starts) entry[0] = Math.min(entry[0], now);
  usage.starts = usage.starts.filter(([time]) => limits?.rate && time + limits.rate.per > now);
}

/** `count` of those that were `starting` have been made by now. */
export function noteStarts(limits: QueueLimits | undefined, usage: Usage, count: number, now: number): void {
  const { starts } = usage;
  usage.starting -= count;
  if (!limits?.rate) return;
  const last = starts.at(-1);
  if (last && last[0] >= now) last[1] += count;
  else if (starts.push([now, count]) > mostTimes) joinClosest(starts);
}

function joinClosest(starts: Usage['starts']): void {
  const timeAt = (index: number): number => starts[index]?.[0] ?? 0;
  // By the span that the joined entry would stand for, or the newest would take in all that follow.
  const spanAt = (index: number): number => timeAt(index + 1) - timeAt(index - 1);
  let best = 1;
  for (let index = 2; index < starts.length - 1; index++) if (spanAt(index) < spanAt(best)) best = index;
  const count = (starts[best]?.[1] ?? 0) + (starts[best + 1]?.[1] ?? 0);
  starts.splice(best, 2, [timeAt(best + 1), count]);
}
