import { clock } from '../schema.js';
import { commitDurably } from '../settings.js';

const stamped = (outcome: string): string => `'[' || ${clock} || ',' || ${outcome} || ']'`;

/** The lock on the worker's row makes its dismissal wait, and so see every outcome that it will ever store. */
const isHeld = (instance: string, seq: string, runId: string, worker: string): string =>
  `instance = ${instance}::bigint AND seq = ${seq}::bigint
    AND worker = (SELECT id FROM wfc.workers WHERE id = ${worker} FOR KEY SHARE)
    AND EXISTS (SELECT FROM wfc.instances WHERE key = ${instance}::bigint AND run_id = ${runId})`;

const handed = (name: string): string => `current_setting('wfc_call.${name}')`;

/**
 * Hands over the values of `storeAndCommit`, which can have no parameters. The function may have changed its role. Under
 * SERIALIZABLE, a scan of a whole table would make all these transactions conflict.
 */
export const handOver = `SELECT ${['instance', 'seq', 'run', 'worker', 'outcome']
  .map((name, index) => `length(set_config('wfc_call.${name}', $${index + 1}, true))`)
  .join(', ')}, set_config('role', $6, true), set_config('enable_seqscan', 'off', true), ${commitDurably}`;

/** One message, so that the server never holds these locks while it waits for the worker. */
export const storeAndCommit = `WITH stored AS (
    UPDATE wfc.tasks SET outcome = ${stamped(handed('outcome'))}
    WHERE outcome IS NULL AND ${isHeld(handed('instance'), handed('seq'), handed('run'), handed('worker'))} RETURNING 1)
  SELECT wfc.conflict('The task') FROM stored HAVING count(*) < 1;
  COMMIT`;

export const settleTask = `UPDATE wfc.tasks SET outcome = coalesce(outcome, ${stamped('$5::text')})
  WHERE ${isHeld('$1', '$2', '$3', '$4')} RETURNING outcome`;

export const selectOutcomes = 'SELECT seq, outcome FROM wfc.tasks WHERE instance = $1 AND seq = ANY ($2::bigint[])';
