import type { InstanceClaim, InstanceRow, InstanceWrite, Poll, QueueHead } from '../../stores/store.js';
import type { WorkerContext } from './context.js';
import type { Dispatcher } from './dispatcher.js';

/** Instances claimed at a time, which bounds a worker's memory however many timers are due. */
const mostClaimed = 200;

/** After claims that got nothing, as when another transaction has the rows, in milliseconds. */
const pauseAfterNothing = 25;

/** Finds a worker's work in the store, with one alarm for all the timers there. */
export class Poller {
  mustPoll = true;
  /** The timer that its alarm is for may be gone. */
  isAlarmStale = false;
  /** The store's time at the last poll. */
  polledAt = 0;
  /** Whether the store had any at the last poll. */
  hasNamedQueues = false;
  /** A poll has found calls in the outbox since the last pass over it began. */
  hasCalls = false;
  /** The queues of its workflows for which it has no code. */
  unknownQueues: readonly QueueHead[] = [];
  private isDue = false;
  private isReady = false;
  /** Whether the last claim may have left rows behind. */
  private isBehind = false;
  private claims = 0;
  private emptyClaims = 0;
  private alarm: { readonly time: number; readonly cancel: () => void } | undefined;
  private cancelPause: (() => void) | undefined;

  constructor(
    protected readonly context: WorkerContext,
    private readonly dispatcher: Dispatcher,
  ) {}

  get wantsToClaim(): boolean {
    const { isStopping, batcher } = this.context;
    return (this.isDue || this.isReady) && !isStopping && !this.cancelPause && batcher.visitCount < mostClaimed;
  }

  pollSoon(): void {
    this.mustPoll = true;
    this.context.batcher.wake();
  }

  async poll(): Promise<void> {
    this.mustPoll = this.isAlarmStale = false;
    const { now, wakeAt, ready, queues, hasNamedQueues, hasCalls } = await this.read();
    if (hasCalls) this.hasCalls = true;
    this.hasNamedQueues = hasNamedQueues;
    this.polledAt = now;
    this.unknownQueues = this.dispatcher.see(queues);
    this.isReady = ready;
    this.isDue = false;
    this.clearAlarm();
    if (wakeAt !== null) this.expect(wakeAt, now);
    if (!this.isDue && !this.isReady) this.emptyClaims = 0;
  }

  claim(now: number): InstanceClaim[] {
    const { id: worker, code } = this.context;
    const workflows = code.names;
    const part = mostClaimed / (this.isDue && this.isReady ? 2 : 1);
    const dueBy = Math.max(now, this.polledAt);
    const claim = { worker, workflows, dueBy, due: this.isDue ? part : 0, ready: this.isReady ? part : 0 };
    if (!this.isBehind || workflows.length === 1) return [claim];
    // In a backlog each workflow in turn goes first, so that 100,000 instances of one do not hold up another.
    const next = this.claims++ % workflows.length;
    const half = { ...claim, due: claim.due / 2, ready: claim.ready / 2 };
    return [{ ...half, workflows: workflows.slice(next, next + 1) }, half];
  }

  claimed(rows: readonly InstanceRow[]): void {
    this.isDue = this.isReady = false;
    this.isBehind = rows.length >= mostClaimed / 4;
    this.mustPoll = true;
    this.emptyClaims = rows.length === 0 ? this.emptyClaims + 1 : 0;
    if (this.emptyClaims < 2) return;
    const { clock } = this.context.environment.platform;
    this.cancelPause = clock.at(clock.now() + pauseAfterNothing, () => {
      this.cancelPause = undefined;
      this.pollSoon();
    });
  }

  /** Hears of a row that this engine has just committed, which spares it a poll. */
  notice({ before, row, taskDefinition, withdrawnTasks }: InstanceWrite, now: number): void {
    const { context } = this;
    const earlier = before?.wakeAt ?? null;
    if (earlier !== null && earlier !== row.wakeAt && earlier === this.alarm?.time) this.isAlarmStale = true;
    if (typeof taskDefinition === 'string' || withdrawnTasks) this.mustPoll = true;
    if (row.wakeAt === null && row.readyAt === null) return;
    if ((row.owner ?? context.id) === context.id && context.code.runs(row.workflow)) this.expectRow(row, now);
  }

  stop(): void {
    this.clearAlarm();
    this.cancelPause?.();
  }

  protected read(): Promise<Poll> {
    const { code } = this.context;
    return this.pollStore(code.names);
  }

  protected async pollStore(workflows: readonly string[]): Promise<Poll> {
    const { environment, id } = this.context;
    const poll = await environment.store.poll(id, workflows);
    return { ...poll, now: environment.timers.now(poll.now) };
  }

  protected expectRow({ wakeAt, readyAt }: InstanceRow, now: number): void {
    if (readyAt !== null) this.isReady = true;
    if (wakeAt !== null) this.expect(wakeAt, now);
  }

  /** `now` is by the same clock as `wakeAt`, which is not the alarm's. */
  private expect(wakeAt: number, now: number): void {
    const { clock } = this.context.environment.timers;
    if (wakeAt <= now) this.isDue = true;
    else if (!this.context.isStopping && wakeAt < (this.alarm?.time ?? Number.POSITIVE_INFINITY)) {
      this.clearAlarm();
      this.alarm = { time: wakeAt, cancel: clock.at(clock.now() + wakeAt - now, () => this.pollSoon()) };
    }
  }

  private clearAlarm(): void {
    this.alarm?.cancel();
    this.alarm = undefined;
  }
}
