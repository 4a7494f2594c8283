/** Freeing what a worker has leased, when it stops or has gone. */
import { activityFailure } from '../../activities/outcome.js';
import type { Logger } from '../../client/worker.js';
import type { ActivityOutcome } from '../../core/history.js';
import { keyOfTask, type TaskRow } from '../../stores/store.js';
import type { Batch, Job } from '../batch/batch.js';
import { parse } from '../blobs/references.js';
import { slotRequestSeq } from '../queues/ids.js';
import { mostCrashes } from './crashed-tasks.js';
import { countDeath } from './suspects.js';
import type { StoredOutcome, TaskBody } from './task.js';

/** Where a worker always has turns to give, the crashes must still come to an end. */
const mostCrashesBesideTurns = 10 * mostCrashes;

const crashed: ActivityOutcome = {
  ...activityFailure('WorkerCrashed', `The worker went down ${mostCrashes} times while this activity ran`),
  permanent: true,
  inDoubt: true,
};

export function dismissJob(worker: string, reason: 'stopped' | 'gone', logger: Logger): Job {
  return {
    locks: true,
    async run(batch) {
      if (batch.dismiss.includes(worker) || !(await batch.transaction.lockWorker(worker))) return;
      const { store } = batch.environment;
      const [owned, leased] = await Promise.all([store.owned(worker), store.leasedTasks(worker)]);
      batch.dismiss.push(worker);
      await leaveQueues(batch, worker);
      // A queue that nobody declares may have been deleted while the worker had tasks of it that it never heard of.
      if (leased.some(({ isQueued }) => isQueued)) batch.queues.hasReleasedTasks = true;
      await batch.load(owned);
      for (const id of owned) {
        const instance = batch.get(id);
        if (instance?.row.owner !== worker) continue;
        instance.row.owner = null;
        if (reason === 'gone') countDeath(batch, instance, worker, logger);
        batch.wake(instance);
      }

      await deliverStored(batch, leased, worker);
      if (reason === 'gone') {
        batch.afterCommit(() => void store.endTransactionsOf?.(worker));
        const starting = leased.flatMap(({ seq, body }) => (seq === slotRequestSeq ? parse<TaskBody>(body)[0].id : []));
        await suspectStarting(batch, starting, owned, worker, logger);
        const calls = leased.filter(({ seq }) => seq !== slotRequestSeq);
        const only = calls.find(({ outcome }) => !outcome);
        if (only && only.crashes + 1 >= mostCrashes && wasAlone(only, calls, [...owned, ...starting])) {
          await answer(batch, only, worker, crashed);
        }
      }
      const finished = new Set(batch.finishedTasks.map(keyOfTask));
      for (const { instance, seq, crashes } of leased) {
        if (finished.has(keyOfTask({ instance, seq }))) continue;
        const mayBeToBlame = reason === 'gone' && seq !== slotRequestSeq;
        batch.releasedTasks.push({ instance, seq, worker, crashes: mayBeToBlame ? crashes + 1 : crashes });
      }
    },
  };
}

/** An instance's first turn is in the batch that gives it its slot, and nothing owns it until that is committed. */
async function suspectStarting(
  batch: Batch,
  ids: readonly string[],
  owned: readonly string[],
  worker: string,
  logger: Logger,
): Promise<void> {
  await batch.load(ids);
  for (const id of ids) {
    const instance = batch.get(id);
    if (instance?.waitsForSlot && !owned.includes(id)) countDeath(batch, instance, worker, logger);
  }
}

/** The step frees the slots that it has in each. */
async function leaveQueues(batch: Batch, worker: string): Promise<void> {
  const { store } = batch.environment;
  if (!(await store.poll(worker, [])).hasNamedQueues) return;
  for (const { name } of (await store.namedQueues()).queues) batch.queues.of(name);
}

/** Whether the worker had no other task, and no other instance, whose turn might have been to blame. */
function wasAlone({ body, crashes }: TaskRow, leased: readonly TaskRow[], owned: readonly string[]): boolean {
  const [caller] = parse<TaskBody>(body);
  return leased.length === 1 && (owned.every((id) => id === caller.id) || crashes >= mostCrashesBesideTurns);
}

/** So a task that has an outcome never runs again. Its time decides whether it beat a timeout. */
async function deliverStored(batch: Batch, leased: readonly TaskRow[], worker: string): Promise<void> {
  const finished = new Set(batch.finishedTasks.map(keyOfTask));
  const tasks = leased.filter((task) => task.outcome && !finished.has(keyOfTask(task)));
  await batch.load(tasks.map(({ body }) => parse<TaskBody>(body)[0].id));
  for (const task of tasks) {
    const [at, outcome] = parse<StoredOutcome>(task.outcome ?? '');
    await answer(batch, task, worker, outcome, Math.max(batch.transaction.now - at, 0));
  }
}

async function answer(batch: Batch, task: TaskRow, worker: string, outcome: ActivityOutcome, age = 0): Promise<void> {
  const [{ id, runId }, { key, attempt }] = parse<TaskBody>(task.body);
  await batch.load([id]);
  const instance = batch.get(id);
  if (instance?.row.runId !== runId || instance.isFinished) return;
  batch.finishedTasks.push({ instance: task.instance, seq: task.seq, worker });
  batch.post(instance, { ...outcome, key, attempt }, batch.now - age);
}
