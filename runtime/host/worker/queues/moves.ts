import type { Batch } from '../../batch/batch.js';
import { lendersBelow, placeOf } from '../../queues/place.js';
import type { WorkerContext } from '../context.js';
import type { Runs } from '../queue-port.js';
import { neverStarted, type Task } from '../task.js';

/** Stores each task again, in the place that a deploy has given it. */
export function moveTasks(batch: Batch, context: WorkerContext, tasks: readonly Task[], runs: Runs): void {
  const oldestFirst = tasks.toSorted((one, other) => one.scheduled.at - other.scheduled.at || one.seq - other.seq);
  for (const { instance: rowKey, seq, caller, workflow, scheduled, crashes, stored, movesTo } of oldestFirst) {
    const instance = batch.get(caller.id);
    if (!movesTo || !stored || instance?.row.runId !== caller.runId) continue;
    if (instance.isFinished || instance.removedTasks.includes(seq)) continue;
    batch.finishedTasks.push({ instance: rowKey, seq, worker: context.id });

    const { key, attempt, activity } = scheduled;
    const { body, wasLeased } = stored;
    const execution = runs.get(instance)?.run?.execution;
    if (!wasLeased && execution?.cancelledCall(key)) {
      batch.post(instance, { key, attempt, ...neverStarted });
      continue;
    }
    // One that has passed may have cancelled the call while it was leased, and then the call is waited for.
    const earlier = (stored.deadline ?? 0) > batch.now ? stored.deadline : null;
    batch.queues.arrivals.push({
      instance,
      seq,
      definition: context.queueOf(workflow),
      activity,
      place: placeOf(movesTo, lendersBelow(instance)),
      body,
      crashes,
      wasLeased,
      deadline: wasLeased ? null : (execution?.deadlineOf(key) ?? earlier),
      // Before all that the batch has scheduled.
      order: -1,
    });
  }
}
