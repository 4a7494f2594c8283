import type { Paused } from './history.js';
import type { Journal } from './journal.js';

/** How much a replay does before it lets other work run, in events or in moves. */
export const sliceLength = 500;

/**
 * Says when the scheduler must stop, though there is more to do. It counts *moves*, each of which runs or cancels one
 * branch, as well as decisions: a wide fan-out can take long to unwind and decide nothing.
 */
export class TurnBudget {
  moves = 0;
  private recorded: Paused | undefined;
  private sliceEnd = sliceLength;

  constructor(
    private readonly journal: Journal,
    private readonly mostDecisions = Number.POSITIVE_INFINITY,
  ) {
    if (!(mostDecisions >= 1)) throw new TypeError('mostDecisions must be at least 1.');
  }

  /** `recorded` is the pause in which a replayed turn ended. */
  begin(recorded?: Paused): void {
    this.moves = 0;
    this.recorded = recorded;
    this.sliceEnd = sliceLength;
  }

  get isSpent(): boolean {
    const { moves, journal, mostDecisions } = this;
    if (journal.replaying) return this.isAtRecordedPause || moves + journal.decided >= this.sliceEnd;
    return journal.decided >= mostDecisions || moves - journal.decided > mostDecisions;
  }

  get isAtRecordedPause(): boolean {
    return this.recorded !== undefined && this.moves >= this.recorded.moves && this.journal.isAllMatched;
  }

  nextSlice(): void {
    this.sliceEnd = this.moves + this.journal.decided + sliceLength;
  }
}
