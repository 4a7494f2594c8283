import { isNativeForEach, isSequential } from '../emit/steps/loops.js';
import type { Step } from '../model/step.js';
import { bodiesOf, listsOf, stepsIn, topListsOf } from '../model/walk.js';
import type { Change } from './change.js';
import type { StepComparison } from './compare-steps.js';
import { nameOf } from './describe.js';

type Lists = readonly (readonly Step[])[];

/** A `waitUntil` is tried whenever a branch ends, so even a branch that does nothing can let it see another moment. */
export function schedulingChanges(comparison: StepComparison): Change[] {
  const watched = new Set(besideWaitUntil(topListsOf(comparison.edit.before.workflow), false));
  /** For each branch, whether it does anything. */
  const shapeOf = (step: Step): string => String(bodiesOf(step).map((list) => comparison.effective(list).length > 0));
  const busy = (step: Step): number => bodiesOf(step).filter((list) => comparison.effective(list).length > 0).length;

  return [...comparison.pairs].flatMap(([was, is]): Change[] => {
    const moments = 'which changes when a "waitUntil" is tried';
    if (was.kind === 'forEach' && is.kind === 'forEach') {
      if (!watched.has(was) || isNativeForEach(was) === isNativeForEach(is)) return [];
      const text = `the iterations of ${nameOf(was)} ${isNativeForEach(was) ? 'now' : 'no longer'} run as branches`;
      return [{ text: `${text}, ${moments}`, span: is.span, remedy: 'other-step' }];
    }
    // Where a branch with steps came or went, that is reported.
    if (was.kind !== 'parallel' || busy(was) !== busy(is) || shapeOf(was) === shapeOf(is)) return [];
    if (!watched.has(was) && !holdsWaitUntil(bodiesOf(was))) return [];
    return [{ text: `a branch of ${nameOf(was)} came or went, ${moments}`, span: is.span, remedy: 'other-step' }];
  });
}

/** The steps that may run while another branch stands at a `waitUntil`. */
function* besideWaitUntil(lists: Lists, isBeside: boolean): Generator<Step> {
  for (const step of lists.flat()) {
    if (isBeside) yield step;
    const bodies = bodiesOf(step);
    for (const list of listsOf(step)) {
      const others = bodies.includes(list) ? runningBeside(step, list) : [];
      yield* besideWaitUntil([list], isBeside || holdsWaitUntil(others));
    }
  }
}

function runningBeside(step: Step, body: readonly Step[]): Lists {
  if (step.kind === 'forEach') return isSequential(step) ? [] : [body];
  return step.kind === 'parallel' || step.kind === 'race' ? bodiesOf(step).filter((list) => list !== body) : [];
}

function holdsWaitUntil(lists: Lists): boolean {
  return [...stepsIn(lists)].some((step) => step.kind === 'waitUntil');
}
