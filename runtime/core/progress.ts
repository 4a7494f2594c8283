import type { Progress } from '../data/status.js';

type Mark = 'reached' | 'failed' | 'cancelled' | 'undone';

/** Keeps a run's `Progress`, whose size depends on the definition and not on the history. */
export class ProgressTracker {
  private readonly marks = new Map<string, Mark>();
  private latest: Progress | undefined;

  /** The workflow's own modifiers and its `state` belong to no step. */
  mark(step: string, mark: Mark): void {
    if (step === '' || this.marks.get(step) === mark) return;
    this.marks.set(step, mark);
    this.latest = undefined;
  }

  /** The same object for as long as nothing changes. */
  read(): Progress {
    if (this.latest) return this.latest;
    const steps: Record<Mark, string[]> = { reached: [], failed: [], cancelled: [], undone: [] };
    for (const [step, mark] of this.marks) {
      steps.reached.push(step);
      if (mark !== 'reached') steps[mark].push(step);
    }
    const { reached, failed, undone, cancelled } = steps;
    this.latest = cancelled.length > 0 ? { reached, failed, undone, cancelled } : { reached, failed, undone };
    return this.latest;
  }
}
