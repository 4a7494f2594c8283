/** Keeps the records of an instance's waits by key in step with its turns. */
import type { Answer, RecordedEvent, Subscribed } from '../../core/history.js';
import { foldEventName } from '../../data/declarations.js';
import type { RecordRow } from '../../stores/records.js';
import type { Batch } from '../batch/batch.js';
import { isEvent } from '../instance/inbox.js';
import type { Instance } from '../instance/instance.js';
import { recordsOf } from '../records/batch-records.js';
import { discard, type Given, give, post, publishAgain } from './route.js';
import { type Publication, type Subscription, subscriberOf, subscriptionId, type Topic, topicOf } from './topic.js';

/** For the waits that have ended in one turn. */
export async function followSubscriptions(
  batch: Batch,
  instance: Instance,
  events: readonly RecordedEvent[],
): Promise<void> {
  const records = recordsOf(batch);
  const { runId } = instance.row;
  const idsOf = (key: string, names: readonly string[]): string[] =>
    names.map((name) => subscriptionId(runId, key, name));
  const closed = events.flatMap((event) => (event.type === 'Unsubscribed' ? idsOf(event.key, event.names) : []));
  const [input] = events;
  const taken = input?.type === 'EventPublished' ? idsOf(input.key, [input.name]) : [];
  for (const id of [...taken, ...closed]) records.want(id);

  for (const id of taken) {
    const { event }: Partial<Subscription> = JSON.parse((await records.get(id))?.content ?? '{}');
    records.remove(id);
    const refusal = events.find((each) => each.type === 'EventRefused');
    if (!event || !refusal) continue;
    const why = batch.environment.store.isEncrypted ? '' : `: ${refusal.problem}`;
    discard(batch, event, `is dropped, since instance ${JSON.stringify(instance.id)} cannot read it${why}`);
  }
  const rows: RecordRow[] = [];
  for (const id of closed) {
    const row = await records.get(id);
    if (row) rows.push(row);
  }
  await unsubscribe(batch, rows);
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

/** Gives the answer, which goes before all else in the instance's inbox. */
export async function subscribe(
  batch: Batch,
  instance: Instance,
  { key, names, eventKey, deadline, unreadSince }: Subscribed,
): Promise<Answer> {
  const records = recordsOf(batch);
  const { now } = batch;
  const { workflow, runId } = instance.row;
  const wait: Subscription = { instance: instance.id, runId, key, names, deadline };
  const topics = names.map((name) => ({ id: subscriptionId(runId, key, name), ...topicOf(workflow, name, eventKey) }));
  instance.details.hasSubscriptions = true;
  for (const { kept } of topics) records.wantList(kept);
  let oldest: RecordRow | undefined;
  for (const topic of topics) {
    records.assumeNew(topic.id);
    const row = await firstKept(batch, topic);
    if (row && row.rank < (oldest?.rank ?? Number.POSITIVE_INFINITY)) oldest = row;
  }

  if (oldest && Math.min(oldest.rank, now) <= Math.min(deadline ?? now, unreadSince ?? now)) {
    records.remove(oldest.id);
    const given = await give(batch, JSON.parse(oldest.content) as Publication, { instance, wait });
    if (unreadSince !== undefined || !mustQueue(instance, given, names)) return given;
    post(batch, instance, given);
  } else if (unreadSince === undefined && (deadline ?? now) >= now) {
    for (const { id, waits, kept } of topics) {
      records.put({ id, content: JSON.stringify(wait), list: waits, rank: now, owner: subscriberOf(runId) });
      records.keepExclusive(waits, kept);
    }
  }
  return { type: 'NothingKept', key };
}

/** Whether something older waits in the inbox, and may end the wait first, while no newer event would then overtake it. */
function mustQueue({ inbox }: Instance, { raisedAt }: Given, names: readonly string[]): boolean {
  const folded = names.map(foldEventName);
  const messages = inbox.all().filter((message) => isEvent(message) || message.input.type === 'CancelRequested');
  const rival = messages.find((message) => isEvent(message) && folded.includes(foldEventName(message.input.name)));
  return ((rival ?? messages[0])?.at ?? raisedAt) < raisedAt;
}

/** Those before it that have expired leave the list, and a sweep deals with them. */
async function firstKept(batch: Batch, { kept }: Topic): Promise<RecordRow | undefined> {
  const records = recordsOf(batch);
  let row = await records.first(kept);
  for (; row && Number(row.expiresAt) <= batch.now; row = await records.first(kept))
    records.put({ ...row, list: null });
  return row;
}
