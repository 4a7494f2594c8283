/** The workers of a queue: whose settings apply, and which slots each has. */
import type { QueueSettings } from '../../data/declarations.js';
import type { Steps, TaskKind } from '../../stores/queue-tables.js';
import { isSlotRequest } from './ids.js';
import { type LockedQueue, recordId } from './locked-queue.js';
import type { Abilities, Claim, Holdings, Joining } from './requests.js';
import { confirmStarts, freeSlots, recordsOfSlot } from './slots.js';
import { isDeclared, type QueueState } from './state.js';

/** For this long after their last worker, settings keep their age. So an old build that restarts does not count as new. */
const rememberedFor = 10 * 60_000;

export function canRun({ definitions, activities }: Abilities, kind: TaskKind): boolean {
  if (!isSlotRequest(kind) && !activities.includes(kind.activity)) return false;
  return definitions.some((start) => kind.definition.startsWith(start));
}

/** One for each set of abilities but the claimant's own. */
export function otherWorkers({ workers }: QueueState, { abilities: own }: Claim): string[] {
  const byDigest = new Map(Object.entries(workers).map(([worker, { abilities }]) => [abilities, worker]));
  byDigest.delete(own.digest);
  return [...byDigest.values()];
}

export function recordsOfWorker(worker: string): string[] {
  return [recordId('worker', worker), recordId('abilities', worker)];
}

export function join(queue: LockedQueue, { worker, abilities, settings, workflows, isGuest }: Joining): void {
  const { state, now } = queue;
  const json = JSON.stringify(settings);
  const used = settingsInUse(state);
  state.versions = state.versions.filter(([other, at]) => used.has(other) || Math.abs(now - at) < rememberedFor);
  if (!state.versions.some(([other]) => other === json)) state.versions[isGuest ? 'unshift' : 'push']([json, now]);
  state.workflows = [...new Set([...state.workflows, ...workflows])];
  state.workers[worker] = { settings: json, abilities: abilities.digest };
  queue.set('abilities', worker, abilities);
}

/** Its slots must have been freed. */
export function leave(queue: LockedQueue, worker: string): void {
  const { state } = queue;
  for (const version of state.versions) if (version[0] === state.workers[worker]?.settings) version[1] = queue.now;
  delete state.workers[worker];
  queue.set('worker', worker, undefined);
  queue.set('abilities', worker, undefined);
}

/** The newest that a worker has. With no such worker they stay as they are, unless the queue `isRemoved`. */
export function chooseSettings(queue: LockedQueue, isRemoved: boolean): QueueSettings {
  const { state } = queue;
  const used = settingsInUse(state);
  const [newest] = state.versions.findLast(([json]) => used.has(json)) ?? [];
  if (newest !== undefined) return JSON.parse(newest);
  if (!isRemoved || isDeclared(state)) return state.settings;
  Object.assign(state, { workflows: [], isPaused: false });
  return {};
}

function settingsInUse({ workers }: QueueState): Set<string | null> {
  return new Set(Object.values(workers).map(({ settings }) => settings));
}

export function holdingsOf(queue: LockedQueue, worker: string): Holdings {
  return queue.get('worker', worker)?.holdings ?? {};
}

/** Adds to what a worker has of one slot, or takes from it. */
export function changeHoldings(queue: LockedQueue, worker: string, slot: string, held: number, starting: number): void {
  const record = queue.get('worker', worker) ?? { number: 0, holdings: {} };
  const [had = 0, wereStarting = 0] = record.holdings[slot] ?? [];
  if (had + held + wereStarting + starting > 0) record.holdings[slot] = [had + held, wereStarting + starting];
  else delete record.holdings[slot];
  queue.set('worker', worker, record);
}

/** The records that `keepOnly` needs. */
export function recordsToFree(queue: LockedQueue, worker: string, kept: Holdings): string[] {
  return Object.entries(holdingsOf(queue, worker)).flatMap(([slot, [held, starting]]) => {
    const [stillHeld = 0, stillStarting = 0] = kept[slot] ?? [];
    return stillHeld < held || stillStarting < starting ? recordsOfSlot(slot) : [];
  });
}

/**
 * A worker says what it has, not what it gives back. So a commit that is lost or made twice does no harm, and a slot
 * that it never heard of is freed too. Gives whether anything was.
 */
export function* keepOnly(queue: LockedQueue, worker: string, kept: Holdings): Steps<boolean> {
  let hasChanged = false;
  for (const [slot, [held, starting]] of Object.entries(holdingsOf(queue, worker))) {
    const [stillHeld = 0, stillStarting = 0] = kept[slot] ?? [];
    const [freed, started] = [Math.max(held - stillHeld, 0), Math.max(starting - stillStarting, 0)];
    if (freed + started === 0) continue;
    hasChanged = true;
    changeHoldings(queue, worker, slot, -freed, -started);
    if (started > 0) confirmStarts(queue, slot, started);
    if (freed > 0) yield* freeSlots(queue, slot, freed);
  }
  return hasChanged;
}

export function isOutdated(queue: LockedQueue, { worker, number }: Claim): boolean {
  return number < (queue.get('worker', worker)?.number ?? 0);
}

/** After a claim that has changed what its worker has. */
export function noteClaim(queue: LockedQueue, { worker, number }: Claim): void {
  queue.set('worker', worker, { number, holdings: holdingsOf(queue, worker) });
}
