/** `wfc build` and `wfc release` in memory. */
import { posix } from 'node:path';
import { compileFunction } from 'node:vm';
import { transformSync } from 'esbuild';
import { stringify } from 'yaml';
import { freezeUnreleased } from '../../compiler/compat/index.js';
import { compile } from '../../compiler/compile.js';
import type { Diagnostic } from '../../compiler/diagnostics/index.js';
import type { Contract } from '../../runtime/data/declarations.js';
import * as definition from '../../runtime/internal/definition.js';
import * as internal from '../../runtime/internal/index.js';
import * as keys from '../../runtime/internal/keys.js';
import * as requests from '../../runtime/internal/requests.js';
import type { Program } from '../../runtime/workflow/program.js';
import type { Data, Definitions } from './definitions.js';

/** Texts by their paths under the definitions folder. */
export type Files = Readonly<Record<string, string>>;

export interface Build {
  readonly definitions: Definitions;
  /** The frozen files, with the edits that this build wrote into them. */
  readonly frozen: Files;
  readonly program: Program;
  readonly contracts: Record<string, Contract>;
  /** The frozen files after `wfc release`. */
  release(): Files;
}

export function toYaml(document: Data): string {
  return stringify(document, { aliasDuplicateObjects: false, lineWidth: 0 });
}

export function filesOf({ shared, workflows }: Definitions): Files {
  const documents = Object.entries({ shared, ...workflows });
  const write = (document: Data) => (document['x-as-json'] ? JSON.stringify(document, null, 1) : toYaml(document));
  return Object.fromEntries(documents.map(([name, document]) => [`${name}.yaml`, write(document)]));
}

export async function build(definitions: Definitions, released: Files): Promise<Build | { errors: Diagnostic[] }> {
  const texts = new Map(Object.entries({ ...filesOf(definitions), ...released }));
  const sources = { root: 'definitions', files: texts, read: (path: string) => texts.get(path) };
  const { diagnostics, project, files, refrozen = [] } = await compile(sources);
  if (!project || !files) return { errors: diagnostics.filter(({ severity }) => severity === 'error') };

  const load = loader(files);
  const { program } = load('program.ts');
  // The worker then calls a function in its place, so no request is ever made.
  for (const { activities } of program.workflows) for (const activity of activities) activity.http = undefined;
  const frozen = { ...released, ...Object.fromEntries(refrozen) };
  const release = () => ({
    ...frozen,
    ...Object.fromEntries(freezeUnreleased(project).map(({ path, text }) => [path, text])),
  });
  const contracts: Contract[] = load('declarations.ts').contracts;
  const byName = Object.fromEntries(contracts.map((contract) => [contract[0].name, contract]));
  return { definitions, frozen, program, contracts: byName, release };
}

/** By source text. Most edits leave most files as they were. */
const compiled = new Map<string, ReturnType<typeof compileFunction>>();
const mostCompiled = 500;

export function loader(files: ReadonlyMap<string, string>): (path: string) => Data {
  const modules = new Map<string, { exports: Data }>();
  return function load(path) {
    const known = modules.get(path);
    if (known) return known.exports;
    const module = { exports: {} };
    modules.set(path, module);
    const require = (name: string) =>
      name.startsWith('.')
        ? load(posix.join(posix.dirname(path), name).replace(/\.js$/, '.ts'))
        : { ...internal, ...definition, ...keys, ...requests };
    functionOf(String(files.get(path)))(module, require);
    return module.exports;
  };
}

function functionOf(source: string) {
  if (compiled.size > mostCompiled) compiled.clear();
  let found = compiled.get(source);
  if (!found) {
    const { code } = transformSync(source, { loader: 'ts', format: 'cjs', define: { 'import.meta.url': '""' } });
    found = compileFunction(`'use strict';${code}`, ['module', 'require']);
    compiled.set(source, found);
  }
  return found;
}
