import { isRefusal } from '../../client/refusals.js';
import type { Batch, Job } from './batch.js';

/** The first read of the jobs that publish, which also tells whether the outbox is in use. */
export async function readTopics(batch: Batch, jobs: readonly Job[]): Promise<void> {
  for (const job of jobs) job.prepare?.(batch);
  const topic = jobs.find((job) => job.topic !== undefined)?.topic;
  if (topic !== undefined) await batch.records?.first(topic);
}

export async function runJobs(batch: Batch, jobs: readonly Job[]): Promise<Map<Job, Error>> {
  await lookUpEventIds(batch, jobs);
  for (const job of jobs) job.prepare?.(batch);
  const refusals = new Map<Job, Error>();
  for (const job of jobs) {
    try {
      await job.run(batch);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      refusals.set(job, error);
    }
  }
  return refusals;
}

async function lookUpEventIds(batch: Batch, jobs: readonly Job[]): Promise<void> {
  const wanted = jobs.flatMap(({ id, eventId }) => {
    const instance = id === undefined || eventId === undefined ? undefined : batch.get(id);
    return instance && eventId !== undefined ? { instance, eventId } : [];
  });
  if (wanted.length === 0) return;
  const seen = await batch.transaction.hasEventIds(wanted.map(({ instance, eventId }) => [instance.id, eventId]));
  for (const [index, { instance, eventId }] of wanted.entries()) if (seen[index]) instance.noteEventId(eventId, false);
}
