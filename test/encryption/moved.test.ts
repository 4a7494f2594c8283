import { describe, expect, it } from 'vitest';
import { all, Cluster, Go, heldActivity, work, workflow } from '../host/support.js';
import { commit, insert, rowOf, taskOf, transact, update } from '../stores/changes.js';
import { closing } from '../stores/support.js';
import { sqliteDatabase } from './databases.js';
import { newKey, oldKey, sqliteWith } from './support.js';

const unreadable = { name: 'Unreadable', message: expect.stringContaining('cannot be decrypted') };

describe('a ciphertext that is moved', () => {
  /** Each text is written by itself, so that none shares an envelope. */
  async function stored() {
    const database = sqliteDatabase();
    const store = closing(sqliteWith([oldKey], database.place));
    for (const id of ['a', 'b']) {
      await insert(store, [rowOf(id, { details: `{"stage":"${id}","hasBlobs":true}` })]);
      for (const n of [1, 2]) {
        const text = `"${id}${n}"`;
        await update(store, id, {}, { history: [{ firstSeq: n, lastSeq: n, events: text }] });
        await update(store, id, {}, { inbox: [text] });
        await update(store, id, {}, { backlog: [[n, text]] });
        await update(store, id, {}, { payloads: [[n === 1 ? 'input' : 'result', text]] });
      }
      const record = { id, revision: 1, list: null, rank: 0, owner: null, expiresAt: null, content: `"${id}"` };
      await commit(store, {
        records: { cleared: [], removed: [], changed: [], added: [record], exclusive: [] },
        pastResults: [{ id, firstRunId: 'run', result: `"${id}"` }],
      });
    }
    return { database, store };
  }

  const history = (store) => store.history(1, 1, 2);
  const wholeHistory = (store) => transact(store, (transaction) => transaction.histories([1]));
  const inbox = (store) => store.inbox(1, 9);
  const a = 'instance = 1';

  it.each([
    [
      'another instance',
      `inputs SET json = (SELECT json FROM inputs WHERE instance = 2) WHERE ${a}`,
      (store) => store.read('a'),
    ],
    ['another table', `results SET json = (SELECT json FROM inputs WHERE ${a}) WHERE ${a}`, (store) => store.read('a')],
    [
      'a later chunk',
      `history SET events = (SELECT events FROM history WHERE ${a} AND last_seq = 1) WHERE ${a}`,
      history,
    ],
    [
      'an earlier chunk',
      `history SET events = (SELECT events FROM history WHERE ${a} AND last_seq = 2) WHERE ${a}`,
      wholeHistory,
    ],
    ["another's history", 'history SET instance = 3 - instance, last_seq = last_seq + 10 * instance', wholeHistory],
    ['a second message', `inbox SET message = (SELECT message FROM inbox WHERE position = 1) WHERE ${a}`, inbox],
    ['the front of the inbox', 'inbox SET position = 0 WHERE position = 2', inbox],
    ['another page', `backlog SET page = 3 WHERE ${a} AND page = 1`, (store) => store.backlog(1, 0, 9)],
    [
      'another record',
      "records SET content = (SELECT content FROM records WHERE id = 'b')",
      async (store) => (await store.records({ ids: ['a'] }))[0].content,
    ],
    [
      'another past result',
      "past_results SET json = (SELECT json FROM past_results WHERE id = 'b')",
      (store) => store.pastResult('a', 'run'),
    ],
    ['its own place, cut short', `inputs SET json = substr(json, 1, 40) WHERE ${a}`, (store) => store.read('a')],
    [
      'its own place, without its first byte',
      `inputs SET json = 'x' || substr(json, 2) WHERE ${a}`,
      (store) => store.read('a'),
    ],
  ])('to %s does not decrypt', async (_, change, read) => {
    const { database, store } = await stored();
    await read(store);
    await database.query(`UPDATE ${change}`);
    await expect(read(store)).rejects.toMatchObject(unreadable);
  });

  it('from an earlier run of the same instance does not decrypt', async () => {
    const { database, store } = await stored();
    const [{ events }] = await database.query(`SELECT events FROM history WHERE ${a} AND last_seq = 2`);
    const chunks = [1, 2].map((n) => ({ firstSeq: n, lastSeq: n, events: '[]' }));
    await update(store, 'a', { runId: 'next' }, { clearHistory: true, history: chunks });
    expect(await wholeHistory(store)).toEqual([['[]', '[]']]);
    await database.query(`UPDATE history SET events = '${events}' WHERE ${a} AND last_seq = 2`);
    await expect(wholeHistory(store)).rejects.toMatchObject(unreadable);
  });

  it('to another task gives that one no input', async () => {
    const { database, store } = await stored();
    const bodyOf = (seq) => `[{"id":"a"},{"key":"k${seq}","input":"card ${seq}","attempt":3,"seq":${seq}}]`;
    for (const seq of [1, 2])
      await update(store, 'a', {}, { tasks: [taskOf(seq, { worker: 'w', body: bodyOf(seq) })] });
    await database.query('UPDATE tasks SET body = (SELECT body FROM tasks ORDER BY id LIMIT 1)');
    const [first, second] = await store.leasedTasks('w');
    expect(first.body).toBe(bodyOf(1));
    expect(second.body).toMatch(/"attempt":3,"input":\tunreadable0+,"seq":2/);
  });

  it('stays readable when its instance is renamed', async () => {
    const { store } = await stored();
    await update(store, 'a', { id: 'aside' });
    expect(await store.read('aside')).toMatchObject({
      input: '"a1"',
      row: { details: '{"stage":"a","hasBlobs":true}' },
    });
  });

  it('is named by a rekey, which then lets no key go', async () => {
    const { database } = await stored();
    await database.query('UPDATE inputs SET json = (SELECT json FROM inputs WHERE instance = 2)');
    const { unreadable, needed } = await database.rekey([newKey, oldKey]);
    expect(unreadable).toEqual({ count: 1, places: ['inputs [1], of instance "a"'] });
    expect(needed).toHaveLength(2);
  });
});

describe('a value that does not decrypt', () => {
  const Staged = workflow('Staged', function* ($, input) {
    $.step('stage').stage(() => input);
    const told = yield* $.step('Go').wait(Go);
    return yield* $.step('work').call(work, [input, told]);
  });

  async function started(ids) {
    const database = sqliteDatabase();
    const cluster = new Cluster((now) => () => sqliteWith([oldKey], database.place, now));
    const first = cluster.open();
    const worker = await first.work([Staged], { work: heldActivity().work });
    const runs = await Promise.all(ids.map((id) => first.client(Staged).start(id, { id })));
    await cluster.idle();
    return { database, cluster, runs, first, stop: () => Promise.all([worker.stop({ grace: 0 }), cluster.advance(1)]) };
  }

  it.each([
    ['history', 'events', 'instance'],
    ['inbox', 'message', 'instance'],
    ['instances', 'details', 'key'],
  ])('in %s stalls its own instance, which goes on once it is restored', async (table, column, key) => {
    const { database, cluster, runs, first, stop } = await started(['a', 'b', 'c']);
    await stop();
    for (const run of runs) await run.raise('Go', 1);
    const [{ text }] = await database.query(`SELECT ${column} AS text FROM ${table} WHERE ${key} = 2`);
    const store = (value) => database.query(`UPDATE ${table} SET ${column} = ${value} WHERE ${key} = 2`);
    await store(`(SELECT ${column} FROM ${table} WHERE ${key} = 1)`);

    await cluster.open().work([Staged]);
    await cluster.advance(3000);
    const listed = await all(first.client(Staged).list());
    expect(listed.map(({ status }) => status)).toEqual(['Completed', 'Stalled', 'Completed']);
    expect(listed[1].error.message).toContain('cannot be decrypted');

    await store(`'${text}'`);
    await cluster.open().work([Staged]);
    await cluster.advance(3000);
    expect(await runs[1].describe()).toMatchObject({ status: 'Completed', stage: 'b', output: ['b', 1] });
  });

  it("in a dead worker's task fails that call, and the others are taken over", async () => {
    const { database, cluster, runs, first } = await started(['a', 'b']);
    for (const run of runs) await run.raise('Go', 1);
    await cluster.idle();
    first.kill();
    await database.query(`UPDATE tasks SET body = substr(body, 1, 30) || substr(body, 35) WHERE id >> 25 = 1`);
    const second = cluster.open();
    await second.work([Staged]);
    await cluster.advance(3000);
    expect(await all(second.client(Staged).list())).toMatchObject([
      { id: 'b', status: 'Completed' },
      { id: 'a', status: 'Failed', error: { message: unreadable.message } },
    ]);
  });

  it('keeps no instance from being terminated and purged', async () => {
    const { database, runs, stop } = await started(['a', 'b']);
    await stop();
    await database.query('UPDATE instances SET details = (SELECT details FROM instances WHERE key = 2)');
    await database.query('UPDATE history SET events = (SELECT events FROM history WHERE instance = 2)');
    await runs[0].terminate();
    await runs[0].purge();
    expect(await database.query('SELECT id FROM instances')).toEqual([{ id: 'b' }]);
  });
});
