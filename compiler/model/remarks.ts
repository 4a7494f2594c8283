import { kindOf } from '../steps/lookup.js';
import type { Step } from './step.js';
import { bodiesOf } from './walk.js';

/** A `log`, a `stage`, or an `if` of nothing else. It only tells people something, so it can raise no error. */
export function isRemark(step: Step): boolean {
  if (kindOf(step).flow.is !== 'remark' && step.kind !== 'if') return false;
  return !isWrapped(step) && bodiesOf(step).every((steps) => steps.every(isRemark));
}

/** Whether it has a modifier that does more than skip, label or name it. */
export function isWrapped(step: Step): boolean {
  return Boolean(step.retry ?? step.compensate ?? step.timeout ?? step.deadline ?? step.catch ?? step.finally);
}

/** An `if` leaves that to its steps, as a guard does, so that it ends the same whatever patches or logs it gains. */
export function noticesCancellation(step: Step): boolean {
  if (step.kind !== 'if') return !isRemark(step);
  return Boolean(step.compensate ?? step.timeout ?? step.deadline ?? step.finally);
}
