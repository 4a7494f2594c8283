/** For the calls of `all()`, which are made some time after their instances were listed. */
import { noLongerMatches } from '../../client/bulk/condition.js';
import type { Condition } from '../../client/bulk/types.js';
import { fitsFilter, needsIndex } from '../../client/list-filter.js';
import type { Batch } from '../batch/batch.js';
import { loadFinding } from '../find/load.js';

/** The commit relies on the row, so the call happens only if this still holds then. */
export async function checkCondition(batch: Batch, id: string, { run, filter }: Condition): Promise<void> {
  const instance = batch.get(id);
  if (!instance) return;
  batch.relyOn(id);
  if (instance.firstRunId !== run || !fitsFilter(instance.row, filter)) throw noLongerMatches(id);
  if (needsIndex(filter) && !(await (await loadFinding()).hasTerms(batch, instance, filter))) throw noLongerMatches(id);
}
