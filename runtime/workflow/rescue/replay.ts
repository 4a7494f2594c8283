import type { RecordedEvent } from '../../core/history.js';
import type { Run } from '../../core/run.js';
import { Execution } from '../execution.js';
import { planOf } from './plan.js';
import { Recording } from './recording.js';

export interface Replan {
  readonly from?: string | undefined;
  /** It is to go through all of its steps again. */
  readonly hasNewInput?: true | undefined;
}

/**
 * As `Execution.replayInSteps`, for a run that has failed or gone back. It replays the whole to learn what stands, and
 * then leaves the run where `Retried` takes it on.
 */
export function replayForRetry({ from, hasNewInput }: Replan): typeof Execution.replayInSteps {
  return function* (workflow, history, limits, options) {
    let recording: Recording | undefined;
    const record = (run: Run): Recording => {
      recording = new Recording(run, from, pendingFrom(history));
      return recording;
    };
    yield* Execution.replayInSteps(workflow, history, limits, { ...options, record });
    const plan = recording && planOf(recording, history, hasNewInput === true);
    return yield* Execution.replayInSteps(workflow, history, limits, { ...options, plan });
  };
}

function pendingFrom(history: readonly RecordedEvent[]): string | undefined {
  const last = history.findLast((event) => event.type === 'GoingBack' || (event.type === 'Retried' && event.plan));
  return last?.type === 'GoingBack' ? last.from : undefined;
}
