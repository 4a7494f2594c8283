import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { PostgresStore } from '../../runtime/stores/postgres/store.js';
import type { Changes, InstanceRow, InstanceWrite, Store } from '../../runtime/stores/store.js';
import { type PostgresServer, skipPostgres, sql, startPostgres } from '../support/postgres.js';
import { faultyLink } from './link.js';

const nothing = { clearHistory: false, history: [], clearInbox: false, inbox: [], payloads: [], eventIds: [] };

function insertion(id: string): InstanceWrite {
  const times = { createdAt: 1, updatedAt: 1, endedAt: null, wakeAt: 1, readyAt: null };
  const rest = { parentId: null, version: null, owner: null, historyLength: 0, inboxLength: 1, details: '{}' };
  const row: InstanceRow = { key: 0, revision: 1, id, workflow: 'W', runId: id, status: 'Pending', ...times, ...rest };
  return { ...nothing, before: undefined, row, inbox: ['"hello"'] };
}

function changes(writes: InstanceWrite[], removed: InstanceRow[] = []): Changes {
  return {
    removed,
    clearEventIds: [],
    clearPastResults: [],
    writes,
    pastResults: [],
    renew: [],
    dismiss: [],
    marks: [],
    definitions: [],
  };
}

async function insert(store: Store, ...ids: string[]) {
  const transaction = await store.begin();
  await transaction.lock(ids);
  await transaction.commit(changes(ids.map(insertion)));
}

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

  test('the loser of a deadlock is to be tried again', async () => {
    await insert(open(), 'a', 'b');
    const [one, other] = [await open().begin(), await open().begin()];
    await Promise.all([one.lock(['a']), other.lock(['b'])]);
    const outcomes = await Promise.allSettled([one.lock(['b']), other.lock(['a'])]);
    await Promise.all([one.rollback(), other.rollback()]);
    expect(outcomes.filter(({ status }) => status === 'rejected')).toMatchObject([{ reason: { failure: 'conflict' } }]);
  });

  test('so is the second to start one id with one event', async () => {
    const start = async () => (await open().begin()).commit(changes([{ ...insertion('a'), eventIds: ['"e"'] }]));
    await start();
    await expect(start()).rejects.toMatchObject({ failure: 'conflict' });
  });

  test('a transaction that stands still loses its locks, and cannot commit', async () => {
    await insert(open(), 'a');
    const [frozen, next] = [await open().begin(), await open().begin()];
    await frozen.lock(['a']);
    expect(await next.lock(['a'])).toHaveLength(1);
    await next.rollback();
    await expect(frozen.commit(changes([insertion('b')]))).rejects.toMatchObject({ failure: 'conflict' });
    expect(await open().find('b')).toBeUndefined();
  });

  test('whoever waited for a lock gets the time after it, and the instance that replaced the one it waited for', async () => {
    await insert(open(), 'a');
    const [first, second] = [await open().begin(), await open().begin()];
    const removed = await first.lock(['a']);
    const waiting = second.lock(['a']);
    await someoneWaitsForALock();
    await sleep(20);
    const { now } = await open().workers();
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

    const listening = "SELECT 1 FROM pg_stat_activity WHERE query = 'LISTEN wfc' AND state = 'idle'";
    await vi.waitFor(async () => expect(await sql(url, listening)).toHaveLength(1), 30_000);
    await sleep(100);
    onChange.mockClear();
    await insert(store, 'c');
    await vi.waitFor(() => expect(onChange).toHaveBeenCalled(), 30_000);
  });
});
