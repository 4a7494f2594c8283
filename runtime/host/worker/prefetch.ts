import type { Clock } from '../../activities/clock.js';

const mostPrefetched = 500;
/** A batch leases as many calls as took this many milliseconds before, and after the second no more are started. */
const plannedTime = 10;
const longestTime = 50;

/** The calls of one activity between a commit and the next batch. */
export interface Calls<Start> {
  /** How many more may start without waiting for another's slot. */
  slots: number;
  started: number;
  returned: number;
  readonly waiting: Start[];
  /** The first of those that still wait. */
  next: number;
}

/**
 * For an activity whose calls return at once, a batch leases more tasks than there are slots, which spares them the
 * queue. Each waits for the slot of one that has returned, but only until the next batch, so none is kept from others.
 */
export class Prefetch<Start> {
  /** By activity, how many tasks a batch may lease beyond its slots. */
  readonly limits = new Map<string, number>();
  private readonly calls = new Map<string, Calls<Start>>();
  private since = 0;

  constructor(private readonly clock: Clock) {}

  /** After a commit. Takes how many slots each activity got, where it has more tasks than that. */
  begin(slots: ReadonlyMap<string, number>): void {
    this.since = this.clock.now();
    for (const [activity, count] of slots) this.callsOf(activity).slots = count;
  }

  /** `undefined` if it has to wait. */
  admit(activity: string, start: Start): Calls<Start> | undefined {
    const calls = this.callsOf(activity);
    if (calls.slots === 0) return void calls.waiting.push(start);
    calls.slots--;
    calls.started++;
    return calls;
  }

  /** A function has returned. Gives the task that gets its slot. */
  passOn(calls: Calls<Start>, now: number): Start | undefined {
    calls.returned++;
    if (calls.next >= calls.waiting.length || now - this.since > longestTime) return undefined;
    calls.started++;
    return calls.waiting[calls.next++];
  }

  /** Before a batch. Gives the tasks that have not started, and now never will. */
  end(): Start[] {
    const left: Start[] = [];
    if (this.calls.size === 0) return left;
    const time = Math.max(this.clock.now() - this.since, 1);
    for (const [activity, { started, returned, waiting, next }] of this.calls) {
      const isQuick = returned === started && next === waiting.length;
      this.limits.set(activity, isQuick ? Math.min(Math.floor((started * plannedTime) / time), mostPrefetched) : 0);
      left.push(...waiting.splice(next));
    }
    this.calls.clear();
    return left;
  }

  private callsOf(activity: string): Calls<Start> {
    let calls = this.calls.get(activity);
    if (!calls) {
      calls = { slots: Number.POSITIVE_INFINITY, started: 0, returned: 0, waiting: [], next: 0 };
      this.calls.set(activity, calls);
    }
    return calls;
  }
}
