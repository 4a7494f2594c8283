import { countChanges } from '../count-changes.js';
import {
  type BlobUser,
  type Changes,
  type Claimed,
  type InstanceWrite,
  type PastResult,
  type PayloadName,
  pastResultLifetime,
} from '../store.js';
import { writeBlobs } from './blobs.js';
import { type BulkStatement, bulkInsert } from './bulk-statement.js';
import type { Connection, Parameter } from './connection.js';
import { conflict, conflictIfTaken } from './errors.js';
import { claimInstances, isCurrent } from './instances.js';
import { writeRecords } from './records.js';
import { payloadTables } from './schema.js';
import { addTasks, changeTasks, claimTasks, deleteTasks, endLeases, writeReport } from './tasks.js';
import { removeRows, writeRows } from './write-rows.js';

const deleteDependants = ['history', 'inbox', 'backlog', 'reports', 'terms', ...Object.values(payloadTables)].map(
  (table) => `DELETE FROM ${table} WHERE instance = ?`,
);

const payloadStatements = {
  input: statementsFor(payloadTables.input),
  state: statementsFor(payloadTables.state),
  result: statementsFor(payloadTables.result),
};

function statementsFor(table: string): { put: BulkStatement; remove: string } {
  return { put: bulkInsert(table, 2, 'INSERT OR REPLACE'), remove: `DELETE FROM ${table} WHERE instance = ?` };
}

const insertHistory = bulkInsert('history', 4);
const insertMessages = bulkInsert('inbox (instance, message)', 2);
const insertEventIds = bulkInsert('event_ids', 2);
const insertTerms = bulkInsert('terms', 5);

/** The values of the rows that are inserted last, in bulk. */
type Additions = Record<'history' | 'inbox' | 'eventIds' | 'terms' | PayloadName, Parameter[]>;

/** Under the write lock. If it throws, the transaction must be rolled back. */
export function writeChanges(connection: Connection, changes: Changes, now: number): Claimed {
  if (connection.keyGuard.mark?.retired.includes(changes.keyId ?? '')) throw conflict('the key was replaced');
  for (const id of changes.workers) {
    if (!connection.value('SELECT 1 FROM workers WHERE id = ?', id)) throw conflict('a worker is not registered');
  }
  for (const row of changes.unchanged) if (!isCurrent(connection, row)) throw conflict('an instance has changed');
  for (const report of changes.reports ?? []) writeReport(connection, report);
  endLeases(connection, changes);
  removeRows(connection, changes.removed);
  for (const { key } of changes.removed) {
    for (const sql of deleteDependants) connection.run(sql, key);
    deleteTasks(connection, key);
  }
  for (const id of changes.clearEventIds) connection.run('DELETE FROM event_ids WHERE instance_id = ?', id);
  const past = changes.clearPastResults.flatMap((id) => deletePastResults(connection, 'id = ?', id));
  writeRows(connection, changes.writes);
  changes.onRowKeys?.();
  writeDependants(connection, changes.writes);
  if (changes.records) writeRecords(connection, changes.records);
  const expired = changes.pastResults.length > 0 ? addPastResults(connection, changes.pastResults, now) : [];
  if (changes.blobs || past.length + expired.length > 0) writeBlobs(connection, changes.blobs, past.concat(expired));
  for (const { workflow, version, status, count } of countChanges(changes)) {
    const sql = 'INSERT INTO counts VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count';
    connection.run(sql, workflow, version ?? 0, status, count);
  }
  for (const { id, definitions } of changes.register) {
    connection.run('INSERT INTO workers VALUES (?, ?) ON CONFLICT DO NOTHING', id, definitions);
  }
  for (const id of changes.dismiss) connection.run('DELETE FROM workers WHERE id = ?', id);
  for (const [name, json] of changes.marks) connection.run('INSERT OR REPLACE INTO marks VALUES (?, ?)', name, json);
  for (const { fingerprint, workflow, version, content } of changes.definitions) {
    const sql = 'INSERT INTO definitions VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING';
    connection.run(sql, fingerprint, workflow, version, now, content);
  }
  return {
    instances: changes.instanceClaims.map((claim) => claimInstances(connection, claim)),
    tasks: changes.taskClaims.map((claim) => claimTasks(connection, claim)),
  };
}

function writeDependants(connection: Connection, writes: readonly InstanceWrite[]): void {
  const additions: Additions = { history: [], inbox: [], eventIds: [], terms: [], input: [], state: [], result: [] };
  for (const write of writes) {
    if (write.before) clearDependants(connection, write);
    const { key, id } = write.row;
    for (const { firstSeq, lastSeq, events } of write.history) additions.history.push(key, firstSeq, lastSeq, events);
    for (const message of write.inbox) additions.inbox.push(key, message);
    for (const [page, events] of write.backlog ?? []) {
      if (events === null) connection.run('DELETE FROM backlog WHERE instance = ? AND page = ?', key, page);
      else connection.run('INSERT OR REPLACE INTO backlog VALUES (?, ?, ?)', key, page, events);
    }
    for (const eventId of write.eventIds) additions.eventIds.push(id, eventId);
    for (const [field, values] of write.terms ?? []) {
      if (write.before) connection.run('DELETE FROM terms WHERE instance = ? AND field = ?', key, field);
      for (const value of values) additions.terms.push(key, field, value, write.row.workflow, write.row.createdAt);
    }
    for (const [name, json] of write.payloads) if (json !== null) additions[name].push(key, json);
  }
  try {
    insertEventIds.run(connection, additions.eventIds);
  } catch (error) {
    throw conflictIfTaken(error, 'an event id is there already');
  }
  insertTerms.run(connection, additions.terms);
  insertHistory.run(connection, additions.history);
  insertMessages.run(connection, additions.inbox);
  for (const name of ['input', 'state', 'result'] as const)
    payloadStatements[name].put.run(connection, additions[name]);
  addTasks(connection, writes);
}

function clearDependants(connection: Connection, write: InstanceWrite): void {
  const { key } = write.row;
  if (write.clearHistory) connection.run('DELETE FROM history WHERE instance = ?', key);
  if (write.clearInbox) connection.run('DELETE FROM inbox WHERE instance = ?', key);
  if (write.takenMessages) {
    const first = 'SELECT position FROM inbox WHERE instance = ? ORDER BY position LIMIT ?';
    connection.run(`DELETE FROM inbox WHERE position IN (${first})`, key, write.takenMessages);
  }
  for (const [name, json] of write.payloads) if (json === null) connection.run(payloadStatements[name].remove, key);
  changeTasks(connection, write);
}

function deletePastResults(connection: Connection, condition: string, ...values: Parameter[]): BlobUser[] {
  const users = connection.rows<BlobUser>(
    `SELECT first_run_id AS owner, id AS part FROM past_results WHERE ${condition}`,
    ...values,
  );
  if (users.length > 0) connection.run(`DELETE FROM past_results WHERE ${condition}`, ...values);
  return users;
}

function addPastResults(connection: Connection, results: readonly PastResult[], now: number): BlobUser[] {
  const expired = 'SELECT rowid FROM past_results WHERE saved_at < ? LIMIT ?';
  const users = deletePastResults(connection, `rowid IN (${expired})`, now - pastResultLifetime, 2 * results.length);
  for (const { id, firstRunId, result } of results) {
    connection.run('INSERT INTO past_results VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING', id, firstRunId, now, result);
  }
  return users;
}
