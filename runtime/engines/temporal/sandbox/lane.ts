import { CancellationScope, isCancellation } from '@temporalio/workflow';

/** The SDK takes a stack trace for every promise, and a workflow task has ten seconds and 4 MB. */
const mostPerTask = 200;

export interface Job {
  /** Gives `false` if it has been issued already. */
  withdraw(): boolean;
  cancel(): void;
}

/** Commands of one kind. They are issued in order, some with each workflow task, and wait at no cost until then. */
export class Lane {
  private readonly waiting = new Set<() => void>();
  private pending = 0;

  constructor(
    private readonly mostPending: number,
    private readonly wake: () => void,
  ) {}

  /** Whether another workflow task would issue more. */
  get isBehind(): boolean {
    return this.waiting.size > 0 && this.pending < this.mostPending;
  }

  add<Result>(command: () => Promise<Result>, done: (result: Result) => void): Job {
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
    this.waiting.add(issue);
    const withdraw = (): boolean => this.waiting.delete(issue);
    return { withdraw, cancel: () => withdraw() || scope?.cancel() };
  }

  flush(): void {
    let room = Math.min(mostPerTask, this.mostPending - this.pending);
    for (const issue of this.waiting) {
      if (room-- <= 0) return;
      this.waiting.delete(issue);
      issue();
    }
  }
}
