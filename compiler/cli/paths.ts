import { relative, sep } from 'node:path';

/** How a file in `folder` refers to `target`, as in an import. */
export function relativeReference(folder: string, target: string): string {
  const path = relative(folder, target).replaceAll(sep, '/');
  return path.startsWith('../') ? path : `./${path}`;
}

/** An argument of a command that is printed for the user to copy. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
