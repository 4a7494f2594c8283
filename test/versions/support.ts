import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { checkVersions, freezeUnreleased } from '../../compiler/compat/index.js';
import { locate } from '../../compiler/diagnostics/index.js';
import { textsOf } from '../../compiler/model/sources.js';
import { parseProject } from '../../compiler/parse/index.js';

export type Files = Record<string, string>;

export const cases = fileURLToPath(new URL('../cases', import.meta.url));

export function readFolder(folder: string): Files {
  return Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

export function sourcesOf(files: Files) {
  const yaml = Object.entries(files).filter(([path]) => /\.ya?ml$/.test(path));
  return { root: 'definitions', files: new Map(yaml), read: (path: string) => files[path] };
}

export function parse(files: Files) {
  const sources = sourcesOf(files);
  const { project, problems } = parseProject(sources);
  expect(locate(problems, textsOf(sources)).filter(({ severity }) => severity === 'error')).toEqual([]);
  return project;
}

/** The files that `wfc release` would add. */
export function release(files: Files): Files {
  return Object.fromEntries(freezeUnreleased(parse(files)).map(({ path, text }) => [path, text]));
}

/** Only the comparison, without the type checker, which is too slow for hundreds of edits. */
export function compare(files: Files) {
  const { problems, refrozen } = checkVersions(parse(files), 'definitions');
  return { diagnostics: locate(problems, textsOf(sourcesOf(files))), refrozen: Object.fromEntries(refrozen) };
}

/** Makes each replacement, whose text must stand exactly once. */
export function edit(text: string, ...replacements: string[]): string {
  const [from, to = '', ...rest] = replacements;
  if (from === undefined) return text;
  expect(text.split(from), `"${from}" must stand once`).toHaveLength(2);
  return edit(
    text.replace(from, () => to),
    ...rest,
  );
}
