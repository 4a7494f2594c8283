/** For the calls of `all()`, which are made some time after their instances were listed. */
import { noLongerMatches } from '../../client/bulk/condition.js';
import type { Condition } from '../../client/bulk/types.js';
import { fitsFilter } from '../../client/list-filter.js';
import type { Batch } from '../batch/batch.js';

/** The commit relies on the row, so the call happens only if this still holds then. */
export function checkCondition(batch: Batch, id: string, { run, filter }: Condition): void {
  const instance = batch.get(id);
  if (!instance) return;
  batch.relyOn(id);
  if (instance.firstRunId !== run || !fitsFilter(instance.row, filter)) throw noLongerMatches(id);
}
