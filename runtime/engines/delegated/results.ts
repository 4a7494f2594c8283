import type { InstanceResult } from '../../client/engine.js';
import type { ActivityOutcome, Answer, ReportedError } from '../../core/history.js';
import type { ChildResult } from './effects.js';
import { mostDeliveries } from './protocol.js';

export type Unsuccessful = Exclude<InstanceResult, { status: 'Completed' }>;

export function stopped(status: 'Cancelled' | 'Terminated', reason = ''): Unsuccessful {
  return { status, error: { name: status, message: reason, step: '', data: null } };
}

export function failed(name: string, message: string): Unsuccessful {
  return { status: 'Failed', error: { name, message, step: '', data: null } };
}

/** The outcome of an attempt that no worker saw through. `reason` is what the engine said of the last delivery. */
export function undelivered(activity: string, reason: string): ActivityOutcome {
  const message = `${activity} was handed to a worker ${mostDeliveries} times, and none finished it: ${reason}`;
  return { type: 'ActivityFailed', error: { name: 'ActivityFailed', message, data: null } };
}

export function answerOfChild(key: string, id: string, result: ChildResult): Answer {
  if (result.status === 'Completed') return { type: 'ChildCompleted', key, output: result.output };
  return { type: 'ChildFailed', key, error: errorOfChild(JSON.stringify(id), result) };
}

function errorOfChild(id: string, result: Exclude<ChildResult, { status: 'Completed' }>): ReportedError {
  if (result.status === 'Failed') return result.error;
  if (result.status === 'Taken') return { name: 'InstanceExists', message: `The id ${id} is taken`, data: null };
  const reason = result.error.message && `: ${result.error.message}`;
  return { name: 'ChildStopped', message: `The child ${id} was ${result.status.toLowerCase()}${reason}`, data: null };
}

const longestLabel = 4000;

/** Text for a field of the engine's own, which is small and must be valid UTF-8. */
export function toLabel(text: string): string {
  return text.slice(0, longestLabel).replace(/\p{Cs}/gu, '\uFFFD');
}
