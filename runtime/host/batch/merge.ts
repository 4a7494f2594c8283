/**
 * Saving a batch whose commit met a conflict. Its turns have moved runs in memory on, so to do it again would cost a
 * replay of each. That is needless where one of the two sides only posted messages, as callers and other workers do.
 */
import type { InstanceRow, Store, Transaction } from '../../stores/store.js';
import { parse } from '../blobs/references.js';
import { type Details, firstRunIdOf } from '../instance/details.js';
import { isEvent, type Message } from '../instance/inbox.js';
import { hasSameDetails, hasSamePlace, type Instance } from '../instance/instance.js';
import type { Batch } from './batch.js';

/** Locks the batch's rows, and takes in what others did to them. False if that cannot be done for all. */
export async function merge(batch: Batch, transaction: Transaction): Promise<boolean> {
  const read = new Map<string, { instance: Instance; before: InstanceRow }>();
  for (const instance of batch.instances.values()) {
    if (instance?.before) read.set(instance.before.id, { instance, before: instance.before });
  }
  const current = await transaction.rows([...read.keys()], (id) => read.get(id)?.before);
  if (current.length < read.size) return false;
  for (const row of current) {
    const { instance, before } = read.get(row.id) ?? {};
    if (!instance || !before) return false;
    if (row.key === before.key && row.runId === before.runId && row.revision === before.revision) continue;
    instance.isContended = true;
    const posted = instance.onlyPosted;
    if (posted ? postAgain(batch, instance, posted, before, row) : await takeMessages(batch, instance, before, row))
      continue;
    return false;
  }
  return true;
}

/** This batch only posted, and the other side did anything that leaves the instance able to take the messages. */
function postAgain(
  batch: Batch,
  instance: Instance,
  posted: Message[],
  before: InstanceRow,
  row: InstanceRow,
): boolean {
  const details = JSON.parse(row.details);
  const isSameInstance = hasSamePlace(before, row) && firstRunIdOf(row, details) === instance.firstRunId;
  const isSameCode = row.version === before.version && details.fingerprint === instance.details.fingerprint;
  // An answer is for one run. An event is for any, if it was checked against the code that will read it.
  const fits = row.runId === before.runId ? isSameCode || !posted.some(isEvent) : isSameCode && posted.every(isEvent);
  if (!isSameInstance || !fits || (instance.isFinished && instance.isReliedOn)) return false;
  const wasWoken = instance.row.readyAt !== before.readyAt || instance.row.owner !== before.owner;
  instance.reset(row);
  for (const message of posted) instance.inbox.push(message);
  if (instance.isActive && (wasWoken || posted.length > 0)) batch.wake(instance);
  return true;
}

/** The other side only posted, or withdrew requests. Its messages count as having come just after all that this batch has done. */
async function takeMessages(batch: Batch, instance: Instance, before: InstanceRow, row: InstanceRow): Promise<boolean> {
  const isSameRun = row.runId === before.runId && row.historyLength === before.historyLength;
  const isSameLease = row.owner === before.owner && row.wakeAt === before.wakeAt;
  const isSameRow =
    isSameRun && isSameLease && hasSamePlace(before, row) && hasSameDetails(before.details, row.details, 'withdrawn');
  if (!isSameRow || instance.id !== row.id) return false;
  const [was, is] = [before, row].map(({ details }) => (JSON.parse(details) as Details).withdrawn);
  const hasWithdrawn = is?.serial !== was?.serial;
  if (hasWithdrawn && instance.details.withdrawn?.serial !== was?.serial) return false;
  const added =
    hasWithdrawn && row.inboxLength === before.inboxLength
      ? []
      : await addedSince(batch.environment.store, instance.inbox.texts, before, row);
  if (!added?.every((message) => mayComeAfter(instance, message)) || (added.length === 0 && !hasWithdrawn))
    return false;

  const hasEnded = instance.isFinished;
  const isNewRun = instance.row.runId !== row.runId;
  const kept = added.filter(
    (message) => isEvent(message) || (!hasEnded && (!isNewRun || message.input.type === 'CancelRequested')),
  );
  if (!instance.inbox.merge(added.length, kept)) return false;
  // If this batch has taken one of those, it has written that one's record too, and fails for that.
  if (hasWithdrawn) instance.details.withdrawn = is;
  instance.before = row;
  instance.row.updatedAt = Math.max(instance.row.updatedAt, row.updatedAt);
  // The other side asked for no turn if it found the instance stalled, or waiting for its start.
  if (instance.isActive && (kept.length > 0 || hasWithdrawn)) batch.wake(instance);
  return true;
}

/** `undefined` unless the inbox still begins with the messages that were `read`. */
async function addedSince(
  store: Store,
  read: readonly string[],
  before: InstanceRow,
  row: InstanceRow,
): Promise<Message[] | undefined> {
  const count = row.inboxLength - before.inboxLength;
  if (count <= 0 || (read.length === 0 && before.inboxLength > 0)) return undefined;
  const [front, added] = await Promise.all([
    read.length > 0 ? store.inbox(row.key, read.length) : read,
    store.inbox(row.key, count, undefined, before.inboxLength),
  ]);
  return read.every((text, index) => front[index] === text) ? added.map((text) => parse<Message>(text)) : undefined;
}

function mayComeAfter(instance: Instance, { at, input }: Message): boolean {
  if (at <= instance.firedUntil) return false;
  if ('key' in input) return true;
  // An end deals with these if they are unread.
  const needsEnd = input.type === 'EventRaised' && (input.orStart ?? input.request) !== undefined;
  return !instance.isOrderSensitive && !(instance.isFinished && needsEnd);
}
