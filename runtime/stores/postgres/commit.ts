import { type Changes, type Claimed, concernOthers } from '../store.js';
import { StoreError } from '../store-error.js';
import { Claims } from './claims.js';
import type { Clock } from './clock.js';
import type { Database } from './database.js';
import { isLost } from './errors.js';
import type { Keys } from './keys.js';
import type { Notifications } from './notifications.js';
import type { Statement } from './pipeline.js';
import { type Receipt, type Receipts, writeReceipt } from './receipts.js';
import type { Session } from './session.js';
import type { Vacuum } from './vacuum.js';
import { writeStatements } from './write.js';

/** What the transactions of one store share. */
export interface Shared {
  readonly database: Database;
  readonly clock: Clock;
  readonly keys: Keys;
  readonly receipts: Receipts;
  readonly notifications: Notifications;
  readonly vacuum: Vacuum;
}

/** Sends the receipt, the checks, the writes and the claims in one round trip. */
export async function commit(
  shared: Shared,
  changes: Changes,
  open: () => Promise<Session>,
): Promise<Claimed | undefined> {
  const { database, clock, receipts } = shared;
  const claims = new Claims(changes);
  const writes = await prepare(shared, changes);
  if (writes.length + claims.statements.length === 0) return claims.read([]);
  const session = await open();
  const receipt = receipts.next();
  const sentAt = performance.now();
  let claimed: Claimed | undefined;
  try {
    const results = await session.commit([writeReceipt(receipt), ...writes, ...claims.statements]);
    clock.observe(results[0]?.[0]?.[0] as number, sentAt);
    claimed = claims.read(results);
  } catch (error) {
    receipts.checkIntact(error);
    if (!isLost(error)) throw database.explain(error);
    if (!(await wasCommitted(receipts, receipt))) throw database.explain(error, 'conflict');
    if (claims.statements.length === 0) claimed = claims.read([]);
  }
  receipts.confirm(receipt);
  if (concernOthers(changes)) shared.notifications.announce();
  shared.vacuum.notice(changes, claimed);
  return claimed;
}

async function prepare({ database, keys }: Shared, changes: Changes): Promise<Statement[]> {
  try {
    for (const { before, row } of changes.writes) if (!before) row.key = keys.next() ?? (await keys.firstOfNewBlock());
    return writeStatements(changes);
  } catch (error) {
    throw database.explain(error, 'refused');
  }
}

function wasCommitted(receipts: Receipts, receipt: Receipt): Promise<boolean> {
  return receipts.wasCommitted(receipt).catch((cause: Error) => {
    receipts.checkIntact(cause.cause);
    throw new StoreError('unavailable', `${cause.message}. The last write may or may not have happened.`, { cause });
  });
}
