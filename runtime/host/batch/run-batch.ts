/** The phases of one batch, up to its commit. */
import { outboxOf } from '../../stores/outbox.js';
import type { Changes, Claimed, InstanceRow } from '../../stores/store.js';
import { failureOf } from '../../stores/store-error.js';
import { loadOutbox } from '../outbox/load.js';
import { giveUpSlot } from '../queues/instance-slot.js';
import { loadSettling } from '../records/load.js';
import type { Batch, Job } from './batch.js';
import { merge } from './merge.js';
import type { Contribution } from './participant.js';
import { readTopics, runJobs } from './run-jobs.js';

export interface Work {
  readonly jobs: readonly Job[];
  /** Instances that are to be given a turn, or that must be looked at for another reason. */
  readonly visits: readonly string[];
  readonly contributions: readonly Contribution[];
  trusted(id: string): InstanceRow | undefined;
}

export interface Committed {
  readonly changes: Changes;
  readonly claimed: Claimed | undefined;
}

/** Gives the refusal of each job that had one. */
export async function fill(batch: Batch, work: Work): Promise<Map<Job, Error>> {
  const { jobs, visits, contributions } = work;
  await readInstances(batch, work);
  for (const id of visits) {
    const instance = batch.get(id);
    if (instance) batch.awake.add(instance);
  }
  for (const contribution of contributions) await contribution.postResults();
  const outbox = outboxOf(batch.environment.store);
  if (outbox && jobs.some(({ topic }) => topic !== undefined)) await readTopics(batch, jobs);
  const committed = outbox?.isInUse && (await (await loadOutbox()).committedJobs(batch, outbox, jobs));
  const refusals = await runJobs(batch, committed ? [...committed, ...jobs] : jobs);

  // No workflow's code runs under a lock. A turn can wake other instances, which then have theirs in the same batch.
  for (let isBusy = batch.mode === 'optimistic'; isBusy && batch.awake.size > 0; ) {
    isBusy = false;
    for (const contribution of contributions) isBusy = (await contribution.giveTurns()) || isBusy;
    if (batch.requestEvents.length > 0) await (await loadSettling()).settleRequests(batch);
  }
  for (const instance of batch.instances.values()) {
    if (!instance || instance.isActive) continue;
    // `resume` wakes one that is suspended, and each worker seeks out those that are stalled.
    const { row, details } = instance;
    row.wakeAt = row.readyAt = null;
    if (row.status !== 'Stalled' || instance.before?.status !== 'Stalled') row.owner = null;
    details.trial &&= undefined;
    // Or else it would use up a start of every window until it goes on.
    if (details.queue?.isStarting) giveUpSlot(batch, instance);
    if (!instance.isFinished) instance.pauseTasks();
  }
  for (const contribution of contributions) contribution.lease();
  return refusals;
}

export async function commit(batch: Batch, changes: Changes): Promise<Committed> {
  const { workers, unchanged, blobs, queues, records, ...written } = changes;
  if (!batch.usesQueues && !records && Object.values(written).every((list) => list.length === 0)) {
    await batch.transaction.rollback();
    return { changes, claimed: { instances: [], tasks: [] } };
  }
  try {
    return { changes, claimed: await batch.transaction.commit(await batch.complete(changes)) };
  } catch (error) {
    if (failureOf(error) !== 'conflict' || batch.mode === 'locking' || batch.recorded === 0) throw error;
    const transaction = await batch.environment.store.begin('locking');
    try {
      if (!(await merge(batch, transaction))) throw error;
      const merged = batch.changes();
      return { changes: merged, claimed: await transaction.commit(await batch.complete(merged)) };
    } finally {
      await transaction.rollback();
    }
  }
}

/** What a caller is told must be fresh, so the instances of jobs are read even where a worker's row could be trusted. */
async function readInstances(batch: Batch, { jobs, visits, contributions, trusted }: Work): Promise<void> {
  const mayAssume = batch.mode === 'optimistic';
  const wanted = new Set<string>();
  for (const { id, expectsNew } of jobs) if (id !== undefined && !(expectsNew && mayAssume)) wanted.add(id);
  for (const ids of [visits, ...contributions.map(({ ids }) => ids)]) {
    for (const id of ids) {
      if (wanted.has(id) || batch.instances.has(id)) continue;
      const row = mayAssume ? trusted(id) : undefined;
      if (row) batch.assume(id, row);
      else wanted.add(id);
    }
  }
  if (wanted.size > 0) await batch.read([...wanted]);
  for (const { id } of jobs) {
    if (id === undefined) continue;
    if (batch.instances.has(id)) batch.relyOn(id);
    else batch.assume(id, undefined);
  }
}
