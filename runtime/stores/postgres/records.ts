import type { RecordChanges, RecordQuery, RecordRow } from '../records.js';
import { texts } from './arrays.js';
import type { Database } from './database.js';
import { type Column, expectAll, lookUp, type Operation, type Statements } from './operation.js';
import { hasCalls, type OutboxSigns } from './outbox/signs.js';

/** Pairs of lists share this many locks, so that a large commit cannot fill the server's table of locks. */
const lockCount = 2048;

const columns: readonly Column<RecordRow>[] = [
  ['id', 'text', (row) => row.id],
  ['revision', 'bigint', (row) => row.revision],
  ['list', 'text', (row) => row.list],
  ['rank', 'bigint', (row) => row.rank],
  ['owner', 'text', (row) => row.owner],
  ['expires_at', 'bigint', (row) => row.expiresAt],
  ['content', 'text', (row) => row.content],
];
const names = columns.map(([name]) => name).join(', ');
const select = `SELECT ${names} FROM wfc.records WHERE`;

const forEachText = (inner: string): string =>
  `SELECT found.* FROM unnest($1::text[]) AS given (text), LATERAL (${select} ${inner}) AS found`;

/** It ends with a row of nulls if the outbox has calls, which may have to come before what is done with the lists. */
const readLists = `${forEachText('list = given.text ORDER BY rank, position LIMIT $2')}
  UNION ALL SELECT ${columns.map(() => 'NULL').join(', ')} WHERE ${hasCalls}`;

export async function readRecords(database: Database, outbox: OutboxSigns, query: RecordQuery): Promise<RecordRow[]> {
  type Row = [string, number, string | null, number, string | null, number | null, string];
  const find = (): Promise<Row[]> => {
    if ('ids' in query) return database.query(forEachText('id = given.text OFFSET 0'), [texts(query.ids)]);
    if ('owner' in query) return database.query(`${select} owner = $1`, [query.owner]);
    if ('expiredBy' in query) {
      return database.query(`${select} expires_at <= $1 ORDER BY expires_at LIMIT $2`, [query.expiredBy, query.limit]);
    }
    return database.query(readLists, [texts(query.lists), query.limit]);
  };
  const found = await find();
  const rows = found.filter(([id]) => id !== null);
  outbox.notice(rows.length < found.length);
  return rows.map(([id, revision, list, rank, owner, expiresAt, content]) => ({
    id,
    revision,
    list,
    rank,
    owner,
    expiresAt,
    content,
  }));
}

const clear: Operation<string> = {
  columns: [['owner', 'text', (owner) => owner]],
  sql: (given) => `DELETE FROM wfc.records r USING ${given} WHERE ${lookUp('r.owner', 'given.owner')}`,
};

const remove: Operation<RecordRow> = {
  columns: columns.slice(0, 2),
  sql: (given, count) =>
    expectAll(
      'A record',
      count,
      `DELETE FROM wfc.records r USING ${given}
       WHERE ${lookUp('r.id', 'given.id')} AND r.revision = given.revision RETURNING 1`,
    ),
};

const change: Operation<RecordRow> = {
  columns,
  sql: (given, count) =>
    expectAll(
      'A record',
      count,
      `UPDATE wfc.records r SET ${columns
        .slice(1)
        .map(([name]) => `${name} = given.${name}`)
        .join(', ')}
       FROM ${given} WHERE ${lookUp('r.id', 'given.id')} AND r.revision = given.revision - 1 RETURNING 1`,
    ),
};

const add: Operation<RecordRow> = {
  columns: [...columns, ['n', 'bigint', (_, index) => index]],
  sql: (given, count) =>
    expectAll(
      'A record',
      count,
      `INSERT INTO wfc.records (${names}) SELECT ${names} FROM ${given} ORDER BY n ON CONFLICT DO NOTHING RETURNING 1`,
    ),
};

type Pair = RecordChanges['exclusive'][number];

const pairColumns: readonly Column<Pair>[] = [
  ['one', 'text', ([one]) => one],
  ['other', 'text', ([, other]) => other],
];

const lockLists: Operation<Pair> = {
  columns: pairColumns.slice(0, 1),
  sql: (given) => `SELECT count(pg_advisory_xact_lock('wfc.records'::regclass::oid::int, lock))
    FROM (SELECT DISTINCT hashtext(one) & ${lockCount - 1} AS lock FROM ${given} ORDER BY 1) AS locks`,
};

const hasAny = (list: string): string =>
  `(SELECT true FROM wfc.records WHERE list = given.${list} ORDER BY rank, position LIMIT 1)`;

// A statement of its own, so that it sees what the last holder of the lock committed.
const checkLists: Operation<Pair> = {
  columns: pairColumns,
  sql: (given) => `SELECT wfc.conflict('A list') FROM ${given} WHERE ${hasAny('one')} AND ${hasAny('other')}`,
};

export function addRecordStatements(statements: Statements, changes: RecordChanges): void {
  statements
    .add(lockLists, changes.exclusive)
    .add(clear, changes.cleared)
    .add(remove, changes.removed)
    .add(change, changes.changed)
    .add(add, changes.added)
    .add(checkLists, changes.exclusive);
}
