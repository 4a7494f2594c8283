/** The step `ask`, on the side of the instance that takes it. The receiver's id must have been loaded. */
import type { Answer, AskAbandoned, AskScheduled } from '../../core/history.js';
import { isPast } from '../../core/withdrawals.js';
import type { Signature } from '../../data/declarations.js';
import type { Batch } from '../batch/batch.js';
import { deliveryOf, noteSent, refusalOfSend } from '../calls/children.js';
import type { Instance } from '../instance/instance.js';
import { requestsOf } from './batch-requests.js';
import { headerFor, postRequest } from './post.js';
import type { StoredRequest } from './record.js';
import { answerToStep, lastRequest, withdraw } from './settle.js';

/** Gives the answer, if there is one already. */
export async function ask(
  batch: Batch,
  sender: Instance,
  scheduled: AskScheduled,
  signatures: readonly Signature[],
): Promise<Answer | undefined> {
  const { key, to, request: header } = scheduled;
  const holder = batch.get(to);
  sender.details.hasAsked = true;
  if (!sender.details.wasRetried) requestsOf(batch).assumeNew(to, header.id);
  let { id, request } = await lastRequest(batch, to, header.id);
  if (holder && request && !request.answer && !request.taken && isPast(request.header, batch.now)) {
    await withdraw(batch, holder, { ...request, asker: undefined });
    ({ id, request } = await lastRequest(batch, to, id));
  }
  if (request) return rejoin(batch, sender, key, to, request);
  try {
    const asked = { header: headerFor(holder, { ...header, id }), name: scheduled.name, asker: askerOf(sender, key) };
    const delivery = { request: asked.header, ...deliveryOf(sender, scheduled, signatures) };
    noteSent(batch, sender, holder, await postRequest(batch, delivery, asked));
    return undefined;
  } catch (error) {
    return { type: 'AskFailed', key, error: refusalOfSend(error, scheduled) };
  }
}

/** A step with an undo still waits, so it is always given an answer, now or later. */
export async function abandonAsk(batch: Batch, sender: Instance, abandoned: AskAbandoned): Promise<Answer | undefined> {
  const { key, to } = abandoned;
  const { request } = await lastRequest(batch, to, abandoned.request);
  const receiver = batch.get(to);
  if (request?.taken || request?.answer) return rejoin(batch, sender, key, to, request);
  if (request && receiver) await withdraw(batch, receiver, { ...request, asker: undefined });
  return answerToStep(key, { name: request?.name ?? '' });
}

/** It is written even if nothing changes, so that the commit notices an answer that came meanwhile. */
function rejoin(batch: Batch, sender: Instance, key: string, to: string, request: StoredRequest): Answer | undefined {
  if (request.answer) return answerToStep(key, request);
  requestsOf(batch).write(to, { ...request, asker: askerOf(sender, key) });
  return undefined;
}

function askerOf({ id, row }: Instance, key: string): StoredRequest['asker'] {
  return { id, runId: row.runId, key };
}
