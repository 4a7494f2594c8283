import { describe, expect, test } from 'vitest';
import { createQueueClient } from 'wfc';
import { calls } from '../../runtime/client/calls/table.js';
import { all, until } from '../client/project.js';
import { callers, ended, setUp } from './project.js';

describe.each(['sqlite', 'remote'])('by, on %s', (kind) => {
  test('stands on the event that each call leads to', async () => {
    const { client } = await setUp(kind);
    const order = await client.Order.start('wait', { by: 'ann' });
    await until(order, { stage: 'waiting' });
    await order.suspend({ by: 'bob' });
    expect((await order.describe()).by).toEqual({ start: 'ann', suspend: 'bob' });
    await order.resume({ by: 'cy' });
    await order.raise('Go', 'now', { by: 'di' });
    await order.ask('Peek', null, { by: 'ed' });
    await order.cancel('enough', { by: 'flo' });
    await ended(order);
    expect(await callers(order)).toEqual([
      'WorkflowStarted ann',
      'Suspended bob',
      'Resumed cy',
      'EventRaised di',
      'EventRaised ed',
      'CancelRequested flo',
    ]);
    const { by, error } = await order.describe();
    expect([by, error.message]).toEqual([{ start: 'ann', cancel: 'flo' }, 'enough']);
  });

  test('names the starter and the sender of raiseOrStart and askOrStart, and the sender of a kept event', async () => {
    const { client } = await setUp(kind);
    const raised = await client.Order.raiseOrStart('a', 'Go', 'now', 'wait', { by: 'ann' });
    await client.Order.askOrStart('b', 'Peek', null, 'wait', { by: 'bob' });
    await client.Order.publish('Paid', null, { key: 'k', by: 'cy' });
    const keyed = await client.Order.start('keyed');
    await keyed.result();
    await until(raised, { stage: 'going' });
    expect(await callers(raised)).toEqual(['WorkflowStarted ann', 'EventRaised ann']);
    expect(await callers(client.Order.get('b'))).toEqual(['WorkflowStarted bob', 'EventRaised bob']);
    expect(await callers(keyed)).toEqual(['EventPublished cy']);
    expect(await keyed.describe()).not.toHaveProperty('by');
  });

  test('is kept for calls that came before the first turn', async () => {
    const { client, worker } = await setUp(kind, { hasWorker: false });
    const [runs, cancelled, terminated] = await Promise.all(
      [1, 2, 3].map(() => client.Order.start('wait', { by: 'ann' })),
    );
    await runs.suspend({ by: 'bob' });
    await runs.resume({ by: 'cy' });
    // More than go into history at once.
    await Promise.all(Array.from({ length: 20 }, () => runs.raise('Go', 'now', { by: 'di' })));
    await cancelled.cancel({ reason: 'no', by: 'ed' });
    await terminated.suspend({ by: 'bob' });
    await terminated.terminate(undefined, { by: 'flo' });
    await worker.start();
    await runs.result();

    const suspension = { call: 'suspend', by: 'bob', at: expect.stringMatching(/^\d{4}-.*Z$/) };
    expect((await all(runs.history()))[0]).toMatchObject({
      by: 'ann',
      earlyCalls: [suspension, { call: 'resume', by: 'cy' }],
    });
    expect(await callers(runs)).toContain('EventRaised di');
    expect(await all(cancelled.history())).toMatchObject([
      { type: 'WorkflowCancelled', reason: 'no', by: 'ed', startedBy: 'ann' },
    ]);
    expect(await all(terminated.history())).toMatchObject([{ by: 'flo', startedBy: 'ann', earlyCalls: [suspension] }]);
    expect((await terminated.describe()).by).toEqual({ start: 'ann', terminate: 'flo' });
  });

  test('reaches the children of a terminated instance', async () => {
    const { client } = await setUp(kind);
    const parent = await client.Parent.start('wait');
    await until(parent, { waitingFor: [{ kind: 'child' }] });
    await parent.terminate({ by: 'ann' });
    expect(await callers(client.Order.get('child'))).toEqual(['WorkflowTerminated ann']);
  });
});

test('a queue says who paused it, and a repeat does not change that', async () => {
  const { engine } = await setUp();
  const queues = createQueueClient(engine, [{ name: 'bank' }]);
  await queues.pause('bank', { by: 'ann' });
  await queues.pause('bank', { by: 'bob' });
  expect(await queues.list()).toMatchObject([{ paused: true, by: 'ann' }]);
});

test('a caller who is known cannot pass as another', async () => {
  const { client, engine } = await setUp('sqlite', { hasWorker: false });
  const terminatedBy = async (by) => {
    const order = await client.Order.start('x');
    await calls.terminate.serve({ id: order.id, by }, { engine, by: 'deploy' });
    return (await order.describe()).by.terminate;
  };
  expect([await terminatedBy(undefined), await terminatedBy('deploy'), await terminatedBy('ann')]).toEqual([
    'deploy',
    'deploy',
    'ann via deploy',
  ]);
});

test('a wrong by or reason is refused, and changes nothing', async () => {
  const { client } = await setUp('sqlite', { hasWorker: false });
  const order = await client.Order.start('x');
  for (const by of ['', 7, 'a\nb', 'x'.repeat(257)]) {
    await expect(order.cancel('why', { by })).rejects.toThrow('by must be a string of 1 to 256 characters');
    await expect(client.Order.start('x', { by })).rejects.toThrow('by must be');
  }
  await expect(order.cancel(new Error('why'))).rejects.toThrow('The reason must be a string');
  await expect(order.cancel({ why: 'x' })).rejects.toThrow('cancel takes reason, by, but not "why"');
  expect((await order.describe()).status).toBe('Pending');
});
