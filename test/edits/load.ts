import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { build, type Plugin } from 'esbuild';
import type { Change } from './faults.js';
import type { Report, runSeed } from './property.js';

const repository = fileURLToPath(new URL('../..', import.meta.url));

/** Loads a copy of the compiler, the runtime and the property, with `changes` made to their source. */
export async function loadProperty(changes: readonly Change[] = []): Promise<typeof runSeed> {
  const { outputFiles } = await build({
    entryPoints: [join(repository, 'test/edits/property.ts')],
    plugins: [plugin(changedFiles(changes))],
    packages: 'external',
    bundle: true,
    platform: 'node',
    target: 'node20',
    write: false,
  });
  const module = { exports: {} as { runSeed: typeof runSeed } };
  const code = `'use strict';${outputFiles[0].text}`;
  compileFunction(code, ['module', 'require'], { filename: 'property' })(module, createRequire(import.meta.url));
  return module.exports.runSeed;
}

export function describeFailure(
  seed: number,
  { rule, message }: NonNullable<Report['violation']>,
  edit?: string,
): string {
  const command = `npm run fuzz:edits -- --first ${seed} --count 1 --trace${edit ? ` --edit '${edit}'` : ''}`;
  return `Seed ${seed} broke "${rule}". ${message}\nTo see it again: ${command}`;
}

function changedFiles(changes: readonly Change[]): Map<string, string> {
  const texts = new Map<string, string>();
  for (const { file, right, wrong } of changes) {
    const path = join(repository, file);
    const parts = (texts.get(path) ?? readFileSync(path, 'utf8')).split(right);
    if (parts.length !== 2) throw new Error(`${file} must hold this exactly once, for a fault to replace it: ${right}`);
    texts.set(path, parts.join(wrong));
  }
  return texts;
}

function plugin(changed: ReadonlyMap<string, string>): Plugin {
  return {
    name: 'changes',
    setup(bundler) {
      bundler.onResolve({ filter: /\/typecheck\.js$/ }, ({ importer }) =>
        importer === join(repository, 'compiler/compile.ts')
          ? { path: join(repository, 'test/edits/optional-typecheck.ts') }
          : undefined,
      );
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const text = changed.get(path) ?? readFileSync(path, 'utf8');
        // The compiler finds its templates and the runtime's types from where its own files are.
        const url = JSON.stringify(pathToFileURL(path).href);
        return { contents: text.replace(/(?<=, |\()import\.meta\.url(?=\))/g, () => url), loader: 'ts' };
      });
    },
  };
}
