import { execFileSync, execSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import type { Engine } from 'wfc';
import activities from './activities.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));
// Inside the package, so that `wfc` resolves to dist/ there.
export const ownProject = join(root, '.wfc/bench');
export const definitions = join(root, 'bench/definitions');

export function commandOf(checkout: string): string {
  return join(checkout, 'dist/compiler/cli/main.js');
}

export function isBuilt(checkout: string): boolean {
  return existsSync(commandOf(checkout));
}

/** Makes the new folder `project` a service that depends on `checkout`, with the workloads built by its compiler. */
export function createProject(project: string, checkout: string): void {
  mkdirSync(join(project, 'node_modules'), { recursive: true });
  symlinkSync(checkout, join(project, 'node_modules/wfc'), 'junction');
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  buildWorkloads(project, checkout);
}

/** Builds bench/definitions, and compiles the output to plain JavaScript as a service would. */
export function buildWorkloads(project = ownProject, checkout = root, from = definitions): void {
  const generated = join(project, 'generated');
  const args = [commandOf(checkout), 'build', '--definitions', from, '--out', generated];
  execFileSync(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  const files = readdirSync(generated, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.ts'));
  const entryPoints = files.map((path) => join(generated, path));
  buildSync({ entryPoints, outdir: join(project, 'compiled'), format: 'esm' });
  writeFileSync(join(project, 'compiled/sqlite.js'), "export { sqlite } from 'wfc/sqlite';");
}

export function installPeers(): void {
  execSync('npm ci --prefer-offline --no-audit --no-fund', { cwd: join(root, 'bench/peers'), stdio: ['ignore', 2, 2] });
}

/** A generated module, or `sqlite` for the engine of the project's checkout. */
export function loadGenerated(module: string, project = ownProject) {
  return import(pathToFileURL(join(project, 'compiled', `${module}.js`)).href);
}

interface ServeOptions {
  readonly increment?: (input: number) => Promise<number>;
  readonly project?: string;
}

/** A started worker with its default options, and the generated client. */
export async function serve(engine: Engine, { increment = activities.increment, project }: ServeOptions = {}) {
  const { createClient } = await loadGenerated('client', project);
  const { createWorker } = await loadGenerated('worker', project);
  const worker = createWorker(engine, { ...activities, increment });
  await worker.start();
  async function close(): Promise<void> {
    await worker.stop();
    await engine.close();
  }
  return { client: createClient(engine), close };
}
