import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { checkProject } from '../../compiler/check/index.js';
import { typeText } from '../../compiler/compat/write-model.js';
import { locate } from '../../compiler/diagnostics/index.js';
import { textsOf } from '../../compiler/model/sources.js';
import { parseProject } from '../../compiler/parse/index.js';
import { repository } from '../support/build.js';

/** A project in memory, by paths from its root, with this repository's packages installed. */
export function sourcesOf(project: Record<string, string>) {
  const consulted = new Set<string>();
  const definitions = Object.entries(project).filter(([path]) => path.startsWith('definitions/'));
  const read = (given: string) => {
    const path = join('definitions', given);
    consulted.add(path);
    const installed = join(repository, path);
    const isInstalled = path.startsWith('node_modules/') && existsSync(installed) && statSync(installed).isFile();
    return project[path] ?? (isInstalled ? readFileSync(installed, 'utf8') : undefined);
  };
  const files = new Map(definitions.map(([path, text]) => [path.slice('definitions/'.length), text]));
  return { root: 'definitions', files, read, consulted };
}

/** Declares each name as the type of that name in src/types.ts, unless the project has definitions of its own. */
export function readTypes(names: string[], project: Record<string, string>) {
  const yaml = `types:\n${names.map((name) => `  ${name}: { $typescript: ../src/types.ts#${name} }\n`).join('')}`;
  const sources = sourcesOf({ 'definitions/types.yaml': yaml, ...project });
  const checked = checkProject(parseProject(sources));
  const types = Object.fromEntries(
    checked.project.current.types.map(({ name, type }) => [
      name.value,
      type.kind === 'jsonSchema' ? type.schema : typeText(type),
    ]),
  );
  const diagnostics = locate(checked.problems, textsOf(sources));
  const said = diagnostics.map(({ code, message, help }) => `${code}: ${message}${help ? ` = ${help}` : ''}`);
  return { types, said, diagnostics, project: checked.project, consulted: sources.consulted };
}

/** Reads many types with one program, since each program costs a tenth of a second. */
export function readEach(types: string[], prelude: string) {
  const lines = types.map((type, index) => `export type T${index} = ${type};\n`);
  const read = readTypes(
    types.map((_, index) => `T${index}`),
    { 'src/types.ts': lines.join('') + prelude },
  );
  return types.map((_, index) => ({
    types: Object.fromEntries(
      Object.entries(read.types)
        .filter(([name]) => name.split('_')[0] === `T${index}`)
        .map(([name, type]) => JSON.parse(JSON.stringify([name, type]).replaceAll(`T${index}`, 'T'))),
    ),
    said: read.said
      .filter((_, at) => read.diagnostics[at].line === index + 2)
      .map((text) => text.replaceAll(`T${index}`, 'T')),
  }));
}
