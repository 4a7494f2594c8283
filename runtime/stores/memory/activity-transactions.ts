import type { TransactionClient } from '../../activities/transaction-context.js';
import type { ActivityTransactions } from '../activity-transactions.js';

const db: TransactionClient = {
  query(): never {
    throw new Error(
      'context.db needs PostgreSQL, and memory() has no database. Mock the activity, or pass its function { ...context, db }.',
    );
  },
};

const nothing = async (): Promise<void> => {};

/** Lets a test run a transactional activity that is mocked. Nothing is written, so no outcome need be stored. */
export const withoutDatabase: ActivityTransactions = {
  begin: async () => ({ db, isLost: false, hasClashed: false, check: nothing, commit: nothing, end: nothing }),
  settle: async () => undefined,
  outcomes: async (_instance, seqs) => seqs.map(() => null),
};
