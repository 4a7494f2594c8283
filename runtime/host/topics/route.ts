/** Giving a published event to a wait, or keeping it. */
import type { Published } from '../../client/engine.js';
import type { Answer } from '../../core/history.js';
import type { RecordRow } from '../../stores/records.js';
import type { Batch } from '../batch/batch.js';
import type { Instance } from '../instance/instance.js';
import { recordsOf } from '../records/batch-records.js';
import {
  keptPrefix,
  type Publication,
  type Subscription,
  subscriberOf,
  subscriptionId,
  type Topic,
  topicOf,
} from './topic.js';

export interface Receiver {
  readonly instance: Instance;
  readonly wait: Subscription;
}

/** Where each event that a batch has handled is by now. */
const outcomes = new WeakMap<Batch, Map<string, Published>>();

export function outcomeOf(batch: Batch, { id }: Publication): Published {
  return outcomes.get(batch)?.get(id) ?? { deliveredTo: null };
}

/** The wait that has been open longest. Those before it that are past their deadline leave the list. */
export async function receiverOf(batch: Batch, topic: Topic): Promise<Receiver | undefined> {
  const records = recordsOf(batch);
  for (let row = await records.first(topic.waits); row; row = await records.first(topic.waits)) {
    const wait: Subscription = JSON.parse(row.content);
    const instance = await batch.running(wait.instance, wait.runId);
    if (instance && (wait.deadline ?? batch.now) >= batch.now) return { instance, wait };
    records.put({ ...row, list: null });
  }
  return undefined;
}

/** For an event whose wait ended without taking it. */
export async function publishAgain(batch: Batch, event: Publication): Promise<void> {
  const topic = topicOf(event.workflow, event.name, event.key);
  await route(batch, event, topic, await receiverOf(batch, topic));
}

export async function route(
  batch: Batch,
  event: Publication,
  topic: Topic,
  receiver: Receiver | undefined,
): Promise<void> {
  if (receiver) return post(batch, receiver.instance, await give(batch, event, receiver));
  keep(batch, event, { list: topic.kept, rank: event.raisedAt, expiresAt: event.expiresAt });
  recordsOf(batch).keepExclusive(topic.waits, topic.kept);
  await noteOutcome(batch, event, null);
}

export type Given = Extract<Answer, { type: 'EventPublished' }>;

/** Puts the event in the wait's record, and gives the input that tells its run. */
export async function give(batch: Batch, event: Publication, { instance, wait }: Receiver): Promise<Given> {
  const records = recordsOf(batch);
  const { runId, key, names } = wait;
  const ids = names.map((name) => subscriptionId(runId, key, name));
  for (const id of ids) records.want(id);
  for (const id of ids) if (await records.get(id)) records.remove(id);
  const { name, data, key: eventKey, by } = event;
  records.put({
    id: subscriptionId(runId, key, name),
    content: JSON.stringify({ ...wait, event }),
    owner: subscriberOf(runId),
  });
  instance.isOrderSensitive = true;
  await noteOutcome(batch, event, instance.id);
  return {
    type: 'EventPublished',
    key,
    name,
    eventKey,
    data,
    raisedAt: Math.min(event.raisedAt, batch.now),
    ...(by && { by }),
  };
}

/** As of its publication, so that it beats a timer that was due later. */
export function post(batch: Batch, instance: Instance, given: Given): void {
  batch.post(instance, given, given.raisedAt);
}

/** For an event that its wait cannot read. A sweep logs and counts it. */
export function discard(batch: Batch, event: Publication, problem: string): void {
  keep(batch, { ...event, problem }, { expiresAt: batch.now });
}

function keep(batch: Batch, event: Publication, place: Partial<RecordRow>): void {
  const records = recordsOf(batch);
  const id = keptPrefix + event.id;
  // If the store has it, then this batch has taken it from there.
  records.assumeNew(id);
  records.put({ id, content: JSON.stringify(event), ...place });
}

async function noteOutcome(batch: Batch, { id, receipt }: Publication, deliveredTo: string | null): Promise<void> {
  outcomes.set(batch, (outcomes.get(batch) ?? new Map<string, Published>()).set(id, { deliveredTo }));
  const row = receipt === undefined ? undefined : await recordsOf(batch).get(receipt);
  if (row) recordsOf(batch).put({ ...row, content: JSON.stringify({ deliveredTo }) });
}
