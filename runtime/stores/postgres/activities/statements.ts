import { checkKeys } from '../key-mark.js';
import { clock } from '../schema.js';
import { commitDurably } from '../settings.js';

const stamped = (outcome: string): string => `'[' || ${clock} || ',' || ${outcome} || ']'`;

/** The lock on the worker's row makes its dismissal wait, and so see every outcome that it will ever store. */
const lockedWorker = (id: string): string => `(SELECT id FROM wfc.workers WHERE id = ${id} FOR KEY SHARE)`;

const isCurrentRun = (instance: string, runId: string): string =>
  `EXISTS (SELECT FROM wfc.instances WHERE key = ${instance}::bigint AND run_id = ${runId})`;

const handed = (name: string): string => `current_setting('wfc_call.${name}')`;

/** The function's own timeouts are not for wfc's statements. Under SERIALIZABLE, a scan would lock a whole table. */
const settings = { lock_timeout: '0', statement_timeout: '0', enable_seqscan: 'off' };

/** Hands over the values of `storeAndCommit`, which can have no parameters. The function may have changed its role. */
export const handOver = `SELECT ${[
  ...['instance', 'seq', 'run', 'worker', 'outcome', 'keys', 'key'].map(
    (name, index) => `length(set_config('wfc_call.${name}', $${index + 1}, true))`,
  ),
  "set_config('role', $8, true)",
  ...Object.entries(settings).map(([name, value]) => `set_config('${name}', '${value}', true)`),
  commitDurably,
].join(', ')}`;

/**
 * One message, so that the server never holds these locks while it waits for the worker.
 *
 * Under SERIALIZABLE an UPDATE would take a predicate lock on a page of the index, which other tasks share. ON CONFLICT
 * takes none. A row that it inserts has no outcome, and so is rolled back. It may find a row newer than its snapshot, so
 * the run is checked by a later statement, once the task is locked.
 */
export const storeAndCommit = `WITH stored AS (
    INSERT INTO wfc.tasks AS t (instance, seq, worker, crashes, position, activity, body)
    SELECT ${handed('instance')}::bigint, ${handed('seq')}::bigint, id, 0, 0, '', '' FROM ${lockedWorker(handed('worker'))} w
    ON CONFLICT (instance, seq) DO UPDATE SET outcome = ${stamped(handed('outcome'))}
    WHERE t.outcome IS NULL AND t.worker = excluded.worker RETURNING outcome)
  SELECT wfc.conflict('The task') FROM stored HAVING count(outcome) < 1;
  SELECT CASE WHEN NOT ${isCurrentRun(handed('instance'), handed('run'))} THEN wfc.conflict('The run') END,
    ${checkKeys(handed('keys'), handed('key'))};
  COMMIT`;

export const settleTask = `UPDATE wfc.tasks SET outcome = coalesce(outcome, ${stamped('$5::text')})
  WHERE instance = $1::bigint AND seq = $2::bigint AND worker = ${lockedWorker('$4')} AND ${isCurrentRun('$1', '$3')}
  RETURNING outcome, CASE WHEN $5::text IS NOT NULL THEN ${checkKeys('$6', '$7')} END`;

export const selectOutcomes = 'SELECT seq, outcome FROM wfc.tasks WHERE instance = $1 AND seq = ANY ($2::bigint[])';
