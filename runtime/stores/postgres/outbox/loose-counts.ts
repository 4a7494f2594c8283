import type { Database } from '../database.js';

const interval = 1000;

/** No batch writes to this shard. */
const shard = 1000;

const fold = `WITH loose AS (
    DELETE FROM wfc.counts WHERE ctid = ANY (ARRAY(SELECT ctid FROM wfc.counts WHERE shard < 0 FOR UPDATE SKIP LOCKED))
    RETURNING *),
  cleared AS (
    DELETE FROM wfc.added_ids WHERE ctid = ANY (ARRAY(SELECT ctid FROM wfc.added_ids WHERE NOT wfc.is_open(writer) FOR UPDATE SKIP LOCKED)))
  INSERT INTO wfc.counts AS c SELECT workflow, version, status, ${shard}, sum(count) FROM loose GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
  ON CONFLICT (workflow, version, status, shard) DO UPDATE SET count = c.count + excluded.count`;

/**
 * Each instance that a caller's transaction adds has a row of `counts`. This sums them up, whoever left them, and
 * clears what `AddedIds` has told of transactions that are over.
 */
export class LooseCounts {
  private timer: NodeJS.Timeout | undefined;
  private foldedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly database: Database) {}

  foldSoon(): void {
    const run = (): void => {
      this.timer = undefined;
      this.foldedAt = performance.now();
      void this.database.tryQuery(fold);
    };
    this.timer ??= setTimeout(run, Math.max(this.foldedAt + interval - performance.now(), 0)).unref();
  }

  close(): void {
    clearTimeout(this.timer);
  }
}
