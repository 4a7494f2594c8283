import { expect, it } from 'vitest';
import { waitAnyByKey, waitByKey } from '../../runtime/internal/keys.js';
import { aroundCommits, Go, typeOf, work, workflow } from '../host/support.js';
import { Declined, Paid, Service, taking } from './support.js';

const Order = taking('Order', function* ($, { key = 'k', timeout = '1d', isSlow }) {
  if (isSlow) yield* $.step('first').call(work, 'first');
  const waiting = () => waitAnyByKey($.step('Paid'), [Paid, Declined], key);
  const taken = yield* $.step('Paid').within({ timeout, waits: true }, waiting);
  return taken ? taken.value.data : 'late';
});

export function describePublishing(database) {
  async function service(definition = Order) {
    const cluster = new Service(database, [definition]);
    return { cluster, worker: await cluster.worker({ forgetful: true }) };
  }
  const outputsOf = (runs) => Promise.all(runs.map(async (run) => (await run.describe()).output));

  it('goes to the instance that has waited longest for its key, once for each eventId', async () => {
    const { cluster } = await service();
    const runs = [
      await cluster.start('z', { key: 'other' }),
      await cluster.start('y', {}),
      await cluster.start('x', {}),
    ];
    expect((await runs[1].describe()).waitingFor).toContainEqual(expect.objectContaining({ name: 'Paid', key: 'k' }));
    expect(await cluster.publish('k', 1, { eventId: 'e' })).toBe('y');
    expect(await cluster.publish('k', 1, { eventId: 'e' })).toBe('y');
    expect(await cluster.publish('k', 2, { name: 'Declined' })).toBe('x');
    expect(await cluster.publish('k', 3)).toBe(null);
    expect(await outputsOf(runs)).toEqual([null, 1, 2]);
  });

  it('is kept for the first that waits, the oldest first, and else logged and counted', async () => {
    const { cluster } = await service();
    await cluster.publish('k', 0, { keep: 1 });
    for (const [data, name] of ['Declined', 'Paid', 'Declined'].entries())
      await cluster.publish('k', data + 1, { name });
    expect(await outputsOf([await cluster.start('a', {}), await cluster.start('b', {})])).toEqual([1, 2]);
    await cluster.advance(61_000);
    expect(await outputsOf([await cluster.start('c', {})])).toEqual([null]);
    const counts = await cluster.caller.host.expiredEvents();
    expect(counts).toEqual(['Paid', 'Declined'].map((event) => ({ workflow: 'Order', event, count: 1 })));
    expect(cluster.logger.lines.filter(({ key }) => key === 'k')).toMatchObject([{ level: 'warn' }, { level: 'warn' }]);
  });

  it('beats a deadline that has passed before the wait began', async () => {
    const { cluster } = await service();
    const run = await cluster.start('a', { isSlow: true, timeout: '0s' });
    await cluster.publish('k', 1);
    await cluster.finish(0);
    expect(await run.result()).toBe(1);
  });

  it.each([
    ['while it is busy', (_, cluster) => cluster.settle(), true],
    ['while it is suspended', (run) => run.suspend(), true],
    ['with no call between the waits', (run) => run.suspend(), false],
  ])('is taken in its order among raised ones, %s', async (_, hold, isSlow) => {
    const cluster = new Service(database, [
      taking('Order', function* ($) {
        let seen = '';
        for (const _ of $.step('while').rounds()) {
          const { name, data } = yield* waitAnyByKey($.step('wait'), [Paid, Declined], 'k');
          if (name === 'Declined') return seen;
          seen += isSlow ? yield* $.step('work').call(work, data) : data;
        }
      }),
    ]);
    await cluster.worker({ forgetful: true });
    const run = await cluster.start('a');
    await hold(run, cluster);
    for (const data of 'abc') await cluster.publish('k', data);
    await run.raise('Declined');
    await cluster.settle();
    await cluster.publish('k', 'd');
    await run.resume();
    await cluster.settle();
    for (let index = 0; index < cluster.held.calls.length; index++) await cluster.finish(index);
    expect(await run.result()).toBe('abc');
  });

  it('wins a race that a raised one would', async () => {
    const { cluster } = await service(
      taking('Order', function* ($) {
        return yield* $.step('race').race({
          paid: () => waitByKey($.step('Paid'), Paid, 'k'),
          now: () => $.step('sleep').sleep('0s'),
        });
      }),
    );
    await cluster.publish('k', 1);
    expect(await outputsOf([await cluster.start('a'), await cluster.start('b')])).toEqual(['paid', 'now']);
  });

  it('is logged and counted if it does not fit the version that is given it, which waits on', async () => {
    const Strict = { ...Paid, payload: typeOf('number') };
    const body = ($) => waitByKey($.step('Paid'), Strict, 'k');
    const { cluster } = await service(workflow('Order', body, { events: [Strict] }));
    await cluster.publish('k', 'of another version');
    const run = await cluster.start('a');
    await cluster.advance(1000);
    expect([await cluster.publish('k', 1), await run.result()]).toEqual(['a', 1]);
    expect(await cluster.caller.host.expiredEvents()).toMatchObject([{ count: 1 }]);
    const said = cluster.caller.store.isEncrypted ? /cannot read it\.$/ : /instance "a" cannot read it: .*not a number/;
    expect(cluster.logger.lines.at(-1).message).toMatch(said);
  });

  it('reaches a wait that began in the turn which retry() takes back', async () => {
    let isBroken = true;
    const { cluster } = await service(
      taking('Order', function* ($) {
        return yield* $.step('parallel').parallel({
          first: () => waitByKey($.step('first'), Paid, 'k'),
          *second() {
            if (isBroken) throw $.step('fail').fail('Broken');
            return yield* $.step('Go').wait(Go);
          },
        });
      }),
    );
    const run = await cluster.start('a');
    isBroken = false;
    await run.retry();
    await run.raise('Go', 2);
    await cluster.settle();
    expect([await cluster.publish('k', 1), await run.result()]).toEqual(['a', { first: 1, second: 2 }]);
  });

  it('passes over a wait whose time is up, though no worker has seen that', async () => {
    const { cluster, worker } = await service();
    const runs = [await cluster.start('a', { timeout: '5s' }), await cluster.start('b', {})];
    worker.kill();
    await cluster.advance(6000);
    expect(await cluster.publish('k', 1)).toBe('b');
    await cluster.worker();
    expect(await outputsOf(runs)).toEqual(['late', 1]);
  });

  it.each([
    ['is raised one directly', (run) => run.raise('Paid', 'raised'), 'raised'],
    ['is cancelled', (run) => run.cancel(), null],
  ])('goes on to the next when the first %s before it has read it', async (_, act, output) => {
    const { cluster, worker } = await service();
    const runs = [await cluster.start('a', {}), await cluster.start('b', {})];
    worker.kill();
    await act(runs[0]);
    await cluster.publish('k', 1);
    await cluster.worker();
    expect(await outputsOf(runs)).toEqual([output, 1]);
  });

  it('is kept again when a suspended receiver is terminated', async () => {
    const { cluster } = await service();
    const run = await cluster.start('a', {});
    await run.suspend();
    expect(await cluster.publish('k', 1)).toBe('a');
    await run.terminate();
    expect(await outputsOf([await cluster.start('b', {})])).toEqual([1]);
  });

  it('is not missed by a wait that is committed at the same time', async () => {
    const cluster = new Service(database, [Order]);
    let published: unknown;
    const request = { name: 'Paid', key: 'k', data: 1, keep: 60_000 };
    const wrap = aroundCommits(async (changes, commit) => {
      if (changes.records) published ??= await cluster.caller.host.publish(cluster.contract, request);
      return commit(changes);
    });
    await cluster.worker({ wrap });
    const run = await cluster.start('a', {});
    expect([published, await run.result()]).toEqual([{ deliveredTo: null }, 1]);
  });

  it('is taken again by a retry(), and a wait that was open is open again', async () => {
    let isBroken = true;
    const { cluster } = await service(
      taking('Order', function* ($) {
        return yield* $.step('parallel').parallel({
          *first() {
            const payment = yield* waitByKey($.step('first'), Paid, 'first');
            if (isBroken) throw $.step('fail').fail('Broken');
            return payment;
          },
          second: () => waitByKey($.step('second'), Paid, 'second'),
        });
      }),
    );
    const run = await cluster.start('a');
    await cluster.publish('first', 1);
    isBroken = false;
    await run.retry();
    await cluster.settle();
    expect(await cluster.publish('second', 2)).toBe('a');
    expect(await run.result()).toEqual({ first: 1, second: 2 });
  });

  it('is shared out among the many waits of one instance', async () => {
    const items = [...Array(130).keys()];
    const cluster = new Service(database, [
      taking('Order', function* ($) {
        yield* $.step('Go').wait(Go);
        return yield* $.step('forEach').forEach(items, 'all', () => waitByKey($.step('Paid'), Paid, 'k'));
      }),
    ]);
    await cluster.worker();
    const run = await cluster.start('a');
    await Promise.all(
      items
        .slice(0, 50)
        .map((item) =>
          cluster.caller.host.publish(cluster.contract, { name: 'Paid', key: 'k', data: item, keep: 9000 }),
        ),
    );
    await run.raise('Go');
    await cluster.settle();
    await Promise.all(
      items
        .slice(50)
        .map((item) =>
          cluster.caller.host.publish(cluster.contract, { name: 'Paid', key: 'k', data: item, keep: 9000 }),
        ),
    );
    await cluster.settle();
    expect((await run.describe()).output).toEqual(items);
  });
}
