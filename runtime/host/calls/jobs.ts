/** The client's calls that write, each as a job for a batch. */
import { createHash } from 'node:crypto';
import { context } from '@opentelemetry/api';
import type { Action, InstanceRef, RaiseRequest, StartRequest } from '../../client/engine.js';
import { isNamedBy, notFound, taken } from '../../client/refusals.js';
import type { Contract } from '../../data/declarations.js';
import { InvalidStatus } from '../../data/errors.js';
import type { Batch, Job, NewInstance } from '../batch/batch.js';
import type { Instance } from '../instance/instance.js';
import { deliver } from './delivery.js';
import { cancel, purge, resume, retry, suspend, terminate } from './lifecycle.js';
import { replace } from './replacement.js';

const uuid = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** An index holds keys of a bounded length, and nothing bounds an `eventId`. */
const longestEventId = 256;

export function startJob([{ name: workflow }]: Contract, { id, input, startAt, ifExists }: StartRequest): Job {
  const caller = context.active();
  return {
    id,
    isStart: true,
    expectsNew: ifExists !== 'use' && ifExists !== 'replace' && uuid.test(id),
    async run(batch) {
      const holder = batch.get(id);
      const next = { id, workflow, input, startAt, caller };
      if (!holder) return create(batch, next);
      const isSameWorkflow = holder.row.workflow === workflow;
      if (isSameWorkflow && ifExists === 'use') return;
      if (!isSameWorkflow || ifExists !== 'replace' || !holder.isFinished) throw taken(holder.row);
      await replace(batch, holder, next, 'start');
    },
  };
}

function create(batch: Batch, next: NewInstance): void {
  const instance = batch.create(next);
  batch.afterCommit(() => {
    const { row, details } = instance;
    if (row.owner !== null && details.firstRunId === undefined) batch.environment.results.noteStarted(row);
  });
}

export function raiseJob(contract: Contract, request: RaiseRequest): Job {
  const { id, name, data, orStart } = request;
  const workflow = contract[0].name;
  const eventId = request.eventId === undefined ? undefined : storedEventId(request.eventId);
  const delivery = { id, name, data, orStart, workflow, signatures: contract, caller: context.active() };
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

export function controlJob(ref: InstanceRef, action: Action, reason: string | undefined): Job {
  return {
    id: ref.id,
    async run(batch) {
      const instance = batch.get(ref.id);
      if (!instance || !isNamedBy(instance.row, ref)) throw notFound(ref);
      instance.check(action);
      if (action === 'retry') checkRetryable(instance);
      if (action === 'purge') await purge(batch, instance);
      else await { suspend, resume, cancel, terminate, retry }[action](batch, instance, reason);
    },
  };
}

function checkRetryable({ id, details }: Instance): void {
  if (details.retryable) return;
  const reason = details.isSuperseded ? 'its parent has made another attempt' : 'an undo or a finally block has run';
  throw new InvalidStatus(`Instance ${JSON.stringify(id)} cannot be retried: ${reason} since it failed`);
}

function storedEventId(eventId: string): string {
  const json = JSON.stringify(eventId);
  return json.length <= longestEventId ? json : createHash('sha256').update(json).digest('hex');
}
