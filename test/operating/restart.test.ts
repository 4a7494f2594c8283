import { describe, expect, test } from 'vitest';
import { all, until } from '../client/project.js';
import { Cluster, typeOf, workflow } from '../host/support.js';
import { callers, ended, setUp } from './project.js';

const invalidStatus = (words) => ({ name: 'InvalidStatus', message: expect.stringContaining(words) });

describe.each(['sqlite', 'remote', 'keys'])('restart, with %s', (kind) => {
  test('runs it again under its id and new keys, and each earlier run stays readable', async () => {
    const { client, calls, inputs } = await setUp(kind);
    const order = await client.Order.start('a', { id: 'o' });
    await order.result();
    await order.restart({ by: 'ann' });
    expect(await order.result()).toBe('o did a');
    await order.restart({ input: 'b' });
    expect(await order.result()).toBe('o did b');
    expect(inputs()).toEqual(['a', 'a', 'b']);
    expect(new Set(calls.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(3);

    const second = client.Order.get((await order.describe()).restartOf);
    const { restartOf, ...rest } = await second.describe();
    expect(rest).toMatchObject({ output: 'o did a', restartedAs: 'o', by: { restart: 'ann' }, actions: ['purge'] });
    expect((await all(second.history()))[0]).toMatchObject({ type: 'WorkflowStarted', restartOf });
    expect(await callers(second)).toEqual(['WorkflowStarted ann']);
    expect(await client.Order.get(restartOf).result()).toBe('o did a');

    await order.purge();
    expect(await all(client.Order.list())).toEqual([]);
  });

  test('takes null for an input, and not for none', async () => {
    const { client } = await setUp(kind);
    const maybe = await client.Maybe.start('something');
    await maybe.result();
    await maybe.restart({ input: null });
    expect(await maybe.result()).toBe('nothing');
  });

  test('is refused before the end and for a wrong input', async () => {
    const { client } = await setUp(kind);
    const order = await client.Order.start('wait');
    await expect(order.restart()).rejects.toMatchObject(invalidStatus('Only one that has ended'));
    await order.terminate();
    await expect(order.restart({ input: 7 })).rejects.toMatchObject({ name: 'InvalidData' });
    await expect(client.Saga.get(order.id).restart()).rejects.toMatchObject({ name: 'InstanceNotFound' });
    expect(await all(client.Order.list())).toMatchObject([{ status: 'Terminated', actions: ['restart', 'purge'] }]);
  });
});

test('a failed run that was restarted, and its children, cannot do the work a second time', async () => {
  const { client, down, inputs } = await setUp();
  down.add('x');
  const parent = await client.Parent.start('x', { id: 'p' });
  await ended(parent);
  const child = client.Order.get('child');
  await expect(child.restart()).rejects.toMatchObject(invalidStatus('it is a step of "p"'));
  expect((await child.describe()).actions).not.toContain('restart');

  down.clear();
  await parent.restart();
  await parent.result();
  const earlier = client.Parent.get((await parent.describe()).restartOf);
  const [earlierChild] = await all(client.Order.list({ status: 'Failed' }));
  expect(earlierChild.parentId).toBe(earlier.id);
  for (const handle of [earlier, client.Order.get(earlierChild.id)]) {
    expect((await handle.describe()).actions).toEqual(['purge']);
    await expect(handle.retry()).rejects.toMatchObject(invalidStatus('restarted'));
    await expect(handle.supply(null)).rejects.toMatchObject({ name: 'InvalidStatus' });
    await expect(handle.restart()).rejects.toMatchObject({ name: 'InvalidStatus' });
  }
  expect(inputs()).toEqual(['x', 'x']);
});

test('is refused while an undo is owed', async () => {
  const { client, down, inputs } = await setUp();
  down.add('ship').add('refund');
  const saga = await client.Saga.start();
  await ended(saga);
  await expect(saga.restart()).rejects.toMatchObject(invalidStatus('still owes an undo'));
  expect((await saga.describe()).actions).not.toContain('restart');
  expect(inputs()).toEqual(['charge', 'ship', 'refund']);
});

test('is refused while a child runs again', async () => {
  const { client, down } = await setUp();
  down.add('wait');
  const parent = await client.Parent.start('wait');
  await ended(parent);
  down.clear();
  await client.Order.get('child').retry();
  await expect(parent.restart()).rejects.toMatchObject(invalidStatus('its child "child" is Running'));
});

test("a detached child stays its step's", async () => {
  const { client, down, inputs } = await setUp();
  down.add('after');
  const starter = await client.Starter.start(null, { id: 's' });
  await ended(starter);
  const loose = client.Order.get('loose');
  await loose.result();
  await loose.restart();
  await loose.result();
  down.clear();
  await starter.retry();
  await starter.result();
  expect(await loose.describe()).toMatchObject({ parentId: 's' });
  expect(inputs().filter((input) => input === 'detached')).toHaveLength(2);
});

test('the new run takes an eventId that the earlier one had', async () => {
  const { client } = await setUp();
  const order = await client.Order.start('wait');
  await order.raise('Go', 'now', { eventId: 'e' });
  await order.terminate();
  await order.restart();
  await order.raise('Go', 'now', { eventId: 'e' });
  await until(order, { stage: 'going' });
});

test.each(['sqlite', 'keys'])('a large input is taken over, and outlasts the earlier run, with %s', async (kind) => {
  const { client } = await setUp(kind);
  const input = 'large '.repeat(5000);
  const maybe = await client.Maybe.start(input);
  await maybe.result();
  await maybe.restart();
  await client.Maybe.get((await maybe.describe()).restartOf).purge();
  expect(await maybe.result()).toBe(input);
  expect((await maybe.describe()).input).toBe(input);
});

describe('on a cluster', () => {
  const echo = (version, kind) =>
    workflow(
      'Echo',
      // biome-ignore lint/correctness/useYield: it takes no step
      function* (_, input) {
        return [version, input];
      },
      { version, input: { ...typeOf(kind), faults: () => [] } },
    );

  test('runs on the newest version, which must take the earlier input', async () => {
    const cluster = new Cluster();
    const node = cluster.open();
    const versions = [echo(2, 'number'), echo(1, 'string')];
    await node.work(versions);
    const { id } = await node.client(versions[1]).start('old');
    const handle = node.client(...versions).get(id);
    expect(await handle.result()).toEqual([1, 'old']);
    await expect(handle.restart()).rejects.toThrow('does not fit version 2 of Echo: it is not a number. Give restart');
    await expect(handle.restart({ input: 'older' })).rejects.toMatchObject({ name: 'InvalidData' });
    await handle.restart({ input: 7 });
    expect(await handle.result()).toEqual([2, 7]);
  });

  test('of two at once, one is made; a result that was awaited is that of its own run; retention takes each in turn', async () => {
    const cluster = new Cluster('sqlite');
    const [one, other] = [cluster.open(), cluster.open()];
    const Echo = echo(1, 'string');
    const worker = await one.work([Echo]);
    const handle = await one.client(Echo).start('first', { id: 'e' });
    await handle.result();
    const { run } = await other.host.peek({ id: 'e' });
    await worker.stop();
    await cluster.advance(40_000);

    const restarts = [one, other].map((node) => node.client(Echo).get('e').restart({ input: 'second' }));
    expect((await Promise.allSettled(restarts)).map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    expect(await other.host.result({ id: 'e', run })).toMatchObject({ output: [1, 'first'] });

    await one.work([Echo], {}, { retention: '1m' });
    await cluster.advance(30_000);
    expect(await all(one.client(Echo).list())).toMatchObject([{ id: 'e', status: 'Completed' }]);
    await cluster.advance(40_000);
    expect(await all(one.client(Echo).list())).toEqual([]);
  });
});
