/** A call of a caller's transaction, as it is stored and as a job. */
import { context } from '@opentelemetry/api';
import type { Published, PublishRequest, RaiseRequest, StartRequest } from '../../client/engine.js';
import { notFound } from '../../client/refusals.js';
import type { Contract } from '../../data/declarations.js';
import type { Job } from '../batch/batch.js';
import { raiseJob, startJob } from '../calls/jobs.js';
import type { TraceLink } from '../instance/details.js';
import { contextOf } from '../instance/tracing.js';
import { publishJob } from '../topics/publish.js';

export type Call =
  | { readonly kind: 'start'; readonly request: StartRequest }
  | { readonly kind: 'raise'; readonly request: RaiseRequest }
  | { readonly kind: 'publish'; readonly request: PublishRequest };

/** This shape is stored. */
export type StoredCall = Call & {
  readonly workflow: string;
  readonly trace?: TraceLink | undefined;
  /** The `firstRunId` of the only instance that may get the event. */
  readonly to?: string | undefined;
};

/** No id holds a control character. */
const topicPrefix = '\n';

export function targetOf({ id, topic }: Job): string | undefined {
  return topic === undefined ? id : topicPrefix + topic;
}

/** A job that does nothing but have its batch apply the target's calls. */
export function jobForTarget(target: string): Job {
  const place = target.startsWith(topicPrefix) ? { topic: target.slice(topicPrefix.length) } : { id: target };
  return { ...place, neverWaits: true, run: async () => {} };
}

export function jobOf(contract: Contract, call: Call, report?: (outcome: Published) => void): Job {
  if (call.kind === 'publish') return publishJob(contract, call.request, report);
  return call.kind === 'start' ? startJob(contract, call.request) : raiseJob(contract, call.request);
}

/** It was held against the contract when it was made. A worker asks for the slot of a workflow's queue. */
export function storedJob(call: StoredCall): Job {
  const nameOnly = [{ name: call.workflow }] as unknown as Contract;
  const job = context.with(contextOf(call.trace), () => jobOf(nameOnly, call));
  const { id = '' } = job;
  return {
    ...job,
    expectsNew: false,
    async run(batch) {
      if (call.to !== undefined && batch.get(id)?.firstRunId !== call.to)
        throw notFound({ id, workflow: call.workflow });
      await job.run(batch);
    },
  };
}
