import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Contract } from '../data/declarations.js';
import type { Program } from '../workflow/program.js';
import { loader } from './compiler.js';
import { Failure } from './failure.js';

/** The exports of some modules of the generated folder, together: `importGenerated(out, 'program', 'http')`. */
export async function importGenerated<Exports>(out: string, ...modules: string[]): Promise<Exports> {
  const files = modules.map((name) => resolve(fileOf(join(out, name))));
  return (await (await loader()).importGenerated(files)) as Exports;
}

export function hasGenerated(out: string, module: string): boolean {
  return findFile(join(out, module)) !== undefined;
}

/** A deployment may hold the folder as `tsc` compiled it. */
function findFile(stem: string): string | undefined {
  return [`${stem}.ts`, `${stem}.js`].find(existsSync);
}

function fileOf(stem: string): string {
  const file = findFile(stem);
  if (file) return file;
  throw new Failure(`${stem}.ts does not exist. Run "wfc build", or name the generated folder with --out.`);
}

export function loadProgram(out: string): Promise<{ program: Program; contracts: readonly Contract[] }> {
  return importGenerated(out, 'program', 'declarations');
}
