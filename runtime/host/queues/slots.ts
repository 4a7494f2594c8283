/**
 * A slot is a place within the queue's `concurrency`, and one within its key's. Either may be borrowed from an instance
 * further up, which lends each to one task at a time.
 */
import type { Steps } from '../../stores/queue-tables.js';
import type { Lenders } from './ids.js';
import { type Holder, type LockedQueue, recordId } from './locked-queue.js';
import type { Handover } from './requests.js';
import { noteStarts } from './usage.js';

type Slot = readonly [key: string, ...Lenders];

/** As it is stored. */
export function slotName(slot: Slot): string {
  return slot[1] === null && slot[2] === null ? slot[0] : JSON.stringify(slot);
}

function parseSlot(name: string): Slot {
  return name.startsWith('[') ? JSON.parse(name) : [name, null, null];
}

export function keyOfSlot(name: string): string {
  return parseSlot(name)[0];
}

/** The records that must be loaded for all that follows. */
export function recordsOfSlot(name: string): string[] {
  const [key, ...lenders] = parseSlot(name);
  return [key, ...lenders.flatMap((lender) => (lender === null ? [] : recordId('instance', lender)))];
}

export function takeSlot(queue: LockedQueue, name: string): void {
  const [key, ofQueue, ofKey] = parseSlot(name);
  const [queueLender, keyLender] = [holderOf(queue, ofQueue), holderOf(queue, ofKey)];
  if (queueLender) queueLender.lendsQueue = true;
  else queue.state.running++;
  if (keyLender) keyLender.lendsKey = true;
  else queue.line(key).state.running++;
}

export function* freeSlots(queue: LockedQueue, name: string, count: number): Steps {
  const [key, ofQueue, ofKey] = parseSlot(name);
  const [queueLender, keyLender] = [holderOf(queue, ofQueue), holderOf(queue, ofKey)];
  const { state } = queue.line(key);
  if (queueLender) queueLender.lendsQueue = false;
  else queue.state.running -= count;
  if (keyLender) keyLender.lendsKey = false;
  else state.running -= count;
  if (state.parked.length > 0) yield* reopen(queue, state);
  if (queueLender && ofQueue !== null) yield* afterLoan(queue, ofQueue, queueLender);
  if (keyLender && ofKey !== null && ofKey !== ofQueue) yield* afterLoan(queue, ofKey, keyLender);
}

/** Counts starts against both rates, until `confirmStarts`. A negative `count` takes them back. */
export function expectStarts(queue: LockedQueue, name: string, count: number): void {
  queue.state.starting += count;
  queue.line(keyOfSlot(name)).state.starting += count;
}

export function confirmStarts(queue: LockedQueue, name: string, count: number): void {
  const { state, now } = queue;
  noteStarts(state.settings, state, count, now);
  noteStarts(state.settings.perKey, queue.line(keyOfSlot(name)).state, count, now);
}

/** The slot, which is taken, is the instance's from now on. */
export function* handOver(queue: LockedQueue, { slot, isRated, instance }: Handover): Steps {
  const earlier = queue.get('instance', instance);
  const holder = earlier ?? { slot, lendsQueue: false, lendsKey: false, hasEnded: false, parked: [] };
  queue.set('instance', instance, { ...holder, hasEnded: false, starting: isRated ? slot : undefined });
  // It has been retried while its last slot was still lent out, and has that one again.
  if (earlier) yield* freeSlots(queue, slot, 1);
}

/** It has had its first turn, or never will. */
export function* confirmHolder(queue: LockedQueue, instance: string): Steps {
  const holder = queue.get('instance', instance);
  if (holder?.starting === undefined) return;
  yield* queue.load(recordsOfSlot(holder.starting));
  confirmStarts(queue, holder.starting, 1);
  holder.starting = undefined;
}

export function* rekeyHolder(queue: LockedQueue, instance: string, key: string): Steps {
  const holder = queue.get('instance', instance);
  if (!holder) return;
  const slot = slotName([key, parseSlot(holder.slot)[1], null]);
  yield* queue.load([...recordsOfSlot(holder.slot), key]);
  yield* freeSlots(queue, holder.slot, 1);
  takeSlot(queue, slot);
  holder.slot = slot;
}

export function* endHolder(queue: LockedQueue, instance: string): Steps {
  const holder = queue.get('instance', instance);
  if (!holder) return;
  holder.hasEnded = true;
  yield* afterLoan(queue, instance, holder);
}

/** Opens the loans that were parked on a record. */
export function* reopen(queue: LockedQueue, record: { parked: string[] }): Steps {
  const ids = record.parked.splice(0);
  yield* queue.load(ids);
  for (const line of ids.map((id) => queue.line(id))) {
    line.state.isOpen = true;
    // Its tasks are still in the lanes of their keys.
    if (!line.lenders?.some((lender) => holderOf(queue, lender)?.hasEnded === false)) line.lanes.length = 0;
  }
}

export function holderOf(queue: LockedQueue, instance: string | null): Holder | undefined {
  return instance === null ? undefined : queue.get('instance', instance);
}

function* afterLoan(queue: LockedQueue, instance: string, holder: Holder): Steps {
  if (holder.parked.length > 0) yield* reopen(queue, holder);
  if (!holder.hasEnded || holder.lendsQueue || holder.lendsKey || !queue.get('instance', instance)) return;
  queue.set('instance', instance, undefined);
  yield* queue.load(recordsOfSlot(holder.slot));
  yield* freeSlots(queue, holder.slot, 1);
}
