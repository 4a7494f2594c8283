import { type Duration, optionToMillis } from '../data/duration.js';
import { checkOptions } from './options.js';
import type { Worker } from './worker.js';

const defaultGrace = 30_000;

/** A worker from one start to its stop. `stop` is also called after a `start` that failed. */
export interface WorkerLifecycle {
  start(): Promise<void>;
  stop(grace: number): Promise<void>;
}

/** The worker that a user holds. Starting and stopping may each be asked for twice, and in any order. */
export class WorkerHandle implements Worker {
  private current: WorkerLifecycle | undefined;
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly create: () => WorkerLifecycle,
    /** Called as it starts. Gives what to call once it has stopped. */
    private readonly onStart: () => () => void,
  ) {}

  private onStop: (() => void) | undefined;

  start(): Promise<void> {
    return this.serially(async () => {
      if (this.current) return;
      this.onStop = this.onStart();
      this.current = this.create();
      try {
        await this.current.start();
      } catch (error) {
        await this.end(0);
        throw error;
      }
    });
  }

  async stop(options: { readonly grace?: Duration } = {}): Promise<void> {
    checkOptions(options, 'stop', ['grace']);
    const grace = optionToMillis(options.grace ?? defaultGrace, 'grace');
    return this.serially(() => this.end(grace));
  }

  private async end(grace: number): Promise<void> {
    await this.current?.stop(grace);
    this.current = undefined;
    this.onStop?.();
    this.onStop = undefined;
  }

  private serially(work: () => Promise<void>): Promise<void> {
    const done = this.last.then(work);
    this.last = done.catch(() => {});
    return done;
  }
}
