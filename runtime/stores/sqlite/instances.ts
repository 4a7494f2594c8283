import type { Status } from '../../data/status.js';
import type { InstanceClaim, InstanceRow, Poll } from '../store.js';
import type { Connection, Parameter } from './connection.js';

const selectRows = `SELECT key, revision, id, workflow, parent_id, created_at, run_id, version, status, updated_at,
  ended_at, wake_at, owner, ready_at, history_length, inbox_size, details FROM instances`;
const selectById = `${selectRows} WHERE id = ?`;
const selectByKey = `${selectRows} WHERE key = ?`;
const selectChildren = `${selectRows} WHERE parent_id = ?`;

type Columns = [
  key: number,
  revision: number,
  id: string,
  workflow: string,
  parentId: string | null,
  createdAt: number,
  runId: string,
  version: number | null,
  status: Status,
  updatedAt: number,
  endedAt: number | null,
  wakeAt: number | null,
  owner: string | null,
  readyAt: number | null,
  historyLength: number,
  inboxLength: number,
  details: string,
];

/** The driver makes an array much faster than an object. */
function toRow(columns: Columns): InstanceRow {
  return {
    key: columns[0],
    revision: columns[1],
    id: columns[2],
    workflow: columns[3],
    parentId: columns[4],
    createdAt: columns[5],
    runId: columns[6],
    version: columns[7],
    status: columns[8],
    updatedAt: columns[9],
    endedAt: columns[10],
    wakeAt: columns[11],
    owner: columns[12],
    readyAt: columns[13],
    historyLength: columns[14],
    inboxLength: columns[15],
    details: columns[16],
  };
}

export function rowById(connection: Connection, id: string): InstanceRow | undefined {
  return connection.arrays<Columns>(selectById, id).map(toRow)[0];
}

export function rowByKey(connection: Connection, key: number): InstanceRow | undefined {
  return connection.arrays<Columns>(selectByKey, key).map(toRow)[0];
}

export function childRows(connection: Connection, parentId: string): InstanceRow[] {
  return connection.arrays<Columns>(selectChildren, parentId).map(toRow);
}

export const asItWasRead = 'key = ? AND revision = ? AND run_id = ?';
const selectCurrent = `SELECT 1 FROM instances WHERE ${asItWasRead}`;

export function isCurrent(connection: Connection, { key, revision, runId }: InstanceRow): boolean {
  return connection.value(selectCurrent, key, revision, runId) !== undefined;
}

const isFree = '(owner IS NULL OR owner = ?)';
const selectDue = `SELECT key, wake_at FROM instances
  WHERE workflow = ? AND wake_at <= ? AND ${isFree} ORDER BY wake_at LIMIT ?`;
const selectReady = `SELECT key, ready_at FROM instances
  WHERE workflow = ? AND ready_at IS NOT NULL AND ${isFree} ORDER BY ready_at LIMIT ?`;
const selectEnded =
  'SELECT key, ended_at FROM instances WHERE workflow = ? AND ended_at <= ? ORDER BY ended_at LIMIT ?';
const selectWork = `SELECT
    min((SELECT wake_at FROM instances WHERE workflow = value AND wake_at IS NOT NULL AND ${isFree}
      ORDER BY wake_at LIMIT 1)),
    max(EXISTS (SELECT 1 FROM instances INDEXED BY instances_ready
      WHERE workflow = value AND ready_at IS NOT NULL AND ${isFree}))
  FROM json_each(?)`;
const leaseRow = `UPDATE OR ROLLBACK instances
  SET owner = ?, revision = revision + 1, wake_at = NULL, ready_at = NULL WHERE key = ?`;

export function pollInstances(
  connection: Connection,
  worker: string,
  workflows: readonly string[],
): Pick<Poll, 'wakeAt' | 'ready'> {
  const [found] = connection.arrays<(number | null)[]>(selectWork, worker, worker, JSON.stringify(workflows));
  return { wakeAt: found?.[0] ?? null, ready: found?.[1] === 1 };
}

export function claimInstances(connection: Connection, claim: InstanceClaim): InstanceRow[] {
  const { worker, workflows } = claim;
  const lease = (key: number): InstanceRow | [] => {
    connection.run(leaseRow, worker, key);
    return rowByKey(connection, key) ?? [];
  };
  const due = earliest(connection, selectDue, workflows, [claim.dueBy, worker], claim.due).flatMap(lease);
  return due.concat(earliest(connection, selectReady, workflows, [worker], claim.ready).flatMap(lease));
}

export function endedRows(
  connection: Connection,
  workflows: readonly string[],
  by: number,
  limit: number,
): InstanceRow[] {
  return earliest(connection, selectEnded, workflows, [by], limit).flatMap((key) => rowByKey(connection, key) ?? []);
}

/** Gives keys. The indexes are by workflow, so that a worker never reads past the rows of those that it does not run. */
function earliest(
  connection: Connection,
  sql: string,
  workflows: readonly string[],
  bounds: Parameter[],
  limit: number,
): number[] {
  if (limit <= 0) return [];
  return workflows
    .flatMap((workflow) => connection.arrays<[key: number, time: number]>(sql, workflow, ...bounds, limit))
    .sort((a, b) => a[1] - b[1] || a[0] - b[0])
    .slice(0, limit)
    .map(([key]) => key);
}
