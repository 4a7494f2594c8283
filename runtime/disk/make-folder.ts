import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

/**
 * Makes a folder with its missing parents, and gives the outermost that it made. Node's own `recursive` never returns
 * where a parent exists but takes no entries, as /proc or a deleted working folder.
 */
export function makeFolder(path: string): string | undefined {
  if (isFolder(path) || path === dirname(path)) return undefined;
  const outermost = makeFolder(dirname(path));
  try {
    mkdirSync(path);
  } catch (error) {
    // Another process may have made it meanwhile.
    if (!isFolder(path)) throw error;
    return outermost;
  }
  return outermost ?? path;
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
