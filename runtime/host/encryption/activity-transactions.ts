/** Encrypts the outcomes of transactional activities, which pass by `commit`. */
import type { ActivityTransaction, ActivityTransactions } from '../../stores/activity-transactions.js';
import type { Keyring } from './keyring.js';
import { openOutcome, sealOutcome } from './tasks.js';

export function encryptedOutcomes(inner: ActivityTransactions, keyring: Keyring): ActivityTransactions {
  const { opener } = keyring;
  return {
    async begin(task, signal): Promise<ActivityTransaction> {
      const transaction = await inner.begin(task, signal);
      return {
        db: transaction.db,
        get isLost() {
          return transaction.isLost;
        },
        get hasClashed() {
          return transaction.hasClashed;
        },
        check: () => transaction.check(),
        commit: async (outcome) => transaction.commit(sealOutcome(await keyring.register(), task, outcome)),
        end: () => transaction.end(),
      };
    },
    async settle(task, outcome) {
      const stands = await inner.settle(task, outcome && sealOutcome(await keyring.register(), task, outcome));
      return stands && openOutcome(opener, task, stands);
    },
    async outcomes(instance, seqs) {
      const found = await inner.outcomes(instance, seqs);
      return seqs.map((seq, index) => found[index] && openOutcome(opener, { instance, seq }, found[index]));
    },
  };
}
