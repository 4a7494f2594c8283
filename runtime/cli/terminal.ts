import picocolors from 'picocolors';
import { oneLine, printable } from '../data/printable.js';

export { oneLine, printable };

type Colors = ReturnType<typeof picocolors.createColors>;

export function wantsColor(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && stream.hasColors();
}

/** Colours for text that goes to stdout, and for text that goes to stderr. Off a terminal they change nothing. */
export const outColors: Colors = picocolors.createColors(wantsColor(process.stdout));
export const errColors: Colors = picocolors.createColors(wantsColor(process.stderr));

/** A line of the result, on stdout. */
export function print(line = ''): void {
  process.stdout.write(`${line}\n`);
}

/** The result as JSON, on stdout. */
export function printJson(value: unknown): void {
  print(printable(JSON.stringify(value ?? null, null, 2)));
}

/** A line of anything but the result, on stderr. */
export function note(line = ''): void {
  process.stderr.write(`${line}\n`);
}

export function printError(message: string): void {
  note(`${errColors.red('error:')} ${printable(message)}`);
}

/** Rows in aligned columns, two spaces apart. Each cell is made safe. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(oneLine));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** "1 file", "2 files". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}
