import type { Json } from '../data/json.js';
import type { Ending, RetryPoint } from './history.js';
import type { Run } from './run.js';
import { type Cancellation, Fault, faultsBehind, Jump, type Signal, type UnfinishedUndos } from './signals.js';

/** How a run ends, given what left its body. */
export function endingOf(run: Run, signal: Signal | undefined, output: Json, cancelReason?: string): Ending {
  if (!signal) return { type: 'WorkflowCompleted', output };
  if (signal instanceof Jump) {
    return signal.kind === 'continueAsNew'
      ? { type: 'WorkflowContinued', input: signal.value, ...run.lineage.ofNextRun() }
      : { type: 'WorkflowCompleted', output: signal.value };
  }
  // An error that was on its way when the run began to go back is retried with the rest.
  const hasFailedSince = signal instanceof Fault && (signal.followsCancellation || unfinishedOf(signal) !== undefined);
  if (run.goingBack && !hasFailedSince) return { type: 'WentBack' };
  if (signal instanceof Fault) {
    const retry = retryPointOf(signal, run);
    const { error, followsCancellation, origin } = signal;
    const { call: step, key } = (typeof retry === 'object' ? undefined : origin?.handled) ?? origin ?? {};
    return {
      type: 'WorkflowFailed',
      error,
      ...(retry && { retry }),
      ...(followsCancellation && { followsCancellation }),
      ...(unfinishedOf(signal) && { owesUndos: true }),
      ...(step !== undefined && key !== undefined && !run.kept.has(key) && { call: { step, key } }),
    };
  }
  return { type: 'WorkflowCancelled', ...(cancelReason !== undefined && { reason: cancelReason }) };
}

/** The failed undos of a fault, or of those whose place it has taken. */
export function unfinishedOf(fault: Fault): UnfinishedUndos | undefined {
  if (fault.unfinished) return fault.unfinished;
  const owed = faultsBehind(fault)
    .reverse()
    .flatMap(({ unfinished }) => unfinished?.undos ?? []);
  const undos = [...new Set(owed)].filter(({ isDone }) => !isDone);
  return undos.length > 0 ? { undos, cause: fault } : undefined;
}

/**
 * What a run ends with once `retry()` has made the undos that `failure` left. A cancellation of steps, such as by a
 * timeout or by another branch's error, must not end the instance as if somebody had cancelled it.
 */
export function causeAfterUndos(failure: Fault, { cause }: UnfinishedUndos, isStopped: boolean): Fault | Cancellation {
  if (cause instanceof Fault) return cause.following(failure);
  if (isStopped) return cause;
  const first = faultsBehind(failure).findLast(({ followsCancellation }) => !followsCancellation);
  const message = 'The undos that had failed are made. Another retry takes the instance on';
  const error = first?.error ?? { name: 'Failed', message, step: failure.error.step, data: null };
  return new Fault(error, first?.origin, false).following(failure);
}

/** Going on from the failure is safe only if no clean-up has run since, for that took back what the steps rely on. */
function retryPointOf(fault: Fault, { cleanUps, rerun, goingBack }: Run): RetryPoint | undefined {
  const { origin } = fault;
  const owed = unfinishedOf(fault);
  // An error that the workflow raised in the place of a failed undo would only be raised again, as would another branch's.
  const isFutile = owed
    ? owed.cause === fault && !origin?.repeat
    : faultsBehind(fault).some((each) => each.isOneOfSeveral);
  const isDirect = origin?.cleanUps === cleanUps && !rerun && !goingBack && !isFutile;
  return isDirect ? { seq: origin.seq, repeat: origin.repeat } : owed && 'undos';
}
