import { carriedTypesOf, nounOf } from '../model/events.js';
import { isInvalid, isUnread } from '../model/invalid.js';
import type { Workflow } from '../model/project.js';
import type { Kind, Step } from '../model/step.js';
import { listsOf, stepsOf, topListsOf } from '../model/walk.js';
import { jumpOf, jumpsInLoop, kindNames, kindOf, loopConditionOf, variablesOf } from '../steps/lookup.js';
import { type Checking, notAnIdentifier } from './declarations.js';
import { canComplete, exitsOfStep, recoveriesOf } from './flow.js';
import { handledEvents } from './handlers.js';
import { checkSchedule } from './schedule.js';
import { Scope } from './scope.js';
import type { WorkflowChecking } from './step-checker.js';
import { checkBoundary, checkEnclosed, checkSteps, failure } from './steps.js';
import { checkType } from './types.js';
import { checkInstanceId, checkValue } from './values.js';
import { instanceFunctions } from './vocabulary.js';

export function checkWorkflow(workflow: Workflow, shared: Checking): void {
  const starting = workflow.input ? Scope.root('input') : Scope.root();
  const running = starting.child('workflow', ...instanceFunctions);
  const events = shared.eventsOf(workflow);
  for (const type of [workflow.input, workflow.output, ...carriedTypesOf(workflow)]) {
    checkType(type, shared);
  }
  checkInstanceId(workflow.instanceId, starting, shared);
  checkState(workflow, running, shared);
  if (workflow.schedule) checkSchedule(workflow.schedule, workflow, shared);
  // A signature in a released file has no more than this.
  if (workflow.steps.length === 0) return;

  const handled = handledEvents(workflow, shared);
  const steps = [...stepsOf(workflow)];
  const isUncertain = handled.size < workflow.handlers.length || steps.some(hasBrokenLoop);
  const checking: WorkflowChecking = { ...shared, workflow, handled, used: new Set(handled), isUncertain };
  const scope = workflow.state.length > 0 ? running.child('state') : running;
  noteLaterNames(steps, scope);

  for (const handler of workflow.handlers) {
    checkEnclosed(handler.steps, { scope: scope.child('event') }, 'a handler', checking);
  }
  const body = scope.child();
  checkSteps(workflow.steps, { scope: body }, checking);
  checkBoundary(workflow, { scope }, body, checking);
  if (workflow.output) checkReturns(workflow, checking);
  if (checking.isUncertain) return;

  for (const list of [...topListsOf(workflow), ...steps.flatMap(listsOf)]) warnOfUnreachable(list, checking);
  for (const event of workflow.events) {
    const { value: name, span } = event.name;
    const isUnused = events.get(name) && !checking.used.has(event) && !checking.notes.mayBeUnread(name);
    if (isUnused) checking.report('unused-event', span, { name, what: nounOf(event) });
  }
}

function checkState({ state }: Workflow, scope: Scope, checking: Checking): void {
  for (const { name, type, initial } of state) {
    const help = notAnIdentifier(name.value);
    if (help) checking.report('invalid-name', name.span, { what: 'a field of "state"', name: name.value, help });
    checkType(type, checking);
    checkValue(initial, scope, checking);
  }
}

function hasBrokenLoop(step: Step): boolean {
  const condition = loopConditionOf(step);
  return condition !== undefined && isInvalid(condition);
}

/** Until its step is passed, this is why a name cannot be used. */
function noteLaterNames(steps: readonly Step[], scope: Scope): void {
  const absence = { reason: 'it is bound later', help: 'a name is visible after the step that binds it' };
  for (const step of steps) {
    for (const name of [...variablesOf(step), step.as]) if (name) scope.absences.set(name.value, absence);
  }
}

function checkReturns(workflow: Workflow, checking: WorkflowChecking): void {
  if (workflow.finally && !canComplete(workflow.finally)) return;
  const span = checking.notes.keyOf(workflow, 'output') ?? workflow.name.span;
  const open = [workflow.steps, ...recoveriesOf(workflow)].filter(canComplete);
  for (const [index, list] of open.entries()) {
    const through =
      list === workflow.steps ? 'its steps' : list === workflow.onTimeout ? 'its "onTimeout"' : 'its "catch"';
    if (index === 0 && !workflow.output?.invalid && !mayHaveLostItsEnd(workflow, checking)) {
      checking.report('missing-return', span, { workflow: workflow.name.value, through });
    }
    checking.repairs.replace(list, [...list, { ...failure(span), id: `end#${index}` }]);
  }
}

/** Whether a mistake that is reported already may be why a path seems not to end. */
function mayHaveLostItsEnd(workflow: Workflow, { notes }: Checking): boolean {
  const steps = [...stepsOf(workflow)];
  const isJumpUnread = kindNames.some((kind) => mayEndWorkflow(kind) && notes.mayBeUnread(kind));
  return (
    steps.some((step) => hasBrokenLoop(step) || (step.invalid && isJumpUnread)) ||
    [...topListsOf(workflow), ...steps.flatMap(listsOf)].some((list) => isUnread(list.slice(-1)))
  );
}

function mayEndWorkflow(kind: Kind): boolean {
  return jumpOf({ kind }) ? !jumpsInLoop({ kind }) : kindOf({ kind }).flow.is === 'raise';
}

function warnOfUnreachable(steps: readonly Step[], { report }: Checking): void {
  const last = steps.findIndex((step) => !exitsOfStep(step).end);
  const unreachable = last < 0 ? undefined : steps[last + 1];
  if (unreachable) report('unreachable-step', unreachable.span, undefined);
}
