import { type ErrorNames, fitsError } from '../../runtime/data/retry-policy.js';
import { closest } from '../../runtime/data/words.js';
import { isInvalid } from '../model/invalid.js';
import type { Retry, RetryPolicy } from '../model/step.js';
import type { Checking } from './declarations.js';
import type { Scope } from './scope.js';
import { checkDuration, checkValue } from './values.js';
import { builtInErrors } from './vocabulary.js';

/** Errors of JavaScript's own, which are causes however near a declared name they are. */
const standardErrors = /^(?:|Type|Range|Syntax|Reference|URI|Eval|Aggregate|Abort|Timeout)Error$/;

export function checkRetry(retry: Retry | undefined, scope: Scope, checking: Checking): void {
  if (!retry) return;
  for (const policy of retry) checkPolicy(policy, scope, checking);
  if (retry.length > 1) warnOfUnreachable(retry, checking);
}

function checkPolicy(policy: RetryPolicy, scope: Scope, checking: Checking): void {
  for (const value of [policy.attempts, policy.backoff, policy.jitter]) {
    const isText = value?.kind === 'template' || (value?.kind === 'literal' && String(value.value).includes('${'));
    if (value && isText) {
      checking.report('wrong-value', value.span, {
        subject: 'this',
        expected: 'a number or one expression',
        found: 'text',
      });
      checking.repairs.poison(value);
    } else {
      checkValue(value, scope, checking);
    }
  }
  for (const value of [policy.delay, policy.maxDelay]) checkDuration(value, scope, checking);
  if (policy.hold && policy.attempts.kind === 'literal' && policy.attempts.value === 'unlimited') {
    checking.report('needless-value', policy.hold.span, {
      message: 'unlimited attempts are never exhausted, so this would never hold the step',
      help: 'give "attempts" a number, or remove "whenExhausted"',
    });
  }

  for (const { value: name, span } of [...(policy.only ?? []), ...(policy.except ?? [])]) {
    if (!checking.errors.lacks(name) || builtInErrors.includes(name) || standardErrors.test(name)) continue;
    const meant = closest(name, [...checking.errors.names(), ...builtInErrors], 2);
    if (meant) checking.report('unknown-error', span, { name, help: `did you mean "${meant}"?` });
  }
}

/** Tries the list on each error that its policies tell apart. */
function warnOfUnreachable(retry: Retry, { errors, report }: Checking): void {
  const filters = retry.map(({ only, except }) => ({
    only: only?.map(({ value }) => value),
    except: except?.map(({ value }) => value),
  }));
  const named = new Set(filters.flatMap(({ only = [], except = [] }) => [...only, ...except]));
  const samples: ErrorNames[] = [{ name: 'ActivityFailed' }];
  for (const name of named) {
    samples.push({ name: 'ActivityFailed', cause: { name } });
    // Any other name can only be that of a cause.
    if (builtInErrors.includes(name) || !errors.lacks(name)) samples.push({ name });
  }
  const reached = new Set(samples.map((error) => filters.findIndex((filter) => fitsError(filter, error))));
  for (const [index, { attempts, span }] of retry.entries()) {
    // A policy that could not be read may have had an `only`.
    if (isInvalid(attempts)) return;
    const fitsAny = samples.some((error) => fitsError(filters[index] ?? {}, error));
    if (fitsAny && !reached.has(index)) report('unreachable-policy', span, undefined);
  }
}
