import { describe, expect, it } from 'vitest';
import { anything, Cluster, heldActivity, statusOf, work, workflow } from './support.js';

const Item = { name: 'Item', payload: anything };
const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);
const padding = 'x'.repeat(1800);

/** The first instance makes a call. Then each gives the numbers of as many events as it is told. */
const Box = workflow(
  'Box',
  function* ($, { isFirst, count }) {
    if (isFirst) yield* $.step('work').call(work, null);
    const numbers = [];
    while (numbers.length < count) numbers.push((yield* $.step('Item').wait(Item)).n);
    return numbers;
  },
  { events: [Item] },
);

/** Notes the longest of the reads and commits. */
function watched(traffic) {
  const measure = (object, name) => {
    const call = object[name].bind(object);
    object[name] = async (...args) => {
      const result = await call(...args);
      traffic.longest = Math.max(traffic.longest, JSON.stringify([args, result]).length);
      return result;
    };
  };
  return (store) => {
    const begin = store.begin.bind(store);
    for (const name of ['inbox', 'backlog', 'history']) measure(store, name);
    store.begin = async (mode) => {
      const transaction = await begin(mode);
      for (const name of ['inboxes', 'histories', 'commit']) measure(transaction, name);
      return transaction;
    };
    return store;
  };
}

/** Raises `count` events. Those that are `forwarded` ask for an instance that takes as many. */
function raiseAll(client, count, forwarded) {
  const raise = (n) =>
    forwarded.includes(n)
      ? client.raiseOrStart('box', 'Item', { n, padding }, { count: forwarded.length })
      : client.get('box').raise('Item', { n, padding });
  return Promise.all(range(count).map(raise));
}

/** The result of the first call stands before all the events, in the inbox of a suspended instance. */
async function suspended(cluster, member, count, answer) {
  const held = heldActivity();
  const worker = await member.work([Box], { work: held.work });
  const run = await member.client(Box).start({ isFirst: true, count }, { id: 'box' });
  await cluster.advance(0);
  await run.suspend();
  answer(held.calls[0]);
  await cluster.advance(0);
  return { run, held, worker };
}

describe('an instance that ends with many unread events', () => {
  const count = 3500;
  const forwarded = [7, 1500, count - 1];
  const mostRead = 4.5 * 2 ** 20;

  it.each(['inbox', 'backlog', 'history'])('is terminated without reading all of its %s at once', async (place) => {
    const cluster = new Cluster();
    const member = cluster.open();
    const client = member.client(Box);
    const start = () => client.start({ isFirst: true, count: 0 }, { id: 'box' });
    if (place !== 'history') await start();
    else await start().then(() => member.work([Box], heldActivity()).then(() => cluster.advance(0)));
    await raiseAll(client, count, forwarded);
    if (place === 'backlog') await member.work([Box], heldActivity());
    await cluster.advance(0);

    const traffic = { longest: 0 };
    await cluster
      .open({ wrap: watched(traffic) })
      .client(Box)
      .get('box')
      .terminate();
    expect(traffic.longest).toBeLessThan(mostRead);
    await member.work([Box]);
    await cluster.advance(2000);
    expect(await client.get('box').result()).toEqual(forwarded);
  });

  it.each(['memory', 'sqlite'])('fails, and keeps for a retry only the events that stay, on %s', async (database) => {
    const cluster = new Cluster(database);
    const traffic = { longest: 0 };
    const member = cluster.open({ wrap: watched(traffic) });
    const client = cluster.open().client(Box);
    const staying = range(count).filter((n) => !forwarded.includes(n));
    const { run, held } = await suspended(cluster, member, staying.length, ({ reject }) => reject(new Error('no')));
    await raiseAll(client, count, forwarded);
    // It resumes the instance, and comes too late to cancel it.
    await run.cancel();
    await cluster.advance(0);
    expect(traffic.longest).toBeLessThan(mostRead);
    expect(await client.get('box').result()).toEqual(forwarded);

    const [failed] = (await member.host.list({ status: ['Failed'] }, { limit: 1 })).instances;
    expect(failed.unreadEvents).toBe(staying.length);
    const { unread } = await member.host.inspect({ id: failed.id });
    expect(unread.map(({ data }) => data.n)).toEqual(staying.slice(0, unread.length));
    await member.client(Box).get(failed.id).retry();
    await cluster.advance(0);
    held.calls[1].resolve();
    await cluster.advance(0);
    expect(await client.get(failed.id).result()).toEqual(staying);
  });

  it('waits for a larger heap if too many of them have orStart', async () => {
    const cluster = new Cluster();
    const small = cluster.open({ platform: { heapLimit: 6 * 2 ** 20 } });
    const { run } = await suspended(cluster, small, 0, ({ resolve }) => resolve());
    await raiseAll(small.client(Box), 1300, range(1300));
    const error = { name: 'LimitExceeded', message: expect.stringContaining('with orStart take more than 1 MiB') };
    await expect(run.terminate()).rejects.toMatchObject(error);
    expect(await statusOf(run)).toBe('Suspended');

    await run.resume();
    await cluster.advance(2000);
    expect(await run.describe()).toMatchObject({ status: 'Stalled', error, unreadEvents: 1300 });
    await cluster.open().work([Box]);
    await cluster.advance(2000);
    expect(await run.result()).toEqual(range(1300));
  });
});
