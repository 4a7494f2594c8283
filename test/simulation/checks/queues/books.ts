import { isDeepStrictEqual } from 'node:util';
import type { QueueState } from '../../../../runtime/host/queues/state.js';
import type { Simulation } from '../../simulation.js';
import { usersOf } from './limits.js';
import { type QueueRecord, summaryOf } from './queue-record.js';

type Slot = [key: string, ofQueue?: string | null, ofKey?: string | null];

/** What the store has for a queue, with its records by the first word of their id and then by the rest. */
export function booksOf({ database }: Simulation, name: string) {
  const stored = database.namedQueues.get(name);
  const records = { key: new Map(), loan: new Map(), instance: new Map(), worker: new Map(), abilities: new Map() };
  for (const [id, json] of stored?.records ?? []) {
    const type = id.slice(0, id.indexOf(' '));
    records[type].set(type === 'key' || type === 'loan' ? id : id.slice(type.length + 1), JSON.parse(json));
  }
  const state: QueueState | undefined = stored && JSON.parse(stored.state);
  return { ...records, state, lanes: [...(stored?.lanes.values() ?? [])].flat() };
}

export function parseSlot(name: string): Slot {
  return name.startsWith('[') ? JSON.parse(name) : [name];
}

/** After each commit, each slot that a queue counts is that of a worker or an instance, and each waiting task has a lane. */
export function checkBooks(simulation: Simulation, queue: QueueRecord): void {
  const { world, database } = simulation;
  const books = booksOf(simulation, queue.name);
  const { state, key: keys, loan: loans, instance: holders, worker: workers } = books;
  const check = (holds: unknown, claim: string, ...evidence: unknown[]): void =>
    world.check(holds, 'leaks', claim, queue.name, ...evidence, books);

  const living = [...holders].flatMap(([life, { hasEnded }]) => (hasEnded ? [] : life));
  const isSame = living.length === queue.holders.size && living.every((life) => queue.holders.has(life));
  check(isSame, 'an instance has its slot until it ends, and no longer', [...queue.holders.keys()]);
  const known = [...workers.keys(), ...books.abilities.keys(), ...Object.keys(state?.workers ?? {})];
  check(
    known.every((worker) => database.workers.has(worker)),
    'nothing is kept for a worker that was dismissed',
  );
  check(state || queue.waiting.length + usersOf(simulation, queue).length === 0, 'a queue is kept while it has work');
  if (!state) return;

  const slots: { slot: Slot; worker?: string; held: number; starting: number }[] = [];
  for (const { slot, starting } of holders.values())
    slots.push({ slot: parseSlot(slot), held: 1, starting: starting ? 1 : 0 });
  for (const [worker, { holdings }] of workers) {
    for (const [slot, [held, starting]] of Object.entries<number[]>(holdings))
      slots.push({ slot: parseSlot(slot), worker, held, starting });
  }
  const sum = (field: 'held' | 'starting', counts: (slot: Slot, worker?: string) => unknown): number =>
    slots.reduce((total, each) => total + (counts(each.slot, each.worker) ? each[field] : 0), 0);
  let agrees = state.running === sum('held', ([, ofQueue]) => !ofQueue) && state.starting === sum('starting', Boolean);
  for (const id of new Set([...keys.keys(), ...slots.map(({ slot }) => slot[0])])) {
    agrees &&= keys.get(id)?.running === sum('held', ([key, , ofKey]) => key === id && !ofKey);
    agrees &&= keys.get(id).starting === sum('starting', ([key]) => key === id);
  }
  for (const [life, { lendsQueue, lendsKey, hasEnded }] of holders) {
    const lent = [1, 2].map((part) => sum('held', (slot) => slot[part] === life));
    agrees &&= isDeepStrictEqual(lent, [lendsQueue, lendsKey].map(Number)) && (!hasEnded || lendsQueue || lendsKey);
  }
  const lines = [...keys.values(), ...loans.values()];
  agrees &&= state.lines === lines.length && state.waitingLines === lines.filter(({ lanes }) => lanes.length).length;
  agrees &&= books.lanes.length === lines.flatMap(({ isOpen, lanes }) => (isOpen ? lanes : [])).length;
  check(agrees, "a queue's counters agree with its records");

  for (const ticket of queue.waiting) {
    const { definition, activity, crashes } = ticket.task;
    const lane = keys
      .get(ticket.key)
      ?.lanes.find((one) => one.definition === definition && one.activity === activity && one.crashes === crashes);
    check(lane?.priority >= ticket.priority, 'each task that waits is in a lane', summaryOf(ticket));
  }
}
