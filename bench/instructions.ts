/**
 * The instructions that a workflow costs in this checkout and in another built one. It leaves out time spent waiting
 * for the disk or a processor, but load still moves the count: use a quiet machine. It needs valgrind.
 *
 *   npm run bench:instructions -- PATH [--only rows,signals,stateful] [--shorten 1] [--keys]
 */

import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Command } from 'commander';
import { buildSync } from 'esbuild';
import { type WorkloadName, workloads } from './support/costs.js';
import { figure, printTable } from './support/measure.js';
import { parseCheckout, parseCount, someOf } from './support/options.js';
import { createProject, root } from './support/project.js';

/** Two lengths of run, whose difference leaves out the start and the warm-up. */
const lengths: [WorkloadName, number, number][] = [
  ['rows', 3000, 9000],
  ['signals', 5000, 15_000],
  ['stateful', 500, 1500],
];

const names = lengths.map(([name]) => name);
const command = new Command('npm run bench:instructions --')
  .argument('<path>', 'another built checkout of wfc', parseCheckout)
  .option('--only <names>', 'the workloads, with commas between', someOf(names), names)
  .option('--shorten <times>', 'divides the lengths of the runs, which leaves in more of the warm-up', parseCount, 1)
  .option('--keys', 'this checkout encrypts; with . as the path, that gives the cost of keys')
  .parse();
const { only, shorten, keys } = command.opts<{ only: WorkloadName[]; shorten: number; keys?: true }>();
const other: string = command.processedArgs[0];
const folder = mkdtempSync(join(tmpdir(), 'wfc-bench-'));
// Bundled, so that no loader of TypeScript is counted.
const script = join(root, '.wfc/count-process.mjs');

async function instructions(name: WorkloadName, project: string, count: number): Promise<number> {
  const counting = ['--tool=cachegrind', '--cache-sim=no', '--smc-check=all-non-file'];
  const node = [process.execPath, '--single-threaded', script, name, project, String(count)];
  const WFC_KEYS = keys && project.endsWith('own') ? randomBytes(32).toString('base64') : '';
  const args = [...counting, `--cachegrind-out-file=${project}/out`, ...node];
  const { stderr } = await promisify(execFile)('valgrind', args, { env: { ...process.env, WFC_KEYS } });
  return Number(/I\s+refs:\s+([\d,]+)/.exec(stderr)?.[1]?.replaceAll(',', ''));
}

try {
  const entryPoints = [join(root, 'bench/support/count-process.ts')];
  buildSync({ entryPoints, outfile: script, bundle: true, format: 'esm', platform: 'node', packages: 'external' });
  const projects = Object.entries({ other, own: root }).map(([side, checkout]) => {
    createProject(join(folder, side), checkout);
    return join(folder, side);
  });

  const rows: string[][] = [];
  for (const [name, ...counts] of lengths.filter(([name]) => only.includes(name))) {
    const [short, long] = counts.map((count) => Math.ceil(count / shorten));
    const each = async (project: string): Promise<number> =>
      ((await instructions(name, project, long)) - (await instructions(name, project, short))) / (long - short);
    const [theirs = 0, ours = 0] = await Promise.all(projects.map(each));
    rows.push([workloads[name].title, figure(theirs), figure(ours), (ours / theirs).toFixed(3)]);
  }
  printTable([['Instructions for a workflow', 'The other checkout', 'This one', 'This ÷ the other'], ...rows]);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
