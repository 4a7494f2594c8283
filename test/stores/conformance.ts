import { describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Store } from '../../runtime/stores/store.js';
import { awkward, commit, idsOf, insert, noAdditions, nothing, rowOf, transact, update } from './changes.js';
import { describeBlobs } from './conformance-blobs.js';
import { describeConflicts } from './conformance-conflicts.js';
import { describeLeases } from './conformance-leases.js';
import { describeRecords } from './conformance-records.js';
import { describeTasks } from './conformance-tasks.js';
import { describeTerms } from './conformance-terms.js';

/** Makes an empty database for one test, and gives a function that connects to it. */
export type StoreSetup = () => Promise<() => Store | Promise<Store>> | (() => Store | Promise<Store>);

function chunk(firstSeq, lastSeq) {
  return { firstSeq, lastSeq, events: `[${firstSeq},${lastSeq}]` };
}

/** What the host relies on in any store. */
export function describeStore(name: string, setUp: StoreSetup) {
  async function open() {
    const connect = await setUp();
    const another = async () => {
      const store = await connect();
      onTestFinished(() => store.close());
      return store;
    };
    return { store: await another(), another };
  }

  describe(`the ${name} store`, () => {
    describeBlobs(open);
    describeRecords(open);
    describeTerms(open);
    describeConflicts(open);
    describeLeases(open);
    describeTasks(open);

    it('gives back every field of a row, as inserted and as updated', async () => {
      const { store } = await open();
      const [first, second] = await insert(store, [rowOf('a/% 漢😀', { parentId: 'p', details: awkward }), rowOf('b')]);
      expect(first.key).toBeGreaterThan(0);
      expect(second.key).toBeGreaterThan(first.key);
      expect(await store.find(first.id)).toEqual(first);
      expect(await store.find('A/% 漢😀')).toBeUndefined();

      const times = { updatedAt: 5, endedAt: 6, wakeAt: 253_402_300_799_999, readyAt: 8 };
      const lengths = { historyLength: 9, inboxLength: 10 };
      const fields = { runId: 'next', version: 2, status: 'Failed', owner: 'me', details: '[]', ...times, ...lengths };
      const updated = await update(store, first.id, fields);
      expect(await store.find(first.id)).toEqual(updated);
      expect(await store.find('b')).toEqual(second);
    });

    it('shows nothing of a transaction that was rolled back, and can begin again', async () => {
      const { store } = await open();
      const [row] = await insert(store, [rowOf('a')]);
      await transact(store, (transaction) => transaction.rows(['a', 'missing']));
      expect(await transact(store, (transaction) => transaction.rows(['a', 'missing']))).toEqual([row]);
    });

    it('does not take a known row for current once it has been written or replaced', async () => {
      const { store, another } = await open();
      const [known] = await insert(store, [rowOf('a')]);
      const lock = () => transact(store, (transaction) => transaction.rows(['a'], () => known));
      expect(await lock()).toEqual([known]);
      const other = await another();
      const written = await update(other, 'a', { status: 'Running' });
      expect(await lock()).toEqual([written]);
      const replacement = rowOf('a', { runId: 'another' });
      await commit(other, { removed: [written], writes: [{ ...noAdditions, before: undefined, row: replacement }] });
      expect(await lock()).toEqual([replacement]);
    });

    it('does not take the row that it wrote last for current once that has changed', async () => {
      const { store, another } = await open();
      await insert(store, [rowOf('a', { owner: 'me' })]);
      const lock = async (known) => (await transact(store, (transaction) => transaction.rows(['a'], () => known)))[0];
      for (const writer of [store, await another()]) {
        const known = await update(store, 'a', {});
        const written = await update(writer, 'a', {});
        expect(await lock(known)).toEqual(written);
      }
      const row = await update(store, 'a', { readyAt: 1 });
      await commit(store, { instanceClaims: [{ worker: 'me', workflows: ['A'], dueBy: 0, due: 0, ready: 1 }] });
      expect(await lock(row)).toEqual({ ...row, readyAt: null, revision: row.revision + 1 });
    });

    it('keeps the history and payloads of many instances apart in one commit', async () => {
      const { store } = await open();
      const writes = Array.from({ length: 47 }, (_, n) => ({
        ...noAdditions,
        before: undefined,
        row: rowOf(`${n}`),
        history: [chunk(1, n + 1)],
        payloads: [['input', `${n}`]],
      }));
      await commit(store, { writes });
      for (const { row, history } of writes) {
        expect(await store.history(row.key, 1, 99)).toEqual(history);
        expect((await store.read(row.id)).input).toBe(row.id);
      }
    });

    it('lets no update be lost between connections', async () => {
      const { store, another } = await open();
      await insert(store, [rowOf('a')]);
      const stores = [store, await another(), await another()];
      const bump = async (each) => {
        for (let round = 0; round < 10; round++) await update(each, 'a', {});
      };
      await Promise.all(stores.map(bump));
      expect((await store.find('a')).revision).toBe(31);
    });

    it('keeps history in order, reads a part of it, and clears it', async () => {
      const { store } = await open();
      const [{ key }, other] = await insert(store, [rowOf('a'), rowOf('b')], { history: [chunk(1, 2), chunk(3, 5)] });
      await update(store, 'a', {}, { history: [chunk(6, 6), { ...chunk(7, 9), events: awkward }] });
      expect(await store.history(key, 4, 6)).toEqual([chunk(3, 5), chunk(6, 6)]);
      expect(await store.history(key, 4, 4)).toEqual([chunk(3, 5)]);
      expect((await store.history(key, 8, 100)).map(({ events }) => events)).toEqual([awkward]);
      expect(await store.history(key, 10, 20)).toEqual([]);

      await update(store, 'a', {}, { clearHistory: true, history: [chunk(1, 1)] });
      const histories = await transact(store, (transaction) => transaction.histories([other.key, key]));
      expect(histories).toEqual([['[1,2]', '[3,5]'], ['[1,1]']]);
    });

    it('keeps an inbox in order, and replaces it', async () => {
      const { store } = await open();
      const many = Array.from({ length: 12 }, (_, index) => `${index}`);
      const [{ key }, other] = await insert(store, [rowOf('a'), rowOf('b')], { inbox: many });
      await update(store, 'a', {}, { inbox: [awkward] });
      await update(store, 'b', {}, { clearInbox: true, inbox: ['"only"'] });
      expect(await store.inbox(key, 2)).toEqual(['0', '1']);
      const inboxes = await transact(store, (transaction) => transaction.inboxes([other.key, key]));
      expect(inboxes).toEqual([['"only"'], [...many, awkward]]);
    });

    it('ends a read with the item that reaches a number of bytes', async () => {
      const { store } = await open();
      // 10,000 bytes each, in half as many characters.
      const texts = [1, 2, 3, 4].map((number) => `"${number}.${'é'.repeat(4998)}"`);
      const history = texts.map((events, index) => ({ firstSeq: index + 1, lastSeq: index + 1, events }));
      const rows = texts.map((details, index) => rowOf(`r${index}`, { details, createdAt: 1000 - index }));
      const [first] = await insert(store, rows, { history, inbox: texts });
      for (const [mostBytes, count] of [
        [1, 1],
        [10_000, 1],
        [10_001, 2],
        [20_001, 3],
        [99_999, 3],
      ]) {
        const expected = texts.slice(1, 1 + count);
        expect((await store.history(first.key, 2, 9, mostBytes)).map(({ events }) => events)).toEqual(expected);
        expect(await store.inbox(first.key, 9, mostBytes, 1)).toEqual(expected);
        expect((await store.list({}, first, 9, mostBytes)).map(({ details }) => details)).toEqual(expected);
      }
      expect(await store.inbox(first.key, 2, 99_999, 1)).toEqual(texts.slice(1, 3));
    });

    it('sets, replaces and deletes payloads', async () => {
      const { store } = await open();
      const payloads = Object.entries({ input: awkward, state: '1' });
      const [{ key }, other] = await insert(store, [rowOf('a'), rowOf('b')], { payloads });
      const row = await update(store, 'a', {}, { payloads: Object.entries({ input: '2', state: null, result: '3' }) });
      expect(await store.read('a')).toEqual({ row, input: '2', state: undefined, result: '3' });
      expect(await store.read('b')).toEqual({ row: other, input: awkward, state: '1', result: undefined });
      expect(await store.read('c')).toBeUndefined();
      expect(await transact(store, (transaction) => transaction.payloads([key, other.key], 'state'))).toEqual([
        undefined,
        '1',
      ]);
      expect((await store.results(['a', 'b', 'c'])).toSorted((x, y) => x.id.localeCompare(y.id))).toEqual([
        { id: 'a', key: expect.any(Number), workflow: 'A', runId: 'run of a', details: '{}', result: '3' },
        { id: 'b', key: expect.any(Number), workflow: 'A', runId: 'run of b', details: '{}', result: undefined },
      ]);
    });

    it('remembers event ids for each id, until they are cleared', async () => {
      const { store } = await open();
      const [a] = await insert(store, [rowOf('a'), rowOf('c')], { eventIds: [awkward] });
      await insert(store, [rowOf('b')]);
      const asked = [
        ['a', awkward],
        ['a', '"other"'],
        ['b', awkward],
        ['c', awkward],
      ];
      const known = () => transact(store, (transaction) => transaction.hasEventIds(asked));
      await commit(store, { removed: [a] });
      expect(await known()).toEqual([true, false, false, true]);
      const write = { ...noAdditions, before: undefined, row: rowOf('a'), eventIds: ['"other"'] };
      await commit(store, { clearEventIds: ['a'], writes: [write] });
      expect(await known()).toEqual([false, true, false, true]);
    });

    it('moves an instance to another id and parent, and gives its id to a new one', async () => {
      const { store } = await open();
      const additions = { history: [chunk(1, 1)], payloads: [['result', '1']] };
      const [before] = await insert(store, [rowOf('a', { parentId: 'p' })], additions);
      const [next, row] = [rowOf('a'), { ...before, id: 'a~1', parentId: 'p~1', revision: 2 }];
      const writes = [
        { ...noAdditions, before: undefined, row: next },
        { ...noAdditions, before, row },
      ];
      await commit(store, { writes });
      expect([await store.read('a'), await store.read('a~1')]).toEqual([{ row: next }, { row, result: '1' }]);
      expect(await store.history(row.key, 1, 9)).toEqual([chunk(1, 1)]);
      expect(await transact(store, (transaction) => transaction.children('p~1'))).toEqual([row]);
    });

    it('keeps past results until they are cleared', async () => {
      const { store } = await open();
      const past = (id, firstRunId, result) => ({ id, firstRunId, result });
      await commit(store, { pastResults: [past('a', 'r1', awkward), past('b', 'r2', '2')] });
      await commit(store, { pastResults: [past('a', 'r1', '0'), past('a', 'r3', '3')] });
      const read = () =>
        Promise.all(
          [
            ['a', 'r1'],
            ['a', 'r2'],
            ['b', 'r2'],
            ['a', 'r3'],
          ].map((key) => store.pastResult(...key)),
        );
      expect(await read()).toEqual([awkward, undefined, '2', '3']);
      await commit(store, { clearPastResults: ['a'], pastResults: [past('a', 'r3', '4')] });
      expect(await read()).toEqual([undefined, undefined, '2', '4']);
    });

    it('leaves nothing of a removed instance to the one that takes its id', async () => {
      const { store } = await open();
      const additions = { history: [chunk(1, 1)], inbox: ['1'], payloads: [['result', '1']] };
      const [old] = await insert(store, [rowOf('a', { status: 'Completed' })], additions);
      const row = rowOf('a');
      await commit(store, { removed: [old], writes: [{ ...noAdditions, before: undefined, row }] });
      expect(await store.read('a')).toEqual({ row });
      for (const { key } of [old, row]) {
        expect([await store.history(key, 1, 9), await store.inbox(key, 9)]).toEqual([[], []]);
      }
      expect(await store.count()).toEqual([{ workflow: 'A', version: null, status: 'Pending', count: 1 }]);
    });

    it('counts instances as they change', async () => {
      const { store } = await open();
      await insert(store, [rowOf('a'), rowOf('b'), rowOf('c', { workflow: 'B' })]);
      await update(store, 'a', { status: 'Running', version: 2 });
      await update(store, 'b', { status: 'Running', version: 2 });
      await update(store, 'b', { historyLength: 1 });
      expect((await store.count()).toSorted((x, y) => x.count - y.count)).toEqual([
        { workflow: 'B', version: null, status: 'Pending', count: 1 },
        { workflow: 'A', version: 2, status: 'Running', count: 2 },
      ]);
    });

    it('finds children, and what has ended', async () => {
      const { store } = await open();
      await insert(store, [
        rowOf('a', { parentId: 'p', endedAt: 11 }),
        rowOf('b', { parentId: 'p', endedAt: 10, workflow: 'B' }),
        rowOf('c', { parentId: 'q', endedAt: 10 }),
        rowOf('d'),
      ]);
      await transact(store, async (transaction) => {
        expect(idsOf(await transaction.children('p')).sort()).toEqual(['a', 'b']);
        expect(idsOf(await transaction.lockEnded(['A'], 10, 9))).toEqual(['c']);
        expect(await transaction.lockEnded(['A', 'B'], 11, 2)).toHaveLength(2);
      });
    });

    it('locks a mark even before it has a value', async () => {
      const { store, another } = await open();
      const bump = (each) =>
        transact(each, async (transaction) => {
          const value = Number((await transaction.lockMark('name')) ?? 0);
          await transaction.commit({ ...nothing, marks: [['name', `${value + 1}`]] });
        });
      await Promise.all([store, await another(), await another()].map(bump));
      expect(await transact(store, (transaction) => transaction.lockMark('name'))).toBe('3');
    });

    it('lists newest first under every filter, page by page', async () => {
      const { store } = await open();
      const prefixes = ['a', 'a%', 'a_', 'A', 'ab', '😀', '\u{10ffff}'];
      const rows = await insert(
        store,
        Array.from({ length: 6300 }, (_, index) =>
          rowOf(`x${prefixes[index % 7]}${index}`, {
            workflow: index % 2 ? 'A' : 'B',
            status: ['Running', 'Completed', 'Failed'][index % 3],
            parentId: index % 5 ? null : 'p',
            createdAt: (index * 37) % 500,
          }),
        ),
      );
      const newestFirst = rows.toSorted((x, y) => y.createdAt - x.createdAt || y.key - x.key);
      const filters = [
        [{}, () => true],
        [{ workflow: 'A', status: ['Failed', 'Running'] }, (row) => row.workflow === 'A' && row.status !== 'Completed'],
        [{ status: [] }, () => false],
        [{ workflow: 'C' }, () => false],
        [{ parentId: 'p', workflow: 'B' }, (row) => row.parentId === 'p' && row.workflow === 'B'],
        [{ createdAfter: 10, createdBefore: 13 }, (row) => row.createdAt > 10 && row.createdAt < 13],
        [{ idPrefix: 'xa', status: ['Failed'] }, (row) => row.id.startsWith('xa') && row.status === 'Failed'],
        ...['', 'x', 'xa%', 'xa_', 'xA', 'x😀', 'x\u{10ffff}', 'y'].map((idPrefix) => [
          { idPrefix },
          (row) => row.id.startsWith(idPrefix),
        ]),
      ];
      for (const [filter, matches] of filters) {
        const first = await store.list(filter, undefined, 15);
        const second = first.length > 0 ? await store.list(filter, first.at(-1), 15) : [];
        expect([...first, ...second], JSON.stringify(filter)).toEqual(newestFirst.filter(matches).slice(0, 30));
      }
    });

    it('keeps each definition as it was first saved', async () => {
      const { store, another } = await open();
      const first = { fingerprint: 'f1', workflow: 'A', version: 2 ** 40 };
      const second = { fingerprint: 'f2', workflow: 'A漢', version: 1 };
      const { now: before } = await store.poll('me', []);
      await commit(store, { definitions: [{ ...first, content: awkward }] });
      const [saved] = await store.definitions();
      expect(saved).toEqual({ ...first, savedAt: expect.any(Number) });
      expect(saved.savedAt).toBeGreaterThanOrEqual(before);
      expect(saved.savedAt).toBeLessThanOrEqual((await store.poll('me', [])).now);

      await vi.waitFor(async () => expect((await store.poll('me', [])).now).toBeGreaterThan(saved.savedAt));
      const other = await another();
      await commit(other, { definitions: [first, second, second].map((each) => ({ ...each, content: '"later"' })) });
      expect(await other.definitions(['f1', 'missing', 'f1'])).toEqual([saved]);
      expect(await other.definitions([])).toEqual([]);
      expect(await store.definitions()).toHaveLength(2);
      const contents = await Promise.all(['f1', 'f2', 'missing'].map((each) => store.definitionContent(each)));
      expect(contents).toEqual([awkward, '"later"', undefined]);
    });

    it('lets several connections save the same definitions at once, in any order', async () => {
      const { store, another } = await open();
      const stores = [store, await another(), await another(), await another()];
      await Promise.all(stores.map((each) => each.definitions()));
      const all = Array.from({ length: 2000 }, (_, n) => ({
        fingerprint: `f${n}`,
        workflow: 'A',
        version: 1,
        content: '""',
      }));
      await Promise.all(stores.map((each, n) => commit(each, { definitions: n % 2 ? all : all.toReversed() })));
      expect(await store.definitions()).toHaveLength(all.length);
    });

    it('gives the revisions of the instances that exist', async () => {
      const { store } = await open();
      await insert(store, [rowOf('a'), rowOf('é,"b"'), rowOf('c')]);
      const { id, key, runId, revision } = await store.find('é,"b"');
      expect(await store.revisions([id, 'none'])).toEqual([{ id, key, runId, revision }]);
    });

    it('tells a watcher of another connection’s news', async () => {
      const { store, another } = await open();
      const other = await another();
      const onChange = vi.fn();
      onTestFinished(store.watch(onChange));
      let round = 0;
      // Watching may take a moment to begin, so news is made until some is heard.
      await vi.waitFor(
        async () => {
          await insert(other, [rowOf(`${round++}`, { wakeAt: 1 })]);
          expect(onChange).toHaveBeenCalled();
        },
        { timeout: 30_000 },
      );
    });
  });
}
