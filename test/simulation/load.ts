import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { generate, repository } from '../support/build.js';
import type { Bug } from './bugs.js';
import { type Family, writePool } from './pool.js';
import type { Options, Report } from './simulation.js';
import { withThresholds } from './thresholds.js';
import type { Violation } from './world.js';

export interface Pool {
  readonly definitions: Record<string, string>;
  readonly families: readonly Family[];
  /** The generated code, as one CommonJS module. */
  readonly code: string;
}

export type Simulate = (seed: number, options?: Options) => Promise<Report>;

export async function compilePool(number: number): Promise<Pool> {
  const written = writePool(number);
  const { directory } = await generate(written.definitions);
  const contents = "export { program } from './program.ts'; export { contracts } from './declarations.ts';";
  return { ...written, code: await bundle({ stdin: { contents, resolveDir: directory }, external: ['wfc/internal'] }) };
}

/** Loads a copy of the runtime's source, with `bug` planted in it and thresholds that a seed can lower. Any number of pools can then run on that copy. */
export async function loadRuntime(bug?: Bug): Promise<(pool: Pool) => Simulate> {
  const contents = `
    export * as internal from './runtime/internal/index.ts';
    export * as definition from './runtime/internal/definition.ts';
    export * as requests from './runtime/internal/requests.ts';
    export * as keys from './runtime/internal/keys.ts';
    export { simulate } from './test/simulation/simulation.ts';`;
  const plugins = [editing(bug)];
  const runtime = await bundle({ stdin: { contents, resolveDir: repository }, external: ['better-sqlite3'], plugins });
  const { simulate, ...entries } = evaluate(runtime, 'runtime-bundle', createRequire(import.meta.url));
  const internal = Object.assign({}, ...Object.values(entries));
  return ({ definitions, families, code }) => {
    const project = { definitions, families, ...evaluate(code, 'workflows', () => internal) };
    return (seed, options) => simulate(project, seed, options);
  };
}

export function describeFailure(seed: number, { rule, message }: Violation, { sqlite }: Options): string {
  const command = `npm run simulate -- --first ${seed} --count 1 --trace${sqlite ? ' --sqlite' : ''}`;
  return `Seed ${seed} broke "${rule}". ${message}\nTo see it again: ${command}`;
}

async function bundle(options: BuildOptions): Promise<string> {
  const define = { 'import.meta.url': '""' };
  const built = await build({ ...options, define, bundle: true, platform: 'node', target: 'node20', write: false });
  return built.outputFiles[0].text;
}

function evaluate(code: string, filename: string, require: (name: string) => unknown) {
  const module = { exports: {} };
  compileFunction(code, ['module', 'require'], { filename })(module, require);
  return module.exports;
}

function editing(bug: Bug | undefined): Plugin {
  const sources = new Map<string, string>();
  const edit = (file: string, right: string | RegExp, wrong: string): void => {
    const path = join(repository, file);
    const source = sources.get(path) ?? readFileSync(path, 'utf8');
    const times = typeof right === 'string' ? source.split(right).length - 1 : source.match(right)?.length;
    if (times !== 1) throw new Error(`${file} must hold this exactly once, for the simulation to change it: ${right}`);
    sources.set(path, source.replace(right, wrong));
  };
  if (bug) edit(bug.file, bug.right, bug.wrong);
  if (bug?.also) edit(bug.file, ...bug.also);
  // Or else the first seed to need such a module would take other steps than it does after another seed.
  edit('runtime/data/load-once.ts', '  return () => loaded', '  void load().then(keep);\n  return () => loaded');
  withThresholds(edit, join(repository, 'test/simulation/thresholds.ts'));
  return {
    name: 'edit',
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        sources.has(path) ? { contents: sources.get(path), loader: 'ts' } : undefined,
      );
    },
  };
}
