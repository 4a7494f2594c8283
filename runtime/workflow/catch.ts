import type { Run } from '../core/run.js';
import { Fault } from '../core/signals.js';
import { toBare } from '../core/values.js';
import { type Json, toJson } from '../data/json.js';
import type { ErrorRecord } from '../data/status.js';

/** So that an error raised again keeps its origin, and `retry()` goes on from the step that first raised it. */
const faults = new WeakMap<ErrorRecord, Fault>();

/** The error that a `catch` handles. A jump or a cancellation is thrown on, as is any error of a cancelled step. */
export function caught(run: Run, thrown: unknown): ErrorRecord {
  const signal = run.toSignal(thrown);
  if (!(signal instanceof Fault) || run.scheduler.current.stopping) throw signal;
  const error = { ...signal.error, data: toBare(signal.error.data as Json) };
  faults.set(error, signal);
  return error;
}

export function faultOf(run: Run, error: ErrorRecord): Fault {
  const known = faults.get(error);
  if (known) return known;
  // An expression made this one, perhaps from a caught one by a spread.
  const { name, message, step, cause } = error;
  const data = toJson(error.data, `The data of ${name}`, run.limits);
  return run.fault(run.scheduler.current.step, { name, message, step, data, ...(cause && { cause }) });
}
