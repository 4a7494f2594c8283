import { systemClock } from '../../activities/clock.js';
import type { Worker } from '../../client/worker.js';
import { type Duration, optionToMillis } from '../../data/duration.js';

/** Stops an SDK's worker. It waits for running activities until `graceIsOver` is aborted. */
export type StopWorking = (graceIsOver: AbortSignal) => Promise<void>;

/** A worker that can be started and stopped in any order, and any number of times. */
export class DelegatedWorker implements Worker {
  private working: Promise<StopWorking> | undefined;
  private stopped: Promise<void> = Promise.resolve();

  constructor(private readonly startWorking: () => Promise<StopWorking>) {}

  async start(): Promise<void> {
    this.working ??= this.stopped.catch(() => undefined).then(this.startWorking);
    const { working } = this;
    try {
      await working;
    } catch (error) {
      if (this.working === working) this.working = undefined;
      throw error;
    }
  }

  async stop({ grace = '30s' }: { readonly grace?: Duration } = {}): Promise<void> {
    const millis = optionToMillis(grace, 'grace');
    const { working } = this;
    this.working = undefined;
    // A failure to start has been reported to the caller of start().
    if (working) this.stopped = working.then((stop) => stopWithin(stop, millis), ignore);
    await this.stopped;
  }
}

async function stopWithin(stop: StopWorking, millis: number): Promise<void> {
  const grace = new AbortController();
  const disarm = systemClock.at(Date.now() + millis, () => grace.abort());
  try {
    await stop(grace.signal);
  } finally {
    disarm();
  }
}

function ignore(): void {}
