import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { onTestFinished, vi } from 'vitest';
import { sqlite } from 'wfc/sqlite';
import { build, textsOf } from '../support/build.js';
import { countWorkflow } from '../support/count.js';

const definitions = {
  'onboarding.yaml': textsOf('onboarding')['onboarding.yaml'].replace('sleep: 30d', 'sleep: 1s'),
  'count.yaml': countWorkflow,
  'work.yaml': `
workflow: Work
input: string
activities:
  work: { input: string }
steps:
  - { call: work, with: '\${ input }' }
`,
};

export const { directory, createClient } = await build(definitions);
const script = fileURLToPath(new URL('worker-process.mjs', import.meta.url));

export const until = (check) => vi.waitFor(check, { timeout: 100_000, interval: 20 });

/** A database, a client on it in this process, and workers in processes of their own. */
export function service() {
  const folder = mkdtempSync(`${directory}-service-`);
  const contents = "export * from './client.ts'; export * from './worker.ts';";
  const outfile = join(folder, 'generated.mjs');
  buildSync({ stdin: { contents, resolveDir: directory }, outfile, bundle: true, format: 'esm', packages: 'external' });
  const engine = sqlite(join(folder, 'wfc.db'));
  const processes = [];
  onTestFinished(async () => {
    await Promise.all(processes.map((worker) => worker.kill()));
    await engine.close();
    rmSync(folder, { recursive: true });
  });

  /** With `count`, it also starts that many of `Count`. `fileLimit` is in KiB. */
  function launch({ first = 0, count = 0, fileLimit = 'unlimited' } = {}) {
    const command = ['-c', `ulimit -f ${fileLimit}; exec "$@"`, '-', process.execPath, script, folder, first, count];
    const child = spawn('bash', command.map(String), { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    const exited = once(child, 'exit');
    const kill = (signal = 'SIGKILL') => {
      child.kill(signal);
      return exited;
    };
    processes.push({ kill });
    const hasRaised = (events) =>
      new Promise((resolve) => child.on('message', (sent) => sent >= events && resolve(sent)));
    return { hasRaised, exited, kill };
  }

  function log() {
    const text = existsSync(join(folder, 'log')) ? readFileSync(join(folder, 'log'), 'utf8') : '';
    return text
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  /** Gives the function that lets go. */
  function hold(name) {
    writeFileSync(join(folder, `hold-${name}`), '');
    return () => rmSync(join(folder, `hold-${name}`));
  }

  return { engine, client: createClient(engine), launch, log, hold };
}
