import type { Json } from '../data/json.js';
import type { Ending, RetryPoint } from './history.js';
import type { Run } from './run.js';
import { Fault, Jump, type Signal } from './signals.js';

/** How a run ends, given what left its body. */
export function endingOf(run: Run, signal: Signal | undefined, output: Json, cancelReason?: string): Ending {
  if (!signal) return { type: 'WorkflowCompleted', output };
  if (signal instanceof Jump) {
    return signal.kind === 'continueAsNew'
      ? { type: 'WorkflowContinued', input: signal.value, ...run.lineage.ofNextRun() }
      : { type: 'WorkflowCompleted', output: signal.value };
  }
  if (signal instanceof Fault) {
    const retry = retryPointOf(signal, run.cleanUps);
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
