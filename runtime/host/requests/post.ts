import type { RequestHeader } from '../../core/history.js';
import { lastsUntil } from '../../core/withdrawals.js';
import type { Batch } from '../batch/batch.js';
import { type Delivery, deliver } from '../calls/delivery.js';
import type { Instance } from '../instance/instance.js';
import { type StoredRequest, writeRequest } from './record.js';

/** Gives an instance a new request, whose record must have been looked for. It throws what `deliver` does. */
export async function postRequest(
  batch: Batch,
  delivery: Delivery,
  request: Omit<StoredRequest, 'name'>,
): Promise<Instance> {
  const { id, name } = delivery;
  const isListed = lastsUntil(request.header, batch.get(id)?.details.withdrawn?.until);
  const header: RequestHeader = isListed ? { ...request.header, isListed } : request.header;
  const receiver = await deliver(batch, { ...delivery, request: header });
  receiver.details.hasRequests = true;
  writeRequest(batch, id, { ...request, name, header });
  return receiver;
}
