import type { Place } from '../../stores/queue-tables.js';
import { type Claimed, type InstanceWrite, keyOfTask, type TaskRow, withdrawn } from '../../stores/store.js';
import type { Batch } from '../batch/batch.js';
import type { Plan } from '../batch/participant.js';
import { hasReferences, parse } from '../blobs/references.js';
import type { Instance } from '../instance/instance.js';
import { slotRequestSeq } from '../queues/ids.js';
import { takeSlotFrom } from '../queues/instance-slot.js';
import type { BatchTurns } from './batch-turns.js';
import type { Dispatched, Queue } from './dispatcher.js';
import { owedBy, type Parts } from './parts.js';
import type { QueueClaims } from './queue-port.js';
import { bodyOf, type NewTask, neverStarted, type Task, type TaskBody } from './task.js';
import type { Turns } from './turns.js';

const resultsPerBatch = 1000;

/** What one batch does with one worker's tasks: it records results, stores new tasks, claims others, and starts them. */
export class BatchTasks {
  readonly results: readonly Task[];
  private dispatched: Dispatched | undefined;
  /** Where its claims stand among the batch's. */
  private firstClaim = 0;
  private hasTurnsWithoutCalls = false;
  private queueClaims: QueueClaims | undefined;
  private hasQueueClaims = false;
  private onReportsSaved: (() => void) | undefined;
  private readonly moving: Task[] = [];
  private finishedKeys: Set<string> | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly batch: Batch,
    private readonly plan: Plan,
    private readonly work: BatchTurns,
  ) {
    const finished = plan.isOnlyForJobs && !parts.context.isStopping ? [] : parts.slots.finished;
    const results = finished.filter((task) => task.isLeased && plan.mayRun(task.caller.id));
    this.results = results.length > resultsPerBatch ? results.slice(0, resultsPerBatch) : results;
  }

  get hasClaims(): boolean {
    return this.hasQueueClaims || (this.dispatched !== undefined && this.dispatched.claims.length > 0);
  }

  /** An optimistic batch leaves it to the commit to find out that a task is no longer this worker's. */
  postResults(): Promise<void> | undefined {
    const { batch, results } = this;
    if (batch.mode === 'optimistic' || results.length === 0) return void this.post(results);
    const checking = batch.environment.store.holdsTasks(this.parts.context.id, results);
    return checking.then((isHeld) => this.post(results.filter((_, index) => isHeld[index])));
  }

  /** `mayOweTrials` if the batch leaves a suspect to this worker, or claims instances, which may be suspects. */
  dispatch(mayOweTrials: boolean): void {
    const { batch, plan, results } = this;
    const { context, dispatcher } = this.parts;
    const earlier = owedBy(this.parts);
    const owed = mayOweTrials ? 'trials' : earlier === 'nothing' && this.work.deferred.size > 0 ? 'turns' : earlier;
    const scheduled: NewTask[] = [];
    const abandoned: NewTask[] = [];
    for (const { instance, decisions } of this.work.turns.values()) {
      for (const task of decisions.scheduled.values()) {
        if (task.place) this.queue(instance, task, task.place);
        else if (instance.isActive) scheduled.push(task);
      }
      for (const task of decisions.abandoned) abandoned.push(task);
    }
    this.hasTurnsWithoutCalls = this.work.turns.size > 0 && results.length + scheduled.length === 0;
    const finished = new Map<string, Task>();
    const freed = this.parts.slots.mayHaveUncalled ? results.filter(({ running }) => running) : results;
    for (const task of freed) finished.set(task.caller.id, task);
    if (this.moving.length > 0) context.queues?.move(batch, this.moving, this.work.turns);
    this.queueClaims = context.queues?.prepare(batch, results);
    this.dispatched = dispatcher.dispatch({
      scheduled,
      abandoned,
      finished,
      freed,
      mayStart: !context.isStopping,
      mayClaim: plan.mayClaim,
      owed,
    });
    this.firstClaim = batch.taskClaims.length;
    for (const claim of this.dispatched.claims) batch.taskClaims.push(claim);
    this.hasQueueClaims = this.queueClaims?.submit(this.dispatched.shares, plan.mayClaim) === true;
    this.onReportsSaved = this.parts.slots.reports?.addTo(batch.reports, results);
  }

  /** After `dispatch`. Gives whether any of the instance's new tasks is to run here. */
  store({ instance, decisions }: Turns): boolean {
    const { context } = this.parts;
    let hasTasksHere = false;
    for (const task of decisions.abandoned) if (task.slotSince !== undefined) this.start(instance, task, false);
    for (const task of decisions.scheduled.values()) {
      const { scheduled, position, workflow, slotSince, place } = task;
      if (place) {
        hasTasksHere ||= context.queues?.isFlowing(place.queue) === true;
        continue;
      }
      const definition = instance.isActive ? context.queueOf(workflow) : null;
      const worker = slotSince === undefined ? null : context.id;
      const { seq, activity } = scheduled;
      instance.newTasks.push({ seq, definition, activity, crashes: 0, position, worker, body: bodyOf(task) });
      if (worker !== null) this.start(instance, task, true);
      hasTasksHere ||= worker !== null;
    }
    if (instance.removedTasks.length > 0) this.keepFinishedOutOf(instance);
    return hasTasksHere;
  }

  committed(writes: readonly InstanceWrite[], claimed: Claimed | undefined, now: number): void {
    const { dispatched } = this;
    const { slots, dispatcher } = this.parts;
    for (const task of this.results) slots.release(task);
    slots.finished = slots.finished.filter(({ isLeased }) => isLeased);
    for (const { before, clearTasks, removedTasks } of writes) {
      if (before && clearTasks) this.abort(before.id, undefined);
      else if (before && removedTasks.length > 0) this.abort(before.id, removedTasks);
    }
    if (this.hasTurnsWithoutCalls) slots.prefetch.areAllQuick = false;
    this.onReportsSaved?.();
    if (!dispatched) return;
    const tasks = claimed?.tasks.slice(this.firstClaim) ?? [];
    dispatcher.committed(dispatched, tasks);
    for (const [activity, count] of dispatched.capacity.limits) slots.prefetch.limit(activity, count);
    for (const [index, { queue }] of dispatched.claims.entries()) this.startClaimed(queue, tasks[index] ?? [], now);
    this.queueClaims?.committed(claimed);
  }

  failed(): void {
    this.queueClaims?.failed();
  }

  private queue(instance: Instance, task: NewTask, place: Place): void {
    const { from, scheduled, workflow, deadline, order } = task;
    const { seq, activity } = scheduled;
    const definition = this.parts.context.queueOf(workflow);
    this.batch.queues.arrivals.push({
      instance,
      seq,
      definition,
      activity,
      place,
      body: bodyOf(task),
      parsed: [from.caller, scheduled],
      deadline,
      order,
    });
  }

  private post(results: readonly Task[]): void {
    const { batch } = this;
    const { id: worker, environment } = this.parts.context;
    const now = environment.timers.clock.now();
    for (const task of results) {
      const { instance: key, seq, caller, scheduled, outcome, finishedAt, crashes, queueSlot } = task;
      const instance = batch.get(caller.id);
      // The end of its run has removed the task.
      if (!outcome || instance?.row.runId !== caller.runId || instance.isFinished) continue;
      if (task.movesTo) {
        instance.hasMovedTasks = instance.details.hasQueuedTasks = true;
        batch.wake(instance);
        this.moving.push(task);
        continue;
      }
      batch.finishedTasks.push({ instance: key, seq, worker });
      if (queueSlot && seq === slotRequestSeq) {
        takeSlotFrom(batch, instance, worker, queueSlot);
        continue;
      }
      // The time at which it finished decides whether it beat a timeout, however late this batch is.
      const at = batch.now - Math.floor(Math.max(now - finishedAt, 0));
      batch.post(instance, { key: scheduled.key, attempt: scheduled.attempt, ...outcome }, at);
      if (crashes === 0) continue;
      // It was cleared while its task ran again, but the turn for that result may be what took the worker down.
      instance.details.deaths ??= 1;
      this.work.heldBack.add(instance);
    }
  }

  private keepFinishedOutOf({ row, removedTasks }: Instance): void {
    this.finishedKeys ??= new Set(this.batch.finishedTasks.map(keyOfTask));
    let kept = 0;
    for (const seq of removedTasks)
      if (!this.finishedKeys.has(keyOfTask({ instance: row.key, seq }))) removedTasks[kept++] = seq;
    removedTasks.length = kept;
  }

  private start({ row }: Instance, task: NewTask, isLeased: boolean): void {
    const { context, slots } = this.parts;
    const { from, workflow, scheduled, slotSince = 0, order } = task;
    this.batch.afterCommit(() => {
      const { caller } = from;
      slots.start(
        {
          instance: row.key,
          caller,
          workflow,
          scheduled,
          crashes: 0,
          slotSince,
          isLeased,
          hasReferences: false,
          pool: scheduled.activity,
          queueSlot: undefined,
          stored: undefined,
        },
        context.environment.platform.clock.now(),
      );
    }, order);
  }

  private startClaimed({ workflow, activity: pool }: Queue, tasks: readonly TaskRow[], now: number): void {
    const { slots } = this.parts;
    for (const { instance, crashes, body, wasLeased = false } of tasks) {
      this.batch.afterCommit(() => {
        const [caller, scheduled] = parse<TaskBody>(body);
        const start = {
          instance,
          caller,
          workflow,
          scheduled,
          crashes,
          slotSince: now,
          isLeased: true,
          hasReferences: hasReferences(body),
          pool,
          queueSlot: undefined,
          stored: { body, wasLeased, deadline: null },
        };
        if (pool === withdrawn) slots.finishAtOnce(start, neverStarted, now);
        else slots.start(start, now);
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
}
