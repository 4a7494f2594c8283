import { describe, expect, it } from 'vitest';
import { commit, creation, insert, nothing, revision, rowOf, taskOf, transact, update } from './changes.js';

const conflict = { name: 'StoreError', failure: 'conflict' };

export function describeConflicts(open) {
  describe('optimistic transactions', () => {
    async function prepared() {
      const { store, another } = await open();
      await commit(store, { register: [{ id: 'me', definitions: '[]' }] });
      const tasks = [taskOf(1, { worker: 'me' }), taskOf(2, { worker: 'them' }), taskOf(3)];
      const [a, b, c] = await insert(store, [rowOf('a'), rowOf('b'), rowOf('c')], { tasks, eventIds: ['"e"'] });
      return { store, another, a, b, c };
    }

    const finished = (row, seq) => ({ finishedTasks: [{ instance: row.key, seq, worker: 'me' }] });
    const uses = {
      relied: (row) => ({ unchanged: [row] }),
      removed: (row) => ({ removed: [row] }),
      written: (row) => ({ writes: [revision(row)] }),
      'written with a new status': (row) => ({ writes: [revision(row, { status: 'Running', wakeAt: 1 })] }),
      renamed: (row) => ({ writes: [revision(row, { id: 'a~1' })] }),
    };
    const differences = { key: 999, runId: 'another', revision: 0 };
    const conflicts = {
      'a worker is not registered': () => ({ workers: ['me', 'them'] }),
      'a new id is taken': () => ({ writes: [creation(rowOf('a'))] }),
      'a row is renamed to an id that is taken': ({ a }) => ({ writes: [revision(a, { id: 'b' })] }),
      'an event id is there': ({ a }) => ({ writes: [revision(a, {}, { eventIds: ['"new"', '"e"'] })] }),
      'a finished task is another worker’s': ({ a }) => finished(a, 2),
      'a finished task is not leased': ({ a }) => finished(a, 3),
      'a finished task is not there': ({ a }) => finished(a, 4),
    };
    for (const [use, changes] of Object.entries(uses)) {
      for (const [field, value] of Object.entries(differences)) {
        conflicts[`a row that is ${use} has another ${field}`] = ({ a }) => changes({ ...a, [field]: value });
      }
    }

    it('write nothing on any conflict, and their new rows can be given to another', async () => {
      const state = await prepared();
      const { store, a, b, c } = state;
      const fresh = creation(rowOf('fresh'), { inbox: ['1'], tasks: [taskOf(1, { worker: 'new' })] });
      const sound = {
        workers: ['me'],
        ...finished(c, 1),
        writes: [fresh, revision(c, { status: 'Running' }, { inbox: ['2'] })],
        taskClaims: [{ definition: 'f', activity: 'work', crashes: 0, worker: 'me', limit: 9 }],
      };
      for (const [name, changesOf] of Object.entries(conflicts)) {
        const changes = changesOf(state);
        const writes = [...sound.writes, ...(changes.writes ?? [])];
        const finishedTasks = [...sound.finishedTasks, ...(changes.finishedTasks ?? [])];
        await expect(commit(store, { ...sound, ...changes, writes, finishedTasks }), name).rejects.toMatchObject(
          conflict,
        );
        expect(await store.list({}, undefined, 9), name).toEqual([c, b, a]);
        expect(await store.leasedTasks('me'), name).toHaveLength(3);
        expect(await store.inbox(c.key, 9), name).toEqual([]);
      }
      await commit(store, { ...sound, unchanged: [a], removed: [b] });
      expect(await store.find('fresh')).toEqual(fresh.row);
      expect(await store.inbox(fresh.row.key, 9)).toEqual(['1']);
      expect(await store.leasedTasks('new')).toEqual([{ ...fresh.tasks[0], instance: fresh.row.key }]);
      expect((await store.count()).map(({ status, count }) => `${count} ${status}`).sort()).toEqual([
        '1 Running',
        '2 Pending',
      ]);
    });

    it('find one stale row among many', async () => {
      const { store, another } = await open();
      const rows = await insert(
        store,
        Array.from({ length: 47 }, (_, n) => rowOf(`${n}`)),
      );
      const other = await another();
      for (const n of [0, 20, 46]) {
        const written = await update(other, `${n}`, {});
        await expect(commit(store, { writes: rows.map((row) => revision(row)) })).rejects.toMatchObject(conflict);
        rows[n] = written;
      }
      const writes = rows.map((row) => revision(row, { details: `[${row.id}]`, historyLength: row.key, updatedAt: 7 }));
      await commit(store, { writes });
      expect(await other.list({}, undefined, 99)).toEqual(writes.map(({ row }) => row).reverse());
    });

    it('hold nobody up, see what others commit, and lose to them', async () => {
      const { store, another, a } = await prepared();
      const other = await another();
      const transaction = await store.begin('optimistic');
      expect(await transaction.rows(['a', 'missing'], (id) => ({ a })[id])).toEqual([a]);
      expect(await transaction.inboxes([a.key])).toEqual([[]]);
      const written = await update(other, 'a', { inboxLength: 1 }, { inbox: ['1'] });
      expect(await transaction.rows(['a'], () => a)).toEqual([written]);
      expect(await transaction.inboxes([a.key])).toEqual([['1']]);
      await expect(transaction.commit({ ...nothing, writes: [revision(a)] })).rejects.toMatchObject(conflict);
      expect(await update(store, 'a', {})).toMatchObject({ revision: 3, inboxLength: 1 });
    });

    it('read while another connection holds a lock, and commit only after it', async () => {
      const { store, another, a } = await prepared();
      const locking = await (await another()).begin('locking');
      await locking.rows(['a']);
      const transaction = await store.begin('optimistic');
      expect(await transaction.rows(['a'])).toEqual([a]);
      const lost = expect(transaction.commit({ ...nothing, writes: [revision(a)] })).rejects.toMatchObject(conflict);
      await locking.commit({ ...nothing, writes: [revision(a, { details: '"first"' })] });
      await lost;
      expect((await store.find('a')).details).toBe('"first"');
    });

    it('do not take a row of a failed commit for current', async () => {
      const { store, a } = await prepared();
      const write = revision(a, { details: '"lost"' });
      const writes = [write, creation(rowOf('b'))];
      await expect(commit(store, { writes })).rejects.toMatchObject(conflict);
      expect(await transact(store, (each) => each.rows(['a'], () => write.row), 'optimistic')).toEqual([a]);
    });

    it('do not act for a worker that is dismissed meanwhile', async () => {
      const { store, another, a } = await prepared();
      const locking = await (await another()).begin('locking');
      await locking.lockWorker('me');
      const lost = expect(commit(store, { workers: ['me'], writes: [revision(a)] })).rejects.toMatchObject(conflict);
      await locking.commit({ ...nothing, dismiss: ['me'] });
      await lost;
      expect(await store.find('a')).toEqual(a);
    });
  });
}
