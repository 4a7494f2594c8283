import { countChanges } from '../count-changes.js';
import {
  type Changes,
  type InstanceRow,
  type InstanceWrite,
  type NewDefinition,
  type PastResult,
  type PayloadName,
  pastResultLifetime,
  type WorkerRow,
} from '../store.js';
import { blobStatements } from './blobs.js';
import { type Column, expectAll, instance, type Keyed, lookUp, type Operation, Statements } from './operation.js';
import { checkUnreserved, disturbedIds, takeCalls } from './outbox/statements.js';
import type { Statement } from './pipeline.js';
import { addRecordStatements } from './records.js';
import { putReports, removeReports } from './reports.js';
import { statementTime } from './schema.js';
import { lockTimeout } from './settings.js';
import {
  addTasks,
  checkUncommitted,
  finishTasks,
  releaseTasks,
  removeTasks,
  setTaskDefinitions,
  withdrawTasks,
} from './tasks.js';
import { addTerms, clearFields, termsOf } from './term-writes.js';

const countShards = 32;

const changing: readonly Column<InstanceRow>[] = [
  ['revision', 'bigint', (row) => row.revision],
  ['run_id', 'text', (row) => row.runId],
  ['version', 'bigint', (row) => row.version],
  ['status', 'text', (row) => row.status],
  ['updated_at', 'bigint', (row) => row.updatedAt],
  ['ended_at', 'bigint', (row) => row.endedAt],
  ['wake_at', 'bigint', (row) => row.wakeAt],
  ['owner', 'text', (row) => row.owner],
  ['ready_at', 'bigint', (row) => row.readyAt],
  ['history_length', 'bigint', (row) => row.historyLength],
  ['inbox_length', 'bigint', (row) => row.inboxLength],
  ['details', 'text', (row) => row.details],
];
const keyColumn: Column<InstanceRow> = ['key', 'bigint', (row) => row.key];
const naming: readonly Column<InstanceRow>[] = [
  keyColumn,
  ['id', 'text', (row) => row.id],
  ['parent_id', 'text', (row) => row.parentId],
];
export const everyColumn: readonly Column<InstanceRow>[] = [
  ...naming,
  ['workflow', 'text', (row) => row.workflow],
  ['created_at', 'bigint', (row) => row.createdAt],
  ...changing,
];
const everyName = everyColumn.map(([name]) => name).join(', ');

// In one order everywhere, so that two transactions that insert the same ids cannot deadlock. It hardly waits for
// one that has, which may be a caller's and stay open.
const insertRows: Operation<InstanceRow> = {
  columns: everyColumn,
  sql: (given) => `WITH added AS (INSERT INTO wfc.instances (${everyName}) SELECT ${everyName} FROM ${given}
      WHERE (SELECT set_config('lock_timeout', '25ms', true)) IS NOT NULL ORDER BY id COLLATE "C" RETURNING 1)
    SELECT count(*), set_config('lock_timeout', '${lockTimeout}', true) FROM added`,
};

const isUnchanged = `${lookUp('i.key', 'given.key')} AND i.revision = given.old_revision AND i.run_id = given.old_run_id`;

type Update = InstanceWrite & { readonly before: InstanceRow };

const updateRows: Operation<Update> = {
  columns: [
    ['key', 'bigint', ({ before }) => before.key],
    ['old_revision', 'bigint', ({ before }) => before.revision],
    ['old_run_id', 'text', ({ before }) => before.runId],
    ...changing.map(([name, type, read]) => [name, type, ({ row }: Update) => read(row, 0)] as Column<Update>),
  ],
  sql: (given, count) =>
    expectAll(
      'An instance',
      count,
      `UPDATE wfc.instances i SET ${changing.map(([name]) => `${name} = given.${name}`).join(', ')}
       FROM ${given} WHERE ${isUnchanged} RETURNING 1`,
    ),
};

const checkRows: Operation<InstanceRow> = {
  columns: [keyColumn, ['old_revision', 'bigint', (row) => row.revision], ['old_run_id', 'text', (row) => row.runId]],
  sql: (given, count) =>
    expectAll(
      'An instance',
      count,
      `SELECT FROM ${given}, LATERAL (SELECT FROM wfc.instances i WHERE ${isUnchanged} FOR UPDATE) i`,
    ),
};

const renameRows: Operation<InstanceRow> = {
  columns: naming,
  sql: (given) => `UPDATE wfc.instances i SET id = given.id, parent_id = given.parent_id
    FROM ${given} WHERE ${lookUp('i.key', 'given.key')}`,
};

function deleteFrom(table: string, column = 'instance'): Operation<InstanceRow> {
  return {
    columns: [keyColumn],
    sql: (given) => `DELETE FROM wfc.${table} t USING ${given} WHERE ${lookUp(`t.${column}`, 'given.key')}`,
  };
}

const deleteRows = deleteFrom('instances', 'key');
const deleteHistory = deleteFrom('history');
const deleteInbox = deleteFrom('inbox');
const deleteBacklog = deleteFrom('backlog');
const deletePayloads = deleteFrom('payloads');
const deleteTasks = deleteFrom('tasks');
const deleteReports = deleteFrom('reports');
const deleteTerms = deleteFrom('terms');

function deleteById(table: string, column = 'id'): Operation<string> {
  return {
    columns: [['id', 'text', (id) => id]],
    sql: (given) => `DELETE FROM wfc.${table} t USING ${given} WHERE ${lookUp(`t.${column}`, 'given.id')}`,
  };
}

const deleteEventIds = deleteById('event_ids', 'instance_id');
const deletePastResults = deleteById('past_results');
const deleteWorkers = deleteById('workers');

type Payload = readonly [PayloadName, string | null];

const addHistory: Operation<Keyed<InstanceWrite['history'][number]>> = {
  columns: [
    instance,
    ['first_seq', 'bigint', ([, chunk]) => chunk.firstSeq],
    ['last_seq', 'bigint', ([, chunk]) => chunk.lastSeq],
    ['events', 'text', ([, chunk]) => chunk.events],
  ],
  sql: (given) => `INSERT INTO wfc.history SELECT instance, first_seq, last_seq, events FROM ${given}`,
};

const addMessages: Operation<Keyed<string>> = {
  columns: [instance, ['message', 'text', ([, message]) => message], ['n', 'bigint', (_, index) => index]],
  sql: (given) => `INSERT INTO wfc.inbox (instance, message) SELECT instance, message FROM ${given} ORDER BY n`,
};

const takeMessages: Operation<Keyed<number>> = {
  columns: [instance, ['count', 'bigint', ([, count]) => count]],
  sql: (given) => `DELETE FROM wfc.inbox WHERE ctid = ANY (ARRAY(SELECT taken.ctid FROM ${given},
    LATERAL (SELECT ctid FROM wfc.inbox WHERE instance = given.instance ORDER BY position LIMIT given.count) AS taken))`,
};

const writePages: Operation<Keyed<readonly [number, string | null]>> = {
  columns: [instance, ['page', 'bigint', ([, [page]]) => page], ['events', 'text', ([, [, events]]) => events]],
  sql: (given) => `WITH deleted AS (DELETE FROM wfc.backlog b USING ${given}
      WHERE given.events IS NULL AND ${lookUp('b.instance', 'given.instance')} AND ${lookUp('b.page', 'given.page')})
    INSERT INTO wfc.backlog SELECT instance, page, events FROM ${given} WHERE events IS NOT NULL
    ON CONFLICT (instance, page) DO UPDATE SET events = excluded.events`,
};

const addEventIds: Operation<readonly [id: string, eventId: string]> = {
  columns: [
    ['instance_id', 'text', ([id]) => id],
    ['id', 'text', ([, eventId]) => eventId],
  ],
  sql: (given) => `INSERT INTO wfc.event_ids (instance_id, digest)
    SELECT instance_id, sha256(convert_to(id, 'UTF8')) FROM ${given}`,
};

const addPastResults: Operation<PastResult> = {
  columns: [
    ['id', 'text', (past) => past.id],
    ['first_run_id', 'text', (past) => past.firstRunId],
    ['content', 'text', (past) => past.result],
  ],
  sql: (given) => `INSERT INTO wfc.past_results SELECT id, first_run_id, ${statementTime}, content FROM ${given}
    ON CONFLICT DO NOTHING`,
};

const expirePastResults: Operation<PastResult> = {
  columns: [['id', 'text', (past) => past.id]],
  sql: (given) => `DELETE FROM wfc.past_results WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM wfc.past_results WHERE saved_at < ${statementTime} - ${pastResultLifetime}
    ORDER BY saved_at LIMIT (SELECT 2 * count(*) FROM ${given}) FOR UPDATE SKIP LOCKED))`,
};

const putPayloads: Operation<Keyed<Payload>> = {
  columns: [instance, ['name', 'text', ([, [name]]) => name], ['content', 'text', ([, [, content]]) => content]],
  sql: (given) => `INSERT INTO wfc.payloads SELECT instance, name, content FROM ${given}
    ON CONFLICT (instance, name) DO UPDATE SET content = excluded.content`,
};

const dropPayloads: Operation<Keyed<Payload>> = {
  columns: [instance, ['name', 'text', ([, [name]]) => name]],
  sql: (given) => `DELETE FROM wfc.payloads p USING ${given}
    WHERE ${lookUp('p.instance', 'given.instance')} AND p.name = given.name`,
};

// Also in one order, and last, so that only a queue is waited for while these are held.
const addCounts: Operation<ReturnType<typeof countChanges>[number]> = {
  columns: [
    ['workflow', 'text', (group) => group.workflow],
    ['version', 'bigint', (group) => group.version ?? 0],
    ['status', 'text', (group) => group.status],
    ['count', 'bigint', (group) => group.count],
  ],
  sql: (given) => `INSERT INTO wfc.counts AS c
    SELECT workflow, version, status, pg_backend_pid() % ${countShards}, count FROM ${given} ORDER BY 1, 2, 3
    ON CONFLICT (workflow, version, status, shard) DO UPDATE SET count = c.count + excluded.count`,
};

const checkWorkers: Operation<string> = {
  columns: [['id', 'text', (id) => id]],
  sql: (given, count) =>
    expectAll(
      'A worker',
      count,
      `SELECT FROM ${given}, LATERAL (SELECT FROM wfc.workers WHERE id = given.id FOR KEY SHARE) w`,
    ),
};

const addWorkers: Operation<WorkerRow> = {
  columns: [
    ['id', 'text', (worker) => worker.id],
    ['definitions', 'text', (worker) => worker.definitions],
  ],
  sql: (given) => `INSERT INTO wfc.workers SELECT id, definitions FROM ${given} ON CONFLICT DO NOTHING`,
};

const putMarks: Operation<readonly [string, string]> = {
  columns: [
    ['name', 'text', ([name]) => name],
    ['content', 'text', ([, content]) => content],
  ],
  sql: (given) => `INSERT INTO wfc.marks SELECT name, content FROM ${given}
    ON CONFLICT (name) DO UPDATE SET content = excluded.content`,
};

// In one order everywhere, so that workers that start at once cannot deadlock.
const addDefinitions: Operation<NewDefinition> = {
  columns: [
    ['fingerprint', 'text', (definition) => definition.fingerprint],
    ['workflow', 'text', (definition) => definition.workflow],
    ['version', 'bigint', (definition) => definition.version],
    ['content', 'text', (definition) => definition.content],
  ],
  sql: (given) => `INSERT INTO wfc.definitions SELECT fingerprint, workflow, version, ${statementTime}, content
    FROM ${given} ORDER BY fingerprint COLLATE "C" ON CONFLICT (fingerprint) DO NOTHING`,
};

const compare = (one: string, other: string): number => (one < other ? -1 : one > other ? 1 : 0);

/**
 * The checks and writes of one commit. There are few statements, however many instances it holds. New rows have their
 * keys. Every transaction takes its locks in this order: workers, instances by id, what belongs to those,
 * records, and then queues by name.
 */
export function writeStatements(changes: Changes): Statement[] {
  const { unchanged, removed, writes } = changes;
  const keyed = <Thing>(read: (write: InstanceWrite) => readonly Thing[]): Keyed<Thing>[] => {
    const things: Keyed<Thing>[] = [];
    for (const write of writes) for (const thing of read(write)) things.push([write.row.key, thing]);
    return things;
  };
  const updates = writes.filter((write): write is Update => write.before !== undefined);
  updates.sort((one, other) => compare(one.before.id, other.before.id));
  const updatedWhere = (test: (update: Update) => boolean): InstanceRow[] => updates.filter(test).map(({ row }) => row);
  // An update checks and locks its own row, which is in order only where no other row is relied on.
  const checked = [...unchanged, ...removed];
  if (checked.length > 0) for (const { before } of updates) checked.push(before);
  checked.sort((one, other) => compare(one.id, other.id));

  // One statement may write a row only once.
  const payloads = keyed((write) => (write.payloads.length > 1 ? [...new Map(write.payloads)] : write.payloads));
  const inserted = writes.filter((write) => !write.before).map(({ row }) => row);
  const renamed = updatedWhere(({ before, row }) => before.id !== row.id || before.parentId !== row.parentId);
  const history = keyed((write) => write.history);
  const messages = keyed((write) => write.inbox);
  const taken = keyed(({ takenMessages }) => (takenMessages ? [takenMessages] : []));
  const pages = keyed((write) => write.backlog ?? []);
  const eventIds = writes.flatMap((write) => write.eventIds.map((id) => [write.row.id, id] as const));
  const put = payloads.filter(([, [, content]]) => content !== null);
  const dropped = payloads.filter(([, [, content]]) => content === null);
  const removedTasks = keyed((write) => write.removedTasks);
  const withdrawnTasks = keyed((write) => write.withdrawnTasks ?? []);
  const uncommittedTasks = keyed((write) => write.uncommittedTasks ?? []);
  const redefined = keyed(({ taskDefinition }) => (taskDefinition === undefined ? [] : [taskDefinition]));
  const tasks = keyed((write) => write.tasks);
  const reports = keyed(({ removedReports }) => (typeof removedReports === 'object' ? removedReports : []));

  const fields = keyed(({ before, terms }) => (before && terms ? terms.map(([field]) => field) : []));

  const statements = new Statements()
    .add(checkWorkers, changes.workers.toSorted())
    .add(addWorkers, changes.register)
    .add(deleteWorkers, changes.dismiss.toSorted())
    .add(checkRows, checked)
    .add(updateRows, updates)
    .add(takeCalls, changes.takenCalls ?? [])
    .add(checkUnreserved, disturbedIds(changes))
    .add(putReports, changes.reports ?? [])
    .add(checkUncommitted, uncommittedTasks)
    .add(finishTasks, changes.finishedTasks)
    .add(releaseTasks, changes.releasedTasks)
    .add(deleteRows, removed)
    .add(deleteHistory, [...removed, ...updatedWhere((write) => write.clearHistory)])
    .add(deleteInbox, [...removed, ...updatedWhere((write) => write.clearInbox)])
    .add(deleteTasks, [...removed, ...updatedWhere((write) => write.clearTasks)])
    .add(takeMessages, taken)
    .add(deleteBacklog, removed)
    .add(deletePayloads, removed)
    .add(deleteEventIds, changes.clearEventIds)
    .add(deletePastResults, changes.clearPastResults)
    .add(renameRows, renamed)
    .add(insertRows, inserted)
    .add(addHistory, history)
    .add(addMessages, messages)
    .add(writePages, pages)
    .add(addEventIds, eventIds)
    .add(putPayloads, put)
    .add(dropPayloads, dropped)
    .add(removeTasks, removedTasks)
    .add(withdrawTasks, withdrawnTasks)
    .add(setTaskDefinitions, redefined)
    .add(addTasks, tasks)
    .add(deleteReports, [...removed, ...updatedWhere((write) => write.removedReports === 'all')])
    .add(removeReports, reports)
    .add(deleteTerms, removed)
    .add(clearFields, fields)
    .add(addTerms, keyed(termsOf))
    .add(expirePastResults, changes.pastResults)
    .add(addPastResults, changes.pastResults)
    .add(putMarks, [...new Map(changes.marks)])
    .add(addDefinitions, changes.definitions);
  if (changes.records) addRecordStatements(statements, changes.records);
  if (changes.blobs)
    statements.all.push(
      ...blobStatements(changes.blobs, changes.clearPastResults.length + changes.pastResults.length > 0),
    );
  return statements.add(addCounts, countChanges(changes)).all;
}
