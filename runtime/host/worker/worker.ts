import type { ScheduleDeclaration } from '../../data/declarations.js';
import { outboxOf } from '../../stores/outbox.js';
import type { InstanceRow } from '../../stores/store.js';
import type { Batch, KnownRow } from '../batch/batch.js';
import type { Contribution, Participant, Plan } from '../batch/participant.js';
import { longHistory } from '../instance/history-chunks.js';
import { unsavedDefinitions } from '../reads/definitions.js';
import { RunCache } from './cache.js';
import type { WorkerContext } from './context.js';
import { WorkerContribution } from './contribution.js';
import { Dispatcher } from './dispatcher.js';
import { mostHeld } from './held-values.js';
import { Maintenance } from './maintenance.js';
import { Membership } from './membership.js';
import { owedBy, type Parts } from './parts.js';
import { Poller } from './poller.js';
import { Replayer } from './replayer.js';
import type { Reports } from './reports.js';
import type { Scheduler } from './scheduler.js';
import { ScopedPoller } from './scoped-poller.js';
import { Slots } from './slots.js';
import { Trials } from './trials.js';

export { WorkerContext } from './context.js';

/** A worker from its start to its stop. One that starts again is another, with another id. */
export class LocalWorker implements Participant {
  readonly parts: Parts;
  private readonly maintenance: Maintenance;
  private onDrained: (() => void) | undefined;

  constructor(
    private readonly context: WorkerContext,
    private readonly scheduler: Scheduler | undefined,
    reports: Reports | undefined,
  ) {
    const slots = new Slots(context, reports);
    const dispatcher = new Dispatcher(context, slots);
    const replayer = new Replayer(context);
    const poller = new (context.environment.scope ? ScopedPoller : Poller)(context, dispatcher);
    const cache = new RunCache((id) => slots.of(id) !== undefined, mostHeld(context.environment.platform));
    const membership = new Membership(context, slots, cache);
    this.parts = {
      context,
      membership,
      poller,
      dispatcher,
      slots,
      cache,
      replayer,
      trials: new Trials(context, replayer),
    };
    this.maintenance = new Maintenance(this.parts, () => scheduler?.check(poller.polledAt));
  }

  get isRegistered(): boolean {
    return this.context.isRegistered;
  }

  get activitiesRunning(): number {
    return this.parts.slots.running;
  }

  get hasWork(): boolean {
    const { context, slots, poller, dispatcher } = this.parts;
    if (slots.finished.some(({ isLeased, caller }) => isLeased && context.batcher.mayRun(caller.id))) return true;
    if (context.queues?.hasWork || slots.reports?.areDue) return true;
    return !context.isStopping && (poller.wantsToClaim || dispatcher.canClaim(owedBy(this.parts)));
  }

  get roomForStarts(): number {
    return this.parts.slots.roomForStarts;
  }

  /** Its definitions are saved before any run is on them. */
  async start(schedules: readonly (readonly [workflow: string, ScheduleDeclaration])[]): Promise<void> {
    const { environment, batcher, code } = this.context;
    if (this.context.settings.program.queues?.length) await batcher.track(this.loadQueues());
    if (code.searches.size > 0) {
      const { Backfill } = await batcher.track(import('../find/backfill.js'));
      this.context.backfill = new Backfill(this.context);
    }
    const now = await this.parts.membership.join(await unsavedDefinitions(environment.store, code.all));
    await this.context.queues?.placement.seeWorkers(await environment.store.workers());
    if (outboxOf(environment.store)) await this.maintenance.catchUp();
    batcher.workers.add(this);
    await Promise.all([this.scheduler?.start(schedules, now), this.maintenance.start()]);
  }

  async stop(grace: number): Promise<void> {
    const { context, poller, membership } = this.parts;
    const { environment, batcher } = context;
    const { clock } = environment.platform;
    context.isStopping = true;
    context.queues?.stop();
    poller.stop();
    this.scheduler?.stop();
    const stopped = this.maintenance.stop();
    if (batcher.workers.has(this)) {
      await new Promise<void>((resolve) => {
        const cancel = clock.at(clock.now() + grace, resolve);
        this.onDrained = () => {
          cancel();
          resolve();
        };
        batcher.wake();
      });
    }
    await membership.leave();
    batcher.workers.delete(this);
    poller.stop();
    await stopped;
  }

  pollSoon(): void {
    this.parts.poller.pollSoon();
  }

  sweep(): Promise<void> {
    return this.maintenance.sweep();
  }

  beforeBatch(): void {
    const { slots, membership } = this.parts;
    const left = slots.prefetch.end();
    if (left.length === 0) return;
    membership.release(
      left.flatMap(({ instance, caller: { id }, scheduled: { seq }, crashes, isLeased }) =>
        isLeased ? { id, instance, seq, crashes } : [],
      ),
    );
  }

  afterBatch(): void {
    const { context, slots } = this.parts;
    // No result can be recorded in a database that is lost.
    if (this.onDrained && (context.hasLostDatabase ? slots.running === 0 : !slots.hasLeases)) this.onDrained();
  }

  mustPrepare(isIdle: boolean): boolean {
    const { context, membership, poller } = this.parts;
    if (membership.mustCheckLease || membership.mustCheckTasks) return true;
    return !context.isStopping && (poller.mustPoll || (isIdle && poller.isAlarmStale));
  }

  async prepare(): Promise<void> {
    const { context, membership, poller } = this.parts;
    try {
      if (membership.mustCheckLease) await membership.checkLease();
      if (membership.mustCheckTasks) await membership.checkTasks();
      if (!context.isStopping && (poller.mustPoll || poller.isAlarmStale)) await this.poll();
      this.maintenance.afterPoll();
    } catch (error) {
      context.report(error);
    }
  }

  known(id: string): KnownRow | undefined {
    return this.parts.cache.peek(id);
  }

  /** To be wrong costs a replay, so a long run is always read. */
  trusted(id: string): InstanceRow | undefined {
    const { context, cache, slots } = this.parts;
    const entry = cache.peek(id);
    if (!entry || entry.isContended) return undefined;
    const { row } = entry;
    if (row.owner !== context.id || row.historyLength >= longHistory) return undefined;
    for (const { caller } of slots.of(id)?.values() ?? []) if (caller.runId !== row.runId) return undefined;
    return row;
  }

  join(batch: Batch, plan: Plan): Contribution {
    return new WorkerContribution(this.parts, batch, plan);
  }

  report(error: unknown): void {
    this.context.report(error);
  }

  /** Tasks may wait in a queue that a deploy has removed, so any worker looks at those that the store has. */
  private async poll(): Promise<void> {
    const { context, poller } = this.parts;
    const { store, timers } = context.environment;
    await poller.poll();
    if (!poller.hasNamedQueues && !context.queues) return;
    if (!context.queues) await this.loadQueues();
    const { now, queues } = await store.namedQueues();
    context.queues?.see({ now: timers.now(now), queues });
  }

  private async loadQueues(): Promise<void> {
    const { WorkerQueues } = await import('./queues/worker-queues.js');
    this.context.queues = new WorkerQueues(this.parts);
  }
}
