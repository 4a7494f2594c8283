import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import type { Engine } from '../../runtime/client/engine.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
// Inside the package, so that `wfc` resolves to dist/ there.
const generated = join(root, '.wfc/bench/generated');
const compiled = join(root, '.wfc/bench/compiled');

/** Builds bench/definitions, and compiles the output to plain JavaScript as a service would. */
export function buildWorkloads(): void {
  const bin = join(root, 'dist/compiler/cli/main.js');
  execFileSync(process.execPath, [bin, 'build', '--definitions', join(root, 'bench/definitions'), '--out', generated]);
  const files = readdirSync(generated, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.ts'));
  buildSync({ entryPoints: files.map((path) => join(generated, path)), outdir: compiled, format: 'esm' });
}

export function loadGenerated(module: string) {
  return import(pathToFileURL(join(compiled, `${module}.js`)).href);
}

/** A started worker with its default options, and the generated client. */
export async function serve(engine: Engine, increment = async (input: number): Promise<number> => input + 1) {
  const [{ createClient }, { createWorker }] = await Promise.all([loadGenerated('client'), loadGenerated('worker')]);
  const worker = createWorker(engine, { increment });
  await worker.start();
  async function close(): Promise<void> {
    await worker.stop();
    await engine.close();
  }
  return { client: createClient(engine), close };
}
