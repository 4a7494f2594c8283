/** The published events that no wait took in time. */
import type { ExpiredEvents } from '../../client/engine.js';
import { quote } from '../../client/options.js';
import type { Logger } from '../../client/worker.js';
import { formatTime } from '../../data/time.js';
import type { RecordRow } from '../../stores/records.js';
import type { Store } from '../../stores/store.js';
import type { Batch } from '../batch/batch.js';
import { recordsOf } from '../records/batch-records.js';
import { digestOf, keptPrefix, type Publication } from './topic.js';

const counts = 'expired';

/** For any record that has expired. */
export async function noteIfUnread(batch: Batch, { id, content }: RecordRow, logger: Logger): Promise<void> {
  if (!id.startsWith(keptPrefix)) return;
  const { workflow, name: event, key, raisedAt, problem = 'has expired unread' }: Publication = JSON.parse(content);
  const records = recordsOf(batch);
  const countId = `${counts} ${digestOf(workflow, event)}`;
  const { count = 0 }: Partial<ExpiredEvents> = JSON.parse((await records.get(countId))?.content ?? '{}');
  records.put({ id: countId, content: JSON.stringify({ workflow, event, count: count + 1 }), list: counts });
  const message = `The event ${event} for the key ${quote(key)}, published at ${formatTime(raisedAt)}, ${problem}.`;
  batch.afterCommit(() => logger.warn({ workflow, event, key }, message));
}

export async function expiredEvents(store: Store): Promise<ExpiredEvents[]> {
  const rows = await store.records({ lists: [counts], limit: Number.MAX_SAFE_INTEGER });
  return rows.map(({ content }) => JSON.parse(content));
}
