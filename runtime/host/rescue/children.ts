/** A parent that is retried takes its children on, so that none of their work is done under other keys. */
import { firstDifference } from '../../data/difference.js';
import type { Json } from '../../data/json.js';
import type { Batch } from '../batch/batch.js';
import { retry } from '../calls/lifecycle.js';
import { setCaller } from '../instance/callers.js';
import { isUndoDue } from '../instance/details.js';
import type { Instance } from '../instance/instance.js';

/** The child must be `isRetryable`, `Cancelled` or `Terminated`. `input` is what its parent has for it now. */
export async function takeOnChild(batch: Batch, child: Instance, input: Json): Promise<void> {
  const { row, details } = child;
  setCaller(details, 'cancel', undefined);
  setCaller(details, 'terminate', undefined);
  if (child.hasBegun) return retry(batch, child, (await takesOtherInput(batch, child, input)) ? { input } : {});
  // It keeps the events that it has been sent.
  const { firstRunId } = details;
  const kept = firstRunId === undefined ? input : await batch.wholeInputOf(child);
  child.transition('revive');
  child.restart(batch.environment.newRunId(), kept);
  if (firstRunId === undefined) delete details.firstRunId;
  child.setPayload('result', null);
  row.endedAt = null;
  details.error = details.queue = undefined;
  batch.wake(child);
}

/** After `continueAsNew` its input is its own, and an undo that it owes is made with what it had. */
async function takesOtherInput(batch: Batch, child: Instance, input: Json): Promise<boolean> {
  if (child.details.firstRunId !== undefined || isUndoDue(child.details)) return false;
  return firstDifference(await batch.wholeInputOf(child), input) !== undefined;
}
