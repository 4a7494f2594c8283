import { types } from 'node:util';
import type { ActivityOutcome, ReportedError } from '../core/history.js';
import { toPayload } from '../data/data-type.js';
import type { ActivityDeclaration, ErrorDeclaration } from '../data/declarations.js';
import { InvalidData, LimitExceeded } from '../data/errors.js';
import type { Limits } from '../data/limits.js';
import { HttpFailure } from './http-failure.js';
import { messageOf, read, recordOf } from './thrown.js';

export function outcomeOfResult(activity: ActivityDeclaration, result: unknown, limits: Limits): ActivityOutcome {
  try {
    const output = toPayload(activity.output, result, `The result of ${activity.name}`, limits);
    return { type: 'ActivityCompleted', output };
  } catch (error) {
    return { type: 'ActivityFailed', error: badValue(error) };
  }
}

export function outcomeOfThrow(
  activity: ActivityDeclaration,
  thrown: unknown,
  errors: readonly ErrorDeclaration[],
  limits: Limits,
): ActivityOutcome {
  if (!activity.http) return { type: 'ActivityFailed', error: reportThrown(thrown, errors, limits) };
  // Apart from its own failures, an HTTP call throws only over the response's body.
  return thrown instanceof HttpFailure ? thrown.outcome() : { type: 'ActivityFailed', error: badValue(thrown) };
}

/** An `ActivityFailed` that the runtime raises itself. `cause` is the name that `only` and `except` can match. */
export function activityFailure(cause: string, message: string): ActivityOutcome & { type: 'ActivityFailed' } {
  return { type: 'ActivityFailed', error: { name: 'ActivityFailed', message, data: null, cause: { name: cause } } };
}

function reportThrown(thrown: unknown, errors: readonly ErrorDeclaration[], limits: Limits): ReportedError {
  const name = read(thrown, 'name');
  const declared = errors.find((error) => error.name === name);
  if (!declared) return undeclared(thrown);
  const subject = `The data of ${declared.name}`;
  const message = typeof read(thrown, 'message') === 'string' ? messageOf(thrown) : undefined;
  const cause = recordOf(thrown);
  try {
    const data = toPayload(declared.data, declared.data && Object(thrown).data, subject, limits);
    const saysMore = cause.code !== undefined || cause.cause || cause.errors;
    return { name: declared.name, message: message ?? declared.name, data, ...(saysMore && { cause }) };
  } catch (error) {
    // It may be a library's own error of the same name, whose message is all there is to go on.
    const refusal = refusalOf(error) ?? {
      name: 'InvalidData',
      message: `${subject} cannot be read: ${messageOf(error)}`,
    };
    const said = message ? `. It was thrown with the message: ${message}` : '';
    return { name: refusal.name, message: refusal.message + said, data: null, cause };
  }
}

/** Reading a value runs its getters and its `toJSON`, which may throw anything. */
function badValue(error: unknown): ReportedError {
  const refusal = refusalOf(error);
  return refusal ? { name: refusal.name, message: refusal.message, data: null } : undeclared(error);
}

function refusalOf(error: unknown): Error | undefined {
  // `instanceof` alone would throw for a revoked proxy.
  const isRefusal = types.isNativeError(error) && (error instanceof InvalidData || error instanceof LimitExceeded);
  return isRefusal ? error : undefined;
}

function undeclared(thrown: unknown): ReportedError {
  return { name: 'ActivityFailed', message: messageOf(thrown), data: null, cause: recordOf(thrown) };
}
