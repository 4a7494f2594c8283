import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { postgres } from '../../runtime/postgres.js';
import { clientOf, FanOut, heldActivity, Once, recordingLogger, startWorker, Waiter } from '../host/support.js';
import { closing, healthOf, idsIn } from '../stores/support.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';
import { faultyLink } from './link.js';

describe.skipIf(skipPostgres)('on PostgreSQL', () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres(['fsync=off', 'synchronous_commit=remote_apply']);
  });
  afterAll(() => server?.stop());

  const nameOf = (url) => new URL(url).pathname.slice(1);
  const setFor = {
    server: (url) => url,
    database: (url, level) =>
      sql(url, `ALTER DATABASE ${nameOf(url)} SET synchronous_commit = ${level}`).then(() => url),
    async role(url, level) {
      await sql(url, `ALTER DATABASE ${nameOf(url)} SET synchronous_commit = off`);
      await sql(url, `ALTER ROLE postgres IN DATABASE ${nameOf(url)} SET synchronous_commit = ${level}`);
      return url;
    },
    connection: async (url, level) => `${await setFor.database(url, 'off')}?options=-c%20synchronous_commit%3D${level}`,
  };

  test.each([
    ['remote_apply', 'server', 'remote_apply'],
    ['remote_apply', 'database', 'remote_apply'],
    ['remote_apply', 'role', 'remote_apply'],
    ['remote_apply', 'connection', 'remote_apply'],
    ['on', 'database', 'on'],
    ['remote_write', 'role', 'on'],
    ['local', 'connection', 'on'],
    ['off', 'database', 'on'],
  ])('a synchronous_commit of %s for the %s is %s at a commit', async (level, scope, expected) => {
    const url = await setFor[scope](await server.createDatabase(), level);
    const engine = closing(postgres(url));
    await engine.count();
    const column = "ADD COLUMN level text DEFAULT current_setting('synchronous_commit')";
    await sql(url, `ALTER TABLE wfc.instances ${column}`);
    await clientOf(engine, Once).start(1);
    expect(await sql(url, 'SELECT level FROM wfc.instances')).toEqual([{ level: expected }]);
  });

  const tool = (name, args, input) =>
    execFileSync(`${execFileSync('pg_config', ['--bindir'], { encoding: 'utf8' }).trim()}/${name}`, args, { input });
  const restore = (url, dump) => tool('pg_restore', ['--clean', '--single-transaction', '--dbname', url], dump);
  const lost = /can no longer be used: (it has lost commits that this process made|its schema wfc.* was dropped)/;

  test.each([
    ['restored', ['old'], restore],
    [
      'dropped and made again',
      [],
      async (url) => {
        await sql(url, 'DROP SCHEMA wfc CASCADE');
        await closing(postgres(url)).count();
      },
    ],
  ])('a process whose schema was %s acknowledges and starts nothing more', async (_, left, replace) => {
    const url = await server.createDatabase();
    const [engine, held, logger] = [closing(postgres(url)), heldActivity(), recordingLogger()];
    await clientOf(engine, Once).start(1, { id: 'old' });
    const dump = tool('pg_dump', ['--format=custom', url]);
    const worker = await startWorker(engine, [FanOut], held, { logger, concurrency: 1 });
    await clientOf(engine, FanOut).start([1, 2]);
    await engine.idle();
    await engine.batcher.submit({ run: async () => {} });
    await replace(url, dump);

    held.calls[0].resolve(1);
    await expect(clientOf(engine, Once).start(1)).rejects.toThrow(lost);
    await expect(engine.count()).rejects.toThrow(lost);
    expect(await healthOf(engine, logger)()).toBe(503);
    await worker.stop();
    expect([held.inputs(), logger.lines.filter(({ err }) => lost.test(err.message)).length]).toEqual([[1], 1]);
    expect(await idsIn(closing(postgres(url)))).toEqual(left);
  });

  test.each(['SCHEMA wfc', 'TABLE wfc.instances'])(
    'after DROP %s, calls and waiters fail, and it is logged once',
    async (what) => {
      const url = await server.createDatabase();
      const [engine, reader, logger] = [closing(postgres(url)), closing(postgres(url)), recordingLogger()];
      const worker = await startWorker(engine, [Waiter], {}, { logger });
      const run = await clientOf(engine, Waiter).start();
      const result = run.result().catch((error) => error);
      await Promise.all([engine.idle(), idsIn(reader)]);
      await sql(url, `DROP ${what} CASCADE`);

      const dropped = /its schema wfc, or a table of it, was dropped. Restart this process/;
      await expect(clientOf(engine, Waiter).start()).rejects.toThrow(dropped);
      await expect(idsIn(reader)).rejects.toThrow(dropped);
      expect((await result).message).toMatch(dropped);
      await worker.stop();
      expect(logger.lines).toMatchObject([{ level: 'error', err: { message: expect.stringMatching(dropped) } }]);
    },
  );

  test('a restore is noticed by the look-up of a commit whose answer was lost', async () => {
    const url = await server.createDatabase();
    const link = await faultyLink(url);
    onTestFinished(link.close);
    const client = clientOf(closing(postgres(link.url)), Once);
    await client.start(1);
    const dump = tool('pg_dump', ['--format=custom', url]);
    await client.start(2);
    restore(url, dump);
    link.plan('drops the commit');
    await expect(client.start(3)).rejects.toThrow(lost);
  });

  test('a process goes on after a restore that lost nothing, and after its receipt has expired', async () => {
    const url = await server.createDatabase();
    const engine = closing(postgres(url));
    await clientOf(engine, Once).start(1, { id: 'a' });
    restore(url, tool('pg_dump', ['--format=custom', url]));
    await clientOf(engine, Once).start(1, { id: 'b' });

    await sql(url, 'DELETE FROM wfc.receipts');
    const later = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 30 * 86_400_000);
    onTestFinished(() => later.mockRestore());
    await clientOf(engine, Once).start(1, { id: 'c' });
    expect(await idsIn(engine)).toEqual(['a', 'b', 'c']);
  });

  test('a read-only database is unhealthy until it may be written', async () => {
    const url = await server.createDatabase();
    await closing(postgres(url)).count();
    const alter = (value) =>
      sql(server.url, `ALTER DATABASE ${nameOf(url)} SET default_transaction_read_only = ${value}`);
    await alter('on');
    const health = healthOf(closing(postgres(url)));
    expect(await health()).toBe(503);
    await alter('off');
    await vi.waitFor(async () => expect(await health()).toBe(200), 30_000);
  });
});
