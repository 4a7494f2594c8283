import type { Clock } from '../../activities/clock.js';

/** Calls that block the event loop also return before the next batch. Quick ones take no more milliseconds than this in all. */
const longestQuick = 100;

/** The calls of one activity between a commit and the next batch. */
export interface Calls<Start> {
  /** How many more may start without waiting for another to return. */
  slots: number;
  running: number;
  readonly waiting: Start[];
}

/**
 * An activity whose calls return at once may lease tasks for the slots that it must leave free, which spares them the
 * queue. Each starts when another call has returned, so the slots are never taken by calls that hang.
 */
export class Prefetch<Start> {
  /** The activities whose last calls all returned before the next batch. */
  readonly quick = new Set<string>();
  /** Whether that went for all of the last calls, and no runs have had turns without any since. */
  areAllQuick = true;
  private readonly calls = new Map<string, Calls<Start>>();
  private since = 0;

  constructor(private readonly clock: Clock) {}

  /** After a commit that has leased more of its tasks than this. */
  limit(activity: string, slots: number): void {
    this.callsOf(activity).slots = slots;
  }

  /** `undefined` if it has to wait. */
  admit(activity: string, start: Start): Calls<Start> | undefined {
    const calls = this.callsOf(activity);
    if (calls.slots === 0) return void calls.waiting.push(start);
    calls.slots--;
    calls.running++;
    return calls;
  }

  /** A function has returned. Gives the task that is to start in its place. */
  next(calls: Calls<Start>): Start | undefined {
    const next = calls.waiting.shift();
    if (!next) calls.running--;
    return next;
  }

  /** Before a batch. Gives the tasks that have not started, and now never will. */
  end(): Start[] {
    const left: Start[] = [];
    if (this.calls.size === 0) return left;
    const isSoon = this.clock.now() - this.since <= longestQuick;
    this.areAllQuick = isSoon;
    for (const [activity, { running, waiting }] of this.calls) {
      this.areAllQuick &&= running === 0;
      if (isSoon && running === 0) this.quick.add(activity);
      else this.quick.delete(activity);
      for (const start of waiting.splice(0)) left.push(start);
    }
    this.calls.clear();
    return left;
  }

  private callsOf(activity: string): Calls<Start> {
    let calls = this.calls.get(activity);
    if (!calls) {
      if (this.calls.size === 0) this.since = this.clock.now();
      calls = { slots: Number.POSITIVE_INFINITY, running: 0, waiting: [] };
      this.calls.set(activity, calls);
    }
    return calls;
  }
}
