/** A run that is about to begin, or to be retried, first needs the slot of its workflow's queue. */
import type { Batch } from '../batch/batch.js';
import type { Instance } from '../instance/instance.js';
import { slotRequestKind } from '../queues/ids.js';
import type { WorkerContext } from './context.js';

export const keyRemedy = 'Deploy a `queue` that fits this input, and it goes on by itself.';

export function isAtGate({ hasBegun, inbox }: Instance): boolean {
  return !hasBegun || inbox.peek()?.input.type === 'Retried';
}

/** Whether a worker has yet to work out where it belongs, or to check the slot that it has. That needs its input. */
export function needsEntry(batch: Batch, { row, details }: Instance, { queues }: WorkerContext): boolean {
  if (details.queue?.isChecked || details.queue?.status === 'waiting') return false;
  if (!queues || (details.startAt ?? 0) > batch.now) return false;
  return details.queue?.isChecked === false || queues.placement.limitsWorkflow(row.workflow);
}

/** For one that was woken while it waits for its slot. */
export function keepWaiting(batch: Batch, instance: Instance, context: WorkerContext): void {
  const { row, details } = instance;
  if (row.status === 'Stalled') details.error = details.stalledFor = undefined;
  instance.transition('queue');
  row.readyAt = row.wakeAt = null;
  const definition = slotRequestKind(row.workflow, context.scopeName);
  const request = instance.slotRequest && batch.queues.arrivals.findLast(({ place }) => place === instance.slotRequest);
  if (request) Object.assign(request, { definition });
  else if (details.tasksPaused || context.environment.scope) {
    instance.queueTasks(definition);
    batch.queues.requeued.push(instance);
  }
}
