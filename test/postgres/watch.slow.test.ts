import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { remote } from 'wfc/remote';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { until } from '../client/project.js';
import { built, hostThatOnlyListens, watchSuite, working } from '../client/watch-suite.js';
import { reader, watchedProject } from '../client/watched-project.js';
import { serve } from '../http/onboarding.js';
import { launchWfc, temporaryProject } from '../support/cli.js';
import { type PostgresServer, skipPostgres, startPostgres } from '../support/postgres.js';

describe.skipIf(skipPostgres)('watch()', () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres(['fsync=off']);
  });
  afterAll(() => server?.stop());

  describe('from another connection to PostgreSQL', () =>
    watchSuite(async () => {
      const url = await server.createDatabase();
      return () => new PostgresStore(url);
    }));

  test('a worker tells of each step only while somebody watches', async () => {
    const url = await server.createDatabase();
    const listener = new pg.Client(url);
    await listener.connect();
    onTestFinished(() => listener.end());
    const kinds = new Set();
    listener.on('notification', ({ payload }) => kinds.add(payload[0]));
    await listener.query('LISTEN wfc');
    const { client } = await working(new PostgresStore(url));
    await expect.poll(() => kinds.size).toBeGreaterThan(0);
    const run = await client.Count.start(1);
    for (const _ of [1, 2, 3]) await run.raise('Add', 1);
    await until(run, { state: { total: 3 } });
    expect(kinds).not.toContain('~');

    const views = reader(
      built
        .createClient(hostThatOnlyListens(new PostgresStore(url)))
        .Count.get(run.id)
        .watch(),
    );
    await views.next();
    await run.raise('Add', 1);
    await views.until(({ state }) => state.total === 4);
    await expect.poll(() => kinds).toContain('~');
  });

  const cwd = temporaryProject({
    'definitions/all.yaml': watchedProject,
    'definitions/activities.ts': 'export default { copy() {} };',
  });

  test.each(['SQLite', 'PostgreSQL'])(
    'follows a server in another process through its restarts, on %s',
    async (name) => {
      const db = name === 'SQLite' ? `${cwd}/wfc.db` : await server.createDatabase();
      let running = await serve(cwd, ['--port', '0', '--db', db]);
      const engine = remote(running.url);
      onTestFinished(() => engine.close());
      const run = await built.createClient(engine).Count.start(1, { id: 'a' });
      const direct = hostThatOnlyListens(name === 'SQLite' ? new SqliteStore(db) : new PostgresStore(db));
      const readers = [run, built.createClient(direct).Count.get('a')].map((handle) => reader(handle.watch()));
      const commands = [
        launchWfc(['describe', 'a', '--watch', '--json', '--url', running.url], { cwd }),
        launchWfc(['describe', 'a', '--watch', '--db', db], { cwd }),
      ];
      let total = 0;
      const addOne = async () => {
        await run.raise('Add', 1, { eventId: `${++total}` });
        await Promise.all(readers.map((views) => views.until(({ state }) => state?.total === total)));
        await Promise.all(commands.map(({ printed }) => printed(new RegExp(`"total":${total}`))));
      };
      await addOne();
      for (const signal of ['SIGTERM', 'SIGKILL']) {
        await running.stop(signal);
        running = await serve(cwd, ['--port', running.port, '--db', db]);
        await addOne();
      }
      await run.raise('Go');
      for (const views of readers) expect((await views.until(({ status }) => status === 'Completed')).output).toBe(3);
      const [json, text] = await Promise.all(commands.map(({ finished }) => finished));
      const { input, ...last } = await run.describe();
      expect([json.code, JSON.parse(json.stdout.trim().split('\n').at(-1))]).toEqual([0, last]);
      expect(text).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/waiting for event Go.*Completed.*output 3\n$/s),
      });
      await running.stop();
    },
  );
});
