import { readdirSync, readFileSync } from 'node:fs';
import { checkProject } from '../../compiler/check/index.js';
import { compile } from '../../compiler/compile.js';
import { locate } from '../../compiler/diagnostics/index.js';
import { textsOf } from '../../compiler/model/sources.js';
import { parseProject } from '../../compiler/parse/index.js';
import { sourcesOf } from '../support/build.js';

export type Files = Record<string, string>;

export const compileFiles = (files: Files) => compile(sourcesOf(files));

/** The passes that need no types, which take a thousandth of the time. */
export function checkFiles(files: Files) {
  const sources = sourcesOf(files);
  const { project, problems } = checkProject(parseProject(sources));
  return { project, diagnostics: locate(problems, textsOf(sources)) };
}

export function filesIn(folder: URL): Files {
  return Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(new URL(name, folder), 'utf8')]));
}

/** The definitions of each project under cases/run, without its scenarios. */
export function soundProjects(): { name: string; text: string }[] {
  const folder = new URL('../cases/run/', import.meta.url);
  return readdirSync(folder).map((name) => ({
    name,
    text: readFileSync(new URL(`${name}/${name}.yaml`, folder), 'utf8'),
  }));
}

/** A model without its positions. */
export function meaningOf(model: unknown): unknown {
  return JSON.parse(JSON.stringify(model, (key, value) => (key === 'span' || key === 'offsets' ? undefined : value)));
}
