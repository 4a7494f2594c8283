import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import type { InstanceRow, InstanceWrite, Store } from '../../runtime/stores/store.js';
import { commit, creation, nothing, revision, rowOf, taskOf } from '../stores/changes.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';
import { faultyLink } from './link.js';

const insertion = (id: string) => creation(rowOf(id, { readyAt: 1, inboxLength: 1 }), { inbox: ['"hello"'] });
const changes = (writes: InstanceWrite[], removed: InstanceRow[] = []) => ({ ...nothing, writes, removed });
const insert = (store: Store, ...ids: string[]) => commit(store, { writes: ids.map(insertion) });
const queue = { definition: 'f', activity: 'work', crashes: 0 };

describe.skipIf(skipPostgres)('the PostgreSQL store', () => {
  let server: PostgresServer;
  let url: string;
  beforeAll(async () => {
    // Recovery would sync every file of every test's database, for longer than a call waits.
    server = await startPostgres(['deadlock_timeout=100ms', 'fsync=off']);
  });
  beforeEach(async () => {
    url = await server.createDatabase();
  });
  afterAll(() => server?.stop());

  function open(address = url) {
    const store = new PostgresStore(address);
    onTestFinished(() => store.close());
    return store;
  }

  async function someoneWaitsForALock() {
    await vi.waitFor(
      async () => expect(await sql(url, 'SELECT 1 FROM pg_locks WHERE NOT granted')).not.toEqual([]),
      30_000,
    );
  }

  test('is set up once, in its own schema, when many start together', async () => {
    await Promise.all(Array.from({ length: 8 }, (_, index) => insert(open(), `i${index}`)));
    expect(await open().count()).toMatchObject([{ count: 8 }]);
    const schemas = await sql(
      url,
      "SELECT DISTINCT schemaname FROM pg_tables WHERE schemaname !~ '^(pg_|information_)'",
    );
    expect(schemas).toEqual([{ schemaname: 'wfc' }]);
  });

  test('needs only a schema that was made for its role', async () => {
    await sql(url, 'CREATE ROLE service LOGIN; CREATE SCHEMA wfc AUTHORIZATION service');
    const store = open(url.replace('postgres@', 'service@'));
    await insert(store, 'a');
    expect(await store.find('a')).toMatchObject({ id: 'a' });
  });

  test('names what is wrong with a database, and never the password', async () => {
    await open().count();
    await sql(url, 'INSERT INTO wfc.migrations VALUES (99)');
    await expect(open().count()).rejects.toThrow(/newer wfc.*Upgrade/);

    await sql(url, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    await expect(open(url.replace(/\w+$/, 'latin')).count()).rejects.toThrow(/LATIN1.*UTF8/);

    const absent = open(url.replace('postgres@', 'postgres:secret@').replace(/\w+$/, 'absent'));
    const message = expect.stringMatching(/^(?!.*secret).*"absent" does not exist/);
    await expect(absent.count()).rejects.toMatchObject({ failure: 'unavailable', message });
  });

  describe('when the connection is cut', () => {
    async function linked() {
      const link = await faultyLink(url);
      onTestFinished(link.close);
      const store = open(link.url);
      await insert(store, 'first');
      return { link, store };
    }

    test('a commit whose answer was lost succeeds, once', async () => {
      const { link, store } = await linked();
      link.plan('drops the answer');
      await insert(store, 'a');
      expect(link.unused()).toBe(0);
      expect(await store.inbox((await store.find('a'))?.key ?? 0, 10)).toEqual(['"hello"']);
    });

    test('what such a commit claimed is not known', async () => {
      const { link, store } = await linked();
      link.plan('drops the answer');
      const instanceClaims = [{ worker: 'me', workflows: ['A'], dueBy: 0, due: 0, ready: 1 }];
      expect(await commit(store, { instanceClaims })).toBeUndefined();
      expect(await store.owned('me')).toEqual(['first']);
    });

    test('a commit that never arrived is to be tried again', async () => {
      const { link, store } = await linked();
      link.plan('drops the commit');
      await expect(insert(store, 'a')).rejects.toMatchObject({ failure: 'conflict' });
      await insert(store, 'a');
      expect(await store.count()).toMatchObject([{ count: 2 }]);
    });

    test('a commit that was given up on cannot happen later', async () => {
      const { link, store } = await linked();
      link.plan('delays the commit');
      await expect(insert(store, 'a')).rejects.toMatchObject({ failure: 'conflict' });
      await link.deliver();
      expect(await store.find('a')).toBeUndefined();
    });
  });

  /** A step as a worker commits it. */
  const step = (before, seq) => ({
    workers: ['me'],
    finishedTasks: [{ instance: before.key, seq, worker: 'me' }],
    writes: [
      revision(
        before,
        { historyLength: seq },
        { history: [{ firstSeq: seq, lastSeq: seq, events: '[]' }], tasks: [taskOf(seq + 1, { worker: 'me' })] },
      ),
    ],
  });

  async function running(store) {
    const row = rowOf('a', { status: 'Running', owner: 'me' });
    const writes = [creation(row, { tasks: [taskOf(1, { worker: 'me' })] })];
    await commit(store, { register: [{ id: 'me', definitions: '[]' }], writes });
    return row;
  }

  test('a step takes one round trip, and updates its row in place', async () => {
    const link = await faultyLink(url);
    onTestFinished(link.close);
    const store = open(link.url);
    // As a worker does. A store that does not listen announces every change.
    await new Promise<void>((resolve) => store.watch(resolve));
    let row = await running(store);
    // With no time passing, no reading of the clock grows old.
    const stopped = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
    onTestFinished(() => stopped.mockRestore());
    await store.poll('me', []);
    const before = link.requests();
    for (let seq = 1; seq <= 20; seq++) {
      const next = step(row, seq);
      await commit(store, { ...next, taskClaims: [{ ...queue, worker: 'me', limit: 1 }] });
      row = next.writes[0].row;
    }
    expect(link.requests() - before).toBe(20);
    stopped.mockRestore();
    await store.close();
    const updates = "SELECT n_tup_upd::int, n_tup_hot_upd::int FROM pg_stat_user_tables WHERE relname = 'instances'";
    await expect.poll(() => sql(url, updates), { timeout: 30_000 }).toEqual([{ n_tup_upd: 20, n_tup_hot_upd: 20 }]);
  });

  test.each([
    ['small', '[]'],
    ['large', JSON.stringify('x'.repeat(100_000))],
  ])('a %s commit that fails its check keeps the connection, whatever the default isolation', async (_, events) => {
    await sql(url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_isolation = serializable`);
    const store = open();
    const row = await running(store);
    await sql(url, "ALTER TABLE wfc.history ADD level text DEFAULT current_setting('transaction_isolation')");
    const backends = () =>
      sql(url, "SELECT pid FROM pg_stat_activity WHERE application_name = 'wfc' AND datname = current_database()");
    const before = await backends();
    const write = (from) =>
      commit(store, { writes: [revision(from, {}, { history: [{ firstSeq: 1, lastSeq: 1, events }] })] });
    await expect(write({ ...row, revision: 7 })).rejects.toMatchObject({ failure: 'conflict' });
    await write(row);
    expect(await backends()).toEqual(expect.arrayContaining(before));
    expect(await sql(url, 'SELECT level FROM wfc.history')).toEqual([{ level: 'read committed' }]);
  });

  test("the time is the database's, and never ahead of it", async () => {
    const store = open();
    const wrong = vi.spyOn(Date, 'now').mockReturnValue(0);
    onTestFinished(() => wrong.mockRestore());
    const other = open();
    for (let round = 0; round < 20; round++) {
      const { now: before } = await store.poll('me', []);
      await sleep(round);
      const { now } = await store.begin('optimistic');
      expect(now).toBeGreaterThanOrEqual(before);
      expect(now).toBeLessThanOrEqual((await other.poll('me', [])).now);
    }
  });

  test('claims that race with pauses and deletes take each task once, and none that is paused', async () => {
    const [store, ...claimers] = [open(), open(), open()];
    const rows = Array.from({ length: 40 }, (_, n) => rowOf(`i${n}`));
    const tasks = Array.from({ length: 10 }, (_, seq) => taskOf(seq, { position: seq }));
    await commit(store, { writes: rows.map((row) => creation(row, { tasks })) });
    const claimed = [];
    const drain = async (each, n) => {
      for (let got = [0]; got.length > 0; claimed.push(...got)) {
        [got] = (await commit(each, { taskClaims: [{ ...queue, worker: `w${n}`, limit: 5 }] })).tasks;
      }
    };
    const disturb = async () => {
      for (const [n, row] of rows.entries()) {
        await commit(store, n % 2 ? { removed: [row] } : { writes: [revision(row, {}, { taskDefinition: null })] });
      }
    };
    await Promise.all([disturb(), ...claimers.map(drain)]);
    const names = (list) => list.map(({ instance, seq, worker }) => `${instance} ${seq} ${worker}`).sort();
    expect(new Set(claimed.map(({ instance, seq }) => `${instance} ${seq}`)).size).toBe(claimed.length);
    expect(claimed.filter(({ definition }) => definition !== 'f')).toEqual([]);
    const left = await sql(url, 'SELECT * FROM wfc.tasks');
    expect(left.map(({ definition }) => definition)).toEqual(Array(200).fill(null));
    const kept = new Set(rows.filter((_, n) => n % 2 === 0).map(({ key }) => key));
    expect(names(left.filter(({ worker }) => worker))).toEqual(
      names(claimed.filter(({ instance }) => kept.has(instance))),
    );
  });

  test('a queue that many tasks have left is vacuumed, though a lease is held', async () => {
    const store = open();
    await store.lease('me');
    const tasks = Array.from({ length: 5000 }, (_, seq) => taskOf(seq));
    await commit(store, { writes: [creation(rowOf('a'), { tasks })] });
    await commit(store, { taskClaims: [{ ...queue, worker: 'me', limit: 5000 }] });
    const entries = `SELECT reltuples FROM pg_class, pg_stat_user_tables t
      WHERE oid = 'wfc.tasks_queued'::regclass AND t.relname = 'tasks' AND vacuum_count > 0`;
    await expect.poll(() => sql(url, entries), { timeout: 30_000 }).toEqual([{ reltuples: 0 }]);
    const held = "SELECT backend_xmin, backend_xid FROM pg_stat_activity WHERE state = 'idle in transaction'";
    await expect.poll(() => sql(url, held)).toEqual([{ backend_xmin: null, backend_xid: null }]);
  });

  test('a store that listens alone sends no notification for each commit, until another listens', async () => {
    const store = open();
    await new Promise((resolve) => store.watch(resolve));
    const notified =
      "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'SELECT pg_notify%' AND datname = current_database()";
    const stopped = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
    onTestFinished(() => stopped.mockRestore());
    for (const id of 'abc') await insert(store, id);
    expect(await sql(url, notified)).toEqual([]);

    const [other, onChange] = [open(), vi.fn()];
    other.watch(onChange);
    // Once as it begins to listen, and once for the commits that it was not told of.
    await vi.waitFor(() => expect(onChange).toHaveBeenCalledTimes(2), 30_000);
    await insert(store, 'd');
    await vi.waitFor(() => expect(onChange).toHaveBeenCalledTimes(3), 30_000);
  });

  test('the loser of a deadlock is to be tried again', async () => {
    await insert(open(), 'a', 'b');
    const [one, other] = [await open().begin('locking'), await open().begin('locking')];
    await Promise.all([one.rows(['a']), other.rows(['b'])]);
    const outcomes = await Promise.allSettled([one.rows(['b']), other.rows(['a'])]);
    await Promise.all([one.rollback(), other.rollback()]);
    expect(outcomes.filter(({ status }) => status === 'rejected')).toMatchObject([{ reason: { failure: 'conflict' } }]);
  });

  test('so is the second to start one id with one event', async () => {
    const start = async () =>
      (await open().begin('locking')).commit(changes([{ ...insertion('a'), eventIds: ['"e"'] }]));
    await start();
    await expect(start()).rejects.toMatchObject({ failure: 'conflict' });
  });

  test('a transaction that stands still loses its locks, and cannot commit', async () => {
    await insert(open(), 'a');
    const [frozen, next] = [await open().begin('locking'), await open().begin('locking')];
    await frozen.rows(['a']);
    expect(await next.rows(['a'])).toHaveLength(1);
    await next.rollback();
    await expect(frozen.commit(changes([insertion('b')]))).rejects.toMatchObject({ failure: 'conflict' });
    expect(await open().find('b')).toBeUndefined();
  });

  test('whoever waited for a lock gets the time after it, and the instance that replaced the one it waited for', async () => {
    await insert(open(), 'a');
    const [first, second] = [await open().begin('locking'), await open().begin('locking')];
    const removed = await first.rows(['a']);
    const waiting = second.rows(['a']);
    await someoneWaitsForALock();
    await sleep(20);
    const { now } = await open().poll('me', []);
    const replacement = insertion('a');
    await first.commit(changes([replacement], removed));
    expect(await waiting).toEqual([replacement.row]);
    expect(second.now).toBeGreaterThanOrEqual(now);
    await second.rollback();
  });

  test('calls wait through a restart, and listening resumes', async () => {
    const [store, listener] = [open(), open()];
    const onChange = vi.fn();
    listener.watch(onChange);
    await insert(store, 'a');

    const restarted = server.restart(300);
    await sleep(100);
    await insert(store, 'b');
    await restarted;
    expect(await store.count()).toMatchObject([{ count: 2 }]);

    const listening = "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'LISTEN wfc%' AND state = 'idle'";
    await vi.waitFor(async () => expect(await sql(url, listening)).toHaveLength(1), 30_000);
    await sleep(100);
    onChange.mockClear();
    await insert(store, 'c');
    await vi.waitFor(() => expect(onChange).toHaveBeenCalled(), 30_000);
  });
});
