import { describe, expect, it } from 'vitest';
import { awkward, commit, insert, rowOf, update } from './changes.js';

const use = (owner, id, part = 'history') => ({ owner, part, id });
const all = (owner) => ({ owner, part: null });
const change = (store, blobs, rest = {}) =>
  commit(store, { blobs: { released: [], added: [], uses: [], ...blobs }, ...rest });
const blobsOf = (...ids) => ids.map((id) => ({ id, text: `"${id}"` }));

export function describeBlobs(open) {
  describe('blobs', () => {
    it('are stored once, and deleted with their last use', async () => {
      const { store } = await open();
      const text = `[${awkward},\tb,\nc`;
      await change(store, { added: [{ id: 'a', text }], uses: [use('one', 'a'), use('one', 'a', 'page 1')] });
      await change(store, { added: blobsOf('a'), uses: [use('two', 'a'), use('one', 'a')] });
      expect(await store.blobs(['none', 'a'])).toEqual([undefined, text]);

      await change(store, {
        released: [all('two'), { owner: 'one', part: 'history' }, { owner: 'one', part: 'page' }],
      });
      expect(await store.hasBlobs(['a', 'none'])).toEqual([true, false]);
      await change(store, { released: [all('one')] });
      expect(await store.hasBlobs(['a'])).toEqual([false]);
    });

    it('keep those that they refer to, however deep', async () => {
      const { store } = await open();
      const inner = [use('a', 'b', ''), use('a', 'd', ''), use('b', 'c', ''), use('c', 'd', ''), use('c', 'e', '')];
      await change(store, { added: blobsOf(...'abcde'), uses: [use('one', 'a'), use('two', 'e'), ...inner] });
      await change(store, { released: [all('one')], uses: [use('one', 'b')] });
      expect(await store.hasBlobs([...'abcde'])).toEqual([false, true, true, true, true]);
      await change(store, { released: [all('one')] });
      expect(await store.hasBlobs([...'abcde'])).toEqual([false, false, false, false, true]);
    });

    it('cannot be used once they are gone', async () => {
      const { store } = await open();
      const failed = change(store, { added: blobsOf('a'), uses: [use('one', 'a'), use('one', 'gone')] });
      await expect(failed).rejects.toMatchObject({ failure: 'conflict' });
      expect(await store.hasBlobs(['a'])).toEqual([false]);
    });

    it('stay for a past result until that is deleted', async () => {
      const { store } = await open();
      const pastResults = ['é', 'other'].map((id) => ({ id, firstRunId: 'run', result: '1' }));
      await change(
        store,
        { added: blobsOf('a', 'b'), uses: [use('run', 'a', 'é'), use('run', 'b', 'other')] },
        { pastResults },
      );
      await commit(store, { clearPastResults: ['é'] });
      expect(await store.hasBlobs(['a', 'b'])).toEqual([false, true]);
      await change(store, { uses: [use('one', 'b')] }, { clearPastResults: ['other'] });
      expect(await store.hasBlobs(['b'])).toEqual([true]);
    });

    it('are neither lost nor left behind when stores race', async () => {
      const { store, another } = await open();
      const [second, third] = [await another(), await another()];
      for (let round = 0; round < 15; round++) {
        const id = `blob ${round}`;
        await change(store, { added: blobsOf(id), uses: [use('one', id), use('two', id)] });
        const racing = [
          () => change(store, { released: [all('one')] }),
          () => change(second, { released: [all('two')] }),
        ];
        let used = false;
        racing.splice(round % 3, 0, async () => {
          used = await change(third, { uses: [use('three', id)] }).then(
            () => true,
            () => false,
          );
        });
        await Promise.all(racing.map((run) => run()));
        expect(await store.hasBlobs([id])).toEqual([used]);
      }
    });
  });

  describe('waiting messages', () => {
    it('are taken from the front of one inbox', async () => {
      const { store } = await open();
      const [a, b] = await insert(store, [rowOf('a'), rowOf('b')], { inbox: ['1', '2', '3'] });
      await update(store, 'b', {}, { takenMessages: 2, inbox: ['4'] });
      expect([await store.inbox(a.key, 9), await store.inbox(b.key, 9)]).toEqual([
        ['1', '2', '3'],
        ['3', '4'],
      ]);
    });

    it('are kept in the pages of a backlog, which go with their instance', async () => {
      const { store } = await open();
      const [a, b] = await insert(store, [rowOf('a'), rowOf('b')], {
        backlog: [
          [1, '[1]'],
          [2, '[2]'],
          [10, awkward],
        ],
      });
      const row = await update(
        store,
        'a',
        {},
        {
          backlog: [
            [1, null],
            [2, '[]'],
            [-3, '[3]'],
          ],
        },
      );
      expect(await store.backlog(a.key, -9, 9)).toEqual([
        [-3, '[3]'],
        [2, '[]'],
        [10, awkward],
      ]);
      await commit(store, { removed: [row] });
      expect(await store.backlog(a.key, -9, 9)).toEqual([]);
      expect(await store.backlog(b.key, 2, 1)).toEqual([[2, '[2]']]);
    });
  });
}
