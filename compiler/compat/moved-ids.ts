import { quote } from '../../runtime/data/words.js';
import { isRemark } from '../model/remarks.js';
import type { Step } from '../model/step.js';
import { kindOf } from '../steps/lookup.js';
import type { Change } from './change.js';
import type { StepComparison } from './compare-steps.js';
import { nameOf } from './describe.js';
import type { Edit } from './edit.js';
import { draws } from './effects.js';
import { rootsOf } from './syntax.js';

/** The steps that history or an expression knows by an id that they no longer have. */
export function movedIds({ pairs, edit }: StepComparison): Change[] {
  return [...pairs]
    .filter(([was, is]) => was.id !== is.id && (isIdObserved(was, edit) || isIdObserved(is, edit)))
    .map(([was, is]) => ({
      text: `the id of ${nameOf(was)} became ${quote(is.id)}`,
      span: is.writtenId?.span ?? is.span,
      remedy: (was.writtenId ?? is.writtenId) ? 'written-id' : 'default-id',
    }));
}

export function isIdObserved(step: Step, edit: Edit): boolean {
  if (kindOf(step).flow.is === 'remark') return !isRemark(step) || rootsOf(step.guard).some(draws);
  if (step.kind !== 'if' || (step.timeout ?? step.deadline ?? step.retry ?? step.compensate)) return true;
  return (
    rootsOf(step.condition).some(draws) || (edit.observed.errorField('step') && edit.canThrowOrDraw(step.condition))
  );
}
