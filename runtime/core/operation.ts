import type { Waiting } from '../data/status.js';
import { formatTime } from '../data/time.js';
import type { Link } from './chain.js';
import type { Fiber, Parking, Steps } from './fiber.js';
import type { Answer } from './history.js';
import type { Run } from './run.js';
import { cancellation } from './signals.js';

/** One execution of a step: where it runs, its id, and its key in history. */
export interface StepSite {
  readonly run: Run;
  readonly fiber: Fiber;
  readonly id: string;
  readonly key: string;
}

/** Something that a fiber has asked for, and is parked on until it is settled or cancelled. */
export abstract class Operation<Result> implements Parking {
  private settled: { readonly result: Result } | undefined;
  /** It waits for its place in the order of a `RetryPlan`, and has not been asked for. */
  protected isHeldBack = false;
  private link: Link<Operation<unknown>> | undefined;

  constructor(
    readonly site: StepSite,
    readonly key: string = site.key,
  ) {}

  /** What `describe()` shows of it. */
  abstract waiting(): Waiting[];

  /** Records the decision that asks for it. */
  protected abstract request(): void;

  /** Whether no other branch may have a turn before the answer. */
  protected get blocks(): boolean {
    return false;
  }

  /** Whether `describe()` counts it as something that its step waits for. */
  protected get isShown(): boolean {
    return this.waiting().length > 0;
  }

  /** What it brings about outside the run, if anything. */
  get effect(): 'call' | 'child' | 'message' | undefined {
    return undefined;
  }

  /** Whether it is under way, and will end without any event. */
  get isWorking(): boolean {
    return this.effect !== undefined && !this.isHeldBack;
  }

  protected get mustHoldBack(): boolean {
    return this.effect !== undefined && !this.blocks && this.site.run.rerun?.ahead.has(this.key) === true;
  }

  /** The data that it was asked for with. */
  get input(): unknown {
    return undefined;
  }

  get isOpen(): boolean {
    return this.link !== undefined;
  }

  /** Whether `answer`, which has this operation's key, is one that it waits for. */
  expects(_answer: Answer): boolean {
    return false;
  }

  deliver(answer: Answer): void {
    const { run, key } = this.site;
    run.recorder?.answer(this, answer);
    if (run.rerun && key === this.key && !('error' in answer)) run.rerun.noteSucceeded(key);
    this.accept(answer);
  }

  protected accept(_answer: Answer): void {}

  /** Throws a cancellation if that is how it ended. */
  *result(): Steps<Result> {
    const { fiber } = this.site;
    this.open();
    fiber.parked = this;
    this.begin();
    // An answer that was at hand has pushed the fiber already, which then goes on at once.
    if (this.settled) this.site.run.scheduler.handOver();
    yield;
    if (this.settled) return this.settled.result;
    this.site.run.recorder?.cancel(this);
    this.site.run.progress.mark(this.site.id, 'cancelled');
    throw cancellation;
  }

  /** After `retry()`: the engine has forgotten the operation, so it is asked for again. */
  restart(): void {
    const { run, fiber } = this.site;
    if (!fiber.stopping || run.kept.has(this.key)) {
      this.begin();
    } else {
      this.close();
      run.scheduler.push(fiber);
    }
  }

  /** The order of the plan has reached its key. */
  goOn(): void {
    if (!this.isHeldBack) return;
    this.isHeldBack = false;
    this.restart();
  }

  cancel(woken: Fiber[]): void {
    this.close();
    woken.push(this.site.fiber);
  }

  countWait(change: 1 | -1): void {
    const { id, run } = this.site;
    if (!run.waitsByStep || !this.isShown) return;
    const count = (run.waitsByStep.get(id) ?? 0) + change;
    if (count > 0) run.waitsByStep.set(id, count);
    else run.waitsByStep.delete(id);
  }

  protected settle(result: Result): void {
    this.settled = { result };
    this.close();
    this.site.run.scheduler.push(this.site.fiber);
  }

  protected open(): void {
    const { run } = this.site;
    run.operations.set(this.key, this);
    run.rerun?.noteOpened(this.key);
    this.link = run.pending.append(this);
    this.countWait(1);
  }

  protected close(): void {
    const { run, fiber } = this.site;
    if (this.link) {
      run.pending.remove(this.link);
      this.countWait(-1);
    }
    this.link = undefined;
    run.operations.delete(this.key);
    if (fiber.parked === this) fiber.parked = undefined;
    if (run.scheduler.blockedOn === this.key) run.scheduler.blockedOn = undefined;
  }

  protected describe(kind: Waiting['kind'], name?: string, until = this.site.fiber.deadline): Waiting {
    const step = this.site.id;
    const waiting = name === undefined ? { kind, step } : { kind, step, name };
    return Number.isFinite(until) ? { ...waiting, until: formatTime(until) } : waiting;
  }

  protected begin(): void {
    const { run } = this.site;
    const { key } = this;
    const kept = run.kept.get(key);
    run.recorder?.begin(this);
    if (run.rerun) {
      this.isHeldBack = this.mustHoldBack;
      if (this.isHeldBack) return;
      run.rerun.unmade.delete(key);
      run.rerun.noteBegun(this.site.key, this);
      if (kept && run.rerun.hasOtherInput(key, this.input))
        run.journal.note({ type: 'InputDiffers', step: this.site.id, key });
      // A failure stands once. Whatever comes to the step after that is another attempt.
      if (kept && 'error' in kept) run.kept.delete(key);
    }
    if (kept) {
      this.deliver(kept);
    } else {
      this.request();
      if (this.blocks) run.scheduler.blockedOn = this.key;
    }
  }
}
