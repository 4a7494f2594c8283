import { type Problem, problem } from '../diagnostics/index.js';
import { syntaxOf } from '../emit/expressions/syntax.js';
import type { Workflow } from '../model/project.js';
import type { Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import { bodiesOf, expressionsIn, stepsOf } from '../model/walk.js';
import { rangeOf, spanIn } from '../parse/expression.js';
import { iterationOf, kindOf, loopConditionOf } from '../steps/lookup.js';
import { valuesOfSteps } from './parts.js';
import { patchNameOf } from './syntax.js';

/** Warns once of each patch that is asked again and again, where an author may expect the answer to change. */
export function repeatedPatches(workflow: Workflow): Problem[] {
  const places = [
    ...[...stepsOf(workflow)].map((step) => ({ within: 'loop' as const, values: repeatedBy(step) })),
    ...workflow.handlers.map(({ steps }) => ({ within: 'handler' as const, values: valuesOfSteps(steps) })),
  ];
  const warnings = new Map<string, Problem>();
  for (const { within, values } of places) {
    for (const expression of values.flatMap(expressionsIn).filter(({ code }) => code.includes('patched'))) {
      for (const node of syntaxOf(expression).nodes) {
        const patch = patchNameOf(node);
        if (patch === undefined || warnings.has(patch)) continue;
        warnings.set(patch, problem('patched-in-loop', spanIn(expression, rangeOf(node)), { patch, within }));
      }
    }
  }
  return [...warnings.values()];
}

function repeatedBy(step: Step): Value[] {
  if (kindOf(step).flow.is !== 'loop') return [];
  const values = [loopConditionOf(step), ...valuesOfSteps(bodiesOf(step).flat()), iterationOf(step)?.result];
  return values.filter((value) => value !== undefined);
}
