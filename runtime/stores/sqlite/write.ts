import { countChanges } from '../count-changes.js';
import {
  type Changes,
  type InstanceRow,
  type InstanceWrite,
  type PastResult,
  type PayloadName,
  pastResultLifetime,
} from '../store.js';
import { BulkInsert } from './bulk-insert.js';
import type { Connection, Parameter } from './connection.js';
import { payloadTables } from './schema.js';

const deleteDependants = ['history', 'inbox', ...Object.values(payloadTables)].map(
  (table) => `DELETE FROM ${table} WHERE instance = ?`,
);

const renewWorker = 'INSERT INTO workers VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET seen_at = excluded.seen_at';
const renewWorkerAndRunning = `${renewWorker}, running = excluded.running`;

const payloadStatements = {
  input: statementsFor(payloadTables.input),
  state: statementsFor(payloadTables.state),
  result: statementsFor(payloadTables.result),
};

function statementsFor(table: string): { put: BulkInsert; remove: string } {
  return {
    put: new BulkInsert(`INSERT OR REPLACE INTO ${table}`, 2),
    remove: `DELETE FROM ${table} WHERE instance = ?`,
  };
}

// Without `OR ROLLBACK`, SQLite would copy each page so that it could take back this statement alone.
const insertHistory = new BulkInsert('INSERT OR ROLLBACK INTO history', 4);

/** The values of the rows that are inserted last, in bulk. */
type Additions = Record<'history' | PayloadName, Parameter[]>;

const changingColumns = [
  'revision',
  'run_id',
  'version',
  'status',
  'updated_at',
  'ended_at',
  'wake_at',
  'owner',
  'ready_at',
  'history_length',
  'inbox_length',
  'details',
];

/** In the order of `changingColumns`. */
function changingValues(row: InstanceRow): Parameter[] {
  return [
    row.revision,
    row.runId,
    row.version,
    row.status,
    row.updatedAt,
    row.endedAt,
    row.wakeAt,
    row.owner,
    row.readyAt,
    row.historyLength,
    row.inboxLength,
    row.details,
  ];
}

/** By the set of columns that they change, a bit for each. */
const updateStatements = new Map<number, string>();

export function writeChanges(connection: Connection, changes: Changes, now: number): void {
  for (const { key } of changes.removed) {
    connection.run('DELETE FROM instances WHERE key = ?', key);
    for (const sql of deleteDependants) connection.run(sql, key);
  }
  for (const id of changes.clearEventIds) connection.run('DELETE FROM event_ids WHERE instance_id = ?', id);
  for (const id of changes.clearPastResults) connection.run('DELETE FROM past_results WHERE id = ?', id);
  for (const { before, row } of changes.writes) {
    if (!before || (before.id === row.id && before.parentId === row.parentId)) continue;
    connection.run('UPDATE instances SET id = ?, parent_id = ? WHERE key = ?', row.id, row.parentId, row.key);
  }
  const additions: Additions = { history: [], input: [], state: [], result: [] };
  for (const write of changes.writes) writeInstance(connection, write, additions);
  insertHistory.run(connection, additions.history);
  for (const name of ['input', 'state', 'result'] as const)
    payloadStatements[name].put.run(connection, additions[name]);
  if (changes.pastResults.length > 0) addPastResults(connection, changes.pastResults, now);
  for (const { workflow, version, status, count } of countChanges(changes)) {
    const sql = 'INSERT INTO counts VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count';
    connection.run(sql, workflow, version ?? 0, status, count);
  }
  for (const { id, process, running } of changes.renew) {
    connection.run(running === undefined ? renewWorker : renewWorkerAndRunning, id, process, now, running ?? '[]');
  }
  for (const id of changes.dismiss) {
    connection.run('DELETE FROM workers WHERE id = ?', id);
    const sql = 'UPDATE instances SET owner = NULL, ready_at = updated_at, revision = revision + 1 WHERE owner = ?';
    connection.run(sql, id);
  }
  for (const [name, json] of changes.marks) connection.run('INSERT OR REPLACE INTO marks VALUES (?, ?)', name, json);
  for (const { fingerprint, workflow, version, content } of changes.definitions) {
    const sql = 'INSERT INTO definitions VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING';
    connection.run(sql, fingerprint, workflow, version, now, content);
  }
}

function writeInstance(connection: Connection, write: InstanceWrite, additions: Additions): void {
  const { before, row } = write;
  if (before) updateRow(connection, before, row);
  else row.key = insertRow(connection, row);

  const { key } = row;
  if (write.clearHistory) connection.run('DELETE FROM history WHERE instance = ?', key);
  for (const { firstSeq, lastSeq, events } of write.history) additions.history.push(key, firstSeq, lastSeq, events);
  if (write.clearInbox) connection.run('DELETE FROM inbox WHERE instance = ?', key);
  for (const message of write.inbox) connection.run('INSERT INTO inbox VALUES (NULL, ?, ?)', key, message);
  for (const id of write.eventIds) connection.run('INSERT INTO event_ids VALUES (?, ?)', row.id, id);
  for (const [name, json] of write.payloads) {
    if (json === null) connection.run(payloadStatements[name].remove, key);
    else additions[name].push(key, json);
  }
}

function addPastResults(connection: Connection, results: readonly PastResult[], now: number): void {
  const expired = 'SELECT rowid FROM past_results WHERE saved_at < ? LIMIT ?';
  connection.run(`DELETE FROM past_results WHERE rowid IN (${expired})`, now - pastResultLifetime, 2 * results.length);
  for (const { id, firstRunId, result } of results) {
    connection.run('INSERT INTO past_results VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING', id, firstRunId, now, result);
  }
}

const insertStatement = `INSERT INTO instances (id, workflow, parent_id, created_at, ${changingColumns.join(', ')})
  VALUES (?, ?, ?, ?${', ?'.repeat(changingColumns.length)})`;

function insertRow(connection: Connection, row: InstanceRow): number {
  return connection.run(insertStatement, row.id, row.workflow, row.parentId, row.createdAt, ...changingValues(row));
}

/** SQLite rewrites the index of every column that an update names, so only those that changed are named. */
function updateRow(connection: Connection, before: InstanceRow, row: InstanceRow): void {
  const earlier = changingValues(before);
  let changed = 0;
  const values = changingValues(row).filter((value, bit) => {
    if (value !== earlier[bit]) changed |= 1 << bit;
    return value !== earlier[bit];
  });
  values.push(row.key);
  connection.run(updateStatement(changed), ...values);
}

function updateStatement(changed: number): string {
  let sql = updateStatements.get(changed);
  if (!sql) {
    const columns = changingColumns.filter((_, bit) => changed & (1 << bit));
    sql = `UPDATE instances SET ${columns.map((column) => `${column} = ?`).join(', ')} WHERE key = ?`;
    updateStatements.set(changed, sql);
  }
  return sql;
}
