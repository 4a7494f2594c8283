import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Of a SQLite database that is closed, with the files beside it that bear its name. */
export function bytesOnDisk(path: string): number {
  const names = readdirSync(dirname(path)).filter((name) => name.startsWith(basename(path)));
  return names.reduce((sum, name) => sum + statSync(join(dirname(path), name)).size, 0);
}
