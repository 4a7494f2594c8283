import type { Step } from './step.js';
import { bodiesOf } from './walk.js';

/** A `log`, a `stage`, or an `if` of nothing else. It only tells people something, so it can raise no error. */
export function isRemark(step: Step): boolean {
  if (step.kind !== 'log' && step.kind !== 'stage' && step.kind !== 'if') return false;
  const modifier = step.retry ?? step.compensate ?? step.timeout ?? step.deadline ?? step.catch ?? step.finally;
  return modifier === undefined && bodiesOf(step).every((steps) => steps.every(isRemark));
}
