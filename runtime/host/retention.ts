/** Purging instances some time after their end, but for those that a retry would need. */
import type { Job } from './calls.js';
import { owesUndo } from './clean-up.js';
import type { Instance } from './instance.js';
import { purge } from './lifecycle.js';
import type { Tick } from './tick.js';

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
    async run(tick) {
      const endedBy = Math.floor(Math.max(tick.now - retention, 0));
      const expired = tick.adopt(await tick.transaction.claimEnded(workflows, endedBy, batchSize));
      report(expired.length === batchSize);
      await tick.load(expired.flatMap((instance) => parentToAsk(instance) ?? []));
      for (const instance of expired) {
        const { row } = instance;
        if (!((row.endedAt ?? Number.NaN) <= endedBy) || tick.get(row.id) !== instance) continue;
        if (mayBeRetriedByParent(tick, instance) || (await owesUndo(tick, instance))) {
          row.endedAt = Math.ceil(tick.now + Math.max(shortestRespite - retention, 0));
        } else await purge(tick, instance, (child) => owesUndo(tick, child));
      }
    },
  };
}

/** A parent's history has all that it needs of a child that ended well the first time. */
function parentToAsk({ row, details }: Instance): string | null {
  const isNeeded = row.status === 'Failed' || details.wasRetried;
  return isNeeded && !details.parent?.detached ? row.parentId : null;
}

/** Without the child, the parent's `retry()` would start it afresh, and repeat its steps under other keys. */
function mayBeRetriedByParent(tick: Tick, child: Instance): boolean {
  const parentId = parentToAsk(child);
  const parent = parentId === null ? undefined : tick.get(parentId);
  if (!parent || parent.row.runId !== child.details.parent?.runId) return false;
  return !parent.isFinished || parent.details.retryable === true;
}
