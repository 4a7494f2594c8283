/** The client's calls that write, each as a job for a batch. */
import { context } from '@opentelemetry/api';
import { leftToParent } from '../../client/bulk/condition.js';
import type { Action, ChangeRequest, QueueRequest, RaiseRequest, StartRequest } from '../../client/engine.js';
import { isNamedBy, notFound, taken } from '../../client/refusals.js';
import type { Contract } from '../../data/declarations.js';
import type { Batch, Job, NewInstance } from '../batch/batch.js';
import type { Instance } from '../instance/instance.js';
import { boundedKey } from '../queues/ids.js';
import { entryAtStart, requestSlot } from '../queues/instance-slot.js';
import { deliver } from './delivery.js';
import { cancel, purge, resume, suspend, terminate } from './lifecycle.js';
import { replace } from './replacement.js';
import { mayBeRetriedByParent, parentToAsk } from './retention.js';

const uuid = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

export function startJob([newest]: Contract, { id, input, startAt, ifExists, by }: StartRequest): Job {
  const { name: workflow } = newest;
  const entry = entryAtStart(newest, input);
  const caller = context.active();
  return {
    id,
    isStart: true,
    expectsNew: ifExists !== 'use' && ifExists !== 'replace' && uuid.test(id),
    async run(batch) {
      const holder = batch.get(id);
      const next = { id, workflow, input, startAt, by, caller };
      const isSameWorkflow = holder?.row.workflow === workflow;
      if (isSameWorkflow && ifExists === 'use') return;
      if (holder && (!isSameWorkflow || ifExists !== 'replace' || !holder.isFinished)) throw taken(holder.row);
      const instance = holder ? await replace(batch, holder, next, 'start') : create(batch, next);
      if (!entry || instance.details.startAt !== undefined) return;
      requestSlot(batch, instance, entry);
      batch.awake.delete(instance);
    },
  };
}

function create(batch: Batch, next: NewInstance): Instance {
  const instance = batch.create(next);
  batch.afterCommit(() => {
    const { row, details } = instance;
    if (row.owner !== null && details.firstRunId === undefined) batch.environment.results.noteStarted(row);
  });
  return instance;
}

export function raiseJob(contract: Contract, request: RaiseRequest): Job {
  const { id, name, data, orStart, by } = request;
  const workflow = contract[0].name;
  const eventId = request.eventId === undefined ? undefined : boundedKey(request.eventId);
  const delivery = { id, name, data, orStart, by, workflow, signatures: contract, caller: context.active() };
  return {
    id,
    eventId,
    async run(batch) {
      const holder = batch.get(id);
      if (eventId !== undefined && holder?.row.workflow === workflow && holder.hasEventId(eventId)) return;
      const receiver = await deliver(batch, delivery);
      if (eventId !== undefined) receiver.noteEventId(eventId, true);
    },
  };
}

export function controlJob(ref: ChangeRequest, action: Action, reason: string | undefined): Job {
  return {
    id: ref.id,
    async run(batch) {
      const instance = batch.get(ref.id);
      if (!instance || !isNamedBy(instance.row, ref)) throw notFound(ref);
      instance.check(action);
      if (action === 'purge' && ref.only) await checkUnneeded(batch, instance);
      if (action === 'purge') batch.afterCommit(() => batch.environment.purges.note(instance.row, ref));
      if (action === 'purge') await purge(batch, instance);
      else await { suspend, resume, cancel, terminate }[action](batch, instance, ref.by, reason);
    },
  };
}

/** A purge of many passes over what retention would keep for a parent. */
async function checkUnneeded(batch: Batch, instance: Instance): Promise<void> {
  await batch.load([parentToAsk(instance) ?? []].flat());
  if (mayBeRetriedByParent(batch, instance)) throw leftToParent(instance.id);
}

export function pauseQueueJob({ name, by }: QueueRequest, isPaused: boolean): Job {
  return {
    async run(batch) {
      Object.assign(batch.queues.of(name), { isPaused, by });
    },
  };
}
