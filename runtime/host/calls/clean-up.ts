/** What a failed instance has left undone, found without the workflow's code. */
import type { RecordedEvent } from '../../core/history.js';
import { firstKeyOf } from '../../core/retry-plan.js';
import { isInput, isSuccess } from '../../core/turns.js';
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

/** Whether anything that it did has not been undone. */
export async function hasStandingWork(batch: Batch, instance: Instance): Promise<boolean> {
  const done = new Set<string>();
  let undoing = 0;
  for await (const events of batch.historyOf(instance)) {
    for (const event of events) {
      if (event.type === 'UndoStarted') undoing++;
      else if (event.type === 'UndoFailed') return true;
      else if (event.type === 'UndoCompleted') {
        undoing--;
        done.delete(event.key);
      } else if (undoing === 0 && isInput(event) && isSuccess(event) && 'key' in event) done.add(firstKeyOf(event.key));
    }
  }
  return done.size > 0 || instance.details.firstRunId !== undefined;
}

export async function wasCancelledByParent(batch: Batch, instance: Instance): Promise<boolean> {
  let byParent = false;
  for await (const events of instance.row.status === 'Cancelled' ? batch.historyOf(instance) : []) {
    for (const event of events) if (event.type === 'CancelRequested') byParent = event.byParent === true;
  }
  return byParent;
}

/** Whether it owes an undo, or failed while a cancellation was unwinding it. */
export async function hasCleanUpLeft(batch: Batch, instance: Instance): Promise<boolean> {
  if (await owesUndo(batch, instance)) return true;
  let ending: RecordedEvent | undefined;
  for await (const events of batch.historyOf(instance)) ending = events.at(-1) ?? ending;
  return ending?.type === 'WorkflowFailed' && ending.followsCancellation === true;
}
