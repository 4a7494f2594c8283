import { isUnread } from '../model/invalid.js';
import type { Span } from '../model/source.js';
import type { Boundary, Step } from '../model/step.js';
import { isCatchable } from './declarations.js';
import { recoveriesOf } from './flow.js';
import { bind, isSettable } from './names.js';
import type { Absence, Scope } from './scope.js';
import { checkTarget, type WorkflowChecking } from './targets.js';
import {
  checkCondition,
  checkDuration,
  checkInstanceId,
  checkRetry,
  checkTime,
  checkValue,
  isVisible,
} from './values.js';

/** Where a step stands. */
export interface Place {
  readonly scope: Scope;
  /** What a `break` or a `continue` would meet first on its way out. */
  readonly nearest?: 'loop' | CleanUp;
  /** The innermost clean-up around it, which no `return` may leave. */
  readonly cleanUp?: CleanUp;
}

type CleanUp = 'a "finally"' | 'an undo ("compensate")';

export function checkSteps(steps: readonly Step[], place: Place, checking: WorkflowChecking): void {
  for (const step of steps) checkStep(step, place, checking);
}

function checkStep(step: Step, place: Place, checking: WorkflowChecking): void {
  const { scope } = place;
  if (step.invalid) checking.isUncertain = true;
  checkCondition(step.guard, scope, checking);
  checkValue(step.stage, scope, checking);
  checkRetry(step.retry, scope, checking);

  const after = scope.child();
  checkKind(step, { ...place, scope: after }, checking);
  const isKnown = checkJump(step, place, checking) && checkTarget(step, checking);
  if (step.as) bind(step.as, after, checking, { isKnown });
  if (step.compensate) {
    const undo = 'an undo ("compensate")';
    checkEnclosed(step.compensate.steps, { scope: after.undo(), nearest: undo, cleanUp: undo }, 'an undo', checking);
  }
  checkBoundary(step, place, after, checking);
  scope.adopt(after);
}

/** `own` holds the names that the step, or the workflow's body, binds. */
export function checkBoundary(boundary: Boundary, place: Place, own: Scope, checking: WorkflowChecking): void {
  const { scope } = place;
  const check = (steps: readonly Step[] | undefined, key: string, inner: Place): void => {
    if (!steps) return;
    own.hide({
      reason: `"${key}" sees only the names from before its step, which may not have got that far`,
      help: 'declare a variable with "let" before the step, and "set" it; or bind the name in an earlier step',
    });
    checkEnclosed(steps, inner, `the "${key}" of a step`, checking);
  };
  checkDuration(boundary.timeout, scope, checking);
  checkTime(boundary.deadline, scope, checking);
  for (const steps of recoveriesOf(boundary)) {
    // What could not be read may have been a jump, and then the step's names are not possibly undefined.
    const last = steps.at(-1);
    if (last && isUnread([last])) checking.repairs.patch(last, { ...failure(last.span), body: undefined });
  }
  check(boundary.onTimeout, 'onTimeout', place);
  for (const branch of boundary.catch?.byName ?? []) {
    if (isUnread(branch.steps) || !isCatchable(branch.name, checking)) {
      // Its steps would see an `error` of no known type, and whether the step can be passed is in doubt.
      checking.repairs.remove(branch);
      checking.isUncertain = true;
    }
    check(branch.steps, 'catch', { ...place, scope: scope.child('error') });
  }
  check(boundary.catch?.else, 'catch', { ...place, scope: scope.child('error') });
  check(boundary.finally, 'finally', { scope: scope.child('outcome'), nearest: 'a "finally"', cleanUp: 'a "finally"' });
}

/** A list whose names end with it. */
export function checkEnclosed(steps: readonly Step[], place: Place, within: string, checking: WorkflowChecking): void {
  const scope = place.scope.child();
  checkSteps(steps, { ...place, scope }, checking);
  scope.hide(boundIn(within));
}

function boundIn(within: string): Absence {
  return {
    reason: `it is bound in ${within}, and ends there`,
    help: 'declare a variable with "let" before that, and "set" it inside',
  };
}

/** The names that the step leaves visible are added to the place's scope. */
function checkKind(step: Step, place: Place, checking: WorkflowChecking): void {
  const { scope } = place;
  switch (step.kind) {
    case 'call':
      checkValue(step.with, scope, checking);
      checkDuration(step.attemptTimeout, scope, checking);
      break;
    case 'run':
      checkValue(step.with, scope, checking);
      checkInstanceId(step.instanceId, scope, checking);
      break;
    case 'wait':
    case 'discard':
      checkValue(step.where, scope.child('event'), checking);
      break;
    case 'waitUntil':
      checkCondition(step.condition, scope, checking);
      break;
    case 'sleep':
      checkDuration(step.duration, scope, checking);
      break;
    case 'sleepUntil':
      checkTime(step.time, scope, checking);
      break;
    case 'send':
      checkInstanceId(step.to, scope, checking);
      checkValue(step.with, scope, checking);
      checkValue(step.orStart, scope, checking);
      break;
    case 'if':
      checkCondition(step.condition, scope, checking);
      checkEnclosed(step.body, place, 'a "then"', checking);
      checkEnclosed(step.else ?? [], place, 'an "else"', checking);
      break;
    case 'switch':
      checkSwitchValue(step, scope, checking);
      for (const { steps } of step.cases) checkEnclosed(steps, place, 'a case of a "switch"', checking);
      checkEnclosed(step.else ?? [], place, 'an "else"', checking);
      break;
    case 'forEach':
      checkForEach(step, place, checking);
      break;
    case 'while':
      checkCondition(step.condition, scope, checking);
      checkEnclosed(step.body, { ...place, nearest: 'loop' }, 'a "while"', checking);
      break;
    case 'parallel':
      checkParallel(step, place, checking);
      break;
    case 'race':
      for (const { steps } of step.branches) checkEnclosed(steps, place, 'a branch of a "race"', checking);
      break;
    case 'do':
    case 'saga':
      checkSteps(step.body, place, checking);
      break;
    case 'let':
      for (const { key, value } of step.entries) {
        checkValue(value, scope, checking);
        bind(key, scope, checking, { isLet: true });
      }
      break;
    case 'set':
      for (const entry of step.entries) {
        if (!isSettable(entry, scope, checking.workflow, checking)) checking.repairs.remove(entry);
        checkValue(entry.value, scope, checking);
      }
      break;
    case 'return':
    case 'continueAsNew':
      checkValue(step.value, scope, checking);
      break;
    case 'fail':
      checkValue(step.message, scope, checking);
      checkValue(step.data, scope, checking);
      break;
    case 'log':
    case 'stage':
      checkValue(step.text, scope, checking);
      break;
  }
}

function checkSwitchValue({ value }: Step & { kind: 'switch' }, scope: Scope, checking: WorkflowChecking): void {
  const text = value.kind === 'literal' ? String(value.value) : '';
  const isBare = isVisible(text.split('.')[0] ?? '', scope);
  if (!isBare && value.kind !== 'list' && value.kind !== 'map') {
    checkValue(value, scope, checking);
    return;
  }
  checking.report('wrong-value', value.span, {
    subject: '"switch"',
    expected: 'an expression',
    found: isBare ? `the text "${text}"` : `a ${value.kind}`,
    help: `write "switch: \${ ${text || 'value'} }", with "cases" beside it`,
  });
  checking.repairs.poison(value);
}

function checkForEach(step: Step & { kind: 'forEach' }, place: Place, checking: WorkflowChecking): void {
  checkValue(step.in, place.scope, checking);
  checkValue(step.concurrency, place.scope, checking);
  const scope = place.scope.child();
  bind(step.item, scope, checking);
  if (step.index) bind(step.index, scope, checking);
  checkSteps(step.body, { ...place, scope, nearest: 'loop' }, checking);
  checkValue(step.collect, scope, checking);
  scope.hide({ ...boundIn('a "forEach"'), help: 'use "collect" and "as" to keep a value of each iteration' });
}

function checkParallel(step: Step & { kind: 'parallel' | 'race' }, place: Place, checking: WorkflowChecking): void {
  const scopes = step.branches.map(({ steps }) => {
    const scope = place.scope.child();
    checkSteps(steps, { ...place, scope }, checking);
    scope.hide({
      reason: 'it is bound in another branch, which runs at the same time',
      help: 'use it after the "parallel"',
    });
    return scope;
  });
  const { variables } = place.scope;
  let clashes = false;
  for (const [name, variable] of scopes.flatMap((scope) => [...scope.variables])) {
    const first = variables.get(name);
    if (first && !first.isBroken && !variable.isBroken) {
      checking.report('name-redeclared', variable.name.span, { name, first: checking.notes.placeOf(first.name.span) });
    }
    clashes ||= first !== undefined;
    variables.set(name, variable);
  }
  if (!clashes) return;
  // The branches are sound by themselves, so their types are checked as in a race, which keeps their names inside.
  checking.repairs.patch(step, { kind: 'race' });
  for (const [name, variable] of variables) variables.set(name, { ...variable, isBroken: true });
}

function checkJump(step: Step, { nearest, cleanUp }: Place, checking: WorkflowChecking): boolean {
  const leavesLoop = step.kind === 'break' || step.kind === 'continue';
  const leavesWorkflow = step.kind === 'return' || step.kind === 'continueAsNew';
  if (leavesLoop ? nearest === 'loop' : !leavesWorkflow || !cleanUp) return true;
  checking.report('misplaced-jump', step.span, { jump: step.kind, outOf: cleanUp });
  checking.repairs.patch(step, { ...failure(step.span), value: undefined });
  checking.isUncertain = true;
  return false;
}

/** A step that stands for a missing or misplaced jump, since nothing after it runs either. */
export function failure(span: Span): Omit<Step & { kind: 'fail' }, 'id'> {
  return { kind: 'fail', message: { kind: 'literal', value: '', span }, span, invalid: true };
}
