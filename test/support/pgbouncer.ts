import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { freePort } from './free-port.js';
import { sql } from './postgres.js';

const env = { PATH: `${process.env.PATH}:/usr/sbin` };
const version = /PgBouncer (\d+)\.(\d+)/.exec(spawnSync('pgbouncer', ['-V'], { env, encoding: 'utf8' }).stdout ?? '');

/** In CI a missing pooler is a failure. */
export const skipPgBouncer = !version && !process.env.CI;

/** Whether it has `max_prepared_statements`. */
export const canPrepare = Number(version?.[1]) * 100 + Number(version?.[2]) >= 121;

/** Starts a pooler on loopback, in front of the server of `url`, until the test ends. */
export async function startPgBouncer(url: string, settings: readonly string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'wfc-pgbouncer-'));
  chmodSync(folder, 0o755);
  const port = await freePort();
  const lines = [
    '[databases]',
    `* = host=127.0.0.1 port=${new URL(url).port} user=postgres`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    // It refuses to run as root.
    ...(process.getuid?.() === 0 ? ['user = nobody'] : []),
    ...settings,
  ];
  writeFileSync(join(folder, 'pgbouncer.ini'), `${lines.join('\n')}\n`);
  const pooler = spawn('pgbouncer', [join(folder, 'pgbouncer.ini')], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(pooler, 'close');
  let log = '';
  pooler.stderr.on('data', (text) => {
    log += text;
  });
  onTestFinished(async () => {
    pooler.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true });
  });
  const pooled = Object.assign(new URL(url), { port }).href;
  await vi.waitFor(() => sql(pooled, 'SELECT 1'), 60_000);
  return { url: pooled, log: () => log };
}
