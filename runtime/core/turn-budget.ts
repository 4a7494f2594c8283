import { largeUnits } from '../data/size.js';
import type { Paused } from './history.js';
import type { Journal } from './journal.js';

/** How much a replay does before it lets other work run, in events or in moves. */
export const sliceLength = 500;

/** A turn that may pause does so once its steps have been given distinct large texts of this length. */
const mostText = 8 * 1024 * 1024;
/** Most turns make fewer decisions, and are not weighed. */
const leastWeighed = 4;

/**
 * Says when the scheduler must stop, though there is more to do. It counts *moves*, each of which runs or cancels one
 * branch, as well as decisions: a wide fan-out can take long to unwind and decide nothing.
 */
export class TurnBudget {
  moves = 0;
  private recorded: Paused | undefined;
  private sliceEnd = sliceLength;
  private weighed = 0;
  private textLength = 0;
  private lastInput: unknown;
  private mustPause = false;

  constructor(
    private readonly journal: Journal,
    private readonly mostDecisions = Number.POSITIVE_INFINITY,
  ) {
    if (!(mostDecisions >= 1)) throw new TypeError('mostDecisions must be at least 1.');
  }

  /** `recorded` is the pause in which a replayed turn ended. */
  begin(recorded?: Paused): void {
    this.moves = 0;
    this.weighed = this.textLength = 0;
    this.lastInput = undefined;
    this.mustPause = false;
    this.recorded = recorded;
    this.sliceEnd = sliceLength;
  }

  /** Makes a live turn pause before its next move. */
  spend(): void {
    this.mustPause = true;
  }

  get isSpent(): boolean {
    const { moves, journal, mostDecisions } = this;
    if (journal.replaying) return this.isAtRecordedPause || moves + journal.decided >= this.sliceEnd;
    if (this.mustPause) return true;
    if (journal.decided >= leastWeighed && Number.isFinite(mostDecisions) && this.weigh() >= mostText) return true;
    return journal.decided >= mostDecisions || moves - journal.decided > mostDecisions;
  }

  get isAtRecordedPause(): boolean {
    return this.recorded !== undefined && this.moves >= this.recorded.moves && this.journal.isAllMatched;
  }

  nextSlice(): void {
    this.sliceEnd = this.moves + this.journal.decided + sliceLength;
  }

  private weigh(): number {
    const events = this.journal.recorded;
    for (; this.weighed < events.length; this.weighed++) {
      const event = events[this.weighed];
      if (event?.type !== 'ActivityScheduled' && event?.type !== 'ChildScheduled') continue;
      // The first sets the standard, or one text that all share would pause every turn.
      if (this.lastInput !== undefined) this.textLength += newText(event.input, this.lastInput, 3);
      this.lastInput = event.input;
    }
    return this.textLength;
  }
}

/** The length of the large texts near the top of a value that `earlier` does not have in the same place. */
function newText(value: unknown, earlier: unknown, depth: number): number {
  if (typeof value === 'string') return value.length < largeUnits || value === earlier ? 0 : value.length;
  if (typeof value !== 'object' || value === null || value === earlier || depth === 0) return 0;
  const [fields, before] = [value as Record<string, unknown>, earlier as Record<string, unknown> | undefined];
  let length = 0;
  for (const field of Object.keys(fields)) length += newText(fields[field], before?.[field], depth - 1);
  return length;
}
