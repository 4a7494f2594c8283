import { defer } from './defer.js';

interface Start {
  readonly workflow: string;
  run?: string | undefined;
  answeredAt?: number;
}

/** Bounds a turn of the event loop in which the caller blocks, while others may give the id to a new instance. */
const freshMillis = 50;

/** The runs that starts were answered with, for a `result()` that follows at once and so need not ask which is meant. */
export class RecentStarts {
  /** Whether the latest starts were followed so. The run costs the server a read, which others are spared. */
  areAwaited = true;
  private readonly starts = new Map<string, Start>();
  private answered: [id: string, start: Start][] = [];
  private wasTaken = false;

  async track(id: string, workflow: string, answer: Promise<{ run?: string | undefined }>): Promise<void> {
    const start: Start = { workflow };
    this.starts.set(id, start);
    try {
      start.run = (await answer).run;
      start.answeredAt = performance.now();
    } finally {
      if (this.answered.push([id, start]) === 1) defer(() => this.expire());
    }
  }

  /** For a later call that may free the id or give it to another instance. */
  forget(id: string): void {
    this.starts.delete(id);
  }

  runOf(id: string, workflow: string | undefined): string | undefined {
    const start = this.starts.get(id);
    if (start?.answeredAt === undefined || start.workflow !== workflow) return undefined;
    this.areAwaited = this.wasTaken = true;
    return performance.now() < start.answeredAt + freshMillis ? start.run : undefined;
  }

  private expire(): void {
    for (const [id, start] of this.answered) if (this.starts.get(id) === start) this.starts.delete(id);
    this.answered = [];
    this.areAwaited = this.wasTaken;
    this.wasTaken = false;
  }
}
