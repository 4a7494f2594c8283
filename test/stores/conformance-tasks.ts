import { describe, expect, it } from 'vitest';
import { awkward, commit, creation, insert, rowOf, taskOf, update } from './changes.js';

const queue = { definition: 'f', activity: 'work', crashes: 0 };

async function claim(store, fields = {}) {
  return (await commit(store, { taskClaims: [{ ...queue, worker: 'me', limit: 999, ...fields }] })).tasks[0];
}

async function heads(store) {
  const { queues } = await store.poll('me', []);
  return queues
    .map((each) => `${each.definition} ${each.activity} ${each.crashes} ${each.position} ${each.workflow}`)
    .sort();
}

async function leased(store, worker = 'me') {
  return (await store.leasedTasks(worker)).toSorted((x, y) => x.instance - y.instance || x.seq - y.seq);
}

function seqsOf(tasks) {
  return tasks.map(({ seq }) => seq);
}

export function describeTasks(open) {
  describe('tasks', () => {
    it('keep every field, and leave when they are finished', async () => {
      const { store } = await open();
      const task = taskOf(7, {
        activity: 'a 漢',
        crashes: 2,
        position: 253_402_300_799_999,
        worker: 'me',
        body: awkward,
      });
      const [a, b] = await insert(store, [rowOf('a'), rowOf('b')], { tasks: [task, taskOf(8, { worker: 'them' })] });
      expect(await leased(store)).toEqual([a, b].map(({ key }) => ({ ...task, instance: key })));
      expect(await heads(store)).toEqual([]);
      await commit(store, { finishedTasks: [{ instance: a.key, seq: 7, worker: 'me' }] });
      const asked = [
        [a, 7],
        [b, 7],
        [b, 8],
        [b, 9],
      ].map(([{ key }, seq]) => ({ instance: key, seq }));
      expect(await store.holdsTasks('me', asked)).toEqual([false, true, false, false]);
      expect(await store.holdsTasks('me', [])).toEqual([]);
      expect(await store.find('a')).toEqual(a);
    });

    it('leave a queue by position, instance and seq', async () => {
      const { store } = await open();
      const tasks = Array.from({ length: 47 }, (_, n) => taskOf((n * 13) % 47, { position: (n * 7) % 5 }));
      const rows = await insert(store, [rowOf('a'), rowOf('b'), rowOf('c')], { tasks });
      const expected = rows
        .flatMap(({ key }) => tasks.map((task) => ({ ...task, instance: key, worker: 'me' })))
        .sort((x, y) => x.position - y.position || x.instance - y.instance || x.seq - y.seq);
      expect((await store.waitingIn(queue, 11)).sort()).toEqual(['a', 'b']);
      expect(await claim(store, { limit: 0 })).toEqual([]);
      expect(await claim(store, { limit: 35 })).toEqual(expected.slice(0, 35));
      expect(await heads(store)).toEqual(['f work 0 1 A']);
      expect(await store.waitingIn(queue, 1)).toEqual(['a']);
      expect(await claim(store)).toEqual(expected.slice(35));
      expect([await heads(store), await store.waitingIn(queue, 9), await claim(store)]).toEqual([[], [], []]);

      const finishedTasks = expected.slice(1).map(({ instance, seq }) => ({ instance, seq, worker: 'me' }));
      await commit(store, { finishedTasks });
      expect(await leased(store)).toEqual([expected[0]]);
    });

    it('wait in a queue for each definition, activity and count of crashes', async () => {
      const { store } = await open();
      const tasks = [
        taskOf(1, { position: 9 }),
        taskOf(2, { position: 8, crashes: 1 }),
        taskOf(3, { position: 7, activity: 'other' }),
        taskOf(4, { position: 6, definition: 'g' }),
        taskOf(5, { position: 5, definition: null }),
        taskOf(6, { position: 4, worker: 'them' }),
      ];
      await insert(store, [rowOf('a')], { tasks });
      await insert(store, [rowOf('b', { workflow: 'B' })], { tasks: [taskOf(9, { position: 3, definition: 'g' })] });
      expect(await heads(store)).toEqual(['f other 0 7 A', 'f work 0 9 A', 'f work 1 8 A', 'g work 0 3 B']);
      const taskClaims = [{ crashes: 1 }, { definition: 'g', limit: 1 }, { definition: 'g' }, { activity: 'none' }].map(
        (fields) => ({ ...queue, worker: 'me', limit: 9, ...fields }),
      );
      expect((await commit(store, { taskClaims })).tasks.map(seqsOf)).toEqual([[2], [9], [4], []]);
      expect(await heads(store)).toEqual(['f other 0 7 A', 'f work 0 9 A']);
    });

    it('go back to their place when their own worker releases them', async () => {
      const { store } = await open();
      const tasks = [1, 2, 3].map((seq) => taskOf(seq, { worker: 'me', position: seq }));
      const [{ key }] = await insert(store, [rowOf('a')], { tasks: [...tasks, taskOf(4, { position: 4 })] });
      const released = (seq, worker, crashes) => ({ instance: key, seq, worker, crashes });
      const releasedTasks = [
        released(1, 'me', 0),
        released(2, 'me', 1),
        released(3, 'them', 1),
        released(4, 'me', 5),
        released(5, 'me', 0),
      ];
      const claimed = await commit(store, { releasedTasks, taskClaims: [{ ...queue, worker: 'them', limit: 9 }] });
      expect(seqsOf(claimed.tasks[0])).toEqual([1, 4]);
      expect(await leased(store)).toEqual([{ ...tasks[2], instance: key }]);
      expect(await heads(store)).toEqual(['f work 1 2 A']);
    });

    it('can be claimed by the commit that adds them', async () => {
      const { store } = await open();
      const write = creation(rowOf('a'), { tasks: [taskOf(1), taskOf(2)] });
      const { tasks } = await commit(store, { writes: [write], taskClaims: [{ ...queue, worker: 'me', limit: 1 }] });
      expect(tasks).toEqual([[taskOf(1, { instance: write.row.key, worker: 'me' })]]);
    });

    it('are paused and resumed together, leased or not, before new ones are added', async () => {
      const { store } = await open();
      const tasks = [taskOf(1, { worker: 'me' }), taskOf(2, { worker: 'me' }), taskOf(3)];
      const [{ key }] = await insert(store, [rowOf('a')], { tasks });
      await insert(store, [rowOf('b')], { tasks: [taskOf(1, { activity: 'other' })] });
      await update(store, 'a', {}, { taskDefinition: null });
      await commit(store, { releasedTasks: [{ instance: key, seq: 1, worker: 'me', crashes: 0 }] });
      expect([await heads(store), await claim(store)]).toEqual([['f other 0 0 A'], []]);
      expect(await leased(store)).toEqual([{ ...tasks[1], instance: key, definition: null }]);
      await update(store, 'a', {}, { taskDefinition: 'g', tasks: [taskOf(4)] });
      expect(await leased(store)).toEqual([{ ...tasks[1], instance: key, definition: 'g' }]);
      expect(seqsOf(await claim(store, { definition: 'g' }))).toEqual([1, 3]);
      expect(seqsOf(await claim(store))).toEqual([4]);
    });

    it('are removed one by one, all at once, and with their instance', async () => {
      const { store } = await open();
      const tasks = [taskOf(1, { worker: 'me' }), taskOf(2), taskOf(3)];
      const [a, b, c] = await insert(store, [rowOf('a'), rowOf('b'), rowOf('c')], { tasks });
      await update(store, 'a', {}, { removedTasks: [1, 2, 9], tasks: [taskOf(2, { body: '"again"' })] });
      await update(store, 'b', {}, { clearTasks: true, tasks: [taskOf(1, { body: '"again"' })] });
      await commit(store, { removed: [c], writes: [creation(rowOf('c'))] });
      expect(await leased(store)).toEqual([]);
      expect((await claim(store)).map(({ instance, seq, body }) => [instance, seq, body])).toEqual([
        [a.key, 2, '"again"'],
        [a.key, 3, '{}'],
        [b.key, 1, '"again"'],
      ]);
    });
  });
}
