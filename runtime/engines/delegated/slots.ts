import type { RunningActivity } from '../../activities/call-activity.js';

/** A worker's `concurrency`: a semaphore that serves its waiters in order. */
export class Slots {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  tryAcquire(): boolean {
    if (this.free <= 0) return false;
    this.free--;
    return true;
  }

  /** Gives `false`, and no slot, if the signal is aborted first. */
  async acquire(signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return false;
    if (this.tryAcquire()) return true;
    return new Promise((resolve) => {
      const grant = (): void => {
        signal.removeEventListener('abort', giveUp);
        resolve(true);
      };
      const giveUp = (): void => {
        this.waiting.delete(grant);
        resolve(false);
      };
      this.waiting.add(grant);
      signal.addEventListener('abort', giveUp);
    });
  }

  release(): void {
    this.free++;
    const [grant] = this.waiting;
    if (!grant || !this.tryAcquire()) return;
    this.waiting.delete(grant);
    grant();
  }

  /** For a function that outlasts its attempt. It takes over the attempt's slot, which has yet to be released. */
  holdUntilReturn(activity: RunningActivity): void {
    if (!activity.isRunning) return;
    this.free--;
    activity.onReturn(() => this.release());
  }
}
