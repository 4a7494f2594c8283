import type { Engine, ResultRef, ResultSoFar } from '../engine.js';
import { withTimeLimit } from '../time-limit.js';

const timeIsUp = new Error('The wait is over');

/** It has no result if the instance has not ended when the time is up or the signal aborts. */
export async function pollResult(
  engine: Engine,
  instance: ResultRef,
  millis: number,
  signal: AbortSignal | undefined,
): Promise<ResultSoFar> {
  const seen = await engine.peek(instance);
  if (seen.result || millis === 0) return seen;
  try {
    const limit = { millis, reason: () => timeIsUp, signal };
    return { result: await withTimeLimit(limit, (limited) => engine.result({ ...instance, run: seen.run }, limited)) };
  } catch (error) {
    if (error === timeIsUp || signal?.aborted) return seen;
    throw error;
  }
}
