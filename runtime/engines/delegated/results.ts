import type { Unsuccessful } from '../../client/endings.js';
import type { ActivityOutcome } from '../../core/history.js';
import { mostDeliveries } from './protocol.js';

export function failed(name: string, message: string): Unsuccessful {
  return { status: 'Failed', error: { name, message, step: '', data: null } };
}

/** The outcome of an attempt that no worker saw through. `reason` is what the engine said of the last delivery. */
export function undelivered(activity: string, reason: string): ActivityOutcome {
  const message = `${activity} was handed to a worker ${mostDeliveries} times, and none finished it: ${reason}`;
  return { type: 'ActivityFailed', error: { name: 'ActivityFailed', message, data: null } };
}

const longestLabel = 4000;

/** Text for a field of the engine's own, which is small and must be valid UTF-8. */
export function toLabel(text: string): string {
  return text.slice(0, longestLabel).replace(/\p{Cs}/gu, '\uFFFD');
}
