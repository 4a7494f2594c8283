import { describe, expect, test, vi } from 'vitest';
import { BulkStopped, StoreError } from 'wfc';
import { checkRate } from '../../runtime/client/bulk/pace.js';
import { all, until } from '../client/project.js';
import { callers, ended, setUp } from './project.js';

/** Does `meanwhile` once the instances have been listed. */
function afterListing(engine, meanwhile) {
  const matches = engine.matches.bind(engine);
  vi.spyOn(engine, 'matches').mockImplementationOnce(async (...given) => {
    const page = await matches(...given);
    await meanwhile();
    return page;
  });
}

describe.each(['sqlite', 'remote'])('all, on %s', (kind) => {
  test('retries each once, over several pages, though each fails again at once', async () => {
    const { client, fail, calls } = await setUp(kind);
    const orders = await fail(1100);
    const seen = [];
    const result = await client.Order.all({ status: 'Failed' }).retry({
      onProgress: (progress) => seen.push(progress),
    });
    expect(result).toEqual({ done: 1100, refused: {} });
    expect([seen[0], seen.at(-1)]).toEqual([0, 1100].map((done) => ({ total: 1100, done, refused: {} })));
    await Promise.all(orders.map(ended));
    expect(calls).toHaveLength(2200);
  });

  test('leaves alone one that has recovered, and one that has taken the id of another', async () => {
    const { client, engine, fail, down } = await setUp(kind);
    const [recovered, replaced, purged, still] = await fail(4, 'wait');
    afterListing(engine, async () => {
      await client.Order.start('wait', { id: replaced.id, ifExists: 'replace' });
      await ended(replaced);
      await purged.purge();
      down.clear();
      await recovered.retry();
      await recovered.raise('Go', '');
      await recovered.raise('Go', '');
      await recovered.result();
    });
    expect(await client.Order.all({ status: 'Failed' }).purge()).toEqual({
      done: 1,
      refused: { NoLongerMatches: 2, InstanceNotFound: 1 },
    });
    const left = (await all(client.Order.list())).map(({ id }) => id);
    expect(left).toEqual(expect.arrayContaining([recovered.id, replaced.id]));
    expect(left).not.toContain(still.id);
  });

  test('does not restart again the runs that it has set aside, but purges them', async () => {
    const { client, fail, down, calls } = await setUp(kind);
    const orders = await fail(3);
    down.clear();
    const failed = client.Order.all({ status: 'Failed' });
    expect(await failed.restart({ input: 'y', by: 'ann' })).toEqual({ done: 3, refused: {} });
    expect(await Promise.all(orders.map(ended))).toEqual(['o0 did y', 'o1 did y', 'o2 did y']);
    expect(await callers(orders[0])).toEqual(['WorkflowStarted ann']);
    expect([await failed.restart(), await failed.retry()]).toEqual([0, 0].map((done) => ({ done, refused: {} })));
    expect(calls).toHaveLength(6);
    expect(await failed.purge()).toEqual({ done: 3, refused: {} });
  });

  test('brings each call its own options, and counts refusals by name', async () => {
    const { client } = await setUp(kind);
    const [a, b, done] = await Promise.all(
      ['wait', 'wait', 'x'].map((input, n) => client.Order.start(input, { id: `o${n}` })),
    );
    const other = await client.Parent.start('wait', { id: 'o-parent' });
    await Promise.all([until(a, { stage: 'waiting' }), until(b, { stage: 'waiting' }), done.result()]);
    const orders = client.Order.all({ idPrefix: 'o' });
    const two = { done: 2, refused: { InstanceFinished: 1 } };
    expect(await orders.suspend({ by: 'ann' })).toEqual(two);
    expect(await orders.resume({ by: 'bob' })).toEqual(two);
    for (const by of ['cy', 'again']) expect(await orders.raise('Go', 'now', { eventId: 'e', by })).toEqual(two);
    await until(a, { stage: 'going' });
    expect(await orders.giveUp()).toEqual({ done: 0, refused: { InvalidStatus: 3 } });
    await client.Order.all({ idPrefix: a.id }).cancel('why', { by: 'di' });
    await client.Order.all({ idPrefix: b.id }).terminate({ reason: 'because', by: 'ed' });
    await ended(a);
    expect(await callers(a)).toEqual(['Suspended ann', 'Resumed bob', 'EventRaised cy', 'CancelRequested di']);
    expect(await a.describe()).toMatchObject({ error: { message: 'why' } });
    expect(await b.describe()).toMatchObject({ error: { message: 'because' }, by: { terminate: 'ed' } });
    expect(await other.describe()).toMatchObject({ status: 'Running' });
  });

  test('refuses a mistake before it acts, and an empty list of statuses matches nothing', async () => {
    const { client, fail } = await setUp(kind);
    await fail(1);
    const everything = client.Order.all();
    const mistakes = [
      client.Order.all({ staus: 'Completed' }).purge(),
      client.Order.all({ idPrefix: '' }).purge(),
      client.Order.all(null).purge(),
      everything.purge({ dryRun: true }),
      everything.purge({ rate: 0 }),
      everything.purge({ by: '' }),
      everything.purge({ onProgress: 1 }),
      everything.restart({ input: 7 }),
      everything.raise('Went'),
      everything.terminate(new Error('why')),
    ];
    const outcomes = await Promise.allSettled(mistakes);
    expect(outcomes.map(({ reason }) => reason?.name)).toEqual(mistakes.map(() => 'InvalidData'));
    expect(await client.Order.all({ status: [] }).purge()).toEqual({ done: 0, refused: {} });
    expect(await all(client.Order.list())).toHaveLength(1);
  });

  test('stops at an outage, and says what is sure', async () => {
    const { client, host, fail } = await setUp(kind);
    await fail(5);
    const retry = host.retry.bind(host);
    const spy = vi.spyOn(host, 'retry').mockRejectedValue(new StoreError('unavailable', 'The database is down'));
    spy.mockImplementationOnce(retry);
    const error = await client.Order.all()
      .retry({ rate: 15 })
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(BulkStopped);
    expect(error.progress).toEqual({ total: 5, done: 1, refused: {} });
    expect(error.unknown).toBe(spy.mock.calls.length - 1);
    expect(error.unknown).toBeLessThanOrEqual(2);
    expect(error.message).toMatch(/^Stopped with 1 of 5 done, and [12] in doubt: /);
  });
});

test('a child is left to its parent, which first does again what it undid', async () => {
  const { client, down, calls, inputs } = await setUp();
  down.add('leaf');
  const root = await client.Tree.start(2);
  await ended(root);
  down.clear();
  calls.length = 0;
  expect(await client.Tree.all({ status: 'Failed' }).retry()).toEqual({ done: 1, refused: {} });
  await root.result();
  expect(inputs()).toEqual(['charge', 'charge', 'leaf']);
  expect(await client.Tree.all().purge()).toEqual({ done: 1, refused: {} });
  expect(await all(client.Tree.list())).toEqual([]);
});

test('held ones are retried or given up, but not one whose stage has moved on', async () => {
  const { client, engine, down } = await setUp();
  down.add('book');
  const [a, b] = await Promise.all(['a', 'b'].map((id) => client.Shipment.start(null, { id })));
  const order = await client.Order.start('wait');
  await Promise.all([until(a, { status: 'Held' }), until(b, { status: 'Held' }), until(order, { stage: 'waiting' })]);
  down.clear();
  const one = { done: 1, refused: {} };
  expect(await client.Shipment.all({ idPrefix: 'a' }).giveUp({ step: 'ship', by: 'ann' })).toEqual(one);
  expect(await client.Shipment.all({ status: 'Held', step: 'ship' }).retry({ from: 'charge', by: 'bob' })).toEqual(one);
  expect([await ended(a), await ended(b)]).toEqual(['Failed', 'booked']);
  expect([await callers(a), await callers(b)]).toEqual([['GivenUp ann'], ['GoingBack bob']]);

  afterListing(engine, () => order.raise('Go', '').then(() => until(order, { stage: 'going' })));
  expect(await client.Order.all({ stage: 'waiting' }).terminate()).toEqual({
    done: 0,
    refused: { NoLongerMatches: 1 },
  });
});

test('a rate holds calls back, the oldest first, and a signal ends the wait', async () => {
  const { client, fail } = await setUp();
  await fail(3);
  const controller = new AbortController();
  const onProgress = ({ done }) => done > 0 && controller.abort(new Error('enough'));
  await expect(client.Order.all().purge({ rate: '1/h', onProgress, signal: controller.signal })).rejects.toThrow(
    'enough',
  );
  expect((await all(client.Order.list())).map(({ id }) => id)).toEqual(['o2', 'o1']);
});

test('a rate is a number a second, or as for a queue', () => {
  expect([50, 0.5, '50', '20/s', '600/m', '5/10s'].map(checkRate)).toEqual([50, 0.5, 50, 20, 10, 0.5]);
  for (const rate of [0, -1, Number.NaN, '', 'fast', '5/', '5/0s', '5/x', null])
    expect(() => checkRate(rate)).toThrow('rate must');
});

test('the routes take what `matches` gives, and refuse what is no group', async () => {
  const { server, fail } = await setUp('remote');
  await fail(2);
  const post = async (body, path = 'instances/bulk?status=Failed') => {
    const response = await fetch(`${server.url}/api/${path}`, { method: 'POST', body: JSON.stringify(body) });
    return [response.status, await response.json()];
  };
  const { matches } = await (await fetch(`${server.url}/api/matches?status=Failed`)).json();
  for (const body of [
    { action: 'retry', instances: [matches[0], matches[0]] },
    { action: 'retry', instances: ['o0'] },
    { action: 'retry', instances: [{ id: 'o0' }] },
    { action: 'retry', instances: matches, options: { id: 'o0' } },
    { action: 'supply', instances: matches },
    { action: 'restart', instances: matches },
  ]) {
    expect(await post(body)).toMatchObject([400, { name: 'InvalidData' }]);
  }
  expect(await post({ action: 'purge', instances: matches })).toEqual([200, { done: 2, refused: {} }]);
});
