import { CancelWalk } from './cancel-walk.js';
import { Chain } from './chain.js';
import { Fiber, type Steps } from './fiber.js';
import type { Signal } from './signals.js';
import type { TurnBudget } from './turn-budget.js';

/** Something other than a fiber that wants a turn: a group with a branch to start. */
export interface Task {
  advance(): void;
}

export interface Condition {
  /** Wakes its fiber, and gives true, if it holds. */
  check(): boolean;
}

/** Runs a run's fibers one at a time, depth first, so that their order follows from the definition alone. */
export class Scheduler {
  readonly conditions = new Chain<Condition>();
  /** The key of the operation that must be answered before any fiber goes on. */
  blockedOn: string | undefined;
  /** The budget ran out with work left. */
  isPaused = false;
  private readonly stack: (Fiber | Task)[] = [];
  private handedOver = false;
  private cancelling: CancelWalk | undefined;
  /** A branch's turn is over, and the conditions have not been checked since. */
  private mustCheckConditions = false;

  constructor(
    public current: Fiber,
    private readonly budget: TurnBudget,
    private readonly toSignal: (thrown: unknown) => Signal,
  ) {}

  /** Puts `work` ahead of all that is waiting for a turn. */
  push(work: Fiber | Task): void {
    this.stack.push(work);
  }

  /** Cancels `fibers` before any fiber runs again. They then unwind in that order, ahead of all other work. */
  cancel(fibers: Iterable<Fiber>): void {
    this.finishCancelling();
    this.cancelling = new CancelWalk(fibers);
  }

  /** For a caller that goes on without coming back to the scheduler first. */
  finishCancelling(): void {
    while (this.cancelling) this.cancelNext(this.cancelling);
  }

  /** The current fiber is about to yield, but its turn goes on in what it has pushed. */
  handOver(): void {
    this.handedOver = true;
  }

  /** Lets the turn pause, or a cancellation take its course, before the current fiber goes on. */
  *giveWay(): Steps {
    this.push(this.current);
    this.handOver();
    yield;
  }

  get hasWork(): boolean {
    return this.cancelling !== undefined || this.stack.length > 0;
  }

  /** To be asked only where there is more to do. */
  pauses(): boolean {
    this.isPaused = this.budget.isSpent;
    return this.isPaused;
  }

  drain(): void {
    for (;;) {
      if (this.cancelling) {
        if (this.blockedOn === undefined && this.pauses()) return;
        this.cancelNext(this.cancelling);
      } else if (this.blockedOn !== undefined) return;
      else if (this.mustCheckConditions) {
        this.mustCheckConditions = false;
        this.wakeOneCondition();
      } else {
        if (this.stack.at(-1) instanceof Fiber && this.pauses()) return;
        const work = this.stack.pop();
        if (work instanceof Fiber) {
          this.mustCheckConditions = this.advance(work) && this.blockedOn === undefined;
        } else if (work) work.advance();
        else if (!this.wakeOneCondition()) return;
      }
    }
  }

  private cancelNext(walk: CancelWalk): void {
    this.budget.moves++;
    if (walk.cancelNext()) return;
    this.cancelling = undefined;
    for (const fiber of walk.woken.reverse()) this.stack.push(fiber);
  }

  /** Gives whether a branch's turn is over. */
  private advance(fiber: Fiber): boolean {
    this.budget.moves++;
    this.current = fiber;
    this.handedOver = false;
    fiber.parked = undefined;
    let next: IteratorResult<void, unknown>;
    try {
      next = fiber.steps.next();
    } catch (thrown) {
      return fiber.parent.ended(fiber, this.toSignal(thrown), undefined);
    }
    return next.done ? fiber.parent.ended(fiber, undefined, next.value) : !this.handedOver;
  }

  /** Only one, since its turn may make the next one false again. */
  private wakeOneCondition(): boolean {
    for (let link = this.conditions.first; link; link = link.next) if (link.item.check()) return true;
    return false;
  }
}
