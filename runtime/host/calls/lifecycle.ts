/** The changes of status that a client, a parent and a worker share. None of them needs a workflow's code. */
import { answerForParent, stopped } from '../../client/endings.js';
import type { InstanceResult } from '../../client/engine.js';
import type { CancelRequested, EventRaised, Origin, Retried, Stamped } from '../../core/history.js';
import type { Json } from '../../data/json.js';
import type { Batch } from '../batch/batch.js';
import { byField, noteEarlyCall, originOf, setCaller } from '../instance/callers.js';
import { asMessage, isEvent, mostEarlyEvents } from '../instance/inbox.js';
import type { Instance } from '../instance/instance.js';
import { traceEnd } from '../instance/tracing.js';
import { giveUpSlot, requestSlot } from '../queues/instance-slot.js';
import { loadSettling, loadTopics } from '../records/load.js';
import { type Forwarded, findForwarded, forward } from './forwarding.js';
import { forgetRequests } from './replacement.js';

/**
 * Ends the instance. `unread` are the events in its history that no step has read. With `isOwnError`, it failed by
 * itself, and not in the clean-up of a cancellation. Gives what is left to do, if that has to read. That throws
 * `LimitExceeded` with the batch half done, unless it is given what was `found` beforehand.
 */
export function finish(
  batch: Batch,
  instance: Instance,
  result: InstanceResult,
  unread: readonly Stamped<EventRaised>[],
  isOwnError = false,
): ((found?: Forwarded) => Promise<void>) | undefined {
  const { row, details, inbox } = instance;
  endRun(instance);
  giveUpSlot(batch, instance);
  details.rescued &&= undefined;
  // A `retry()` goes on from them.
  if (result.status !== 'Failed') instance.removeAllReports();
  instance.transition(result.status === 'Terminated' ? 'terminate' : result.status);
  setCaller(details, 'suspend', undefined);
  row.owner = null;
  row.endedAt = instance.timeAt(batch.now);
  details.error = result.status === 'Completed' ? undefined : result.error;
  const json = batch.blobs.encoder.record(result);
  instance.setPayload('result', json);

  const { trace, error } = details;
  const ended = { id: row.id, workflow: row.workflow, firstRunId: instance.firstRunId, result: json };
  batch.afterCommit(() => batch.environment.results.settle(ended));
  if (trace) batch.afterCommit(() => traceEnd(trace, row, error, batch.environment.store.isEncrypted));
  // Any other end has unwound its steps.
  const isCutOff = result.status === 'Terminated' && (details.hasSubscriptions ?? details.hasAsked);
  const hasEvents = inbox.length + unread.length + instance.backlogSize > 0;
  if (!details.parent && !hasEvents && !details.hasRequests && !isCutOff) return undefined;

  return async (found) => {
    await tellParent(batch, instance, result, isOwnError);
    if (isCutOff && details.hasSubscriptions) await (await loadTopics()).endSubscriptions(batch, instance);
    if (isCutOff && details.hasAsked) await (await loadSettling()).withdrawAsks(batch, instance);
    await forward(batch, instance, result, found ?? (await findForwarded(batch, instance, unread)));
  };
}

/** Gives what is left to do, if that has to read. The next run sorts the inbox before it begins. */
export function continueAsNew(
  batch: Batch,
  instance: Instance,
  input: Json,
  unread: readonly EventRaised[],
): (() => Promise<void>) | undefined {
  const { details, inbox } = instance;
  endRun(instance);
  instance.removeAllReports();
  details.stage = details.progress = details.unread = undefined;
  details.rescued &&= undefined;
  // The new input may have another key.
  details.queue &&= { ...details.queue, isChecked: false };
  instance.restart(batch.environment.newRunId(), input);
  if (inbox.isLoaded && inbox.length + unread.length <= mostEarlyEvents && instance.backlogSize === 0) {
    const kept = inbox.all().filter((message) => isEvent(message) || message.input.type === 'CancelRequested');
    inbox.replace([...unread.map(asMessage), ...kept]);
    return undefined;
  }
  const backlog = batch.backlogOf(instance);
  const last = unread.findLast(({ place }) => place !== undefined)?.place;
  if (last === undefined || backlog.reaches(last)) return void backlog.add(unread);
  return async () => {
    while (!backlog.reaches(last)) await batch.loadMoreOfBacklog(instance);
    backlog.add(unread);
  };
}

export function suspend(batch: Batch, instance: Instance, by?: string): void {
  const { row, details } = instance;
  if (row.status === 'Suspended') return;
  if (row.status !== 'Held') details.error = undefined;
  instance.transition('suspend');
  details.stalledFor = details.stalledUnder = undefined;
  setCaller(details, 'suspend', by);
  if (instance.hasBegun) batch.note(instance, { type: 'Suspended', ...byField(by) });
  else noteEarlyCall(details, 'suspend', by, batch.now);
}

/** One that is stalled because its turn took workers down is tried again. */
export function resume(batch: Batch, instance: Instance, by?: string): void {
  const { details } = instance;
  if (details.stalledUnder) details.stalledFor = details.stalledUnder = undefined;
  endSuspension(batch, instance, 'resume', by);
}

function endSuspension(batch: Batch, instance: Instance, cause: 'resume' | 'cancel', by: string | undefined): void {
  const wasSuspended = instance.row.status === 'Suspended';
  instance.transition(cause);
  if (!wasSuspended) return;
  setCaller(instance.details, 'suspend', undefined);
  if (cause === 'resume' && instance.details.held && instance.details.error) instance.transition('hold');
  if (instance.hasBegun) batch.note(instance, { type: 'Resumed', ...byField(by) });
  else noteEarlyCall(instance.details, 'resume', by, batch.now);
  batch.wake(instance);
}

export function requestCancel(batch: Batch, instance: Instance, request: Omit<CancelRequested, 'type'>): void {
  const { details } = instance;
  endSuspension(batch, instance, 'cancel', request.by);
  if (details.held && instance.isActive) details.error = undefined;
  if (details.queue && instance.waitsForSlot && !instance.hasBegun) {
    details.queue = { cancel: { reason: request.reason }, ...details.queue };
  }
  // Or else one could start from its queue before the turn that cancels it.
  if (details.hasQueuedTasks) {
    instance.pauseTasks();
    details.awaitsCancel = true;
  }
  batch.post(instance, { type: 'CancelRequested', ...request });
}

/** An instance that has taken no step has nothing to unwind, and must not take one only to be cancelled. */
export async function cancel(batch: Batch, instance: Instance, by?: string, reason?: string): Promise<void> {
  const { details } = instance;
  if (!instance.hasBegun && instance.row.status !== 'Stalled') return cancelAtOnce(batch, instance, reason, by);
  // A second cancel changes nothing.
  setCaller(details, 'cancel', details.by?.cancel ?? by);
  requestCancel(batch, instance, { ...(reason !== undefined && { reason }), ...byField(by) });
}

/** The run must not have begun. */
export async function cancelAtOnce(
  batch: Batch,
  instance: Instance,
  reason: string | undefined,
  by = instance.details.by?.cancel,
): Promise<void> {
  const found = await findForwarded(batch, instance, []);
  setCaller(instance.details, 'cancel', by);
  batch.record(instance, [{ type: 'WorkflowCancelled', ...stopOf(instance, reason, by), seq: 1, at: batch.now }]);
  await finish(batch, instance, stopped('Cancelled', reason), [])?.(found);
}

export async function terminate(batch: Batch, root: Instance, by?: string, reason?: string): Promise<void> {
  const family = [root];
  for (const instance of family) {
    for (const child of await batch.attachedChildren(instance)) if (!child.isFinished) family.push(child);
  }
  const members = new Map<Instance, Forwarded>();
  for (const instance of family) members.set(instance, await findForwarded(batch, instance));
  for (const [instance, found] of members) {
    setCaller(instance.details, 'terminate', by);
    batch.note(instance, { type: 'WorkflowTerminated', ...stopOf(instance, reason, by) });
    await finish(batch, instance, stopped('Terminated', reason), found.recorded)?.(found);
  }
}

/** The instance must be `isRetryable`, or a child that was stopped after it had begun. */
export async function retry(batch: Batch, instance: Instance, how: Omit<Retried, 'type'> = {}): Promise<void> {
  const { row, details } = instance;
  const { from, input } = how;
  const hasNewInput = input !== undefined || undefined;
  instance.transition(row.status === 'Failed' ? 'retry' : 'revive');
  row.endedAt = null;
  if (input !== undefined) instance.setInput(input);
  if (from !== undefined || hasNewInput || !details.retryable) details.replan = { from, hasNewInput };
  details.error = details.retryable = details.failure = undefined;
  instance.setPayload('result', null);
  if (details.queue) requestSlot(batch, instance, details.queue);
  else batch.wake(instance);
  await takeOn(batch, instance, how);
}

/** For a run whose undos have taken it back as far as `retry({ from })` asked. */
export function goOnFromEarlier(batch: Batch, instance: Instance): () => Promise<void> {
  endRun(instance);
  instance.details.replan = {};
  return () => takeOn(batch, instance, {});
}

async function takeOn(batch: Batch, instance: Instance, how: Omit<Retried, 'type'>): Promise<void> {
  const { details } = instance;
  details.wasRetried = true;
  instance.inbox.unshift({ at: batch.now, input: { type: 'Retried', forwarded: details.forwarded, ...how } });
  if (details.hasRequests) await (await loadSettling()).reopenRequests(batch, instance);
}

/** Deletes a finished instance, its earlier runs and their attached children, but for one that is running again or that `mustStay`. */
export async function purge(
  batch: Batch,
  root: Instance,
  mustStay?: (child: Instance) => Promise<boolean>,
): Promise<void> {
  const family = [root];
  for (const instance of family) {
    for (const child of await batch.attachedChildren(instance)) {
      if (child.isFinished && !(await mustStay?.(child))) family.push(child);
    }
    const { restartOf } = instance.details;
    if (restartOf) await batch.load([restartOf.id]);
    const earlier = restartOf && batch.get(restartOf.id);
    if (earlier && earlier.firstRunId === restartOf.run) family.push(earlier);
    batch.remove(instance);
    batch.forget(instance.id);
    await forgetRequests(batch, instance, true);
    batch.afterCommit(() => batch.environment.results.recheck(instance.id));
  }
}

async function tellParent(batch: Batch, child: Instance, result: InstanceResult, isOwnError: boolean): Promise<void> {
  const link = child.details.parent;
  const { parentId } = child.row;
  if (!link || link.detached || parentId === null) return;
  const parent = await batch.running(parentId, link.runId);
  if (!parent) return;
  batch.post(parent, { ...answerForParent(link.key, child.id, result), ...(isOwnError && { isOwn: true }) });
}

/** The fields of an event that ends the instance from outside. */
function stopOf({ hasBegun, details }: Instance, reason: string | undefined, by: string | undefined): Origin {
  return { ...(reason !== undefined && { reason }), ...byField(by), ...(!hasBegun && originOf(details, 'startedBy')) };
}

/** Lets go of all that the run had under way. */
function endRun(instance: Instance): void {
  const { row, details } = instance;
  instance.removeAllTasks();
  row.readyAt = row.wakeAt = null;
  details.waitingFor = details.stalledFor = details.stalledUnder = details.startAt = undefined;
  details.moreSteps &&= undefined;
  details.deaths = details.failedTrials = details.trial = undefined;
  details.held &&= undefined;
  details.replan &&= undefined;
}
