import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, test, vi } from 'vitest';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { commit, creation, idsOf, insert, rowOf } from '../stores/changes.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';
import { type Fault, faultyLink } from './link.js';

const patiently = { timeout: 60_000, interval: 200 };
const script = fileURLToPath(new URL('lease-process.ts', import.meta.url));
const alive = async (store) => idsOf((await store.workers()).filter(({ isAlive }) => isAlive)).sort();
const register = (store, ...ids) => commit(store, { register: ids.map((id) => ({ id, definitions: '[]' })) });

// They mostly wait, and so run side by side.
vi.setConfig({ maxConcurrency: 20 });

describe.skipIf(skipPostgres)('the PostgreSQL store', () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres(['fsync=off']);
  });
  afterAll(() => server?.stop());

  async function setUp({ onTestFinished }, on = server) {
    const url = await on.createDatabase();
    const link = await faultyLink(url);
    const [store, observer] = [new PostgresStore(link.url), new PostgresStore(url)];
    onTestFinished(async () => {
      await Promise.all([store.close(), observer.close()]);
      link.close();
    });
    await insert(store, [rowOf('first')]);
    return { url, link, store, observer };
  }

  async function holder({ onTestFinished }, url, worker, command = ['--import', 'tsx', script]) {
    const child = spawn(process.execPath, [...command, url, worker], { stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    await once(child.stdout, 'data');
    return child;
  }

  describe.concurrent('through an outage', () => {
    test('goes on when its open connections go silent', async (context) => {
      const { link, store, observer } = await setUp(context);
      const onChange = vi.fn();
      store.watch(onChange);
      await Promise.all([store.count(), store.count(), store.count()]);
      link.silence();
      context.expect(await store.find('first')).toMatchObject({ id: 'first' });
      await insert(store, [rowOf('second')]);
      onChange.mockClear();
      await insert(observer, [rowOf('third', { readyAt: 1 })]);
      await vi.waitFor(() => context.expect(onChange).toHaveBeenCalled(), patiently);
    });

    test.for<Fault>(['swallows the answer', 'swallows the end of the commit'])(
      'commits once when the network %s',
      async (fault, context) => {
        const { link, store } = await setUp(context);
        link.plan(fault);
        const write = () => commit(store, { writes: [creation(rowOf('a'))] });
        if (fault !== 'swallows the answer')
          await context.expect(write()).rejects.toMatchObject({ failure: 'conflict' });
        await write();
        context.expect([link.unused(), await store.count()]).toMatchObject([0, [{ count: 2 }]]);
      },
    );

    test('fails its calls and closes when no connection answers, and recovers afterwards', async (context) => {
      const { link, store } = await setUp(context);
      const closed = new PostgresStore(link.url);
      await Promise.all([closed.lease('closed'), insert(closed, [rowOf('closed')])]);
      link.silence({ newOnesToo: true });
      const calls = [insert(store, [rowOf('a')]), store.lease('me'), ...[1, 2, 3, 4, 5].map(() => store.count())];
      const failures = Promise.all(calls.map((call) => call.catch(({ failure }) => failure)));
      await closed.close();
      context.expect(await failures).toEqual(Array(7).fill('unavailable'));
      link.silence();
      await vi.waitFor(() => store.count(), patiently);
      context.expect(await store.find('a')).toBeUndefined();
    });

    test('waits for a statement that honestly takes longer', async (context) => {
      const { url, store } = await setUp(context);
      const locked = sql(url, 'BEGIN; LOCK wfc.instances; SELECT pg_sleep(11); COMMIT');
      const sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
      await vi.waitFor(async () => context.expect(await sql(url, sleeping)).toHaveLength(1), patiently);
      const reads = Promise.all([1, 2, 3, 4, 5].map(() => store.find('first')));
      await insert(store, [rowOf('a')]);
      context.expect(idsOf(await reads)).toEqual(Array(5).fill('first'));
      await locked;
    });

    test('keeps a blocked worker that loses connections, and gives up one that is killed or frozen', async (context) => {
      const { url, link, observer } = await setUp(context);
      const [, killed, frozen] = await Promise.all([
        holder(context, link.url, 'blocked'),
        holder(context, url, 'killed'),
        holder(context, url, 'frozen'),
      ]);
      await register(observer, 'blocked', 'killed', 'frozen');
      link.cut();
      context.expect(await alive(observer)).toEqual(['blocked', 'frozen', 'killed']);

      killed.kill('SIGKILL');
      await once(killed, 'exit');
      const newcomer = new PostgresStore(url);
      context.onTestFinished(() => newcomer.close());
      await vi.waitFor(async () => context.expect(await alive(newcomer)).toEqual(['blocked', 'frozen']), patiently);

      link.silence();
      frozen.kill('SIGSTOP');
      for (let found = await alive(observer); found.length > 1; found = await alive(observer)) await sleep(200);
      await sleep(1000);
      context.expect(await alive(observer)).toEqual(['blocked']);
    });

    test('holds a lease from a bundle, where no thread can load pg', async (context) => {
      const { url, observer } = await setUp(context);
      const folder = mkdtempSync(join(tmpdir(), 'wfc-bundle-'));
      context.onTestFinished(() => rmSync(folder, { recursive: true }));
      const outfile = join(folder, 'main.mjs');
      await build({ entryPoints: [script], outfile, bundle: true, platform: 'node', format: 'esm' });
      const child = await holder(context, url, 'bundled', [outfile]);
      await register(observer, 'bundled');
      await sleep(11_000);
      context.expect(await alive(observer)).toEqual(['bundled']);
      child.kill('SIGKILL');
      await vi.waitFor(async () => context.expect(await alive(observer)).toEqual([]), patiently);
    });

    test('gives a worker time to come back after a restart, even if it has only just started itself', async (context) => {
      const own = await startPostgres(['fsync=off']);
      context.onTestFinished(own.stop);
      const { url, observer } = await setUp(context, own);
      const [slow, gone] = await Promise.all([holder(context, url, 'slow'), holder(context, url, 'gone')]);
      await register(observer, 'slow', 'gone');
      gone.kill('SIGKILL');
      slow.kill('SIGSTOP');
      await own.restart();

      const newcomer = new PostgresStore(url);
      context.onTestFinished(() => newcomer.close());
      for (let look = 0; look < 3; look++) {
        context.expect(await alive(newcomer)).toEqual(['gone', 'slow']);
        await sleep(700);
      }
      slow.kill('SIGCONT');
      await vi.waitFor(async () => context.expect(await alive(newcomer)).toEqual(['slow']), patiently);
    });
  });
});
