import { once } from 'node:events';
import { print, printable, table } from '../terminal.js';

/** Columns are aligned a page at a time, so that a long listing starts at once and needs little memory. */
const rowsInPage = 500;

/** Prints a JSON array, one item to a line. */
export async function printJsonItems(items: AsyncIterable<unknown>): Promise<void> {
  let opening = '[';
  for await (const item of items) {
    process.stdout.write(`${opening}\n  ${printable(JSON.stringify(item))}`);
    opening = ',';
    await drained();
  }
  print(opening === '[' ? '[]' : '\n]');
}

/** Prints a table, unless it has no rows, and gives their number. */
export async function printRows<Item>(
  items: AsyncIterable<Item>,
  heading: readonly string[],
  toRow: (item: Item) => readonly string[],
): Promise<number> {
  let page = [heading];
  let count = 0;
  for await (const item of items) {
    if (page.length === rowsInPage) {
      print(table(page).join('\n'));
      page = [];
      await drained();
    }
    // A copy, since a slice of a text keeps the whole text in memory.
    page.push(structuredClone(toRow(item)));
    count++;
  }
  if (count > 0) print(table(page).join('\n'));
  return count;
}

/** What a pipe's reader has not taken yet stays in this process. */
export async function drained(): Promise<void> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
}
