/** What a failed instance has left undone, found without the workflow's code. */
import type { RecordedEvent } from '../../core/history.js';
import type { Batch } from '../batch/batch.js';
import type { Instance } from '../instance/instance.js';

export async function owesUndo(batch: Batch, instance: Instance): Promise<boolean> {
  if (instance.row.status !== 'Failed') return false;
  if (instance.details.error?.name === 'CompensationFailed') return true;
  // A `catch` or a `finally` may have put another error in its place.
  const owed = new Set<string>();
  for await (const events of batch.historyOf(instance)) {
    for (const event of events) {
      if (event.type === 'UndoFailed') owed.add(event.key);
      else if (event.type === 'UndoCompleted') owed.delete(event.key);
    }
  }
  return owed.size > 0;
}

/** Whether it owes an undo, or failed while a cancellation was unwinding it. */
export async function hasCleanUpLeft(batch: Batch, instance: Instance): Promise<boolean> {
  if (await owesUndo(batch, instance)) return true;
  let ending: RecordedEvent | undefined;
  for await (const events of batch.historyOf(instance)) ending = events.at(-1) ?? ending;
  return ending?.type === 'WorkflowFailed' && ending.followsCancellation === true;
}
