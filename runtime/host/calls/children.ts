import { answerForParent, stopped } from '../../client/endings.js';
import type { InstanceResult } from '../../client/engine.js';
import { isRefusal, notFound, taken } from '../../client/refusals.js';
import type { Answer, ChildScheduled, ReportedError, SendScheduled } from '../../core/history.js';
import { lineageFrom } from '../../core/lineage.js';
import type { Signature } from '../../data/declarations.js';
import { InstanceExists, InstanceFinished } from '../../data/errors.js';
import { loadOnce } from '../../data/load-once.js';
import type { Batch } from '../batch/batch.js';
import { parse } from '../blobs/references.js';
import { byField } from '../instance/callers.js';
import type { Lender } from '../instance/details.js';
import type { Instance } from '../instance/instance.js';
import { contextOf } from '../instance/tracing.js';
import { lendersBelow } from '../queues/place.js';
import { hasCleanUpLeft, owesUndo } from './clean-up.js';
import { type Delivery, deliver } from './delivery.js';
import { requestCancel, retry } from './lifecycle.js';
import { asideIdOf, replace } from './replacement.js';

const loadRescue = loadOnce(() => import('../rescue/children.js'));

/** Gives the answer, if there is one already. The child's id, and its `asideIdOf`, must have been loaded. */
export async function startChild(
  batch: Batch,
  parent: Instance,
  scheduled: ChildScheduled,
): Promise<Answer | undefined> {
  const { key, workflow, input, detach } = scheduled;
  const started = detach && ({ type: 'ChildDetached', key } as const);
  const own = childOf(batch, parent, scheduled);
  if (own) batch.environment.scope?.started(parent.id, own.id);
  // The parent was retried, and takes its child on from where that stood.
  if (own && detach) return started;
  const lenders = detach ? undefined : lendersBelow(parent);
  if (own && lenders) await lendAgain(batch, own, lenders);
  if (own && !own.isFinished) return undefined;
  if (own?.row.status === 'Completed') return answerForParent(key, own.id, await resultOf(batch, own));
  if (scheduled.cleansUp) return finishCleanUp(batch, own, scheduled);
  if (own && (own.isRetryable || own.row.status !== 'Failed'))
    return void (await (await loadRescue()).takeOnChild(batch, own, input));
  if (scheduled.supersedes !== undefined) await supersedeEarlier(batch, parent, scheduled.supersedes);

  const holder = own ?? batch.get(scheduled.id);
  if (holder && !own && !isEarlierAttempt(holder, parent, scheduled)) {
    return { type: 'ChildFailed', key, error: report(taken(holder.row)) };
  }
  const id = holder?.id ?? scheduled.id;
  const link = { firstRunId: parent.firstRunId, runId: parent.row.runId, key, ...(detach && { detached: detach }) };
  const next = { id, workflow, input, parent: { id: parent.id, link }, caller: contextOf(parent.details.trace) };
  if (holder) await supersede(batch, holder);
  const child = holder ? await replace(batch, holder, next, 'attempt') : batch.create(next);
  batch.environment.scope?.started(parent.id, id);
  if (id !== scheduled.id) child.details.startedAs = scheduled.id;
  child.details.lineage = lineageFrom(scheduled);
  if (lenders) child.details.lenders = lenders;
  parent.details.hasChildren = true;
  return started;
}

/** The child may have been retried while its parent had no slot to lend, or started before its parent had a queue. */
async function lendAgain(batch: Batch, child: Instance, lenders: readonly Lender[]): Promise<void> {
  const { details } = child;
  details.lenders = lenders;
  if (child.isFinished) return;
  batch.queues.requeued.push(child);
  batch.queues.relent.push(child);
  const below = lendersBelow(child) ?? lenders;
  for (const next of await batch.attachedChildren(child)) await lendAgain(batch, next, below);
}

/** For a child that was cancelled, and failed instead. It is never started afresh, nor taken on beyond its clean-up. */
async function finishCleanUp(
  batch: Batch,
  child: Instance | undefined,
  { id, key }: ChildScheduled,
): Promise<Answer | undefined> {
  if (!child || !(await hasCleanUpLeft(batch, child))) return answerForParent(key, id, stopped('Cancelled'));
  return child.isRetryable ? void (await retry(batch, child)) : answerForParent(key, id, await resultOf(batch, child));
}

function isEarlierAttempt(
  { row, details, isFinished }: Instance,
  parent: Instance,
  scheduled: ChildScheduled,
): boolean {
  const isOwn = details.parent?.runId === parent.row.runId && row.workflow === scheduled.workflow;
  const hasFailed = !details.parent?.detached && row.status !== 'Completed';
  return isOwn && isFinished && (hasFailed || scheduled.supersedes === scheduled.id);
}

async function supersedeEarlier(batch: Batch, parent: Instance, id: string): Promise<void> {
  await batch.load([id]);
  const earlier = batch.get(id);
  if (earlier?.details.parent?.runId === parent.row.runId) await supersede(batch, earlier);
}

/** A retry of it would do a second time what the next attempt does, unless it is only to make an undo. */
async function supersede(batch: Batch, child: Instance): Promise<void> {
  if (!child.isRetryable) return;
  if (!(await owesUndo(batch, child))) child.details.retryable = undefined;
  child.details.isSuperseded = true;
}

/** Needs the same ids loaded. A child that has ended has already sent its answer. */
export function cancelChild(batch: Batch, parent: Instance, request: { id: string; key: string }): void {
  const child = childOf(batch, parent, request);
  if (child && !child.isFinished)
    requestCancel(batch, child, { byParent: true, ...byField(parent.details.by?.cancel) });
}

/** The receiver's id must have been loaded. */
export async function send(
  batch: Batch,
  sender: Instance,
  scheduled: SendScheduled,
  signatures: readonly Signature[],
): Promise<Answer> {
  const { key, to } = scheduled;
  try {
    noteSent(batch, sender, batch.get(to), await deliver(batch, deliveryOf(sender, scheduled, signatures)));
    return { type: 'EventSent', key };
  } catch (error) {
    return { type: 'SendFailed', key, error: refusalOfSend(error, scheduled) };
  }
}

type Sent = Omit<SendScheduled, 'type'>;

export function deliveryOf(sender: Instance, sent: Sent, signatures: readonly Signature[]): Delivery {
  const { to: id, workflow, name, data, orStart } = sent;
  return { id, workflow, name, data, orStart, signatures, caller: contextOf(sender.details.trace) };
}

/** `holder` had the receiver's id before. */
export function noteSent(batch: Batch, sender: Instance, holder: Instance | undefined, receiver: Instance): void {
  receiver.isOrderSensitive = true;
  batch.environment.scope?.[receiver === holder ? 'sent' : 'started'](sender.id, receiver.id);
}

/** To a workflow, an instance that cannot be reached is not found, whatever the reason. Other errors are thrown on. */
export function refusalOfSend(error: unknown, { to: id, workflow }: Sent): ReportedError {
  if (!isRefusal(error)) throw error;
  if (error instanceof InstanceExists) return report(notFound({ id, workflow }));
  return { ...report(error), name: error instanceof InstanceFinished ? 'InstanceNotFound' : error.name };
}

/** The child that this very step started, wherever it now is. */
function childOf(batch: Batch, parent: Instance, { id, key }: { id: string; key: string }): Instance | undefined {
  const places = [id, asideIdOf(parent, id) ?? id].map((place) => batch.get(place));
  return places.find((child) => child?.details.parent?.runId === parent.row.runId && child.details.parent.key === key);
}

function report({ name, message }: Error): ReportedError {
  return { name, message, data: null };
}

async function resultOf(batch: Batch, instance: Instance): Promise<InstanceResult> {
  const [json] = await batch.resultsOf([instance]);
  return parse(json ?? 'null');
}
