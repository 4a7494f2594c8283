import { sizeOf } from './json.js';

/** The JSON of the items in one page of a history, of a list or of unread events. */
export const pageBytes = 1024 * 1024;

/** The items at the front that fit in `mostBytes` of JSON, or else the first alone. */
export function firstBatch<Item>(items: readonly Item[], mostBytes: number): Item[] {
  let bytes = 0;
  return items.filter((item, index) => {
    if (bytes <= mostBytes) bytes += sizeOf(item);
    return index === 0 || bytes <= mostBytes;
  });
}
