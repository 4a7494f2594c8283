import type { Engine, InstanceRef, InstanceResult } from '../client/engine.js';
import { withTimeLimit } from '../client/time-limit.js';
import { optionToMillis } from '../data/duration.js';
import { isFinal } from '../data/status.js';
import { defaultWait, longestWait } from './protocol.js';

const timeIsUp = new Error('The wait is over');

/** Under this many milliseconds, a wait could end before the engine has looked at the instance. */
const shortWait = 1000;

export function parseWait(text: string | undefined): number {
  if (text === undefined) return defaultWait;
  // A bare number could be meant as seconds or as milliseconds, so only zero may be one.
  return Math.min(optionToMillis(text === '0' ? 0 : text, 'wait'), longestWait);
}

/** The result, or `undefined` if the instance has not ended when the time is up or the signal aborts. */
export async function pollResult(
  engine: Engine,
  instance: InstanceRef,
  millis: number,
  signal: AbortSignal,
): Promise<InstanceResult | undefined> {
  const hasEnded = millis < shortWait && isFinal((await engine.describe(instance)).status);
  const limit = { millis: hasEnded ? defaultWait : millis, reason: () => timeIsUp, signal };
  try {
    return await withTimeLimit(limit, (limited) => engine.result(instance, limited));
  } catch (error) {
    if (error === timeIsUp || signal.aborted) return undefined;
    throw error;
  }
}
