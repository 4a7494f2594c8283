import { syntaxOf } from '../emit/expressions/syntax.js';
import type { Workflow } from '../model/project.js';
import type { Token } from '../model/source.js';
import type { Expression, Value } from '../model/value.js';
import { stepsOf } from '../model/walk.js';
import { reasonOf } from '../steps/lookup.js';
import { fixedExpressionsOf } from './editable.js';
import { pathsFrom } from './syntax.js';
import type { Definition } from './uses.js';
import type { Variables } from './variables.js';

/** What the expressions that replay evaluates could notice. */
export interface Observed {
  readonly keyOrder: boolean;
  /** `state` is read other than by the name of a field. */
  readonly wholeState: boolean;
  readonly stateFields: ReadonlySet<string>;
  readonly variables: ReadonlySet<Token>;
  /** Whether that field of a caught error may be read. */
  errorField(field: 'message' | 'step' | 'data'): boolean;
}

export function observedBy(definition: Definition, variables: Variables): Observed {
  const fixed = fixedExpressionsOf(definition);
  const state = pathsFrom('state', fixed);
  return {
    keyOrder: fixed.some(({ code }) => /\b(Object|stringify)\b/.test(code)),
    wholeState: state.some((path) => path.length === 0),
    stateFields: new Set(state.flatMap((path) => path.slice(0, 1))),
    variables: new Set(
      fixed.flatMap((one) => [...syntaxOf(one).free].flatMap(({ text }) => variables.find(text, one) ?? [])),
    ),
    errorField: errorFieldsReadBy(fixed, definition.workflow),
  };
}

export function errorFieldsReadBy(expressions: readonly Expression[], workflow: Workflow): Observed['errorField'] {
  const steps = [...stepsOf(workflow)];
  // To raise an error again is not to look at it.
  const rethrown = new Set<Value>(steps.flatMap((step) => reasonOf(step) ?? []));
  const looking = expressions.filter((one) => !(rethrown.has(one) && one.code.trim() === 'error'));
  const errors = pathsFrom('error', looking);
  // The data of `CompensationFailed` holds other errors.
  const hasUndos = steps.some((step) => step.compensate);
  const readsInnerError = errors.some(([first, second]) => first === 'data' && /^(error|undos)?$/.test(second ?? ''));
  return (field) => errors.some(([first = field]) => first === field) || (hasUndos && readsInnerError);
}
