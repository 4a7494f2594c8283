import { systemClock } from '../../activities/clock.js';
import type { WorkerLifecycle } from '../../client/worker-handle.js';

/** Stops an SDK's worker. It waits for running activities until `graceIsOver` is aborted. */
export type StopWorking = (graceIsOver: AbortSignal) => Promise<void>;

export type StartWorking = () => Promise<StopWorking>;

export class DelegatedLifecycle implements WorkerLifecycle {
  private stopWorking: StopWorking | undefined;

  constructor(private readonly startWorking: StartWorking) {}

  async start(): Promise<void> {
    this.stopWorking = await this.startWorking();
  }

  async stop(grace: number): Promise<void> {
    const over = new AbortController();
    const cancelTimer = systemClock.at(systemClock.now() + grace, () => over.abort());
    try {
      await this.stopWorking?.(over.signal);
    } finally {
      cancelTimer();
    }
  }
}
