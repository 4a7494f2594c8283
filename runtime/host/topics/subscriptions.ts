/** Keeps the records of an instance's waits by key in step with its turns. */
import type { RecordedEvent, Subscribed } from '../../core/history.js';
import type { RecordRow } from '../../stores/records.js';
import type { Batch } from '../batch/batch.js';
import type { Instance } from '../instance/instance.js';
import { recordsOf } from '../records/batch-records.js';
import { give, publishAgain } from './route.js';
import { type Publication, type Subscription, subscriberOf, subscriptionId, type Topic, topicOf } from './topic.js';

/** `events` are those of one turn. */
export async function followSubscriptions(
  batch: Batch,
  instance: Instance,
  events: readonly RecordedEvent[],
): Promise<void> {
  const records = recordsOf(batch);
  const { workflow, runId } = instance.row;
  const ended = new Set(events.flatMap((event) => (event.type === 'Unsubscribed' ? event.key : [])));
  // A wait that began and ended in this turn must not draw an event that another could have.
  const begun = events.flatMap((event) => (event.type === 'Subscribed' && !ended.has(event.key) ? event : []));
  for (const { names, eventKey } of begun)
    for (const name of names) records.wantList(topicOf(workflow, name, eventKey).kept);
  const idsOf = (key: string, names: readonly string[]): string[] =>
    names.map((name) => subscriptionId(runId, key, name));
  const closed = events.flatMap((event) => (event.type === 'Unsubscribed' ? idsOf(event.key, event.names) : []));
  const [input] = events;
  const taken = input?.type === 'EventPublished' ? idsOf(input.key, [input.name]) : [];
  for (const id of [...taken, ...closed]) records.want(id);

  for (const id of taken) if (await records.get(id)) records.remove(id);
  const rows: RecordRow[] = [];
  for (const id of closed) {
    const row = await records.get(id);
    if (row) rows.push(row);
  }
  await unsubscribe(batch, rows);
  for (const event of begun) await subscribe(batch, instance, event);
}

/** For an instance that has ended without unwinding. */
export async function endSubscriptions(batch: Batch, { row }: Instance): Promise<void> {
  await unsubscribe(batch, await recordsOf(batch).ownedBy(subscriberOf(row.runId)));
}

/** All are removed first, or else one could be given the event of another. */
async function unsubscribe(batch: Batch, rows: readonly RecordRow[]): Promise<void> {
  for (const { id } of rows) recordsOf(batch).remove(id);
  const events = rows.flatMap(({ content }) => (JSON.parse(content) as Subscription).event ?? []);
  for (const event of events.sort((one, other) => one.raisedAt - other.raisedAt)) await publishAgain(batch, event);
}

async function subscribe(
  batch: Batch,
  instance: Instance,
  { key, names, eventKey, deadline }: Subscribed,
): Promise<void> {
  const records = recordsOf(batch);
  const { now } = batch;
  const { workflow, runId } = instance.row;
  const wait: Subscription = { instance: instance.id, runId, key, names, deadline };
  const topics = names.map((name) => ({ id: subscriptionId(runId, key, name), ...topicOf(workflow, name, eventKey) }));
  instance.details.hasSubscriptions = true;
  let oldest: RecordRow | undefined;
  for (const topic of topics) {
    records.assumeNew(topic.id);
    const row = await firstKept(batch, topic);
    if (row && row.rank < (oldest?.rank ?? Number.POSITIVE_INFINITY)) oldest = row;
  }

  if (oldest && Math.min(oldest.rank, now) <= (deadline ?? now)) {
    records.remove(oldest.id);
    await give(batch, JSON.parse(oldest.content) as Publication, { instance, wait });
  } else if ((deadline ?? now) >= now) {
    for (const { id, waits, kept } of topics) {
      records.put({ id, content: JSON.stringify(wait), list: waits, rank: now, owner: subscriberOf(runId) });
      records.keepExclusive(waits, kept);
    }
  }
}

/** Those before it that have expired leave the list, and a sweep deals with them. */
async function firstKept(batch: Batch, { kept }: Topic): Promise<RecordRow | undefined> {
  const records = recordsOf(batch);
  let row = await records.first(kept);
  for (; row && Number(row.expiresAt) <= batch.now; row = await records.first(kept))
    records.put({ ...row, list: null });
  return row;
}
