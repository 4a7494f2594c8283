import type { Token } from './source.js';
import type { Step } from './step.js';

/** The names that are visible after a step: those of its `let`, its blocks and its `as`. */
export function namesBoundBy(step: Step): Token[] {
  return [...namesFromInside(step), ...(step.as ? [step.as] : [])];
}

function namesFromInside(step: Step): Token[] {
  switch (step.kind) {
    case 'let':
      return step.entries.map((entry) => entry.key);
    case 'do':
    case 'saga':
      return step.body.flatMap(namesBoundBy);
    case 'parallel':
      return step.branches.flatMap((branch) => branch.steps.flatMap(namesBoundBy));
    default:
      return [];
  }
}
