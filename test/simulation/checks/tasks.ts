import { isDeepStrictEqual } from 'node:util';
import { isFinal } from '../../../runtime/data/status.js';
import { neverStarted } from '../../../runtime/host/worker/task.js';
import type { Entry } from '../../../runtime/stores/memory/database.js';
import type { TaskRow } from '../../../runtime/stores/store.js';
import type { Commit } from '../database.js';
import { queueOfActivity } from '../deploys.js';
import type { SimulatedProcess } from '../process.js';
import type { RunRecord } from '../run-record.js';
import type { Simulation } from '../simulation.js';

/** Holds the stored tasks and leases against the histories, after each commit. */
export class Tasks {
  constructor(private readonly simulation: Simulation) {}

  /** For the result of an activity, which a commit has put in history or in an inbox. */
  answered(commit: Commit, run: RunRecord | undefined, answer): void {
    const { world, ledger, activities } = this.simulation;
    const attempt = run?.attemptOf(answer);
    world.check(attempt, 'promise 2', 'a result is for an attempt of its own run', answer);
    if (!attempt || attempt.answeredIn !== undefined) return;
    attempt.answeredIn = ledger.commits;
    const task = commit.found.get(run.runId)?.tasks.get(attempt.scheduled.seq);
    if (answer.error?.cause?.name === 'WorkerCrashed') {
      ledger.blame.failedAsCrashed(commit, attempt, task?.worker);
      return;
    }
    if (answer.error?.message === neverStarted.error.message) {
      world.note('call withdrawn', answer.key);
      const isRight = !attempt.wasCalled && run.events.some(({ key }) => key === `${answer.key}:grace`);
      world.check(isRight, 'undo', 'only a cancelled call that never began is withdrawn', run.id, answer);
      attempt.isWithdrawn = true;
      return;
    }
    const hasLease = task?.worker === commit.worker;
    world.check(
      hasLease,
      'promise 3',
      "only the holder of a task's lease commits its result",
      commit.worker,
      task,
      answer,
    );
    activities.checkAnswer(commit, run.runId, answer);
  }

  check({ changes, claimed, granted, found, process }: Commit): void {
    const { world, database } = this.simulation;
    const keys = new Set<number>();
    for (const { row } of changes.writes) keys.add(row.key);
    for (const { row } of found.values()) keys.add(row.key);
    for (const { instance } of [...changes.releasedTasks, ...granted]) keys.add(instance);
    for (const { instance, worker } of claimed.tasks.flat()) {
      keys.add(instance);
      const others = [...database.byKey.get(instance).tasks.values()].filter(
        (task) => (task.worker ?? worker) !== worker,
      );
      world.note(others.length > 0 ? 'task claimed beside another worker' : 'task claimed', worker);
    }
    for (const key of keys) if (database.byKey.has(key)) this.checkInstance(database.byKey.get(key), process);
  }

  private checkInstance(entry: Entry, author: SimulatedProcess): void {
    const { row, tasks } = entry;
    const { world, ledger, database } = this.simulation;
    const run = ledger.runs.get(row.runId);
    const isHeldWell = (worker: string | null): boolean => worker === null || database.workers.has(worker);
    world.check(isHeldWell(row.owner), 'promise 7', 'only a registered worker owns an instance', row);
    const isActive = ['Running', 'Pending', 'Held'].includes(row.status);
    const checkHeld = (task: TaskRow): void => {
      world.check(isHeldWell(task.worker), 'promise 7', 'only a registered worker holds a task', task);
      world.check(
        isActive || task.definition === null,
        'tasks',
        'only a running instance has tasks in a queue',
        row,
        task,
      );
    };
    let awaited = 0;
    const slotRequest = tasks.get(0);
    if (slotRequest) {
      awaited++;
      const isBeforeTurn = !isFinal(row.status) && (!run || run.ending || run.hasGoneBack);
      world.check(isBeforeTurn, 'tasks', 'an instance waits for a slot only before a run, or a retry', row);
      checkHeld(slotRequest);
    }
    for (const request of run?.open.values() ?? []) {
      if (request.type !== 'ActivityScheduled') continue;
      const attempt = run.attemptOf(request);
      if (attempt.answeredIn !== undefined) {
        const isKept = database.messagesOf(entry).some(({ input }) => run.attemptOf(input) === attempt);
        world.check(isKept, 'promise 1', 'a result is kept until it is read', row.id, request);
        continue;
      }
      awaited++;
      const task = tasks.get(request.seq);
      world.check(task, 'tasks', 'each attempt that a run waits for has a task or a result', row.id, request);
      if (!task) continue;
      if (!attempt.isStored) {
        const [{ id, runId }, { key }] = JSON.parse(database.whole(task.body));
        const isRight = isDeepStrictEqual([id, runId, key], [row.id, row.runId, request.key]);
        world.check(isRight, 'tasks', 'a task names its run and its step', task, request);
        const queue = author.deploy && queueOfActivity[task.activity];
        world.check(task.place?.queue === queue, 'limits', "each attempt waits in its activity's queue", task);
      }
      attempt.ticket = ledger.queues.ticketOf(task);
      attempt.isStored = true;
      if (task.worker !== null && !attempt.leasedIn.has(task.worker)) attempt.leasedIn.set(task.worker, ledger.commits);
      checkHeld(task);
      world.check(
        task.crashes === attempt.crashes,
        'tasks',
        'a task counts the crashes that it was in',
        task,
        attempt.crashes,
      );
    }
    world.check(tasks.size === awaited, 'tasks', 'no task is left that nothing waits for', row, tasks);
  }
}
