/**
 * A turn may hang, or take its worker down by filling the heap. Every instance that the worker owned is then a suspect.
 * Its next turn is given only a moment. If that is not enough, or after another death, it gets a trial: a turn in a batch
 * of its own, which is noted beforehand. One that fails two trials is stalled.
 */
import type { Logger } from '../../client/worker.js';
import type { Batch } from '../batch/batch.js';
import type { Details } from '../instance/details.js';
import type { Instance } from '../instance/instance.js';

const mostFailedTrials = 2;
const mostBuildsRemembered = 8;

/** How many milliseconds turns may take: the ordinary ones of a batch together, and a suspect's by itself. */
export const ordinaryLimit = 2000;
export const suspectLimit = 50;

export function trialLimit({ failedTrials = 0 }: Details): number {
  return 4000 * 2 ** failedTrials;
}

export function isSuspect({ deaths }: Details): boolean {
  return deaths !== undefined;
}

export function needsTrial({ deaths = 0, failedTrials }: Details): boolean {
  return deaths >= 2 || failedTrials !== undefined;
}

export function clearSuspicion(details: Details): void {
  if (details.deaths || details.failedTrials || details.trial) {
    details.deaths = details.failedTrials = details.trial = undefined;
  }
}

export function countDeath(batch: Batch, instance: Instance, worker: string, logger: Logger): void {
  const { details } = instance;
  details.deaths = (details.deaths ?? 0) + 1;
  if (details.trial?.worker === worker) failTrial(batch, instance, 'WorkerCrashed', logger);
}

const problems = {
  WorkerCrashed: 'took its worker down three times. It may need more memory than the worker has, or never end',
  TimeoutError: 'did not end in three tries, and was cut off. Look for a regular expression that backtracks',
};

export function failTrial(batch: Batch, instance: Instance, cause: keyof typeof problems, logger: Logger): void {
  const { row, details } = instance;
  const build = details.trial?.build ?? '';
  details.trial = undefined;
  details.failedTrials = Math.min((details.failedTrials ?? 0) + 1, mostFailedTrials);
  if (details.failedTrials < mostFailedTrials) return;

  const remedy = 'Deploy a mended definition and it goes on by itself, resume it to try once more, or terminate it';
  const message = `The next turn of this instance ${problems[cause]}. ${remedy}.`;
  instance.transition('stall');
  details.error = { name: 'Stalled', message, step: '', data: null, cause: { name: cause } };
  details.stalledUnder = [...(details.stalledUnder ?? []), build].slice(-mostBuildsRemembered);
  details.failedTrials--;
  const fields = { workflow: row.workflow, instanceId: row.id };
  batch.afterCommit(() => logger.warn(fields, `The instance is stalled. ${message}`));
}
