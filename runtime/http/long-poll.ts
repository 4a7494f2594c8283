import type { Engine, ResultRef, ResultSoFar } from '../client/engine.js';
import { withTimeLimit } from '../client/time-limit.js';
import { optionToMillis } from '../data/duration.js';
import { defaultWait, longestWait } from './protocol.js';

const timeIsUp = new Error('The wait is over');

export function parseWait(text: string | undefined): number {
  if (text === undefined) return defaultWait;
  // A bare number could be meant as seconds or as milliseconds, so only zero may be one.
  return Math.min(optionToMillis(text === '0' ? 0 : text, 'wait'), longestWait);
}

/** It has no result if the instance has not ended when the time is up or the signal aborts. */
export async function pollResult(
  engine: Engine,
  instance: ResultRef,
  millis: number,
  signal: AbortSignal,
): Promise<ResultSoFar> {
  const seen = await engine.peek(instance);
  if (seen.result || millis === 0) return seen;
  try {
    const limit = { millis, reason: () => timeIsUp, signal };
    return { result: await withTimeLimit(limit, (limited) => engine.result({ ...instance, run: seen.run }, limited)) };
  } catch (error) {
    if (error === timeIsUp || signal.aborted) return seen;
    throw error;
  }
}
