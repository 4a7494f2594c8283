import { isUnread } from '../model/invalid.js';
import type { Span } from '../model/source.js';
import type { Boundary, Step, StepOf } from '../model/step.js';
import { bodiesOf } from '../model/walk.js';
import type { Iteration } from '../steps/definition.js';
import { fieldsOf, iterationOf, joinOf, jumpOf, jumpsInLoop, kindOf, listsAt, valuesAt } from '../steps/lookup.js';
import { isCatchable } from './declarations.js';
import { recoveriesOf } from './flow.js';
import { bind, isSettable } from './names.js';
import { checkRetry } from './retry.js';
import type { Absence, Scope } from './scope.js';
import { StepChecker, type WorkflowChecking } from './step-checker.js';
import { checkCondition, checkDuration, checkTime, checkValue } from './values.js';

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
  const checker = new StepChecker(step, after, checking);
  checkFields(step, { ...place, scope: after }, checker, checking);
  const isKnown = checkJump(step, place, checking) && kindOf(step).check(step, checker);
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
function checkFields(step: Step, place: Place, checker: StepChecker, checking: WorkflowChecking): void {
  const { scope: scoping, flow } = kindOf(step);
  const inside: Place = flow.is === 'loop' ? { ...place, nearest: 'loop' } : place;
  const entries = 'entries' in scoping ? scoping.entries(step) : [];
  // These see names that the step itself binds, and are checked with them.
  const scoped = new Set([iterationOf(step)?.result, ...entries.map((entry) => entry.value)]);
  for (const field of fieldsOf(step)) {
    for (const value of valuesAt(step, field)) if (!scoped.has(value)) field.values?.check(value, checker);
  }

  switch (scoping.is) {
    case 'closed':
      for (const field of fieldsOf(step)) {
        for (const steps of listsAt(step, field)) checkEnclosed(steps, inside, field.lists?.within ?? '', checking);
      }
      break;
    case 'block':
      if (joinOf(step)) checkJoinedBranches(step, inside, checking);
      else checkSteps(bodiesOf(step).flat(), inside, checking);
      break;
    case 'declaration':
      for (const { key, value } of entries) {
        checker.value(value);
        bind(key, place.scope, checking, { isLet: true });
      }
      break;
    case 'assignment':
      for (const entry of entries) {
        if (!isSettable(entry, place.scope, checking.workflow, checking)) checking.repairs.remove(entry);
        checker.value(entry.value);
      }
      break;
    case 'iteration':
      checkIteration(step, scoping.iteration(step), inside, checking);
      break;
    default:
      scoping satisfies never;
  }
}

function checkIteration(step: Step, iteration: Iteration, place: Place, checking: WorkflowChecking): void {
  const scope = place.scope.child();
  bind(iteration.item, scope, checking);
  if (iteration.index) bind(iteration.index, scope, checking);
  checkSteps(bodiesOf(step).flat(), { ...place, scope }, checking);
  checkValue(iteration.result, scope, checking);
  scope.hide({ ...boundIn(`a "${step.kind}"`), help: 'use "collect" and "as" to keep a value of each iteration' });
}

/** Branches whose names are all visible afterwards. */
function checkJoinedBranches(step: Step, place: Place, checking: WorkflowChecking): void {
  const scopes = bodiesOf(step).map((steps) => {
    const scope = place.scope.child();
    checkSteps(steps, { ...place, scope }, checking);
    scope.hide({
      reason: 'it is bound in another branch, which runs at the same time',
      help: `use it after the "${step.kind}"`,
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
  if (!jumpOf(step) || (jumpsInLoop(step) ? nearest === 'loop' : !cleanUp)) return true;
  checking.report('misplaced-jump', step.span, { jump: step.kind, outOf: cleanUp });
  checking.repairs.patch(step, { ...failure(step.span), value: undefined });
  checking.isUncertain = true;
  return false;
}

/** A step that stands for a missing or misplaced jump, since nothing after it runs either. */
export function failure(span: Span): Omit<StepOf<'fail'>, 'id'> {
  return { kind: 'fail', message: { kind: 'literal', value: '', span }, span, invalid: true };
}
