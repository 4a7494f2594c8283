import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { generate, repository } from '../support/build.js';
import type { Bug } from './bugs.js';
import { type Family, writePool } from './pool.js';
import type { Report } from './simulation.js';
import type { Violation } from './world.js';

export interface Pool {
  readonly definitions: Record<string, string>;
  readonly families: readonly Family[];
  /** The generated folder. */
  readonly directory: string;
}

export type Simulate = (seed: number, trace?: (line: string) => void) => Promise<Report>;

export async function compilePool(number: number): Promise<Pool> {
  const written = writePool(number);
  return { ...written, directory: (await generate(written.definitions)).directory };
}

/** Bundles the runtime's source, the pool and the simulation into a module of their own, with `bug` planted in it. */
export async function load({ definitions, directory, families }: Pool, bug?: Bug): Promise<Simulate> {
  const scratch = mkdtempSync(join(tmpdir(), 'wfc-simulation-'));
  const outfile = join(scratch, 'bundle.cjs');
  const contents = `
    export { program } from './program.ts';
    export { createClient } from './client.ts';
    export { simulate } from ${JSON.stringify(join(repository, 'test/simulation/simulation.ts'))};`;
  try {
    await build({
      stdin: { contents, resolveDir: directory },
      outfile,
      bundle: true,
      platform: 'node',
      target: 'node20',
      alias: { 'wfc/internal': join(repository, 'runtime/internal/index.ts') },
      define: { 'import.meta.url': '""' },
      plugins: bug ? [planting(bug)] : [],
    });
    const { simulate, program, createClient } = createRequire(import.meta.url)(outfile);
    return (seed, trace) => simulate({ program, createClient, definitions, families }, seed, trace);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

export function describeFailure(seed: number, { rule, message }: Violation): string {
  return `Seed ${seed} broke "${rule}". ${message}\nTo see it again: npm run simulate -- --first ${seed} --count 1 --trace`;
}

function planting({ file, right, wrong }: Bug): Plugin {
  const path = join(repository, file);
  const parts = readFileSync(path, 'utf8').split(right);
  if (parts.length !== 2) throw new Error(`${file} must hold this exactly once, for a bug to take its place: ${right}`);
  return {
    name: 'plant',
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, (loaded) =>
        loaded.path === path ? { contents: parts.join(wrong), loader: 'ts' } : undefined,
      );
    },
  };
}
