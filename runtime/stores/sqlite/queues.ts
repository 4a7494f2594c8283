import {
  type LaneQuery,
  type LaneRow,
  type LeasedTask,
  type Loan,
  type Place,
  type QueueCount,
  type QueueRecord,
  type QueueStatus,
  type QueueStep,
  type QueuesNow,
  type QueueTables,
  type QueueWrite,
  runAtOnce,
  type TaskKind,
  type WaitingTask,
} from '../queue-tables.js';
import type { TaskId } from '../store.js';
import { BulkStatement, bulkInsert } from './bulk-statement.js';
import type { Connection, Parameter } from './connection.js';
import { checkTaskId, idColumns, instanceOfId, ofInstance, taskId } from './tasks.js';

const isWaiting = 'worker IS NULL AND definition IS NOT NULL AND queue IS NOT NULL';
const ofKind = 'queue = ? AND definition = ? AND activity = ? AND crashes = ?';

const selectPlaces = (condition: string): string => `SELECT queue, queue_key AS key, loan, max(priority) AS priority,
    definition, activity, crashes, (SELECT workflow FROM instances WHERE key = ${instanceOfId}) AS workflow
  FROM tasks NOT INDEXED WHERE ${condition} AND ${isWaiting} GROUP BY queue, queue_key, loan, definition, activity, crashes`;
const placesOfInstance = selectPlaces(ofInstance);
const placeOfTask = selectPlaces(`id = ${taskId}`);

/**
 * Keys are served in about the order in which they came, so their records and tasks are stored in that order, by the
 * record's `number`. In the order of their names, each task taken would dirty pages of its own. The `line` of a task is
 * that number if it has waited ever since it was stored, which keeps its record in place, and otherwise 0.
 */
const numberOfRecord = (queue: string, id: string): string =>
  `(SELECT number FROM queue_records r WHERE r.queue = ${queue} AND r.id = ${id})`;

const selectWaiting = (index: string, condition: string): string =>
  `SELECT ${idColumns}, queue_key AS key, priority, position, deadline
  FROM tasks INDEXED BY ${index} WHERE ${ofKind} AND ${condition} AND ${isWaiting}`;
const firstInOrder = 'ORDER BY priority DESC, position LIMIT ?';
const waitingInLine = (line: string): string => selectWaiting('tasks_by_key', `queue_key = ? AND line = ${line}`);
const waitingForKey = `${waitingInLine('0')} UNION ALL ${waitingInLine(numberOfRecord('?', '?'))} ${firstInOrder}`;
const waitingForLoan = `${selectWaiting('tasks_by_loan', 'loan = ?')} ${firstInOrder}`;

const selectLanes = (condition: string): string =>
  `SELECT workflow, definition, activity, crashes, record, priority, turn FROM lanes
  WHERE ${condition} ORDER BY definition, activity, crashes, priority DESC, turn LIMIT ?`;
const firstLanes = selectLanes(ofKind);
const nextHead = selectLanes('queue = ? AND (definition, activity, crashes) >= (?, ?, ?)');

const wakeAt = (aggregate: string): string =>
  `(SELECT ${aggregate}(wake_at) FROM queue_records WHERE queue = name AND wake_at IS NOT NULL)`;
const selectQueues = `SELECT name, state, ${wakeAt('min')} AS firstWake, ${wakeAt('max')} AS lastWake FROM queues`;
const selectQueue = `${selectQueues} WHERE name = ?`;

const selectDue = (comparison: string): string =>
  `SELECT id FROM queue_records WHERE queue = ? AND wake_at ${comparison} ? ORDER BY wake_at, id LIMIT ?`;
const [dueBy, dueBeyond] = [selectDue('<='), selectDue('>')];

const selectBody = `SELECT body, was_leased FROM tasks WHERE id = ${taskId}`;
const leaseTasks = new BulkStatement(taskId, (ids) => `UPDATE OR ROLLBACK tasks SET worker = ? WHERE id IN (${ids})`);
const putRecords = new BulkStatement(
  '(?, ?, ?, ?)',
  (rows) => `INSERT OR ROLLBACK INTO queue_records (queue, id, wake_at, state) VALUES ${rows}
    ON CONFLICT (queue, id) DO UPDATE SET wake_at = excluded.wake_at, state = excluded.state`,
);
const deleteRecords = new BulkStatement('?', (ids) => `DELETE FROM queue_records WHERE queue = ? AND id IN (${ids})`);
const insertLanes = bulkInsert('lanes', 8);
const deleteLane = `DELETE FROM lanes WHERE ${ofKind} AND priority = ? AND turn = ?`;
const insertTasks = new BulkStatement(
  `(${taskId}, ?, ?, ?, ?, ?, ?, ?)`,
  (rows) => `INSERT OR ROLLBACK INTO tasks
    (crashes, was_leased, queue, since, definition, worker, id, activity, position, queue_key, loan, priority, deadline, body,
      line)
    SELECT ?, ?, ?, ?, ?, ?, *, coalesce(CASE WHEN ? THEN ${numberOfRecord('?', 'column4')} END, 0) FROM (VALUES ${rows})`,
);

/** Under the write lock. Gives the queues that the step locked, as it left them. */
export function runQueueStep(connection: Connection, step: QueueStep, now: number): QueueStatus[] {
  const tables = new SqliteQueueTables(connection, now);
  runAtOnce(step(tables));
  return statusOf(connection, tables.locked);
}

export function allQueues(connection: Connection): QueueStatus[] {
  return connection.rows<Omit<QueueStatus, 'heads'>>(selectQueues).map((row) => withHeads(connection, row));
}

export function queueCounts(connection: Connection): QueueCount[] {
  return connection.rows(`SELECT queue, count(*) AS waiting, min(since) AS since
    FROM tasks INDEXED BY tasks_by_key WHERE ${isWaiting} GROUP BY queue`);
}

export function waitingOfKind(connection: Connection, queue: string, kind: TaskKind, limit: number): string[] {
  const sql = `SELECT id FROM instances WHERE key IN
    (SELECT ${instanceOfId} FROM tasks INDEXED BY tasks_by_key WHERE ${ofKind} AND ${isWaiting} LIMIT ?)`;
  return connection.values(sql, queue, kind.definition, kind.activity, kind.crashes, limit);
}

function statusOf(connection: Connection, names: readonly string[]): QueueStatus[] {
  return names.flatMap((name) => {
    const row = connection.row<Omit<QueueStatus, 'heads'>>(selectQueue, name);
    return row ? withHeads(connection, row) : [];
  });
}

function withHeads(connection: Connection, row: Omit<QueueStatus, 'heads'>): QueueStatus {
  const heads: LaneRow[] = [];
  for (let head = connection.row<LaneRow>(nextHead, row.name, '', '', 0, 1); head; ) {
    heads.push(head);
    head = connection.row(nextHead, row.name, head.definition, head.activity, head.crashes + 1, 1);
  }
  return { heads, ...row };
}

class SqliteQueueTables implements QueueTables {
  locked: readonly string[] = [];

  constructor(
    private readonly connection: Connection,
    private readonly now: number,
  ) {}

  setLoan(instance: number, { queue, key, loan }: Loan): void {
    const sql = `UPDATE tasks NOT INDEXED SET loan = ? WHERE ${ofInstance} AND queue = ? AND queue_key = coalesce(?, queue_key)`;
    this.connection.run(sql, loan, instance, instance, queue, key);
  }

  places(instances: readonly number[], tasks: readonly TaskId[]): (Place & TaskKind)[] {
    const { connection } = this;
    return [
      ...instances.flatMap((key) => connection.rows<Place & TaskKind>(placesOfInstance, key, key)),
      ...tasks.flatMap(({ instance, seq }) => connection.rows<Place & TaskKind>(placeOfTask, instance, seq)),
    ];
  }

  lock(names: readonly string[]): QueuesNow {
    this.locked = names;
    return { now: this.now, queues: statusOf(this.connection, names) };
  }

  records(queue: string, ids: readonly string[]): (QueueRecord | undefined)[] {
    const sql = 'SELECT state, wake_at FROM queue_records WHERE queue = ? AND id = ?';
    return ids.map((id) => {
      const [found] = this.connection.arrays<[string, number | null]>(sql, queue, id);
      return found && { id, state: found[0], wakeAt: found[1] };
    });
  }

  dueRecords(queue: string, by: number, beyond: number, limit: number): string[] {
    const due = this.connection.values<string>(dueBy, queue, by, limit);
    return due.concat(this.connection.values<string>(dueBeyond, queue, beyond, limit - due.length));
  }

  wakeRecords(queue: string): void {
    this.connection.run('UPDATE queue_records SET wake_at = 0 WHERE queue = ?', queue);
  }

  lanes(queue: string, kinds: readonly TaskKind[], limit: number): LaneRow[][] {
    return kinds.map(({ definition, activity, crashes }) =>
      this.connection.rows(firstLanes, queue, definition, activity, crashes, limit),
    );
  }

  waiting(queue: string, lanes: readonly LaneQuery[]): WaitingTask[][] {
    return lanes.map(({ kind: { definition, activity, crashes }, record, isLoan, limit }) => {
      const lane = [queue, definition, activity, crashes, record];
      return isLoan
        ? this.connection.rows(waitingForLoan, ...lane, limit)
        : this.connection.rows(waitingForKey, ...lane, ...lane, queue, record, limit);
    });
  }

  lease(worker: string, tasks: readonly TaskId[]): (LeasedTask | undefined)[] {
    const ids = tasks.flatMap(({ instance, seq }) => [instance, seq]);
    leaseTasks.run(this.connection, ids, worker);
    return tasks.map(({ instance, seq }) => {
      const [found] = this.connection.arrays<[string, 1 | null]>(selectBody, instance, seq);
      return found && { body: found[0], wasLeased: found[1] === 1 };
    });
  }

  write({ name, state, records, removedLanes, addedLanes, tasks }: QueueWrite): void {
    const { connection } = this;
    if (state === null) connection.run('DELETE FROM queues WHERE name = ?', name);
    else if (state !== undefined) connection.run('INSERT OR REPLACE INTO queues VALUES (?, ?)', name, state);
    const put: Parameter[] = [];
    const deleted: Parameter[] = [];
    for (const record of records) {
      if (record.state === null) deleted.push(record.id);
      else put.push(name, record.id, record.wakeAt, record.state);
    }
    deleteRecords.run(connection, deleted, name);
    putRecords.run(connection, put);
    for (const { definition, activity, crashes, priority, turn } of removedLanes) {
      connection.run(deleteLane, name, definition, activity, crashes, priority, turn);
    }
    const lanes: Parameter[] = [];
    for (const { definition, activity, crashes, priority, turn, record, workflow } of addedLanes) {
      lanes.push(name, definition, activity, crashes, priority, turn, record, workflow);
    }
    insertLanes.run(connection, lanes);
    this.addTasks(tasks);
  }

  private addTasks(tasks: QueueWrite['tasks']): void {
    let values: Parameter[] = [];
    tasks.forEach((task, index) => {
      const { instance, seq, crashes, wasLeased, queue, since, definition, worker } = task;
      checkTaskId(instance, seq);
      const { activity, position, key, loan, priority, deadline, body } = task;
      values.push(instance, seq, activity, position, key, loan, priority, deadline, body);
      const next = tasks[index + 1];
      const isAlike = next?.since === since && next.definition === definition && next.worker === worker;
      if (isAlike && next.crashes === crashes && next.wasLeased === wasLeased) return;
      const shared = [crashes, wasLeased ? 1 : null, queue, since, definition, worker];
      const waits = worker === null && definition !== null;
      insertTasks.run(this.connection, values, ...shared, Number(waits), queue);
      values = [];
    });
  }
}
