import type { Signal } from './signals.js';

/** What a step gives to `yield*`. A workflow is parked by not advancing it. */
export type Steps<Result = void> = Generator<void, Result, void>;

/** What a parked fiber waits on. */
export interface Parking {
  /** Adds the fibers that can now unwind to `woken`, in document order. */
  cancel(woken: Fiber[]): void;
}

export interface Parent {
  /** The fiber that waits for this one; none for the root. */
  readonly owner?: Fiber;
  /** Gives whether the branch's turn is over, rather than passing straight on to the owner. */
  ended(fiber: Fiber, signal: Signal | undefined, value: unknown): boolean;
  /** A jump is on its way out of `fiber`, so its siblings stop now. */
  abandonFor?(fiber: Fiber, jump: Signal, woken: Fiber[]): void;
}

export interface Undo {
  readonly step: string;
  /** The iterations and attempts around the step when it was armed. */
  readonly path: string;
  readonly stopOnFailure: boolean;
  steps(): Steps<unknown>;
}

export interface Saga {
  readonly undos: Set<Undo>;
  readonly stopOnFailure: boolean;
}

/** A timeout around the current step. */
export interface TimeLimit {
  readonly timer: { readonly until: number };
  readonly outer: TimeLimit | undefined;
  /** This limit, or one around it, had passed before its step began. */
  readonly expired: boolean;
}

/** The fibers that catch the nearest loop's `break` and `continue`. */
export interface Loop {
  readonly owner: Fiber;
  readonly iteration: Fiber;
}

/** One branch of a run, with all that surrounds its current step. */
export class Fiber {
  /** The id of the last step entered. */
  step: string;
  /** The iterations and attempts around it, which complete its key. */
  path: string;
  saga: Saga;
  loop: Loop | undefined;
  limit: TimeLimit | undefined;
  cleaningUp: boolean;
  undoing: boolean;
  parked: Parking | undefined;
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

  cancel(woken: Fiber[]): void {
    if (this.cancelled) return;
    this.cancelled = true;
    if (this.shields === 0) this.parked?.cancel(woken);
  }
}

/** A comparison for sorting, which puts a fiber before its branches. */
export function byDocumentOrder(one: Fiber, other: Fiber): number {
  const [left, right] = [lineageOf(one), lineageOf(other)];
  const fork = left.findIndex((index, depth) => index !== right[depth]);
  return fork < 0 ? left.length - right.length : (left[fork] ?? 0) - (right[fork] ?? -1);
}

function lineageOf({ parent, index }: Fiber): number[] {
  return parent.owner ? [...lineageOf(parent.owner), index] : [];
}
