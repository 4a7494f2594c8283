/** The phases of one tick, up to its commit. */

import { isRefusal } from '../client/refusals.js';
import type { Job } from './calls.js';
import { longHistory } from './history-chunks.js';
import type { Instance } from './instance.js';
import type { LocalWorker } from './local-worker.js';
import type { Tick } from './tick.js';

export interface Batch {
  readonly jobs: readonly Job[];
  /** Instances that have a result to take, or that must be looked at for another reason. */
  readonly visits: readonly string[];
  /** The workers that take work from the store in this tick. */
  readonly claimants: readonly LocalWorker[];
}

/** Once a tick has applied this many inputs, the instances that are left wait for the next. */
const turnsPerTick = 5000;

/** Instances whose histories are read in one call. A long history is read alone, when its turn comes. */
const round = 250;

/** Gives the refusal of each job that had one. */
export async function fillTick(tick: Tick, { jobs, visits, claimants }: Batch): Promise<Map<Job, Error>> {
  const ids = new Set(visits);
  for (const { id } of jobs) if (id !== undefined) ids.add(id);
  if (ids.size > 0 || claimants.length === 0) await tick.lock([...ids]);
  for (const id of visits) {
    const instance = tick.get(id);
    if (instance) tick.awake.add(instance);
  }
  for (const worker of claimants) await worker.lookout.claim(tick);

  const refusals = await runJobs(tick, jobs);
  await giveTurns(tick);
  for (const instance of tick.instances.values()) if (instance) assign(tick, instance);
  for (const worker of tick.environment.workers) plan(tick, worker);
  return refusals;
}

async function runJobs(tick: Tick, jobs: readonly Job[]): Promise<Map<Job, Error>> {
  await lookUpEventIds(tick, jobs);
  const refusals = new Map<Job, Error>();
  for (const job of jobs) {
    try {
      await job.run(tick);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      refusals.set(job, error);
    }
  }
  return refusals;
}

async function lookUpEventIds(tick: Tick, jobs: readonly Job[]): Promise<void> {
  const wanted = jobs.flatMap(({ id, eventId }) => {
    const instance = id === undefined ? undefined : tick.get(id);
    return instance && eventId !== undefined ? { instance, eventId } : [];
  });
  if (wanted.length === 0) return;
  const seen = await tick.transaction.hasEventIds(wanted.map(({ instance, eventId }) => [instance.id, eventId]));
  for (const [index, { instance, eventId }] of wanted.entries()) if (seen[index]) instance.noteEventId(eventId, false);
}

/** A turn can wake other instances, which then have theirs in the same tick. */
async function giveTurns(tick: Tick): Promise<void> {
  while (tick.awake.size > 0 && tick.turns < turnsPerTick) {
    const instances: Instance[] = [];
    for (const instance of tick.awake) {
      if (instances.length === round) break;
      tick.awake.delete(instance);
      const worker = runnerOf(tick, instance);
      if (!worker) continue;
      if (instance.session?.worker !== worker) instance.session = worker.sessionOf(tick, instance);
      instances.push(instance);
    }
    await tick.loadInboxes(instances);
    await tick.loadInputs(instances.filter((instance) => !instance.hasBegun));
    await tick.loadHistories(instances.filter(({ session, row }) => !session?.run && row.historyLength < longHistory));
    for (const instance of instances) await instance.session?.advance();
  }
  for (const instance of tick.awake) if (runnerOf(tick, instance)) tick.wake(instance);
}

/** The worker of this engine that may give the instance a turn: its owner, or else the one with the most room. */
function runnerOf(tick: Tick, instance: Instance): LocalWorker | undefined {
  const { row, details, session } = instance;
  if (instance.isFinished || row.status === 'Suspended' || !tick.mayRun(row.id)) return undefined;
  if (session) return row.status === 'Stalled' ? undefined : session.worker;
  let best: LocalWorker | undefined;
  for (const worker of tick.environment.workers) {
    if (row.owner === worker.id) return details.stalledFor?.includes(worker.id) ? undefined : worker;
    if (row.owner !== null || !worker.mayTry(row, details)) continue;
    if (!best || worker.activities.room > best.activities.room) best = worker;
  }
  return best;
}

/** Settles who holds the instance's activities, and whether its row asks for a worker. */
function assign(tick: Tick, instance: Instance): void {
  const { row, session } = instance;
  if (instance.isFinished) row.wakeAt = row.readyAt = null;
  else if (row.status === 'Suspended' || row.status === 'Stalled') {
    // `resume` wakes the one, and each worker seeks out the other by itself.
    row.wakeAt = row.readyAt = null;
    for (const worker of tick.environment.workers) {
      if (row.owner !== worker.id) continue;
      worker.activities.pause(instance);
      worker.cache.take(row.id);
    }
  } else if (session) {
    session.worker.activities.takeOn(tick, instance, session);
    if (row.owner !== null && row.owner !== instance.before?.owner) session.worker.mustRenew = true;
  }
}

function plan(tick: Tick, worker: LocalWorker): void {
  const running = worker.activities.plan(tick);
  if (running === undefined && !worker.mustRenew) return;
  worker.mustRenew = false;
  const process = tick.environment.platform.processName();
  tick.renew.push({ id: worker.id, process, ...(running !== undefined && { running }) });
}
