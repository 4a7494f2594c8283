import type { QueueSettings } from '../../../../runtime/data/declarations.js';
import type { Simulation } from '../../simulation.js';
import { type QueueRecord, type Running, slotsFor, summaryOf, type Ticket } from './queue-record.js';

/** How long a function that was told to stop keeps its slot. */
export const longestOverrun = 5 * 60_000;

const unlimited = Number.POSITIVE_INFINITY;

/** The functions that have a slot. Those of a worker that was dismissed have none. */
export function runningIn({ world, database }: Simulation, { running }: QueueRecord): Running[] {
  return [...running].filter(
    ({ process, worker, abortedAt }) =>
      process.isAlive && database.workers.has(worker) && !(world.now >= abortedAt + longestOverrun),
  );
}

/** All that have a slot. A task that a worker has been given again may still be running there from the time before. */
export function usersOf(simulation: Simulation, queue: QueueRecord): Ticket[] {
  const running = runningIn(simulation, queue).map(({ ticket }) => ticket);
  // A worker gives back the slot of a task that it never heard of, and may release the task only later.
  const leased = queue.leased.filter(({ grantedIn }) => !simulation.ledger.unanswered.has(grantedIn));
  return [...queue.holders.values(), ...running, ...leased.filter((ticket) => !running.includes(ticket))];
}

/** For the tasks that one commit has leased. */
export function checkGrants(simulation: Simulation, queue: QueueRecord, granted: readonly Ticket[]): void {
  if (granted.length === 0) return;
  const { world } = simulation;
  const { settings, loosest } = queue;
  world.check(!queue.isPaused, 'limits', 'a paused queue starts nothing', queue.name, granted.map(summaryOf));
  const current = { queue: settings.concurrency ?? unlimited, key: settings.perKey?.concurrency ?? unlimited };
  loosest.queue = Math.max(loosest.queue, current.queue);
  loosest.key = Math.max(loosest.key, current.key);
  const users = usersOf(simulation, queue);
  for (const { task, key } of granted) {
    world.check(
      task.definition !== null,
      'limits',
      'the tasks of an instance that is not active are passed over',
      task,
    );
    // A slot that was taken under a higher limit can still be lent.
    checkConcurrency(simulation, queue, users, key, task.place.loan === null ? current : loosest);
  }
}

/** For a function as it is called, or an instance as its first turn, or the first after `retry()`, is committed. */
export function checkStart(simulation: Simulation, queue: QueueRecord, { key }: Ticket, settings: QueueSettings): void {
  const { world } = simulation;
  const running = runningIn(simulation, queue).map(({ ticket }) => ticket);
  checkConcurrency(simulation, queue, [...queue.holders.values(), ...running], key, queue.loosest);

  queue.starts.push({ at: world.now, key, settings });
  if (world.hasStepped) return;
  const all = queue.starts.filter((start) => start.settings === settings);
  for (const [rate, starts] of [
    [settings.rate, all],
    [settings.perKey?.rate, all.filter((start) => start.key === key)],
  ] as const) {
    if (!rate) continue;
    const times = starts.map(({ at }) => at).filter((at) => at > world.now - rate.per);
    if (times.length === rate.count) world.note('rate reached', queue.name);
    world.check(
      times.length <= rate.count,
      'limits',
      'no window sees more starts than its rate',
      queue.name,
      rate,
      times,
    );
  }
}

function checkConcurrency(
  { world }: Simulation,
  { name }: QueueRecord,
  users: readonly Ticket[],
  key: string,
  most: QueueRecord['loosest'],
): void {
  for (const [limit, some] of [
    [most.queue, users],
    [most.key, users.filter((user) => user.key === key)],
  ] as const) {
    if (some.length <= limit) continue;
    world.note('slot borrowed', name);
    world.check(
      slotsFor(some) <= limit,
      'limits',
      'no more run than concurrency allows',
      name,
      limit,
      some.map(summaryOf),
    );
  }
}
