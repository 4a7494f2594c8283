import { loadHttpFor } from '../activities/load-http.js';
import type { WorkerSettings } from '../activities/worker-settings.js';
import type { WorkerLifecycle } from '../client/worker-handle.js';
import { schedulesOf } from '../workflow/versions.js';
import type { Environment } from './environment.js';
import type { LocalWorker } from './local-worker.js';
import type { Ticker } from './ticker.js';

/** Loads the code that a worker needs, and then runs it. A process that is only a client loads none of it. */
export class LocalShift implements WorkerLifecycle {
  private worker: LocalWorker | undefined;

  constructor(
    private readonly environment: Environment,
    private readonly ticker: Ticker,
    private readonly settings: WorkerSettings,
  ) {}

  async start(): Promise<void> {
    const { environment, settings } = this;
    const declared = schedulesOf(settings.schedules ? settings.workflows : []).flatMap(([name, schedule]) =>
      schedule ? { name, schedule } : [],
    );
    const loading = Promise.all([
      import('./local-worker.js'),
      declared.length > 0 ? import('./schedules.js') : undefined,
      loadHttpFor(settings.workflows),
    ]);
    environment.loading.add(loading);
    const [{ LocalWorker }, scheduling] = await loading.finally(() => environment.loading.delete(loading));
    this.worker = new LocalWorker(environment, this.ticker, settings);
    await this.worker.start((now) =>
      scheduling ? declared.map(({ name, schedule }) => new scheduling.Schedule(name, schedule, now)) : [],
    );
  }

  async stop(grace: number): Promise<void> {
    await this.worker?.stop(grace);
  }
}
