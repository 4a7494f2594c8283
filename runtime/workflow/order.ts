/** When the entries of a plan's order are due, and when an event that has come since may go before them. */
import type { EventRaised, Input, Stamped } from '../core/history.js';
import type { Operation } from '../core/operation.js';
import type { Rerun } from '../core/rerun.js';
import type { PlanEntry } from '../core/retry-plan.js';
import type { Run } from '../core/run.js';
import { foldEventName } from '../data/declarations.js';
import { Timer } from './timer.js';
import { EventWait } from './wait.js';

export type OrderEntry = Stamped<Input> | Exclude<PlanEntry, number>;

/**
 * The run may take a detour on its way to an entry, as through a `catch`, or never come to it. So it is waited for
 * while the run is on a new step, and is then put aside until its own begins. `events` gives those that stand behind it.
 */
export function verdictOn(
  run: Run,
  rerun: Rerun,
  entry: OrderEntry,
  events: (() => readonly EventRaised[]) | undefined,
): 'due' | 'wait' | 'aside' {
  if (isPlace(entry)) {
    if (rerun.isUnderWay(entry[0])) return 'wait';
    if (rerun.hasSucceeded(entry[0])) return 'due';
  } else {
    const key = typeof entry === 'string' ? entry : 'key' in entry ? entry.key : undefined;
    // A call whose result stands sets no timer between its attempts.
    if (key === undefined || rerun.hasBegun(key) || key.endsWith(':retry')) return 'due';
  }
  if (!events) return 'aside';
  // A sleep or a wait may be that of another branch, and last for months. It holds up no work that has been reached.
  const isWorkAhead = [...run.pending].some(({ effect, key }) => effect && rerun.ahead.has(key));
  for (const step of newSteps(run, rerun)) {
    if (isWorkAhead && (step instanceof EventWait || (step instanceof Timer && step.purpose === 'sleep'))) continue;
    if (step instanceof EventWait ? !events().some(({ name }) => waitsFor(step, name)) : step.isWorking) return 'wait';
  }
  return 'aside';
}

/**
 * What a new event does to `state` could send the run down another path than the one whose work stands. So it goes first
 * only if the run may not get on without it: a new step waits for it, or for a child to which it may be passed on.
 */
export function mayGoFirst(run: Run, rerun: Rerun, { name }: EventRaised): boolean {
  if (run.handlers?.has(name)) return false;
  for (const step of newSteps(run, rerun)) {
    if (step instanceof EventWait ? waitsFor(step, name) : step.isWorking && step.effect !== 'call' && step.effect)
      return true;
  }
  return false;
}

function* newSteps({ pending }: Run, { resumed, ahead }: Rerun): Generator<Operation<unknown>> {
  for (const operation of pending) if (!resumed.has(operation.site.key) && !ahead.has(operation.key)) yield operation;
}

function waitsFor({ names }: EventWait, name: string): boolean {
  return names.some((each) => foldEventName(each) === foldEventName(name));
}

function isPlace(entry: OrderEntry): entry is readonly [string] {
  return Array.isArray(entry);
}
