import { exitsOfStep } from '../../check/flow.js';
import type { Boundary, Retry, Step } from '../../model/step.js';
import type { Value } from '../../model/value.js';
import { bodiesOf, expressionsIn } from '../../model/walk.js';
import { assignmentsBy, ownValuesOf, waitOf } from '../../steps/lookup.js';
import { keyOf, referencesIn, targetOf } from '../expressions/references.js';

/** What some steps or values do to the names around them. The sets hold keys of references. */
export interface Usage {
  readonly reads: ReadonlySet<string>;
  readonly assigns: ReadonlySet<string>;
  /** Handlers and other branches may run meanwhile. */
  readonly waits: boolean;
}

export const waiting: Usage = { reads: new Set(), assigns: new Set(), waits: true };

export function combine(...usages: readonly (Usage | false | undefined)[]): Usage {
  return combineAll(usages.filter((usage) => !!usage));
}

export function combineAll(usages: readonly Usage[]): Usage {
  const [only] = usages;
  if (only && usages.length === 1) return only;
  return {
    reads: new Set(usages.flatMap((usage) => [...usage.reads])),
    assigns: new Set(usages.flatMap((usage) => [...usage.assigns])),
    waits: usages.some((usage) => usage.waits),
  };
}

export function usageOfValues(...values: readonly (Value | undefined)[]): Usage {
  const references = values.flatMap((value) => (value ? expressionsIn(value) : [])).flatMap(referencesIn);
  return { reads: new Set(references.map(keyOf)), assigns: new Set(), waits: false };
}

/** The steps up to the first that cannot be passed. No code is written for the rest. */
export function reachable(steps: readonly Step[]): readonly Step[] {
  const last = steps.findIndex((step) => !exitsOfStep(step).end);
  return last < 0 ? steps : steps.slice(0, last + 1);
}

export function usageOfSteps(...lists: readonly (readonly Step[] | undefined)[]): Usage {
  return combineAll(lists.flatMap((steps) => reachable(steps ?? [])).map(usageOfStep));
}

const usages = new WeakMap<Step, Usage>();

export function usageOfStep(step: Step): Usage {
  const usage =
    usages.get(step) ??
    combine(
      usageOfKind(step),
      usageOfValues(...modifierValuesOf(step)),
      usageOfSteps(step.compensate?.steps, ...listsOfBoundary(step)),
      (step.retry || step.timeout || step.deadline) && waiting,
    );
  usages.set(step, usage);
  return usage;
}

/** The step without its modifiers. */
export function usageOfKind(step: Step): Usage {
  const assigns = new Set(assignmentsBy(step).map((entry) => keyOf(targetOf(entry.key.value))));
  const own = { ...usageOfValues(...ownValuesOf(step)), assigns, waits: waitOf(step) !== undefined };
  const bodies = bodiesOf(step);
  return bodies.length > 0 ? combine(own, usageOfSteps(...bodies)) : own;
}

/** The values of one step, without those of the steps inside it. */
export function valuesOf(step: Step): Value[] {
  return [...ownValuesOf(step), ...modifierValuesOf(step)].filter((value) => value !== undefined);
}

export function valuesOfRetry(retry: Retry | undefined): (Value | undefined)[] {
  return (
    retry?.flatMap(({ attempts, delay, backoff, maxDelay, jitter }) => [attempts, delay, backoff, maxDelay, jitter]) ??
    []
  );
}

export function listsOfCatch({ catch: caught }: Boundary): (readonly Step[] | undefined)[] {
  return [...(caught?.byName.map((branch) => branch.steps) ?? []), caught?.else];
}

function listsOfBoundary(boundary: Boundary): (readonly Step[] | undefined)[] {
  return [boundary.onTimeout, ...listsOfCatch(boundary), boundary.finally];
}

function modifierValuesOf(step: Step): (Value | undefined)[] {
  return [step.guard, step.stage, step.timeout, step.deadline, ...valuesOfRetry(step.retry)];
}
