import type { RequestHeader } from '../../core/history.js';
import { lastsUntil } from '../../core/withdrawals.js';
import type { Batch } from '../batch/batch.js';
import { type Delivery, deliver } from '../calls/delivery.js';
import type { Instance } from '../instance/instance.js';
import { requestsOf } from './batch-requests.js';
import type { StoredRequest } from './record.js';

/** `holder` has the id that the request is for. */
export function headerFor(holder: Instance | undefined, header: RequestHeader): RequestHeader {
  return lastsUntil(header, holder?.details.withdrawn?.until) ? { ...header, isListed: true } : header;
}

/** Gives an instance a new request, whose record must have been looked for. It throws what `deliver` does. */
export async function postRequest(batch: Batch, delivery: Delivery, request: StoredRequest): Promise<Instance> {
  const receiver = await deliver(batch, delivery);
  receiver.details.hasRequests = true;
  requestsOf(batch).write(delivery.id, request);
  return receiver;
}
