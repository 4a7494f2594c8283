import type { Fiber } from '../core/fiber.js';
import type { Run } from '../core/run.js';
import { cancellation, Fault, type Origin } from '../core/signals.js';
import { toBare } from '../core/values.js';
import { type Json, toJson } from '../data/json.js';
import type { ErrorRecord, Thrown } from '../data/status.js';

/** So that an error raised again keeps its origin, and `retry()` goes on from the step that first raised it. */
const faults = new WeakMap<ErrorRecord, Fault>();

/**
 * The error that a `catch` handles. A jump or a cancellation is thrown on, and no `catch` of a cancelled step runs.
 * `names` are the errors that it has steps for, unless it takes all.
 */
export function caught(run: Run, thrown: unknown, names?: readonly string[]): ErrorRecord {
  const signal = run.toSignal(thrown);
  if (!(signal instanceof Fault)) throw signal;
  if (run.scheduler.current.stopping) {
    throw isMoot(run, signal) && (names?.includes(signal.error.name) ?? true) ? cancellation : signal;
  }
  const { data, cause } = signal.error;
  const error = { ...signal.error, data: toBare(data as Json) };
  if (cause) error.cause = toBare(cause as unknown as Json) as Thrown;
  faults.set(error, signal);
  return error;
}

/**
 * Whether a cancelled step that would have handled the error may forget it: it arose before the cancellation, and
 * not in clean-up that followed. `cancel()` leaves an error standing, as every cancellation did in format 1.
 */
export function isMoot(run: Run, fault: Fault): boolean {
  const isCancelledByCaller = run.isCancelledByCaller && !run.scheduler.current.cleaningUp;
  return !fault.followsCancellation && !isCancelledByCaller && !run.journal.isFormat1;
}

/** The error of a `fail` in a handler. To go on from there would only raise it again. */
export function raisedAfter(run: Run, handled: ErrorRecord | string, fault: Fault): Fault {
  const earlier = typeof handled === 'string' ? undefined : faults.get(handled);
  const first = typeof handled === 'string' ? timeoutOf(run.scheduler.current, handled) : earlier?.origin;
  const { error, origin: own, followsCancellation } = fault;
  if (!first || !own) return fault.following(earlier);
  // A handler that has done work of its own, perhaps a refund, is gone back over only if undos have run as well.
  const origin = first.seq === own.seq ? first : { ...own, cleanUps: first.cleanUps, handled: first.handled ?? first };
  return new Fault(error, origin, followsCancellation).following(earlier);
}

function timeoutOf({ timeouts, parent: { owner } }: Fiber, step: string): Origin | undefined {
  return timeouts?.has(step) || !owner ? timeouts?.get(step) : timeoutOf(owner, step);
}

export function faultOf(run: Run, error: ErrorRecord): Fault {
  const known = faults.get(error);
  if (known) return known;
  // An expression made this one, perhaps from a caught one by a spread.
  const { name, message, step, cause } = error;
  const data = toJson(error.data, `The data of ${name}`, run.limits);
  return run.fault(run.scheduler.current.step, { name, message, step, data, ...(cause && { cause }) });
}
