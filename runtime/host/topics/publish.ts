import type { Published, PublishRequest } from '../../client/engine.js';
import { checkFitsVersion } from '../../client/refusals.js';
import type { Contract } from '../../data/declarations.js';
import type { Job } from '../batch/batch.js';
import { recordsOf } from '../records/batch-records.js';
import { outcomeOf, receiverOf, route } from './route.js';
import { digestOf, type Publication, topicOf } from './topic.js';

/** How long an `eventId` is known, unless the event is kept for longer. */
const receiptLifetime = 30 * 24 * 60 * 60 * 1000;

/** `report` is called after the commit. */
export function publishJob(contract: Contract, request: PublishRequest, report?: (outcome: Published) => void): Job {
  const { name, data, key, eventId, keep, by } = request;
  const workflow = contract[0].name;
  const topic = topicOf(workflow, name, key);
  const receipt = eventId === undefined ? undefined : `published ${digestOf(topic.kept, eventId)}`;
  return {
    topic: topic.waits,
    prepare(batch) {
      recordsOf(batch).wantList(topic.waits);
      if (receipt !== undefined) recordsOf(batch).want(receipt);
    },
    async run(batch) {
      const records = recordsOf(batch);
      const { now } = batch;
      const earlier = receipt === undefined ? undefined : await records.get(receipt);
      if (earlier) return batch.afterCommit(() => report?.(JSON.parse(earlier.content)));

      const receiver = await receiverOf(batch, topic);
      if (receiver) checkFitsVersion(receiver.instance.row, request, contract, receiver.instance.details.fingerprint);
      const expiresAt = Math.min(now + Math.ceil(keep), Number.MAX_SAFE_INTEGER);
      const id = batch.environment.platform.uuid();
      const event: Publication = { id, workflow, name, key, data, raisedAt: now, expiresAt, receipt, by };
      if (receipt !== undefined) {
        records.put({ id: receipt, content: 'null', expiresAt: Math.max(expiresAt, now + receiptLifetime) });
      }
      await route(batch, event, topic, receiver);
      batch.afterCommit(() => report?.(outcomeOf(batch, event)));
    },
  };
}
