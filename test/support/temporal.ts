import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import { freePort } from './free-port.js';

export interface TemporalServer {
  /** `127.0.0.1:PORT`, with the namespace `default`. */
  readonly address: string;
  stop(): Promise<void>;
}

const isInstalled = (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, 'temporal')));

/** For `describe.skipIf`. In CI a missing server is a failure. */
export const skipTemporal = !isInstalled && !process.env.CI;

const settings = [
  'frontend.enableServerVersionCheck=false',
  // The default costs 50 ms for each activity.
  'history.transferProcessorMaxPollRPS=10000',
];

/** The server goes with the test's process, however that ends. */
const untilStdinCloses = 'exec 3<&0; (read -r _ <&3; kill -9 $$) 2>/dev/null & exec temporal "$@"';

/** Starts a private development server on loopback, which keeps its data in a temporary folder, with fsync on. */
export async function startTemporal(moreSettings: readonly string[] = []): Promise<TemporalServer> {
  if (!isInstalled) throw new Error('`temporal` is not on PATH. Install temporalio-cli from conda-forge.');
  const folder = await mkdtemp(join(tmpdir(), 'wfc-temporal-'));
  const port = await freePort();
  const server = spawn(
    'sh',
    [
      ...['-c', untilStdinCloses, 'sh'],
      ...['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', String(port), '--log-level', 'error'],
      ...['--db-filename', join(folder, 'temporal.db')],
      ...['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=FULL'],
      ...[...settings, ...moreSettings].flatMap((setting) => ['--dynamic-config-value', setting]),
    ],
    {
      env: { PATH: process.env.PATH, HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: '1' },
      stdio: ['pipe', 'ignore', 'pipe'],
    },
  );
  let errors = '';
  server.stderr.on('data', (text) => {
    errors = `${errors}${text}`.slice(-4000);
  });
  const exited = once(server, 'exit');

  async function stop(): Promise<void> {
    server.stdin.destroy();
    await exited;
    await rm(folder, { recursive: true, force: true });
  }

  const address = `127.0.0.1:${port}`;
  const deadline = Date.now() + 120_000;
  while (!(await isReady(address))) {
    if (server.exitCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error(`Temporal did not start:\n${errors}`);
    }
    await sleep(200);
  }
  return { address, stop };
}

async function isReady(address: string): Promise<boolean> {
  const connection = Connection.lazy({ address, interceptors: [] });
  try {
    const { workflowService } = connection;
    await connection.withDeadline(Date.now() + 2000, () =>
      workflowService.countWorkflowExecutions({ namespace: 'default' }),
    );
    return true;
  } catch {
    return false;
  } finally {
    await connection.close();
  }
}
