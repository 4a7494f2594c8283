import type { Origin, Signal } from './signals.js';
import type { Mark } from './trail.js';

/** What a step gives to `yield*`. A workflow is parked by not advancing it. */
export type Steps<Result = void> = Generator<void, Result, void>;

/** What a parked fiber waits on. */
export interface Parking {
  /** Adds the fiber to `woken` if it can unwind now. */
  cancel(woken: Fiber[]): void;
}

/** What a fiber waits on while its branches run. */
export interface Fork {
  /** Starts no more branches, and gives those that are to be cancelled. */
  stopBranches(): Iterable<Fiber>;
}

export interface Parent {
  /** The fiber that waits for this one; none for the root. */
  readonly owner?: Fiber;
  /** How many of its branches are running, or have yet to start. */
  readonly unfinished?: number;
  /** Gives whether the branch's turn is over, rather than passing straight on to the owner. */
  ended(fiber: Fiber, signal: Signal | undefined, value: unknown): boolean;
  /** A jump is on its way out of `fiber`, so its siblings stop now. Gives those that are to be cancelled. */
  abandonFor?(fiber: Fiber, jump: Signal): Iterable<Fiber> | undefined;
}

export interface Undo {
  readonly step: string;
  /** The iterations and attempts around the step when it was armed. */
  readonly path: string;
  readonly stopOnFailure: boolean;
  /** Where the run keeps a `Trail`. */
  readonly mark: Mark | undefined;
  isDone: boolean;
  steps(): Steps<unknown>;
}

export interface Saga {
  readonly undos: Set<Undo>;
  readonly stopOnFailure: boolean;
}

/** A timeout around the current step. */
export interface TimeLimit {
  /** The id of the step that has it. */
  readonly step: string;
  readonly timer: { readonly until: number; readonly latest: number };
  readonly outer: TimeLimit | undefined;
  /** This limit, or one around it, had passed before its step began. */
  readonly expired: boolean;
}

/** The fibers that catch the nearest loop's `break` and `continue`. */
export interface Loop {
  readonly owner: Fiber;
  readonly iteration: Fiber;
}

/** The requests that a branch, or one around it, has taken. */
export interface HeldRequests {
  /** Fails those to which no reply can follow from this step. */
  enter(step: string): void;
  /** The same for a step that was cancelled, and does not end at once. */
  cancelled(): void;
  forBranch(fiber: Fiber): HeldRequests;
  /** The branch has ended. `cause` is what stopped it, if anything did. Gives whether any is still open. */
  end(cause: Signal | undefined): boolean;
  /** Its siblings have ended too, so its owner holds them from here. */
  handOver(): void;
}

/** One branch of a run, with all that surrounds its current step. */
export class Fiber {
  /** The id of the last step entered. */
  step: string;
  /** Only its `if` or its `collect` is being evaluated. */
  isOutsideStep = false;
  /** The iterations and attempts around it, which complete its key. */
  path: string;
  saga: Saga;
  loop: Loop | undefined;
  limit: TimeLimit | undefined;
  cleaningUp: boolean;
  undoing: boolean;
  parked: Parking | Fork | undefined;
  requests: HeldRequests | undefined;
  /** By step, the timeouts that an `onTimeout` has taken up. */
  timeouts: Map<string, Origin | undefined> | undefined;
  /** Sticky: once set, each step that the fiber enters outside a clean-up throws. */
  cancelled = false;
  /** How many of this fiber's own undos and `finally` blocks are under way. */
  shields = 0;
  /** A `finally` has begun, and has done nothing but log. */
  isIdleCleanUp = false;
  readonly steps: Steps<unknown>;

  constructor(
    readonly parent: Parent,
    body: (fiber: Fiber) => Steps<unknown>,
    /** Its place among its siblings. */
    readonly index = 0,
  ) {
    const { owner } = parent;
    this.step = owner?.step ?? '';
    this.path = owner?.path ?? '';
    this.saga = owner?.saga ?? { undos: new Set(), stopOnFailure: false };
    this.loop = owner?.loop;
    this.limit = owner?.limit;
    this.cleaningUp = owner?.cleaningUp ?? false;
    this.undoing = owner?.undoing ?? false;
    this.requests = owner?.requests?.forBranch(this);
    this.steps = body(this);
  }

  get stopping(): boolean {
    return this.cancelled && this.shields === 0;
  }

  /** Whether it, or a fiber that waits for it, is cancelled. */
  get isUnderCancellation(): boolean {
    return this.cancelled || this.parent.owner?.isUnderCancellation === true;
  }

  /** When the first of the timeouts around the current step expires. */
  get deadline(): number {
    let earliest = Number.POSITIVE_INFINITY;
    for (let limit = this.limit; limit; limit = limit.outer) earliest = Math.min(earliest, limit.timer.until);
    return earliest;
  }

  /** Gives the branches that must be cancelled next. */
  cancel(woken: Fiber[]): Iterable<Fiber> | undefined {
    if (this.cancelled) return undefined;
    this.cancelled = true;
    const { parked } = this;
    if (!parked || this.shields > 0) return undefined;
    if ('stopBranches' in parked) return parked.stopBranches();
    parked.cancel(woken);
    if (this.parked) this.requests?.cancelled();
    return undefined;
  }
}

/** A comparison for sorting, which puts a fiber before its branches. */
export function byDocumentOrder(one: Fiber, other: Fiber): number {
  if (one.parent === other.parent) return one.index - other.index;
  const [left, right] = [placeOf(one), placeOf(other)];
  const fork = left.findIndex((index, depth) => index !== right[depth]);
  return fork < 0 ? left.length - right.length : (left[fork] ?? 0) - (right[fork] ?? -1);
}

function placeOf({ parent, index }: Fiber): number[] {
  return parent.owner ? [...placeOf(parent.owner), index] : [];
}
