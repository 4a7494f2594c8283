import type { StoredTask } from '../../../../runtime/stores/memory/queue.js';
import { longestWindow } from '../../deploys.js';
import type { Simulation } from '../../simulation.js';
import { booksOf, parseSlot } from './books.js';
import { longestOverrun, runningIn, usersOf } from './limits.js';
import { type QueueRecord, summaryOf, type Ticket } from './queue-record.js';

const never = Number.POSITIVE_INFINITY;

/** A sweep to notice what was missed, another to act on it, and a window of any rate. */
const longestIdle = 2500 + longestWindow;

/**
 * The store's time from which a task that waits in a named queue is owed its start. It is infinite while the queue is
 * paused, or instances have the slots.
 */
export function nextStartOf(simulation: Simulation, task: StoredTask): number {
  const { world, ledger, workers } = simulation;
  const queue = ledger.queues.named(task.place.queue);
  if (task.worker !== null || task.definition === null || !workers.some(({ deploy }) => deploy)) return 0;
  if (queue.isPaused) return never;
  if (hasSlotFor(simulation, queue, ledger.queues.ticketOf(task))) return 0;
  const ends = runningIn(simulation, queue).map(({ abortedAt = never }) => abortedAt + longestOverrun + world.offset);
  // Each function that hangs has its own end, as does the instance that waits for each other.
  return Math.min(...ends, queue.leased.some(({ task }) => !isHung(simulation, task)) ? 0 : never);
}

/** Watches the calm for a queue that starts nothing, though it has room and its workers have nothing to do. */
export class IdleWatch {
  private readonly since = new Map<Ticket, number>();

  constructor(private readonly simulation: Simulation) {}

  look(): void {
    const { simulation, since } = this;
    const { world, ledger, database, workers } = simulation;
    const isBusy =
      database.workers.size !== workers.length ||
      workers.some(({ functions, pausedUntil }) => functions > 0 || pausedUntil > world.now - 500);
    const earlier = new Map(since);
    since.clear();
    if (isBusy || world.hasStepped) return;
    for (const queue of ledger.queues.all) {
      for (const ticket of queue.waiting.filter(({ task, isLate }) => !isLate && nextStartOf(simulation, task) === 0)) {
        since.set(ticket, Math.max(earlier.get(ticket) ?? world.now, queue.starts.at(-1)?.at ?? 0));
        const isPrompt = world.now - since.get(ticket) <= longestIdle;
        world.check(isPrompt, 'fairness', 'nothing waits while it could start', summaryOf(ticket), queue.settings);
      }
    }
  }
}

/** For when every instance has ended. */
export async function checkEmpty(simulation: Simulation): Promise<void> {
  const { world, ledger } = simulation;
  const leftOver = () =>
    ledger.queues.all.flatMap(({ name }) => {
      const books = booksOf(simulation, name);
      const holdings = [...books.worker.values()].flatMap((worker) => Object.keys(worker.holdings));
      const count = books.key.size + books.loan.size + books.instance.size + books.lanes.length + holdings.length;
      return count > 0 ? books : [];
    });
  // A step of the clock may put a start up to a minute ahead, and a function may hang.
  for (const wait of [0, 1000, 2000, 12_000, 70_000, longestOverrun]) {
    if (leftOver().length === 0 || world.violation) return;
    await simulation.sleep(wait);
    await world.runFor(wait > 1000 ? 3000 : 250);
  }
  world.check(leftOver().length === 0, 'leaks', 'at rest no slot, lane or record is left', ...leftOver());
}

/** Whether one is free, or the nearest instance above it that has one has not lent it. */
function hasSlotFor(simulation: Simulation, queue: QueueRecord, { key, above }: Ticket): boolean {
  const { concurrency, perKey } = queue.settings;
  const { instance: records } = booksOf(simulation, queue.name);
  const all = usersOf(simulation, queue);
  const has = (limit: number | undefined, users: readonly Ticket[], part: 1 | 2): boolean => {
    // An instance may have taken a free slot where it could now borrow one, which only its record shows.
    const lenderOf = (user: Ticket): string | null | undefined =>
      queue.holders.get(user.life) === user ? parseSlot(records.get(user.life).slot)[part] : undefined;
    if (!(users.filter((user) => !queue.holders.has(lenderOf(user))).length >= limit)) return true;
    const lender = above.find((life) => users.includes(queue.holders.get(life)));
    const mayHaveIt = (user: Ticket): boolean =>
      lenderOf(user) === lender ||
      (user.above.includes(lender) && lenderOf(user) !== null && !queue.holders.has(lenderOf(user)));
    return lender !== undefined && !users.some(mayHaveIt);
  };
  const ofKey = all.filter((user) => user.key === key);
  return has(concurrency, all, 1) && has(perKey?.concurrency, ofKey, 2);
}

function isHung({ database, ledger }: Simulation, { instance, seq }: StoredTask): boolean {
  const run = ledger.runs.get(database.byKey.get(instance).row.runId);
  return run?.hung.has(run.events[seq - 1]) === true;
}
