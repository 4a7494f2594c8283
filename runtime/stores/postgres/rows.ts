import type { InstanceRow, TaskRow } from '../store.js';

/** The row of `wfc.instances` that is called `i`, as one JSON value, which the driver reads far faster than 17. */
export const packedRow = `json_build_array(i.key, i.revision, i.id, i.workflow, i.parent_id, i.created_at, i.run_id,
  i.version, i.status, i.updated_at, i.ended_at, i.wake_at, i.owner, i.ready_at, i.history_length, i.inbox_length,
  i.details)`;

/** The bytes of `column` in the rows before this one. PostgreSQL knows a text's length without reading it. */
export function bytesBefore(column: string, order: string): string {
  return `sum(octet_length(${column})) OVER (${order} ROWS UNBOUNDED PRECEDING) - octet_length(${column})`;
}

export type PackedRow = readonly unknown[];

export function unpackRow(packed: PackedRow): InstanceRow {
  return {
    key: packed[0],
    revision: packed[1],
    id: packed[2],
    workflow: packed[3],
    parentId: packed[4],
    createdAt: packed[5],
    runId: packed[6],
    version: packed[7],
    status: packed[8],
    updatedAt: packed[9],
    endedAt: packed[10],
    wakeAt: packed[11],
    owner: packed[12],
    readyAt: packed[13],
    historyLength: packed[14],
    inboxLength: packed[15],
    details: packed[16],
  } as InstanceRow;
}

/** The row of `wfc.tasks` that is called `t`, as a `TaskRow`. */
export const taskRow = `json_build_object('instance', t.instance, 'seq', t.seq, 'definition', t.definition,
  'activity', t.activity, 'crashes', t.crashes, 'position', t.position, 'worker', t.worker, 'body', t.body,
  'wasLeased', t.was_leased IS TRUE, 'isQueued', t.queue IS NOT NULL, 'outcome', t.outcome)`;

/** Leaves out what is false or null. */
export function unpackTask({ wasLeased, isQueued, outcome, ...task }: TaskRow): TaskRow {
  return { ...task, ...(wasLeased && { wasLeased }), ...(isQueued && { isQueued }), ...(outcome && { outcome }) };
}
