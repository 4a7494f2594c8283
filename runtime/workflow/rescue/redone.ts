/** Which of a run's steps a `retry()` does again. */
import { Fault, faultsBehind, type Origin } from '../../core/signals.js';
import type { Visit } from '../../core/trail.js';
import type { EnteredStep, Moment, Placed, Recording, Scope } from './recording.js';

export interface Redone {
  /** Where the errors arose that the run ended with. */
  readonly failures: ReadonlySet<Origin>;
  /** When it began to end. */
  readonly turningPoint: Moment;
  /** It failed or was terminated after it was cancelled, and only has clean-up to finish. */
  readonly staysCancelled: boolean;
  /** The executions of the step `from` that it goes back to. */
  readonly visits: ReadonlySet<Visit | undefined>;
  /** Those that were undone, or are part of an undo that has run. */
  readonly undone: ReadonlySet<EnteredStep>;
  /** Those, and the ones that `from` passes or that are in a `finally` which runs again. */
  readonly steps: ReadonlySet<EnteredStep>;
  /** Whether it lies within one of those. */
  includes(placed: Placed): boolean;
}

export function redoneOf(recording: Recording): Redone {
  const { happenings, outcome, wentBack, from, scopes } = recording;
  const faults = outcome instanceof Fault ? faultsBehind(outcome) : [];
  const failures = new Set(faults.flatMap(({ origin }) => [origin ?? [], origin?.handled ?? []].flat()));
  const errors = happenings.filter((happening) => happening.kind === 'error' && failures.has(happening.origin));
  const cancel = happenings.find(
    (happening) => happening.kind === 'input' && happening.input.type === 'CancelRequested',
  );
  const failed = earliest([errors[0], wentBack]) ?? {
    ...(happenings.at(-1) as Moment),
    time: Number.POSITIVE_INFINITY,
  };
  const isUnwound = recording.hasEnded && faults.length === 0;
  const staysCancelled = from === undefined && !isUnwound && cancel !== undefined && cancel.time < failed.time;
  const turningPoint = (staysCancelled ? failed : earliest([failed, cancel])) ?? failed;
  const visits: Redone['visits'] = visitsOf(recording, errors);

  const cutShort = new Set(
    scopes.flatMap((scope) => (scope.part === 'compensated' && scope.endedCancelled ? scope.key : [])),
  );
  const passed = new Set(recording.steps.flatMap(({ after, firstKey }) => (visits.has(after) ? firstKey : [])));
  const undoneKeys = new Set<string>();
  // An undo that the run made on its way, and went on from, stands with the step that it undid.
  for (const { part, key, isComplete, time, after } of staysCancelled ? [] : scopes) {
    const isDue = time > turningPoint.time || cutShort.has(key) || passed.has(key) || visits.has(after);
    if (part === 'undo' && isComplete && isDue) undoneKeys.add(key);
  }
  const isUndone = ({ part, key }: Scope): boolean =>
    (part === 'compensated' || part === 'undo') && undoneKeys.has(key);
  const undone = new Set(recording.steps.filter((step) => undoneKeys.has(step.firstKey) || isIn(step, isUndone)));
  const steps = new Set([...undone, ...recording.steps.filter(({ firstKey }) => passed.has(firstKey))]);

  const repeated = staysCancelled ? new Set() : repeatedFinallyBlocks(scopes, steps, turningPoint);
  for (const step of recording.steps) if (isIn(step, (scope) => repeated.has(scope))) steps.add(step);
  const includes = (placed: Placed): boolean =>
    visits.has(placed.after) || isIn(placed, (scope) => isUndone(scope) || repeated.has(scope));
  return { failures, turningPoint, staysCancelled, visits, undone, steps, includes };
}

/** The latest execution of `from` before each held step or error, or else its last. */
function visitsOf({ run, from, steps }: Recording, errors: readonly Moment[]): Set<Visit> {
  if (from === undefined) return new Set();
  const found = run.goingBack?.from === from ? [...run.goingBack.visits] : errors.flatMap(({ after }) => after ?? []);
  const last = steps.findLast(({ visit, after }) => visit && visit === after)?.visit;
  return new Set(found.length > 0 || !last ? found : [last]);
}

/** A `finally` runs again if it ran because of the failure, or if any of the steps before it does. */
function repeatedFinallyBlocks(
  scopes: readonly Scope[],
  steps: Iterable<EnteredStep>,
  turningPoint: Moment,
): Set<Scope> {
  const changed = new Set<string>();
  const markAround = (inner: Scope | undefined): void => {
    for (let scope = inner; scope; scope = scope.outer) if (scope.part === 'guarded') changed.add(scope.key);
  };
  for (const { scope } of steps) markAround(scope);
  const repeated = new Set<Scope>();
  for (const scope of scopes) {
    const followsFailure = scope.part === 'finally on error' && scope.time > turningPoint.time;
    if (!followsFailure && !(scope.part.startsWith('finally') && changed.has(scope.key))) continue;
    repeated.add(scope);
    markAround(scope);
  }
  return repeated;
}

function isIn(step: Placed, test: (scope: Scope) => boolean): boolean {
  for (let { scope } = step; scope; scope = scope.outer) if (test(scope)) return true;
  return false;
}

function earliest(moments: readonly (Moment | undefined)[]): Moment | undefined {
  return moments.filter((moment) => moment !== undefined).sort((one, other) => one.time - other.time)[0];
}
