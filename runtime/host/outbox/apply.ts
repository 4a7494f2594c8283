/** Applying committed calls. A batch does so before all else that it does to their instance or topic. */
import { isRefusal } from '../../client/refusals.js';
import { InstanceFinished } from '../../data/errors.js';
import type { Outbox, Target } from '../../stores/outbox.js';
import type { CommittedCall } from '../../stores/store.js';
import { StoreError } from '../../stores/store-error.js';
import type { Batch, Job } from '../batch/batch.js';
import { asMessage } from '../instance/inbox.js';
import type { Instance } from '../instance/instance.js';
import { type StoredCall, storedJob, targetOf } from './call.js';

interface Entry extends CommittedCall {
  readonly call: StoredCall;
}

/** For the instances that the batch has read, and the topics of `jobs`. One that `isTrial` is never committed. */
export async function committedJobs(
  batch: Batch,
  outbox: Outbox,
  jobs: readonly Job[],
  isTrial = false,
): Promise<Job[]> {
  const targets = [...new Set([...batch.instances.keys(), ...jobs.flatMap((job) => targetOf(job) ?? [])])];
  if (targets.length === 0) return [];
  const found = await (await outbox.open()).read(targets);
  const entries = found.flatMap((target, index) => {
    const id = targets[index] as string;
    const instance = batch.get(id);
    // Another batch may have applied calls between the two reads, and nothing may overtake those.
    if (instance && instance.before?.revision !== target.row?.revision) instance.isOrderSensitive = true;
    if (isBehind(instance, target, isTrial))
      throw new StoreError('conflict', `Instance ${JSON.stringify(id)} has changed`);
    if (target.calls.length > 0) batch.relyOn(id);
    for (const call of target.calls) batch.takenCalls.push(call);
    return inOrder(target.calls.map((row) => ({ ...row, call: JSON.parse(row.content) })));
  });
  // Calls for different targets can reach one instance.
  return entries.sort((one, other) => one.position - other.position).map(jobOfEntry);
}

/** A call must not be dropped, refused or put out of order on the word of a row that is older than the outbox as it was read. */
function isBehind(instance: Instance | undefined, { row, calls }: Target, isTrial: boolean): boolean {
  if (calls.length === 0 && !instance?.isFinished) return false;
  return instance?.before?.key !== row?.key || (!isTrial && instance?.before?.revision !== row?.revision);
}

/** An event with `orStart` that was raised while the old instance still ran must not take an id that has since been reserved. */
function inOrder(entries: Entry[]): Entry[] {
  const before = entries.slice(0, entries.findIndex(({ isReserved }) => isReserved) + 1);
  const isLate = ({ call, isReserved }: Entry): boolean =>
    !isReserved && call.kind === 'raise' && !!call.request.orStart;
  const sorted = [
    ...before.filter((entry) => !isLate(entry)),
    ...before.filter(isLate),
    ...entries.slice(before.length),
  ];
  return entries.map(({ position }, index) => ({ ...(sorted[index] as Entry), position }));
}

function jobOfEntry({ call, at }: Entry): Job {
  const job = storedJob(call);
  return {
    ...job,
    async run(batch) {
      batch.committedAt = Math.min(at, batch.transaction.now);
      try {
        await job.run(batch);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        if (error instanceof InstanceFinished) leaveUnread(batch, call, job);
        else reportDropped(batch, call, error);
      } finally {
        batch.committedAt = undefined;
      }
    },
  };
}

/** As if it had come just before the end, so that a `retry()` finds it. */
function leaveUnread(batch: Batch, call: StoredCall, { id = '', eventId }: Job): void {
  const instance = batch.get(id);
  if (!instance || call.kind !== 'raise') return;
  const { name, data, by } = call.request;
  instance.inbox.push(asMessage({ type: 'EventRaised', name, data, raisedAt: batch.now, by }));
  if (eventId !== undefined) instance.noteEventId(eventId, true);
}

/** Its instance has ended and been purged or replaced since the call. Workers log what an effect throws. */
function reportDropped(batch: Batch, { kind, workflow }: StoredCall, cause: Error): void {
  batch.afterCommit(() => {
    throw new Error(`A ${kind} of ${workflow} that a transaction committed has been dropped. ${cause.message}`, {
      cause,
    });
  });
}
