import type { Fiber, Steps } from '../core/fiber.js';
import type { ActivityOutcome, ActivityScheduled, Answer, Stamped } from '../core/history.js';
import { Operation, type StepSite } from '../core/operation.js';
import { cancellation } from '../core/signals.js';
import { fromStored } from '../core/values.js';
import { toPayload } from '../data/data-type.js';
import type { ActivityDeclaration, RetryPolicy } from '../data/declarations.js';
import { durationToMillis } from '../data/duration.js';
import type { Json } from '../data/json.js';
import type { Waiting } from '../data/status.js';
import { editable, raisingAsRecorded } from './editable.js';
import { backOff, type Policy, policyOf } from './retry.js';
import { type Compensation, compensated } from './saga.js';
import { awaitExpiry } from './timer.js';

export interface CallOptions<Output, Seen> {
  /** Replaces the activity's own policy. */
  readonly retry?: RetryPolicy;
  readonly attemptTimeout?: string;
  readonly compensate?: Compensation<Output, Seen>;
}

interface Call {
  readonly activity: string;
  readonly input: Json;
  readonly attemptTimeout: number | undefined;
  /** An attempt that may need undoing is never left behind. */
  readonly awaited: boolean;
}

/** One attempt. */
export class ActivityCall extends Operation<ActivityOutcome> {
  scheduled: Stamped<ActivityScheduled> | undefined;

  constructor(
    site: StepSite,
    private readonly call: Call,
    public attempt: number,
  ) {
    super(site);
  }

  waiting(): Waiting[] {
    return [this.describe('activity', this.call.activity)];
  }

  override expects(answer: Answer): boolean {
    return 'attempt' in answer && answer.attempt === this.attempt;
  }

  override accept(answer: Answer): void {
    if ('attempt' in answer) this.settle(answer);
  }

  override restart(): void {
    this.attempt = 1;
    super.restart();
  }

  override cancel(woken: Fiber[]): void {
    // History has the say, since `compensate` may have been added since.
    if (this.call.awaited && this.site.run.journal.peek(this.key)?.type !== 'ActivityAbandoned') return;
    this.site.run.journal.decide({ type: 'ActivityAbandoned', step: this.site.id, key: this.key });
    super.cancel(woken);
  }

  protected request(): void {
    const { site, key, attempt } = this;
    const { activity, input, attemptTimeout } = this.call;
    const decision: ActivityScheduled = { type: 'ActivityScheduled', step: site.id, key, activity, input, attempt };
    this.scheduled = site.run.journal.decide(attemptTimeout === undefined ? decision : { attemptTimeout, ...decision });
  }
}

export function* call<Input, Output, Seen>(
  site: StepSite,
  activity: ActivityDeclaration<Input, Output>,
  input: unknown,
  options: CallOptions<Output, Seen> | undefined,
): Steps<Output> {
  const { run, fiber, key } = site;
  const { journal } = run;
  const given = editable(site, 'with', journal.replay === 'trust' && !run.hasPatches ? undefined : input);
  const policy = policyOf(site, options?.retry ?? activity.retry);
  const bound = options?.attemptTimeout ?? activity.attemptTimeout;
  const attemptTimeout = editable(site, 'attemptTimeout', bound);
  if (fiber.limit?.expired) yield* awaitExpiry(site);

  // `with` may have been edited since, and the attempts that follow must get what the first one got.
  const recorded = run.requestOf(key);
  const first = recorded?.type === 'ActivityScheduled' && recorded.activity === activity.name ? recorded : undefined;
  const payload = raisingAsRecorded(site, 'input', () =>
    first ? first.input : toPayload(activity.input, given, `The input of ${activity.name}`, run.limits),
  );
  const millis = bound === undefined && !run.values.hasAny ? undefined : lengthOf(site, attemptTimeout);
  const compensation = options?.compensate;
  const request: Call = {
    activity: activity.name,
    input: payload ?? null,
    attemptTimeout: millis ?? (bound === undefined ? undefined : first?.attemptTimeout),
    awaited: compensation !== undefined,
  };
  if (!compensation) return yield* attempts(site, activity, request, policy);
  return yield* compensated(site, compensation, () => attempts(site, activity, request, policy), true);
}

function lengthOf(site: StepSite, attemptTimeout: string | undefined): number | undefined {
  return raisingAsRecorded(site, 'attemptTimeout length', () =>
    attemptTimeout === undefined ? undefined : durationToMillis(attemptTimeout),
  );
}

function* attempts<Output>(
  site: StepSite,
  activity: ActivityDeclaration<never, Output> | ActivityDeclaration<unknown, Output>,
  request: Call,
  policy: Policy,
): Steps<Output> {
  const { run, fiber, id, key } = site;
  for (let attempt = 1; ; attempt++) {
    run.countStep(key);
    const operation = new ActivityCall(site, request, attempt);
    const outcome = yield* operation.result();
    if (outcome.type === 'ActivityCompleted') {
      return fromStored(run, activity.output, outcome.output, { step: id, key, subject: `result of ${activity.name}` });
    }
    if (fiber.stopping) throw cancellation;

    // `retry()` starts the count again.
    attempt = operation.attempt;
    const { error, permanent, retryAfter } = outcome;
    const timer = permanent ? undefined : backOff(site, policy, { number: attempt, spent: attempt, error, retryAfter });
    if (!timer) throw run.fault(id, error, run.origin(true));
    yield* timer.elapse();
  }
}
