import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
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
  const folder = await mkdtemp(join(tmpdir(), 'wfc-bundle-'));
  const workflowsPath = join(folder, 'workflows.js');
  const contents = `
    const { program } = require(${JSON.stringify(fileURLToPath(program.moduleUrl))});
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
      define: { 'import.meta.url': JSON.stringify(program.moduleUrl) },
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
