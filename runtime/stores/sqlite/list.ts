import type { ListFilter } from '../../client/engine.js';
import type { Status } from '../../data/status.js';
import type { InstanceRow, ListPosition } from '../store.js';
import type { Connection } from './connection.js';
import { rowByKey } from './instances.js';

/** Up to this many ids with a prefix are read and sorted. Of more, the newest are met soon enough in order of time. */
const fewIds = 5000;

/** Above every character that an id may hold, in the order of UTF-8 bytes. */
const afterEveryId = `CAST(? || x'ff' AS TEXT)`;

type Condition = readonly [sql: string, ...parameters: (string | number)[]];

export function* listRows(
  connection: Connection,
  filter: ListFilter,
  after: ListPosition | undefined,
  limit: number,
): Generator<InstanceRow> {
  const shared = sharedConditions(filter, after);
  const newest = (index: string, ...own: Condition[]): ListPosition[] => {
    const conditions = [...own, ...shared];
    const sql = `SELECT key, created_at AS createdAt FROM instances INDEXED BY ${index}
      WHERE ${conditions.map(([text]) => text).join(' AND ')} ORDER BY created_at DESC, key DESC LIMIT ?`;
    return connection.rows(sql, ...conditions.flatMap(([, ...parameters]) => parameters), limit);
  };

  const groups = connection
    .arrays<[string, Status, number]>('SELECT workflow, status, version FROM counts WHERE count > 0')
    .filter(
      ([workflow, status, version]) =>
        (filter.workflow ?? workflow) === workflow &&
        filter.status?.includes(status) !== false &&
        (filter.version === undefined || filter.version === (version || null)),
    );
  const narrowIndex = narrowIndexFor(connection, filter);
  const inAnyGroup: Condition = [
    `workflow || ' ' || status || ' ' || coalesce(version, 0) IN (SELECT value FROM json_each(?))`,
    JSON.stringify(groups.map((group) => group.join(' '))),
  ];
  // One index serves every filter: the newest of each workflow, status and version are merged.
  const positions = narrowIndex
    ? newest(narrowIndex, inAnyGroup)
    : groups.flatMap((group) =>
        newest('instances_listed', ['workflow = ? AND status = ? AND version IS nullif(?, 0)', ...group]),
      );

  for (const { key } of positions.sort((a, b) => b.createdAt - a.createdAt || b.key - a.key).slice(0, limit)) {
    const row = rowByKey(connection, key);
    if (row) yield row;
  }
}

function sharedConditions(filter: ListFilter, after: ListPosition | undefined): Condition[] {
  const { idPrefix, parentId, createdAfter, createdBefore = Number.POSITIVE_INFINITY } = filter;
  // One upper bound, since an index can use only one.
  const conditions: Condition[] = [
    ['created_at < ?', Math.min(createdBefore, (after?.createdAt ?? createdBefore) + 1)],
  ];
  if (after) conditions.push(['(created_at < ? OR key < ?)', after.createdAt, after.key]);
  if (createdAfter !== undefined) conditions.push(['created_at > ?', createdAfter]);
  if (parentId !== undefined) conditions.push(['parent_id = ?', parentId]);
  if (idPrefix) conditions.push([`id >= ? AND id < ${afterEveryId}`, idPrefix, idPrefix]);
  return conditions;
}

function narrowIndexFor(connection: Connection, { parentId, idPrefix }: ListFilter): string | undefined {
  if (parentId !== undefined) return 'instances_children';
  if (!idPrefix) return undefined;
  const sql = `SELECT 1 FROM instances WHERE id >= ? AND id < ${afterEveryId} LIMIT 1 OFFSET ${fewIds}`;
  return connection.value(sql, idPrefix, idPrefix) === undefined ? 'instances_by_id' : undefined;
}
