import { Fiber, type Fork, type HeldRequests, type Parent, type Steps } from './fiber.js';
import type { Scheduler, Task } from './scheduler.js';
import { Cancellation, cancellation, Fault, type Signal } from './signals.js';

export interface GroupPlan<Value> {
  readonly count: number;
  /** How many branches may run at once. */
  readonly width: number;
  branch(index: number, fiber: Fiber): Steps<Value>;
  /** Called for each branch that ran to its end. */
  finished(index: number, value: Value): void;
}

/** The branches of one step. Its owner goes on only when every branch that started has ended. */
export class Group<Value> implements Parent, Fork, Task {
  private readonly running = new Set<Fiber>();
  private started = 0;
  private stopped = false;
  private queued = false;
  /** The branch whose jump stopped the others. */
  private spared: Fiber | undefined;
  private signal: Signal | undefined;
  /** The open requests of the branches that have ended, which no sibling may answer. */
  private left: HeldRequests[] | undefined;

  constructor(
    private readonly scheduler: Scheduler,
    readonly owner: Fiber,
    private readonly plan: GroupPlan<Value>,
  ) {}

  /** Runs the branches, and throws the error, jump or cancellation that stopped them. */
  *join(): Steps {
    this.owner.parked = this;
    this.enqueue();
    this.scheduler.handOver();
    yield;
    if (this.signal) throw this.signal;
    if (this.owner.stopping) throw cancellation;
  }

  /** Cancels the running branches, and starts no more. */
  stop(): void {
    this.scheduler.cancel(this.stopBranches());
  }

  stopBranches(spared?: Fiber): Iterable<Fiber> {
    if (this.stopped) return this.spared ? [this.spared] : [];
    this.stopped = true;
    this.spared = spared;
    return spared ? this.siblingsOf(spared) : this.running;
  }

  abandonFor(fiber: Fiber, jump: Signal): Iterable<Fiber> | undefined {
    if (this.plan.count === 1) return undefined;
    this.signal ??= jump;
    return this.stopped ? undefined : this.stopBranches(fiber);
  }

  advance(): void {
    this.queued = false;
    if (this.hasMoreToStart() && this.running.size < this.plan.width) {
      const index = this.started++;
      const fiber = new Fiber(this, (self) => this.plan.branch(index, self), index);
      this.running.add(fiber);
      this.enqueue();
      this.scheduler.push(fiber);
    } else if (this.running.size === 0) {
      if (this.left) for (const requests of this.left) requests.handOver();
      this.owner.parked = undefined;
      this.scheduler.push(this.owner);
    }
  }

  ended(fiber: Fiber, signal: Signal | undefined, value: unknown): boolean {
    this.running.delete(fiber);
    this.enqueue();
    if (!signal) {
      if (!fiber.cancelled) this.plan.finished(fiber.index, value as Value);
    } else if (!(signal instanceof Cancellation)) {
      this.signal = signal instanceof Fault ? signal.replacing(this.signal) : (this.signal ?? signal);
      this.stop();
    }
    if (fiber.requests?.end(signal instanceof Fault || !fiber.cancelled ? signal : (this.signal ?? cancellation))) {
      this.left ??= [];
      this.left.push(fiber.requests);
    }
    return this.unfinished > 0;
  }

  get unfinished(): number {
    return this.running.size + (this.stopped ? 0 : this.plan.count - this.started);
  }

  private *siblingsOf(spared: Fiber): Generator<Fiber> {
    for (const fiber of this.running) if (fiber !== spared) yield fiber;
  }

  private hasMoreToStart(): boolean {
    return !this.stopped && this.started < this.plan.count;
  }

  private enqueue(): void {
    if (this.queued) return;
    this.queued = true;
    this.scheduler.push(this);
  }
}
