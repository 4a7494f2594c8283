import type { ActivityDeclaration } from '../model/project.js';
import type { Checking } from './declarations.js';
import { checkHttp } from './http.js';
import { Scope } from './scope.js';
import { checkType } from './types.js';
import { checkDuration, checkRetry } from './values.js';

export function checkActivity(activity: ActivityDeclaration, checking: Checking, isFrozen: boolean): void {
  checkType(activity.input, checking);
  checkType(activity.output, checking);
  checkRetry(activity.retry, Scope.root(), checking);
  checkDuration(activity.attemptTimeout, Scope.root(), checking);
  if (!activity.http) return;
  const scope = Scope.root('env', 'secret', 'path', ...(activity.input ? ['input'] : []));
  checkHttp(activity.http, scope, checking, isFrozen);
}
