import { Chain } from './chain.js';
import { Fiber } from './fiber.js';
import type { Signal } from './signals.js';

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
  private readonly stack: (Fiber | Task)[] = [];
  private handedOver = false;

  constructor(
    public current: Fiber,
    private readonly toSignal: (thrown: unknown) => Signal,
  ) {}

  /** Puts `work` ahead of all that is waiting for a turn. */
  push(work: Fiber | Task): void {
    this.stack.push(work);
  }

  /** As `push`, keeping the order of `fibers`. */
  pushAll(fibers: readonly Fiber[]): void {
    for (const fiber of fibers.toReversed()) this.stack.push(fiber);
  }

  /** The current fiber is about to yield, but its turn goes on in what it has pushed. */
  handOver(): void {
    this.handedOver = true;
  }

  drain(): void {
    while (this.blockedOn === undefined) {
      const work = this.stack.pop();
      if (work instanceof Fiber) {
        if (this.advance(work) && this.blockedOn === undefined) this.wakeOneCondition();
      } else if (work) work.advance();
      else if (!this.wakeOneCondition()) return;
    }
  }

  /** Gives whether a branch's turn is over. */
  private advance(fiber: Fiber): boolean {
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
