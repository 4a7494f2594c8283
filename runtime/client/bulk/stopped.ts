import { brand } from '../../data/brand.js';
import type { BulkProgress } from './types.js';

/** A call of `all()` met a fault that is no refusal, such as an outage, which is its `cause`. */
export class BulkStopped extends Error {
  override readonly name = 'BulkStopped';

  constructor(
    /** What is sure. */
    readonly progress: BulkProgress,
    /** How many calls were under way, and may or may not have been made. */
    readonly unknown: number,
    cause: unknown,
  ) {
    const reason = cause instanceof Error ? cause.message : cause;
    super(`Stopped with ${progress.done} of ${progress.total} done, and ${unknown} in doubt: ${reason}`, { cause });
  }
}
brand(BulkStopped, 'BulkStopped');
