import type { ListFilter } from '../../client/engine.js';
import { pageBytes } from '../../data/batch.js';
import { totalBytes } from '../../stores/byte-limit.js';
import type { InstanceRow, ListPosition, Store } from '../../stores/store.js';

export type Lister = Pick<Store, 'list'>;

export interface RowPage {
  readonly rows: InstanceRow[];
  /** The last row, if the page was cut off there by its size. More may follow it. */
  readonly next: ListPosition | undefined;
}

/** Up to `limit` rows, and fewer where they are large: a row holds its instance's error. */
export async function readRows(
  store: Lister,
  filter: ListFilter,
  after: ListPosition | undefined,
  limit: number,
): Promise<RowPage> {
  const rows = await store.list(filter, after, limit, pageBytes);
  const isFull = rows.length === limit || totalBytes(rows.map(({ details }) => details)) >= pageBytes;
  return { rows, next: isFull ? rows.at(-1) : undefined };
}
