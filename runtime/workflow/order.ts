import type { Input, Stamped } from '../core/history.js';
import type { Rerun } from '../core/rerun.js';
import type { PlanEntry } from '../core/retry-plan.js';
import type { Run } from '../core/run.js';

export type OrderEntry = Stamped<Input> | Exclude<PlanEntry, number>;

/**
 * Whether the next entry of a plan's order is due. The run may take a detour on its way there, as through a `catch`, or
 * never come to it. So it is waited for while new work is under way, and is then put aside until its step begins.
 */
export function verdictOn(run: Run, rerun: Rerun, entry: OrderEntry, wasAside: boolean): 'due' | 'wait' | 'aside' {
  if (isPlace(entry)) {
    if (rerun.isUnderWay(entry[0])) return 'wait';
    if (rerun.hasSucceeded(entry[0])) return 'due';
  } else {
    const key = keyOf(entry);
    // A call whose result stands sets no timer between its attempts.
    if (key === undefined || rerun.hasBegun(key) || key.endsWith(':retry')) return 'due';
  }
  return !wasAside && hasNewWork(run, rerun) ? 'wait' : 'aside';
}

function isPlace(entry: OrderEntry): entry is readonly [string] {
  return Array.isArray(entry);
}

function keyOf(entry: string | Stamped<Input>): string | undefined {
  return typeof entry === 'string' ? entry : 'key' in entry ? entry.key : undefined;
}

function hasNewWork({ pending }: Run, { resumed }: Rerun): boolean {
  for (const operation of pending) if (operation.isWorking && !resumed.has(operation.site.key)) return true;
  return false;
}
