import type { Batch } from '../../batch/batch.js';
import { lendersBelow, placeOf } from '../../queues/place.js';
import type { WorkerContext } from '../context.js';
import type { Task } from '../task.js';

/** Stores each task again, in the place that a deploy has given it. */
export function moveTasks(batch: Batch, context: WorkerContext, tasks: readonly Task[]): void {
  const oldestFirst = tasks.toSorted((one, other) => one.scheduled.at - other.scheduled.at || one.seq - other.seq);
  for (const { instance: key, seq, caller, workflow, scheduled, crashes, body, movesTo } of oldestFirst) {
    const instance = batch.get(caller.id);
    if (!movesTo || body === undefined || instance?.row.runId !== caller.runId) continue;
    if (instance.isFinished || instance.removedTasks.includes(seq)) continue;
    batch.finishedTasks.push({ instance: key, seq, worker: context.id });
    batch.queues.arrivals.push({
      instance,
      seq,
      definition: context.queueOf(workflow),
      activity: scheduled.activity,
      place: placeOf(movesTo, lendersBelow(instance)),
      body,
      crashes,
      deadline: null,
      // Before all that the batch has scheduled.
      order: -1,
    });
  }
}
