import { checkFunctions, selectWorkflows } from '../activities/functions.js';
import { stderrLogger } from '../activities/logger.js';
import { checkOptions } from '../client/options.js';
import type { ActivityFunctions, Worker, WorkerOptions } from '../client/worker.js';
import { type Duration, optionToMillis } from '../data/duration.js';
import { InvalidData } from '../data/errors.js';
import type { Program } from '../workflow/program.js';
import type { LocalWorker, WorkerSettings } from './local-worker.js';

const defaultGrace = 30_000;

export function settingsOf(program: Program, functions: ActivityFunctions, options: WorkerOptions): WorkerSettings {
  checkOptions(options, 'createWorker', ['concurrency', 'workflows', 'schedules', 'retention', 'logger']);
  const { concurrency = 100, schedules = true, retention, logger = stderrLogger } = options;
  if (!(concurrency >= 1) || Math.floor(concurrency) !== concurrency) {
    throw new InvalidData(`concurrency must be a whole number, at least 1; it is ${concurrency}`);
  }
  const workflows = selectWorkflows(program, options.workflows);
  checkFunctions(workflows, functions);
  const kept = retention === undefined ? undefined : optionToMillis(retention, 'retention');
  return { program, workflows, functions, concurrency, schedules, retention: kept, logger };
}

/** The worker that a user holds. Starting and stopping may each be asked for twice, and in any order. */
export class WorkerHandle implements Worker {
  private current: LocalWorker | undefined;
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly create: () => LocalWorker,
    /** Called as it starts. Gives what to call once it has stopped. */
    private readonly onStart: () => () => void,
  ) {}

  private onStop: (() => void) | undefined;

  start(): Promise<void> {
    return this.inTurn(async () => {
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
    return this.inTurn(() => this.end(grace));
  }

  private async end(grace: number): Promise<void> {
    await this.current?.stop(grace);
    this.current = undefined;
    this.onStop?.();
    this.onStop = undefined;
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.last.then(work);
    this.last = done.catch(() => {});
    return done;
  }
}
