import type { Fiber } from '../core/fiber.js';
import type { ActivityOutcome, ActivityScheduled, Answer, Stamped } from '../core/history.js';
import { Operation, type StepSite } from '../core/operation.js';
import { Stall } from '../core/stall.js';
import type { Json } from '../data/json.js';
import type { Waiting } from '../data/status.js';
import { Alarm } from './timer.js';

export interface Call {
  readonly activity: string;
  /** Absent if `with` has been edited so that it fails, and the request is not in the turn that is replayed. */
  input: Json | undefined;
  readonly attemptTimeout: number | undefined;
  readonly silenceTimeout: number | undefined;
  /** An attempt that may need undoing is waited for when it is cancelled. */
  readonly awaited: boolean;
  readonly transactional: true | undefined;
}

/**
 * How long a cancelled attempt is waited for. A shorter `attemptTimeout` is left to the worker, which counts it from
 * the call of the function: counted from here, it would give up on attempts that only wait for a slot.
 */
export const gracePeriod = 5 * 60_000;

/** One attempt of a call. */
export class ActivityCall extends Operation<ActivityOutcome> {
  scheduled: Stamped<ActivityScheduled> | undefined;
  /** It is made to learn the effect of an earlier one, which is unknown. */
  isRepeat = false;
  private grace: Alarm | undefined;

  constructor(
    site: StepSite,
    private readonly call: Call,
    public attempt: number,
  ) {
    super(site);
  }

  /** An attempt of a call that was cancelled long ago, and whose effect is unknown. */
  static repeating(site: StepSite, call: Call): ActivityCall {
    const operation = new ActivityCall(site, call, 1);
    operation.isRepeat = true;
    return operation;
  }

  /** Whether the call may have had its effect in spite of this failure. */
  isInDoubt({ error, inDoubt }: ActivityOutcome & { type: 'ActivityFailed' }): boolean {
    if (this.scheduled?.transactional) return false;
    // Only a declared error is the service's own word that the earlier attempt came to nothing.
    if (inDoubt || (this.isRepeat && error.name === 'ActivityFailed')) return true;
    const isResultRefused = error.name === 'InvalidData' || error.name === 'LimitExceeded';
    return isResultRefused && !this.site.run.journal.isFormat1;
  }

  override get input(): Json {
    return this.call.input ?? null;
  }

  override get effect(): 'call' {
    return 'call';
  }

  waiting(): Waiting[] {
    return this.isHeldBack ? [] : [this.describe('activity', this.call.activity, this.grace?.until)];
  }

  override expects(answer: Answer): boolean {
    return 'attempt' in answer && answer.attempt === this.attempt;
  }

  protected override accept(answer: Answer): void {
    if ('attempt' in answer) this.settle(answer);
    else if (answer.type === 'OutputSupplied') this.settle({ type: 'ActivityCompleted', output: answer.output });
  }

  override restart(): void {
    this.attempt = 1;
    this.isRepeat ||= this.site.fiber.stopping && this.site.run.inDoubt?.has(this.key) === true;
    if (this.isRepeat) this.begin();
    else super.restart();
    if (this.isHeldBack) this.scheduled = undefined;
  }

  override cancel(woken: Fiber[]): void {
    const { run } = this.site;
    // A run that only goes back waits for every call, so that none has to be made twice.
    if (this.scheduled?.transactional || (run.goingBack && this.scheduled)) this.startGrace();
    // History has the say, since `compensate` may have been added since.
    else if (!this.call.awaited || run.journal.peek(this.key)?.type === 'ActivityAbandoned') {
      this.recordAbandoned();
      super.cancel(woken);
    } else if (run.boundsWaits) this.startGrace();
  }

  /** Bounds the wait for it, if it is cancelled. */
  startGrace(): void {
    const { site, key, call } = this;
    if (this.grace || !(site.fiber.stopping || this.isRepeat)) return;
    const after = (): number => Math.max(gracePeriod, call.attemptTimeout ?? 0);
    this.grace = new Alarm(site, `${key}:grace`, 'grace', { after });
    this.grace.set(() => {
      // Its answer is on its way, and may be that it has committed.
      if (this.scheduled?.transactional) return;
      this.recordAbandoned();
      const error = { name: 'ActivityFailed', message: 'It did not finish, and was left behind', data: null };
      this.settle({ type: 'ActivityFailed', error, inDoubt: true });
    });
  }

  protected request(): void {
    const { site, key, attempt } = this;
    const { activity, input = null, attemptTimeout, silenceTimeout, transactional } = this.call;
    if (this.call.input === undefined && !site.run.journal.replaying)
      throw new Stall(site.id, `The input of "${key}" can no longer be made`);
    let decision: ActivityScheduled = { type: 'ActivityScheduled', step: site.id, key, activity, input, attempt };
    if (transactional) decision = { transactional, ...decision };
    if (silenceTimeout !== undefined) decision = { silenceTimeout, ...decision };
    if (attemptTimeout !== undefined) decision = { attemptTimeout, ...decision };
    const scheduled: Stamped<ActivityScheduled> = site.run.journal.decide(decision);
    this.scheduled = scheduled;
    // The attempts that follow get what this one got, whatever `with` has become.
    if (site.run.rerun) this.call.input = scheduled.input;
    if (this.isRepeat) this.startGrace();
  }

  protected override close(): void {
    this.grace?.clear();
    super.close();
  }

  private recordAbandoned(): void {
    this.site.run.journal.decide({ type: 'ActivityAbandoned', step: this.site.id, key: this.key });
  }
}
