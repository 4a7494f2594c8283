import type { Fiber, Steps } from '../core/fiber.js';
import type { Answer, TimerSet } from '../core/history.js';
import { Operation, type StepSite } from '../core/operation.js';
import type { Origin } from '../core/signals.js';
import type { QueuedTimer } from '../core/timer-queue.js';
import type { Waiting } from '../data/status.js';
import { raisingAsRecorded } from './editable.js';

/** When a timer is due. Neither function is called on replay, where history has the answer. */
export type Due = { after(): number } | { at(): number };

export class Timer extends Operation<void> {
  private due: number;
  /** Whether history says that it was started; unknown in a live turn. */
  readonly wasStarted: boolean | undefined;
  /** What it starts again with after `retry()`; none for a fixed time. */
  readonly length: number | undefined;
  /** When it had started and was due, before the clock was set back. */
  private original: { readonly start: number; readonly until: number } | undefined;
  private queued: QueuedTimer | undefined;

  constructor(
    site: StepSite,
    key: string,
    readonly purpose: TimerSet['purpose'],
    due: Due,
  ) {
    super(site, key);
    const { journal, rerun } = site.run;
    const recorded = journal.peek(key);
    if (recorded && 'until' in recorded) this.due = recorded.until;
    else {
      const compute = (): number => rerun?.timers.get(key) ?? ('at' in due ? due.at() : journal.now + due.after());
      this.due = raisingAsRecorded(site, `${purpose} time`, compute) ?? journal.now;
    }
    this.wasStarted = recorded && recorded.type === 'TimerStarted';
    this.length = 'after' in due ? this.due - journal.now : undefined;
    this.isHeldBack = this.mustHoldBack;
  }

  /** One that is held back ends as it did before the retry, however long the work around it takes this time. */
  get until(): number {
    return this.isHeldBack ? Number.POSITIVE_INFINITY : this.due;
  }

  /** Replay tells by its timer that an attempt was followed by another, so that one is always set. */
  protected override get mustHoldBack(): boolean {
    return this.purpose !== 'retry' && this.site.run.rerun?.ahead.has(this.key) === true;
  }

  override get isWorking(): boolean {
    return this.purpose === 'retry' || (this.purpose === 'sleep' && !this.isHeldBack);
  }

  get isPast(): boolean {
    return this.until <= this.site.run.journal.now;
  }

  /** It is due by then, also if a clock that was set back is put right. */
  get latest(): number {
    return Math.max(this.until, this.original?.until ?? this.until);
  }

  /** Waits, unless it is due already. */
  *elapse(): Steps {
    if (!this.isPast) return yield* this.result();
    this.skip();
    yield* this.site.run.scheduler.giveWay();
  }

  skip(): void {
    this.record('TimerSkipped');
  }

  waiting(): Waiting[] {
    return [this.describe(this.purpose === 'retry' ? 'retry' : 'timer', undefined, this.until)];
  }

  override expects(answer: Answer): boolean {
    return answer.type === 'TimerFired';
  }

  protected override accept(): void {
    if (!this.restoreOriginal()) this.settle();
  }

  override restart(): void {
    const { rerun } = this.site.run;
    this.isHeldBack = this.mustHoldBack;
    if (this.queued) this.queued.cancelled = true;
    if (this.isHeldBack) return;
    if (this.purpose !== 'timeout') rerun?.noteBegun(this.site.key, this);
    this.startAgain(rerun?.timers.get(this.key));
  }

  /** After the clock was set back. How long it has run is unknown, and it must not be early, so it starts afresh. */
  rewind(): void {
    if (this.isHeldBack || this.length === undefined || this.until - this.length <= this.site.run.journal.now) return;
    const original = this.original ?? { start: this.until - this.length, until: this.until };
    this.recordCancelled();
    this.startAgain();
    this.original = original;
  }

  override cancel(woken: Fiber[]): void {
    this.recordCancelled();
    super.cancel(woken);
  }

  /** If the earlier time has come back, it may have been the right one, and then the timer would be early. */
  protected restoreOriginal(): boolean {
    const { original } = this;
    const { now } = this.site.run.journal;
    if (!original || now < original.start || now >= original.until) return false;
    this.original = undefined;
    this.due = original.until;
    this.request();
    return true;
  }

  protected request(): void {
    this.record('TimerStarted');
    if (this.queued) this.queued.cancelled = true;
    this.queued = this.site.run.timers.add(this.key, this.until);
  }

  protected override close(): void {
    if (this.queued) this.queued.cancelled = true;
    super.close();
  }

  protected recordCancelled(): void {
    if (this.isHeldBack) return;
    this.site.run.journal.decide({ type: 'TimerCancelled', step: this.site.id, key: this.key });
  }

  private startAgain(until?: number): void {
    this.original = undefined;
    if (this.length !== undefined) this.due = until ?? this.site.run.journal.now + this.length;
    this.request();
  }

  private record(type: TimerSet['type']): void {
    const { site, key, purpose, until } = this;
    this.due = site.run.journal.decide({ type, step: site.id, key, purpose, until }).until;
  }
}

/** A timer that cuts a step short, where others wake one. */
export class Alarm extends Timer {
  /** The turn in which it fired. */
  origin: Origin | undefined;
  private ring: (() => void) | undefined;

  set(ring: () => void): void {
    this.ring = ring;
    this.open();
    if (!this.isHeldBack) this.request();
  }

  clear(): void {
    if (!this.isOpen) return;
    if (this.purpose === 'timeout') this.site.run.recorder?.cancel(this);
    this.recordCancelled();
    this.close();
  }

  /** It shows as the `until` of what it bounds. */
  override waiting(): Waiting[] {
    return [];
  }

  protected override accept(): void {
    if (this.restoreOriginal()) return;
    const { run, fiber } = this.site;
    this.isHeldBack = false;
    this.origin = run.origin(this.key);
    run.recorder?.raise(fiber, this.origin);
    this.close();
    this.ring?.();
  }
}

export function* sleep(site: StepSite, due: Due): Steps {
  if (site.fiber.limit?.expired) yield* awaitExpiry(site);
  site.run.countStep(site.key);
  yield* new Timer(site, site.key, 'sleep', due).elapse();
}

/** Under a deadline that had passed on entry, nothing may start: the step waits for the timer that is on its way. */
export function awaitExpiry(site: StepSite): Steps {
  return new Expiry(site).result();
}

class Expiry extends Operation<void> {
  waiting(): Waiting[] {
    return [];
  }

  protected request(): void {}
}
