import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BundleOptions, bundleWorkflowCode, DefaultLogger, type WorkflowBundle } from '@temporalio/worker';
import type { Program } from '../../workflow/program.js';
import type { Settings } from './wire.js';

const runtimeFolder = fileURLToPath(new URL('../..', import.meta.url));
const workflowRuntime = '@temporalio/workflow';

type WebpackConfig = Parameters<NonNullable<BundleOptions['webpackConfigHook']>>[0];

/** The program, the core and Temporal's own workflow runtime as one script. */
export async function bundleProgram(program: Program, settings: Settings): Promise<WorkflowBundle> {
  const file = fileOf(program);
  const folder = await mkdtemp(join(tmpdir(), 'wfc-bundle-'));
  const workflowsPath = join(folder, 'workflows.cjs');
  const entry = `
    const { program } = require('wfc-program');
    const { defineWorkflows } = require('wfc/engines/temporal/sandbox/workflows');
    module.exports = defineWorkflows(program, ${JSON.stringify(settings)});`;
  try {
    await writeFile(workflowsPath, entry);
    await linkWorkflowRuntime(folder);
    return await bundleWorkflowCode({
      workflowsPath,
      logger: new DefaultLogger('ERROR'),
      webpackConfigHook: (config) => configure(config, file, folder),
    });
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

/** The generated code may lie anywhere, and be TypeScript or whatever a service has compiled it to. */
function configure(config: WebpackConfig, program: string, folder: string): WebpackConfig {
  const { resolve = {}, module = {} } = config;
  const loader = fromWorker().resolve('swc-loader');
  // Temporal's own rule would rewrite classes for ES2017, and read the service's .swcrc.
  const options = { swcrc: false, jsc: { target: 'es2022', parser: { syntax: 'typescript' } } };
  // webpack takes the rest of a path after one of these for a query or a fragment.
  const escaped = (path: string): string => path.replace(/[?#]/g, '\0$&');
  return {
    ...config,
    resolve: {
      ...resolve,
      modules: [join(folder, 'node_modules'), ...(resolve.modules ?? [])],
      // `wfc` is the copy that this process has loaded, whatever lies near the generated code.
      alias: { ...resolve.alias, 'wfc-program$': escaped(program), wfc: escaped(runtimeFolder) },
      // The file that this process loaded may have an older build of itself beside it.
      ...(program.endsWith('.js') && { extensions: ['.js', '.ts'], extensionAlias: { '.js': ['.js', '.ts'] } }),
    },
    module: {
      ...module,
      // The sandbox takes one script, and cannot load what the client loads on first use.
      parser: { javascript: { dynamicImportMode: 'eager' } },
      rules: [
        { test: /\.[jt]s$/, type: 'javascript/auto', resolve: { fullySpecified: false } },
        { test: /\.ts$/, loader, options },
      ],
    },
  };
}

function fromWorker(): NodeJS.Require {
  return createRequire(createRequire(import.meta.url).resolve('@temporalio/worker'));
}

/**
 * Nothing is installed near the temporary folder, and the sandbox needs the worker's own copy. A webpack alias would
 * pass over the package's `exports`.
 */
async function linkWorkflowRuntime(folder: string): Promise<void> {
  const link = join(folder, 'node_modules', workflowRuntime);
  await mkdir(dirname(link), { recursive: true });
  await symlink(dirname(fromWorker().resolve(`${workflowRuntime}/package.json`)), link, 'junction');
}
