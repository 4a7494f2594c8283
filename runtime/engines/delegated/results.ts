import type { Unsuccessful } from '../../client/endings.js';
import type { ActivityOutcome } from '../../core/history.js';
import { type Attempt, mostDeliveries } from './protocol.js';

export function failed(name: string, message: string): Unsuccessful {
  return { status: 'Failed', error: { name, message, step: '', data: null } };
}

/** The outcome of an attempt that no worker saw through. `reason` is what the engine said of the last delivery. */
export function undelivered({ activity, fingerprint }: Attempt, reason: string): ActivityOutcome {
  const message = `${activity} was handed to a worker ${mostDeliveries} times, and none finished it: ${reason}`;
  const failure = { type: 'ActivityFailed', error: { name: 'ActivityFailed', message, data: null } } as const;
  // Replay makes this anew, and a run of format 1 went on as from any other failure.
  return fingerprint === undefined ? failure : { ...failure, permanent: true, inDoubt: true };
}

const longestLabel = 4000;

/** Text for a field of the engine's own, which is small and must be valid UTF-8. */
export function toLabel(text: string): string {
  return text.slice(0, longestLabel).replace(/\p{Cs}/gu, '\uFFFD');
}
