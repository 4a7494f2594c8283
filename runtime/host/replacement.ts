/** Freeing the id of a finished instance for a new one, with nothing lost that somebody may still need. */
import { createHash } from 'node:crypto';
import { childId } from '../core/derive.js';
import { longestId } from '../data/instance-id.js';
import { pastResultLifetime } from '../stores/store.js';
import type { Instance } from './instance.js';
import type { NewInstance, Tick } from './tick.js';

/** With `keepsEventIds`, a repeat of an event that the holder was given is still ignored. */
export async function replace(
  tick: Tick,
  holder: Instance,
  next: NewInstance,
  keepsEventIds = false,
): Promise<Instance> {
  const removed: Instance[] = [];
  const failed: Instance[] = [];
  const family = [holder];
  for (const member of family) {
    if (member.row.status === 'Failed') failed.push(member);
    else {
      removed.push(member);
      for (const child of await tick.attachedChildren(member)) if (child.isFinished) family.push(child);
    }
  }
  const keptId = keepsEventIds ? holder.id : undefined;
  await freeIds(tick, removed, keptId);
  for (const member of removed) tick.remove(member);
  for (const member of failed) await setAside(tick, member, member === holder, keptId);

  const instance = tick.create(next);
  if (keepsEventIds) instance.takeEventIdsOf(holder);
  return instance;
}

/** Where a child that was started as `id` is, if it was set aside with this parent. */
export function asideIdOf({ details }: Instance, id: string): string | undefined {
  return details.asideSuffix === undefined ? undefined : withSuffix(id, details.asideSuffix);
}

/** A failed instance moves to another id, with those of its children whose ids the next instance may ask for. */
async function setAside(tick: Tick, top: Instance, isHolder: boolean, keptId: string | undefined): Promise<void> {
  const family = [top];
  const children = new Map<Instance, Instance[]>();
  for (const member of family) {
    children.set(member, await tick.attachedChildren(member));
    for (const child of children.get(member) ?? []) if (child.isFinished) family.push(child);
  }
  const moving = family.filter((member) => (member === top && isHolder) || !hasDerivedId(member));
  const suffix = await unusedSuffix(tick, top, moving);
  await freeIds(tick, moving, keptId);

  for (const member of family) member.details.asideSuffix = suffix;
  for (const member of moving) {
    member.details.startedAs = member.startedAs;
    tick.rename(member, withSuffix(member.startedAs, suffix), children.get(member) ?? []);
  }
  // The step that started it may now be waiting for another child, which this one must not answer for.
  if (isHolder && top.details.parent) top.details.parent = { ...top.details.parent, detached: true };
}

/** Whoever waits for one of these, in any process, still gets its result. */
async function freeIds(tick: Tick, instances: readonly Instance[], keptId: string | undefined): Promise<void> {
  for (const { id } of instances) if (id !== keptId) tick.clearEventIds.add(id);
  const recent = instances.filter(({ row }) => (row.endedAt ?? 0) > tick.now - pastResultLifetime);
  const results = await tick.resultsOf(recent);
  for (const [index, instance] of recent.entries()) tick.keepResult(instance, results[index] ?? 'null');
}

function hasDerivedId({ id, details: { parent } }: Instance): boolean {
  return parent !== undefined && id === childId(parent.runId, parent.key);
}

async function unusedSuffix(tick: Tick, top: Instance, moving: readonly Instance[]): Promise<string> {
  for (let attempt = 0; ; attempt++) {
    const suffix = `~${digest(`${top.firstRunId} ${attempt}`).slice(0, 8)}`;
    const ids = moving.map(({ startedAs }) => withSuffix(startedAs, suffix));
    await tick.load(ids);
    if (ids.every((id) => tick.isUnused(id))) return suffix;
  }
}

function withSuffix(id: string, suffix: string): string {
  const characters = [...id];
  if (characters.length + suffix.length <= longestId) return id + suffix;
  const tail = `-${digest(id).slice(0, 16)}${suffix}`;
  return characters.slice(0, longestId - tail.length).join('') + tail;
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
