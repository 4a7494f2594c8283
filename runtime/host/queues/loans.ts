/** A task that stands below an instance which has a slot of the same queue may use that slot, or both could wait for ever. */
import type { Steps, WaitingTask } from '../../stores/queue-tables.js';
import type { Line } from './line.js';
import type { LockedQueue } from './locked-queue.js';
import { holderOf, slotName } from './slots.js';
import { slotsLeft, startsLeft } from './usage.js';

/** Stands for a slot where only the task's own key is in the way, so that one behind it may be able to start. */
export const keyIsFull = Symbol();

/** Gives the slot in which the first task of a loan's line can start. If there is none, the line is closed until there may be. */
export function* borrow(
  queue: LockedQueue,
  line: Line,
  task: WaitingTask,
): Steps<string | typeof keyIsFull | undefined> {
  const [ofQueue = null, ofKey = null] = line.lenders ?? [];
  const { settings } = queue.state;
  const [queueLender, keyLender] = [ofQueue, ofKey].map((id) => holderOf(queue, id));
  const borrowsQueue = queueLender !== undefined && !queueLender.lendsQueue && !queueLender.hasEnded;
  const borrowsKey = keyLender !== undefined && !keyLender.lendsKey && !keyLender.hasEnded;

  // Otherwise a loan would only let it go before its turn.
  if (borrowsKey || (borrowsQueue && settings.concurrency !== undefined)) {
    yield* queue.load([task.key]);
    const key = queue.line(task.key).state;
    const hasKeySlot = borrowsKey || slotsLeft(settings.perKey, key) > 0;
    if (!hasKeySlot || startsLeft(settings.perKey, key, queue.now) <= 0) {
      return ofKey === null ? keyIsFull : void close(queue, line, [task.key]);
    }
    if (borrowsQueue || slotsLeft(settings, queue.state) > 0) {
      return slotName([task.key, borrowsQueue ? ofQueue : null, borrowsKey ? ofKey : null]);
    }
  }
  return void close(queue, line, []);
}

/** Until one of its lenders or of these keys has room. */
export function close(queue: LockedQueue, line: Line, keys: Iterable<string>): void {
  const blockers: { parked: string[] }[] = [...keys].map((key) => queue.line(key).state);
  for (const holder of line.lenders?.map((id) => holderOf(queue, id)) ?? []) {
    if (holder?.hasEnded === false) blockers.push(holder);
  }
  line.state.isOpen = false;
  if (blockers.length === 0) line.lanes.length = 0;
  for (const { parked } of blockers) if (!parked.includes(line.id)) parked.push(line.id);
}
