import type { Changes, Claimed, InstanceClaim, TaskRow } from '../store.js';
import { texts } from './arrays.js';
import { lookUp } from './operation.js';
import type { Rows, Statement } from './pipeline.js';
import { type PackedRow, packedRow, taskRow, unpackRow, unpackTask } from './rows.js';
import { isGivenTask, queueStart } from './tasks.js';

/**
 * Locks the first `$2` instances by `order`, of the workflows `$1`. Each workflow is searched apart, so that another's
 * backlog costs nothing.
 */
export function earliest(columns: string, order: string, condition: string): string {
  return `SELECT candidate.* FROM unnest($1::text[]) AS names (name), LATERAL (
      SELECT ${columns} FROM wfc.instances WHERE workflow = name AND ${condition}
      ORDER BY ${order} LIMIT $2 FOR UPDATE SKIP LOCKED) AS candidate
    ORDER BY ${order}, key LIMIT $2`;
}

function claimInstances(order: string, condition: string): string {
  return `WITH given AS MATERIALIZED (${earliest(`key, ${order}`, order, `${condition} AND (owner IS NULL OR owner = $3)`)})
    UPDATE wfc.instances i SET owner = $3, revision = revision + 1, wake_at = NULL, ready_at = NULL
    FROM given WHERE ${lookUp('i.key', 'given.key')} RETURNING ${packedRow}`;
}

const claimDue = claimInstances('wake_at', 'wake_at <= $4');
const claimReady = claimInstances('ready_at', 'ready_at IS NOT NULL');

// A lock checks the newest version of its row again, so a task that has just been paused, leased or deleted is left out.
const claimTasks = `WITH given AS MATERIALIZED (${queueStart} FOR UPDATE SKIP LOCKED)
  UPDATE wfc.tasks t SET worker = $5 FROM given WHERE ${isGivenTask} RETURNING ${taskRow}`;

function statementsOf({ worker, workflows, dueBy, due, ready }: InstanceClaim): Statement[] {
  const names = texts(workflows);
  return [
    ...(due > 0 ? [{ text: claimDue, values: [names, due, worker, dueBy] }] : []),
    ...(ready > 0 ? [{ text: claimReady, values: [names, ready, worker] }] : []),
  ];
}

const inQueueOrder = (one: TaskRow, other: TaskRow): number =>
  one.position - other.position || one.instance - other.instance || one.seq - other.seq;

/** The claims of one commit. None of them waits for a lock. */
export class Claims {
  readonly statements: readonly Statement[];
  private readonly forInstances: readonly Statement[][];

  constructor({ instanceClaims, taskClaims }: Changes) {
    this.forInstances = instanceClaims.map(statementsOf);
    this.statements = [
      ...this.forInstances.flat(),
      ...taskClaims.map(({ definition, activity, crashes, limit, worker }) => ({
        text: claimTasks,
        values: [definition, activity, crashes, limit, worker],
      })),
    ];
  }

  /** From the rows of a commit that ended with these statements. */
  read(results: readonly Rows[]): Claimed {
    const own = results.slice(results.length - this.statements.length);
    const instances = this.forInstances.map(({ length }) =>
      own.splice(0, length).flatMap((rows) => rows.map(([row]) => unpackRow(row as PackedRow))),
    );
    return { instances, tasks: own.map((rows) => (rows.flat() as TaskRow[]).map(unpackTask).sort(inQueueOrder)) };
  }
}
