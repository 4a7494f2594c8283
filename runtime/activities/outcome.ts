import { inspect } from 'node:util';
import type { ActivityOutcome, ReportedError } from '../core/history.js';
import { toPayload } from '../data/data-type.js';
import type { ActivityDeclaration, ErrorDeclaration } from '../data/declarations.js';
import { InvalidData, LimitExceeded } from '../data/errors.js';
import type { Limits } from '../data/limits.js';
import { HttpFailure } from './http.js';

/** An error's text is stored with every attempt, and nothing else bounds it. */
const longestText = 16_384;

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
  // Apart from its own failures, an HTTP call throws only over the response's body.
  if (activity.http && !(thrown instanceof HttpFailure)) return { type: 'ActivityFailed', error: badValue(thrown) };
  const failure = { type: 'ActivityFailed', error: reportThrown(thrown, errors, limits) } as const;
  if (!(thrown instanceof HttpFailure)) return failure;
  const { permanent, retryAfter, inDoubt } = thrown;
  return {
    ...failure,
    ...(permanent && { permanent }),
    ...(retryAfter !== undefined && { retryAfter }),
    ...(inDoubt && { inDoubt }),
  };
}

/** An `ActivityFailed` that the runtime raises itself. `cause` is the name that `only` and `except` can match. */
export function activityFailure(cause: string, message: string): ActivityOutcome & { type: 'ActivityFailed' } {
  return { type: 'ActivityFailed', error: { name: 'ActivityFailed', message, data: null, cause: { name: cause } } };
}

function reportThrown(thrown: unknown, errors: readonly ErrorDeclaration[], limits: Limits): ReportedError {
  const name = textField(thrown, 'name');
  const declared = errors.find((error) => error.name === name);
  if (!declared) return undeclared(thrown);
  try {
    const data = toPayload(declared.data, Object(thrown).data, `The data of ${declared.name}`, limits);
    return { name: declared.name, message: textField(thrown, 'message') ?? declared.name, data };
  } catch (error) {
    return badValue(error);
  }
}

/** Reading a value runs its getters and its `toJSON`, which may throw anything. */
function badValue(error: unknown): ReportedError {
  const isRefusal = error instanceof InvalidData || error instanceof LimitExceeded;
  return isRefusal ? { name: error.name, message: error.message, data: null } : undeclared(error);
}

function undeclared(thrown: unknown): ReportedError {
  const message = textField(thrown, 'message') ?? (typeof thrown === 'string' ? thrown : inspect(thrown));
  const stack = textField(thrown, 'stack');
  const cause = { name: textField(thrown, 'name') ?? 'Error', ...(stack !== undefined && { stack }) };
  return { name: 'ActivityFailed', message: message.slice(0, longestText), data: null, cause };
}

function textField(thrown: unknown, field: string): string | undefined {
  try {
    const value = Object(thrown)[field];
    return typeof value === 'string' ? value.slice(0, longestText) : undefined;
  } catch {
    return undefined;
  }
}
