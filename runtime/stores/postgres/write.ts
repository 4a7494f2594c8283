import { countChanges } from '../count-changes.js';
import {
  type Changes,
  type InstanceRow,
  type InstanceWrite,
  type NewDefinition,
  type PastResult,
  type PayloadName,
  pastResultLifetime,
} from '../store.js';
import { type Column, Compound, type Operation } from './compound.js';
import type { Receipt } from './receipts.js';
import { clock, statementTime } from './schema.js';
import type { Statement } from './session.js';

const countShards = 32;

/** An equality that can only be an index look-up. With `=`, skewed statistics make the planner walk the whole table. */
function lookUp(column: string, value: string): string {
  return `${column} = ANY (ARRAY[${value}])`;
}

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
const everyColumn: readonly Column<InstanceRow>[] = [
  ...naming,
  ['workflow', 'text', (row) => row.workflow],
  ['created_at', 'bigint', (row) => row.createdAt],
  ...changing,
];
const everyName = everyColumn.map(([name]) => name).join(', ');

// In one order everywhere, so that two transactions that insert the same ids cannot deadlock.
const insertRows: Operation<InstanceRow> = {
  name: 'new',
  columns: everyColumn,
  sql: (given) => `INSERT INTO wfc.instances (${everyName}) SELECT ${everyName} FROM ${given} ORDER BY id COLLATE "C"`,
};

const updateRows: Operation<InstanceRow> = {
  name: 'row',
  columns: [keyColumn, ...changing],
  sql: (given) => `UPDATE wfc.instances i SET ${changing.map(([name]) => `${name} = given.${name}`).join(', ')}
    FROM ${given} WHERE ${lookUp('i.key', 'given.key')}`,
};

const renameRows: Operation<InstanceRow> = {
  name: 'name',
  columns: naming,
  sql: (given) => `UPDATE wfc.instances i SET id = given.id, parent_id = given.parent_id
    FROM ${given} WHERE ${lookUp('i.key', 'given.key')}`,
};

function deleteFrom(table: string, column = 'instance'): Operation<InstanceRow> {
  return {
    name: `no_${table.slice(0, 4)}`,
    columns: [keyColumn],
    sql: (given) => `DELETE FROM wfc.${table} t USING ${given} WHERE ${lookUp(`t.${column}`, 'given.key')}`,
  };
}

const deleteRows = deleteFrom('instances', 'key');
const deleteHistory = deleteFrom('history');
const deleteInbox = deleteFrom('inbox');
const deletePayloads = deleteFrom('payloads');

function deleteById(table: string, column = 'id'): Operation<string> {
  return {
    name: `no_${table.slice(0, 4)}`,
    columns: [['id', 'text', (id) => id]],
    sql: (given) => `DELETE FROM wfc.${table} t USING ${given} WHERE ${lookUp(`t.${column}`, 'given.id')}`,
  };
}

const deleteEventIds = deleteById('event_ids', 'instance_id');
const deletePastResults = deleteById('past_results');
const deleteWorkers = deleteById('workers');

/** An instance's key, and one thing that belongs to it. */
type Keyed<Thing> = readonly [key: number, thing: Thing];
type Payload = readonly [PayloadName, string | null];

const instance: Column<Keyed<unknown>> = ['instance', 'bigint', ([key]) => key];

const addHistory: Operation<Keyed<InstanceWrite['history'][number]>> = {
  name: 'log',
  columns: [
    instance,
    ['first_seq', 'bigint', ([, chunk]) => chunk.firstSeq],
    ['last_seq', 'bigint', ([, chunk]) => chunk.lastSeq],
    ['events', 'text', ([, chunk]) => chunk.events],
  ],
  sql: (given) => `INSERT INTO wfc.history SELECT instance, first_seq, last_seq, events FROM ${given}`,
};

const addMessages: Operation<Keyed<string>> = {
  name: 'msg',
  columns: [instance, ['message', 'text', ([, message]) => message]],
  sql: (given) => `INSERT INTO wfc.inbox (instance, message) SELECT instance, message FROM ${given} ORDER BY n`,
};

const addEventIds: Operation<readonly [id: string, eventId: string]> = {
  name: 'ids',
  columns: [
    ['instance_id', 'text', ([id]) => id],
    ['id', 'text', ([, eventId]) => eventId],
  ],
  sql: (given) => `INSERT INTO wfc.event_ids (instance_id, digest)
    SELECT instance_id, sha256(convert_to(id, 'UTF8')) FROM ${given}`,
};

const addPastResults: Operation<PastResult> = {
  name: 'past',
  columns: [
    ['id', 'text', (past) => past.id],
    ['first_run_id', 'text', (past) => past.firstRunId],
    ['content', 'text', (past) => past.result],
  ],
  sql: (given) => `INSERT INTO wfc.past_results SELECT id, first_run_id, ${statementTime}, content FROM ${given}
    ON CONFLICT DO NOTHING`,
};

const expirePastResults: Operation<PastResult> = {
  name: 'old',
  columns: [['id', 'text', (past) => past.id]],
  sql: (given) => `DELETE FROM wfc.past_results WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM wfc.past_results WHERE saved_at < ${statementTime} - ${pastResultLifetime}
    ORDER BY saved_at LIMIT (SELECT 2 * count(*) FROM ${given}) FOR UPDATE SKIP LOCKED))`,
};

const putPayloads: Operation<Keyed<Payload>> = {
  name: 'put',
  columns: [instance, ['name', 'text', ([, [name]]) => name], ['content', 'text', ([, [, content]]) => content]],
  sql: (given) => `INSERT INTO wfc.payloads SELECT instance, name, content FROM ${given}
    ON CONFLICT (instance, name) DO UPDATE SET content = excluded.content`,
};

const dropPayloads: Operation<Keyed<Payload>> = {
  name: 'drop',
  columns: [instance, ['name', 'text', ([, [name]]) => name]],
  sql: (given) => `DELETE FROM wfc.payloads p USING ${given}
    WHERE ${lookUp('p.instance', 'given.instance')} AND p.name = given.name`,
};

// Also in one order, and in a statement after the rows', so that nothing else is waited for while these are held.
const addCounts: Operation<ReturnType<typeof countChanges>[number]> = {
  name: 'count',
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

type Renewal = Changes['renew'][number];

function renewal(name: string, assignments: string): Operation<Renewal> {
  return {
    name,
    columns: [
      ['id', 'text', (worker) => worker.id],
      ['process', 'text', (worker) => worker.process],
      ['running', 'text', (worker) => worker.running ?? '[]'],
    ],
    sql: (given) => `INSERT INTO wfc.workers SELECT id, process, ${clock}, running FROM ${given}
      ON CONFLICT (id) DO UPDATE SET ${assignments}`,
  };
}

const renewWorkers = renewal('seen', 'seen_at = excluded.seen_at');
const renewWithRunning = renewal('runs', 'seen_at = excluded.seen_at, running = excluded.running');

const releaseRows: Operation<string> = {
  name: 'free',
  columns: [['id', 'text', (id) => id]],
  sql: (given) => `UPDATE wfc.instances i SET owner = NULL, ready_at = updated_at, revision = revision + 1
    FROM ${given} WHERE ${lookUp('i.owner', 'given.id')}`,
};

const putMarks: Operation<readonly [string, string]> = {
  name: 'mark',
  columns: [
    ['name', 'text', ([name]) => name],
    ['content', 'text', ([, content]) => content],
  ],
  sql: (given) => `INSERT INTO wfc.marks SELECT name, content FROM ${given}
    ON CONFLICT (name) DO UPDATE SET content = excluded.content`,
};

// In one order everywhere, so that workers that start at once cannot deadlock.
const addDefinitions: Operation<NewDefinition> = {
  name: 'def',
  columns: [
    ['fingerprint', 'text', (definition) => definition.fingerprint],
    ['workflow', 'text', (definition) => definition.workflow],
    ['version', 'bigint', (definition) => definition.version],
    ['content', 'text', (definition) => definition.content],
  ],
  sql: (given) => `INSERT INTO wfc.definitions SELECT fingerprint, workflow, version, ${statementTime}, content
    FROM ${given} ORDER BY fingerprint COLLATE "C" ON CONFLICT (fingerprint) DO NOTHING`,
};

/** The statements of one commit, in order. There are few, however many instances it holds. New rows have their keys. */
export function statementsFor(changes: Changes, receipt: Receipt): Statement[] {
  const { removed, writes, dismiss } = changes;
  const rowsWhere = (test: (write: InstanceWrite) => unknown): InstanceRow[] =>
    writes.filter(test).map(({ row }) => row);
  const keyed = <Thing>(read: (write: InstanceWrite) => readonly Thing[]): Keyed<Thing>[] => {
    const things: Keyed<Thing>[] = [];
    for (const write of writes) for (const thing of read(write)) things.push([write.row.key, thing]);
    return things;
  };
  // One statement may write a row only once.
  const payloads = keyed((write) => (write.payloads.length > 1 ? [...new Map(write.payloads)] : write.payloads));
  const renewals = new Map<string, Renewal>();
  for (const one of changes.renew)
    renewals.set(one.id, { ...one, running: one.running ?? renewals.get(one.id)?.running });
  const renewed = [...renewals.values()];
  const inserted = rowsWhere((write) => !write.before);
  const updated = rowsWhere((write) => write.before);
  const history = keyed((write) => write.history);
  const messages = keyed((write) => write.inbox);
  const renamed = rowsWhere(({ before, row }) => before && (before.id !== row.id || before.parentId !== row.parentId));
  const eventIds = writes.flatMap((write) => write.eventIds.map((id) => [write.row.id, id] as const));
  const put = payloads.filter(([, [, content]]) => content !== null);
  const dropped = payloads.filter(([, [, content]]) => content === null);
  const seen = renewed.filter((worker) => worker.running === undefined);
  const running = renewed.filter((worker) => worker.running !== undefined);

  return [
    new Compound()
      .add(deleteRows, removed)
      .add(deleteHistory, [...removed, ...rowsWhere((write) => write.before && write.clearHistory)])
      .add(deleteInbox, [...removed, ...rowsWhere((write) => write.before && write.clearInbox)])
      .add(deletePayloads, removed)
      .add(deleteEventIds, changes.clearEventIds)
      .add(deletePastResults, changes.clearPastResults),
    new Compound()
      .add(renameRows, renamed)
      .add(expirePastResults, changes.pastResults)
      .add(addPastResults, changes.pastResults),
    new Compound(receipt)
      .add(insertRows, inserted)
      .add(updateRows, updated)
      .add(addHistory, history)
      .add(addMessages, messages)
      .add(addEventIds, eventIds)
      .add(putPayloads, put)
      .add(dropPayloads, dropped),
    new Compound()
      .add(renewWorkers, seen)
      .add(renewWithRunning, running)
      .add(putMarks, [...new Map(changes.marks)])
      .add(addDefinitions, changes.definitions),
    new Compound().add(deleteWorkers, dismiss).add(releaseRows, dismiss),
    new Compound().add(addCounts, countChanges(changes)),
  ].flatMap((compound) => compound.statement() ?? []);
}
