import { print, printable, table } from '../terminal.js';

/** Columns are aligned a page at a time, so that a long listing starts at once and needs little memory. */
const rowsInPage = 500;

/** Prints a JSON array, one item to a line. */
export async function printJsonItems(items: AsyncIterable<unknown>): Promise<void> {
  let opening = '[';
  for await (const item of items) {
    process.stdout.write(`${opening}\n  ${printable(JSON.stringify(item))}`);
    opening = ',';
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
    }
    page.push(toRow(item));
    count++;
  }
  if (count > 0) print(table(page).join('\n'));
  return count;
}
