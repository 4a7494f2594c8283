/** The client's calls that write, each as a job for a tick. */
import { createHash } from 'node:crypto';
import { context } from '@opentelemetry/api';
import type { Action, InstanceRef, RaiseRequest, StartRequest } from '../client/engine.js';
import { finished, isNamedBy, notFound, taken } from '../client/refusals.js';
import type { Contract } from '../data/declarations.js';
import { InvalidStatus } from '../data/errors.js';
import { deliver } from './delivery.js';
import type { Instance } from './instance.js';
import { cancel, purge, resume, retry, suspend, terminate } from './lifecycle.js';
import { replace } from './replacement.js';
import type { Tick } from './tick.js';

/** Work for a tick. It may be run again if that tick fails. */
export interface Job {
  /** An instance to load first, along with those of all other jobs. */
  readonly id?: string;
  /** An `eventId` to look up in that instance first. */
  readonly eventId?: string | undefined;
  run(tick: Tick): Promise<void>;
}

/** An index holds keys of a bounded length, and nothing bounds an `eventId`. */
const longestEventId = 256;

export function startJob([{ name: workflow }]: Contract, { id, input, startAt, ifExists }: StartRequest): Job {
  const caller = context.active();
  return {
    id,
    async run(tick) {
      const holder = tick.get(id);
      const next = { id, workflow, input, startAt, caller };
      if (!holder) return void tick.create(next);
      const isSameWorkflow = holder.row.workflow === workflow;
      if (isSameWorkflow && ifExists === 'use') return;
      if (!isSameWorkflow || ifExists !== 'replace' || !holder.isFinished) throw taken(holder.row);
      await replace(tick, holder, next, 'start');
    },
  };
}

export function raiseJob(contract: Contract, request: RaiseRequest): Job {
  const { id, name, data, orStart } = request;
  const workflow = contract[0].name;
  const eventId = request.eventId === undefined ? undefined : storedEventId(request.eventId);
  const delivery = { id, name, data, orStart, workflow, signatures: contract, caller: context.active() };
  return {
    id,
    eventId,
    async run(tick) {
      const holder = tick.get(id);
      if (eventId !== undefined && holder?.row.workflow === workflow && holder.hasEventId(eventId)) return;
      const receiver = await deliver(tick, delivery);
      if (eventId !== undefined) receiver.noteEventId(eventId, true);
    },
  };
}

export function controlJob(ref: InstanceRef, action: Action, reason: string | undefined): Job {
  return {
    id: ref.id,
    async run(tick) {
      const instance = tick.get(ref.id);
      if (!instance || !isNamedBy(instance.row, ref)) throw notFound(ref);
      checkAllowed(instance, action);
      if (action === 'purge') await purge(tick, instance);
      else await { suspend, resume, cancel, terminate, retry }[action](tick, instance, reason);
    },
  };
}

function checkAllowed({ id, row, details, isFinished }: Instance, action: Action): void {
  const subject = `Instance ${JSON.stringify(id)}`;
  if (action === 'purge') {
    if (!isFinished) throw new InvalidStatus(`${subject} is ${row.status}. Only one that has ended can be purged`);
  } else if (action === 'retry') {
    if (row.status !== 'Failed')
      throw new InvalidStatus(`${subject} is ${row.status}. Only a Failed one can be retried`);
    if (!details.retryable) {
      const reason = details.isSuperseded
        ? 'its parent has made another attempt'
        : 'an undo or a finally block has run';
      throw new InvalidStatus(`${subject} cannot be retried: ${reason} since it failed`);
    }
  } else if (isFinished) throw finished(row);
}

function storedEventId(eventId: string): string {
  const json = JSON.stringify(eventId);
  return json.length <= longestEventId ? json : createHash('sha256').update(json).digest('hex');
}
