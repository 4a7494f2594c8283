export const timerStep = 250;

/**
 * Calls back with the time that has been waited since the last call. An event loop that was blocked for minutes has
 * waited for one step, and reads its sockets before the next.
 */
export function whileWaiting(onStep: (millis: number) => void): NodeJS.Timeout {
  let last = performance.now();
  return setInterval(() => {
    const millis = performance.now() - last;
    last += millis;
    onStep(millis > timerStep && millis < 2 * timerStep ? millis : timerStep);
  }, timerStep);
}

/** How long a call waits for a sign of the database. With the clean-up that follows, it stays within 10 s. */
export const patience = 8500;
/** For a call that begins when others have waited that long in vain. It may have been queued behind them. */
const shortPatience = 500;
/** An outage that no call has met for this long may be over. */
const outageMemory = 5000;

export class Deadline {
  waited = 0;

  constructor(private limit: number) {}

  get hasPassed(): boolean {
    return this.waited >= this.limit;
  }

  /** The database is at work, however long that takes. */
  renew(): void {
    this.waited = 0;
    this.limit = patience;
  }
}

/** What the connections of one store know together of whether the database answers. */
export class Availability {
  /** Rises with every sign of life. */
  answers = 0;
  /** When a connection last broke or could not be made, by `performance.now()`. */
  failedAt = Number.NEGATIVE_INFINITY;
  private downSince: number | undefined;

  answered(): void {
    this.answers++;
    this.downSince = undefined;
  }

  failed(afterWaiting = 0): void {
    const now = performance.now();
    if (now - this.failedAt > outageMemory) this.downSince = undefined;
    this.failedAt = now;
    this.downSince = Math.min(this.downSince ?? now, now - afterWaiting);
  }

  /** Whether calls have already waited for it in vain. */
  get isLongDown(): boolean {
    if (this.downSince === undefined) return false;
    const now = performance.now();
    return now - this.downSince >= patience - timerStep && now - this.failedAt < outageMemory;
  }

  deadline(): Deadline {
    return new Deadline(this.isLongDown ? shortPatience : patience);
  }
}
