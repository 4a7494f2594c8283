import { derivedRandom } from '../core/derive.js';
import type { Steps } from '../core/fiber.js';
import type { ReportedError } from '../core/history.js';
import type { StepSite } from '../core/operation.js';
import { Fault } from '../core/signals.js';
import type { RetryPolicy } from '../data/declarations.js';
import { durationToMillis } from '../data/duration.js';
import { InvalidData } from '../data/errors.js';
import { Timer } from './timer.js';

const hour = 3_600_000;

/** Whether the policy allows another attempt after attempt number `attempt` ended in `error`. */
export function allowsRetry(policy: RetryPolicy, attempt: number, error: ReportedError): boolean {
  if (policy.attempts !== 'unlimited' && !(attempt < policy.attempts)) return false;
  const matches = (name: string): boolean => name === error.name || name === error.cause?.name;
  return (policy.only ?? ['ActivityFailed']).some(matches) && !policy.except?.some(matches);
}

/** Waits after attempt number `attempt`. `key` names that attempt. */
export function backOff(site: StepSite, key: string, policy: RetryPolicy, attempt: number, atLeast = 0): Steps {
  const timerKey = `${key}:retry`;
  const after = (): number => Math.max(atLeast, delayOf(policy, attempt, derivedRandom(site.run.runId, timerKey, 0)));
  return new Timer(site, timerKey, 'retry', { after }).elapse();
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
export function* retryBlock<T>(site: StepSite, policy: RetryPolicy, body: () => Steps<T>): Steps<T> {
  const { run, fiber } = site;
  const outerPath = fiber.path;
  let retries = run.retries;
  for (let attempt = 1, spent = 1; ; attempt++, spent++) {
    fiber.path = `${outerPath}@${attempt}`;
    try {
      return yield* body();
    } catch (thrown) {
      const signal = run.toSignal(thrown);
      // `retry()` gives fresh attempts, though the keys go on counting.
      if (retries !== run.retries) spent = 1;
      retries = run.retries;
      if (!(signal instanceof Fault) || fiber.stopping || !allowsRetry(policy, spent, signal.error)) throw signal;
    } finally {
      fiber.path = outerPath;
    }
    fiber.step = site.id;
    run.countIteration();
    yield* backOff(site, `${site.key}@${attempt}`, policy, spent);
  }
}
