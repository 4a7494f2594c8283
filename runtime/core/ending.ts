import type { Json } from '../data/json.js';
import type { Ending, RetryPoint } from './history.js';
import { Fault, Jump, type Signal } from './signals.js';

/** How a run ends, given what left its body. `cleanUps` counts the undos and `finally` blocks that have begun. */
export function endingOf(signal: Signal | undefined, output: Json, cleanUps: number, cancelReason?: string): Ending {
  if (!signal) return { type: 'WorkflowCompleted', output };
  if (signal instanceof Jump) {
    return signal.kind === 'continueAsNew'
      ? { type: 'WorkflowContinued', input: signal.value }
      : { type: 'WorkflowCompleted', output: signal.value };
  }
  if (signal instanceof Fault) {
    const retry = retryPointOf(signal, cleanUps);
    const { error, followsCancellation } = signal;
    return {
      type: 'WorkflowFailed',
      error,
      ...(retry && { retry }),
      ...(followsCancellation && { followsCancellation }),
    };
  }
  return { type: 'WorkflowCancelled', ...(cancelReason !== undefined && { reason: cancelReason }) };
}

/** Going on from the failure is safe only if no clean-up has run since, for that took back what the steps rely on. */
function retryPointOf({ origin, unfinished }: Fault, cleanUps: number): RetryPoint | undefined {
  if (origin?.cleanUps === cleanUps) return { seq: origin.seq, repeat: origin.repeat };
  return unfinished && 'undos';
}
