/** Freeing the id of a finished instance for a new one, with nothing lost that somebody may still need. */
import { createHash } from 'node:crypto';
import { childId } from '../../core/derive.js';
import { longestId } from '../../data/instance-id.js';
import { pastResultLifetime } from '../../stores/store.js';
import type { Batch, NewInstance } from '../batch/batch.js';
import type { Instance } from '../instance/instance.js';
import { loadSettling } from '../records/load.js';

/** What takes the id: a client's start or restart, an event with `orStart`, or another attempt of the step that ran the holder. */
export type Cause = 'start' | 'restart' | 'event' | 'attempt';

export async function replace(batch: Batch, holder: Instance, next: NewInstance, cause: Cause): Promise<Instance> {
  const { removed, moved } = await planFor(batch, holder, cause);
  const leaving = [...removed, ...moved.map(({ instance }) => instance)];
  await keepResults(batch, leaving);
  // The sender of an event did not ask for a fresh start, so a repeat of an earlier one is still ignored.
  for (const member of leaving) {
    if (member === holder && cause === 'event') continue;
    batch.clearEventIds.add(member.id);
    await forgetRequests(batch, member);
  }
  for (const member of removed) batch.remove(member);
  await batch.load(moved.map(({ instance, seed }) => asideId(instance.startedAs, seed)));
  for (const move of moved) await setAside(batch, move);

  const instance = batch.create(next);
  if (cause === 'event') instance.takeEventIdsOf(holder);
  if (cause === 'event' && holder.details.hasRequests) instance.details.hasRequests = true;
  return instance;
}

export async function forgetRequests(batch: Batch, { id, details }: Instance, isPurged = false): Promise<void> {
  if (details.hasRequests) await (await loadSettling()).requestsOf(batch).clear(id, isPurged);
}

/** Where a child that was started as `id` is, if it was set aside. Only a parent that was retried looks for it. */
export function asideIdOf({ row, details }: Instance, id: string): string | undefined {
  return details.wasRetried ? asideId(id, row.runId) : undefined;
}

interface Move {
  readonly instance: Instance;
  /** What its new id is made from. For a child that is its parent's run, so that the parent can find it. */
  readonly seed: string;
  readonly children: Instance[];
}

/** A failed or restarted instance stays, with all its children. Of those, each moves whose id the next instance may ask for. */
async function planFor(batch: Batch, holder: Instance, cause: Cause): Promise<{ removed: Instance[]; moved: Move[] }> {
  const removed: Instance[] = [];
  const moved: Move[] = [];
  const family = [{ instance: holder, stays: cause === 'restart' || holder.row.status === 'Failed' }];
  for (const { instance, stays } of family) {
    const children = await batch.attachedChildren(instance);
    for (const child of children) {
      if (child.isFinished) family.push({ instance: child, stays: stays || child.row.status === 'Failed' });
    }
    const { row, details } = instance;
    const link = details.parent?.detached || (instance === holder && cause === 'attempt') ? undefined : details.parent;
    if (!stays) removed.push(instance);
    else if (instance === holder || hasGivenId(instance))
      moved.push({ instance, seed: link?.runId ?? row.runId, children });
  }
  return { removed, moved };
}

async function setAside(batch: Batch, { instance, seed, children }: Move): Promise<void> {
  const { startedAs } = instance;
  let id = asideId(startedAs, seed);
  for (let attempt = 1; !batch.isUnused(id); attempt++) {
    id = asideId(startedAs, `${instance.row.runId} ${attempt}`);
    await batch.load([id]);
  }
  instance.details.startedAs = startedAs;
  batch.rename(instance, id, children);
}

/** Whoever waits for one of these, in any process, still gets its result. */
async function keepResults(batch: Batch, instances: readonly Instance[]): Promise<void> {
  const recent = instances.filter(({ row }) => (row.endedAt ?? 0) > batch.now - pastResultLifetime);
  const results = await batch.resultsOf(recent);
  for (const [index, instance] of recent.entries()) batch.keepResult(instance, results[index] ?? 'null');
}

/** Whether it still has an id that its parent's step gave it. */
function hasGivenId({ id, details: { parent, startedAs } }: Instance): boolean {
  return parent !== undefined && startedAs === undefined && id !== childId(parent.runId, parent.key);
}

function asideId(id: string, seed: string): string {
  const suffix = `~${digest(seed).slice(0, 8)}`;
  const characters = [...id];
  if (characters.length + suffix.length <= longestId) return id + suffix;
  const tail = `-${digest(id).slice(0, 16)}${suffix}`;
  return characters.slice(0, longestId - tail.length).join('') + tail;
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
