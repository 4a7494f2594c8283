import type { Fiber, Undo } from './fiber.js';

/** One execution of a step. */
export interface Visit {
  readonly key: string;
  /** By step, how many undos have been armed after it, and still are. */
  armed?: Map<string, number>;
  /** When `state` was first assigned to after it. From then on, any branch may depend on it. */
  assignedAt?: number;
}

/** By step, its latest execution that came before some point. What other branches did meanwhile did not. */
export type Past = ReadonlyMap<string, Visit>;

/** A point in one branch. */
export interface Mark {
  readonly past: Past;
  readonly time: number;
}

interface Branch {
  past: Map<string, Visit>;
  /** Somebody holds `past`, so it is copied before it changes. */
  isShared: boolean;
  /** What its branches have done, which it will have seen once it goes on. */
  below?: Map<string, Visit> | undefined;
}

/** Tells which steps came after which, for `retry({ from })`. Only a workflow that can be held keeps one. */
export class Trail {
  private readonly branches = new WeakMap<Fiber, Branch>();
  /** By step, how many of its undos are armed, and when the last was. */
  private readonly armed = new Map<string, { readonly count: number; readonly time: number }>();
  private time = 0;

  /** Gives the step's execution, which all attempts of a retried block share. */
  enter(fiber: Fiber, step: string, key: string): Visit {
    const branch = this.resumed(fiber);
    const known = branch.past.get(step);
    if (known && (key === known.key || key.startsWith(`${known.key}@`))) return known;
    const visit = { key };
    own(branch).set(step, visit);
    for (let { owner } = fiber.parent; owner; owner = owner.parent.owner) {
      const above = this.branchOf(owner);
      above.below = (above.below ?? new Map()).set(step, visit);
    }
    return visit;
  }

  /** The fiber must not be waiting for branches. */
  mark(fiber: Fiber): Mark {
    const branch = this.resumed(fiber);
    branch.isShared = true;
    return { past: branch.past, time: ++this.time };
  }

  noteAssigned(fiber: Fiber): void {
    for (const visit of this.resumed(fiber).past.values()) visit.assignedAt ??= ++this.time;
  }

  /** For any fiber: the step's latest execution before it or in its branches. */
  latest(fiber: Fiber, step: string): Visit | undefined {
    const { past, below } = this.branchOf(fiber);
    return below?.get(step) ?? past.get(step);
  }

  /** Counts an undo as armed, with 1, or as armed no more, with -1. */
  count({ step, mark }: Undo, change: number): void {
    if (!mark) return;
    const { count = 0, time = 0 } = this.armed.get(step) ?? {};
    this.armed.set(step, { count: count + change, time: Math.max(time, mark.time) });
    for (const visit of mark.past.values()) {
      visit.armed ??= new Map();
      visit.armed.set(step, (visit.armed.get(step) ?? 0) + change);
    }
  }

  /** The steps whose armed undos may depend on this one, in the order in which they were first armed. */
  undosAfter({ armed, assignedAt = Number.POSITIVE_INFINITY }: Visit): string[] {
    const isAfter = (step: string, time: number): boolean => time > assignedAt || (armed?.get(step) ?? 0) > 0;
    return [...this.armed].flatMap(([step, { count, time }]) => (count > 0 && isAfter(step, time) ? step : []));
  }

  private resumed(fiber: Fiber): Branch {
    const branch = this.branchOf(fiber);
    if (branch.below) for (const [step, visit] of branch.below) own(branch).set(step, visit);
    branch.below = undefined;
    return branch;
  }

  private branchOf(fiber: Fiber): Branch {
    let branch = this.branches.get(fiber);
    if (!branch) {
      const above = fiber.parent.owner && this.branchOf(fiber.parent.owner);
      if (above) above.isShared = true;
      branch = { past: above?.past ?? new Map(), isShared: true };
      this.branches.set(fiber, branch);
    }
    return branch;
  }
}

function own(branch: Branch): Map<string, Visit> {
  if (branch.isShared) branch.past = new Map(branch.past);
  branch.isShared = false;
  return branch.past;
}
