import type { Progress } from '../data/status.js';

/** Keeps a run's `Progress`, whose size depends on the definition and not on the history. */
export class ProgressTracker {
  private readonly reached = new Set<string>();
  private readonly failed = new Set<string>();
  private readonly undone = new Set<string>();
  private latest: Progress | undefined;

  reach(step: string): void {
    if (this.reached.has(step) && !this.failed.delete(step)) return;
    this.reached.add(step);
    this.latest = undefined;
  }

  fail(step: string): void {
    this.failed.add(step);
    this.latest = undefined;
  }

  undo(step: string): void {
    this.undone.add(step);
    this.latest = undefined;
  }

  /** The same object for as long as nothing changes. */
  read(): Progress {
    this.latest ??= { reached: [...this.reached], failed: [...this.failed], undone: [...this.undone] };
    return this.latest;
  }
}
