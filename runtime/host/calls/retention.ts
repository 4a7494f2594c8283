/** Purging instances some time after their end, but for those that a retry would need. */

import type { Batch, Job } from '../batch/batch.js';
import type { Instance } from '../instance/instance.js';
import { owesUndo } from './clean-up.js';
import { purge } from './lifecycle.js';

/** An instance that had to stay is looked at again after another retention, and no sooner than this. */
const shortestRespite = 60_000;

/** Deals with one batch, and reports whether there may be more. */
export function retentionJob(
  workflows: readonly string[],
  retention: number,
  batchSize: number,
  report: (more: boolean) => void,
): Job {
  return {
    locks: true,
    async run(batch) {
      const endedBy = Math.floor(Math.max(batch.now - retention, 0));
      const expired = batch.adopt(await batch.transaction.lockEnded(workflows, endedBy, batchSize));
      report(expired.length === batchSize);
      await batch.load(expired.flatMap((instance) => parentToAsk(instance) ?? []));
      for (const instance of expired) {
        const { row } = instance;
        if (!((row.endedAt ?? Number.NaN) <= endedBy) || batch.get(row.id) !== instance) continue;
        if (mayBeRetriedByParent(batch, instance) || (await owesUndo(batch, instance))) {
          row.endedAt = Math.ceil(batch.now + Math.max(shortestRespite - retention, 0));
        } else await purge(batch, instance, (child) => owesUndo(batch, child));
      }
    },
  };
}

/** A parent's history has all that it needs of a child that ended well the first time. */
export function parentToAsk({ row, details }: Instance): string | null {
  const isNeeded = row.status !== 'Completed' || details.wasRetried;
  return isNeeded && !details.parent?.detached ? row.parentId : null;
}

/** Without the child, the parent's `retry()` would start it afresh, and repeat its steps under other keys. */
export function mayBeRetriedByParent(batch: Batch, child: Instance): boolean {
  const parentId = parentToAsk(child);
  const parent = parentId === null ? undefined : batch.get(parentId);
  if (!parent || parent.row.runId !== child.details.parent?.runId) return false;
  return !parent.isFinished || parent.isRetryable;
}
