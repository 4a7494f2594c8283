import type { Contract } from '../../data/declarations.js';
import type { AskRequest, Engine, RequestAnswer, ResultRef, ResultSoFar } from '../engine.js';
import { withTimeLimit } from '../time-limit.js';

const timeIsUp = new Error('The wait is over');

/** It has no result if the instance has not ended when the time is up or the signal aborts. */
export async function pollResult(
  engine: Engine,
  instance: ResultRef,
  millis: number,
  signal: AbortSignal | undefined,
): Promise<ResultSoFar> {
  if (millis === 0) return engine.peek(instance);
  // A wait begins with a look of its own, so this one is needed only to learn which instance is meant.
  const seen: ResultSoFar = instance.run === undefined ? await engine.peek(instance) : { run: instance.run };
  if (seen.result) return seen;
  try {
    const limit = { millis, reason: () => timeIsUp, signal };
    return { result: await withTimeLimit(limit, (limited) => engine.result({ ...instance, run: seen.run }, limited)) };
  } catch (error) {
    if (signal?.aborted) return seen;
    if (error !== timeIsUp) throw error;
    // A short wait may be over before its first look.
    return instance.run === undefined ? seen : engine.peek(instance);
  }
}

/** It has no answer if the time is up or the signal aborts first. The request then stands until its own timeout. */
export async function pollAnswer(
  engine: Engine,
  contract: Contract,
  request: AskRequest,
  millis: number,
  signal: AbortSignal | undefined,
): Promise<RequestAnswer | undefined> {
  try {
    const limit = { millis, reason: () => timeIsUp, signal };
    return await withTimeLimit(limit, (limited) => engine.ask(contract, request, limited));
  } catch (error) {
    if (error === timeIsUp || (signal?.aborted && error === signal.reason)) return undefined;
    throw error;
  }
}
