import { checkOptions } from '../client/options.js';
import type { ActivityFunctions, Logger, WorkerOptions } from '../client/worker.js';
import { optionToMillis } from '../data/duration.js';
import { InvalidData } from '../data/errors.js';
import type { Program, Workflow } from '../workflow/program.js';
import { type LeftOut, selectActivities, selectWorkflows } from './functions.js';
import { stderrLogger } from './logger.js';

/** A worker's options, checked. */
export interface WorkerSettings extends LeftOut {
  readonly program: Program;
  /** Every version of the workflows that it runs. */
  readonly workflows: readonly Workflow[];
  readonly functions: ActivityFunctions;
  readonly concurrency: number;
  readonly schedules: boolean;
  readonly retention: number | undefined;
  readonly logger: Logger;
}

export function settingsOf(program: Program, functions: ActivityFunctions, options: WorkerOptions): WorkerSettings {
  checkOptions(options, 'createWorker', ['concurrency', 'workflows', 'queues', 'schedules', 'retention', 'logger']);
  const { concurrency = 100, schedules = true, retention, logger = stderrLogger } = options;
  if (!(concurrency >= 1) || Math.floor(concurrency) !== concurrency) {
    throw new InvalidData(`concurrency must be a whole number, at least 1; it is ${concurrency}`);
  }
  const workflows = selectWorkflows(program, options.workflows);
  const work = selectActivities(program, workflows, functions, options.queues);
  const kept = retention === undefined ? undefined : optionToMillis(retention, 'retention');
  return { program, workflows, functions, ...work, concurrency, schedules, retention: kept, logger };
}
