import type { Steps } from '../core/fiber.js';
import type { StepSite } from '../core/operation.js';
import type { Run } from '../core/run.js';
import { Fault, Jump, type Signal } from '../core/signals.js';
import { isSpared } from './hold.js';
import { cancelOtherBranches } from './jump.js';

export type Outcome = 'done' | 'failed' | 'cancelled';

/** Runs an undo or a `finally`, which no cancellation or outer timeout reaches, and gives its error. */
export function* shielded(run: Run, cleanUp: () => Steps<unknown>): Steps<Fault | undefined> {
  const fiber = run.scheduler.current;
  const { limit, cleaningUp } = fiber;
  fiber.shields++;
  fiber.limit = undefined;
  fiber.cleaningUp = true;
  try {
    yield* cleanUp();
    return undefined;
  } catch (thrown) {
    const signal = run.toSignal(thrown);
    if (signal instanceof Fault) return signal;
    throw signal;
  } finally {
    fiber.shields--;
    fiber.limit = limit;
    fiber.cleaningUp = cleaningUp;
  }
}

export function* withFinally<T>(
  { run, fiber, key }: StepSite,
  body: () => Steps<T>,
  cleanUp: (outcome: Outcome) => Steps<unknown>,
): Steps<T> {
  const { recorder } = run;
  const mark = run.trail?.mark(fiber);
  let ended: { value: T } | { signal: Signal };
  try {
    ended = { value: yield* recorder?.within('guarded', key, body) ?? body() };
  } catch (thrown) {
    ended = { signal: run.toSignal(thrown) };
  }

  const signal = 'signal' in ended ? ended.signal : undefined;
  // The run will be inside this step again.
  if (signal && !fiber.cleaningUp && isSpared(run, `${key}:finally`, mark)) throw signal;
  // In format 1 it was the first `finally` on a jump's way that did this, and not the jump itself.
  if (signal instanceof Jump && (!run.journal.isFormat1 || run.values.decide(`${key}:finally`, () => true))) {
    yield* cancelOtherBranches(run, signal);
  }
  // It counts against `retry()` from its first real step, so that a log can be added to any step.
  fiber.isIdleCleanUp = true;
  const outcome = outcomeOf(signal);
  const part = outcome === 'done' ? 'finally' : 'finally on error';
  const steps = (): Steps<unknown> => cleanUp(outcome);
  const failure = yield* shielded(run, () => recorder?.within(part, key, steps) ?? steps());
  fiber.isIdleCleanUp = false;
  if (failure) {
    run.journal.note({ type: 'CleanUpFailed', step: failure.error.step, error: failure.error });
    throw failure.following(signal);
  }
  if ('signal' in ended) throw ended.signal;
  return ended.value;
}

function outcomeOf(signal: Signal | undefined): Outcome {
  if (!signal || signal instanceof Jump) return 'done';
  return signal instanceof Fault ? 'failed' : 'cancelled';
}
