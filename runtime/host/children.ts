import { answerForParent } from '../client/endings.js';
import type { InstanceResult } from '../client/engine.js';
import { isRefusal, notFound, taken } from '../client/refusals.js';
import type { Answer, ChildScheduled, ReportedError, SendScheduled } from '../core/history.js';
import type { Signature } from '../data/declarations.js';
import { InstanceExists, InstanceFinished } from '../data/errors.js';
import { deliver } from './delivery.js';
import type { Instance } from './instance.js';
import { requestCancel, retry } from './lifecycle.js';
import { asideIdOf, replace } from './replacement.js';
import type { Tick } from './tick.js';
import { contextOf } from './tracing.js';

/** Gives the answer, if there is one already. The child's id, and its `asideIdOf`, must have been loaded. */
export async function startChild(tick: Tick, parent: Instance, scheduled: ChildScheduled): Promise<Answer | undefined> {
  const { key, workflow, input, detach } = scheduled;
  const id = placeOf(tick, parent, scheduled.id);
  const started = detach && ({ type: 'ChildDetached', key } as const);
  const holder = tick.get(id);
  if (holder) {
    const link = holder.details.parent;
    const isOwn = link?.runId === parent.row.runId && holder.row.workflow === workflow;
    const isCompleted = holder.row.status === 'Completed';
    if (isOwn && link.key === key) {
      tick.environment.scope?.started(parent.id, id);
      // The parent was retried, and takes its child on from where that stood.
      if (detach || !holder.isFinished) return started;
      if (isCompleted) return answerForParent(key, id, await resultOf(tick, holder));
      if (holder.details.retryable) return void (await retry(tick, holder));
    } else if (!isOwn || link.detached || isCompleted || !holder.isFinished) {
      return { type: 'ChildFailed', key, error: report(taken(holder.row)) };
    }
  }

  const link = { firstRunId: parent.firstRunId, runId: parent.row.runId, key, ...(detach && { detached: detach }) };
  const next = { id, workflow, input, parent: { id: parent.id, link }, caller: contextOf(parent.details.trace) };
  const child = holder ? await replace(tick, holder, next) : tick.create(next);
  tick.environment.scope?.started(parent.id, id);
  if (id !== scheduled.id) child.details.startedAs = scheduled.id;
  parent.details.hasChildren = true;
  return started;
}

/** Needs the same ids loaded. A child that has ended has already sent its answer. */
export function cancelChild(tick: Tick, parent: Instance, { id, key }: { id: string; key: string }): void {
  const child = tick.get(placeOf(tick, parent, id));
  const link = child?.details.parent;
  if (!child || child.isFinished || link?.runId !== parent.row.runId || link.key !== key) return;
  requestCancel(tick, child, { byParent: true });
}

/** The receiver's id must have been loaded. */
export async function send(
  tick: Tick,
  sender: Instance,
  { key, workflow, to: id, name, data, orStart }: SendScheduled,
  signatures: readonly Signature[],
): Promise<Answer> {
  try {
    const holder = tick.get(id);
    const receiver = await deliver(tick, {
      id,
      workflow,
      name,
      data,
      orStart,
      signatures,
      caller: contextOf(sender.details.trace),
    });
    tick.environment.scope?.[receiver === holder ? 'sent' : 'started'](sender.id, id);
    return { type: 'EventSent', key };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // To a workflow, an instance that cannot be reached is not found, whatever the reason.
    if (error instanceof InstanceExists) return { type: 'SendFailed', key, error: report(notFound({ id, workflow })) };
    const name = error instanceof InstanceFinished ? 'InstanceNotFound' : error.name;
    return { type: 'SendFailed', key, error: { ...report(error), name } };
  }
}

/** The id of the child that was started as `id`, or that is to be. */
function placeOf(tick: Tick, parent: Instance, id: string): string {
  const asideId = asideIdOf(parent, id);
  const link = asideId === undefined ? undefined : tick.get(asideId)?.details.parent;
  return asideId !== undefined && link?.runId === parent.row.runId && !link.detached ? asideId : id;
}

function report({ name, message }: Error): ReportedError {
  return { name, message, data: null };
}

async function resultOf(tick: Tick, instance: Instance): Promise<InstanceResult> {
  const [json] = await tick.resultsOf([instance]);
  return JSON.parse(json ?? 'null');
}
