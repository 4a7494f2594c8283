import type { Job } from './calls.js';
import type { LocalWorker } from './local-worker.js';
import type { Batch } from './run-tick.js';
import type { Setbacks } from './setbacks.js';

export interface Submission {
  readonly job: Job;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** The work of one tick. */
export interface Round extends Batch {
  readonly submissions: readonly Submission[];
  mayRun(id: string): boolean;
}

const jobsPerTick = 1000;
const visitsPerTick = 1000;

/** What waits for a tick, and which of it goes into the next. */
export class Agenda {
  /** Those before `next` have been taken. */
  private submissions: Submission[] = [];
  private next = 0;
  private suspects: Submission[] = [];
  private readonly visits = new Set<string>();

  constructor(
    private readonly workers: ReadonlySet<LocalWorker>,
    private readonly setbacks: Setbacks,
  ) {}

  submit(submission: Submission): void {
    this.submissions.push(submission);
  }

  visit(id: string): void {
    this.visits.add(id);
  }

  putBack(submissions: readonly Submission[]): void {
    this.submissions = submissions.concat(this.submissions.slice(this.next));
    this.next = 0;
  }

  /** For those of a tick that was refused: each gets one of its own, so that only the guilty one fails. */
  isolate(submissions: readonly Submission[]): void {
    this.suspects = this.suspects.concat(submissions);
  }

  nextRound(): Round | undefined {
    const { setbacks } = this;
    const suspect = this.suspects.shift();
    if (suspect) return roundOf([suspect], [], [], () => false);

    const mayRun = (id: string): boolean => !setbacks.isSetAside(id);
    const hasJobs = this.next < this.submissions.length;
    if (setbacks.isResting) return hasJobs ? roundOf(this.takeSubmissions(), [], [], mayRun) : undefined;
    const alone = setbacks.nextAlone(hasJobs || this.visits.size > 0);
    if (alone !== undefined) return roundOf([], [alone], [], mayRun);

    const workers = [...this.workers];
    const visits = this.takeVisits();
    const mayFreeSlots = visits.length > 0;
    for (const { activities } of workers) {
      if (!activities.takesMore || !(mayFreeSlots || activities.pool.canStartMore)) continue;
      for (const id of activities.pool.upNext()) visits.push(id);
    }
    const claimants = workers.filter((worker) => worker.lookout.wantsToClaim);
    const hasWork = hasJobs || visits.length + claimants.length > 0 || workers.some((worker) => worker.mustRenew);
    return hasWork ? roundOf(this.takeSubmissions(), visits, claimants, mayRun) : undefined;
  }

  private takeSubmissions(): Submission[] {
    const taken = this.submissions.slice(this.next, this.next + jobsPerTick);
    this.next += taken.length;
    if (this.next * 2 >= this.submissions.length) this.putBack([]);
    return taken;
  }

  private takeVisits(): string[] {
    const visits: string[] = [];
    for (const id of this.visits) {
      if (visits.length === visitsPerTick) break;
      this.visits.delete(id);
      if (!this.setbacks.isSetAside(id)) visits.push(id);
    }
    return visits;
  }
}

function roundOf(
  submissions: Submission[],
  visits: string[],
  claimants: LocalWorker[],
  mayRun: Round['mayRun'],
): Round {
  return { submissions, jobs: submissions.map(({ job }) => job), visits, claimants, mayRun };
}
