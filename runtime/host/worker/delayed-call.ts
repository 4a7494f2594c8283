import type { RunningActivity } from '../../activities/call-activity.js';
import { activityFailure } from '../../activities/outcome.js';
import type { ActivityOutcome } from '../../core/history.js';
import { MissingValue } from '../blobs/blobs.js';
import type { WorkerContext } from './context.js';

const retryDelay = 1000;

/** A call for which something is read first: the large values of its input, or its progress. It has its slot meanwhile. */
export class DelayedCall<Read> implements RunningActivity {
  readonly outcome: Promise<ActivityOutcome>;
  private call: RunningActivity | undefined;
  private isWaiting = true;
  private readonly callbacks: (() => void)[] = [];

  constructor(
    context: WorkerContext,
    read: () => Promise<Read>,
    begin: (read: Read) => RunningActivity,
    isRated: boolean,
  ) {
    this.outcome = new Promise((resolve) => {
      const attempt = async (): Promise<void> => {
        const { platform } = context.environment;
        try {
          if (!this.isWaiting) return;
          const found = await read();
          if (!this.isWaiting) return;
          this.call = begin(found);
          void this.call.outcome.then(resolve);
        } catch (error) {
          if (!(error instanceof MissingValue)) {
            context.report(error);
            return void platform.clock.at(platform.clock.now() + retryDelay, start);
          }
          // Unless the database is damaged, its run has ended, and nobody takes this result.
          resolve({ ...activityFailure(error.name, error.message), permanent: true, inDoubt: true });
        }
        this.stopWaiting();
        // A rate counts it from now.
        if (isRated) context.batcher.wake();
      };
      const start = (): void => void context.batcher.track(attempt());
      start();
    });
  }

  get isRunning(): boolean {
    return this.call?.isRunning ?? this.isWaiting;
  }

  get isAboutToRun(): boolean {
    return this.call?.isAboutToRun ?? this.isWaiting;
  }

  onReturn(callback: () => void): void {
    if (this.call) this.call.onReturn(callback);
    else if (this.isWaiting) this.callbacks.push(callback);
    else callback();
  }

  abandon(): void {
    this.call?.abandon();
    this.stopWaiting();
  }

  private stopWaiting(): void {
    this.isWaiting = false;
    for (const callback of this.callbacks.splice(0)) this.onReturn(callback);
  }
}
