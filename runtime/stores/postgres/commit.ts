import { type Changes, type Claimed, concernOthers, mayShow } from '../store.js';
import { StoreError } from '../store-error.js';
import { Claims } from './claims.js';
import type { Clock } from './clock.js';
import type { Database } from './database.js';
import { isLost } from './errors.js';
import type { Keys } from './keys.js';
import { loadQueues } from './load-queues.js';
import type { Notifications } from './notifications.js';
import type { OutboxSigns } from './outbox/signs.js';
import { mayBeHeld } from './outbox/statements.js';
import type { Rows, Statement } from './pipeline.js';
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
  readonly outbox: OutboxSigns;
}

/** Sends the receipt, the checks, the writes and the claims in one round trip. A `QueueStep` takes more. */
export async function commit(
  shared: Shared,
  changes: Changes,
  open: () => Promise<Session>,
): Promise<Claimed | undefined> {
  const { database, clock, receipts } = shared;
  if (shared.outbox.hasHeldIds) await shared.outbox.checkIds(changes, false);
  const claims = new Claims(changes);
  const writes = await prepare(shared, changes);
  if (writes.length + claims.statements.length === 0 && !changes.queues) return claims.read([]);
  const queues = changes.queues && { step: changes.queues, module: await loadQueues() };
  const session = await open();
  const receipt = receipts.next();
  const sentAt = performance.now();
  let claimed: Claimed | undefined;
  try {
    const first = [writeReceipt(receipt, database.heldKeys, changes.keyId), ...writes];
    if (queues) {
      const send = (statements: readonly Statement[]): Promise<Rows[]> => session.send(statements);
      const tables = new queues.module.PostgresQueueTables(send, first);
      const last = await tables.run(queues.step);
      const results = await session.commit([...last, ...claims.statements]);
      claimed = { ...claims.read(results), queues: tables.statusIn(results[last.length - 1] ?? []) };
      shared.vacuum.noticeQueues(tables.deadEntries);
    } else {
      const results = await session.commit([...first, ...claims.statements]);
      clock.observe(results[0]?.[0]?.[0] as number, sentAt);
      claimed = claims.read(results);
    }
  } catch (error) {
    receipts.checkIntact(error);
    if (Object(error).message?.startsWith('A key ')) await database.checkKeys();
    if (mayBeHeld(error)) await shared.outbox.checkIds(changes, true);
    if (!isLost(error)) throw database.explain(error);
    if (!(await wasCommitted(receipts, receipt))) throw database.explain(error, 'conflict');
    if (claims.statements.length === 0 && !queues) claimed = claims.read([]);
  }
  receipts.confirm(receipt);
  if (concernOthers(changes)) shared.notifications.announce();
  else if (mayShow(changes)) shared.notifications.announceDetail();
  shared.vacuum.notice(changes, claimed);
  return claimed;
}

async function prepare({ database, keys }: Shared, changes: Changes): Promise<Statement[]> {
  try {
    for (const { before, row } of changes.writes) if (!before) row.key = keys.next() ?? (await keys.firstOfNewBlock());
    changes.onRowKeys?.();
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
