/** What a batch's commit does about callers' transactions. */
import type { Changes, CommittedCall } from '../../store.js';
import { expectAll, lookUp, type Operation } from '../operation.js';

const reservedId = 'A reserved id';

export const takeCalls: Operation<CommittedCall> = {
  columns: [['position', 'bigint', (call) => call.position]],
  sql: (given, count) =>
    expectAll(
      'A call',
      count,
      `DELETE FROM wfc.outbox o USING ${given} WHERE ${lookUp('o.position', 'given.position')} RETURNING 1`,
    ),
};

/** The rows must be locked, since whoever reserves an id then waits for its row. */
export const checkUnreserved: Operation<string> = {
  columns: [['id', 'text', (id) => id]],
  sql: (given) => `SELECT wfc.conflict('${reservedId}') FROM ${given} WHERE wfc.is_reserved(given.id)`,
};

/** The ids of the finished instances that are deleted, moved or revived, other than by the call that reserved them. */
export function disturbedIds({ removed, writes, takenCalls }: Changes): string[] {
  const rows = [...removed];
  for (const { before, row } of writes) {
    if (before?.endedAt != null && (row.endedAt === null || row.id !== before.id)) rows.push(before);
  }
  if (rows.length === 0) return [];
  const own = new Set(takenCalls?.filter(({ isReserved }) => isReserved).map(({ target }) => target));
  return rows.filter(({ id, endedAt }) => endedAt !== null && !own.has(id)).map(({ id }) => id);
}

export function mayBeHeld(error: unknown): boolean {
  const { code, message } = Object(error);
  return code === '55P03' || (code === '40001' && message.startsWith(reservedId));
}
