import { AsyncResource } from 'node:async_hooks';
import { context, ROOT_CONTEXT } from '@opentelemetry/api';
import type { Changes } from '../stores/store.js';
import { StoreError } from '../stores/store-error.js';
import { Agenda, type Round } from './agenda.js';
import type { Job } from './calls.js';
import type { Environment } from './environment.js';
import { Health } from './health.js';
import { fillTick } from './run-tick.js';
import { Setbacks } from './setbacks.js';
import { Tick } from './tick.js';

/** Runs one tick after another for as long as there is work. All that is ready shares one transaction. */
export class Ticker {
  readonly health: Health;
  private readonly agenda: Agenda;
  private readonly setbacks: Setbacks;
  private isScheduled = false;
  private readonly betweenTicks: (() => void)[] = [];
  private readonly whenIdle: (() => void)[] = [];
  /** Belongs to no caller, so that no caller's async context leaks into the activities of others. */
  private readonly step = AsyncResource.bind(() => context.with(ROOT_CONTEXT, () => void this.turnOver()));

  constructor(private readonly environment: Environment) {
    this.setbacks = new Setbacks(environment.platform, () => this.wake());
    this.agenda = new Agenda(environment.workers, this.setbacks);
    this.health = new Health(environment.platform, (job) => this.submit(job));
  }

  /** Resolves once what the job did is durable. */
  submit(job: Job): Promise<void> {
    return new Promise((resolve, reject) => {
      this.agenda.submit({ job, resolve, reject });
      this.wake();
    });
  }

  visit(id: string): void {
    this.agenda.visit(id);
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
    const round = this.agenda.nextRound();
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

  private async run(round: Round): Promise<void> {
    let tick: Tick | undefined;
    let changes: Changes | undefined;
    let refusals: Map<Job, Error>;
    try {
      tick = new Tick(this.environment, await this.environment.store.begin(), round.mayRun);
      refusals = await fillTick(tick, round);
      changes = tick.changes();
      const isEmpty = Object.values(changes).every((list) => list.length === 0);
      await (isEmpty ? tick.transaction.rollback() : tick.transaction.commit(changes));
    } catch (error) {
      await tick?.transaction.rollback();
      this.recover(round, tick, changes, error);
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
      worker.cache.trim(usedAt);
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
  private recover(round: Round, tick: Tick | undefined, changes: Changes | undefined, error: unknown): void {
    const { workers, platform } = this.environment;
    const touched = new Set([...round.visits, ...(tick?.instances.keys() ?? [])]);
    for (const worker of workers) {
      worker.activities.pool.rollBack(touched, platform.clock.now());
      for (const id of touched) worker.cache.take(id);
      worker.lookout.mustLook = true;
    }
    if (workers.size > 0) for (const id of touched) this.agenda.visit(id);

    const { submissions } = round;
    const failure = error instanceof StoreError ? error.failure : 'refused';
    if (failure === 'conflict' && this.setbacks.mayRaceAgain()) {
      this.agenda.putBack(submissions);
      return;
    }

    this.health.noteFailure(changes);
    const ranInstances = workers.size > 0 && [...touched].some(round.mayRun);
    const canIsolate = tick !== undefined && failure !== 'unavailable';
    if (canIsolate && (submissions.length > 1 || (submissions.length === 1 && ranInstances))) {
      this.agenda.isolate(submissions);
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
