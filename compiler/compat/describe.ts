import { quote } from '../../runtime/data/words.js';
import type { Step } from '../model/step.js';
import { listsOf, stepsIn } from '../model/walk.js';
import { assignmentsBy, declarationsBy } from '../steps/lookup.js';
import { labelOf } from './align.js';

/** As a message names it: `step "pay"`. */
export function nameOf(step: Step): string {
  return `step ${quote(step.id)}`;
}

/** Its name, and enough more to find a step that came or went. */
export function describe(step: Step): string {
  const entries = [...declarationsBy(step), ...assignmentsBy(step)];
  if (entries.length > 0) return `${nameOf(step)} (of ${entries.map((entry) => quote(entry.key.value)).join(', ')})`;
  const isNamedOtherwise = step.writtenId && labelOf(step) !== step.kind;
  return `${nameOf(step)}${isNamedOtherwise ? ` (${labelOf(step)})` : contents(listsOf(step).flat())}`;
}

/** Names a step of a block, since the block's own id is often only its kind. */
export function contents(steps: readonly Step[]): string {
  const inner = [...stepsIn([steps])].find((step) => step.writtenId || labelOf(step) !== step.kind);
  return inner ? ` (with ${quote(inner.id)} in it)` : '';
}
