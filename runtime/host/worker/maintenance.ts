import { outboxOf } from '../../stores/outbox.js';
import type { ListPosition } from '../../stores/store.js';
import { retentionJob } from '../calls/retention.js';
import type { Details } from '../instance/details.js';
import { loadOutbox } from '../outbox/load.js';
import { readRows } from '../reads/row-pages.js';
import { loadExpiry } from '../records/load.js';
import { ClockCheck } from './clock-check.js';
import { LongAttempts } from './long-attempts.js';
import type { Parts } from './parts.js';
import { dismissJob } from './takeover.js';
import { UnknownQueues } from './unknown-queues.js';

const interval = 1000;
const pageSize = 200;

/** What a worker does once a second: it takes over from workers that are gone, and looks for what no poll shows. */
export class Maintenance {
  private cancelAlarm: (() => void) | undefined;
  /** The chores that are under way. One that takes long delays no other. */
  private readonly busy = new Map<string, Promise<void>>();
  private readonly longAttempts: LongAttempts;
  private readonly clockCheck: ClockCheck;
  private readonly unknownQueues: UnknownQueues;
  private stalledAfter: ListPosition | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly onSweep: () => void,
  ) {
    this.clockCheck = new ClockCheck(parts);
    this.unknownQueues = new UnknownQueues(parts);
    this.longAttempts = new LongAttempts(parts);
  }

  async start(): Promise<void> {
    await this.checkWorkers();
    this.repeat();
    await this.busy.get('stalled');
  }

  /** Resolves once the chores that were under way are over. */
  async stop(): Promise<void> {
    this.cancelAlarm?.();
    await Promise.all(this.busy.values());
  }

  /** Does each chore that is not under way, and resolves when all are done. */
  async sweep(): Promise<void> {
    const { context, cache } = this.parts;
    cache.trim(context.environment.platform.clock.now());
    context.queues?.sweep();
    this.chore('workers', () => this.checkWorkers());
    this.chore('leases', () => this.checkLeases());
    this.chore('queues', () => this.unknownQueues.adopt());
    this.chore('attempts', async () => this.longAttempts.log());
    this.chore('stalled', () => this.retryStalled());
    this.chore('clock', () => this.clockCheck.run());
    this.chore('retention', () => this.purgeExpired());
    const { backfill } = context;
    if (backfill) this.chore('search', () => context.batcher.track(backfill.run()));
    if (context.code.usesRecords) this.chore('records', () => this.expireRecords());
    await Promise.all(this.busy.values());
  }

  /** Before the worker's first turn, so that a call which was committed while none ran still beats its deadline. */
  async catchUp(): Promise<void> {
    const { context, poller } = this.parts;
    const { store } = context.environment;
    poller.hasCalls = (await store.poll(context.id, [])).hasCalls === true;
    await this.applyCalls().catch((error) => context.report(error));
  }

  afterPoll(): void {
    if (this.parts.poller.hasCalls) this.chore('outbox', () => this.applyCalls());
    if (this.unknownQueues.hasNew)
      this.chore('queues', () => this.parts.context.batcher.track(this.unknownQueues.adopt()));
  }

  private repeat(): void {
    const { context, poller } = this.parts;
    if (context.isStopping) return;
    const { clock } = context.environment.platform;
    this.cancelAlarm = clock.at(clock.now() + interval, () => this.repeat());
    poller.pollSoon();
    this.onSweep();
    void this.sweep();
  }

  private chore(name: string, work: () => Promise<void>): void {
    const { context } = this.parts;
    if (this.busy.has(name) || context.isStopping) return;
    const done = work().catch((error) => context.report(error));
    this.busy.set(
      name,
      done.then(() => void this.busy.delete(name)),
    );
  }

  private async checkWorkers(): Promise<void> {
    const { context, membership } = this.parts;
    const { environment, batcher, logger, id: own } = context;
    const workers = await environment.store.workers();
    membership.sweep(own, workers);
    batcher.wake();
    const gone = workers.filter(({ id, isAlive }) => !isAlive && id !== own);
    await Promise.all(gone.map(({ id }) => batcher.submit(dismissJob(id, 'gone', logger))));
    await context.queues?.placement.seeWorkers(workers);
  }

  /** Aborts the tasks that another process has removed, and visits the instances that it may have no reason to keep. */
  private async checkLeases(): Promise<void> {
    const { context, slots } = this.parts;
    const { environment, batcher, id: worker } = context;
    const running = slots.tasks.filter(({ isLeased, outcome }) => isLeased && !outcome);
    const isHeld = running.length > 0 ? await environment.store.holdsTasks(worker, running) : [];
    // One that has a result by now may be in the commit that removes it.
    for (const [index, task] of running.entries()) if (!isHeld[index] && !task.outcome) slots.release(task);
    for (const id of await environment.store.owned(worker)) if (!slots.of(id)) batcher.visit(id);
  }

  /** Reads one page a sweep, and more for as long as they hold instances that this worker's code has not tried. */
  private async retryStalled(): Promise<void> {
    const { context } = this.parts;
    const { environment, batcher } = context;
    for (let more = true; more && !context.isStopping; ) {
      const { rows, next } = await readRows(environment.store, { status: ['Stalled'] }, this.stalledAfter, pageSize);
      this.stalledAfter = next;
      const untried = rows.filter((row) => context.mayTry(row, JSON.parse(row.details) as Details));
      for (const { id } of untried) batcher.visit(id);
      more = untried.length > 0 && this.stalledAfter !== undefined;
      if (more) await batcher.submit({ run: async () => {} });
    }
  }

  private async expireRecords(): Promise<void> {
    const { context } = this.parts;
    const { expiryJob } = await loadExpiry();
    let hasMore = true;
    const job = expiryJob(context.logger, (more) => {
      hasMore = more;
    });
    while (hasMore && !context.isStopping) await context.batcher.submit(job);
  }

  private async applyCalls(): Promise<void> {
    const { context, poller } = this.parts;
    const { environment, batcher } = context;
    const outbox = outboxOf(environment.store);
    while (outbox && poller.hasCalls && !context.isStopping) {
      poller.hasCalls = false;
      await (await loadOutbox()).applyAll(
        outbox,
        (job) => batcher.submit(job),
        () => context.isStopping,
      );
    }
  }

  private async purgeExpired(): Promise<void> {
    const { context } = this.parts;
    const { retention } = context.settings;
    if (retention === undefined) return;
    let hasMore = true;
    let limit = pageSize;
    while (hasMore && !context.isStopping) {
      const job = retentionJob(context.code.names, retention, limit, (more) => {
        hasMore = more;
      });
      await context.batcher.submit(job).catch((error) => {
        // A full disk may have room for fewer.
        if (limit === 1 || error.failure !== 'refused') throw error;
        limit = Math.ceil(limit / 2);
        hasMore = true;
      });
    }
  }
}
