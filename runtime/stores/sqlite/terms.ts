/** Reads by terms. It is loaded on first use. */
import { takeBytes } from '../byte-limit.js';
import type { InstanceRow, ListPosition } from '../store.js';
import { type Asking, countByTerms, type Dialect, listByTerms } from '../term-query.js';
import type { TermFilter } from '../terms.js';
import type { Connection, Parameter } from './connection.js';
import { rowByKey } from './instances.js';

const dialect: Dialect = {
  table: (name, alias, index) => `${name} ${alias}${index ? ` INDEXED BY ${index}` : ''}`,
  joinRow: 'CROSS JOIN instances i NOT INDEXED ON i.key = t.instance',
  idPrefix: (prefix) => (bind) => `i.id >= ${bind(prefix)} AND i.id < CAST(${bind(prefix)} || x'ff' AS TEXT)`,
  version: (version) => (bind) => `i.version = ${bind(version)}`,
  notAmong: (keys) => (bind) => `i.key NOT IN (SELECT value FROM json_each(${bind(JSON.stringify(keys))}))`,
  stored: (value) => value,
};

export function listRows(
  connection: Connection,
  filter: TermFilter,
  after: ListPosition | undefined,
  limit: number,
  mostBytes = Number.MAX_SAFE_INTEGER,
): InstanceRow[] {
  return takeBytes(answer(connection, listByTerms(dialect, filter, after, limit, mostBytes)), detailsOf, mostBytes);
}

export function countRows(connection: Connection, filter: TermFilter): number {
  return answer(connection, countByTerms(dialect, filter));
}

function answer<Result>(connection: Connection, asking: Asking<Result>): Result {
  for (let step = asking.next([]); ; ) {
    if (step.done) return step.value;
    const { sql, mostBytes } = step.value;
    const values: Parameter[] = [];
    const text = sql((value) => {
      values.push(value);
      return '?';
    });
    // A bare parameter there would have the statement prepared again for each value.
    const found = connection.arrays<[number]>(text.replace('OFFSET ?', 'OFFSET +?'), ...values);
    step = asking.next(mostBytes === undefined ? found : takeBytes(rowsOf(connection, found), detailsOf, mostBytes));
  }
}

function* rowsOf(connection: Connection, keys: readonly [number][]): Generator<InstanceRow> {
  for (const [key] of keys) yield rowByKey(connection, key) as InstanceRow;
}

function detailsOf({ details }: InstanceRow): string {
  return details;
}
