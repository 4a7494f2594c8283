/** Raising an event, which a client and a `send` step share. */
import type { Context } from '@opentelemetry/api';
import type { RaiseRequest } from '../../client/engine.js';
import { checkFitsVersion, finished, notFound, taken } from '../../client/refusals.js';
import type { EventRaised } from '../../core/history.js';
import { lineageFrom } from '../../core/lineage.js';
import type { Signature } from '../../data/declarations.js';
import { LimitExceeded } from '../../data/errors.js';
import type { Batch } from '../batch/batch.js';
import { asRaised } from '../instance/inbox.js';
import type { Instance } from '../instance/instance.js';
import { entryAtStart, requestSlot } from '../queues/instance-slot.js';
import { replace } from './replacement.js';

export interface Delivery extends Omit<RaiseRequest, 'eventId' | 'orStart'>, Pick<EventRaised, 'orStart' | 'request'> {
  readonly workflow: string;
  /** The versions of the workflow that the sender's build holds. */
  readonly signatures: readonly Signature[];
  readonly caller: Context;
}

/** The id must have been loaded. Gives the instance that got the event, or throws a refusal. */
export async function deliver(batch: Batch, delivery: Delivery): Promise<Instance> {
  const { id, workflow, name, data, orStart, request, by, caller } = delivery;
  const holder = batch.get(id);
  if (holder?.row.workflow === workflow && !holder.isFinished) {
    checkRoom(batch, holder);
    checkFitsVersion(holder.row, delivery, delivery.signatures, holder.details.fingerprint);
    batch.post(holder, asRaised({ name, data, raisedAt: batch.now, orStart, request, by }));
    return holder;
  }
  if (!orStart) throw holder?.row.workflow === workflow ? finished(holder.row) : notFound({ id, workflow });
  if (holder && holder.row.workflow !== workflow) throw taken(holder.row);

  const next = { id, workflow, input: orStart.input, by, caller };
  const entry = entryAtStart(
    delivery.signatures.find(({ queue }) => queue && !queue.isFrozen),
    orStart.input,
  );
  const instance = holder ? await replace(batch, holder, next, 'event') : batch.create(next);
  instance.details.lineage = lineageFrom(orStart);
  batch.post(instance, asRaised({ name, data, raisedAt: batch.now, request, by }));
  if (entry) requestSlot(batch, instance, entry);
  return instance;
}

function checkRoom(batch: Batch, { id, details, inbox, backlogSize }: Instance): void {
  const limit = batch.environment.limits.unreadEvents;
  if ((details.unread?.count ?? 0) + inbox.events + backlogSize < limit || batch.committedAt !== undefined) return;
  throw new LimitExceeded(`Instance ${JSON.stringify(id)} already has ${limit} unread events (limits.unreadEvents)`);
}
