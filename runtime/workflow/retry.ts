import { derivedRandom } from '../core/derive.js';
import type { Steps } from '../core/fiber.js';
import type { ReportedError } from '../core/history.js';
import type { StepSite } from '../core/operation.js';
import { attemptName } from '../core/retry-plan.js';
import { cancellation, Fault } from '../core/signals.js';
import type { Retry, RetryPolicy } from '../data/declarations.js';
import { durationToMillis } from '../data/duration.js';
import { InvalidData } from '../data/errors.js';
import { type ErrorNames, fitsError } from '../data/retry-policy.js';
import { isMoot } from './catch.js';
import { editable, evaluated, raisingAsRecorded } from './editable.js';
import { hold } from './hold.js';
import { Timer } from './timer.js';

const hour = 3_600_000;

/** Gives the step's policy, if it has one. */
export type Policy = () => Retry | undefined;

const noPolicy: Policy = () => undefined;

/** Evaluates it as the step is entered. One that was edited in later, and fails for that moment, is tried at need. */
export function policyOf(site: StepSite, given: Retry | undefined): Policy {
  const policy = editable(site, 'retry', given);
  if (given === undefined) return noPolicy;
  return () => policy ?? evaluated(site.run, given, 'retry');
}

/**
 * A step's failed attempts. They are counted by error and not by policy, since replay does not ask which policy applied,
 * and an edit may have changed the list.
 */
export class Failures {
  private total = 0;
  private readonly byError = new Map<string, ErrorNames & { count: number }>();

  add({ name, cause }: ErrorNames): void {
    const key = `${name} ${cause?.name}`;
    const count = (this.byError.get(key)?.count ?? 0) + 1;
    this.byError.set(key, { name, cause: cause && { name: cause.name }, count });
    this.total++;
  }

  /** How many count against `policy`, which is one of `policies`. A policy that stands alone is charged with all. */
  against(policy: RetryPolicy, policies: readonly RetryPolicy[]): number {
    if (policies.length === 1) return this.total;
    let spent = 0;
    for (const error of this.byError.values()) if (firstFitting(policies, error) === policy) spent += error.count;
    return spent;
  }
}

function firstFitting(policies: readonly RetryPolicy[], error: ErrorNames): RetryPolicy | undefined {
  return policies.find((policy) => fitsError(policy, error));
}

export interface FailedAttempt {
  /** Its number in keys. */
  readonly number: number;
  readonly error: ReportedError;
  /** Those that count against the step's policies, this one included. */
  readonly failures: Failures;
  /** The next one waits at least this many milliseconds. */
  readonly retryAfter?: number | undefined;
}

/** The wait before the next attempt, if there is one. On replay history says so, whatever the policy is by now. */
export function backOff(site: StepSite, policy: Policy, attempt: FailedAttempt): Timer | undefined {
  const { journal, values, runId } = site.run;
  const key = `${site.key}@${attempt.number}:retry`;
  const delay = raisingAsRecorded(site, `delay ${attempt.number}`, () => {
    const isDecided = journal.peek(key) || (values.areKnown && !values.hasAny);
    const allowed = isDecided ? undefined : allowance(policy(), attempt);
    if (!allowed) return undefined;
    return Math.max(attempt.retryAfter ?? 0, delayOf(allowed.policy, allowed.spent, derivedRandom(runId, key, 0)));
  });
  const isRetried = journal.replaying ? journal.peek(key) !== undefined : delay !== undefined;
  return isRetried ? new Timer(site, key, 'retry', { after: () => delay ?? 0 }) : undefined;
}

/** Whether a step with no attempt left is held. On replay history says so. */
export function isHeld({ run: { journal }, key }: StepSite, policy: Policy, error: ErrorNames): boolean {
  if (journal.replaying) return journal.peek(key)?.type === 'StepHeld';
  return firstFitting([policy() ?? []].flat(), error)?.whenExhausted === 'hold';
}

/** The policy that allows another attempt, if one does, and how many it has had. */
function allowance(
  retry: Retry | undefined,
  { error, failures }: FailedAttempt,
): { policy: RetryPolicy; spent: number } | undefined {
  const policies = [retry ?? []].flat();
  const policy = firstFitting(policies, error);
  if (!policy) return undefined;
  const spent = failures.against(policy, policies);
  return policy.attempts === 'unlimited' || spent < policy.attempts ? { policy, spent } : undefined;
}

function delayOf(policy: RetryPolicy, attempt: number, draw: number): number {
  const { backoff = 2, jitter = 0 } = policy;
  if (!(backoff > 0)) throw new InvalidData(`A retry's backoff must be above 0, and is ${backoff}`);
  if (!(jitter >= 0 && jitter <= 1)) throw new InvalidData(`A retry's jitter must be from 0 to 1, and is ${jitter}`);
  const delay = durationToMillis(policy.delay ?? '1s');
  // Zero times an overflowed power would be NaN.
  if (delay === 0) return 0;
  const longest = policy.maxDelay === undefined ? Math.max(hour, delay) : durationToMillis(policy.maxDelay);
  return Math.round(Math.min(delay * backoff ** (attempt - 1), longest) * (1 - jitter * draw));
}

/** Repeats a whole step. The keys inside each attempt carry its number. */
export function* retryBlock<T>(site: StepSite, policy: Policy, body: () => Steps<T>): Steps<T> {
  const { run, fiber } = site;
  const outerPath = fiber.path;
  let retries = run.retries;
  let failures: Failures | undefined;
  for (let number = 1; ; number++) {
    let fault: Fault;
    const taken = run.requests?.count ?? 0;
    fiber.path = outerPath + attemptPath(site, number);
    try {
      return yield* body();
    } catch (thrown) {
      const signal = run.toSignal(thrown);
      if (!(signal instanceof Fault)) throw signal;
      fault = signal;
    } finally {
      fiber.path = outerPath;
    }
    // `retry()` gives fresh attempts, though the keys go on counting.
    if (!failures || retries !== run.retries) failures = new Failures();
    retries = run.retries;
    failures.add(fault.error);
    const attempt = { number, error: fault.error, failures };
    if (fiber.stopping) {
      const isForgiven =
        isMoot(run, fault) && run.values.decide(`${site.key}:moot`, () => allowance(policy(), attempt) !== undefined);
      throw isForgiven ? cancellation : fault;
    }
    const name = attemptName(site.key, number, fault.error);
    const earlier = run.rerun?.attempts.get(name);
    const timer = earlier ? undefined : backOff(site, policy, attempt);
    let last = earlier === 'fail' ? fault : undefined;
    if (!timer) failures = undefined;
    if (!timer && !earlier) last = yield* exhausted(site, policy, name, fault);
    run.recorder?.attempt(fiber, name, last);
    if (last) throw last;
    run.requests?.failSince(fiber, taken);
    fiber.step = site.id;
    if (timer) yield* timer.elapse();
    run.countIteration();
  }
}

/** Gives the error that is to go on, unless the block is held and then retried. */
function* exhausted(site: StepSite, policy: Policy, attempt: string, fault: Fault): Steps<Fault | undefined> {
  const { run, id, key } = site;
  if (!isHeld(site, policy, fault.error)) return fault;
  const release = yield* hold(site, fault.error);
  if (release === 'retry' && run.rerun?.attempts.get(attempt) !== 'fail') return undefined;
  const { error, origin, followsCancellation } = run.fault(id, fault.error, run.origin(`${key}:hold`));
  return new Fault(error, origin, followsCancellation, fault.unfinished).following(fault);
}

/** Where `retry` came after the run began, the first attempt keeps the keys that the step had without it. */
function attemptPath({ run, id }: StepSite, number: number): string {
  if (run.retried.includes(id)) return `@${number}`;
  return number === 1 ? '' : `@${number}:${id}`;
}
