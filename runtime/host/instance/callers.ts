/** Who made the calls on an instance. A history begins with the first turn, so until then the row holds them. */
import type { Callers } from '../../client/engine.js';
import type { Origin } from '../../core/history.js';
import { formatTime } from '../../data/time.js';
import type { Details } from './details.js';

const mostEarlyCalls = 20;

/** For an event, which has no field where nobody is named. */
export function byField(by: string | undefined): { readonly by?: string } {
  return by === undefined ? {} : { by };
}

/** With no `by`, it forgets who made that call before. */
export function setCaller(details: Details, call: keyof Callers, by: string | undefined): void {
  if (details.by?.[call] === by) return;
  const callers = { ...details.by, [call]: by };
  details.by = Object.values(callers).some(Boolean) ? callers : undefined;
}

export function noteEarlyCall(details: Details, call: 'suspend' | 'resume', by: string | undefined, at: number): void {
  if (by === undefined) return;
  details.earlyCalls = [...(details.earlyCalls ?? []), { call, by, at: formatTime(at) }].slice(-mostEarlyCalls);
}

/** For the first event of a run, be that its start or an end that came before it. */
export function originOf({ firstRunId, by, restartOf, earlyCalls }: Details, caller: 'by' | 'startedBy'): Origin {
  const isFirstRun = firstRunId === undefined;
  const starter = isFirstRun && (by?.start ?? by?.restart);
  return {
    ...(starter && { [caller]: starter }),
    ...(isFirstRun && restartOf && { restartOf: restartOf.id }),
    ...(earlyCalls && { earlyCalls }),
  };
}
