import type { InstanceRow, InstanceWrite } from '../store.js';
import { bulkInsert } from './bulk-statement.js';
import type { Connection, Parameter } from './connection.js';
import { conflict, conflictIfTaken } from './errors.js';
import { asItWasRead } from './instances.js';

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
  'inbox_size',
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

const insertRows = bulkInsert(
  `instances (key, id, workflow, parent_id, created_at, ${changingColumns.join(', ')})`,
  5 + changingColumns.length,
);
const selectLastKey = 'SELECT max(last_key, coalesce((SELECT max(key) FROM instances), 0)) FROM removed';
const deleteRow = `DELETE FROM instances WHERE ${asItWasRead}`;

export function removeRows(connection: Connection, rows: readonly InstanceRow[]): void {
  let lastKey = 0;
  for (const { key, revision, runId } of rows) {
    if (connection.run(deleteRow, key, revision, runId) === 0) throw conflict('an instance has changed');
    lastKey = Math.max(lastKey, key);
  }
  if (lastKey > 0) connection.run('UPDATE removed SET last_key = ? WHERE last_key < ?', lastKey, lastKey);
}

/** Sets the `key` of each new row. */
export function writeRows(connection: Connection, writes: readonly InstanceWrite[]): void {
  const added: Parameter[] = [];
  let lastKey: number | undefined;
  try {
    for (const { before, row } of writes) {
      if (before) {
        updateRow(connection, before, row);
        continue;
      }
      lastKey = (lastKey ?? Number(connection.value(selectLastKey))) + 1;
      row.key = lastKey;
      added.push(row.key, row.id, row.workflow, row.parentId, row.createdAt, ...changingValues(row));
    }
    insertRows.run(connection, added);
  } catch (error) {
    throw conflictIfTaken(error, 'an id is taken');
  }
}

/** SQLite rewrites the index of every column that an update names, so only those that changed are named. */
function updateRow(connection: Connection, before: InstanceRow, row: InstanceRow): void {
  const earlier = changingValues(before);
  const later = changingValues(row);
  const values: Parameter[] = [];
  let changed = 0;
  for (let bit = 0; bit < later.length; bit++) {
    if (bit > 0 && later[bit] === earlier[bit]) continue;
    changed |= 1 << bit;
    values.push(later[bit] ?? null);
  }
  values.push(before.key, before.revision, before.runId);
  if (connection.runWith(updateStatement(changed), values) === 0) throw conflict('an instance has changed');
  if (before.id === row.id && before.parentId === row.parentId) return;
  connection.run('UPDATE instances SET id = ?, parent_id = ? WHERE key = ?', row.id, row.parentId, row.key);
}

function updateStatement(changed: number): string {
  let sql = updateStatements.get(changed);
  if (!sql) {
    const columns = changingColumns.filter((_, bit) => changed & (1 << bit)).map((column) => `${column} = ?`);
    sql = `UPDATE OR ROLLBACK instances SET ${columns.join(', ')} WHERE ${asItWasRead}`;
    updateStatements.set(changed, sql);
  }
  return sql;
}
