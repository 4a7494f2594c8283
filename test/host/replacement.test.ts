import { describe, expect, it } from 'vitest';
import { build } from '../support/build.js';
import { all, Cluster, Once, statusOf } from './support.js';

const { program } = await build(`
workflow: Cart
output: string
events: { Add: string, Go: }
activities:
  work: { input: string }
steps:
  - { wait: Add, as: item }
  - wait: Go
  - call: work
    with: charge
    compensate: [{ call: work, with: refund }]
  - { call: work, with: "\${ item }" }
  - return: \${ item }
---
workflow: Queue
output: string
steps:
  - { wait: Add, as: item }
  - wait: Go
  - { call: work, with: "\${ item }" }
  - { wait: Add, as: next, timeout: 1s, onTimeout: [return: "\${ item } alone in \${ workflow.id }"] }
  - return: \${ item } and \${ next }
events: { Add: string, Go: }
---
workflow: Line
input: string
output: string
steps:
  - { call: work, with: "first of \${ input }" }
  - { call: work, with: "\${ input }" }
  - return: \${ workflow.id }
---
workflow: Order
input: string
output: string
steps:
  - { run: Line, with: "\${ input }", instanceId: line, as: id }
  - return: \${ id }
---
workflow: Forgiving
input: string
steps:
  - { run: Line, with: "\${ input }", instanceId: line, catch: [log: caught] }
---
workflow: Shop
steps:
  - { run: Cart, instanceId: cart, retry: { attempts: 2, only: [CompensationFailed] } }
---
workflow: Checkout
output: string
events: { Add: string }
steps:
  - { run: Queue, instanceId: queue, as: item }
  - { wait: Add }
  - return: \${ item }
---
workflow: Persistent
input: string
steps:
  - { run: Line, with: "\${ input }", instanceId: line, retry: { attempts: 2 } }
`);

const named = (name) => program.workflows.find(({ signature }) => signature.name === name);

describe.each(['memory', 'sqlite'])('replacing an instance on %s', (database) => {
  async function setUp(...down: string[]) {
    const cluster = new Cluster(database);
    const [node, other] = [cluster.open(), cluster.open()];
    const failing = new Set(down);
    const calls = [];
    await node.work(program.workflows, {
      work(input, { idempotencyKey, instanceId }) {
        calls.push({ input, idempotencyKey, instanceId });
        if (failing.has(input)) throw new Error('down');
      },
    });
    const client = (name) => node.client(named(name));
    const failed = async (name) => (await all(client(name).list({ status: 'Failed' }))).map(({ id }) => id);
    const inputs = () => calls.map(({ input }) => input);
    const outcome = async (handle) => {
      const result = handle.result().catch((error) => error.error?.name ?? error.name);
      await cluster.advance(2000);
      return result;
    };
    return { cluster, other, failing, calls, inputs, client, failed, outcome };
  }

  describe('result() in another process', () => {
    it.each([
      ['good', 'good'],
      ['bad', 'ActivityFailed'],
    ])('gives the end of the %s run that it waited for, however many have followed', async (item, expected) => {
      const { cluster, other, client } = await setUp('bad');
      const run = await client('Cart').raiseOrStart('a', 'Add', item, null);
      const result = other
        .client(named('Cart'))
        .get('a')
        .result()
        .catch((error) => error.error.name);
      await cluster.idle();
      other.freeze();
      for (const next of ['second', 'third']) {
        await client('Cart').raiseOrStart('a', 'Add', next, null);
        await run.raise('Go');
        await cluster.idle();
      }
      await run.terminate();
      await client('Cart').start(null, { id: 'a', ifExists: 'replace' });
      other.thaw();
      await cluster.advance(1000);
      expect(await result).toBe(expected);
    });

    it('is told that the instance is gone if it was purged, and is not given the next one', async () => {
      const { cluster, other, client } = await setUp();
      const run = await client('Cart').start(null, { id: 'a' });
      const result = other
        .client(named('Cart'))
        .get('a')
        .result()
        .catch((error) => error.name);
      await cluster.idle();
      other.freeze();
      await run.terminate();
      await client('Cart').start(null, { id: 'a', ifExists: 'replace' });
      await run.terminate();
      await run.purge();
      await (await client('Cart').start(null, { id: 'a' })).terminate();
      other.thaw();
      await cluster.advance(1000);
      expect(await result).toBe('InstanceNotFound');
    });
  });

  describe('a failed instance whose id is taken', () => {
    const ways = {
      raiseOrStart: (carts, id) => carts.raiseOrStart(id, 'Add', 'next', null),
      replace: (carts, id) => carts.start(null, { id, ifExists: 'replace' }),
    };

    it.each([
      ['raiseOrStart', 'a'],
      ['replace', 'a'],
      ['replace', '😀'.repeat(256)],
    ])('by %s stays listed and readable, and its refund can be retried', async (way, id) => {
      const { client, failed, failing, calls, outcome } = await setUp('bad', 'refund');
      const carts = client('Cart');
      const run = await carts.raiseOrStart(id, 'Add', 'bad', null);
      await run.raise('Go');
      expect(await outcome(run)).toBe('CompensationFailed');
      const history = await all(run.history());
      await ways[way](carts, id);

      const [asideId, ...others] = await failed('Cart');
      expect([asideId, others]).toEqual([expect.stringMatching(/^(a|😀+-\w{16})~\w{8}$/u), []]);
      const aside = carts.get(asideId);
      expect(await all(aside.history())).toEqual(history);
      failing.delete('refund');
      await aside.retry();
      expect(await outcome(aside)).toBe('ActivityFailed');
      const [first, second, ...more] = calls.filter(({ input }) => input === 'refund');
      expect([second, more]).toEqual([{ ...first, instanceId: id }, []]);
      expect(await statusOf(run)).toBe('Running');
    });

    it('does not read again, when it is retried, the event that went on to the next instance', async () => {
      const { cluster, client, failed, failing, outcome, inputs } = await setUp('bad');
      const queues = client('Queue');
      const run = await queues.raiseOrStart('a', 'Add', 'bad', null);
      await queues.raiseOrStart('a', 'Add', 'second', null);
      await run.raise('Go');
      await cluster.idle();
      const aside = queues.get((await failed('Queue'))[0]);
      expect(await aside.describe()).toMatchObject({ unreadEvents: 0 });
      await aside.retry();
      expect(await outcome(aside)).toBe('ActivityFailed');
      failing.clear();
      await aside.retry();
      expect(await outcome(aside)).toBe('bad alone in a');
      await run.raise('Go');
      expect(await outcome(run)).toBe('second alone in a');
      expect(inputs()).toEqual(['bad', 'bad', 'bad', 'second']);
    });

    it('takes its children along, and retries them while the next instance has their ids', async () => {
      const { client, failed, failing, outcome, inputs } = await setUp('bad');
      const orders = client('Order');
      expect(await outcome(await orders.start('bad', { id: 'a' }))).toBe('ActivityFailed');
      expect(await outcome(await orders.start('good', { id: 'a', ifExists: 'replace' }))).toBe('line');
      const [[parentId], [childId]] = [await failed('Order'), await failed('Line')];
      expect(await client('Line').get(childId).describe()).toMatchObject({
        id: parentId.replace('a', 'line'),
        parentId,
      });

      failing.clear();
      await orders.get(parentId).retry();
      expect(await outcome(orders.get(parentId))).toBe('line');
      expect(inputs()).toEqual(['first of bad', 'bad', 'first of good', 'good', 'bad']);
      await orders.get(parentId).purge();
      expect((await all(client('Line').list())).map(({ id }) => id)).toEqual(['line']);
    });

    it('stays when the parent that caught its error is replaced', async () => {
      const { client, failed, outcome } = await setUp('bad');
      await outcome(await client('Forgiving').start('bad', { id: 'a' }));
      await outcome(await client('Forgiving').start('good', { id: 'a', ifExists: 'replace' }));
      expect(await failed('Line')).toEqual([expect.stringMatching(/^line~/)]);
      expect(await statusOf(client('Line').get('line'))).toBe('Completed');
    });

    it('stays when its step starts another attempt', async () => {
      const { client, failed, outcome } = await setUp('bad');
      const parent = await client('Persistent').start('bad');
      expect(await outcome(parent)).toBe('ActivityFailed');
      const ids = await failed('Line');
      expect(ids).toEqual(['line', expect.stringMatching(/^line~/)]);
      await expect(client('Line').get(ids[1]).retry()).rejects.toThrow('its parent has made another attempt');
      await parent.purge();
      expect(await failed('Line')).toEqual([]);
    });

    it('can still make the undo that it owes, after another attempt', async () => {
      const { cluster, client, failed, failing, outcome, inputs } = await setUp('bad', 'refund');
      await client('Shop').start(null, { id: 'shop' });
      const cart = client('Cart').get('cart');
      await Promise.all([cart.raise('Add', 'bad'), cart.raise('Go')]);
      await cluster.advance(2000);
      failing.clear();
      const aside = client('Cart').get((await failed('Cart'))[0]);
      await aside.retry();
      expect(await outcome(aside)).toBe('ActivityFailed');
      expect(inputs()).toEqual(['charge', 'bad', 'refund', 'refund']);
      await expect(aside.retry()).rejects.toThrow('cannot be retried');
      expect([await statusOf(cart), await statusOf(client('Shop').get('shop'))]).toEqual(['Running', 'Running']);
    });

    it('is still the child that its parent retries, after somebody else has taken its id', async () => {
      const { client, failing, outcome, inputs } = await setUp('bad');
      const order = await client('Order').start('bad');
      await outcome(order);
      await outcome(await client('Line').start('other', { id: 'line', ifExists: 'replace' }));
      failing.clear();
      await order.retry();
      expect(await outcome(order)).toBe('line');
      expect(inputs()).toEqual(['first of bad', 'bad', 'first of other', 'other', 'bad']);
    });
  });

  it('keeps a child with its parent when both fail, and are replaced, in one commit', async () => {
    const { cluster, failing, client, failed } = await setUp('bad');
    await client('Checkout').start(null, { id: 'a' });
    await cluster.idle();
    await client('Checkout').raiseOrStart('a', 'Add', 'unread', null);
    for (const item of ['bad', 'unread']) await client('Queue').raiseOrStart('queue', 'Add', item, null);
    await client('Queue').get('queue').raise('Go');
    await cluster.idle();
    const parent = (await failed('Checkout')).find((id) => id.startsWith('a~'));
    const [child] = await failed('Queue');
    expect(await client('Queue').get(child).describe()).toMatchObject({ parentId: parent });

    failing.clear();
    const run = client('Checkout').get(parent);
    await run.retry();
    await run.raise('Add', 'last');
    await cluster.advance(2000);
    expect(await run.describe()).toMatchObject({ output: 'bad alone in queue' });
  });

  it('ignores a repeated eventId after an event has replaced the instance, but not after a start has', async () => {
    const { client, outcome } = await setUp('bad');
    const carts = client('Cart');
    const add = (item) => carts.raiseOrStart('a', 'Add', item, null, { eventId: item });
    const run = await add('one');
    for (const next of ['bad', 'three']) {
      await run.raise('Go');
      await outcome(run);
      await add(next);
    }
    await Promise.all(['one', 'bad', 'three'].map(add));
    await run.raise('Go');
    expect(await outcome(run)).toBe('three');
    await carts.start(null, { id: 'a', ifExists: 'replace' });
    await add('one');
    await run.raise('Go');
    expect(await outcome(run)).toBe('one');
  });

  it('drops the result of a replaced instance after a day', async () => {
    const cluster = new Cluster(database);
    const { host, client } = cluster.open();
    const replace = async (id) => (await client(Once).start(null, { id, ifExists: 'replace' })).terminate();
    await replace('a');
    const { run } = await host.peek({ id: 'a' });
    await replace('a');
    await replace('b');
    await cluster.advance(24 * 3_600_000);
    await replace('b');
    expect(await host.peek({ id: 'a', run })).toMatchObject({ result: { status: 'Terminated' } });
    await cluster.advance(1);
    await replace('b');
    await expect(host.peek({ id: 'a', run })).rejects.toMatchObject({ name: 'InstanceNotFound' });
  });
});
