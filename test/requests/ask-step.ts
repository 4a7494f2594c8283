import { expect, it } from 'vitest';
import { ask } from '../../runtime/internal/requests.js';
import { work, workflow } from '../host/support.js';
import { Cart } from './requests.js';
import { Add, Service } from './support.js';

const Buyer = workflow('Buyer', function* ($, { item, timeout = '1d', hasUndo, ...rest }) {
  const compensate = hasUndo ? { undo: (price) => $.step('undo').call(work, `undo ${price}`) } : undefined;
  const options = { to: 'cart', with: item, compensate, ...rest };
  return yield* $.step('ask').limit({ timeout }, () => ask($.step('ask'), Cart.signature, Add, options));
});

export function describeAskStep(database) {
  async function service() {
    const cluster = new Service(database, [Cart, Buyer]);
    await cluster.worker({ forgetful: true });
    const buy = (item, options?) => cluster.start(`buyer ${item}`, { item, orStart: null, ...options }, Buyer);
    return { cluster, buy };
  }

  it('starts the receiver, and gives its reply', async () => {
    const { cluster, buy } = await service();
    const run = await buy(1);
    expect((await run.describe()).waitingFor).toContainEqual(expect.objectContaining({ kind: 'request', name: 'Add' }));
    await cluster.finish(0, 10);
    expect(await run.result()).toBe(10);
  });

  it('raises InstanceNotFound, or RequestFailed with the cause', async () => {
    const { cluster, buy } = await service();
    const lost = await cluster.start('lost', { item: 0 }, Buyer);
    expect((await lost.describe()).error).toMatchObject({ name: 'InstanceNotFound' });
    const runs = [await buy(1), await cluster.start('second', { item: 2 }, Buyer)];
    await cluster.finish(0, new Error('Down'));
    const errors = await Promise.all(runs.map(async (run) => (await run.describe()).error));
    const error = { name: 'ActivityFailed' };
    expect(errors).toMatchObject([true, false].map((taken) => ({ name: 'RequestFailed', data: { error, taken } })));
  });

  it('withdraws its request when it is cancelled, and undoes one that was taken', async () => {
    const { cluster, buy } = await service();
    const runs = [await buy(1, { hasUndo: true }), await buy(2, { hasUndo: true }), await buy(3)];
    for (const run of runs) await run.cancel();
    await cluster.settle();
    await cluster.finish(0);
    await cluster.finish(1);
    expect(cluster.held.inputs()).toEqual([1, 'undo 1']);
    for (const run of runs) expect((await run.describe()).status).toBe('Cancelled');
  });

  it('withdraws its request when it is terminated', async () => {
    const { cluster, buy } = await service();
    await buy(1);
    await (await buy(2)).terminate();
    await cluster.finish(0);
    expect(cluster.held.inputs()).toEqual([1]);
  });

  it.each([true, false])(
    'has one effect when both are retried (the receiver has replied by then: %s)',
    async (isFirst) => {
      const { cluster, buy } = await service();
      const run = await buy(1);
      await cluster.finish(0, new Error('Down'));
      await cluster.caller.client(Cart).get('cart').retry();
      await cluster.settle();
      if (isFirst) await cluster.finish(1);
      await run.retry();
      await cluster.settle();
      if (!isFirst) await cluster.finish(1);
      expect([await run.result(), cluster.held.inputs()]).toEqual([1, [1, 1]]);
    },
  );

  it('after retry() goes on with a request that was taken, and repeats one that was not', async () => {
    const { cluster, buy } = await service();
    const runs = [await buy(1, { timeout: '5s' }), await buy(2, { timeout: '5s' })];
    await cluster.advance(6000);
    for (const run of runs) {
      expect((await run.describe()).error).toMatchObject({ name: 'Timeout' });
      await run.retry();
    }
    await cluster.settle();
    await cluster.finish(0);
    await cluster.finish(1);
    expect(await Promise.all(runs.map((run) => run.result()))).toEqual([1, 2]);
    expect(cluster.held.inputs()).toEqual([1, 2]);
  });
}
