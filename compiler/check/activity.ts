import { isInvalid } from '../model/invalid.js';
import type { ActivityDeclaration } from '../model/project.js';
import type { Value } from '../model/value.js';
import type { Checking } from './declarations.js';
import { checkHttp } from './http.js';
import { checkRetry } from './retry.js';
import { Scope } from './scope.js';
import type { Tools } from './table.js';
import { checkType } from './types.js';
import { checkDuration } from './values.js';

export function checkActivity(activity: ActivityDeclaration, checking: Checking, isFrozen: boolean): void {
  checkType(activity.input, checking);
  checkType(activity.output, checking);
  checkRetry(activity.retry, Scope.root(), checking);
  checkDuration(activity.attemptTimeout, Scope.root(), checking);
  checkType(activity.progress, checking);
  checkDuration(activity.silenceTimeout, Scope.root(), checking);
  checkSilenceTimeout(activity.silenceTimeout, activity, checking);
  if (!activity.http) return;
  if (activity.progress && !activity.progress.invalid) {
    checking.report('needless-value', activity.progress.span, {
      message: `${activity.name.value} is an "http" activity, so it has no function that could report "progress"`,
      help: 'remove "progress", or write the activity as a function',
    });
  }
  if (activity.transactional) {
    checking.report('needless-value', activity.transactional.span, {
      message: `${activity.name.value} is an "http" activity, and no transaction can take back a request`,
      help: 'remove "transactional", or write the activity as a function',
    });
  }
  const scope = Scope.root('env', 'secret', 'path', ...(activity.input ? ['input'] : []));
  checkHttp(activity.http, scope, checking, isFrozen);
}

/** Checks that the activity can report, where it or a call of it has a `silenceTimeout`. */
export function checkSilenceTimeout(
  timeout: Value | undefined,
  { name, progress, http }: ActivityDeclaration,
  { report }: Pick<Tools, 'report'>,
): void {
  if (!timeout || progress || isInvalid(timeout)) return;
  report('needless-value', timeout.span, {
    message: `${name.value} has no "progress" to report, so it cannot have a "silenceTimeout"`,
    help: http ? 'use "attemptTimeout"' : 'declare the type of its "progress", or use "attemptTimeout"',
  });
}
