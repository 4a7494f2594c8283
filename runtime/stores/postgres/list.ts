import type { ListFilter } from '../../client/engine.js';
import type { InstanceRow, ListPosition } from '../store.js';
import type { Database } from './database.js';
import { type PackedRow, packedRow, unpackRow } from './rows.js';

/** Up to this many ids with a prefix are read and sorted. Of more, the newest are met soon enough in order of time. */
const fewIds = 5000;

const newestFirst = 'ORDER BY created_at DESC, key DESC';

export async function listRows(
  database: Database,
  filter: ListFilter,
  after: ListPosition | undefined,
  limit: number,
): Promise<InstanceRow[]> {
  const { workflow, status, idPrefix, parentId, createdAfter, createdBefore } = filter;
  const values: unknown[] = [];
  const bind = (value: unknown): string => `$${values.push(value)}`;
  const where = (...conditions: (string | false)[]): string =>
    `WHERE ${['true', ...conditions.filter(Boolean)].join(' AND ')}`;

  const pattern = idPrefix && `${idPrefix.replace(/[\\%_]/g, '\\$&')}%`;
  const ofGroup = [
    workflow !== undefined && `workflow = ${bind(workflow)}`,
    status !== undefined && `status = ANY (${bind(status)})`,
  ];
  const ofRow = [
    after !== undefined && `(created_at, key) < (${bind(after.createdAt)}, ${bind(after.key)})`,
    createdAfter !== undefined && `created_at > ${bind(createdAfter)}`,
    createdBefore !== undefined && `created_at < ${bind(createdBefore)}`,
    parentId !== undefined && `parent_id = ${bind(parentId)}`,
    !!pattern && `id LIKE ${bind(pattern)}`,
  ];
  const page = `${newestFirst} LIMIT ${bind(limit)}`;

  // One index serves every filter: the newest of each workflow and status are merged.
  const candidates =
    parentId !== undefined || (pattern && (await areFew(database, pattern)))
      ? `wfc.instances ${where(...ofGroup, ...ofRow)}`
      : `(SELECT workflow AS name, status AS state FROM wfc.counts ${where(...ofGroup)}
          GROUP BY 1, 2 HAVING sum(count) > 0) AS groups,
        LATERAL (SELECT key, created_at FROM wfc.instances
          ${where('workflow = name AND status = state', ...ofRow)} ${page}) AS newest`;
  const rows = await database.query<[PackedRow]>(
    `SELECT ${packedRow} FROM wfc.instances i WHERE key = ANY (ARRAY(SELECT key FROM ${candidates} ${page})) ${newestFirst}`,
    values,
  );
  return rows.map(([row]) => unpackRow(row));
}

async function areFew(database: Database, pattern: string): Promise<boolean> {
  const text = `SELECT 1 FROM wfc.instances WHERE id LIKE $1 ORDER BY id LIMIT 1 OFFSET ${fewIds}`;
  return (await database.query(text, [pattern])).length === 0;
}
