import { describe, expect, it } from 'vitest';
import { noise } from '../support/noise.js';
import { all, anything, Cluster, Go, heldActivity, Once, statusOf, work, workflow } from './support.js';

const Other = { name: 'Other', payload: anything };
const events = [Go, Other];
const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);

/** Takes a step with `body`, gives what that returns to `work`, and goes on as new, `input` times. */
function entity(body) {
  return workflow(
    'Entity',
    function* ($, left) {
      yield* $.step('work').call(work, yield* body($, left));
      if (left > 1) throw yield* $.continueAsNew(left - 1);
    },
    { events },
  );
}

const Queue = entity(($) => $.step('Go').wait(Go));

/** Starts it with these events waiting, and counts the length of all that is read and written after that. */
async function start(Entity, runs, raised, { database = 'memory', activity = (_) => {}, ...options } = {}) {
  const cluster = new Cluster(database);
  const traffic = { length: 0, largest: 0 };
  const count = (value) => {
    const { length } = JSON.stringify(value);
    traffic.length += length;
    traffic.largest = Math.max(traffic.largest, length);
    return value;
  };
  const wrap = (store) => {
    const [begin, backlog] = [store.begin.bind(store), store.backlog.bind(store)];
    store.backlog = (...args) => backlog(...args).then(count);
    store.begin = async (mode) => {
      const transaction = await begin(mode);
      const commit = transaction.commit.bind(transaction);
      return Object.assign(transaction, { commit: (changes) => commit(count(changes)) });
    };
    return store;
  };
  const client = cluster.open(options).client(Entity);
  const run = await client.start(runs);
  await Promise.all(raised.map(([name, data]) => run.raise(name, data)));
  const seen = [];
  const member = cluster.open({ wrap, ...options });
  const record = (value) => {
    seen.push(value);
    return activity(value);
  };
  await member.work([Entity, Once], { work: record });
  await cluster.advance(0);
  return { cluster, member, client, run, seen, traffic };
}

const go = (values) => values.map((value) => ['Go', value]);
const other = (values) => values.map((value) => ['Other', value]);
const unreadOf = async ({ host }, { id }) => (await host.inspect({ id })).unread.map(({ data }) => data);

describe('a backlog of events', () => {
  it.each([
    ['in order', (count) => [Queue, go(range(count)), range(count)]],
    [
      'behind those that nothing reads',
      (count) => [Queue, [...other(range(8 * count)), ...go(range(count))], range(count)],
    ],
    [
      'from the back, by where',
      (count) => [
        entity(($, left) => $.step('Go').wait(Go, (n) => n === left - 1)),
        go(range(count)),
        range(count).reverse(),
      ],
    ],
  ])('is taken %s for a cost in proportion', async (_, make) => {
    const costs = [];
    for (const count of [50, 200]) {
      const [Entity, raised, expected] = make(count);
      const { seen, traffic, run } = await start(Entity, count, raised);
      expect(seen).toEqual(expected);
      expect(await run.describe()).toMatchObject({ status: 'Completed', unreadEvents: raised.length - count });
      costs.push(traffic.length);
    }
    expect(costs[1] / costs[0]).toBeLessThan(5.5);
  });

  // With `forgetful`, every turn is also replayed.
  describe.each([
    ['memory', true],
    ['sqlite', false],
  ])('on %s', (database, forgetful) => {
    const options = { database, forgetful };

    it('keeps the order of several names, and of events that come later', async () => {
      const Any = entity(function* ($) {
        return (yield* $.step('any').waitAny(events)).data;
      });
      const held = heldActivity();
      const raised = range(30).map((n) => [n % 3 ? 'Go' : 'Other', n]);
      const { cluster, run, seen } = await start(Any, 40, raised, { ...options, activity: held.work });
      for (const n of range(40)) {
        if (n < 10) await run.raise(n % 2 ? 'Go' : 'Other', 30 + n);
        await cluster.advance(0);
        held.calls[n].resolve();
        await cluster.advance(0);
      }
      expect(seen).toEqual(range(40));
    });

    it('is there before the first step: for a handler, a discard, a race, and a timeout that has passed', async () => {
      const Entity = entity(function* ($) {
        const handled = [];
        yield* $.handlers($.on(Other, (n) => handled.push(n)));
        const atOnce = handled.length;
        yield* $.step('discard').discard(Go, (n) => n % 2 === 0);
        const winner = yield* $.step('race').race({
          event: () => $.step('first').wait(Go),
          *nothing() {},
        });
        const inTime = yield* $.step('timeout').within({ timeout: '0s', waits: true }, () => $.step('second').wait(Go));
        return [atOnce, winner, inTime.value];
      });
      const { seen, run, member } = await start(Entity, 2, [...go(range(20)), ...other(range(5))], options);
      expect(seen).toEqual([
        [5, 'event', 3],
        [0, 'event', 7],
      ]);
      expect((await run.describe()).unreadEvents).toBe(6);
      expect(await unreadOf(member, run)).toEqual([9, 11, 13, 15, 17, 19]);
    });

    it('gives a where that draws or throws what it would have got from history', async () => {
      const Entity = entity(function* ($, left) {
        if (left === 3) return yield* $.step('Go').wait(Go, (n) => n >= 5 && $.random() < 2);
        const fails = (n) => n.missing.field;
        if (left === 2)
          return yield* $.step('try').race({
            wait: () => $.step('Go').wait(Go, (n) => n === 9 || (n > 9 && fails(n))),
          });
        return yield* $.step('Go').wait(Go);
      });
      const { seen, run, member } = await start(Entity, 3, go(range(20)), options);
      expect(seen).toEqual([5, 'wait', 0]);
      expect(await unreadOf(member, run)).toEqual(range(20).filter((n) => ![0, 5, 9].includes(n)));
    });

    it('gets back the events that a retry takes back', async () => {
      let isBroken = true;
      const Entity = entity(function* ($) {
        yield* $.step('before').call(work, 'before');
        const pair = [yield* $.step('one').wait(Go), yield* $.step('two').wait(Go)];
        if (isBroken && pair[0] === 2) throw $.step('fail').fail('Broken');
        return pair;
      });
      const { cluster, seen, run, member } = await start(Entity, 3, go(range(20)), options);
      expect(await statusOf(run)).toBe('Failed');
      isBroken = false;
      await run.retry();
      await cluster.advance(2000);
      expect(seen.filter(Array.isArray).flat()).toEqual(range(6));
      expect(await unreadOf(member, run)).toEqual(range(14, 6));
    });

    it('holds large values, which go with it', async () => {
      const values = range(20).map((seed) => noise(5000, seed));
      const Entity = entity(($, left) => $.step('Go').wait(Go, (text) => text === values[left * 5]));
      const { seen, run, member } = await start(Entity, 3, go(values), options);
      expect(seen).toEqual([15, 10, 5].map((index) => values[index]));
      expect(await unreadOf(member, run)).toEqual(values.filter((value) => !seen.includes(value)));
    });
  });

  it('is read further when a long run looks beyond what was read', async () => {
    const Entity = entity(function* ($) {
      for (const n of range(260)) yield* $.step(`before${n}`).call(work, null);
      return yield* $.step('Other').wait(Other);
    });
    const { seen, run } = await start(Entity, 1, [...go(range(2500)), ...other(['far'])]);
    expect(seen).toEqual([...Array(260).fill(null), 'far']);
    expect((await all(run.history())).filter(({ type }) => type === 'EventRaised')).toHaveLength(1);
  });

  it('counts towards the limit, and stays when a cancel comes between runs', async () => {
    const held = heldActivity();
    const { cluster, run, seen } = await start(Queue, 99, go(range(30)), {
      limits: { unreadEvents: 30 },
      activity: held.work,
    });
    await run.raise('Go', 30);
    await expect(run.raise('Go', 31)).rejects.toMatchObject({ name: 'LimitExceeded' });
    await run.suspend();
    held.calls[0].resolve();
    await cluster.advance(0);
    await run.cancel();
    await cluster.advance(2000);
    expect(await run.describe()).toMatchObject({ status: 'Cancelled', unreadEvents: 30 });
    expect(seen).toEqual([0]);
  });

  it('hands the events with orStart to the next instance, in order', async () => {
    const cluster = new Cluster();
    const member = cluster.open();
    const client = member.client(Queue);
    await client.start(2, { id: 'a' });
    for (const n of range(30)) await (n % 3 ? client.raiseOrStart('a', 'Go', n, 99) : client.get('a').raise('Go', n));
    const seen = [];
    await member.work([Queue], { work: (n) => void seen.push(n) });
    await cluster.advance(0);
    expect(seen).toEqual(range(30).filter((n) => n < 2 || n % 3));
  });
});

describe.each([false, true])('a backlog of large events (replayed after each turn: %s)', (forgetful) => {
  const filler = 'x'.repeat(400_000);
  const documents = go(range(30).map((n) => ({ n, text: n + filler })));
  // The events come to 12 MB, and a run may hold 6.
  const options = { forgetful, platform: { heapLimit: 18_000_000 } };

  /** Runs `body` once, and checks that no turn brought in more than 4 MiB. */
  async function take(body) {
    const { cluster, member, run, seen } = await start(entity(body), 1, documents, options);
    await cluster.advance(2000);
    const counts = [0];
    for (const { type } of await member.host.recordedHistory(run.id)) {
      if (type === 'Continued') counts.push(0);
      if (type === 'EventRaised') counts[counts.length - 1]++;
    }
    expect(Math.max(...counts)).toBeLessThanOrEqual(10);
    return { cluster, member, run, seen, counts, ...(await run.describe()) };
  }

  it('reaches its handler in parts, in order and before the first step', async () => {
    const { seen } = await take(function* ($) {
      const handled = [];
      yield* $.handlers($.on(Go, ({ n }) => handled.push(n)));
      return [...handled];
    });
    expect(seen).toEqual([range(30)]);
  });

  it('is discarded in parts, with no turn of another branch in between', async () => {
    const { seen, unreadEvents } = await take(($) =>
      $.step('parallel').parallel({
        drop: () => $.step('discard').discard(Go, ({ n }) => n < 27),
        *first() {
          return (yield* $.step('Go').wait(Go)).n;
        },
      }),
    );
    expect([seen[0].first, unreadEvents]).toEqual([27, 2]);
  });

  it('loses nothing to a discard whose where throws for the last', async () => {
    const { status, unreadEvents } = await take(($) => $.step('discard').discard(Go, ({ n }) => n < 29 || n.no.field));
    expect([status, unreadEvents]).toEqual(['Failed', 30]);
  });

  it('is searched in parts by a wait, which brings in only its event', async () => {
    const { seen, counts } = await take(function* ($) {
      return (yield* $.step('Go').wait(Go, ({ n }) => n >= 28)).n;
    });
    expect(seen).toEqual([28]);
    expect(counts.filter(Boolean)).toEqual([1]);
    expect(counts.length).toBeGreaterThan(2);
  });

  it('stalls a run whose where draws for each, and so must keep them', async () => {
    const stalled = await take(($) => $.step('Go').wait(Go, () => $.random() > 1));
    expect(stalled).toMatchObject({ status: 'Stalled', error: { name: 'LimitExceeded' } });
  });

  it('stalls a retry that needs them together, until a worker with a larger heap comes', async () => {
    let isBroken = true;
    const body = function* ($) {
      let count = 0;
      yield* $.handlers($.on(Go, () => count++));
      if (isBroken) throw $.step('fail').fail('Broken');
      return count;
    };
    const { cluster, run, seen } = await take(body);
    isBroken = false;
    await run.retry();
    await cluster.advance(2000);
    expect(await run.describe()).toMatchObject({ status: 'Stalled', error: { name: 'LimitExceeded' } });
    await cluster.open().work([entity(body)], { work: (count) => void seen.push(count) });
    await cluster.advance(5000);
    expect(seen).toEqual([30]);
  });
});

it('a long inbox is drained in parts, none of which is written again', async () => {
  const Loop = workflow('Loop', function* ($, count) {
    let sum = 0;
    for (const n of $.step('loop').each(range(count))) sum += Number((yield* $.step('Go').wait(Go)) === n);
    return sum;
  });
  const { cluster, run, traffic } = await start(Loop, 6000, []);
  await run.suspend();
  await Promise.all(range(6000).map((n) => run.raise('Go', n)));
  await run.resume();
  await cluster.advance(2000);
  expect(await run.result()).toBe(6000);
  expect(traffic.largest).toBeLessThan(traffic.length / 3);
});
