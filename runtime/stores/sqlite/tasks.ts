import type {
  CallStatus,
  Changes,
  InstanceWrite,
  QueueHead,
  Report,
  TaskClaim,
  TaskId,
  TaskQueue,
  TaskRow,
} from '../store.js';
import { withdrawn } from '../store.js';
import { StoreError } from '../store-error.js';
import { BulkStatement } from './bulk-statement.js';
import type { Connection, Parameter } from './connection.js';
import { conflict } from './errors.js';

/**
 * A task's `id` is its instance's key, followed by this many bits of `seq`. With one integer for a key, a task costs 40%
 * less to write than with two, and a long `body` does not slow the search for its neighbours.
 */
const seqBits = 25;
const lastSeq = 2 ** seqBits - 1;
const lastInstance = 2 ** (63 - seqBits) - 1;

export const taskId = `(? << ${seqBits} | ?)`;
export const instanceOfId = `tasks.id >> ${seqBits}`;
export const idColumns = `${instanceOfId} AS instance, id & ${lastSeq} AS seq`;
export const ofInstance = `id BETWEEN (? << ${seqBits}) AND (? << ${seqBits} | ${lastSeq})`;
const isLeased = `id = ${taskId} AND worker = ?`;
const queueStart = `FROM tasks INDEXED BY tasks_waiting
  WHERE definition = ? AND activity = ? AND crashes = ? AND worker IS NULL AND queue IS NULL ORDER BY position, id LIMIT ?`;

const deleteLeased = new BulkStatement(taskId, (ids) => `DELETE FROM tasks WHERE +worker = ? AND id IN (${ids})`);
const deleteOne = `DELETE FROM tasks WHERE id = ${taskId}`;
const deleteAll = `DELETE FROM tasks WHERE ${ofInstance}`;
const setDefinition = `UPDATE OR ROLLBACK tasks SET definition = ?, line = 0 WHERE ${ofInstance}`;
const release = `UPDATE OR ROLLBACK tasks SET worker = NULL, was_leased = 1, deadline = NULL, line = 0, crashes = ?
  WHERE ${isLeased}`;
const withdraw = `UPDATE OR ROLLBACK tasks SET queue = NULL, loan = NULL, position = 0, activity = '${withdrawn}'
  WHERE id = ${taskId} AND queue IS NOT NULL AND worker IS NULL AND was_leased IS NULL`;
const lease = `UPDATE OR ROLLBACK tasks SET worker = ? WHERE id IN (SELECT id ${queueStart})`;
const selectFirst = `SELECT ${idColumns}, position, body, was_leased ${queueStart}`;
const selectHeld = `SELECT 1 FROM tasks WHERE ${isLeased}`;
const putReport = `INSERT OR REPLACE INTO reports SELECT ?, ?, ? FROM tasks WHERE ${isLeased}`;
const deleteReport = 'DELETE FROM reports WHERE instance = ? AND call = ?';
const selectCall = `SELECT (SELECT queue FROM tasks WHERE id = ${taskId} AND worker IS NULL) AS queue,
  (SELECT json FROM reports WHERE instance = ? AND call = ?) AS report`;

/** Binding a value costs as much as storing it, so what neighbours mostly agree in is bound once. */
const insert = new BulkStatement(
  `(${taskId}, ?, ?, ?, ?)`,
  (rows) => `INSERT OR ROLLBACK INTO tasks (definition, worker, id, activity, crashes, position, body)
    SELECT ?, ?, * FROM (VALUES ${rows})`,
);

// With `>`, SQLite would step through the whole queue before the next.
const selectNextHead = `SELECT definition, activity, crashes, position,
    (SELECT workflow FROM instances WHERE key = ${instanceOfId}) AS workflow
  FROM tasks INDEXED BY tasks_waiting
  WHERE worker IS NULL AND definition IS NOT NULL AND queue IS NULL AND (definition, activity, crashes) >= (?, ?, ?)
  ORDER BY definition, activity, crashes, position, id LIMIT 1`;

export function writeReport(connection: Connection, { instance, seq, worker, call, json }: Report): void {
  connection.run(putReport, instance, call, json, instance, seq, worker);
}

export function callStatus(connection: Connection, instance: number, seq: number, call: string): CallStatus {
  return connection.row(selectCall, instance, seq, instance, call) as CallStatus;
}

export function endLeases(connection: Connection, { finishedTasks, releasedTasks }: Changes): void {
  let deleted = 0;
  let ids: Parameter[] = [];
  finishedTasks.forEach(({ instance, seq, worker }, index) => {
    ids.push(instance, seq);
    if (finishedTasks[index + 1]?.worker === worker) return;
    deleted += deleteLeased.run(connection, ids, worker);
    ids = [];
  });
  if (deleted < finishedTasks.length) throw conflict('a task is not leased');
  for (const { instance, seq, worker, crashes } of releasedTasks)
    connection.run(release, crashes, instance, seq, worker);
}

export function deleteTasks(connection: Connection, instance: number): void {
  connection.run(deleteAll, instance, instance);
}

/** What a write does to the tasks that its instance has so far. */
export function changeTasks(connection: Connection, write: InstanceWrite): void {
  const { key } = write.row;
  if (write.clearTasks) deleteTasks(connection, key);
  for (const seq of write.removedTasks) connection.run(deleteOne, key, seq);
  for (const seq of write.withdrawnTasks ?? []) connection.run(withdraw, key, seq);
  if (write.taskDefinition !== undefined) connection.run(setDefinition, write.taskDefinition, key, key);
  const { removedReports } = write;
  if (removedReports === 'all') connection.run('DELETE FROM reports WHERE instance = ?', key);
  else for (const call of removedReports ?? []) connection.run(deleteReport, key, call);
}

export function checkTaskId(instance: number, seq: number): void {
  if (seq <= lastSeq && instance <= lastInstance) return;
  const most = `${lastSeq} events of a run, or ${lastInstance} instances`;
  throw new StoreError('refused', `A SQLite database can call no activity after ${most}.`);
}

export function addTasks(connection: Connection, writes: readonly InstanceWrite[]): void {
  let values: Parameter[] = [];
  let definition: string | null = null;
  let worker: string | null = null;
  for (const { row, tasks } of writes) {
    for (const task of tasks) {
      checkTaskId(row.key, task.seq);
      if (task.definition !== definition || task.worker !== worker) {
        insert.run(connection, values, definition, worker);
        ({ definition, worker } = task);
        values = [];
      }
      values.push(row.key, task.seq, task.activity, task.crashes, task.position, task.body);
    }
  }
  insert.run(connection, values, definition, worker);
}

export function claimTasks(connection: Connection, claim: TaskClaim): TaskRow[] {
  const { definition, activity, crashes, worker, limit } = claim;
  if (limit <= 0) return [];
  type Columns = [instance: number, seq: number, position: number, body: string, wasLeased: 1 | null];
  const found = connection.arrays<Columns>(selectFirst, definition, activity, crashes, limit);
  if (found.length > 0) connection.run(lease, worker, definition, activity, crashes, limit);
  return found.map(([instance, seq, position, body, wasLeased]) => ({
    instance,
    seq,
    definition,
    activity,
    crashes,
    position,
    worker,
    body,
    ...(wasLeased && { wasLeased: true }),
  }));
}

export function queueHeads(connection: Connection): QueueHead[] {
  const heads: QueueHead[] = [];
  for (let head = connection.row<QueueHead>(selectNextHead, '', '', 0); head; ) {
    heads.push(head);
    head = connection.row(selectNextHead, head.definition, head.activity, head.crashes + 1);
  }
  return heads;
}

export function waitingIn(
  connection: Connection,
  { definition, activity, crashes }: TaskQueue,
  limit: number,
): string[] {
  const sql = `SELECT id FROM instances WHERE key IN (SELECT ${instanceOfId} ${queueStart})`;
  return connection.values(sql, definition, activity, crashes, limit);
}

export function leasedTasks(connection: Connection, worker: string): TaskRow[] {
  const sql = `SELECT ${idColumns}, definition, activity, crashes, position, worker, body, was_leased AS released, queue
    FROM tasks WHERE worker = ?`;
  return connection
    .rows<TaskRow & { released: 1 | null; queue: string | null }>(sql, worker)
    .map(({ released, queue, ...task }) => ({
      ...task,
      ...(released && { wasLeased: true }),
      ...(queue !== null && { isQueued: true }),
    }));
}

export function holdsTask(connection: Connection, worker: string, { instance, seq }: TaskId): boolean {
  return connection.value(selectHeld, instance, seq, worker) !== undefined;
}
