import type { IdsHeld } from '../../stores/outbox.js';
import type { Submission } from '../batch/work-queue.js';

/** The jobs that wait, outside every batch, for a caller's open transaction to let go of an id. */
export class Parking {
  private readonly waiting = new Map<string, Submission[]>();

  constructor(private readonly resume: (submissions: readonly Submission[]) => void) {}

  /** For a batch that failed. Gives the jobs that are not to blame, as far as it can tell. */
  take(submissions: readonly Submission[], error: IdsHeld, isAlone: boolean): Submission[] {
    const ids = new Set(error.ids);
    return submissions.filter((submission) => {
      const { job, reject } = submission;
      const id = job.id !== undefined && ids.has(job.id) ? job.id : isAlone ? error.ids[0] : undefined;
      if (id === undefined) return true;
      if (job.neverWaits) reject(error);
      else if (!this.waiting.get(id)?.push(submission)) this.wait(id, [submission], error);
      return false;
    });
  }

  /** Gives the jobs that would not overtake one that waits. */
  admit(submissions: readonly Submission[]): readonly Submission[] {
    if (this.waiting.size === 0) return submissions;
    return submissions.filter((submission) => {
      const { id, neverWaits } = submission.job;
      return id === undefined || neverWaits || !this.waiting.get(id)?.push(submission);
    });
  }

  private wait(id: string, submissions: Submission[], { whenFree }: IdsHeld): void {
    this.waiting.set(id, submissions);
    whenFree(id).then(
      () => {
        this.waiting.delete(id);
        this.resume(submissions);
      },
      (error) => {
        this.waiting.delete(id);
        for (const { reject } of submissions) reject(error);
      },
    );
  }
}
