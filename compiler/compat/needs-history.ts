import { parseDuration } from '../../runtime/data/duration.js';
import { quote } from '../../runtime/data/words.js';
import { mayThrow, traitsOf } from '../emit/expressions/traits.js';
import { eventOf } from '../model/events.js';
import type { Boundary, Step } from '../model/step.js';
import type { Type } from '../model/type.js';
import type { Value } from '../model/value.js';
import { bodiesOf, expressionsIn, stepsIn, stepsOf } from '../model/walk.js';
import { assignmentsBy, countsAttempts, jumpOf, kindOf, reasonOf, referencesOf } from '../steps/lookup.js';
import type { StepComparison } from './compare-steps.js';
import { TypeComparison } from './compare-types.js';
import { meaningOf } from './compare-values.js';
import { compareAllSteps } from './compare-workflows.js';
import { nameOf } from './describe.js';
import type { Edit } from './edit.js';
import { editableValuesOf } from './editable.js';
import { partsOfPolicy } from './parts.js';
import { type Definition, retryOf } from './uses.js';

/** The accepted edits that an engine cannot take if its replay evaluates everything again. */
export function editsNeedingHistory(before: Definition, after: Definition): string[] {
  const comparison = compareAllSteps(before, after);
  const { pairs, edit } = comparison;
  const watched = stepsUnderCatch(before, 'InvalidData');
  const watchedForThrows = stepsUnderCatch(before, 'ExpressionFailed');
  const clauses = [...pairs].flatMap(([was, is]) => [
    ...decisions(was, is, edit),
    ...(watched.has(was) ? widenedTypes(was, edit) : []),
    ...zeroDurations(was, is, edit),
    ...(watched.has(was) || watchedForThrows.has(was) ? throwingValues(was, is, edit) : []),
  ]);
  if (isZero(before.workflow.timeout) !== isZero(after.workflow.timeout)) {
    clauses.push('the timeout of the workflow changed to or from zero');
  }
  return [...new Set([...clauses, ...(edit.observed.errorField('message') ? messages(comparison) : [])])];
}

function* decisions(was: Step, is: Step, edit: Edit): Generator<string> {
  const [had, has] = [policyOf(was, edit.before, edit), policyOf(is, edit.after, edit)];
  if (had !== has) yield `the retry policy of ${nameOf(was)} ${!had ? 'was added' : !has ? 'was removed' : 'changed'}`;
  if (is.compensate && !was.compensate) yield `"compensate" of ${nameOf(was)} was added`;
  const [before, after] = [referencesOf(was).workflow, referencesOf(is).workflow];
  if (!before?.child || !after?.child) return;
  const name = before.name.value;
  const [old, now] = [edit.before, edit.after].map(({ declarations }) => declarations.workflows.get(name)?.instanceId);
  if (differ(before.child.instanceId, after.child.instanceId, edit)) yield `the instanceId of ${nameOf(was)} changed`;
  else if (!after.child.instanceId && differ(old, now, edit)) yield `the instanceId of workflow ${quote(name)} changed`;
}

/** What decides whether another attempt follows. */
function policyOf(step: Step, definition: Definition, { reader }: Edit): string | undefined {
  const policies = retryOf(step, definition)?.map(partsOfPolicy);
  const meanings = policies?.map((parts) => ['attempts', 'only', 'except'].map((key) => meaningOf(parts[key], reader)));
  return meanings && JSON.stringify(meanings);
}

function durationsOf(step: Step, definition: Definition): Record<string, Value | undefined> {
  const [first, ...others] = retryOf(step, definition) ?? [];
  const later = others.flatMap(({ delay, maxDelay }, index) => [
    [`delay of policy ${index + 2}`, delay],
    [`maxDelay of policy ${index + 2}`, maxDelay],
  ]);
  return {
    ...editableValuesOf(step, ({ isTimer }) => isTimer),
    timeout: step.timeout,
    delay: first?.delay,
    maxDelay: first?.maxDelay,
    ...Object.fromEntries(later),
  };
}

/** A wait of no time sets no timer, and replay must set those that the run set. */
function* zeroDurations(was: Step, is: Step, { before, after }: Edit): Generator<string> {
  const has = durationsOf(is, after);
  for (const [key, had] of Object.entries(durationsOf(was, before))) {
    if (isZero(had) !== isZero(has[key])) yield `the ${key} of ${nameOf(was)} changed to or from zero`;
  }
}

function isZero(value: Value | undefined): boolean {
  return value?.kind === 'literal' && parseDuration(String(value.value)) === 0;
}

/** The edited values that may have raised an error which the run outlived, or may raise one on replay. */
function* throwingValues(was: Step, is: Step, edit: Edit): Generator<string> {
  const valuesOf = (step: Step, definition: Definition): Record<string, Value | undefined> => ({
    ...durationsOf(step, definition),
    ...editableValuesOf(step, ({ isCatchable }) => isCatchable),
  });
  const canThrow = (value: Value | undefined): boolean => !!value && mayThrow(value, traitsOf(expressionsIn(value)));
  const has = valuesOf(is, edit.after);
  for (const [key, had] of Object.entries(valuesOf(was, edit.before))) {
    if (differ(had, has[key], edit) && (canThrow(had) || canThrow(has[key]))) {
      yield `the ${key} of ${nameOf(was)} changed, and a catch could have seen it throw`;
    }
  }
}

/** The types that the step's values are checked against, where an `InvalidData` of the past might no longer arise. */
function* widenedTypes(step: Step, { before, after }: Edit): Generator<string> {
  const same = new TypeComparison('same', before.declarations, after.declarations);
  const [had, has] = [checkedTypes(step, before), checkedTypes(step, after)];
  for (const [subject, type] of had) if (!same.fits(type, has.get(subject))) yield `${subject} was widened`;
}

function checkedTypes(step: Step, { workflow, declarations }: Definition): Map<string, Type | undefined> {
  const types = new Map<string, Type | undefined>();
  if (jumpOf(step) === 'newRun') types.set('the input', workflow.input);
  for (const { key } of assignmentsBy(step)) {
    const field = workflow.state.find(({ name }) => `state.${name.value}` === key.value);
    if (field) types.set(`the type of ${quote(key.value)}`, field.type);
  }
  const { activity, workflow: use } = referencesOf(step);
  if (activity) {
    types.set(`the input of activity ${quote(activity.value)}`, declarations.activities.get(activity.value)?.input);
  }
  const other = use && declarations.workflows.get(use.name.value);
  if (use?.starts) types.set(`the input of workflow ${quote(use.name.value)}`, other?.input);
  if (use?.event && other) {
    types.set(`the payload of event ${quote(use.event.value)}`, eventOf(other, use.event.value)?.payload);
  }
  return types;
}

/** The steps in which the run could have outlived this error. */
function stepsUnderCatch({ workflow }: Definition, error: string): Set<Step> {
  const catches = ({ catch: caught }: Boundary, name: string): boolean =>
    caught?.else !== undefined || caught?.byName.some((clause) => clause.name.value === name) === true;
  const steps = [...stepsOf(workflow)];
  const under = steps.flatMap((step) => {
    const isRetried =
      !countsAttempts(step) && step.retry?.some(({ only }) => only?.some(({ value }) => value === error));
    return catches(step, error) || isRetried ? [step, ...stepsIn(bodiesOf(step))] : [];
  });
  // The error of an undo is caught under another name, around its saga.
  const outlivesUndo = [workflow, ...steps].some((one) => catches(one, 'CompensationFailed'));
  const undos = outlivesUndo ? steps.map((step) => step.compensate?.steps ?? []) : [];
  return new Set([...under, ...stepsIn([...undos, catches(workflow, error) ? workflow.steps : []])]);
}

/** The edits that change what an error says. */
function* messages({ pairs, edit }: StepComparison): Generator<string> {
  const timesOut = (was: Boundary, is: Boundary): boolean => !was.onTimeout && differ(was.timeout, is.timeout, edit);
  if (timesOut(edit.before.workflow, edit.after.workflow)) yield 'the timeout of the workflow changed';
  for (const [was, is] of pairs) {
    if (timesOut(was, is)) yield `the timeout of ${nameOf(was)} changed`;
    if (differ(reasonOf(was), reasonOf(is), edit)) yield `the wording of ${nameOf(was)} changed`;
    const has = winnersOf(is);
    const isRenamed = was.as && winnersOf(was).some((name, index) => name !== has[index]);
    if (isRenamed) yield `a branch of ${nameOf(was)} was renamed`;
  }
  for (const { value } of edit.variables.renamed) yield `the variable ${quote(value)} was renamed`;
}

/** The names of the branches, if the first to end wins. */
function winnersOf(step: Step): string[] {
  const { flow } = kindOf(step);
  return flow.is === 'branches' && flow.endsWith === 'first' ? flow.branches(step).map(({ name }) => name.value) : [];
}

function differ(was: Value | undefined, is: Value | undefined, { reader }: Edit): boolean {
  return (was && reader.meaningOf(was)) !== (is && reader.meaningOf(is));
}
