import type { Logger } from '../../client/worker.js';
import type { Job } from '../batch/batch.js';
import { Unreadable } from '../encryption/unreadable.js';
import { noteIfUnread } from '../topics/expired.js';
import { recordsOf } from './batch-records.js';

const pageSize = 100;

/** Deletes some of the records that have expired, and reports whether there may be more. */
export function expiryJob(logger: Logger, report: (more: boolean) => void): Job {
  return {
    async run(batch) {
      const records = recordsOf(batch);
      const expired = await records.expired(batch.now, pageSize);
      report(expired.length === pageSize);
      for (const row of expired) {
        // An earlier job of this batch may have written it anew.
        if (row.expiresAt === null || row.expiresAt > batch.now) continue;
        records.remove(row.id);
        await noteIfUnread(batch, row, logger).catch((error) => {
          // One that does not decrypt must not keep the others.
          if (!(error instanceof Unreadable)) throw error;
          batch.afterCommit(() => logger.warn({ err: error }, 'A published event has expired unread'));
        });
      }
    },
  };
}
