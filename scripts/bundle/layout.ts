import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** Those of the runtime package, its driver aside. */
export const runtimeDependencies = { jiti: manifest.devDependencies.jiti, undici: manifest.dependencies.undici };

/** What one step of the build leaves for the next. No package holds it. */
export const intermediate = join(root, 'dist/intermediate');

const modulesIn = (folder: string): string[] =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith('.ts'))
    .map((name) => `${folder}/${name.slice(0, -'.ts'.length)}`);

/** What users and generated code import. Like every module here, each is its source's path with no extension. */
export const entryPoints = [...modulesIn('runtime'), ...modulesIn('runtime/internal')];

/** Temporal's bundler reads this one from the disk. */
export const sandboxEntry = 'runtime/engines/temporal/sandbox/workflows';

export type Format = 'esm' | 'cjs';

/** Where, in `dist/`, a file of the source has its counterpart. */
export function placeOf(path: string, format: Format): string {
  return format === 'cjs' ? path.replace(/^runtime\//, 'cjs/') : path;
}
