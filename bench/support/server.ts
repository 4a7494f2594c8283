import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { commandOf, root } from './project.js';

export const token = 'benchmark';

/** Runs `wfc serve` in the folder `cwd` for as long as `work` takes. */
export async function withServer<Result>(
  cwd: string,
  flags: readonly string[],
  work: (url: string) => Promise<Result>,
): Promise<Result> {
  const server = spawn(process.execPath, [commandOf(root), 'serve', '--port', '0', ...flags], {
    cwd,
    env: { ...process.env, WFC_TOKEN: token },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const closed = once(server, 'close');
  let log = '';
  server.stderr.on('data', (text) => {
    log = `${log}${text}`.slice(-4000);
  });
  try {
    for await (const url of createInterface(server.stdout)) return await work(url);
    await closed;
    throw new Error(`wfc serve did not start:\n${log}`);
  } finally {
    server.kill();
    await closed;
  }
}
