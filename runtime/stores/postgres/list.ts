import type { ListFilter } from '../../client/engine.js';
import type { InstanceRow, ListPosition } from '../store.js';
import { texts } from './arrays.js';
import type { Database } from './database.js';
import type { Value } from './pipeline.js';
import { bytesBefore, type PackedRow, packedRow, unpackRow } from './rows.js';

/** Up to this many ids with a prefix are read and sorted. Of more, the newest are met soon enough in order of time. */
const fewIds = 5000;

const newestFirst = 'ORDER BY created_at DESC, key DESC';

export async function listRows(
  database: Database,
  filter: ListFilter,
  after: ListPosition | undefined,
  limit: number,
  mostBytes: number,
): Promise<InstanceRow[]> {
  const { workflow, status, version, idPrefix, parentId, createdAfter, createdBefore } = filter;
  // PostgreSQL refuses a NUL, which no name or id holds.
  if ([workflow, idPrefix, parentId].some((text) => text?.includes('\0'))) return [];

  const values: Value[] = [];
  const bind = (value: Value): string => `$${values.push(value)}`;
  const where = (...conditions: (string | false)[]): string =>
    `WHERE ${['true', ...conditions.filter(Boolean)].join(' AND ')}`;

  const ofGroup = [
    workflow !== undefined && `workflow = ${bind(workflow)}`,
    status !== undefined && `status = ANY (${bind(texts(status))}::text[])`,
    version !== undefined && `nullif(version, 0) = ${bind(version)}`,
  ];
  const ofRow = [
    after !== undefined && `(created_at, key) < (${bind(after.createdAt)}, ${bind(after.key)})`,
    createdAfter !== undefined && `created_at > ${bind(createdAfter)}`,
    createdBefore !== undefined && `created_at < ${bind(createdBefore)}`,
    !!idPrefix && `starts_with(id, ${bind(idPrefix)})`,
  ];
  const page = `${newestFirst} LIMIT ${bind(limit)}`;

  // `OFFSET 0` keeps the planner to the index that is meant.
  let candidates: string;
  if (parentId !== undefined) {
    const children = `SELECT * FROM wfc.instances ${where(`parent_id = ${bind(parentId)}`, ...ofRow)} ${newestFirst}`;
    candidates = `(${children} OFFSET 0) AS children ${where(...ofGroup)}`;
  } else if (idPrefix && (await areFew(database, idPrefix))) {
    candidates = `(${withPrefix(bind(idPrefix))} OFFSET 0) AS few ${where(...ofGroup, ...ofRow)}`;
  } else {
    // One index serves every other filter: the newest of each workflow, status and version are merged.
    candidates = `(SELECT workflow AS name, status AS state, version AS number FROM wfc.counts ${where(...ofGroup)}
        GROUP BY 1, 2, 3 HAVING sum(count) > 0) AS groups,
      LATERAL (SELECT key, created_at FROM wfc.instances
        ${where('workflow = name AND status = state AND coalesce(version, 0) = number', ...ofRow)} ${page}) AS newest`;
  }
  return rowsWithKeys(database, `SELECT key FROM ${candidates} ${page}`, values, mostBytes);
}

/** Newest first. `keys` is a statement, and `values` are its parameters. */
export async function rowsWithKeys(
  database: Database,
  keys: string,
  values: readonly Value[],
  mostBytes: number,
): Promise<InstanceRow[]> {
  const rows = `SELECT *, ${bytesBefore('details', newestFirst)} AS bytes FROM wfc.instances WHERE key = ANY (ARRAY(${keys}))`;
  const text = `SELECT ${packedRow} FROM (${rows}) AS i WHERE bytes < $${values.length + 1} ${newestFirst}`;
  return (await database.query<[PackedRow]>(text, [...values, mostBytes])).map(([row]) => unpackRow(row));
}

/** The upper bound is the prefix and then more of the last character than an id can hold. */
export function hasPrefix(prefix: string): string {
  return `id BETWEEN ${prefix}::text AND ${prefix}::text || repeat('\u{10ffff}', 256)`;
}

function withPrefix(prefix: string): string {
  return `SELECT * FROM wfc.instances WHERE ${hasPrefix(prefix)}`;
}

async function areFew(database: Database, prefix: string): Promise<boolean> {
  const text = `SELECT 1 FROM (${withPrefix('$1')}) AS found LIMIT 1 OFFSET ${fewIds}`;
  return (await database.query(text, [prefix])).length === 0;
}
