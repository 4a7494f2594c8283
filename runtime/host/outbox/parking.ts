import { type IdsHeld, outboxOf } from '../../stores/outbox.js';
import type { Store } from '../../stores/store.js';
import type { Batch } from '../batch/batch.js';
import type { Round, Submission } from '../batch/work-queue.js';

/** The jobs that wait, outside every batch, for a caller's open transaction to let go of an id. */
export class Parking {
  private readonly waiting = new Map<string, Submission[]>();
  /** Jobs for held ids, which may or may not have to wait. They get a batch of their own, whose failure costs others nothing. */
  private suspects: Submission[] = [];

  constructor(
    private readonly store: Store,
    private readonly resume: (submissions: readonly Submission[]) => void,
  ) {}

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

  /** The instances whose turns in a batch that failed have started children with these ids. */
  parentsOf({ ids }: IdsHeld, batch: Batch | undefined): string[] {
    const parents = new Set<string>();
    for (const id of ids) {
      for (let child = batch?.get(id); child && !child.before && child.row.parentId !== null; ) {
        if (parents.has(child.row.parentId)) break;
        parents.add(child.row.parentId);
        child = batch?.get(child.row.parentId);
      }
    }
    return [...parents];
  }

  roundOfSuspects(): Round | undefined {
    if (this.suspects.length === 0) return undefined;
    const submissions = this.suspects.splice(0);
    return { mode: 'locking', submissions, visits: [], mayRun: () => false, mayClaim: false, isOnlyForJobs: true };
  }

  /** Takes out the suspects, and the jobs that would overtake one that waits. */
  async screen(round: Round): Promise<Round> {
    if (this.waiting.size === 0) return round;
    const admitted = this.admit(round.submissions);
    const tables = await outboxOf(this.store)?.open();
    const held = new Set<string | undefined>(await tables?.held(admitted.flatMap(({ job }) => job.id ?? [])));
    this.suspects = admitted.filter(({ job }) => held.has(job.id));
    return { ...round, submissions: admitted.filter(({ job }) => !held.has(job.id)) };
  }

  private admit(submissions: readonly Submission[]): readonly Submission[] {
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
