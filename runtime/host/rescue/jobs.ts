/** The calls that take a failed or held instance on. None of them needs a workflow's code. */
import type { RescueRequest, RetryRequest, SupplyRequest } from '../../client/engine.js';
import { isNamedBy, notFound } from '../../client/refusals.js';
import type { Contract } from '../../data/declarations.js';
import { InvalidStatus } from '../../data/errors.js';
import type { Job } from '../batch/batch.js';
import { retry } from '../calls/lifecycle.js';

export interface RescueJob extends Job {
  readonly undos: readonly string[];
}

export function retryJob(ref: RetryRequest): RescueJob {
  return {
    id: ref.id,
    undos: [],
    async run(batch) {
      const instance = batch.get(ref.id);
      if (!instance || !isNamedBy(instance.row, ref)) throw notFound(ref);
      instance.check('retry');
      const { id, details } = instance;
      if (details.retryable) return retry(batch, instance);
      const reason = details.isSuperseded
        ? 'its parent has made another attempt'
        : 'an undo or a finally block has run';
      throw new InvalidStatus(`Instance ${JSON.stringify(id)} cannot be retried: ${reason} since it failed`);
    },
  };
}

export function supplyJob(_contract: Contract, _request: SupplyRequest): RescueJob {
  throw new InvalidStatus('No call is held');
}

export function giveUpJob(_request: RescueRequest): RescueJob {
  throw new InvalidStatus('No step is held');
}
