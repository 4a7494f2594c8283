import type { Boundary, Step } from '../model/step.js';
import type { Value } from '../model/value.js';
import { bodiesOf } from '../model/walk.js';
import { kindOf } from '../steps/lookup.js';

/** The ways in which steps may be left, errors aside. */
export interface Exits {
  /** They can run to their end. */
  readonly end: boolean;
  /** They can `break` a loop around them. */
  readonly break: boolean;
}

const ends: Exits = { end: true, break: false };
const never: Exits = { end: false, break: false };
const known = new WeakMap<Step, Exits>();

/** Whether what follows the list can be reached. A `switch` with no `else` is taken to cover its type. */
export function canComplete(steps: readonly Step[]): boolean {
  return exitsOfList(steps).end;
}

/** Whether a step, or a workflow's body, can be passed because a `catch` or an `onTimeout` runs to its end. */
export function canRecover(boundary: Boundary): boolean {
  return recoveriesOf(boundary).some(canComplete);
}

export function recoveriesOf({ catch: caught, onTimeout }: Boundary): (readonly Step[])[] {
  const lists = [onTimeout, ...(caught?.byName.map((branch) => branch.steps) ?? []), caught?.else];
  return lists.filter((list) => list !== undefined);
}

export function isAlwaysTrue(condition: Value): boolean {
  if (condition.kind === 'literal') return condition.value === true;
  return condition.kind === 'expression' && condition.code.trim() === 'true';
}

export function exitsOfList(steps: readonly Step[]): Exits {
  let breaks = false;
  for (const step of steps) {
    const exits = exitsOfStep(step);
    breaks ||= exits.break;
    if (!exits.end) return { end: false, break: breaks };
  }
  return { end: true, break: breaks };
}

export function exitsOfStep(step: Step): Exits {
  let exits = known.get(step);
  if (!exits) {
    const bounded = exitsThrough(step, exitsOfKind(step));
    exits = step.guard ? either([bounded, ends]) : bounded;
    known.set(step, exits);
  }
  return exits;
}

/** The exits of something that has the exits `inner` without its `catch`, `onTimeout` and `finally`. */
function exitsThrough(boundary: Boundary, inner: Exits): Exits {
  if (boundary.finally && !canComplete(boundary.finally)) return never;
  return either([inner, ...recoveriesOf(boundary).map(exitsOfList)]);
}

function exitsOfKind(step: Step): Exits {
  const { flow } = kindOf(step);
  switch (flow.is) {
    case 'remark':
    case 'computation':
    case 'operation':
      return ends;
    case 'jump':
      return flow.to === 'afterLoop' ? { end: false, break: true } : never;
    case 'raise':
      return never;
    case 'sequence':
      return exitsOfList(bodiesOf(step).flat());
    case 'choice':
      return either(flow.paths(step).map(({ steps }) => exitsOfList(steps)));
    case 'loop': {
      const condition = flow.condition(step);
      return condition && isAlwaysTrue(condition) && !exitsOfList(bodiesOf(step).flat()).break ? never : ends;
    }
    case 'branches': {
      const branches = bodiesOf(step).map(exitsOfList);
      const any = either(branches);
      return flow.endsWith === 'first' ? any : { ...any, end: branches.every((exits) => exits.end) };
    }
  }
}

function either(options: readonly Exits[]): Exits {
  return { end: options.some((exits) => exits.end), break: options.some((exits) => exits.break) };
}
