import type { SimulatedProcess } from '../../process.js';
import type { Simulation } from '../../simulation.js';
import { usersOf } from './limits.js';
import { type QueueRecord, slotsFor, summaryOf, type Ticket } from './queue-record.js';

/**
 * Holds the tasks that one commit has leased against those that it left waiting. A key may be passed by each other key
 * once before its own turn comes, so nothing waits for ever behind work of its own priority.
 */
export function checkOrder(simulation: Simulation, queue: QueueRecord, granted: readonly Ticket[]): void {
  const { world, database } = simulation;
  const { waiting, openKeys: wereOpen } = queue;
  // A key's slots and starts count until its workers have given them back, which only the store shows.
  const isOpen = (key: string): boolean =>
    !database.namedQueues.get(queue.name).records.get(key)?.includes('"isOpen":false');
  queue.openKeys = new Set(waiting.map(({ key }) => key).filter(isOpen));

  for (const left of waiting.filter(({ isLate }) => !isLate)) {
    const hasHadTurn = granted.some(({ key }) => key === left.key);
    const couldStart = wereOpen.has(left.key) && queue.openKeys.has(left.key);
    if (hasHadTurn || !couldStart) left.passedBy.clear();
    for (const taken of granted) {
      // One that may borrow a slot goes first, since its lender waits for it.
      if (taken.task.place.loan !== null || taken.priority > left.priority) continue;
      const isSameKey = taken.key === left.key;
      if (!isSameKey && (!couldStart || isBehindAnother(simulation, queue, taken, left))) continue;
      if (!isInPlaceOf(simulation, queue, taken, left)) continue;
      const evidence = [queue.name, summaryOf(taken), summaryOf(left)];
      world.note('order checked');
      world.check(taken.priority === left.priority, 'fairness', 'the higher priority goes first', ...evidence);
      if (isSameKey) world.check(isOlder(taken, left), 'fairness', 'within a key the oldest goes first', ...evidence);
      else if (!hasHadTurn) {
        world.check(!left.passedBy.has(taken.key), 'fairness', 'keys take turns', ...evidence);
        left.passedBy.add(taken.key);
      }
    }
  }
}

/** Whether the worker could have taken the one that it left instead, or has left no slot for another that can. */
function isInPlaceOf(simulation: Simulation, queue: QueueRecord, taken: Ticket, left: Ticket): boolean {
  const { ledger, database } = simulation;
  if (hadRoomFor(simulation, taken, left)) return true;
  const declaring = [...database.workers.keys()].map((id) => ledger.workers.get(id)).filter(({ deploy }) => deploy);
  if (!declaring.some((process) => !process.isStopping && canRun(process, left))) return false;
  const { concurrency, perKey } = queue.settings;
  const users = usersOf(simulation, queue);
  if (slotsFor(users) >= concurrency) return true;
  return taken.key === left.key && slotsFor(users.filter(({ key }) => key === left.key)) >= perKey?.concurrency;
}

/** Whether its key's turn, or slot, may have been left for an earlier task that the worker could not take. */
function isBehindAnother(simulation: Simulation, { waiting }: QueueRecord, taken: Ticket, left: Ticket): boolean {
  const { ledger, database } = simulation;
  const workers = [...database.workers.keys()].map((id) => ledger.workers.get(id));
  return waiting.some(
    (other) =>
      other.key === left.key &&
      (other.priority === left.priority ? isOlder(other, left) : other.priority > left.priority) &&
      !hadRoomFor(simulation, taken, other) &&
      workers.some((worker) => canRun(worker, other)),
  );
}

/** A worker has its own room for instances, and for tasks by their crashes. */
function hadRoomFor({ ledger }: Simulation, taken: Ticket, other: Ticket): boolean {
  const isAlike = taken.isInstance === other.isInstance && taken.task.crashes === other.task.crashes;
  return isAlike && canRun(ledger.workers.get(taken.task.worker), other);
}

function canRun(process: SimulatedProcess, { workflow, isInstance, task }: Ticket): boolean {
  if (process.options.workflows?.includes(workflow) === false) return false;
  if (isInstance) return true;
  const part = task.definition.slice(0, -1);
  const hasCode = process.program.workflows.some(({ fingerprint }) => fingerprint.startsWith(part));
  return hasCode && !process.leaves(task.place.queue);
}

function isOlder(one: Ticket, other: Ticket): boolean {
  const inCommit = one.life === other.life ? one.task.seq - other.task.seq : one.task.position - other.task.position;
  return (one.storedIn - other.storedIn || inCommit) < 0;
}
