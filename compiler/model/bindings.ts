import { declarationsBy, isBlock } from '../steps/lookup.js';
import type { Token } from './source.js';
import type { Step } from './step.js';
import { bodiesOf } from './walk.js';

/** The names that are visible after a step: those of its `let`, its blocks and its `as`. */
export function namesBoundBy(step: Step): Token[] {
  return [...namesFromInside(step), ...(step.as ? [step.as] : [])];
}

function namesFromInside(step: Step): Token[] {
  return isBlock(step) ? bodiesOf(step).flat().flatMap(namesBoundBy) : declarationsBy(step).map(({ key }) => key);
}
