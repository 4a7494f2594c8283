import type { Changes, Claimed, InstanceRow, TaskRow } from '../../stores/store.js';
import { failureOf } from '../../stores/store-error.js';
import type { Batch } from '../batch/batch.js';
import type { Contribution, Plan } from '../batch/participant.js';
import { hasReferences, parse } from '../blobs/references.js';
import { longHistory } from '../instance/history-chunks.js';
import type { Instance } from '../instance/instance.js';
import { BatchTurns } from './batch-turns.js';
import type { Dispatched, Queue } from './dispatcher.js';
import type { Parts } from './parts.js';
import { bodyOf, type NewTask, type Task, type TaskBody } from './task.js';
import type { Turns } from './turns.js';

const resultsPerBatch = 1000;

/** One worker's part in one batch. Nothing that the worker keeps is changed before the commit, but for its cache. */
export class WorkerContribution implements Contribution {
  readonly ids: readonly string[];
  private readonly results: readonly Task[];
  private readonly work: BatchTurns;
  private dispatched: Dispatched | undefined;
  /** Where its claims stand among the batch's. */
  private firstTaskClaim = 0;
  private instanceClaims: readonly [from: number, to: number] | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly batch: Batch,
    private readonly plan: Plan,
  ) {
    const finished = plan.isOnlyForJobs && !parts.context.isStopping ? [] : parts.slots.finished;
    const results = finished.filter((task) => task.isLeased && plan.mayRun(task.caller.id));
    this.results = results.length > resultsPerBatch ? results.slice(0, resultsPerBatch) : results;
    this.ids = this.results.map(({ caller }) => caller.id);
    this.work = new BatchTurns(parts, batch, plan);
  }

  /** An optimistic batch leaves it to the commit to find out that a task is no longer this worker's. */
  postResults(): Promise<void> | undefined {
    const { batch, results } = this;
    if (batch.mode === 'optimistic' || results.length === 0) return void this.post(results);
    const checking = batch.environment.store.holdsTasks(this.parts.context.id, results);
    return checking.then((isHeld) => this.post(results.filter((_, index) => isHeld[index])));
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
    this.dispatch(hasSuspects || claimsInstances);
    for (const turns of work.turns.values()) this.settleLease(turns);
    const hasActed = this.results.length + work.turns.size + work.deferred.size > 0;
    if (hasActed || claimsInstances || this.dispatched?.claims.length) batch.workers.push(context.id);
  }

  committed({ writes, releasedTasks }: Changes, claimed: Claimed | undefined): void {
    const { batch, dispatched } = this;
    const { context, slots, poller, dispatcher, membership, cache } = this.parts;
    const now = context.environment.platform.clock.now();
    for (const task of this.results) slots.release(task);
    slots.finished = slots.finished.filter(({ isLeased }) => isLeased);
    for (const write of writes) {
      const { before, clearTasks, removedTasks, tasks } = write;
      if (before && (clearTasks || removedTasks.length > 0))
        this.abort(before.id, clearTasks ? undefined : removedTasks);
      poller.notice(write, batch.now);
      // Another worker of this engine has left tasks in a queue.
      if (batch.workers.length > 1 || batch.workers[0] !== context.id) poller.mustPoll ||= tasks.length > 0;
    }
    if (releasedTasks.length > 0) poller.mustPoll = true;
    this.updateCache(now);

    if (!claimed) membership.doubt();
    if (this.instanceClaims) this.takeInstances(claimed?.instances.slice(...this.instanceClaims).flat() ?? [], now);
    if (dispatched) {
      const tasks = claimed?.tasks.slice(this.firstTaskClaim) ?? [];
      dispatcher.committed(dispatched, tasks);
      for (const [index, { queue }] of dispatched.claims.entries()) this.startClaimed(queue, tasks[index] ?? [], now);
      if (!claimed) poller.mustPoll = true;
    }
    cache.trim(now);
  }

  failed(error: unknown): void {
    const { batch, work } = this;
    const { context, cache, membership, poller } = this.parts;
    const usedAt = context.environment.platform.clock.now();
    for (const [id, instance] of batch.instances) {
      const turns = instance && work.turns.get(instance);
      const entry = cache.take(id);
      // What went wrong may have been found by reading a row and its history at different moments.
      const run = entry?.run ?? (turns?.hasAdvanced || turns?.needsHistory ? undefined : turns?.run);
      const row = entry?.row ?? instance?.before;
      if (run && row) cache.put({ run, row, details: JSON.parse(row.details), usedAt, isContended: true });
    }
    poller.mustPoll = true;
    const failure = failureOf(error);
    if (failure === 'unavailable') membership.doubt();
    else if (failure === 'conflict' && batch.mode === 'locking') membership.mustCheckLease = true;
  }

  private post(results: readonly Task[]): void {
    const { batch } = this;
    const { id: worker, environment } = this.parts.context;
    const now = environment.timers.clock.now();
    for (const { instance: key, seq, caller, scheduled, outcome, finishedAt, crashes } of results) {
      const instance = batch.get(caller.id);
      // The end of its run has removed the task.
      if (!outcome || instance?.row.runId !== caller.runId || instance.isFinished) continue;
      // The time at which it finished decides whether it beat a timeout, however late this batch is.
      const at = batch.now - Math.floor(Math.max(now - finishedAt, 0));
      batch.post(instance, { key: scheduled.key, attempt: scheduled.attempt, ...outcome }, at);
      batch.finishedTasks.push({ instance: key, seq, worker });
      if (crashes > 0) this.work.heldBack.add(instance);
    }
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
      // It was cleared while its task ran again, but the turn for that result may be what took the worker down.
      if (work.heldBack.has(instance)) details.deaths ??= 1;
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

  private dispatch(hasSuspects: boolean): void {
    const { batch, plan, results } = this;
    const { context, dispatcher, trials } = this.parts;
    const scheduled: NewTask[] = [];
    const abandoned: NewTask[] = [];
    for (const { instance, decisions } of this.work.turns.values()) {
      if (instance.isActive) for (const task of decisions.scheduled.values()) scheduled.push(task);
      for (const task of decisions.abandoned) abandoned.push(task);
    }
    const finished = new Map<string, Task>();
    for (const task of results) finished.set(task.caller.id, task);
    this.dispatched = dispatcher.dispatch({
      scheduled,
      abandoned,
      finished,
      freed: results,
      mayStart: !context.isStopping,
      mayClaim: plan.mayClaim,
      hasSuspects: hasSuspects || trials.current !== undefined,
    });
    this.firstTaskClaim = batch.taskClaims.length;
    for (const claim of this.dispatched.claims) batch.taskClaims.push(claim);
  }

  /** Stores the instance's new tasks, and keeps its lease only while there is a reason to. */
  private settleLease(turns: Turns): void {
    const { context, slots } = this.parts;
    const { instance, decisions, run } = turns;
    const { row, details } = instance;
    let hasTasksHere = false;
    for (const task of decisions.abandoned) if (task.slotSince !== undefined) this.start(instance, task, false);
    for (const task of decisions.scheduled.values()) {
      const { scheduled, position, workflow, slotSince } = task;
      const definition = instance.isActive ? context.queueOf(workflow) : null;
      const worker = slotSince === undefined ? null : context.id;
      const { seq, activity } = scheduled;
      instance.newTasks.push({ seq, definition, activity, crashes: 0, position, worker, body: bodyOf(task) });
      if (worker !== null) this.start(instance, task, true);
      hasTasksHere ||= worker !== null;
    }
    if (instance.removedTasks.length > 0) this.keepFinishedOutOf(instance);
    if (!instance.isActive) return;
    const hasOlderTasks = turns.wasLoaded && run !== undefined && run.tasks.size > decisions.scheduled.size;
    if (run && (details.tasksPaused || hasOlderTasks)) instance.queueTasks(context.queueOf(run.workflow));
    if (this.work.deferred.has(instance)) return;

    if (!hasTasksHere && run) {
      for (const task of slots.of(row.id)?.values() ?? [])
        hasTasksHere ||= !task.outcome && run.tasks.has(task.scheduled.key);
    }
    // A long run stays where it is in memory for as long as it is busy. A sweep lets it go.
    const isBusy = run !== undefined && (turns.hasAdvanced || run.tasks.size > 0);
    const staysHere = row.historyLength >= longHistory && isBusy && !context.isStopping;
    row.owner = hasTasksHere || staysHere ? context.id : null;
  }

  private keepFinishedOutOf({ row, removedTasks }: Instance): void {
    const finished = new Set(
      this.batch.finishedTasks.flatMap(({ instance, seq }) => (instance === row.key ? seq : [])),
    );
    let kept = 0;
    for (const seq of removedTasks) if (!finished.has(seq)) removedTasks[kept++] = seq;
    removedTasks.length = kept;
  }

  private start({ row }: Instance, task: NewTask, isLeased: boolean): void {
    const { context, slots } = this.parts;
    const { from, workflow, scheduled, slotSince = 0, order } = task;
    this.batch.afterCommit(() => {
      const start = { instance: row.key, caller: from.caller, workflow, scheduled, crashes: 0, slotSince, isLeased };
      slots.start(start, context.environment.platform.clock.now());
    }, order);
  }

  private startClaimed({ workflow }: Queue, tasks: readonly TaskRow[], now: number): void {
    for (const { instance, crashes, body } of tasks) {
      this.batch.afterCommit(() => {
        const [caller, scheduled] = parse<TaskBody>(body);
        const start = { instance, caller, workflow, scheduled, crashes, slotSince: now, isLeased: true };
        this.parts.slots.start(start, now, hasReferences(body));
      });
    }
  }

  /** Aborts these tasks of the instance, or else all, where they run here. */
  private abort(id: string, seqs: readonly number[] | undefined): void {
    const { slots } = this.parts;
    const tasks = slots.of(id);
    if (!tasks) return;
    for (const task of seqs ? seqs.flatMap((seq) => tasks.get(seq) ?? []) : [...tasks.values()]) slots.release(task);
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
