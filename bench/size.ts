/**
 * What each package installs, and how much JavaScript a process loads from it.
 *
 *   npm run bench:size
 */
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { installedSize, loadedFiles, totalOf } from '../test/stacks/support/footprint.js';
import { figure, printTable } from './support/measure.js';
import { root } from './support/project.js';

const scratch = mkdtempSync(join(tmpdir(), 'wfc-size-'));
const run = (cwd: string, program: string, ...args: string[]): string =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();

/** With no scripts, so the driver has its sources and no binary. */
function install(name: string, tarball: string, ...flags: string[]): string {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  run(project, 'npm', 'install', '--silent', '--ignore-scripts', '--prefer-offline', ...flags, tarball);
  return project;
}

/** The functions are never called. */
const worker = `import { sqlite } from 'wfc/sqlite';
  import { createWorker } from './worker.js';
  const engine = sqlite(':memory:');
  const worker = createWorker(engine, new Proxy({}, { get: () => () => {} }));
  worker.start().then(() => worker.stop()).then(() => engine.close());`;
const client = `import { remote } from 'wfc/remote';
  import { createClient } from './client.js';
  createClient(remote('http://127.0.0.1:3500'));`;
const processes = [
  ['A worker on SQLite, for `bench/definitions/`', 'bench/definitions', worker],
  ['A worker on SQLite, for the workflows of `definitions/`', 'definitions', worker],
  ['A client through `remote()`, for `bench/definitions/`', 'bench/definitions', client],
] as const;

function loadedBytes(project: string, definitions: string, main: string, format: 'esm' | 'cjs'): number {
  const service = mkdtempSync(join(project, 'service-'));
  writeFileSync(join(service, 'package.json'), JSON.stringify({ type: format === 'esm' ? 'module' : 'commonjs' }));
  cpSync(join(root, definitions), join(service, 'definitions'), { recursive: true });
  run(service, process.execPath, join(root, 'dist/compiler/cli/main.js'), 'build', '--json');
  writeFileSync(join(service, 'generated/main.ts'), main);
  const files = readdirSync(join(service, 'generated'), { recursive: true, encoding: 'utf8' });
  const entryPoints = files.filter((path) => path.endsWith('.ts')).map((path) => join(service, 'generated', path));
  buildSync({ entryPoints, outdir: join(service, 'out'), format });
  return totalOf(loadedFiles(service, 'out/main.js'));
}

try {
  const runtime = run(root, process.execPath, '--import=tsx', 'scripts/pack-runtime.ts', scratch);
  const packed =
    run(root, 'npm', 'pack', '--silent', '--ignore-scripts', '--pack-destination', scratch).split('\n').at(-1) ?? '';
  const installs = {
    'The runtime, without the driver': install('bare', runtime, '--omit=optional'),
    'The runtime, with `better-sqlite3`': install('runtime', runtime),
    'The full package, with `better-sqlite3`': install('full', join(scratch, packed)),
  };
  const sizes = Object.entries(installs).map(([name, project]) => ({ name, ...installedSize(project) }));
  printTable([
    ['Install', 'Packages', 'On disk'],
    ...sizes.map(({ name, packages, bytes }) => [name, String(packages), `${figure(bytes / 1e6)} MB`]),
  ]);

  const projects = ['runtime', 'full'].map((name) => join(scratch, name));
  for (const project of projects) {
    symlinkSync(join(root, 'node_modules/better-sqlite3/build'), join(project, 'node_modules/better-sqlite3/build'));
  }
  printTable([
    ['JavaScript loaded by', 'Runtime, ESM', 'Runtime, CommonJS', 'Full, ESM', 'Full, CommonJS'],
    ...processes.map(([name, definitions, main]) => [
      name,
      ...projects.flatMap((project) =>
        (['esm', 'cjs'] as const).map(
          (format) => `${figure(loadedBytes(project, definitions, main, format) / 1e3)} kB`,
        ),
      ),
    ]),
  ]);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
