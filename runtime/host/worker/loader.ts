import { loadHttpFor } from '../../activities/load-http.js';
import type { WorkerSettings } from '../../activities/worker-settings.js';
import type { WorkerLifecycle } from '../../client/worker-handle.js';
import { schedulesOf } from '../../workflow/versions.js';
import type { Batcher } from '../batch/batcher.js';
import type { Environment } from '../environment.js';
import type { LocalWorker } from './worker.js';

/** Loads the code that a worker needs, and then runs it. A process that is only a client loads none of it. */
export class WorkerLoader implements WorkerLifecycle {
  private worker: LocalWorker | undefined;

  constructor(
    private readonly environment: Environment,
    private readonly batcher: Batcher<LocalWorker>,
    private readonly settings: WorkerSettings,
  ) {}

  async start(): Promise<void> {
    const { environment, batcher, settings } = this;
    const schedules = schedulesOf(settings.schedules ? settings.workflows : []).flatMap(([name, schedule]) =>
      schedule ? [[name, schedule] as const] : [],
    );
    const hasProgress = settings.workflows.some(({ activities }) => activities.some(({ progress }) => progress));
    // A virtual clock must not move on while a worker that is starting waits for the disk.
    const [{ LocalWorker, WorkerContext }, scheduling, reporting] = await batcher.track(
      Promise.all([
        import('./worker.js'),
        schedules.length > 0 ? import('./scheduler.js') : undefined,
        hasProgress ? import('./reports.js') : undefined,
        loadHttpFor(settings.workflows),
      ]),
    );
    const context = new WorkerContext(environment, batcher, settings);
    const scheduler = scheduling && new scheduling.Scheduler(context);
    this.worker = new LocalWorker(context, scheduler, reporting && new reporting.Reports(context));
    await this.worker.start(schedules);
  }

  async stop(grace: number): Promise<void> {
    await this.worker?.stop(grace);
  }
}
