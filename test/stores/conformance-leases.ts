import { describe, expect, it, vi } from 'vitest';
import { awkward, commit, creation, idsOf, insert, revision, rowOf, taskOf, transact } from './changes.js';

export function describeLeases(open) {
  describe('leases', () => {
    const claimOf = (fields) => ({ worker: 'me', workflows: ['A'], dueBy: 30, due: 9, ready: 9, ...fields });

    it('give a worker the earliest due and ready rows that are its to take', async () => {
      const { store } = await open();
      expect(await store.poll('me', ['A'])).toMatchObject({ wakeAt: null, ready: false, queues: [] });
      await insert(store, [
        rowOf('later', { wakeAt: 31 }),
        rowOf('due', { wakeAt: 30 }),
        rowOf('mine', { wakeAt: 20, owner: 'me' }),
        rowOf('theirs', { wakeAt: 10, readyAt: 0, owner: 'them' }),
        rowOf('of B', { wakeAt: 25, workflow: 'B' }),
        rowOf('ready last', { readyAt: 253_402_300_799_999, workflow: 'B' }),
        rowOf('ready first', { readyAt: 1, workflow: 'B' }),
        rowOf('far off', { wakeAt: 253_402_300_799_999 }),
      ]);
      expect(await store.poll('me', ['A'])).toMatchObject({ wakeAt: 20, ready: false });
      expect(await store.poll('them', ['A'])).toMatchObject({ wakeAt: 10, ready: true });
      expect(await store.poll('other', ['A', 'B'])).toMatchObject({ wakeAt: 25, ready: true });
      expect(await store.poll('me', [])).toMatchObject({ wakeAt: null, ready: false });

      const claim = async (fields) =>
        idsOf((await commit(store, { instanceClaims: [claimOf(fields)] })).instances[0]).sort();
      expect(await claim({ workflows: ['A', 'B'], due: 0, ready: 0 })).toEqual([]);
      expect(await claim({ workflows: [] })).toEqual([]);
      expect(await claim({ workflows: ['A', 'B'], due: 2, ready: 1 })).toEqual(['mine', 'of B', 'ready first']);
      expect(await claim({})).toEqual(['due']);
      expect(await claim({ workflows: ['B'] })).toEqual(['ready last']);
      expect(await store.poll('me', ['A', 'B'])).toMatchObject({ wakeAt: 31, ready: false });
      expect((await store.owned('me')).sort()).toEqual(['due', 'mine', 'of B', 'ready first', 'ready last']);
    });

    it('claim a row once, as the same commit wrote it', async () => {
      const { store } = await open();
      const [a] = await insert(store, [rowOf('a')]);
      const writes = [
        revision(a, { wakeAt: 1, readyAt: 1, details: awkward }),
        creation(rowOf('b', { wakeAt: 99, readyAt: 2 })),
        creation(rowOf('c', { readyAt: 3 })),
      ];
      const instanceClaims = [claimOf({ due: 1, ready: 1 }), claimOf({ worker: 'them' })];
      const { instances } = await commit(store, { writes, instanceClaims });
      const expected = writes.map(({ row }, n) => ({
        ...row,
        owner: n < 2 ? 'me' : 'them',
        revision: n ? 2 : 3,
        wakeAt: null,
        readyAt: null,
      }));
      expect(instances.map((rows) => rows.toSorted((x, y) => x.key - y.key))).toEqual([
        expected.slice(0, 2),
        [expected[2]],
      ]);
      expect(await Promise.all(['a', 'b', 'c'].map((id) => store.find(id)))).toEqual(expected);
      expect(writes[0].row).toMatchObject({ owner: null, revision: 2 });
    });

    it('give no row or task to two workers', async () => {
      const { store, another } = await open();
      const rows = Array.from({ length: 30 }, (_, n) => rowOf(`${n}`, { readyAt: n }));
      await insert(store, rows, { tasks: [taskOf(1)] });
      const [keys, tasks] = [[], []];
      const drain = async (each, n) => {
        const worker = `worker ${n}`;
        const taskClaims = [{ definition: 'f', activity: 'work', crashes: 0, worker, limit: 4 }];
        for (let got = 1; got > 0; ) {
          const claimed = await commit(each, { instanceClaims: [claimOf({ worker, ready: 4 })], taskClaims });
          keys.push(...claimed.instances[0].map(({ key }) => key));
          tasks.push(...claimed.tasks[0].map(({ instance }) => instance));
          got = claimed.instances[0].length + claimed.tasks[0].length;
        }
      };
      await Promise.all([store, await another(), await another()].map(drain));
      const all = rows.map(({ key }) => key).sort();
      expect([keys.sort(), tasks.sort()]).toEqual([all, all]);
    });

    it('register a worker once, and dismiss nothing but its row', async () => {
      const { store } = await open();
      const me = { id: 'me', definitions: awkward };
      await commit(store, { register: [me, { id: 'them', definitions: '[]' }] });
      await commit(store, { register: [{ id: 'me', definitions: '[]' }] });
      expect(await transact(store, (transaction) => transaction.lockWorker('me'))).toEqual(me);
      const [mine] = await insert(store, [rowOf('a', { owner: 'me' })], { tasks: [taskOf(1, { worker: 'me' })] });
      await commit(store, { workers: ['me'], dismiss: ['me', 'unknown'] });
      expect(idsOf(await store.workers())).toEqual(['them']);
      expect(await transact(store, (transaction) => transaction.lockWorker('me'))).toBeUndefined();
      expect(await store.find('a')).toEqual(mine);
      expect(await store.leasedTasks('me')).toHaveLength(1);
    });

    it('keep a worker alive for every connection, until they are released or their store closes', async () => {
      const { store, another } = await open();
      const other = await another();
      const lease = await store.lease('released');
      await store.lease('kept');
      await other.lease('closed');
      const register = ['closed', 'kept', 'released'].map((id) => ({ id, definitions: '[]' }));
      await commit(store, { register });
      const alive = async (each) => idsOf((await each.workers()).filter(({ isAlive }) => isAlive)).sort();
      for (const each of [store, other, store]) expect(await alive(each)).toEqual(idsOf(register));
      expect(await store.workers()).toContainEqual({ ...register[1], isAlive: true });

      const patience = { timeout: 30_000 };
      await lease.release();
      await lease.release();
      await vi.waitFor(async () => expect(await alive(other)).toEqual(['closed', 'kept']), patience);
      await other.close();
      await vi.waitFor(async () => expect(await alive(store)).toEqual(['kept']), patience);
      expect(await store.workers()).toHaveLength(3);
    }, 70_000);
  });
}
