import { isRemark } from '../model/remarks.js';
import type { Step } from '../model/step.js';
import type { Expression, Value } from '../model/value.js';
import { expressionsIn, stepsOf } from '../model/walk.js';
import type { Editable } from '../steps/definition.js';
import { fieldAt, fieldsOf, reasonOf, valuesAt } from '../steps/lookup.js';
import { mayRaiseAgain } from './fail-message.js';
import { type Parts, partsOfBody, partsOfStep, valuesIn } from './parts.js';
import { namesPatch } from './syntax.js';
import type { Definition } from './uses.js';

const editableModifiers = new Set(['stage', 'timeout', 'retry']);

/** Whether replay takes from history all that the value under `key` decided. With no step, it is the workflow's key. */
export function isEditable(key: string, step: Step | undefined, definition: Definition): boolean {
  const field = step && fieldAt(step, key);
  if (!field) return editableModifiers.has(key);
  const raisesAgain = (value: Value): boolean => value === reasonOf(step) && mayRaiseAgain(value, definition);
  return field.editable !== undefined && !valuesAt(step, field).some(raisesAgain);
}

/** The step's own values that may be edited, and of which `isWanted` holds, by key. */
export function editableValuesOf(
  step: Step,
  isWanted: (editable: Editable) => boolean | undefined,
): Record<string, Value | undefined> {
  const fields = fieldsOf(step).filter(({ editable }) => editable && isWanted(editable));
  return Object.fromEntries(fields.map((field) => [field.key, valuesAt(step, field)[0]]));
}

/** The expressions that replay evaluates to find its way. */
export function fixedExpressionsOf(definition: Definition): Expression[] {
  const { workflow } = definition;
  const fixedIn = (parts: Parts, step?: Step): Value[] =>
    Object.entries(parts).flatMap(([key, part]) => {
      const isFree = (step && isRemark(step)) || isEditable(key, step, definition);
      return valuesIn({ part }).filter((value) => !isFree || namesPatch(value));
    });
  return [
    ...workflow.state.map((field) => field.initial),
    ...fixedIn(partsOfBody(workflow)),
    ...[...stepsOf(workflow)].flatMap((step) => fixedIn(partsOfStep(step), step)),
  ].flatMap(expressionsIn);
}
