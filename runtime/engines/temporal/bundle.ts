import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { bundleWorkflowCode, DefaultLogger, type WorkflowBundle } from '@temporalio/worker';
import { build, type Plugin } from 'esbuild';
import type { Program } from '../../workflow/program.js';
import type { Settings } from './wire.js';

const runtimeFolder = fileURLToPath(new URL('../..', import.meta.url));
const workflowRuntime = '@temporalio/workflow';

/**
 * The program, the core and Temporal's own workflow runtime as one script. esbuild goes first, so that the generated
 * code may be TypeScript and may lie anywhere; Temporal's bundler then adds what its sandbox needs.
 */
export async function bundleProgram(program: Program, settings: Settings): Promise<WorkflowBundle> {
  const file = fileOf(program);
  const folder = await mkdtemp(join(tmpdir(), 'wfc-bundle-'));
  const workflowsPath = join(folder, 'workflows.js');
  const contents = `
    const { program } = require(${JSON.stringify(file)});
    const { defineWorkflows } = require('./engines/temporal/sandbox/workflows.js');
    module.exports = defineWorkflows(program, ${JSON.stringify(settings)});`;
  try {
    await build({
      stdin: { contents, resolveDir: runtimeFolder },
      outfile: workflowsPath,
      bundle: true,
      format: 'cjs',
      platform: 'neutral',
      mainFields: ['module', 'main'],
      target: 'es2023',
      define: { 'import.meta.url': JSON.stringify(pathToFileURL(file).href) },
      tsconfigRaw: {},
      banner: { js: '"use strict";' },
      logLevel: 'silent',
      external: [workflowRuntime],
      plugins: [runningCopy],
    });
    await linkWorkflowRuntime(folder);
    return await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function fileOf({ moduleUrl = '' }: Program): string {
  const file = moduleUrl.startsWith('file:') ? fileURLToPath(moduleUrl) : moduleUrl;
  if (/^program\.[cm]?[jt]s$/.test(basename(file))) return file;
  throw new Error(
    'A worker on Temporal reads the generated program from its own file, so it cannot run from a bundle. ' +
      'Compile the worker with tsc, or run it with tsx or "wfc serve".',
  );
}

/** `wfc` is the copy that this process has loaded, whatever lies near the generated code. */
const runningCopy: Plugin = {
  name: 'running-copy',
  setup(bundler): void {
    bundler.onResolve({ filter: /^wfc(\/internal)?$/ }, ({ path, kind }) =>
      bundler.resolve(`.${path.slice('wfc'.length)}/index.js`, { kind, resolveDir: runtimeFolder }),
    );
  },
};

/**
 * Nothing is installed near the temporary folder, and the sandbox needs the worker's own copy. A webpack alias would
 * pass over the package's `exports`.
 */
async function linkWorkflowRuntime(folder: string): Promise<void> {
  const worker = createRequire(import.meta.url).resolve('@temporalio/worker');
  const link = join(folder, 'node_modules', workflowRuntime);
  await mkdir(dirname(link), { recursive: true });
  await symlink(dirname(createRequire(worker).resolve(`${workflowRuntime}/package.json`)), link, 'junction');
}
