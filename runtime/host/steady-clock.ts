import type { Clock } from '../activities/clock.js';

/** A stored time that is further ahead than this was taken from a clock that has since been set back. */
export const clockTolerance = 60_000;

/** A smaller difference is drift, or the delay of an answer. */
const smallestStep = 2000;
const longestDoubt = 30_000;

/**
 * The store's time, without its steps. After one, time goes on as before until the new time has held for a while. So a
 * clock that is wrong for a moment fires no timer early, purges nothing, and leaves no trace.
 */
export class SteadyClock {
  /** The last of the store's times that it has followed, and when that was by `monotonic`. */
  private followed: { readonly time: number; readonly at: number } | undefined;

  constructor(private readonly monotonic: Clock) {}

  read(storeTime: number): number {
    const at = this.monotonic.now();
    const { followed } = this;
    if (followed && at - followed.at < longestDoubt) {
      const expected = Math.floor(followed.time + at - followed.at);
      if (Math.abs(storeTime - expected) >= smallestStep) return expected;
    }
    this.followed = { time: storeTime, at };
    return storeTime;
  }
}
