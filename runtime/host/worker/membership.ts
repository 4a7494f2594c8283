import {
  keyOfTask,
  type Lease,
  type NewDefinition,
  type TaskId,
  type TaskRow,
  type WorkerRow,
} from '../../stores/store.js';
import type { Job } from '../batch/batch.js';
import { parse } from '../blobs/references.js';
import { searchMarkName } from '../find/search-values.js';
import type { RunCache } from './cache.js';
import type { WorkerContext } from './context.js';
import type { Slots } from './slots.js';
import { dismissJob } from './takeover.js';
import type { Task, TaskBody } from './task.js';

/** A commit that was given up on may still happen, for this many milliseconds. */
const longestDoubt = 30_000;

/** A task that the worker has leased and does not run, and its instance's id. */
interface Unused extends TaskId {
  readonly id: string;
  readonly crashes: number;
}

/** Keeps what the store says of a worker, and what the worker has in memory, in step. */
export class Membership {
  /** A commit that could not have lost a race has failed. */
  mustCheckLease = false;
  mustCheckTasks = false;
  private lease: Lease | undefined;
  private joining: Promise<void> | undefined;
  /** When the last check of its tasks that got an answer began. Only one that began after a doubt can end it. */
  private checkedAt = Number.NEGATIVE_INFINITY;
  private doubtsUntil = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly context: WorkerContext,
    private readonly slots: Slots,
    private readonly cache: RunCache,
  ) {}

  /** Its first write shows at once whether the store can be written to. Gives the store's time. */
  async join(definitions: readonly NewDefinition[] = []): Promise<number> {
    const { context } = this;
    const { environment, batcher, code, id } = context;
    this.lease ??= await environment.store.lease(id);
    const known = [...code.all.map((workflow) => context.queueOf(workflow)), ...(context.backfill?.signs ?? [])];
    const row = { id, definitions: JSON.stringify(known) };
    let now = 0;
    await batcher.submit({
      async run(batch) {
        batch.register.push(row);
        context.queues?.join(batch);
        for (const definition of definitions) batch.definitions.push(definition);
        // Its turns drop the values of a `search` that it lacks, so whoever has that must begin again.
        for (const name of environment.scope ? [] : code.names.toSorted()) {
          if (context.backfill && code.searches.has(name)) await context.backfill.join(batch, name);
          else batch.marks.set(searchMarkName(name), JSON.stringify({ by: id }));
        }
        now = batch.now;
      },
    });
    context.isRegistered = true;
    return now;
  }

  /** Results that have come by now are recorded in the same commit. If that fails, another worker takes over instead. */
  async leave(): Promise<void> {
    const { context } = this;
    await this.joining;
    if (context.isRegistered) {
      await context.batcher
        .submit(dismissJob(context.id, 'stopped', context.logger))
        .catch((error) => context.report(error));
    }
    await context.batcher.between(() => this.forgetLeases());
    await this.lease?.release();
  }

  /** For a commit of which it is not known whether it happened, or what it claimed. */
  doubt(): void {
    this.mustCheckTasks = true;
    this.doubtsUntil = this.now + longestDoubt;
  }

  /** Takes the workers that were registered some time after this one was known by `id`. */
  sweep(id: string, workers: readonly WorkerRow[]): void {
    const { context } = this;
    if (!context.isRegistered) this.joinAgain();
    else if (id === context.id && !workers.some((worker) => worker.id === id)) this.mustCheckLease = true;
    if (this.checkedAt < this.doubtsUntil) this.mustCheckTasks = true;
  }

  /** Between batches. */
  async checkLease(): Promise<void> {
    const { context } = this;
    const { environment, logger } = context;
    this.mustCheckLease = false;
    if (!context.isRegistered || (await environment.store.workers()).some(({ id }) => id === context.id)) return;
    const { lease } = this;
    this.forgetLeases();
    this.lease = undefined;
    context.id = environment.platform.uuid();
    this.joinAgain();
    await lease?.release();
    logger.warn(
      'The worker has lost its lease, as by standing still. Others take over what it had, and it starts afresh',
    );
  }

  /** Between batches. */
  async checkTasks(): Promise<void> {
    const { context, slots, cache } = this;
    const { environment, batcher, id: worker } = context;
    this.mustCheckTasks = false;
    if (!context.isRegistered) return;
    const { now } = this;
    const [leased, owned] = await Promise.all([environment.store.leasedTasks(worker), environment.store.owned(worker)]);
    this.checkedAt = now;
    context.queues?.doubt();
    const known = new Set(leased.map((row) => this.taskOf(row)));
    for (const task of slots.tasks) if (!known.has(task)) slots.release(task);
    for (const id of owned) {
      // A claim may have taken its times, and a visit that finds nothing to write would not notice.
      const entry = cache.peek(id);
      if (entry) cache.put({ ...entry, isContended: true });
      batcher.visit(id);
    }
    this.release(leased.flatMap((row) => (this.taskOf(row) ? [] : { ...row, id: parse<TaskBody>(row.body)[0].id })));
  }

  /** Puts tasks back in their queues. If that fails, they are found again. */
  release(tasks: readonly Unused[]): void {
    const { batcher, id } = this.context;
    if (tasks.length > 0) batcher.submit(this.releaseJob(id, tasks)).catch(() => this.doubt());
  }

  /**
   * By the time that it runs, an earlier such job may have released them, and the worker claimed them again. The lock
   * keeps one that was given up on from being committed after that.
   */
  private releaseJob(worker: string, tasks: readonly Unused[]): Job {
    return {
      locks: true,
      run: async (batch) => {
        const { releasedTasks, transaction } = batch;
        if (!(await transaction.lockWorker(worker))) return;
        if (this.context.queues) batch.queues.hasReleasedTasks = true;
        const listed = new Set(releasedTasks.map(keyOfTask));
        for (const task of tasks) {
          const { id, instance, seq, crashes } = task;
          const isRunning = this.slots.of(id)?.get(seq)?.instance === instance;
          if (!isRunning && !listed.has(keyOfTask(task))) releasedTasks.push({ instance, seq, worker, crashes });
        }
      },
    };
  }

  private get now(): number {
    return this.context.environment.platform.clock.now();
  }

  private taskOf({ seq, body }: TaskRow): Task | undefined {
    const [{ id, runId }] = parse<TaskBody>(body);
    const task = this.slots.of(id)?.get(seq);
    return task?.caller.runId === runId ? task : undefined;
  }

  private forgetLeases(): void {
    this.context.isRegistered = false;
    this.slots.releaseAll();
    this.slots.reports?.stop();
    this.context.queues?.reset();
  }

  private joinAgain(): void {
    const { context } = this;
    if (this.joining || context.isStopping) return;
    const joined = this.join().then(
      () => context.batcher.wake(),
      (error) => context.report(error),
    );
    this.joining = context.batcher.track(joined).finally(() => {
      this.joining = undefined;
    });
  }
}
