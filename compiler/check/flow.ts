import type { Boundary, Step } from '../model/step.js';
import type { Value } from '../model/value.js';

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
  switch (step.kind) {
    case 'return':
    case 'fail':
    case 'continueAsNew':
    case 'continue':
      return never;
    case 'break':
      return { end: false, break: true };
    case 'if':
      return either([exitsOfList(step.body), exitsOfList(step.else ?? [])]);
    case 'switch':
      return either([...step.cases.map(({ steps }) => steps), ...(step.else ? [step.else] : [])].map(exitsOfList));
    case 'while':
      return isAlwaysTrue(step.condition) && !exitsOfList(step.body).break ? never : ends;
    case 'race':
      return either(step.branches.map(({ steps }) => exitsOfList(steps)));
    case 'parallel': {
      const branches = step.branches.map(({ steps }) => exitsOfList(steps));
      return { end: branches.every((exits) => exits.end), break: either(branches).break };
    }
    case 'do':
    case 'saga':
      return exitsOfList(step.body);
    default:
      return ends;
  }
}

function either(options: readonly Exits[]): Exits {
  return { end: options.some((exits) => exits.end), break: options.some((exits) => exits.break) };
}
