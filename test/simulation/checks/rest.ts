import { isFinal } from '../../../runtime/data/status.js';
import { clockTolerance } from '../../../runtime/host/steady-clock.js';
import type { InstanceRow } from '../../../runtime/stores/store.js';
import { baseId } from '../derived.js';
import type { SimulatedProcess } from '../process.js';
import type { Simulation } from '../simulation.js';
import { nextStartOf } from './queues/rest.js';

/** The sweep, the next timer in the store, the poll for results, and a short pause. */
const mostAlarms = 4;

/**
 * From the ledger alone, the store's time at which a worker owes the instance its next turn. It is infinite for one
 * that waits only for a caller, for a child that is running, for a reply, or for a slot that another has.
 */
export function nextTurnOf(simulation: Simulation, row: InstanceRow): number {
  const { world, ledger, database, family } = simulation;
  const { tasks } = database.byKey.get(row.key);
  const run = ledger.runs.get(row.runId);
  if (isFinal(row.status) || row.status === 'Suspended') return Number.POSITIVE_INFINITY;
  if (waitsForResume(row)) return Number.POSITIVE_INFINITY;
  if (row.status === 'Pending' && tasks.has(0)) return nextStartOf(simulation, tasks.get(0));
  if (row.status === 'Pending') return JSON.parse(row.details).startAt ?? 0;
  if (!run || !['Running', 'Held'].includes(row.status) || row.inboxLength > 0 || run.isPaused) return 0;
  const times = [...run.open.values()].map((request) => {
    if (run.firedBefore.has(request.key)) return row.wakeAt ?? Number.POSITIVE_INFINITY;
    if (request.type === 'TimerStarted') {
      const { fixedTimers } = family.find(({ name }) => name === row.workflow);
      const isFixed = fixedTimers.includes(`${request.purpose} ${request.step.split('/').at(-1)}`);
      // A duration that was counted from a clock that was ahead must be counted again.
      return !isFixed && request.at > world.storeTime + 2 * clockTolerance ? 0 : request.until;
    }
    if (request.type === 'Subscribed') return ledger.topics.isOwed(request) ? 0 : Number.POSITIVE_INFINITY;
    if (request.type.startsWith('Ask')) return ledger.requests.isAwaited(request) ? Number.POSITIVE_INFINITY : 0;
    if (run.hung.has(request)) return Number.POSITIVE_INFINITY;
    if (tasks.get(request.seq)?.place) return nextStartOf(simulation, tasks.get(request.seq));
    const isChild = ({ id, status }: InstanceRow): boolean => baseId(id) === request.id && !isFinal(status);
    return request.type === 'ChildScheduled' && database.rows(isChild).length > 0 ? Number.POSITIVE_INFINITY : 0;
  });
  return Math.min(...times);
}

/** Whether it was stalled for what its turn did to workers. */
export function waitsForResume({ status, details }: InstanceRow): boolean {
  return status === 'Stalled' && details.includes('"stalledUnder"');
}

/** For when no instance is owed a turn. */
export async function checkRest(simulation: Simulation): Promise<void> {
  const { world, database, ledger, family } = simulation;
  const waiting = database.rows(({ status }) => status === 'Running' || status === 'Held');
  if (waiting.length === 0) return;
  world.note('rest checked');
  for (const row of waiting) {
    const run = ledger.runs.get(row.runId);
    const { waitingFor = [] } = JSON.parse(row.details);
    const { plainWaits } = family.find(({ name }) => name === row.workflow);
    for (const { step, name } of waitingFor.filter((wait) => plainWaits.includes(wait.step))) {
      const backlog = [...database.byId.get(row.id).backlog.values()].flatMap((page) =>
        JSON.parse(database.whole(page)),
      );
      const missed = [...backlog, ...run.unread].find((event) => event.name === name);
      world.check(!missed, 'promise 1', 'a wait takes an event that is there', row.id, step, missed);
    }
  }

  // An instance whose write was refused is looked at again a second later.
  await world.runFor(1000);
  const hasGone = ({ isAlive, workerId }: SimulatedProcess): boolean => !isAlive && database.workers.has(workerId);
  while (!world.violation && simulation.processes.some(hasGone)) await world.runFor(1000);
  // Long enough for a worker to forget them, and then to sweep twice.
  world.offset -= 601_000;
  world.leastOffset -= 601_000;
  await simulation.sleep(601_000);
  await world.runFor(1000);
  const revisions = waiting.map(({ id }) => database.byId.get(id)?.row.revision);
  await world.runFor(1000);
  for (const [index, { id }] of waiting.entries()) {
    const row = database.byId.get(id)?.row;
    if (!row || nextTurnOf(simulation, row) <= world.storeTime || row.updatedAt !== waiting[index].updatedAt) continue;
    // A call that hangs keeps its lease until its grace is over.
    if (database.byId.get(id).tasks.size > 0) continue;
    const isIdle = row.owner === null && row.readyAt === null && row.revision === revisions[index];
    world.check(isIdle, 'promise 4', 'a waiting instance is held and written by nobody', row);
    for (const { host, name, alarms } of simulation.workers) {
      const [worker] = host.batcher.workers;
      const { cache, slots, replayer } = worker?.parts ?? {};
      const isHeld = worker && (cache.peek(id) || slots.of(id) || replayer.take(id));
      world.check(!isHeld, 'promise 4', 'a waiting instance takes no memory', name, id);
      world.check(alarms <= mostAlarms, 'promise 4', 'a waiting instance has no alarm of its own', name, alarms);
    }
  }
}
