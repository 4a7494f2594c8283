import { iteratesInBranches } from '../emit/steps/loops.js';
import { noticesCancellation } from '../model/remarks.js';
import type { Step } from '../model/step.js';
import { bodiesOf, listsOf, stepsIn, stepsOf, topListsOf } from '../model/walk.js';
import { isConcurrentLoop, joinOf, jumpOf, referencesOf, waitOf } from '../steps/lookup.js';
import type { Change } from './change.js';
import type { StepComparison } from './compare-steps.js';
import { nameOf } from './describe.js';

type Lists = readonly (readonly Step[])[];

/**
 * Even a branch that does nothing can be noticed. A `waitUntil` is tried whenever a branch ends, and a jump that has
 * cancelled other branches goes on though an error in a `finally` takes its place and is caught.
 */
export function schedulingChanges(comparison: StepComparison): Change[] {
  const watched = new Set(besideWaitUntil(topListsOf(comparison.edit.before.workflow), false));
  const isBusy = (list: readonly Step[]): boolean => comparison.effective(list).length > 0;
  const canLoseJump = (lists: Lists): boolean => {
    const steps = [...stepsIn(lists)];
    const cleansUpAfterJump = (step: Step): boolean =>
      isBusy(step.finally ?? []) && [...stepsIn([[step]])].some(jumpOf);
    return steps.some(cleansUpAfterJump) && steps.some((step) => step.catch ?? step.retry);
  };

  return [...comparison.pairs].flatMap(([was, is]): Change[] => {
    const [had, has] = [bodiesOf(was), bodiesOf(is)];
    const change = (what: string, isWatched: boolean, startsOrStopsBranching: boolean): Change[] => {
      if (!isWatched && !(startsOrStopsBranching && canLoseJump(had))) return [];
      const effect = isWatched ? 'when a "waitUntil" is tried' : 'what follows an error in the "finally" of a jump';
      return [{ text: `${what}, which changes ${effect}`, span: is.span, remedy: 'other-step' }];
    };
    if (iteratesInBranches(was) !== iteratesInBranches(is)) {
      const what = `the iterations of ${nameOf(was)} ${iteratesInBranches(is) ? 'now' : 'no longer'} run as branches`;
      return change(what, watched.has(was), true);
    }
    // Where a branch with steps came or went, that is reported.
    if (joinOf(was) !== 'all' || had.filter(isBusy).length !== has.filter(isBusy).length) return [];
    if (String(had.map(isBusy)) === String(has.map(isBusy))) return [];
    const isWatched = watched.has(was) || holdsWaitUntil(had);
    return change(`a branch of ${nameOf(was)} came or went`, isWatched, had.length === 1 || has.length === 1);
  });
}

/** A branch that is cancelled in a clean-up, or while its child or its request ends, runs on until a step notices. */
export function cancellationChanges({ pairs, edit }: StepComparison): Change[] {
  const { workflow } = edit.before;
  const outlasts = (step: Step): unknown => {
    const other = referencesOf(step).workflow;
    return step.finally ?? other?.child ?? (other?.awaitsReply && step.compensate);
  };
  if (![...stepsOf(workflow)].some(outlasts)) return [];
  return [...pairs]
    .filter(([was, is]) => noticesCancellation(was) !== noticesCancellation(is))
    .map(([was, is]) => ({
      text: `with its "finally" or "compensate" changed, ${nameOf(was)} ${noticesCancellation(is) ? 'now' : 'no longer'} stops a cancelled branch`,
      span: is.span,
      remedy: 'other-step',
    }));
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
  if (isConcurrentLoop(step)) return [body];
  return joinOf(step) ? bodiesOf(step).filter((list) => list !== body) : [];
}

function holdsWaitUntil(lists: Lists): boolean {
  return [...stepsIn(lists)].some((step) => waitOf(step) === 'condition');
}
