import type { Steps, Undo } from '../core/fiber.js';
import type { StepSite } from '../core/operation.js';
import type { Run } from '../core/run.js';
import { Cancellation, cancellation, Fault, Jump } from '../core/signals.js';
import type { ErrorRecord } from '../data/status.js';
import { shielded } from './clean-up.js';
import { isSpared } from './hold.js';

/** An undo. `sees` is called as it is armed, and gives the variables that it reads. */
export type Compensation<Result, Seen> = { sees?(): Seen } & (
  | { readonly on?: 'success'; undo(result: Result, seen: Seen): Steps<unknown> }
  | { readonly on: 'attempt'; undo(result: Result | undefined, seen: Seen): Steps<unknown> }
);

/** The cancellation of a call that may or may not have had its effect. */
export class InDoubt<Result> extends Cancellation {
  constructor(
    readonly fault: Fault,
    /** Finds out, and gives the call's result if it had its effect. */
    readonly resolve: () => Steps<{ value: Result } | undefined>,
  ) {
    super();
  }
}

export interface SagaOptions {
  readonly stopOnFailure?: boolean | undefined;
  /** It holds all of the workflow's steps. */
  readonly isBody?: boolean;
}

/** Runs `body`, and undoes it if an error or a cancellation leaves it. */
export function* saga<T>(run: Run, { stopOnFailure = false, isBody }: SagaOptions, body: () => Steps<T>): Steps<T> {
  const fiber = run.scheduler.current;
  const outer = fiber.saga;
  const undos = new Set<Undo>();
  fiber.saga = { undos, stopOnFailure };
  let cause: Fault | Cancellation;
  try {
    const value = yield* body();
    // Cancelled in its last clean-up, it must be undone, or its effects would outlive a step that counts as cancelled.
    // The workflow itself has nothing around it, and may as well complete. Format 1 let any saga outside a branch.
    if (!fiber.stopping || (fiber === run.root && (isBody || run.journal.isFormat1))) return value;
    cause = cancellation;
  } catch (thrown) {
    const signal = run.toSignal(thrown);
    if (signal instanceof Jump && !isOvertaken(run, signal)) throw signal;
    cause = signal instanceof Jump ? cancellation : signal;
  } finally {
    fiber.saga = outer;
    run.armedUndos -= undos.size;
    if (run.trail) for (const undo of undos) run.trail.count(undo, -1);
  }
  return yield* unwind(run, [...undos].reverse(), cause);
}

/** Whether the iteration that a `break` or `continue` ends was cancelled while that was on its way. */
function isOvertaken({ scheduler, journal }: Run, { kind }: Jump): boolean {
  const leavesLoop = kind === 'break' || kind === 'continue';
  return leavesLoop && scheduler.current.loop?.iteration.stopping === true && !journal.isFormat1;
}

/**
 * Runs `body` and arms its undo. `promptly` is for a call or a child, which is waited for when it is cancelled: if it
 * may have had its effect, it is undone there and then.
 */
export function* compensated<T, Seen>(
  site: StepSite,
  compensation: Compensation<T, Seen>,
  body: () => Steps<T>,
  promptly = false,
): Steps<T> {
  const { run, fiber } = site;
  const { undos, stopOnFailure } = fiber.saga;
  let result: T;
  let armed: Undo | undefined;
  const arm = (doubt?: InDoubt<T>): void => {
    const seen = compensation.sees?.() as Seen;
    const steps = doubt
      ? undoInDoubt(doubt, (value) => compensation.undo(value, seen))
      : (): Steps<unknown> => compensation.undo(result, seen);
    armed = { step: site.id, path: fiber.path, stopOnFailure, mark: run.trail?.mark(fiber), isDone: false, steps };
    undos.add(armed);
    run.trail?.count(armed, 1);
    run.armedUndos++;
    run.intents.armUndo(site.id);
  };

  if (compensation.on === 'attempt') arm();
  try {
    result = yield* run.recorder?.within('compensated', site.id + fiber.path, body) ?? body();
    if (!armed) arm();
    if (!promptly || !fiber.stopping || (armed && wasAddedSince(run, armed))) return result;
  } catch (thrown) {
    if (!promptly || !(thrown instanceof Cancellation)) throw thrown;
    if (!armed && thrown instanceof InDoubt) arm(thrown);
  }
  if (armed && undos.delete(armed)) {
    run.armedUndos--;
    run.trail?.count(armed, -1);
  }
  // Its last attempt has been undone, and after `retry()` it was cancelled again before it made another.
  const isIdle = run.rerun?.unmade.has(site.key);
  return yield* unwind(run, armed && !isIdle ? [armed] : [], cancellation);
}

/** With no result to go by, the undo fails. When `retry()` repeats it, it first finds out what there is to undo. */
function undoInDoubt<T>(doubt: InDoubt<T>, undo: (result: T) => Steps<unknown>): Undo['steps'] {
  let runs = 0;
  return function* () {
    if (runs++ === 0) throw doubt.fault;
    const result = yield* doubt.resolve();
    if (result) yield* undo(result.value);
  };
}

/** Runs the undos in order, then throws `cause` again, or `CompensationFailed`. */
export function* unwind(run: Run, undos: readonly Undo[], cause: Fault | Cancellation): Steps<never> {
  const failures: Fault[] = [];
  const unfinished: Undo[] = [];
  const { cleaningUp } = run.scheduler.current;
  for (const undo of undos) {
    if (!cleaningUp && isSpared(run, `${undo.step}${undo.path}:undo`, undo.mark)) continue;
    if (unfinished.at(-1)?.stopOnFailure) {
      unfinished.push(undo);
      continue;
    }
    if (wasAddedSince(run, undo)) continue;
    const failure = yield* runUndo(run, undo);
    if (failure) {
      failures.push(failure);
      unfinished.push(undo);
    }
  }

  const [first] = failures;
  if (!first) throw cause;
  const error: ErrorRecord = {
    name: 'CompensationFailed',
    message: `${failures.length === 1 ? 'An undo' : `${failures.length} undos`} failed: ${first.error.message}`,
    step: first.error.step,
    data: { error: cause instanceof Fault ? cause.error : cancelled, undos: failures.map((failure) => failure.error) },
  };
  // The undos after the failed one do not count against `retry()`: their results are kept, so they do not run again.
  const origin = first.origin && { ...first.origin, cleanUps: run.cleanUps };
  const followsCancellation = run.scheduler.current.isUnderCancellation;
  throw new Fault(error, origin, followsCancellation, { undos: unfinished, cause }).following(first).replacing(cause);
}

/** Whether history goes on without the undo, which a patch has added since. */
function wasAddedSince({ journal, hasPatches }: Run, { step, path }: Undo): boolean {
  return hasPatches && journal.omits((next) => next.type === 'UndoStarted' && next.key === step + path);
}

const cancelled: ErrorRecord = { name: 'Cancelled', message: 'The steps were cancelled', step: '', data: null };

function* runUndo(run: Run, undo: Undo): Steps<Fault | undefined> {
  const fiber = run.scheduler.current;
  const { path, undoing } = fiber;
  const site = { step: undo.step, key: undo.step + undo.path };
  run.journal.decide({ type: 'UndoStarted', ...site });
  run.cleanUps++;
  fiber.path = undo.path;
  fiber.undoing = true;
  const steps = (): Steps<unknown> => saga(run, {}, undo.steps);
  const failure = yield* shielded(run, () => run.recorder?.within('undo', site.key, steps) ?? steps());
  fiber.path = path;
  fiber.undoing = undoing;

  if (failure) {
    run.journal.decide({ type: 'UndoFailed', ...site, error: failure.error });
  } else {
    run.journal.decide({ type: 'UndoCompleted', ...site });
    undo.isDone = true;
    run.progress.mark(undo.step, 'undone');
  }
  return failure;
}
