import type { TransactionMode } from '../../stores/store.js';
import type { Backoff } from './backoff.js';
import type { Job } from './batch.js';
import type { Plan } from './participant.js';

export interface Waiter {
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

export interface Submission extends Waiter {
  readonly job: Job;
}

/** The work of one batch. */
export interface Round extends Plan {
  readonly mode: TransactionMode;
  readonly submissions: readonly Submission[];
  readonly visits: readonly string[];
  /** Who asked for the instance to be `alone`. */
  readonly waiter?: Waiter;
}

const jobsPerBatch = 1000;
const visitsPerBatch = 1000;

const nothing = { mode: 'optimistic', submissions: [], visits: [], mayClaim: false } as const;

/** What waits for a batch, and which of it goes into the next. */
export class WorkQueue {
  /** Those before `next` have been taken. */
  private submissions: Submission[] = [];
  private next = 0;
  private locking: Submission[] = [];
  private isolated: Submission[] = [];
  private readonly visits = new Set<string>();
  private readonly alone: { readonly id: string; readonly waiter: Waiter }[] = [];
  private mustLock = false;
  private wasLocking = false;

  constructor(private readonly backoff: Backoff) {}

  get visitCount(): number {
    return this.visits.size;
  }

  submit(submission: Submission): void {
    (submission.job.locks ? this.locking : this.submissions).push(submission);
  }

  visit(id: string): void {
    this.visits.add(id);
  }

  visitAlone(id: string, waiter: Waiter): void {
    this.alone.push({ id, waiter });
  }

  /** For those of a batch that lost a race. They are sure to get through under a lock. */
  retry(submissions: readonly Submission[], mustLock = true): void {
    this.locking = [...submissions.filter(({ job }) => job.locks), ...this.locking];
    this.submissions = [...submissions.filter(({ job }) => !job.locks), ...this.submissions.slice(this.next)];
    this.next = 0;
    this.mustLock ||= mustLock;
  }

  /** For those of a batch that was refused: each gets one of its own, so that only the guilty one fails. */
  isolate(submissions: readonly Submission[]): void {
    this.isolated = this.isolated.concat(submissions);
  }

  nextRound(workersHaveWork: boolean, mostStarts: number): Round | undefined {
    const round = this.choose(workersHaveWork, mostStarts);
    this.mustLock = false;
    this.wasLocking = round?.mode === 'locking';
    return round;
  }

  private choose(workersHaveWork: boolean, mostStarts: number): Round | undefined {
    const { backoff } = this;
    const isolated = this.isolated.shift();
    if (isolated) return { ...nothing, mode: 'locking', submissions: [isolated], mayRun: () => false };

    const mayRun = (id: string): boolean => !backoff.isSetAside(id);
    const hasJobs = this.next < this.submissions.length;
    const hasOtherWork = hasJobs || (!backoff.isResting && (workersHaveWork || this.visits.size > 0));
    const mayClaim = !backoff.isResting;
    // Jobs that lock take turns with the rest, since no instance has a turn in their batch.
    if (this.locking.length > 0 && !(this.wasLocking && hasOtherWork)) {
      return {
        ...nothing,
        mode: 'locking',
        submissions: this.locking.splice(0, jobsPerBatch),
        mayRun,
        isOnlyForJobs: true,
      };
    }
    if (!backoff.isResting && !this.mustLock) {
      const { id = backoff.nextAlone(hasOtherWork), waiter } = this.alone.shift() ?? {};
      if (id !== undefined) return { ...nothing, visits: [id], alone: id, waiter, mayRun: (other) => other === id };
    }
    if (!hasOtherWork) return this.mustLock && this.alone.length > 0 ? { ...nothing, mayRun } : undefined;
    const visits = backoff.isResting ? [] : this.takeVisits();
    const mode = this.mustLock ? 'locking' : 'optimistic';
    return { mode, submissions: this.takeSubmissions(mostStarts), visits, mayRun, mayClaim };
  }

  /** Starts wait for room only where no other call stands behind them, such as an event with a deadline to meet. */
  private takeSubmissions(mostStarts: number): Submission[] {
    const first = this.submissions.slice(this.next, this.next + jobsPerBatch);
    const mayWait = this.next + first.length === this.submissions.length && first.every(({ job }) => job.isStart);
    const taken = mayWait ? first.slice(0, mostStarts) : first;
    this.next += taken.length;
    if (this.next * 2 >= this.submissions.length) {
      this.submissions = this.submissions.slice(this.next);
      this.next = 0;
    }
    return taken;
  }

  private takeVisits(): string[] {
    const visits: string[] = [];
    for (const id of this.visits) {
      if (visits.length === visitsPerBatch) break;
      this.visits.delete(id);
      if (!this.backoff.isSetAside(id)) visits.push(id);
    }
    return visits;
  }
}
