import { AsyncResource } from 'node:async_hooks';
import { context, ROOT_CONTEXT } from '@opentelemetry/api';
import { IdsHeld } from '../../stores/outbox.js';
import type { Changes, InstanceRow } from '../../stores/store.js';
import { failureOf } from '../../stores/store-error.js';
import type { Environment } from '../environment.js';
import { loadOutbox } from '../outbox/load.js';
import type { Parking } from '../outbox/parking.js';
import { Backoff } from './backoff.js';
import { Batch, type Job, type KnownRow } from './batch.js';
import { Health } from './health.js';
import { type Contribution, type Participant, TurnTimeout } from './participant.js';
import { type Committed, commit, fill } from './run-batch.js';
import { type Round, WorkQueue } from './work-queue.js';

/** Runs one batch after another for as long as there is work. All that is ready shares one commit. */
export class Batcher<Worker extends Participant = Participant> {
  readonly workers = new Set<Worker>();
  readonly health: Health;
  private readonly queue: WorkQueue;
  private readonly backoff: Backoff;
  private parking: Parking | undefined;
  private isScheduled = false;
  private loading: Promise<void> | undefined;
  private readonly betweenBatches: (() => void)[] = [];
  private readonly whenIdle: (() => void)[] = [];
  private readonly background = new Set<Promise<unknown>>();
  /** Belongs to no caller, so that no caller's async context leaks into the activities of others. */
  private readonly step = AsyncResource.bind(() => context.with(ROOT_CONTEXT, () => void this.runNext()));

  constructor(private readonly environment: Environment) {
    this.backoff = new Backoff(environment.platform, () => this.wake());
    this.queue = new WorkQueue(this.backoff);
    this.health = new Health(environment.platform, (job) => this.submit(job));
  }

  /** How many instances wait for a visit. */
  get visitCount(): number {
    return this.queue.visitCount;
  }

  /** Resolves once what the job did is durable. */
  submit(job: Job): Promise<void> {
    return this.loading ? this.inOrder(undefined, () => this.enqueue(job)) : this.enqueue(job);
  }

  /** For a call whose code may have to be loaded first. The jobs that are submitted meanwhile keep their places behind it. */
  inOrder<Code, Result>(
    code: Code | Promise<Code>,
    call: (code: Code, submit: (job: Job) => Promise<void>) => Promise<Result>,
  ): Promise<Result> {
    if (!this.loading && !(code instanceof Promise)) return call(code, this.enqueue);
    const turn = Promise.allSettled([code, this.loading]).then(() => code);
    const result = turn.then((loaded) => call(loaded, this.enqueue));
    const loading = this.track(Promise.allSettled([turn])).then(() => {
      if (this.loading === loading) this.loading = undefined;
    });
    this.loading = loading;
    return result;
  }

  /** Has a batch look at the instance, and give it the turns that are due. */
  visit(id: string): void {
    this.queue.visit(id);
    this.wake();
  }

  /** The same in a batch that does nothing else, and whose failure this rejects with. */
  visitAlone(id: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.queue.visitAlone(id, { resolve, reject });
      this.wake();
    });
  }

  /** Whether workers may act on it in an ordinary batch. */
  mayRun(id: string): boolean {
    return !this.backoff.isSetAside(id);
  }

  wake(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    this.environment.platform.defer(this.step);
  }

  /** Does `work` at a moment when no batch is under way. */
  between(work: () => void): Promise<void> {
    return new Promise((resolve) => {
      this.betweenBatches.push(() => resolve(work()));
      this.wake();
    });
  }

  /** For work beside the batches that will lead to one, and that `idle` must wait for. */
  track<Result>(work: Promise<Result>): Promise<Result> {
    this.background.add(work);
    return work.finally(() => this.background.delete(work));
  }

  /** Resolves once a whole turn of the event loop has brought nothing to do. */
  async idle(): Promise<void> {
    for (await this.drained(); this.background.size > 0; await this.drained()) {
      await Promise.allSettled(this.background);
    }
  }

  close(): void {
    this.backoff.close();
  }

  private readonly enqueue = (job: Job): Promise<void> =>
    new Promise((resolve, reject) => {
      this.queue.submit({ job, resolve, reject });
      this.wake();
    });

  private drained(): Promise<void> {
    return new Promise((resolve) => {
      this.whenIdle.push(resolve);
      this.wake();
    });
  }

  private async runNext(): Promise<void> {
    for (const worker of this.workers) worker.beforeBatch();
    for (const work of this.betweenBatches.splice(0)) work();
    for (const worker of this.workers) if (this.mustPrepare(worker, false)) await worker.prepare();
    const apart = this.parking?.roundOfSuspects();
    const round = apart ?? this.nextRound();
    const unprepared = round ? undefined : [...this.workers].find((worker) => this.mustPrepare(worker, true));
    if (round) await this.run(this.parking && !apart ? await this.parking.screen(round) : round);
    else if (unprepared) await unprepared.prepare();
    for (const worker of this.workers) worker.afterBatch();

    if (round || unprepared || this.betweenBatches.length > 0) this.environment.platform.defer(this.step);
    else {
      this.isScheduled = false;
      for (const resolve of this.whenIdle.splice(0)) resolve();
    }
  }

  private mustPrepare(worker: Worker, isIdle: boolean): boolean {
    return !this.backoff.isResting && worker.mustPrepare(isIdle);
  }

  private nextRound(): Round | undefined {
    let hasWork = false;
    let mostStarts = 0;
    for (const worker of this.workers) {
      hasWork ||= worker.isRegistered && worker.hasWork;
      mostStarts += worker.roomForStarts;
    }
    return this.queue.nextRound(hasWork, this.workers.size > 0 ? mostStarts : Number.POSITIVE_INFINITY);
  }

  private async run(round: Round): Promise<void> {
    const { environment } = this;
    const { mode, submissions, visits } = round;
    const contributions: Contribution[] = [];
    let batch: Batch | undefined;
    let changes: Changes | undefined;
    let refusals: Map<Job, Error>;
    let committed: Committed;
    try {
      batch = new Batch(environment, await environment.store.begin(mode), mode, this.known);
      for (const worker of this.workers) if (worker.isRegistered) contributions.push(worker.join(batch, round));
      const jobs = submissions.map(({ job }) => job);
      refusals = await fill(batch, { jobs, visits, contributions, trusted: this.trusted });
      changes = batch.changes();
      committed = await commit(batch, changes);
    } catch (error) {
      await batch?.transaction.rollback();
      for (const contribution of contributions) contribution.failed(error);
      if (error instanceof IdsHeld) await this.loadParking();
      this.recover(round, batch, changes, error);
      return;
    }

    this.backoff.succeeded(batch.recorded > 0, committed.changes.writes);
    for (const contribution of contributions) contribution.committed(committed.changes, committed.claimed);
    this.runEffects(batch);
    environment.watchers?.notice(committed.changes);
    round.waiter?.resolve();
    for (const { job, resolve, reject } of submissions) {
      const refusal = refusals.get(job);
      if (refusal) reject(refusal);
      else resolve();
    }
  }

  private runEffects({ effects }: Batch): void {
    for (const effect of effects.sort((one, other) => one.order - other.order)) {
      try {
        effect.run();
      } catch (error) {
        this.report(error);
      }
    }
  }

  /** Nothing of a failed batch is trusted, and no result is lost: its worker keeps each until a commit has it. */
  private recover(round: Round, batch: Batch | undefined, changes: Changes | undefined, error: unknown): void {
    const { queue, backoff, workers } = this;
    const { submissions, mode } = round;
    const touched = new Set([...round.visits, ...(batch?.instances.keys() ?? [])]);
    if (workers.size > 0) for (const id of touched) queue.visit(id);
    round.waiter?.reject(error);

    const failure = failureOf(error);
    if (error instanceof TurnTimeout || (failure === 'conflict' && backoff.mayRaceAgain())) {
      const hadTurns = mode === 'optimistic' && workers.size > 0 && batch !== undefined && batch.recorded > 0;
      if (failure === 'conflict' && hadTurns) backoff.lostTurns(touched);
      queue.retry(submissions);
      return;
    }

    const ranInstances = workers.size > 0 && [...touched].some(round.mayRun);
    if (error instanceof IdsHeld) {
      const others = this.parking?.take(submissions, error, submissions.length === 1 && !ranInstances) ?? submissions;
      if (others.length < submissions.length) return void queue.retry(others, false);
      const parents = this.parking?.parentsOf(error, batch) ?? [];
      if (parents.length > 0) {
        backoff.refused(parents, true);
        const rest = [...touched].filter((id) => batch?.get(id)?.before && !backoff.isSetAside(id));
        // The next batch may have such a parent too. A few can afford to have their turns alone at once.
        if (round.alone === undefined) backoff.lostTurns(rest, rest.length <= 20);
        else backoff.refused([round.alone], true);
        // Under a lock no instance has a turn, so the jobs get through.
        return void queue.retry(submissions, submissions.length > 0);
      }
    } else this.health.noteFailure(changes, batch?.blobs.encoder.length);
    const canIsolate = batch !== undefined && failure !== 'unavailable';
    if (canIsolate && (submissions.length > 1 || (submissions.length === 1 && ranInstances))) {
      queue.isolate(submissions);
    } else {
      for (const { reject } of submissions) reject(error);
    }
    if (canIsolate && ranInstances) {
      backoff.refused(round.alone === undefined ? touched : [round.alone], round.alone !== undefined);
    } else if (!canIsolate || submissions.length === 0) backoff.rest();
    if (!(error instanceof IdsHeld)) this.report(error);
  }

  private async loadParking(): Promise<void> {
    try {
      this.parking ??= new (await loadOutbox()).Parking(this.environment.store, (submissions) => {
        this.queue.retry(submissions);
        this.wake();
      });
    } catch (error) {
      this.report(error);
    }
  }

  private readonly known = (id: string): KnownRow | undefined => {
    for (const worker of this.workers) {
      const known = worker.known(id);
      if (known) return known;
    }
    return undefined;
  };

  private readonly trusted = (id: string): InstanceRow | undefined => {
    for (const worker of this.workers) {
      const row = worker.trusted(id);
      if (row) return row;
    }
    return undefined;
  };

  private report(error: unknown): void {
    for (const worker of this.workers) worker.report(error);
  }
}
