import type { LaneRow, QueueStatus } from '../../stores/queue-tables.js';
import { loanPriority } from './line.js';
import { latestWake, type QueueState } from './state.js';
import { isAhead, nextStartAt, slotsLeft, startsLeft } from './usage.js';

/** What a queue has for workers, by which they tell without a write whether a claim is worth making. */
export interface Offer {
  /** How many tasks could start, but for those that borrow a slot. */
  readonly room: number;
  /** The first lane of each kind from which one could. */
  readonly heads: readonly LaneRow[];
  /** Time has brought a change that only a step can make, and for which tasks may be waiting. */
  readonly isDue: boolean;
  /** The same where none is. */
  readonly isUntidy: boolean;
  /** When time will next bring such a change, or room. */
  readonly changesAt: number | undefined;
}

/** `freed` slots are about to be given back. */
export function offerOf(status: QueueStatus, state: QueueState, now: number, freed = 0): Offer {
  const { settings, isPaused } = state;
  const { firstWake, lastWake } = status;
  const starts = isPaused ? 0 : startsLeft(settings, state, now);
  const room = Math.max(Math.min(slotsLeft(settings, state) + freed, starts), 0);
  const heads = starts > 0 ? status.heads.filter(({ priority }) => room > 0 || priority === loanPriority) : [];

  const hasWoken = (firstWake ?? Number.NaN) <= now || (lastWake ?? now) > latestWake(state, now);
  const mustStep = hasWoken || isAhead(state, now);
  const isWaitedOn = state.waitingLines > 0 && !isPaused;
  const changesAt = starts > 0 ? (firstWake ?? undefined) : nextStartAt(settings, state);
  return {
    room,
    heads,
    isDue: isWaitedOn && (starts > 0 ? mustStep : isAhead(state, now)),
    isUntidy: mustStep && !isWaitedOn,
    changesAt: isWaitedOn && changesAt !== undefined && changesAt > now ? changesAt : undefined,
  };
}
