import type { Fiber, Undo } from './fiber.js';

/** One execution of a step. */
export interface Visit {
  readonly key: string;
  /** By step, how many undos have been armed after it, and still are. */
  armed?: Map<string, number>;
}

/** By step, its latest execution that came before some point. What other branches did meanwhile did not. */
export type Past = ReadonlyMap<string, Visit>;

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
  pastOf(fiber: Fiber): Past {
    const branch = this.resumed(fiber);
    branch.isShared = true;
    return branch.past;
  }

  /** For any fiber: the step's latest execution before it or in its branches. */
  latest(fiber: Fiber, step: string): Visit | undefined {
    const { past, below } = this.branchOf(fiber);
    return below?.get(step) ?? past.get(step);
  }

  /** Counts an undo as armed, with 1, or as armed no more, with -1. */
  count({ step, past }: Undo, change: number): void {
    for (const visit of past?.values() ?? []) {
      visit.armed ??= new Map();
      visit.armed.set(step, (visit.armed.get(step) ?? 0) + change);
    }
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
