import { describe, expect, it } from 'vitest';
import { awkward, commit, creation, idsOf, insert, rowOf, update } from './changes.js';

const is = (field, ...values) => ({ field, values });

export function describeTerms(open) {
  describe('terms', () => {
    const found = async (store, ...terms) => idsOf(await store.list({ workflow: 'A', terms }, undefined, 10));

    it('are replaced field by field, follow a renamed row, and go with it', async () => {
      const { store } = await open();
      const long = JSON.stringify(Array.from({ length: 2000 }, (_, n) => (n * 7919).toString(36)).join('é'));
      const terms = [
        ['stage', [awkward]],
        ['step', ['"a"', '"b"']],
        ['error', [long]],
      ];
      await insert(store, [rowOf('one'), rowOf('other', { workflow: 'B' })], { terms });
      expect(await found(store, is('stage', awkward), is('step', '"b"'), is('error', long))).toEqual(['one']);
      expect(await found(store, is('error', `${long.slice(0, -2)}!"`))).toEqual([]);
      expect(await found(store, is('stage', '"a"'))).toEqual([]);

      const row = await update(store, 'one', { id: 'aside' }, { terms: [['step', ['"c"']]] });
      expect(await found(store, is('step', '"b"'))).toEqual([]);
      expect(await found(store, is('step', '"a"', '"c"'), is('stage', awkward))).toEqual(['aside']);

      await commit(store, { removed: [row] });
      expect(await store.countOf({ workflow: 'A', terms: [is('step', '"c"')] })).toBe(0);
    });

    it('give the same pages and counts as a look at every row, whichever condition is the rare one', async () => {
      const { store } = await open();
      const digits = (n) => `n${String(n).padStart(4, '0')}`;
      const made = Array.from({ length: 1500 }, (_, n) => ({
        row: rowOf(`${n % 3 === 0 ? 'p' : 'q'}${n}`, {
          // Not in the order of the keys, and often the same.
          createdAt: 1000 + Math.floor(n / 4) + (n % 7),
          status: n % 50 === 0 ? 'Failed' : 'Completed',
          version: n < 400 ? 1 : 2,
          parentId: n % 5 === 0 ? 'parent' : null,
          owner: n % 97 === 0 ? 'worker' : null,
        }),
        terms: { '.age': digits(n), '.mixed': digits((n * 7919) % 1500), stage: `"${n % 2}"`, step: `"${n < 20}"` },
      }));
      const writes = made.map(({ row, terms }) =>
        creation(row, { terms: Object.entries(terms).map(([field, value]) => [field, [value]]) }),
      );
      await commit(store, { writes });
      made.sort((a, b) => b.row.createdAt - a.row.createdAt || b.row.key - a.row.key);

      const range = (field, from, to) => ({ field, from: digits(from), to: digits(to) });
      const filters = [
        { terms: [range('.age', 0, 300)] },
        { terms: [range('.age', 10, 1400), range('.mixed', 0, 700)] },
        { terms: [range('.mixed', 3, 9)] },
        { terms: [range('.mixed', 9, 3)] },
        { terms: [is('stage', '"0"'), is('step', '"true"')] },
        { terms: [is('stage', '"0"', '"1"')], status: ['Failed'] },
        { terms: [is('stage', '"1"')], version: 1 },
        { terms: [is('stage', '"1"')], idPrefix: 'p', createdAfter: 1100, createdBefore: 1300 },
        { terms: [range('.age', 100, 1500)], parentId: 'parent', status: ['Completed'] },
        { terms: [is('step', '"true"')], except: made.slice(-3).map(({ row }) => row.key) },
        { terms: [], isOwned: true },
        { terms: [], createdAfter: 1350 },
      ];
      const fits = ({ row, terms }, filter) =>
        filter.terms.every(({ field, values, from, to }) =>
          values ? values.includes(terms[field]) : terms[field] >= from && terms[field] < to,
        ) &&
        (filter.status?.includes(row.status) ?? true) &&
        ['version', 'parentId'].every((name) => row[name] === (filter[name] ?? row[name])) &&
        row.id.startsWith(filter.idPrefix ?? '') &&
        !(row.createdAt <= filter.createdAfter || row.createdAt >= filter.createdBefore) &&
        !(filter.isOwned && row.owner === null) &&
        !filter.except?.includes(row.key);

      for (const given of filters) {
        const filter = { workflow: 'A', ...given };
        const expected = made.filter((each) => fits(each, filter)).map(({ row }) => row.id);
        const listed = [];
        for (let page = await store.list(filter, undefined, 70); page.length > 0; ) {
          listed.push(...idsOf(page));
          page = page.length < 70 ? [] : await store.list(filter, page.at(-1), 70);
        }
        expect(listed, JSON.stringify(given)).toEqual(expected);
        expect(await store.countOf(filter), JSON.stringify(given)).toBe(expected.length);
      }
      const onFirst = made.filter(({ row }) => row.version === 1).map(({ row }) => row.id);
      expect(idsOf(await store.list({ version: 1 }, undefined, 1000))).toEqual(onFirst);
      expect(await store.list({ version: 1, idPrefix: 'p99' }, undefined, 9)).toMatchObject([{ id: 'p99' }]);
      expect(await store.list({ workflow: 'A', terms: [range('.age', 0, 300)] }, undefined, 70, 5)).toHaveLength(3);
    });
  });
}
