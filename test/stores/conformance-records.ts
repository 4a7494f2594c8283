import { describe, expect, it } from 'vitest';
import { awkward, commit, idsOf } from './changes.js';

const record = (id, fields = {}) => ({
  id,
  revision: 1,
  list: null,
  rank: 0,
  owner: null,
  expiresAt: null,
  content: '1',
  ...fields,
});
const change = (store, records) =>
  commit(store, { records: { cleared: [], removed: [], changed: [], added: [], exclusive: [], ...records } });

export function describeRecords(open) {
  describe('records', () => {
    it('are found by id, list, owner and expiry', async () => {
      const { store } = await open();
      const whole = record('é', { list: 'l', rank: 1_900_000_000_000, owner: 'o', expiresAt: 7, content: awkward });
      await change(store, { added: [whole, record('z', { list: 'l', rank: 2 }), record('y', { list: 'l', rank: 2 })] });
      await change(store, {
        added: [record('a', { list: 'l', rank: 2, expiresAt: 5 }), record('b', { list: 'm', expiresAt: 8 })],
      });
      expect(await store.records({ ids: ['none', 'é'] })).toEqual([whole]);
      expect(await store.records({ owner: 'o' })).toEqual([whole]);
      expect(idsOf(await store.records({ lists: ['l', 'none', 'm'], limit: 3 }))).toEqual(['z', 'y', 'a', 'b']);
      expect(idsOf(await store.records({ expiredBy: 7, limit: 5 }))).toEqual(['a', 'é']);
      expect(idsOf(await store.records({ expiredBy: 9, limit: 1 }))).toEqual(['a']);

      const changed = [record('z', { revision: 2, content: '2' })];
      await change(store, { cleared: ['o'], removed: [record('y')], changed, added: [record('é', { owner: 'o' })] });
      expect(idsOf(await store.records({ lists: ['l'], limit: 5 }))).toEqual(['a']);
      expect(await store.records({ ids: ['z', 'y'] })).toEqual(changed);
      expect(await store.records({ owner: 'o' })).toEqual([record('é', { owner: 'o' })]);
    });

    it.each([
      ['adding one that is there', { added: [record('a')] }],
      ['changing one that has changed', { changed: [record('a', { revision: 3 })] }],
      ['changing one that is gone', { changed: [record('b', { revision: 2 })] }],
      ['removing one that has changed', { removed: [record('a', { revision: 2 })] }],
      ['filling both lists of a pair', { added: [record('b', { list: 'm' })], exclusive: [['l', 'm']] }],
    ])('%s is a conflict, and writes nothing', async (_, changes) => {
      const { store } = await open();
      await change(store, { added: [record('a', { list: 'l' })] });
      const failed = change(store, { ...changes, added: [record('c'), ...(changes.added ?? [])] });
      await expect(failed).rejects.toMatchObject({ failure: 'conflict' });
      expect(await store.records({ ids: ['a', 'b', 'c'] })).toEqual([record('a', { list: 'l' })]);
    });

    it('lets only one of two commits at once fill a pair of lists', async () => {
      const { store, another } = await open();
      const stores = [store, await another()];
      for (let round = 0; round < 20; round++) {
        const lists = [`l${round}`, `m${round}`];
        const add = (list, index) => change(stores[index], { added: [record(list, { list })], exclusive: [lists] });
        await Promise.allSettled(lists.map(add));
        expect(await store.records({ lists, limit: 5 })).toHaveLength(1);
      }
    });
  });
}
