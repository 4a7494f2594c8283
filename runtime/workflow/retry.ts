import { derivedRandom } from '../core/derive.js';
import type { Steps } from '../core/fiber.js';
import type { ReportedError } from '../core/history.js';
import type { StepSite } from '../core/operation.js';
import { cancellation, Fault } from '../core/signals.js';
import type { RetryPolicy } from '../data/declarations.js';
import { durationToMillis } from '../data/duration.js';
import { InvalidData } from '../data/errors.js';
import { isMoot } from './catch.js';
import { editable, evaluated, raisingAsRecorded } from './editable.js';
import { Timer } from './timer.js';

const hour = 3_600_000;

/** Gives the step's policy, if it has one. */
export type Policy = () => RetryPolicy | undefined;

const noPolicy: Policy = () => undefined;

/** Evaluates it as the step is entered. One that was edited in later, and fails for that moment, is tried at need. */
export function policyOf(site: StepSite, given: RetryPolicy | undefined): Policy {
  const policy = editable(site, 'retry', given);
  if (given === undefined) return noPolicy;
  return () => policy ?? evaluated(site.run, given, 'retry');
}

export interface FailedAttempt {
  /** Its number in keys. */
  readonly number: number;
  /** How many attempts count against the policy. */
  readonly spent: number;
  readonly error: ReportedError;
  /** The next one waits at least this many milliseconds. */
  readonly retryAfter?: number | undefined;
}

/** The wait before the next attempt, if there is one. On replay history says so, whatever the policy is by now. */
export function backOff(site: StepSite, policy: Policy, attempt: FailedAttempt): Timer | undefined {
  const { journal, values, runId } = site.run;
  const key = `${site.key}@${attempt.number}:retry`;
  const delay = raisingAsRecorded(site, `delay ${attempt.number}`, () => {
    const isDecided = journal.peek(key) || (values.areKnown && !values.hasAny);
    const current = isDecided ? undefined : policy();
    if (!allowsRetry(current, attempt)) return undefined;
    return Math.max(attempt.retryAfter ?? 0, delayOf(current, attempt.spent, derivedRandom(runId, key, 0)));
  });
  const isRetried = journal.replaying ? journal.peek(key) !== undefined : delay !== undefined;
  return isRetried ? new Timer(site, key, 'retry', { after: () => delay ?? 0 }) : undefined;
}

function allowsRetry(policy: RetryPolicy | undefined, { spent, error }: FailedAttempt): policy is RetryPolicy {
  if (!policy || (policy.attempts !== 'unlimited' && !(spent < policy.attempts))) return false;
  const matches = (name: string): boolean => name === error.name || name === error.cause?.name;
  return (policy.only ?? ['ActivityFailed']).some(matches) && !policy.except?.some(matches);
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
  for (let number = 1, spent = 1; ; number++, spent++) {
    let fault: Fault;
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
    if (retries !== run.retries) spent = 1;
    retries = run.retries;
    const attempt = { number, spent, error: fault.error };
    if (fiber.stopping) {
      const isForgiven =
        isMoot(run, fault) && run.values.decide(`${site.key}:moot`, () => allowsRetry(policy(), attempt));
      throw isForgiven ? cancellation : fault;
    }
    const timer = backOff(site, policy, attempt);
    if (!timer) throw fault;
    fiber.step = site.id;
    yield* timer.elapse();
    run.countIteration();
  }
}

/** Where `retry` came after the run began, the first attempt keeps the keys that the step had without it. */
function attemptPath({ run, id }: StepSite, number: number): string {
  if (run.retried.includes(id)) return `@${number}`;
  return number === 1 ? '' : `@${number}:${id}`;
}
