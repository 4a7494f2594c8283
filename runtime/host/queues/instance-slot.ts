/** An instance's own slot: asking for it, getting it, and giving it back. */
import type { Signature } from '../../data/declarations.js';
import type { Json } from '../../data/json.js';
import type { Batch } from '../batch/batch.js';
import type { OwnSlot, QueueEntry } from '../instance/details.js';
import type { Instance } from '../instance/instance.js';
import type { QueueSlot } from '../worker/task.js';
import { slotRequestKind, slotRequestSeq } from './ids.js';
import { entryOf, holderName, placeOf } from './place.js';

/** For a caller, so that instances wait in the order of their starts. A worker decides for an input of an older version. */
export function entryAtStart(newest: Signature | undefined, input: Json): QueueEntry | undefined {
  if (!newest?.queue || newest.queue.isFrozen || newest.input?.problem(input) !== undefined) return undefined;
  return entryOf(newest, newest.queue, newest, input);
}

/** It has no turn until it has the slot. */
export function requestSlot(batch: Batch, instance: Instance, entry: OwnSlot): void {
  const { row, details } = instance;
  details.queue = { ...entry, status: 'waiting' };
  details.waitingFor = [{ kind: 'queue', step: '', name: entry.name }];
  details.startAt &&= undefined;
  if (row.status === 'Stalled') details.error = details.stalledFor = undefined;
  instance.transition('queue');
  instance.mayHaveTasks = true;
  row.readyAt = row.wakeAt = null;
  instance.slotRequest = placeOf(entry, details.lenders);
  batch.queues.arrivals.push({
    instance,
    seq: slotRequestSeq,
    definition: slotRequestKind(row.workflow),
    activity: '',
    place: instance.slotRequest,
    body: JSON.stringify([
      { id: row.id, runId: row.runId },
      { seq: slotRequestSeq, activity: '' },
    ]),
    deadline: null,
    order: batch.nextOrder,
  });
}

export function takeSlotFrom(
  batch: Batch,
  instance: Instance,
  worker: string,
  { name: slot, isRated }: QueueSlot,
): void {
  const { details } = instance;
  if (details.queue?.status !== 'waiting') return;
  details.queue = { ...details.queue, status: 'held', ...(isRated && { isStarting: true }) };
  details.waitingFor = details.tasksPaused = undefined;
  batch.queues.of(details.queue.name).handedOver.push({ worker, slot, isRated, instance: holderName(instance) });
  batch.wake(instance);
}

/** For its first turn in the slot, which may be some batches later. A rate counts it from now. */
export function noteStart(batch: Batch, instance: Instance): void {
  const { details } = instance;
  if (!details.queue?.isStarting) return;
  const { isStarting: _, ...slot } = details.queue;
  details.queue = slot;
  batch.queues.of(slot.name).started.push(holderName(instance));
}

/** The entry stays, for a `retry()`, by when a deploy may have changed it. */
export function giveUpSlot(batch: Batch, instance: Instance): void {
  const { details } = instance;
  if (!details.queue) return;
  const { name, key, priority, holder, status } = details.queue;
  if (status === 'held') batch.queues.of(name).ended.push(holderName(instance));
  details.queue = { name, key, priority, holder };
  instance.slotRequest = undefined;
}
