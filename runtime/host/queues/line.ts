import type { QueueLimits } from '../../data/declarations.js';
import type { LaneRow, TaskKind, WaitingTask } from '../../stores/queue-tables.js';
import { type Lenders, lendersIn } from './ids.js';
import { forgetOldStarts, nextStartAt, slotsLeft, startsLeft, type Usage } from './usage.js';

/** The lanes of loans go before all others. No task has such a priority. */
export const loanPriority = 1e300;

/** This shape is stored. */
export interface LineState extends Usage {
  turn: number;
  /** Each with a priority that none of its tasks is above. It may have none left, as after a cancellation. */
  lanes: (TaskKind & { readonly priority: number })[];
  /** Whether its lanes have rows, from which workers take. */
  isOpen: boolean;
  /** The loans that are closed until this key has room. */
  parked: string[];
}

export function isSameKind(one: TaskKind, other: TaskKind): boolean {
  return one.activity === other.activity && one.definition === other.definition && one.crashes === other.crashes;
}

export function inOrder(one: WaitingTask, other: WaitingTask): number {
  return other.priority - one.priority || one.position - other.position;
}

/** The tasks of one line that are of one kind, as far as a step has read them. */
export class Lane {
  /** How many it last asked the store for. */
  limit = 0;
  private readonly arrivals: WaitingTask[] = [];
  private stored: readonly WaitingTask[] = [];
  /** Its first tasks, with none missing between them. */
  private known: WaitingTask[] | undefined;

  constructor(
    readonly kind: TaskKind,
    private bound: number,
    /** Whether the store has no tasks of it but those that were read. */
    private isComplete: boolean,
  ) {}

  add(task: WaitingTask): void {
    this.arrivals.push(task);
    this.bound = Math.max(this.bound, task.priority);
  }

  /** For a stored task that has come to wait. */
  expect(priority: number): void {
    this.bound = Math.max(this.bound, priority);
    this.isComplete = false;
  }

  load(stored: readonly WaitingTask[], limit: number): void {
    this.stored = stored;
    this.limit = limit;
    this.isComplete = stored.length < limit;
    this.known = undefined;
  }

  /** `unread` if the store must be asked. */
  at(index: number): WaitingTask | 'unread' | undefined {
    this.known ??= this.merge();
    return this.known[index] ?? (this.isComplete ? undefined : 'unread');
  }

  /** No task from this index on has a higher one. `undefined` if there is none. */
  priorityFrom(index: number): number | undefined {
    const task = this.at(index);
    return task === 'unread' ? (this.stored.at(-1)?.priority ?? this.bound) : task?.priority;
  }

  /** The index of the first task from this one on that has not `left`. */
  skip(index: number, left: (task: WaitingTask) => boolean): number {
    for (let next = index; ; next++) {
      const task = this.at(next);
      if (typeof task !== 'object' || !left(task)) return next;
    }
  }

  private merge(): WaitingTask[] {
    const last = this.stored.at(-1);
    const arrivals = this.isComplete ? this.arrivals : this.arrivals.filter((task) => last && inOrder(task, last) < 0);
    return this.stored.concat(arrivals).sort(inOrder);
  }
}

/** The tasks that take one turn together: those of a key, or those that may use the slots of the same instances. */
export class Line {
  readonly state: LineState;
  readonly lanes: Lane[];
  /** Only for a loan. */
  readonly lenders: Lenders | undefined;
  /** As the store has them. */
  readonly storedRows: readonly LaneRow[];
  readonly wasWaiting: boolean;

  constructor(
    readonly id: string,
    stored: LineState | undefined,
  ) {
    this.state = stored ?? { running: 0, starting: 0, starts: [], turn: 0, lanes: [], isOpen: true, parked: [] };
    this.lanes = this.state.lanes.map(({ priority, ...kind }) => new Lane(kind, priority, false));
    this.lenders = lendersIn(id);
    this.storedRows = this.rows();
    this.wasWaiting = this.lanes.length > 0;
  }

  get isEmpty(): boolean {
    const { running, starting, starts, lanes, parked } = this.state;
    return running + starting + starts.length + lanes.length + parked.length === 0;
  }

  laneOf(kind: TaskKind): Lane {
    const { workflow, definition, activity, crashes } = kind;
    let lane = this.lanes.find((other) => isSameKind(other.kind, kind));
    if (!lane) {
      lane = new Lane({ workflow, definition, activity, crashes }, Number.NEGATIVE_INFINITY, true);
      this.lanes.push(lane);
    }
    return lane;
  }

  /** Brings its state up to date, and gives the time at which it must be looked at again. */
  settle(limits: QueueLimits | undefined, now: number, isLeased: (task: WaitingTask) => boolean): number | null {
    const { state } = this;
    state.lanes = [];
    for (const lane of this.lanes) {
      const priority = lane.priorityFrom(lane.skip(0, isLeased));
      if (priority !== undefined) state.lanes.push({ ...lane.kind, priority });
    }
    if (this.lenders) return null;

    forgetOldStarts(limits, state, now);
    const hasStarts = startsLeft(limits, state, now) > 0;
    state.isOpen = hasStarts && slotsLeft(limits, state) > 0;
    if (state.lanes.length + state.parked.length > 0) return hasStarts ? null : (nextStartAt(limits, state) ?? null);
    // Then the record is deleted.
    const last = state.running + state.starting === 0 && state.starts.at(-1);
    return last && limits?.rate ? last[0] + limits.rate.per : null;
  }

  rows(): LaneRow[] {
    const { id: record, lenders, state } = this;
    if (!state.isOpen) return [];
    return state.lanes.map((lane) => ({
      ...lane,
      priority: lenders ? loanPriority : lane.priority,
      record,
      turn: state.turn,
    }));
  }
}
