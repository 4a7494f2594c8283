/** Making a call part of the caller's transaction. */
import { trace } from '@opentelemetry/api';
import type { Published } from '../../client/engine.js';
import type { Contract } from '../../data/declarations.js';
import { InstanceExists } from '../../data/errors.js';
import type { JoinedTransaction, Note, Outbox } from '../../stores/outbox.js';
import { failureOf } from '../../stores/store-error.js';
import type { Job } from '../batch/batch.js';
import type { Environment } from '../environment.js';
import type { TraceLink } from '../instance/details.js';
import { type Call, type StoredCall, storedJob, targetOf } from './call.js';
import { applyTo } from './drain.js';
import { type Trial, tryCall } from './trial.js';

/** A try is repeated only if the id has changed hands meanwhile. */
const mostTries = 10;

/** Each call reads those that wait for its target, so where no worker applies them, the caller's engine does. */
const mostWaiting = 16;

export interface Joining {
  readonly environment: Environment;
  readonly outbox: Outbox;
  submit(job: Job): Promise<void>;
}

/** A publish gives where its event would go now. */
export async function callInTransaction(
  { environment, outbox, submit }: Joining,
  transaction: JoinedTransaction,
  contract: Contract,
  given: Call,
): Promise<Published | undefined> {
  const { transaction: _client, ...request } = given.request;
  const call = { kind: given.kind, request, workflow: contract[0].name, trace: activeTrace() } as StoredCall;
  const target = targetOf(storedJob(call)) as string;
  // One wait may be for several events with a key.
  const group = call.kind === 'publish' ? `${call.workflow}\n${call.request.key}` : target;
  const noteOf = (stored: StoredCall): Note => [group, JSON.stringify(withoutData(stored))];
  const earlierCalls = transaction.notes(group).map((text): StoredCall => JSON.parse(text));
  const earlier = earlierCalls.map(storedJob);
  // After a call that may start an instance, an event is for whichever that one has reached.
  const isForHolder = [...earlierCalls, call].every((each) => each.kind === 'raise' && !each.request.orStart);

  let isReserved = false;
  for (let tries = 1; tries <= mostTries; tries++) {
    let trial: Trial;
    try {
      trial = await tryCall(environment, outbox, { contract, call, earlier, mayAssume: tries === 1 });
    } catch (error) {
      if (failureOf(error) === 'conflict') continue;
      throw error;
    }
    const { batch, holder, instance } = trial;
    if (batch.takenCalls.length > mostWaiting) applyTo([target], submit).catch(() => {});
    if (trial.changesNothing) return undefined;

    const added = holder ? undefined : instance && batch.writeOf(instance);
    if (added) {
      if (!(await transaction.addInstance(added, noteOf(call)))) continue;
      for (const { run } of trial.effects) run();
      return undefined;
    }
    const replaces = instance !== holder;
    if (replaces && !isReserved) {
      isReserved = await transaction.reserve(target);
      // To wait for a lock is no sign of a fault.
      tries = 1;
      continue;
    }
    if (isForHolder && !holder?.before) {
      // A committed call starts it, and until that is applied it has no run to be known by.
      await submit({ id: target, run: async () => {} });
      continue;
    }
    const stored = { ...call, to: isForHolder ? holder?.firstRunId : undefined };
    await transaction.addCall({ target, isReserved: replaces, content: JSON.stringify(stored) }, noteOf(stored));
    return trial.published;
  }
  throw new InstanceExists(`The id ${JSON.stringify(target)} keeps passing from one instance to another`);
}

/** All that a later call needs to know of it. */
function withoutData({ kind, workflow, to, request }: StoredCall): object {
  const orStart = 'orStart' in request && request.orStart ? { input: null } : undefined;
  return { kind, workflow, to, request: { ...request, input: null, data: null, orStart } };
}

function activeTrace(): TraceLink | undefined {
  const span = trace.getActiveSpan()?.spanContext();
  return span && { traceId: span.traceId, spanId: span.spanId, traceFlags: span.traceFlags };
}
