import { type ActivityEnvironment, callActivity, type RunningActivity } from '../../activities/call-activity.js';
import type { ProgressPort } from '../../activities/progress.js';
import type { ActivityOutcome, ActivityScheduled, Stamped } from '../../core/history.js';
import type { ActivityDeclaration } from '../../data/declarations.js';
import { loadOnce } from '../../data/load-once.js';
import type { Workflow } from '../../workflow/program.js';
import { traceActivity } from '../instance/tracing.js';
import { Capacity } from './capacity.js';
import type { WorkerContext } from './context.js';
import { DelayedCall } from './delayed-call.js';
import { type Calls, Prefetch } from './prefetch.js';
import type { Reports } from './reports.js';
import { type Caller, neverStarted, type QueueSlot, type Stored, type Task } from './task.js';

export interface Start {
  readonly instance: number;
  readonly caller: Caller;
  readonly workflow: Workflow;
  readonly scheduled: Stamped<ActivityScheduled>;
  readonly crashes: number;
  readonly slotSince: number;
  /** False for a call that was abandoned as soon as it was reached. */
  readonly isLeased: boolean;
  /** Its input has large values that have not been read. */
  readonly hasReferences: boolean;
  /** See `Task`. */
  readonly pool: string;
  readonly queueSlot: QueueSlot | undefined;
  readonly stored: Stored | undefined;
}

const leastStarts = 10;

const loadTransactional = loadOnce(() => import('./transactions/call.js'));

const notCalled: RunningActivity = {
  outcome: Promise.resolve(neverStarted),
  isRunning: false,
  onReturn: (callback) => callback(),
  abandon: () => {},
};

/** The tasks that one worker runs. Each keeps its slot until its result is durable, and its function has returned. */
export class Slots {
  /** Those that a worker has gone down with. */
  readonly crashed = new Set<Task>();
  /** The leased tasks that have a result, in the order in which they got it. */
  finished: Task[] = [];
  /** Whether any of them may be from `finishAtOnce`. */
  mayHaveUncalled = false;
  readonly prefetch: Prefetch<Start>;
  /** The leased tasks, by their instance's id and then by `seq`. */
  private readonly leased = new Map<string, Map<number, Task>>();
  /** The others, whose functions have yet to return. */
  private readonly released = new Set<Task>();
  private taken = 0;
  private readonly byPool = new Map<string, number>();
  private readonly calling: ActivityEnvironment;

  constructor(
    private readonly context: WorkerContext,
    readonly reports: Reports | undefined,
  ) {
    const { settings, environment, logger } = context;
    this.calling = {
      functions: settings.functions,
      logger,
      limits: environment.limits,
      clock: environment.timers.clock,
    };
    this.prefetch = new Prefetch(environment.timers.clock);
  }

  /** Not kept in one set, whose discarded tables would hold every task until the next full garbage collection. */
  get tasks(): Task[] {
    const tasks = [...this.released];
    for (const ofInstance of this.leased.values()) for (const task of ofInstance.values()) tasks.push(task);
    return tasks;
  }

  /** How many functions have been called and are still waited for. */
  get running(): number {
    let count = 0;
    for (const task of this.tasks) if (task.isLeased && !task.outcome) count++;
    return count;
  }

  get hasLeases(): boolean {
    return this.leased.size > 0;
  }

  /**
   * How many instances a batch should start. While calls return at once, the worker itself is what holds them up, and a
   * start that waits in memory costs far less than a run whose task waits in the store.
   */
  get roomForStarts(): number {
    if (!this.prefetch.areAllQuick) return Number.POSITIVE_INFINITY;
    return Math.max(this.context.settings.concurrency - this.taken, leastStarts);
  }

  capacity(): Capacity {
    const { settings, code } = this.context;
    return new Capacity(settings.concurrency - this.taken, new Map(this.byPool), code.hasSeveralActivities);
  }

  of(id: string): ReadonlyMap<number, Task> | undefined {
    return this.leased.get(id);
  }

  start(start: Start, now: number): void {
    const calls = this.prefetch.admit(start.pool, start);
    if (calls) this.run(start, calls, now);
  }

  /** For a task that has nothing to run, and takes no slot: one that was withdrawn, or an instance's request for its own. */
  finishAtOnce(start: Start, outcome: ActivityOutcome, now: number): void {
    const task = taskOf(start, now);
    this.mayHaveUncalled = true;
    task.outcome = outcome;
    task.finishedAt = this.calling.clock.now();
    this.index(task);
    this.finished.push(task);
  }

  /** Its result is durable, or is not wanted. */
  release(task: Task): void {
    if (!task.isLeased) return;
    task.isLeased = false;
    const { id } = task.caller;
    const tasks = this.leased.get(id);
    tasks?.delete(task.seq);
    if (tasks?.size === 0) this.leased.delete(id);
    if (!task.outcome) task.running?.abandon();
    if (task.running) this.freeOnReturn(task);
  }

  releaseAll(): void {
    for (const task of this.tasks) this.release(task);
    this.finished = [];
  }

  private run(start: Start, calls: Calls<Start>, now: number): void {
    const { crashes, isLeased } = start;
    const task = taskOf(start, now);
    this.count(task, 1);
    if (crashes > 0) this.crashed.add(task);
    if (isLeased) this.index(task);
    this.call(task, start.hasReferences, calls);
    if (!isLeased) this.freeOnReturn(task);
  }

  private index(task: Task): void {
    const { id } = task.caller;
    // An earlier run of that id may have had a task in the same place.
    const earlier = this.leased.get(id)?.get(task.seq);
    if (earlier) this.release(earlier);
    if (!this.leased.get(id)?.set(task.seq, task)) this.leased.set(id, new Map<number, Task>().set(task.seq, task));
  }

  private begin(
    task: Task,
    activity: ActivityDeclaration,
    scheduled: ActivityScheduled,
    port?: ProgressPort,
    run = callActivity,
  ): RunningActivity {
    if (task.stored) task.movesTo = this.context.queues?.placement.newEntryOf(task, scheduled.input);
    if (task.movesTo) return notCalled;
    const { caller, workflow, isLeased } = task;
    const { id, startedAs: instanceId = id, runId, trace } = caller;
    const { errors } = workflow;
    const runWithin = workflow.checksPatterns && this.context.environment.platform.runWithin;
    const progress = port ?? (this.context.code.reporting.has(activity.name) ? null : undefined);
    const call = { instanceId, runId, scheduled, activity, errors, runWithin, abandoned: !isLeased, progress };
    if (!trace) return run(call, this.calling);
    return traceActivity(trace, call, () => run(call, this.calling), this.context.environment.store.isEncrypted);
  }

  private call(task: Task, hasReferences: boolean, calls: Calls<Start>): void {
    const { scheduled } = task;
    const { context } = this;
    const name = scheduled.activity;
    const activity = task.workflow.activities.find((declared) => declared.name === name) ?? { name };
    const reports = activity.progress && this.reports;
    const isTransactional = !activity.http && (scheduled.transactional || context.code.transactional.has(name));
    const running =
      hasReferences || reports || isTransactional
        ? new DelayedCall(
            context,
            () =>
              Promise.all([
                context.environment.blobs.whole(scheduled.input),
                reports?.portFor(task),
                isTransactional ? prepareTransactional(context, task) : undefined,
              ]),
            ([input, progress, run]) => this.begin(task, activity, { ...scheduled, input }, progress, run),
            task.queueSlot?.isRated === true,
          )
        : this.begin(task, activity, scheduled);
    task.running = running;
    void running.outcome.then((outcome) => {
      if (task.isLeased) {
        task.outcome = outcome;
        task.finishedAt = this.calling.clock.now();
        this.finished.push(task);
        this.context.batcher.wake();
      }
      const next = running.isRunning ? undefined : this.prefetch.next(calls);
      if (next) this.run(next, calls, task.startedAt);
    });
  }

  private freeOnReturn(task: Task): void {
    if (!task.running?.isRunning) this.free(task);
    else {
      this.released.add(task);
      task.running.onReturn(() => {
        this.released.delete(task);
        this.free(task);
        this.context.batcher.wake();
      });
    }
  }

  private free(task: Task): void {
    this.count(task, -1);
    if (task.crashes > 0) this.crashed.delete(task);
  }

  private count({ pool }: Task, change: number): void {
    this.taken += change;
    this.byPool.set(pool, (this.byPool.get(pool) ?? 0) + change);
  }
}

async function prepareTransactional(context: WorkerContext, task: Task): Promise<typeof callActivity> {
  const held = { instance: task.instance, seq: task.seq, runId: task.caller.runId, worker: context.id };
  return (await loadTransactional()).prepareCall(context, held);
}

function taskOf(start: Start, now: number): Task {
  const { instance, caller, workflow, scheduled, crashes, pool, queueSlot, stored, slotSince, isLeased } = start;
  const task: Task = {
    instance,
    seq: scheduled.seq,
    caller,
    workflow,
    scheduled,
    crashes,
    pool,
    queueSlot,
    stored,
    startedAt: now,
    slotSince,
    isLeased,
    running: undefined,
    outcome: undefined,
    finishedAt: 0,
    movesTo: undefined,
  };
  if (queueSlot) queueSlot.task = task;
  return task;
}
