import { AsyncResource } from 'node:async_hooks';
import { context, ROOT_CONTEXT } from '@opentelemetry/api';
import type { Changes } from '../stores/store.js';
import { StoreError } from '../stores/store-error.js';
import type { Job } from './calls.js';
import type { Environment } from './environment.js';
import { type Batch, fillTick } from './run-tick.js';
import { Setbacks } from './setbacks.js';
import { Tick } from './tick.js';

interface Submission {
  readonly job: Job;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

interface Round extends Batch {
  readonly submissions: readonly Submission[];
  mayRun(id: string): boolean;
}

const jobsPerTick = 1000;
const visitsPerTick = 1000;

/** Runs one tick after another for as long as there is work. All that is ready shares one transaction. */
export class Ticker {
  /** Those before `next` have been taken. */
  private submissions: Submission[] = [];
  private next = 0;
  /** From a tick that was refused: each gets one of its own, so that only the guilty one fails. */
  private suspects: Submission[] = [];
  private readonly visits = new Set<string>();
  private readonly setbacks: Setbacks;
  private isScheduled = false;
  private readonly betweenTicks: (() => void)[] = [];
  private readonly whenIdle: (() => void)[] = [];
  /** Belongs to no caller, so that no caller's async context leaks into the activities of others. */
  private readonly step = AsyncResource.bind(() => context.with(ROOT_CONTEXT, () => void this.turnOver()));

  constructor(private readonly environment: Environment) {
    this.setbacks = new Setbacks(environment.platform, () => this.wake());
  }

  /** Resolves once what the job did is durable. */
  submit(job: Job): Promise<void> {
    return new Promise((resolve, reject) => {
      this.submissions.push({ job, resolve, reject });
      this.wake();
    });
  }

  visit(id: string): void {
    this.visits.add(id);
    this.wake();
  }

  wake(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    this.environment.platform.defer(this.step);
  }

  /** Does `work` at a moment when no tick is under way. */
  between(work: () => void): Promise<void> {
    return new Promise((resolve) => {
      this.betweenTicks.push(() => resolve(work()));
      this.wake();
    });
  }

  /** Resolves once a whole turn of the event loop has brought nothing to do. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.whenIdle.push(resolve);
      this.wake();
    });
  }

  close(): void {
    this.setbacks.close();
  }

  private async turnOver(): Promise<void> {
    const { workers, platform } = this.environment;
    for (const work of this.betweenTicks.splice(0)) work();
    for (const worker of workers) {
      if (!worker.lookout.mustLook || worker.isStopping || this.setbacks.isResting) continue;
      await worker.lookout.look().catch((error) => worker.report(error));
    }
    const round = this.nextRound();
    if (round) await this.run(round);
    for (const worker of workers) worker.checkDrained();

    if (round || this.hasMissedAnything()) platform.defer(this.step);
    else {
      this.isScheduled = false;
      for (const resolve of this.whenIdle.splice(0)) resolve();
    }
  }

  /** What came in while it was looking. */
  private hasMissedAnything(): boolean {
    if (this.betweenTicks.length > 0) return true;
    const { workers } = this.environment;
    return !this.setbacks.isResting && [...workers].some((worker) => worker.lookout.mustLook && !worker.isStopping);
  }

  private nextRound(): Round | undefined {
    const { setbacks } = this;
    const suspect = this.suspects.shift();
    if (suspect) return { submissions: [suspect], jobs: [suspect.job], visits: [], claimants: [], mayRun: () => false };

    const submissions = this.takeSubmissions();
    const jobs = submissions.map(({ job }) => job);
    const mayRun = (id: string): boolean => !setbacks.isSetAside(id);
    if (setbacks.isResting)
      return jobs.length > 0 ? { submissions, jobs, visits: [], claimants: [], mayRun } : undefined;

    const alone = setbacks.nextAlone(jobs.length > 0 || this.visits.size > 0);
    if (alone !== undefined) {
      this.putBack(submissions);
      return { submissions: [], jobs: [], visits: [alone], claimants: [], mayRun };
    }
    const workers = [...this.environment.workers];
    const visits = this.takeVisits();
    const mayFreeSlots = visits.length > 0;
    for (const { activities } of workers) {
      if (activities.takesMore && (mayFreeSlots || activities.pool.canStartMore)) {
        for (const id of activities.pool.upNext()) visits.push(id);
      }
    }
    const claimants = workers.filter((worker) => worker.lookout.wantsToClaim);
    const hasWork = jobs.length + visits.length + claimants.length > 0 || workers.some((worker) => worker.mustRenew);
    return hasWork ? { submissions, jobs, visits, claimants, mayRun } : undefined;
  }

  private takeSubmissions(): Submission[] {
    const taken = this.submissions.slice(this.next, this.next + jobsPerTick);
    this.next += taken.length;
    if (this.next * 2 >= this.submissions.length) {
      this.submissions = this.submissions.slice(this.next);
      this.next = 0;
    }
    return taken;
  }

  private putBack(submissions: readonly Submission[]): void {
    if (submissions.length === 0) return;
    this.submissions = submissions.concat(this.submissions.slice(this.next));
    this.next = 0;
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

  private async run(round: Round): Promise<void> {
    let tick: Tick | undefined;
    let changes: Changes;
    let refusals: Map<Job, Error>;
    try {
      tick = new Tick(this.environment, await this.environment.store.begin(), round.mayRun);
      refusals = await fillTick(tick, round);
      changes = tick.changes();
      const isEmpty = Object.values(changes).every((list) => list.length === 0);
      await (isEmpty ? tick.transaction.rollback() : tick.transaction.commit(changes));
    } catch (error) {
      await tick?.transaction.rollback();
      this.recover(round, tick, error);
      return;
    }
    this.setbacks.succeeded();
    this.conclude(tick, changes);
    for (const { job, resolve, reject } of round.submissions) {
      const refusal = refusals.get(job);
      if (refusal) reject(refusal);
      else resolve();
    }
  }

  private conclude(tick: Tick, { writes }: Changes): void {
    const { workers, platform, virtual } = this.environment;
    const usedAt = platform.clock.now();
    for (const instance of tick.instances.values()) {
      const run = instance?.session?.run;
      if (!instance || !run) continue;
      instance.session?.worker.cache.put({ run, row: instance.row, details: instance.details, usedAt });
    }
    for (const worker of workers) {
      worker.cache.trim();
      worker.activities.pool.commit();
      // A virtual clock runs until nothing is due, so no alarm may be left that has lost its reason.
      if (virtual) worker.lookout.mustLook = true;
      else for (const { row } of writes) worker.lookout.notice(row, tick.now);
    }
    for (const effect of tick.effects.sort((one, other) => one.order - other.order)) {
      try {
        effect.run();
      } catch (error) {
        this.report(error);
      }
    }
  }

  /** Nothing of a failed tick is trusted, and no result is lost: each instance is read again and takes them again. */
  private recover(round: Round, tick: Tick | undefined, error: unknown): void {
    const { workers, platform } = this.environment;
    const touched = new Set([...round.visits, ...(tick?.instances.keys() ?? [])]);
    for (const worker of workers) {
      worker.activities.pool.rollBack(touched, platform.clock.now());
      for (const id of touched) worker.cache.take(id);
      worker.lookout.mustLook = true;
    }
    if (workers.size > 0) for (const id of touched) this.visits.add(id);

    const { submissions } = round;
    const failure = error instanceof StoreError ? error.failure : 'refused';
    if (failure === 'conflict' && this.setbacks.mayRaceAgain()) {
      this.putBack(submissions);
      return;
    }

    const ranInstances = workers.size > 0 && [...touched].some(round.mayRun);
    const canIsolate = tick !== undefined && failure !== 'unavailable';
    if (canIsolate && (submissions.length > 1 || (submissions.length === 1 && ranInstances))) {
      this.suspects = this.suspects.concat(submissions);
    } else {
      for (const { reject } of submissions) reject(error);
    }
    if (canIsolate && ranInstances) {
      const hadItsChance = submissions.length === 0 && round.visits.length === 1 && round.claimants.length === 0;
      this.setbacks.setAside(hadItsChance ? round.visits : touched, hadItsChance);
    } else if (!canIsolate || submissions.length === 0) this.setbacks.rest();
    this.report(error);
  }

  private report(error: unknown): void {
    for (const worker of this.environment.workers) worker.report(error);
  }
}
