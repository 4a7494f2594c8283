import type { ActivityScheduled, Stamped } from '../../../core/history.js';
import type { Batch } from '../../batch/batch.js';
import type { Instance } from '../../instance/instance.js';
import { notCommitted, type StoredOutcome } from '../task.js';

/**
 * Answers transactional calls that a turn has cancelled, and removes their tasks. The batch fails if one that it takes
 * for uncommitted commits first, and after the batch none can.
 */
export async function answerCancelled(
  batch: Batch,
  instance: Instance,
  calls: readonly Stamped<ActivityScheduled>[],
): Promise<void> {
  const { key: rowKey } = instance.row;
  const answered = new Set(batch.finishedTasks.flatMap((task) => (task.instance === rowKey ? task.seq : [])));
  const open = calls.filter(({ seq }) => !answered.has(seq));
  const seqs = open.map(({ seq }) => seq);
  const transactions = await batch.environment.store.activityTransactions?.();
  const outcomes = (await transactions?.outcomes(rowKey, seqs)) ?? seqs.map(() => null);
  for (const [index, { seq, key, attempt }] of open.entries()) {
    const stored = outcomes[index];
    // The commit that removed it has put its outcome in the inbox.
    if (stored === undefined) continue;
    if (stored === null) instance.preventCommitOf(seq);
    instance.removedTasks.push(seq);
    const outcome = stored === null ? notCommitted : (JSON.parse(stored) as StoredOutcome)[1];
    instance.inbox.push({ at: batch.now, input: { key, attempt, ...outcome } });
  }
}
