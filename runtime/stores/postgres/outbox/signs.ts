/** What the store's ordinary reads and commits have to do with the outbox. */
import type { Changes } from '../../store.js';

/** SQL. It rides on reads that are made anyway, and costs one look at an empty index. */
export const hasCalls = '(SELECT position FROM wfc.outbox ORDER BY position DESC LIMIT 1) IS NOT NULL';

/** The same for the row of `wfc.instances` that is called `i`. */
export const hasOwnCalls = `(${hasCalls} AND (SELECT true FROM wfc.outbox WHERE target = i.id LIMIT 1))`;

/** SQL: the ids that have calls and no unfinished instance. A topic begins with a control character. */
export const idsThatMayStart = `SELECT DISTINCT target FROM wfc.outbox WHERE target >= ' '
  AND (SELECT ended_at IS NULL FROM wfc.instances WHERE id = target) IS NOT TRUE`;

export interface OutboxSigns {
  notice(hasCalls: unknown): void;
  /** Whether a transaction that is still open has been in a commit's way. It may hold more ids than that one. */
  readonly hasHeldIds: boolean;
  /** Throws `IdsHeld` if the changes need one that is. `hasWaited` says that their commit has failed for want of a lock. */
  checkIds(changes: Changes, hasWaited: boolean): Promise<void>;
}
