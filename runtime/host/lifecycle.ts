/** The changes of status that a client, a parent and a worker share. None of them needs a workflow's code. */
import { answerForParent, stopped } from '../client/endings.js';
import type { InstanceResult } from '../client/engine.js';
import type { CancelRequested, EventRaised, Stamped } from '../core/history.js';
import { lineageFrom } from '../core/lineage.js';
import { unreadEventsOf } from '../core/turns.js';
import type { Json } from '../data/json.js';
import { isEvent, type Message } from './inbox.js';
import type { Instance } from './instance.js';
import { replace } from './replacement.js';
import type { Tick } from './tick.js';
import { contextOf, traceEnd } from './tracing.js';

/**
 * Ends the instance. `unread` are the events in its history that no step has read. With `isOwnError`, it failed by
 * itself, and not in the clean-up of a cancellation.
 */
export async function finish(
  tick: Tick,
  instance: Instance,
  result: InstanceResult,
  unread: readonly Stamped<EventRaised>[],
  isOwnError = false,
): Promise<void> {
  const { row, details, inbox } = instance;
  endRun(tick, instance);
  row.status = result.status;
  row.endedAt = Math.max(tick.now, row.updatedAt);
  details.error = result.status === 'Completed' ? undefined : result.error;
  const json = JSON.stringify(result);
  instance.setPayload('result', json);

  const { trace, error } = details;
  const ended = { id: row.id, workflow: row.workflow, firstRunId: instance.firstRunId, result: json };
  tick.afterCommit(() => tick.environment.results.settle(ended));
  if (trace) tick.afterCommit(() => traceEnd(trace, row, error));
  if (details.parent) await tellParent(tick, instance, result, isOwnError);
  if (inbox.length === 0 && unread.length === 0) return;

  // Events were acknowledged, so they stay for `retry()`.
  await tick.loadInboxes([instance]);
  inbox.replace(inbox.all().filter(isEvent));
  await startAgainIfAsked(tick, instance, unread);
}

/** The inbox must be loaded. */
export function continueAsNew(tick: Tick, instance: Instance, input: Json, unread: readonly EventRaised[]): void {
  const { details, inbox } = instance;
  endRun(tick, instance);
  const kept = inbox.all().filter((message) => isEvent(message) || message.input.type === 'CancelRequested');
  inbox.replace([...unread.map(asMessage), ...kept]);
  details.stage = details.progress = details.unread = undefined;
  instance.restart(tick.environment.newRunId(), input);
}

export function suspend(tick: Tick, instance: Instance): void {
  if (instance.row.status === 'Suspended') return;
  instance.row.status = 'Suspended';
  instance.details.error = instance.details.stalledFor = undefined;
  if (instance.hasBegun) tick.note(instance, { type: 'Suspended' });
}

export function resume(tick: Tick, instance: Instance): void {
  if (instance.row.status !== 'Suspended') return;
  instance.row.status = instance.hasBegun ? 'Running' : 'Pending';
  if (instance.hasBegun) tick.note(instance, { type: 'Resumed' });
  tick.wake(instance);
}

export function requestCancel(tick: Tick, instance: Instance, request: Omit<CancelRequested, 'type'>): void {
  resume(tick, instance);
  tick.post(instance, { type: 'CancelRequested', ...request });
}

/** An instance that has taken no step has nothing to unwind, and must not take one only to be cancelled. */
export async function cancel(tick: Tick, instance: Instance, reason: string | undefined): Promise<void> {
  if (instance.hasBegun || instance.row.status === 'Stalled') {
    return requestCancel(tick, instance, reason === undefined ? {} : { reason });
  }
  return cancelAtOnce(tick, instance, reason);
}

/** The run must not have begun. */
export async function cancelAtOnce(tick: Tick, instance: Instance, reason: string | undefined): Promise<void> {
  const event = { type: 'WorkflowCancelled', ...(reason !== undefined && { reason }) } as const;
  tick.record(instance, [{ ...event, seq: 1, at: tick.now }]);
  await finish(tick, instance, stopped('Cancelled', reason), []);
}

export async function terminate(tick: Tick, root: Instance, reason: string | undefined): Promise<void> {
  const family = [root];
  for (const instance of family) {
    for (const child of await tick.attachedChildren(instance)) if (!child.isFinished) family.push(child);
  }
  for (const instance of family) {
    if (instance.details.unread) await tick.loadHistories([instance]);
    const unread = instance.details.unread ? unreadEventsOf(instance.history()) : [];
    tick.note(instance, { type: 'WorkflowTerminated', ...(reason !== undefined && { reason }) });
    await finish(tick, instance, stopped('Terminated', reason), unread);
  }
}

/** The instance must be `retryable`. */
export async function retry(tick: Tick, instance: Instance): Promise<void> {
  const { row, details } = instance;
  row.status = 'Running';
  row.endedAt = null;
  details.error = details.retryable = undefined;
  details.wasRetried = true;
  instance.setPayload('result', null);
  await tick.loadInboxes([instance]);
  instance.inbox.unshift({
    at: tick.now,
    input: { type: 'Retried', ...(details.forwarded && { forwarded: details.forwarded }) },
  });
  tick.wake(instance);
}

/** Deletes a finished instance and its attached children, but for one that is running again or that `mustStay`. */
export async function purge(
  tick: Tick,
  root: Instance,
  mustStay?: (child: Instance) => Promise<boolean>,
): Promise<void> {
  const family = [root];
  for (const instance of family) {
    for (const child of await tick.attachedChildren(instance)) {
      if (child.isFinished && !(await mustStay?.(child))) family.push(child);
    }
    tick.remove(instance);
    tick.forget(instance.id);
    tick.afterCommit(() => tick.environment.results.recheck(instance.id));
  }
}

async function tellParent(tick: Tick, child: Instance, result: InstanceResult, isOwnError: boolean): Promise<void> {
  const link = child.details.parent;
  const { parentId } = child.row;
  if (!link || link.detached || parentId === null) return;
  await tick.load([parentId]);
  const parent = tick.get(parentId);
  if (parent?.row.runId !== link.runId || parent.isFinished) return;
  tick.post(parent, { ...answerForParent(link.key, child.id, result), ...(isOwnError && { isOwn: true }) });
}

/** Lets go of all that the run had under way. */
function endRun(tick: Tick, instance: Instance): void {
  const { row, details } = instance;
  const { runId } = row;
  const gate = tick.environment.virtual?.gate;
  if (gate) tick.afterCommit(() => gate.releaseRun(runId));
  tick.release(instance.id);
  row.owner = row.readyAt = row.wakeAt = null;
  details.waitingFor = details.crashes = details.stalledFor = details.startAt = undefined;
}

/** An event that came with `orStart` and was left unread gets the instance that it asked for. */
async function startAgainIfAsked(tick: Tick, ended: Instance, unread: readonly Stamped<EventRaised>[]): Promise<void> {
  const queued = ended.inbox.all().filter(isEvent);
  const recorded = unread.filter(({ orStart }) => orStart);
  const [first, ...rest] = [...recorded.map(asMessage), ...queued.filter(({ input }) => input.orStart)];
  if (!first?.input.orStart) return;
  ended.inbox.replace(queued.filter(({ input }) => !input.orStart));
  markForwarded(ended, new Set(recorded.map(({ seq }) => seq)));

  // The first loses its `orStart`, or a workflow that never reads it would be started for ever.
  const { orStart, ...event } = first.input;
  const { id, workflow } = ended.row;
  const instance = await replace(
    tick,
    ended,
    { id, workflow, input: orStart.input, caller: contextOf(undefined) },
    'event',
  );
  instance.details.lineage = lineageFrom(orStart);
  tick.post(instance, event, first.at);
  for (const { input, at } of rest) tick.post(instance, input, at);
}

/** So that a `retry()` does not act on them a second time. */
function markForwarded({ details }: Instance, seqs: ReadonlySet<number>): void {
  if (seqs.size === 0 || !details.unread) return;
  details.forwarded = [...(details.forwarded ?? []), ...seqs];
  const { count, oldest } = details.unread;
  details.unread =
    count > seqs.size ? { count: count - seqs.size, oldest: oldest.filter((seq) => !seqs.has(seq)) } : undefined;
}

function asMessage({ name, data, raisedAt, orStart }: EventRaised): Message<EventRaised> {
  return { at: raisedAt, input: { type: 'EventRaised', name, data, raisedAt, ...(orStart && { orStart }) } };
}
