import type { RunningActivity } from '../../activities/call-activity.js';
import { activityFailure } from '../../activities/outcome.js';
import type { ActivityOutcome } from '../../core/history.js';
import type { Json } from '../../data/json.js';
import { MissingValue } from '../blobs/blobs.js';
import type { WorkerContext } from './context.js';

const retryDelay = 1000;

/** A call whose input has large values, which are read first. It has its slot meanwhile. */
export class DelayedCall implements RunningActivity {
  readonly outcome: Promise<ActivityOutcome>;
  private call: RunningActivity | undefined;
  private isWaiting = true;
  private readonly callbacks: (() => void)[] = [];

  constructor(context: WorkerContext, input: Json, begin: (input: Json) => RunningActivity) {
    this.outcome = new Promise((resolve) => {
      const attempt = async (): Promise<void> => {
        const { blobs, platform } = context.environment;
        try {
          const whole = this.isWaiting ? await blobs.whole(input) : null;
          if (!this.isWaiting) return;
          this.call = begin(whole);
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
      };
      const start = (): void => void context.batcher.track(attempt());
      start();
    });
  }

  get isRunning(): boolean {
    return this.call?.isRunning ?? this.isWaiting;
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
