import { describe, expect, it } from 'vitest';
import { MemoryDatabase } from '../../runtime/stores/memory/database.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { noise } from '../support/noise.js';
import { all, Cluster, FanOut, Go, heldActivity, Once, statusOf, Waiter, work, workflow } from './support.js';

/** A cluster whose database can be looked into. */
function setUp() {
  const cluster = new Cluster();
  const database = new MemoryDatabase();
  cluster.connect = () => new MemoryStore(database, () => cluster.clock.now());
  const stored = () => {
    const texts = [...database.byKey.values()].flatMap(({ history, inbox, payloads, tasks, backlog }) => [
      ...history.map(({ events }) => events),
      ...inbox,
      ...payloads.values(),
      ...backlog.values(),
      ...[...tasks.values()].map(({ body }) => body),
    ]);
    for (const { text } of database.blobs.byId.values()) texts.push(text);
    for (const { result } of database.pastResults) texts.push(result);
    return texts.reduce((length, text) => length + text.length, 0);
  };
  return { cluster, database, stored };
}

const Relay = workflow('Relay', function* ($, input) {
  let value = input;
  for (let index = 0; index < 10; index++) value = yield* $.step(`work${index}`).call(work, value);
  return value;
});

const copy = (value) => JSON.parse(JSON.stringify(value));
const rows = Array.from({ length: 3000 }, (_, index) => ({ index, name: noise(12, index) }));

describe('a large value', () => {
  it.each([
    ['text', noise(100_000)],
    ['list of small things', rows],
    ['record of small things', Object.fromEntries(rows.map(({ name, index }) => [name, index]))],
    ['text of surrogates', `${[...noise(30_000)].join('😀')}\ud800`],
  ])('is stored once, and deleted with its instance: a %s', async (_, value) => {
    const { cluster, database, stored } = setUp();
    const member = cluster.open();
    await member.work([Relay], { work: copy });
    const run = await member.client(Relay).start(value);
    expect(await run.result()).toEqual(value);
    expect(stored()).toBeLessThan(JSON.stringify(value).length * 1.15);

    const reader = cluster.open().client(Relay).get(run.id);
    expect(await reader.describe()).toMatchObject({ input: value, output: value });
    expect(await reader.result()).toEqual(value);
    expect((await all(reader.history())).filter(({ output }) => output).map(({ output }) => output)).toEqual(
      Array(11).fill(value),
    );
    await run.purge();
    expect([database.blobs.byId.size, database.blobs.uses.size]).toEqual([0, 0]);
  });

  it('is shared by the tasks of a fan-out, which another worker can run', async () => {
    const { cluster, stored } = setUp();
    const html = noise(50_000);
    const Mailing = workflow('Mailing', function* ($, input) {
      const send = function* (to) {
        return yield* $.step('work').call(work, { to, html: input });
      };
      return yield* $.step('forEach').forEach([...Array(40).keys()], 'all', send);
    });
    const first = cluster.open();
    await first.work([Mailing], heldActivity(), { concurrency: 2 });
    const { id } = await first.client(Mailing).start(html);
    await cluster.idle();
    expect(stored()).toBeLessThan(75_000);

    first.kill();
    const second = cluster.open();
    await second.work([Mailing], { work: (mail) => (mail.html === html ? mail.to : null) });
    await cluster.advance(10_000);
    expect(await second.client(Mailing).get(id).result()).toEqual([...Array(40).keys()]);
  });

  it.each([
    ['short messages', 1000, (earlier, message) => [...(earlier ?? []), { role: 'user', message }]],
    ['long messages', 4000, (earlier, message) => [...(earlier ?? []), { role: 'user', message }]],
    ['text', 2000, (earlier, message) => `${earlier ?? ''}${message}`],
  ])('that grows by %s costs what is added', async (_, length, add) => {
    const costOf = async (count) => {
      const { cluster, stored } = setUp();
      const Chat = workflow('Chat', function* ($) {
        let chat = null;
        for (let index = 0; index < count; index++)
          chat = add(chat, yield* $.step(`work${index}`).call(work, { index, chat }));
        return JSON.stringify(chat).length;
      });
      const member = cluster.open();
      await member.work([Chat], { work: ({ index }) => noise(length, index) });
      expect(await (await member.client(Chat).start(null)).result()).toBeGreaterThan(count * length);
      return stored();
    };
    // Beside its message, a call stores the last piece of the chat again.
    expect(await costOf(100)).toBeLessThan(100 * (length + 12_000));
  });

  it('is told from data that looks like a reference', async () => {
    const { cluster, database } = setUp();
    const member = cluster.open();
    const large = noise(3000);
    await member.client(Once).start(large);
    const [id] = database.blobs.byId.keys();
    const value = [`\t${id}`, `\n${id}`, `[1e999,"${id}"]`, { id }, [null, id], JSON.parse(`{"__proto__":"${large}"}`)];
    const run = await member.client(Once).start(value);
    await cluster.open().work([Once]);
    await cluster.advance(2000);
    expect(JSON.stringify(await run.result())).toBe(JSON.stringify(value));
  });

  it('is not changed by what a caller does to its copy', async () => {
    const { cluster } = setUp();
    const member = cluster.open();
    await member.work([Once]);
    const run = await member.client(Once).start(rows);
    (await run.result()).length = 0;
    (await run.describe()).input[0].name = 'changed';
    expect(await run.describe()).toMatchObject({ input: rows, output: rows });
  });

  it('waits in an inbox, and is let go by continueAsNew', async () => {
    const { cluster, database, stored } = setUp();
    const Entity = workflow('Entity', function* ($) {
      yield* $.step('work').call(work, yield* $.step('Go').wait(Go));
      throw yield* $.continueAsNew(null);
    });
    const member = cluster.open();
    const run = await member.client(Entity).start(null);
    const values = [1, 2, 3].map((seed) => noise(20_000, seed));
    for (const value of [...values, ...values]) await run.raise('Go', value);
    expect(stored()).toBeLessThan(65_000);
    expect((await member.host.inspect({ id: run.id })).unread.map(({ data }) => data)).toEqual([...values, ...values]);

    const seen = [];
    await cluster.open().work([Entity], { work: (value) => void seen.push(value) });
    await cluster.advance(2000);
    expect(seen).toEqual([...values, ...values]);
    expect(database.blobs.byId.size).toBe(0);
  });

  it('outlives a replaced instance only as its past result, and is stored again after that has gone', async () => {
    const { cluster, database, stored } = setUp();
    const member = cluster.open();
    await member.work([Once], { work: () => noise(20_000) });
    const start = async (seed) => {
      const run = await member.client(Once).start(noise(20_000, seed), { id: 'a', ifExists: 'replace' });
      expect(await run.result()).toBe(noise(20_000));
      return run;
    };
    for (const seed of [1, 2, 3]) await start(seed);
    await (await start(4)).purge();
    expect(database.blobs.byId.size).toBe(0);
    await start(4);
    expect(stored()).toBeGreaterThan(40_000);
    expect(await cluster.open().client(Once).get('a').result()).toBe(noise(20_000));
  });

  it('is read as the replay of a long history reaches it, also after a failure', async () => {
    const { cluster } = setUp();
    const Sum = workflow('Sum', function* ($) {
      let sum = '';
      for (let index = 0; index < 12; index++) sum += (yield* $.step(`work${index}`).call(work, index))[0];
      return yield* $.step('last').call(work, sum + noise(3000));
    });
    const first = cluster.open();
    await first.work([Sum], {
      work: (index) => (index.length ? Promise.reject(new Error('no')) : `${index % 10}`.repeat(900_000 + index)),
    });
    const run = await first.client(Sum).start(null);
    await cluster.idle();
    expect(await statusOf(run)).toBe('Failed');
    first.kill();

    const second = cluster.open();
    await second.work([Sum]);
    const again = second.client(Sum).get(run.id);
    await again.retry();
    await cluster.advance(5000);
    expect(await again.result()).toBe(`012345678901${noise(3000)}`);
  });

  it('stalls a run that holds too many, until a worker with a larger heap comes', async () => {
    const { cluster } = setUp();
    const fetch = (index) => (index < 0 ? 'same' : `${index} `).repeat(200_000);
    const small = cluster.open({ platform: { heapLimit: 9 * 2 ** 20 } });
    const Collect = workflow('Collect', function* ($, items) {
      return (yield* FanOut.body($, items)).length;
    });
    await small.work([Collect], { work: fetch }, { concurrency: 2 });
    const same = await small.client(Collect).start(Array(16).fill(-1));
    expect(await same.result()).toBe(16);
    const distinct = await small.client(Collect).start([...Array(16).keys()]);
    await cluster.advance(2000);
    expect(await distinct.describe()).toMatchObject({ status: 'Stalled', error: { name: 'LimitExceeded' } });

    await cluster.open().work([Collect], { work: fetch });
    await cluster.advance(5000);
    expect(await distinct.result()).toBe(16);
  });

  it.each([
    ['missing', (blobs, id) => blobs.delete(id)],
    ['damaged', (blobs, id) => blobs.set(id, { text: '"other"', uses: 9 })],
  ])('that is %s fails every read, and stalls its instance', async (_, damage) => {
    const { cluster, database } = setUp();
    const run = await cluster
      .open()
      .client(FanOut)
      .start([noise(3000)]);
    damage(database.blobs.byId, [...database.blobs.byId.keys()][0]);
    const member = cluster.open();
    await member.work([FanOut, Waiter]);
    await cluster.advance(2000);
    await expect(member.client(FanOut).get(run.id).describe()).rejects.toThrow(/large value is missing/);
    const [summary] = (await member.host.list({}, { limit: 1 })).instances;
    expect(summary).toMatchObject({
      status: 'Stalled',
      error: { message: expect.stringMatching(/large value is missing/) },
    });
  });
});

it('a fan-out pauses sooner for distinct large inputs, but not for a shared one', async () => {
  const pausesOf = async (inputOf) => {
    const Wide = workflow('Wide', function* ($) {
      return yield* $.step('forEach').forEach([...Array(12).keys()], 'all', (index) =>
        $.step('work').call(work, inputOf(index)),
      );
    });
    const member = new Cluster().open();
    await member.work([Wide], { work: () => null });
    const run = await member.client(Wide).start(null);
    await run.result();
    return (await member.host.recordedHistory(run.id)).filter(({ type }) => type === 'Paused').length;
  };
  const text = 'x'.repeat(1_000_000);
  expect([await pausesOf((index) => ({ index, text })), await pausesOf((index) => ({ text: index + text }))]).toEqual([
    0, 1,
  ]);
});
