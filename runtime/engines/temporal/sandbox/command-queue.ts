import { CancellationScope, isCancellation } from '@temporalio/workflow';
import type { TaskLoad } from './task-load.js';

/** A workflow task has ten seconds. One that is too much for a busy worker would be so at every try. */
const mostPerTask = 100;

export interface Job {
  /** Gives `false` if it has been issued already. */
  withdraw(): boolean;
  cancel(): void;
}

/** Commands of one kind. They are issued in order, some with each workflow task, and wait at no cost until then. */
export class CommandQueue {
  /** Each with the payload that it carries, if any. */
  private readonly waiting = new Map<() => void, unknown>();
  private pending = 0;

  constructor(
    private readonly mostPending: number,
    private readonly wake: () => void,
  ) {}

  /** Whether another workflow task would issue more. */
  get isBehind(): boolean {
    return this.waiting.size > 0 && this.pending < this.mostPending;
  }

  add<Result>(command: () => Promise<Result>, done: (result: Result) => void, payload?: unknown): Job {
    let scope: CancellationScope | undefined;
    const issue = (): void => {
      scope = new CancellationScope();
      this.pending++;
      scope.run(command).then(
        (result) => {
          this.pending--;
          done(result);
          this.wake();
        },
        (error) => {
          // Thrown from here it is no failure of the workflow: Temporal repeats the task until code comes that passes.
          if (!isCancellation(error)) throw new Error('A command to Temporal failed', { cause: error });
          this.pending--;
          if (this.isBehind) this.wake();
        },
      );
    };
    this.waiting.set(issue, payload);
    const withdraw = (): boolean => this.waiting.delete(issue);
    return { withdraw, cancel: () => withdraw() || scope?.cancel() };
  }

  flush(load: TaskLoad): void {
    let room = Math.min(mostPerTask, this.mostPending - this.pending);
    for (const [issue, payload] of this.waiting) {
      if (room-- <= 0 || (payload !== undefined && !load.takes(payload))) return;
      this.waiting.delete(issue);
      issue();
    }
  }
}
