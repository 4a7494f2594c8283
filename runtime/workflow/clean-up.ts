import type { Steps } from '../core/fiber.js';
import type { StepSite } from '../core/operation.js';
import type { Run } from '../core/run.js';
import { Fault, Jump, type Signal } from '../core/signals.js';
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
  let ended: { value: T } | { signal: Signal };
  try {
    ended = { value: yield* body() };
  } catch (thrown) {
    ended = { signal: run.toSignal(thrown) };
  }

  const signal = 'signal' in ended ? ended.signal : undefined;
  // In format 1 it was the first `finally` on a jump's way that did this, and not the jump itself.
  if (signal instanceof Jump && (!run.journal.isFormat1 || run.values.decide(`${key}:finally`, () => true))) {
    yield* cancelOtherBranches(run, signal);
  }
  // It counts against `retry()` from its first real step, so that a log can be added to any step.
  fiber.isIdleCleanUp = true;
  const failure = yield* shielded(run, () => cleanUp(outcomeOf(signal)));
  fiber.isIdleCleanUp = false;
  if (failure) {
    run.journal.note({ type: 'CleanUpFailed', step: failure.error.step, error: failure.error });
    throw failure;
  }
  if ('signal' in ended) throw ended.signal;
  return ended.value;
}

function outcomeOf(signal: Signal | undefined): Outcome {
  if (!signal || signal instanceof Jump) return 'done';
  return signal instanceof Fault ? 'failed' : 'cancelled';
}
