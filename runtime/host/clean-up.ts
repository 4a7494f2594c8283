/** What a failed instance has left undone, found without the workflow's code. */
import type { RecordedEvent } from '../core/history.js';
import type { Instance } from './instance.js';
import type { Tick } from './tick.js';

export async function owesUndo(tick: Tick, instance: Instance): Promise<boolean> {
  if (instance.row.status !== 'Failed') return false;
  if (instance.details.error?.name === 'CompensationFailed') return true;
  // A `catch` or a `finally` may have put another error in its place.
  const owed = new Set<string>();
  for (const event of await historyOf(tick, instance)) {
    if (event.type === 'UndoFailed') owed.add(event.key);
    else if (event.type === 'UndoCompleted') owed.delete(event.key);
  }
  return owed.size > 0;
}

/** Whether it owes an undo, or failed while a cancellation was unwinding it. */
export async function hasCleanUpLeft(tick: Tick, instance: Instance): Promise<boolean> {
  if (await owesUndo(tick, instance)) return true;
  const ending = (await historyOf(tick, instance)).at(-1);
  return ending?.type === 'WorkflowFailed' && ending.followsCancellation === true;
}

async function historyOf(tick: Tick, instance: Instance): Promise<RecordedEvent[]> {
  await tick.loadHistories([instance]);
  const history = instance.history();
  instance.forgetStoredHistory();
  return history;
}
