import type { RecordedEvent } from '../../core/history.js';
import { isInput } from '../../core/turns.js';
import type { LiveExecution } from '../environment.js';

/**
 * Gives an execution the turns that another worker has recorded since its last. False unless it decides just what
 * was recorded; it is then spoilt, and only a replay can tell whether the code fits.
 */
export function follows(
  execution: LiveExecution,
  recorded: readonly RecordedEvent[],
  isTooSlow: () => boolean,
): boolean {
  // Only a replay leaves a failed run where `retry()` takes it on.
  if (recorded.some(({ type }) => type === 'WorkflowFailed' || type === 'WentBack')) return false;
  try {
    for (let index = 0, event = recorded[0]; event; event = recorded[index]) {
      const isPause = event.type === 'Suspended' || event.type === 'Resumed';
      const turn = isInput(event) ? execution.apply(event, event).events : isPause ? [event] : [];
      const isSame = turn.every((made, offset) => JSON.stringify(made) === JSON.stringify(recorded[index + offset]));
      if (turn.length === 0 || !isSame || isTooSlow()) return false;
      index += turn.length;
    }
    return true;
  } catch {
    return false;
  }
}
