import type { EventRaised, Input, RequestHeader, Stamped, Withdrawn } from './history.js';
import type { Run } from './run.js';

export function isPast({ until }: RequestHeader, now: number): boolean {
  return until !== undefined && until < now;
}

/** Whether `Withdrawn.until` stands for this request. */
export function lastsUntil({ until, isListed }: RequestHeader, time: number | undefined): boolean {
  return !isListed && until !== undefined && time !== undefined && until <= time;
}

/** Keeps from a run's steps the requests that are past their time, or that their callers have given up. */
export class Withdrawals {
  known: Withdrawn | undefined;
  private ids: ReadonlySet<string> = new Set();
  /** No unread request expires before this. */
  private earliest = Number.POSITIVE_INFINITY;
  /** The `seq` of the last `Retried`. The end before it failed every request that had come. */
  private retriedAt = 0;
  /** Those that outlasted it, because the run only went back. */
  private spared: ReadonlySet<number> = new Set();
  /** The `seq` of each event that was taken in a turn which `retry()` took back. */
  private readonly owed = new Set<number>();

  constructor(private readonly run: Run) {}

  /** Begins a turn. `taken` is for `Retried`. */
  begin(input: Stamped<Input>, taken: ReadonlySet<number> | undefined): void {
    const { withdrawn } = input;
    if (withdrawn) {
      this.known = withdrawn;
      this.ids = new Set(withdrawn.ids);
    }
    if (input.type === 'Retried') {
      this.retriedAt = input.seq;
      this.spared = new Set(input.plan?.unread);
      for (const event of taken ?? []) this.owed.add(event);
    } else if (!withdrawn && this.run.journal.now <= this.earliest) return;
    this.earliest = Number.POSITIVE_INFINITY;
    this.run.inbox.drop((event) => !this.admits(event));
  }

  /** Asked of each event before it is kept or offered. It may change the event, which must be the run's own copy. */
  admits(event: Stamped<EventRaised>): boolean {
    const { name, request, seq } = event;
    if (!request) return true;
    // Its caller may have had a reply, so its effect must come about again, however late.
    if (this.owed.has(seq)) Object.assign(event, { request: { id: request.id } });
    else if ((seq < this.retriedAt && !this.spared.has(seq)) || this.covers(request)) {
      this.run.journal.note({ type: 'RequestWithdrawn', name, request: request.id });
      return false;
    } else if (request.until !== undefined) this.earliest = Math.min(this.earliest, request.until);
    return true;
  }

  covers(request: RequestHeader): boolean {
    return isPast(request, this.run.journal.now) || lastsUntil(request, this.known?.until) || this.ids.has(request.id);
  }
}
