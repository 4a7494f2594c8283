import { beforeAll, expect, it } from 'vitest';
import { all, aroundCommits, Cluster, heldActivity, statusOf } from '../host/support.js';
import { build } from '../support/build.js';

const orders = (search) => `
workflow: Order
input: { customer: string, note?: string, amount?: number, due?: datetime, gift?: boolean, way?: string }
events: { Add: number, Go: null }
errors: { Declined: null }
activities:
  work: { input: string, retry: { attempts: 1, whenExhausted: hold } }
state:
  total: { type: number, initial: 0 }
${search}
handlers:
  Add:
    - set: { state.total: "\${ state.total + event }" }
steps:
  - stage: Waiting for \${ input.customer }
  - { id: gate, wait: Go }
  - if: input.way === 'again'
    continueAsNew: { customer: "\${ input.customer }!" }
  - if: input.way === 'fail'
    id: decline
    fail: No money
    error: Declined
  - { id: pay, stage: Paying, call: work, with: "\${ input.customer }" }
  - { id: ship, stage: Shipping, call: work, with: shipped }
---
workflow: Parent
steps:
  - { run: Order, with: { customer: child }, instanceId: child }
  - log: done
---
workflow: Round
input: integer
events: { Go: null }
${search && `search: { round: "\${ input }" }`}
steps:
  - wait: Go
  - continueAsNew: \${ input + 1 }
---
workflow: Wide
events: { Go: null }
steps:
  - parallel:
      many:
        - forEach: n
          in: \${ range(150) }
          concurrency: all
          do: [{ id: nap, sleep: 1h }]
      last:
        - wait: Go
        - { id: late, wait: Go }
`;

const declared = `search:
  customer: \${ input.customer }
  note: \${ input.note }
  amount: \${ input.amount }
  due: \${ input.due }
  gift: \${ input.gift }
  total: \${ state.total }
  third: \${ input.note!.split(',')[2]!.trim() }`;

const builds = {};

export function describeFinding(database) {
  beforeAll(async () => {
    builds.searched ??= await build(orders(declared));
    builds.plain ??= await build(orders(''));
    builds.edited ??= await build(orders('search: { customer: "${ input.customer.toUpperCase() }" }'));
  }, 60_000);

  function open(cluster, name = 'searched', options = {}) {
    const member = cluster.open(options);
    const { workflows } = builds[name].program;
    const clientOf = (wanted) => member.client(workflows.find(({ signature }) => signature.name === wanted));
    const orders = clientOf('Order');
    return {
      ...member,
      clientOf,
      orders,
      run: (work = () => {}) => member.work(workflows, { work }),
      /** Also holds `count` to the list. */
      async ids(filter, client = orders) {
        const ids = (await all(client.list(filter))).map(({ id }) => id);
        expect(await client.count(filter)).toBe(ids.length);
        return ids;
      },
    };
  }

  it('finds an instance by its input once it is started, with no worker', async () => {
    const cluster = new Cluster(database);
    const { orders, ids } = open(cluster);
    await orders.start({ customer: 'c1' }, { id: 'a' });
    const later = await orders.start({ customer: 'c1' }, { id: 'b', startAt: '2100-01-01T01:00:00+01:00' });
    await orders.raiseOrStart('c', 'Add', 5, { customer: 'c2' });
    expect(await ids({ where: { customer: 'c1' } })).toEqual(['b', 'a']);
    expect(await ids({ where: { customer: 'c2' }, status: 'Pending' })).toEqual(['c']);
    expect(await ids({ where: { total: { gte: 0 } } })).toEqual([]);
    expect(await ids({})).toEqual(['c', 'b', 'a']);
    expect((await later.describe()).startAt).toBe('2100-01-01T00:00:00.000Z');
    expect(await orders.get('a').describe()).not.toHaveProperty('startAt');
  });

  it('compares exactly', async () => {
    const cluster = new Cluster(database);
    const { orders, ids } = open(cluster);
    const long = 'é'.repeat(5000);
    const values = {
      note: ['', '\0', '\0a', ' ', 'B', 'a', 'a\0', 'a ', 'a!', 'ab', '~', 'é', `${long}a`, '\ud800', '😀', '\uffff'],
      amount: [-1e300, -2, -1.5, -5e-324, 0, 5e-324, 0.1, 0.1 + 2 ** -56, 2, 10, 2 ** 53 - 2, 2 ** 53 - 1, 1e300],
      due: ['1960-01-01T00:00:00Z', '2030-01-01T10:00:00+05:00', '2030-01-01T06:00:00Z', '2030-01-01T02:00:00-05:00'],
    };
    for (const [name, list] of Object.entries(values)) {
      const made = list.map((_, index) => `${name}${index}`);
      await Promise.all(
        list.map((value, index) => orders.start({ customer: 'c', [name]: value }, { id: made[index] })),
      );
      const matching = async (condition) => (await ids({ where: { [name]: condition } })).reverse();
      for (const [index, value] of list.entries()) {
        expect(await matching(value)).toEqual([made[index]]);
        if (value.length > 256) continue;
        expect(await matching({ gt: value })).toEqual(made.slice(index + 1));
        expect(await matching({ lte: value })).toEqual(made.slice(0, index + 1));
      }
    }
    expect(await ids({ where: { note: `${long}b` } })).toEqual([]);
    expect(await ids({ where: { amount: -0 } })).toEqual(['amount4']);
    expect(await ids({ where: { amount: { gte: 2, lt: 10 } } })).toEqual(['amount8']);
    expect(await ids({ where: { due: new Date('2030-01-01T05:00:00Z') } })).toEqual(['due1']);
    await orders.start({ customer: 'c', gift: false }, { id: 'plain' });
    expect([await ids({ where: { gift: false } }), await ids({ where: { gift: true } })]).toEqual([['plain'], []]);
  });

  it('refuses what can match nothing by mistake', async () => {
    const { orders } = open(new Cluster(database));
    for (const [filter, message] of [
      [{ where: { custmer: 'c1' } }, 'does not have "custmer" in its search. The names are customer, note'],
      [{ where: { constructor: 'c1' } }, 'does not have "constructor"'],
      [{ where: { total: '100' } }, 'total must be a number, not "100"'],
      [{ where: { due: '2030-01-01T09:00:00' } }, 'due must be a time'],
      [{ where: { customer: undefined } }, '"customer" needs a string'],
      [{ where: { total: { gte: Number.NaN } } }, '"total" needs a string'],
      [{ where: { total: { over: 1 } } }, 'one or more of gt, gte, lt and lte'],
      [{ where: { total: {} } }, 'one or more of gt'],
      [{ where: { gift: { gt: false } } }, 'has no range'],
      [{ where: { note: { gt: 'a'.repeat(257) } } }, 'at most 256 characters'],
      [{ stage: '' }, 'stage must not be empty'],
    ]) {
      const refusal = { name: 'InvalidData', message: expect.stringContaining(message) };
      await expect(all(orders.list(filter))).rejects.toMatchObject(refusal);
      await expect(orders.count(filter)).rejects.toMatchObject(refusal);
    }
  });

  it('follows the state, a new run, the end, a restart and a purge', async () => {
    const cluster = new Cluster(database);
    const { orders, ids, run, clientOf } = open(cluster, 'searched', { forgetful: true });
    await run();
    const handle = await orders.start({ customer: 'c1', way: 'again', note: 'a, b' }, { id: 'a' });
    await handle.raise('Add', 120);
    expect(await ids({ where: { customer: 'c1', total: { gte: 100 } }, version: 1 })).toEqual(['a']);
    expect(await ids({ where: { third: { gte: '' } } })).toEqual([]);
    await handle.raise('Go');
    expect(await ids({ where: { customer: 'c1' } })).toEqual([]);
    expect(await ids({ where: { note: 'a, b' } })).toEqual([]);
    await handle.raise('Go');
    await handle.result();
    expect(await ids({ where: { customer: 'c1!', total: 0 }, stage: 'Shipping' })).toEqual(['a']);

    await handle.restart({ input: { customer: 'c2' } });
    expect(await ids({ where: { customer: 'c2' } })).toEqual(['a']);
    expect(await ids({ where: { customer: 'c1!' } })).toEqual([(await handle.describe()).restartOf]);
    await handle.terminate();
    await handle.purge();
    expect(await ids({ where: { total: 0 } })).toEqual([]);

    await clientOf('Round').raiseOrStart('round', 'Go', null, 1);
    await clientOf('Round').get('round').raise('Go');
    expect(await ids({ where: { round: 3 } }, clientOf('Round'))).toEqual(['round']);

    await clientOf('Parent').start();
    expect(await ids({ where: { customer: 'child' } })).toEqual(['child']);
  });

  it('finds by stage, step and error, whether or not a worker has the instance', async () => {
    const cluster = new Cluster(database);
    const { orders, ids, run } = open(cluster);
    const { calls, work } = heldActivity();
    await run(work);
    await orders.start({ customer: 'c\0' }, { id: 'waits' });
    for (const [id, way] of [['fails', 'fail'], ['busy'], ['held']])
      await orders.raiseOrStart(id, 'Go', null, { customer: id, way });
    await cluster.idle();
    calls[1].reject(new Error('down'));
    await cluster.advance(0);
    expect(await statusOf(orders.get('held'))).toBe('Held');

    expect(await ids({ stage: 'Waiting for c\0', step: 'gate' })).toEqual(['waits']);
    expect(await ids({ error: 'Declined', step: 'decline' })).toEqual(['fails']);
    expect(await ids({ stage: 'Paying' })).toEqual(['held', 'busy']);
    expect(await ids({ step: 'pay', where: { customer: 'busy' } })).toEqual(['busy']);
    expect(await ids({ step: 'pay', error: 'ActivityFailed' })).toEqual(['held']);
    expect(await ids({ step: 'pay', version: 2 })).toEqual([]);

    await orders.get('busy').suspend();
    expect(await ids({ step: 'pay', status: 'Suspended' })).toEqual(['busy']);
    expect(await orders.all({ error: 'ActivityFailed', where: { total: 0 } }).retry()).toEqual({
      done: 1,
      refused: {},
    });
    await cluster.advance(0);
    calls[2].resolve();
    await cluster.advance(0);
    expect([await ids({ error: 'ActivityFailed' }), await ids({ step: 'ship' })]).toEqual([[], ['held']]);
    expect(await ids({ stage: 'Paying' })).toEqual(['busy']);
  });

  it('acts on no instance that has stopped matching since it was listed', async () => {
    const cluster = new Cluster(database);
    const { orders, run, host } = open(cluster);
    await run();
    for (const id of ['a', 'b']) await orders.start({ customer: id }, { id });
    const matches = host.matches.bind(host);
    host.matches = (...given) => matches(...given).finally(() => orders.get('b').raise('Add', 1));
    expect(await orders.all({ where: { total: 0 } }).terminate()).toEqual({ done: 1, refused: { NoLongerMatches: 1 } });
    expect(await statusOf(orders.get('b'))).toBe('Running');
  });

  it('finds a step that waits behind more than waitingFor shows', async () => {
    const cluster = new Cluster(database);
    const { clientOf, ids, run } = open(cluster);
    await run();
    const wide = clientOf('Wide');
    const handle = await wide.start(null, { id: 'wide' });
    await cluster.idle();
    await handle.raise('Go');
    await cluster.idle();
    expect((await handle.describe()).waitingFor.map(({ step }) => step)).not.toContain('late');
    expect(await ids({ step: 'late' }, wide)).toEqual(['wide']);
    await handle.raise('Go');
    expect([await ids({ step: 'late' }, wide), await ids({ step: 'nap' }, wide)]).toEqual([[], ['wide']]);
  });

  it('writes no term for the steps of a quick run', async () => {
    const cluster = new Cluster(database);
    const written = [];
    const wrap = aroundCommits((changes, commit) => {
      written.push(...changes.writes.flatMap(({ terms }) => terms ?? []));
      return commit(changes);
    });
    const { orders, run } = open(cluster, 'plain', { wrap });
    await run();
    await (await orders.raiseOrStart('a', 'Go', null, { customer: 'c1' })).result();
    expect(written).toEqual([['stage', ['"Shipping"']]]);
  });

  it('gives a new search to the instances that are there, once all workers have it', async () => {
    const cluster = new Cluster(database);
    const old = open(cluster, 'plain');
    const worker = await old.run();
    await old.orders.start({ customer: 'c1' }, { id: 'waits' });
    await old.orders.get('waits').raise('Add', 7);
    await old.orders.raiseOrStart('failed', 'Go', null, { customer: 'c1', way: 'fail' });
    await (await old.orders.raiseOrStart('done', 'Go', null, { customer: 'c1' })).result();
    await (await old.orders.start({ customer: 'c1', note: 'x'.repeat(50_000) }, { id: 'suspended' })).suspend();
    const before = await old.orders.get('waits').describe();

    const { ids, run, orders } = open(cluster);
    await run();
    await cluster.advance(3000);
    expect(await ids({ where: { customer: 'c1' } })).toEqual([]);
    await worker.stop();
    await cluster.advance(3000);
    expect(await ids({ where: { customer: 'c1' } })).toEqual(['suspended', 'done', 'failed', 'waits']);
    expect(await ids({ where: { total: 7 } })).toEqual(['waits']);
    expect(await ids({ where: { note: 'x'.repeat(50_000) } })).toEqual(['suspended']);
    expect(await orders.get('waits').describe()).toEqual(before);
    // With no build, it goes by what the workers declare.
    expect(await old.host.countOf({ where: ['total>6', 'customer=c1'] })).toBe(1);

    // A rollback drops the values of what it touches, and an old caller gives none.
    const again = await old.run();
    await old.orders.get('waits').raise('Add', 1);
    await cluster.advance(2000);
    await again.stop();
    await cluster.advance(63_000);
    await old.orders.start({ customer: 'c1' }, { id: 'later', startAt: '2100-01-01' });
    await cluster.advance(63_000);
    expect(await ids({ where: { customer: 'c1' } })).toEqual(['later', 'suspended', 'done', 'failed', 'waits']);
  });

  it('goes on with an edited search where a worker that was killed left off', async () => {
    const cluster = new Cluster(database);
    const { orders } = open(cluster);
    await Promise.all(Array.from({ length: 1100 }, () => orders.start({ customer: 'c1' }, { startAt: '2100-01-01' })));
    const first = open(cluster, 'edited');
    await first.run();
    const count = (client) => client.count({ where: { customer: 'C1' } });
    await cluster.idle();
    expect(await count(first.orders)).toBe(1000);
    first.kill();

    const second = open(cluster, 'edited');
    const list = second.store.list.bind(second.store);
    const places = [];
    second.store.list = (filter, after, ...rest) => {
      if (filter.workflow === 'Order') places.push(after);
      return list(filter, after, ...rest);
    };
    await second.run();
    await cluster.idle();
    expect(places[0]).toBeDefined();
    expect(await count(second.orders)).toBe(1100);
    expect(await orders.count({ where: { customer: 'c1' } })).toBe(0);
  });
}
