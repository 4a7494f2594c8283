/** Reads by terms. It is loaded on first use. */
import { takeBytes } from '../byte-limit.js';
import type { InstanceRow, ListPosition } from '../store.js';
import { type Asking, countByTerms, type Dialect, listByTerms } from '../term-query.js';
import type { TermFilter } from '../terms.js';
import type { Database } from './database.js';
import { hasPrefix, rowsWithKeys } from './list.js';
import type { Value } from './pipeline.js';
import { storedValue } from './term-writes.js';

const dialect: Dialect = {
  table: (name, alias) => `wfc.${name} ${alias}`,
  joinRow: ', LATERAL (SELECT * FROM wfc.instances WHERE key = t.instance OFFSET 0) i',
  idPrefix: (prefix) => (bind) => hasPrefix(bind(prefix)),
  version: (version) => (bind) => `coalesce(i.version, 0) = ${bind(version)}`,
  notAmong: (keys) => (bind) => `i.key NOT IN (SELECT unnest(${bind(`{${keys}}`)}::bigint[]))`,
  stored: storedValue,
};

export async function listRows(
  database: Database,
  filter: TermFilter,
  after: ListPosition | undefined,
  limit: number,
  mostBytes: number,
): Promise<InstanceRow[]> {
  if (holdsNul(filter)) return [];
  const rows = await answer(database, listByTerms(dialect, filter, after, limit, mostBytes));
  return takeBytes(rows, ({ details }) => details, mostBytes);
}

export async function countRows(database: Database, filter: TermFilter): Promise<number> {
  return holdsNul(filter) ? 0 : answer(database, countByTerms(dialect, filter));
}

async function answer<Result>(database: Database, asking: Asking<Result>): Promise<Result> {
  for (let step = asking.next([]); ; ) {
    if (step.done) return step.value;
    const { sql, mostBytes } = step.value;
    const values: Value[] = [];
    const text = sql((value) => `$${values.push(value)}::${typeof value === 'number' ? 'bigint' : 'text'}`);
    step = asking.next(
      await (mostBytes === undefined ? database.query(text, values) : rowsWithKeys(database, text, values, mostBytes)),
    );
  }
}

/** PostgreSQL refuses a NUL, which no name or id holds. */
function holdsNul({ workflow, idPrefix, parentId }: TermFilter): boolean {
  return [workflow, idPrefix, parentId].some((text) => text?.includes('\0'));
}
