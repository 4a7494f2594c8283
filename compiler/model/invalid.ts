import type { Span } from './source.js';
import type { Step } from './step.js';
import type { Type } from './type.js';
import type { Expression, Value } from './value.js';

// What stands in the model for a part whose mistake is reported, so that the rest can still be checked.

/** Has the type `any`, and is not a literal, which TypeScript would call always falsy or never nullish. */
export const anything = "(''.length as any)";

export function invalidValue(span: Span): Expression {
  return {
    kind: 'expression',
    code: anything,
    span,
    offsets: Array(anything.length + 1).fill(span.start),
    invalid: true,
  };
}

export function invalidType(span: Span): Type {
  return { kind: 'primitive', name: 'unknown', span, invalid: true };
}

export function invalidStep(span: Span): Step {
  return { kind: 'do', body: [], id: '', span, invalid: true };
}

export function isInvalid(value: Value): boolean {
  return value.kind === 'expression' && value.invalid === true;
}

/** Whether the list is nothing but a step that could not be read. */
export function isUnread([step, other]: readonly Step[]): boolean {
  return !other && step?.invalid === true && step.kind === 'do' && step.body.length === 0;
}
