/** What the store's ordinary reads and commits have to do with the outbox. */
import type { Changes } from '../../store.js';

/** SQL. It rides on reads that are made anyway, and costs one look at an empty index. */
export const hasCalls = '(SELECT position FROM wfc.outbox ORDER BY position DESC LIMIT 1) IS NOT NULL';

/** The same for the row of `wfc.instances` that is called `i`. */
export const hasOwnCalls = `(${hasCalls} AND (SELECT true FROM wfc.outbox WHERE target = i.id LIMIT 1))`;

export interface OutboxSigns {
  notice(hasCalls: unknown): void;
  /** Throws `IdsHeld` if the changes need an id that is known to be held. */
  checkKnownIds(changes: Changes): void;
  /** The same after asking the database. */
  checkIds(changes: Changes): Promise<void>;
}
