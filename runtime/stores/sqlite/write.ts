import { countChanges } from '../count-changes.js';
import type { Changes, InstanceRow, InstanceWrite } from '../store.js';
import type { Connection } from './connection.js';
import { payloadTables } from './schema.js';

const deleteDependants = ['history', 'inbox', 'event_ids', ...Object.values(payloadTables)].map(
  (table) => `DELETE FROM ${table} WHERE instance = ?`,
);

const payloadStatements = {
  input: statementsFor(payloadTables.input),
  state: statementsFor(payloadTables.state),
  result: statementsFor(payloadTables.result),
};

function statementsFor(table: string): { put: string; remove: string } {
  return { put: `INSERT OR REPLACE INTO ${table} VALUES (?, ?)`, remove: `DELETE FROM ${table} WHERE instance = ?` };
}

const changingColumns = [
  ['revision', 'revision'],
  ['runId', 'run_id'],
  ['version', 'version'],
  ['status', 'status'],
  ['updatedAt', 'updated_at'],
  ['endedAt', 'ended_at'],
  ['wakeAt', 'wake_at'],
  ['owner', 'owner'],
  ['readyAt', 'ready_at'],
  ['historyLength', 'history_length'],
  ['inboxLength', 'inbox_length'],
  ['details', 'details'],
] as const;

/** By the set of columns that they change, a bit for each. */
const updateStatements = new Map<number, string>();

export function writeChanges(connection: Connection, changes: Changes, now: number): void {
  for (const { key } of changes.removed) {
    connection.run('DELETE FROM instances WHERE key = ?', key);
    for (const sql of deleteDependants) connection.run(sql, key);
  }
  for (const write of changes.writes) writeInstance(connection, write);
  for (const { workflow, version, status, count } of countChanges(changes)) {
    const sql = 'INSERT INTO counts VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count';
    connection.run(sql, workflow, version ?? 0, status, count);
  }
  for (const { id, process, running = null } of changes.renew) {
    const sql = `INSERT INTO workers VALUES (?, ?, ?, '[]') ON CONFLICT DO UPDATE SET seen_at = excluded.seen_at`;
    connection.run(sql, id, process, now);
    if (running !== null) connection.run('UPDATE workers SET running = ? WHERE id = ?', running, id);
  }
  for (const id of changes.dismiss) {
    connection.run('DELETE FROM workers WHERE id = ?', id);
    const sql = 'UPDATE instances SET owner = NULL, ready_at = updated_at, revision = revision + 1 WHERE owner = ?';
    connection.run(sql, id);
  }
  for (const [name, json] of changes.marks) connection.run('INSERT OR REPLACE INTO marks VALUES (?, ?)', name, json);
}

function writeInstance(connection: Connection, write: InstanceWrite): void {
  const { before, row } = write;
  if (before) updateRow(connection, before, row);
  else row.key = insertRow(connection, row);

  const { key } = row;
  if (write.clearHistory) connection.run('DELETE FROM history WHERE instance = ?', key);
  for (const { firstSeq, lastSeq, events } of write.history) {
    connection.run('INSERT INTO history VALUES (?, ?, ?, ?)', key, firstSeq, lastSeq, events);
  }
  if (write.clearInbox) connection.run('DELETE FROM inbox WHERE instance = ?', key);
  for (const message of write.inbox) connection.run('INSERT INTO inbox VALUES (NULL, ?, ?)', key, message);
  for (const id of write.eventIds) connection.run('INSERT INTO event_ids VALUES (?, ?)', key, id);
  for (const [name, json] of write.payloads) {
    const { put, remove } = payloadStatements[name];
    if (json === null) connection.run(remove, key);
    else connection.run(put, key, json);
  }
}

function insertRow(connection: Connection, row: InstanceRow): number {
  return connection.run(
    'INSERT INTO instances VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
    row.revision,
    row.id,
    row.workflow,
    row.parentId,
    row.createdAt,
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
  );
}

/** SQLite rewrites the index of every column that an update names, so only those that changed are named. */
function updateRow(connection: Connection, before: InstanceRow, row: InstanceRow): void {
  const values: (string | number | null)[] = [];
  let changed = 0;
  changingColumns.forEach(([field], bit) => {
    if (row[field] === before[field]) return;
    changed |= 1 << bit;
    values.push(row[field]);
  });
  let sql = updateStatements.get(changed);
  if (!sql) {
    const columns = changingColumns.filter((_, bit) => changed & (1 << bit));
    sql = `UPDATE instances SET ${columns.map(([, column]) => `${column} = ?`).join(', ')} WHERE key = ?`;
    updateStatements.set(changed, sql);
  }
  connection.run(sql, ...values, row.key);
}
