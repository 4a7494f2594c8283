import { chmodSync, existsSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { temporaryFile } from '../host/support.js';
import { commit, idsOf } from './changes.js';
import { canMount, tmpfs } from './small-disk.js';
import { closing, storeProcess, withoutPrivilege } from './support.js';

const alive = async (store) => idsOf((await store.workers()).filter(({ isAlive }) => isAlive)).sort();
const filesOf = (path) => readdirSync(`${path}-workers`);
const register = (store, id) => commit(store, { register: [{ id, definitions: '[]' }] });

/** Gives a function that moves this process's monotonic clock on. */
function monotonicClock() {
  let now = performance.now();
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => spy.mockRestore());
  return (milliseconds) => {
    now += milliseconds;
  };
}

/** Waits for the next beat of any worker. */
async function nextBeat(path) {
  const counters = () => filesOf(path).map((file) => statSync(join(`${path}-workers`, file)).mtimeMs);
  const before = counters();
  await vi.waitFor(() => expect(counters()).not.toEqual(before), 30_000);
}

describe('a worker on SQLite', () => {
  it('is dead at the first look after a kill, by whichever link the file is opened', async () => {
    const path = temporaryFile();
    const link = temporaryFile();
    const store = closing(new SqliteStore(path));
    symlinkSync(path, link);
    const worker = storeProcess(link, '../any/漢 id');
    await worker.ready;
    expect(await alive(store)).toEqual(['../any/漢 id']);
    await worker.kill();
    expect(await alive(closing(new SqliteStore(path)))).toEqual([]);
    expect([filesOf(path).length, readdirSync(dirname(link))]).toEqual([2, ['wfc.db']]);
    await commit(store, { dismiss: ['../any/漢 id'] });
    expect(filesOf(path)).toEqual([]);
  });

  it('is alive while its event loop is blocked, and not once its process has stood still for 10 s', async () => {
    const path = temporaryFile();
    const store = closing(new SqliteStore(path));
    const [blocked, stopped] = [storeProcess(path, 'blocked', 'block'), storeProcess(path, 'stopped')];
    await Promise.all([blocked.ready, stopped.ready]);
    stopped.child.kill('SIGSTOP');
    await setTimeout(100);
    const advance = monotonicClock();
    for (let second = 0; second < 10; second++) {
      expect(await alive(store)).toEqual(['blocked', 'stopped']);
      if (second === 5) await nextBeat(path);
      advance(1001);
    }
    expect(await alive(store)).toEqual(['blocked']);

    await commit(store, { dismiss: ['stopped'] });
    await register(store, 'stopped');
    stopped.child.kill('SIGCONT');
    await vi.waitFor(async () => expect(await alive(store)).toEqual(['blocked', 'stopped']), 30_000);
  });

  it('is not given up by an observer that has stood still too, or that looks often', async () => {
    const path = temporaryFile();
    const store = closing(new SqliteStore(path));
    const worker = storeProcess(path, 'w');
    await worker.ready;
    worker.child.kill('SIGSTOP');
    const advance = monotonicClock();
    for (const pause of [...Array(50).fill(1), 3_600_000, ...Array(50).fill(1)]) {
      advance(pause);
      expect(await alive(store)).toEqual(['w']);
    }
  });

  it('outlives the deletion of its folder, while one that has no files is soon given up', async () => {
    const path = temporaryFile();
    const store = closing(new SqliteStore(path));
    await storeProcess(path, 'blocked', 'block').ready;
    await register(store, 'restored');
    rmSync(`${path}-workers`, { recursive: true });
    const advance = monotonicClock();
    expect(await alive(store)).toEqual(['blocked', 'restored']);
    await vi.waitFor(() => expect(filesOf(path)).toHaveLength(1), 30_000);
    for (let second = 0; second < 12; second++) {
      if (second === 6) await nextBeat(path);
      advance(1001);
      expect(await alive(store)).toEqual(second < 3 ? ['blocked', 'restored'] : ['blocked']);
    }
  });

  it('keeps its lock, and gains no descriptors, when its own process looks at it', async () => {
    const path = temporaryFile();
    const [store, other] = [closing(new SqliteStore(path)), closing(new SqliteStore(path))];
    await store.lease('here');
    await alive(other);
    const descriptors = readdirSync('/dev/fd').length;
    await register(store, 'here');
    for (let look = 0; look < 100; look++) expect(await alive(other)).toEqual(['here']);
    expect(readdirSync('/dev/fd').length).toBeLessThan(descriptors + 20);
    // A worker that starts deletes the files of any that is neither registered nor locked.
    await commit(store, { dismiss: ['here'] });
    await storeProcess(path, 'there').ready;
    expect(filesOf(path)).toHaveLength(4);
  });

  it('does not keep its process running, and leaves no files once it is dismissed and released', async () => {
    const path = temporaryFile();
    expect(await storeProcess(path, 'ended', 'end').exited).toEqual([0, null]);
    const store = closing(new SqliteStore(path));
    const lease = await store.lease('w');
    await register(store, 'w');
    expect(await alive(store)).toEqual(['w']);
    await commit(store, { dismiss: ['ended', 'w'] });
    expect(filesOf(path)).toHaveLength(2);
    await lease.release();
    expect(filesOf(path)).toEqual([]);
  });

  it('is seen and cleared away by another user who may write the database', async () => {
    const path = temporaryFile();
    await new SqliteStore(path).close();
    chmodSync(dirname(path), 0o777);
    chmodSync(path, 0o666);
    const worker = storeProcess(path, 'theirs');
    await worker.ready;
    await withoutPrivilege(async () => {
      const store = closing(new SqliteStore(path));
      await store.lease('mine');
      expect(await alive(store)).toEqual(['theirs']);
      await worker.kill();
      expect(await alive(store)).toEqual([]);
      await commit(store, { dismiss: ['theirs'] });
    });
    expect(filesOf(path)).toHaveLength(2);
  });

  it('does not start in a read-only folder', async () => {
    const path = temporaryFile();
    const store = closing(new SqliteStore(path));
    chmodSync(dirname(path), 0o555);
    const refusal = await withoutPrivilege(() => store.lease('w').catch((error) => error));
    chmodSync(dirname(path), 0o700);
    expect(refusal).toMatchObject({ failure: 'unavailable', message: expect.stringContaining('is read-only') });
    expect(existsSync(`${path}-workers`)).toBe(false);
  });

  it.runIf(canMount)('starts and shows life on a full disk', async () => {
    const disk = tmpfs();
    const [store, other] = [closing(disk.connect()), closing(disk.connect())];
    await register(store, 'w');
    disk.fill();
    await store.lease('w');
    await nextBeat(disk.path);
    expect(await alive(other)).toEqual(['w']);
  });
});
