import { type ChildProcess, execFile, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chown, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from './free-port.js';

export interface PostgresServer {
  /** Of the database `postgres`, as its superuser. */
  readonly url: string;
  /** The URL of a new, empty database. */
  createDatabase(): Promise<string>;
  /** Ends the server as a crash would, waits `downFor` milliseconds, and starts it on the same port and files. */
  restart(downFor?: number): Promise<void>;
  stop(): Promise<void>;
}

const bin = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim() ?? '';
const isInstalled = bin !== '' && existsSync(join(bin, 'initdb'));

/** For `describe.skipIf`. In CI a missing server is a failure. */
export const skipPostgres = !isInstalled && !process.env.CI;

/** Starts a private server on loopback, in a temporary folder. But for `settings` (`name=value`), all is default. */
export async function startPostgres(settings: readonly string[] = []): Promise<PostgresServer> {
  if (!isInstalled) throw new Error("PostgreSQL's server was not found by `pg_config --bindir`. Install postgresql.");
  const folder = await mkdtemp(join(tmpdir(), 'wfc-postgres-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: idOfPostgres('-u'), gid: idOfPostgres('-g') } : undefined;
  if (user) await chown(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: 'C' } };
  const init = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'];
  await promisify(execFile)(join(bin, 'initdb'), init, options);

  const port = await freePort();
  const urlOf = (database: string): string => `postgres://postgres@127.0.0.1:${port}/${database}`;
  const url = urlOf('postgres');
  const flags = ['listen_addresses=127.0.0.1', `port=${port}`, 'unix_socket_directories=', ...settings];
  let server: ChildProcess;
  let exited: Promise<unknown>;
  let databases = 0;
  const kill = (): boolean => server.kill('SIGQUIT');

  async function start(): Promise<void> {
    const args = ['-D', folder, ...flags.flatMap((flag) => ['-c', flag])];
    server = spawn(join(bin, 'postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    exited = once(server, 'exit');
    let log = '';
    server.stderr?.on('data', (text) => {
      log = `${log}${text}`.slice(-4000);
    });
    const deadline = Date.now() + 120_000;
    while (!(await sql(url, 'SELECT 1').catch(() => false))) {
      if (server.exitCode !== null || Date.now() > deadline) {
        await stop();
        throw new Error(`PostgreSQL did not start:\n${log}`);
      }
      await sleep(50);
    }
  }

  async function stop(): Promise<void> {
    process.off('exit', kill);
    kill();
    await exited;
    await rm(folder, { recursive: true, force: true });
  }

  process.once('exit', kill);
  await start();
  return {
    url,
    stop,
    async createDatabase() {
      const name = `test_${++databases}`;
      await sql(url, `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async restart(downFor = 0) {
      kill();
      await exited;
      await sleep(downFor);
      await start();
    },
  };
}

/** Runs one query on a connection of its own. */
export async function sql<Row extends object = Record<string, unknown>>(
  url: string,
  text: string,
  values?: unknown[],
): Promise<Row[]> {
  const client = new pg.Client({ connectionString: url });
  client.on('error', () => {});
  try {
    await client.connect();
    return (await client.query<Row>(text, values)).rows;
  } finally {
    await client.end();
  }
}

function idOfPostgres(flag: string): number {
  return Number(execFileSync('id', [flag, 'postgres'], { encoding: 'utf8' }));
}
