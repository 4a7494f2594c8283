import type { Steps } from '../core/fiber.js';
import type { ActivityScheduled, ReportedError } from '../core/history.js';
import type { StepSite } from '../core/operation.js';
import { cancellation, type Fault } from '../core/signals.js';
import { fromStored } from '../core/values.js';
import { toPayload } from '../data/data-type.js';
import type { ActivityDeclaration, Retry } from '../data/declarations.js';
import { durationToMillis } from '../data/duration.js';
import type { Json } from '../data/json.js';
import { effectUnknown } from '../data/status.js';
import { ActivityCall, type Call } from './attempt.js';
import { editable, raisingAsRecorded } from './editable.js';
import { hold } from './hold.js';
import { backOff, Failures, isHeld, type Policy, policyOf } from './retry.js';
import { type Compensation, compensated, InDoubt } from './saga.js';
import { awaitExpiry } from './timer.js';

export interface CallOptions<Output, Seen> {
  /** Replaces the activity's own policy. */
  readonly retry?: Retry;
  readonly attemptTimeout?: string;
  readonly silenceTimeout?: string;
  readonly compensate?: Compensation<Output, Seen>;
}

type Activity<Output> = ActivityDeclaration<never, Output> | ActivityDeclaration<unknown, Output>;

export function* call<Input, Output, Seen>(
  site: StepSite,
  activity: ActivityDeclaration<Input, Output>,
  input: unknown,
  options: CallOptions<Output, Seen> | undefined,
): Steps<Output> {
  const { run, fiber, key } = site;
  const { journal } = run;
  // After a retry with a plan, history may have the request only in a later turn, or not yet.
  const isRecorded = journal.replay === 'trust' && !run.hasPatches && (!run.rerun || journal.peek(key));
  const given = editable(site, 'with', isRecorded ? undefined : input);
  const policy = policyOf(site, options?.retry ?? activity.retry);
  const bound = options?.attemptTimeout ?? activity.attemptTimeout;
  const attemptTimeout = editable(site, 'attemptTimeout', bound);
  const silence = options?.silenceTimeout ?? activity.silenceTimeout;
  const silenceTimeout = editable(site, 'silenceTimeout', silence);
  if (fiber.limit?.expired) yield* awaitExpiry(site);

  // `with` may have been edited since, and the attempts that follow must get what the first one got.
  const recorded = run.requestOf(key);
  const first = recorded?.type === 'ActivityScheduled' && recorded.activity === activity.name ? recorded : undefined;
  const payload = raisingAsRecorded(site, 'input', () =>
    first ? first.input : toPayload(activity.input, given, `The input of ${activity.name}`, run.limits, run.copies),
  );
  const compensation = options?.compensate;
  const request: Call = {
    activity: activity.name,
    input: payload,
    attemptTimeout: lengthOf(site, 'attemptTimeout', bound, attemptTimeout, first),
    silenceTimeout: lengthOf(site, 'silenceTimeout', silence, silenceTimeout, first),
    awaited: compensation !== undefined,
    transactional: activity.transactional,
  };
  if (!compensation) return yield* attempts(site, activity, request, policy);
  return yield* compensated(site, compensation, () => attempts(site, activity, request, policy), true);
}

/** The milliseconds of a timeout that is `written` and came to `text`. If an edit has made it fail, the `first` attempt's. */
function lengthOf(
  site: StepSite,
  name: 'attemptTimeout' | 'silenceTimeout',
  written: string | undefined,
  text: string | undefined,
  first: ActivityScheduled | undefined,
): number | undefined {
  if (written === undefined && !site.run.values.hasAny) return undefined;
  const millis = raisingAsRecorded(site, `${name} length`, () =>
    text === undefined ? undefined : durationToMillis(text),
  );
  return millis ?? (written === undefined ? undefined : first?.[name]);
}

function* attempts<Output>(site: StepSite, activity: Activity<Output>, request: Call, policy: Policy): Steps<Output> {
  const { run, fiber, id, key } = site;
  let failures: Failures | undefined;
  for (let attempt = 1; ; attempt++) {
    run.countStep(key);
    const operation = new ActivityCall(site, request, attempt);
    const outcome = yield* operation.result();
    if (outcome.type === 'ActivityCompleted') {
      if (fiber.stopping && !request.awaited && operation.scheduled?.transactional) {
        // It had committed when it was cancelled. That beats its own timeout, and otherwise no step may follow it.
        if (fiber.limit?.step !== id) throw cancellation;
        fiber.cancelled = false;
      }
      return resultOf(site, activity, outcome.output);
    }
    if (fiber.stopping) {
      run.progress.mark(id, 'cancelled');
      if (!operation.isInDoubt(outcome)) throw cancellation;
      throw new InDoubt(unknownEffect(site, request, outcome.error), () => repeat(site, activity, request));
    }

    // `retry()` starts the counts again.
    attempt = operation.attempt;
    const { error, permanent, retryAfter } = outcome;
    if (!failures || attempt === 1) failures = new Failures();
    failures.add(error);
    const timer = permanent ? undefined : backOff(site, policy, { number: attempt, error, failures, retryAfter });
    if (timer) {
      yield* timer.elapse();
      continue;
    }
    const release = !permanent && isHeld(site, policy, error) ? yield* hold(site, error, activity.name) : 'giveUp';
    if (release === 'giveUp') throw run.fault(id, error, run.origin(key, id));
    if (release !== 'retry') return resultOf(site, activity, release.output);
    attempt = 0;
  }
}

/** Makes the call again under its own key. Gives nothing if it turns out to have had no effect. */
function* repeat<Output>(
  { run, id, key }: StepSite,
  activity: Activity<Output>,
  request: Call,
): Steps<{ value: Output } | undefined> {
  const site = { run, fiber: run.scheduler.current, id, key };
  run.countStep(key);
  const operation = ActivityCall.repeating(site, request);
  const outcome = yield* operation.result();
  if (outcome.type === 'ActivityCompleted') return { value: resultOf(site, activity, outcome.output) };
  if (operation.isInDoubt(outcome)) throw unknownEffect(site, request, outcome.error);
  return undefined;
}

function resultOf<Output>({ run, id, key }: StepSite, activity: Activity<Output>, output: Json): Output {
  return fromStored(run, activity.output, output, { step: id, key, subject: `result of ${activity.name}` });
}

function unknownEffect({ run, id, key }: StepSite, { activity }: Call, reason: ReportedError): Fault {
  const message = `${activity} was cancelled, and its effect is unknown. ${reason.message}`;
  return run.fault(
    id,
    { name: 'ActivityFailed', message, data: null, cause: { name: effectUnknown } },
    run.origin(`${key}:doubt`),
  );
}
