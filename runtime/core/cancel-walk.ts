import type { Fiber } from './fiber.js';

/** Cancels fibers and all their branches in document order, one at a time, so that a turn can pause among them. */
export class CancelWalk {
  /** Those that can unwind once the walk is over. */
  readonly woken: Fiber[] = [];
  private readonly levels: Iterator<Fiber>[];

  constructor(fibers: Iterable<Fiber>) {
    this.levels = [fibers[Symbol.iterator]()];
  }

  /** Gives false if none was left. */
  cancelNext(): boolean {
    for (let level = this.levels.at(-1); level; level = this.levels.at(-1)) {
      const next = level.next();
      if (next.done) {
        this.levels.pop();
        continue;
      }
      const branches = next.value.cancel(this.woken);
      if (branches) this.levels.push(branches[Symbol.iterator]());
      return true;
    }
    return false;
  }
}
