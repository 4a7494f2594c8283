import { isRemark } from '../model/remarks.js';
import type { Step } from '../model/step.js';
import type { Expression, Value } from '../model/value.js';
import { expressionsIn, stepsOf } from '../model/walk.js';
import { mayRaiseAgain } from './fail-message.js';
import { type Parts, partsOfBody, partsOfStep, valuesIn } from './parts.js';
import { namesPatch } from './syntax.js';
import type { Definition } from './uses.js';

const editableKeys = new Set(['stage', 'log', 'sleep', 'timeout', 'attemptTimeout', 'retry', 'instanceId']);

/** Whether replay takes from history all that the value under `key` decided. With no step, it is the workflow's key. */
export function isEditable(key: string, step: Step | undefined, definition: Definition): boolean {
  if (key === 'with') return step?.kind === 'call';
  if (key === 'fail') return step?.kind === 'fail' && !mayRaiseAgain(step.message, definition);
  return editableKeys.has(key);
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
