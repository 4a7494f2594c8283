import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Contract } from '../data/declarations.js';
import type { Program } from '../workflow/program.js';
import { Failure } from './failure.js';
import { importTypeScript } from './load-module.js';

/** The exports of some modules of the generated folder, together: `importGenerated(out, 'program', 'http')`. */
export function importGenerated<Exports>(out: string, ...modules: string[]): Promise<Exports> {
  const missing = modules.map((name) => join(out, `${name}.ts`)).find((path) => !existsSync(path));
  if (missing) throw new Failure(`${missing} does not exist. Run "wfc build".`);
  const contents = modules.map((name) => `export * from './${name}.ts';`).join('\n');
  return importTypeScript({ stdin: { contents, resolveDir: resolve(out) }, tsconfigRaw: {} });
}

export function loadProgram(out: string): Promise<{ program: Program; contracts: readonly Contract[] }> {
  return importGenerated(out, 'program', 'declarations');
}
