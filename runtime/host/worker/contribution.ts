import type { Changes, Claimed, InstanceRow } from '../../stores/store.js';
import { failureOf } from '../../stores/store-error.js';
import type { Batch } from '../batch/batch.js';
import type { Contribution, Plan } from '../batch/participant.js';
import { Unreadable } from '../encryption/unreadable.js';
import { longHistory } from '../instance/history-chunks.js';
import { BatchTasks } from './batch-tasks.js';
import { BatchTurns } from './batch-turns.js';
import type { Parts } from './parts.js';
import type { Turns } from './turns.js';

/**
 * One worker's part in one batch: its turns, its tasks, and which instances it then owns and keeps in memory. Nothing
 * that the worker keeps is changed before the commit, but for its cache.
 */
export class WorkerContribution implements Contribution {
  readonly ids: readonly string[];
  private readonly work: BatchTurns;
  private readonly tasks: BatchTasks;
  /** Where its claims stand among the batch's. */
  private instanceClaims: readonly [from: number, to: number] | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly batch: Batch,
    private readonly plan: Plan,
  ) {
    this.work = new BatchTurns(parts, batch, plan);
    this.tasks = new BatchTasks(parts, batch, plan, this.work);
    this.ids = this.tasks.results.map(({ caller }) => caller.id);
  }

  postResults(): Promise<void> | undefined {
    return this.tasks.postResults();
  }

  giveTurns(): Promise<boolean> {
    return this.work.giveTurns();
  }

  lease(): void {
    const { batch, work, plan } = this;
    const { context, poller } = this.parts;
    if (!batch.dismiss.includes(context.id)) work.deferRest();
    const hasSuspects = this.settleDeferred();
    const claimsInstances = plan.mayClaim && poller.wantsToClaim;
    if (claimsInstances) {
      const from = batch.instanceClaims.length;
      this.instanceClaims = [from, batch.instanceClaims.push(...poller.claim(batch.now))];
    }
    this.tasks.dispatch(hasSuspects || claimsInstances || context.queues?.offersInstances === true);
    for (const turns of work.turns.values()) this.settleLease(turns);
    const hasActed = this.ids.length + work.turns.size + work.deferred.size > 0;
    if (hasActed || claimsInstances || this.tasks.hasClaims) batch.workers.push(context.id);
  }

  committed({ writes, releasedTasks }: Changes, claimed: Claimed | undefined): void {
    const { batch } = this;
    const { context, poller, membership, cache } = this.parts;
    const now = context.environment.platform.clock.now();
    this.tasks.committed(writes, claimed, now);
    for (const write of writes) poller.notice(write, batch.now);
    // Another worker of this engine may have left tasks in a queue.
    const hasOthers = batch.workers.some((worker) => worker !== context.id);
    const hasQueued = releasedTasks.length > 0 || (hasOthers && writes.some(({ tasks }) => tasks.length > 0));
    if (hasQueued || !claimed || (claimed.queues && !context.queues)) poller.mustPoll = true;
    this.updateCache(now);

    if (!claimed) membership.doubt();
    if (this.instanceClaims) this.takeInstances(claimed?.instances.slice(...this.instanceClaims).flat() ?? [], now);
    cache.trim(now);
  }

  failed(error: unknown): void {
    const { batch, work } = this;
    const { context, cache, membership, poller } = this.parts;
    const usedAt = context.environment.platform.clock.now();
    for (const [id, instance] of batch.instances) {
      const turns = instance && work.turns.get(instance);
      if (turns && error instanceof Unreadable && error.instance === turns.instance.row.key) {
        context.faults.set(turns.instance.firstRunId, error);
      }
      const entry = cache.take(id);
      // What went wrong may have been found by reading a row and its history at different moments.
      const run = entry?.run ?? (turns?.hasAdvanced || turns?.needsHistory ? undefined : turns?.run);
      const row = entry?.row ?? instance?.before;
      if (run && row) cache.put({ run, row, details: JSON.parse(row.details), usedAt, isContended: true });
    }
    this.tasks.failed();
    poller.mustPoll = true;
    const failure = failureOf(error);
    if (failure === 'unavailable') membership.doubt();
    else if (failure === 'conflict' && batch.mode === 'locking') membership.mustCheckLease = true;
  }

  /** Its lease stands for the turn that each is owed. Gives whether any is to have a trial. */
  private settleDeferred(): boolean {
    const { batch, work } = this;
    const { context, trials, replayer } = this.parts;
    let hasTrials = false;
    for (const turns of work.turns.values()) if (turns.unfinished) work.deferred.add(turns.instance);
    for (const instance of work.deferred) {
      const { row, details } = instance;
      if (instance.isFinished || batch.get(row.id) !== instance) continue;
      const mustReplay = work.turns.get(instance)?.unfinished === 'replay';
      const needsTrial = !mustReplay && trials.isNeededBy(instance) && this.plan.alone !== row.id;
      if (needsTrial && row.status === 'Stalled') {
        instance.transition('revive');
        details.error = undefined;
      }
      row.owner = instance.isActive || row.status === 'Stalled' ? context.id : null;
      row.readyAt = null;
      hasTrials ||= needsTrial;
      batch.afterCommit(() => {
        if (mustReplay) replayer.request(row);
        else if (needsTrial) trials.add(instance);
        else if (!replayer.progressOf(row.id)) context.batcher.visit(row.id);
      });
    }
    return hasTrials;
  }

  /** It keeps an instance only while there is a reason to. */
  private settleLease(turns: Turns): void {
    const { context, slots, dispatcher } = this.parts;
    const { instance, decisions, run } = turns;
    const { row, details } = instance;
    let hasTasksHere = this.tasks.store(turns);
    if (!instance.isActive) return;
    const hasOlderTasks = turns.wasLoaded && run !== undefined && run.tasks.size > decisions.scheduled.size;
    // A wide run may be halfway through cancelling them.
    const mayBeCancelled =
      details.awaitsCancel || (details.tasksPaused && details.hasQueuedTasks && run?.execution.isPaused);
    if (run && (details.tasksPaused || hasOlderTasks) && !instance.waitsForSlot && !mayBeCancelled) {
      instance.queueTasks(context.queueOf(run.workflow));
      if (details.hasQueuedTasks) this.batch.queues.requeued.push(instance);
    }
    if (this.work.deferred.has(instance)) return;

    if (!hasTasksHere && run) {
      for (const task of slots.of(row.id)?.values() ?? [])
        hasTasksHere ||= !task.outcome && run.tasks.has(task.scheduled.key);
    }
    // A long run stays where it is in memory for as long as it is busy. A sweep lets it go.
    const isBusy = run !== undefined && (turns.hasAdvanced || run.tasks.size > 0);
    // A call that kills its workers must have one to itself, and may still be held back in a named queue.
    const mayStay = !context.isStopping && !dispatcher.hasLoneTask && !turns.wasSuspect;
    const staysHere = row.historyLength >= longHistory && isBusy && mayStay;
    row.owner = hasTasksHere || staysHere ? context.id : null;
  }

  private takeInstances(rows: readonly InstanceRow[], usedAt: number): void {
    const { context, cache, poller } = this.parts;
    poller.claimed(rows);
    for (const row of rows) {
      const entry = cache.take(row.id);
      // If the worker had it already, then another process has written to it.
      const isContended = entry?.row.owner === context.id;
      cache.put({ run: entry?.run, row, details: JSON.parse(row.details), usedAt, isContended });
      context.batcher.visit(row.id);
    }
  }

  private updateCache(usedAt: number): void {
    const { cache, trials, replayer } = this.parts;
    for (const [id, instance] of this.batch.instances) {
      const turns = instance && this.work.turns.get(instance);
      const entry = turns ? undefined : cache.take(id);
      if (turns && (turns.hasAdvanced || !this.work.deferred.has(turns.instance))) trials.notePassed(id);
      if (!instance?.isActive && instance?.row.status !== 'Stalled') replayer.take(id);
      const run = turns ? turns.run : entry?.run;
      if (!run || !instance || instance.isFinished) continue;
      const { row, details } = instance;
      cache.put({ run, row, details, usedAt: entry?.usedAt ?? usedAt, isContended: instance.isContended });
    }
  }
}
