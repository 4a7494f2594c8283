import { expect, it } from 'vitest';
import { reply, replyWithError } from '../../runtime/internal/requests.js';
import { anything, aroundCommits, Go, work } from '../host/support.js';
import { Add, failed, replied, Service, taking, timedOut } from './support.js';

function* addOne($) {
  const item = yield* $.step('Add').wait(Add);
  const price = yield* $.step('work').call(work, item);
  reply($.step('reply'), Add, price);
}

export const Cart = taking('Cart', function* ($) {
  for (const _ of $.step('while').rounds()) yield* addOne($);
});

const OneEach = taking('OneEach', function* ($) {
  yield* addOne($);
  throw yield* $.continueAsNew(null);
});

const Single = taking('Single', addOne);

const Counter = taking('Counter', function* ($) {
  let total = 0;
  const add = (amount) => {
    total += amount;
    if (amount < 0) replyWithError($.step('refuse'), Add, { name: 'Negative', data: anything }, amount);
    else reply($.step('reply'), Add, total);
  };
  yield* $.handlers($.on(Add, add));
  yield* $.step('Go').wait(Go);
  return total;
});

export function describeRequests(database) {
  async function service(definition, options?) {
    const cluster = new Service(database, [definition]);
    const worker = await cluster.worker(options);
    return { cluster, worker, run: await cluster.start('a') };
  }

  it('is answered by a handler, in this process and in another, once for each requestId', async () => {
    const { cluster, worker, run } = await service(Counter, { forgetful: true });
    expect((await cluster.ask('a', 1, { host: worker.host })).answer).toEqual(replied(1));
    for (const host of [cluster.caller.host, worker.host]) {
      expect((await cluster.ask('a', 2, { host, requestId: 'r' })).answer).toEqual(replied(3));
    }
    expect((await cluster.ask('a', -1)).answer).toMatchObject({
      status: 'Failed',
      error: { name: 'Negative', data: -1 },
    });
    await run.raise('Go');
    await cluster.settle();
    expect(await run.result()).toBe(2);
    expect((await cluster.ask('a', 2, { requestId: 'r' })).answer).toEqual(replied(3));
    expect((await cluster.ask('a', 2)).answer).toMatchObject({ name: 'InstanceFinished' });
    expect((await cluster.ask('b', 2)).answer).toMatchObject({ name: 'InstanceNotFound' });
  });

  it('keeps its place among the calls that were made with it', async () => {
    const { cluster, run } = await service(Counter);
    await Promise.all([cluster.ask('a', 5), run.raise('Go')]);
    expect(await run.result()).toBe(5);
  });

  it('is withdrawn at its timeout unless it was taken, and stays so', async () => {
    const { cluster, run } = await service(Cart);
    const calls = [];
    for (const requestId of ['first', 'second']) calls.push(await cluster.ask('a', requestId, { requestId }));
    await cluster.advance(30_000);
    expect(calls).toEqual([{ answer: timedOut(true) }, { answer: timedOut(false) }]);
    expect((await run.describe()).unreadEvents).toBe(0);
    const again = await cluster.ask('a', 'first', { requestId: 'first' });
    await cluster.finish(0);
    expect(again.answer).toEqual(replied('first'));
    expect((await cluster.ask('a', 'second', { requestId: 'second' })).answer).toEqual(timedOut(false));
    expect(cluster.held.inputs()).toEqual(['first']);
  });

  it('is not taken late when its caller has died', async () => {
    const { cluster } = await service(Cart);
    const dying = cluster.open();
    for (const item of [1, 2]) await cluster.ask('a', item, { host: dying.host });
    dying.kill();
    await cluster.advance(31_000);
    await cluster.finish(0);
    expect(cluster.held.inputs()).toEqual([1]);
  });

  it('is not taken after the clock has gone back, and later ones are', async () => {
    const cluster = new Service(database, [Cart]);
    await cluster.start('a');
    cluster.skew = 86_400_000;
    const call = await cluster.ask('a', 1);
    await cluster.advance(30_000);
    expect(call.answer).toEqual(timedOut(false));
    cluster.skew = 0;
    const brief = await cluster.ask('a', 2, { timeout: 100 });
    await cluster.ask('a', 3);
    await cluster.advance(100);
    await cluster.worker();
    expect([brief.answer, cluster.held.inputs()]).toEqual([timedOut(false), [3]]);
  });

  it('is withdrawn by a repeat that gives up sooner, and no other is', async () => {
    const { cluster } = await service(Cart);
    const calls = [];
    for (const item of [1, 2, 3]) calls.push(await cluster.ask('a', item, { requestId: `r${item}` }));
    const repeat = await cluster.ask('a', 3, { requestId: 'r3', timeout: 5 });
    await cluster.finish(0);
    await cluster.finish(1);
    expect([...calls, repeat].map(({ answer }) => answer)).toEqual([
      replied(1),
      replied(2),
      timedOut(false),
      timedOut(false),
    ]);
    expect(cluster.held.inputs()).toEqual([1, 2]);
  });

  it('is not taken by a turn that was under way as it was withdrawn', async () => {
    const cluster = new Service(database, [Counter]);
    const run = await cluster.start('a');
    await cluster.ask('a', 1, { requestId: 'r' });
    let answer: unknown;
    const wrap = aroundCommits(async (changes, commit) => {
      if (changes.records) answer ??= await giveUp();
      return commit(changes);
    });
    const giveUp = async () => {
      const asking = cluster.caller.host.ask(cluster.contract, {
        id: 'a',
        name: 'Add',
        data: 1,
        requestId: 'r',
        timeout: 0,
      });
      await cluster.caller.host.idle();
      while (cluster.clock.nextDue() <= cluster.clock.now()) cluster.clock.fireNext();
      return asking;
    };
    await cluster.worker({ wrap });
    await run.raise('Go');
    await cluster.settle();
    expect([answer, await run.result()]).toEqual([timedOut(false), 0]);
  });

  it('is answered by a worker whose every commit meets the withdrawal of another', async () => {
    const cluster = new Service(database, [Counter]);
    await cluster.start('a');
    const dying = cluster.open();
    const late = [...Array(20).keys()].map((n) => `late ${n}`);
    for (const requestId of late) await cluster.ask('a', 100, { requestId, timeout: 1000, host: dying.host });
    dying.kill();
    await cluster.advance(2000);
    const call = await cluster.ask('a', 1);
    const wrap = aroundCommits(async (changes, commit, mode) => {
      if (mode === 'optimistic' && changes.writes.some(({ history }) => history.length > 0) && late.length > 0) {
        const request = { id: 'a', name: 'Add', data: 100, requestId: late.shift(), timeout: 0 };
        expect(await cluster.caller.host.ask(cluster.contract, request)).toEqual(timedOut(false));
      }
      return commit(changes);
    });
    let leftAtReply = 0;
    const worker = cluster.open({ wrap });
    worker.host.observe({
      event(_, { type }) {
        if (type === 'RequestAnswered') leftAtReply = late.length;
      },
    });
    await worker.work([Counter]);
    await cluster.settle();
    expect([call.answer, leftAtReply]).toEqual([replied(1), 19]);
  });

  it.each([3, 40])('waits its turn across continueAsNew, among %i of which a third time out', async (count) => {
    const { cluster } = await service(OneEach);
    const items = [...Array(count).keys()];
    const calls = [];
    for (const item of items) calls.push(await cluster.ask('a', item, { timeout: item % 3 === 1 ? 10 : 30_000 }));
    for (let index = 0; index < cluster.held.calls.length; index++) await cluster.finish(index);
    expect(cluster.held.inputs()).toEqual(items.filter((item) => item % 3 !== 1));
    expect(calls.map(({ answer }) => answer)).toEqual(
      items.map((item) => (item % 3 === 1 ? timedOut(false) : replied(item))),
    );
  });

  it.each([
    ['cancel', 'Cancelled'],
    ['terminate', 'Terminated'],
  ])('fails at %s', async (action, name) => {
    const { cluster, run } = await service(Cart);
    const calls = [await cluster.ask('a', 1), await cluster.ask('a', 2)];
    await run[action]();
    await cluster.settle();
    expect(calls).toEqual([{ answer: failed(name, true) }, { answer: failed(name, false) }]);
  });

  it('fails with its error before the undos have run', async () => {
    const { cluster } = await service(
      taking('Undoing', function* ($) {
        const undo = () => $.step('undo').call(work, 'undo');
        yield* $.step('first').call(work, 'first', { compensate: { undo } });
        yield* addOne($);
      }),
    );
    await cluster.finish(0);
    const call = await cluster.ask('a', 1);
    await cluster.finish(1, new Error('No stock'));
    expect([call.answer, cluster.held.inputs()]).toEqual([failed('ActivityFailed', true), ['first', 1, 'undo']]);
  });

  it('keeps its failure after retry(), which takes none that had been failed untaken', async () => {
    const { cluster, run } = await service(Cart);
    const calls = [await cluster.ask('a', 1, { requestId: 'r' }), await cluster.ask('a', 2)];
    await cluster.finish(0, new Error('Down'));
    expect(calls).toEqual([{ answer: failed('ActivityFailed', true) }, { answer: failed('ActivityFailed', false) }]);
    await run.retry();
    const later = await cluster.ask('a', 3);
    await cluster.finish(1);
    await cluster.finish(2);
    expect([cluster.held.inputs(), later.answer]).toEqual([[1, 1, 3], replied(3)]);
    expect((await cluster.ask('a', 1, { requestId: 'r' })).answer).toEqual(failed('ActivityFailed', true));
  });

  it('is taken again by a retry() that takes back the turn which answered it', async () => {
    let isBroken = true;
    const { cluster, run } = await service(
      taking('Breaking', function* ($) {
        const item = yield* $.step('Add').wait(Add);
        reply($.step('reply'), Add, item);
        if (isBroken) throw $.step('fail').fail('Broken');
        return item;
      }),
    );
    expect((await cluster.ask('a', 7)).answer).toEqual(replied(7));
    isBroken = false;
    await cluster.advance(60_000);
    await run.retry();
    await cluster.settle();
    expect(await run.describe()).toMatchObject({ status: 'Completed', output: 7 });
  });

  it('goes to the branch that took it, and out of a timeout to the steps that follow', async () => {
    const { cluster } = await service(
      taking('Branches', function* ($) {
        yield* $.step('forEach').forEach([0, 1], 'all', function* () {
          const item = yield* $.step('Add').limit({ timeout: '1h', waits: true }, () => $.step('Add').wait(Add));
          const price = yield* $.step('work').call(work, item);
          reply($.step('reply'), Add, price);
        });
      }),
    );
    const calls = [await cluster.ask('a', 1), await cluster.ask('a', 2)];
    await cluster.finish(1);
    await cluster.finish(0);
    expect(calls).toEqual([{ answer: replied(1) }, { answer: replied(2) }]);
  });

  it('with orStart goes on to the next instance, unless it was withdrawn', async () => {
    const cluster = new Service(database, [Single]);
    await cluster.worker();
    const orStart = { input: null };
    const calls = [];
    for (const timeout of [30_000, 5, 30_000])
      calls.push(await cluster.ask('a', calls.length, { orStart, timeout, requestId: `r${calls.length}` }));
    await cluster.finish(0);
    await cluster.finish(1);
    expect(calls.map(({ answer }) => answer)).toEqual([replied(0), timedOut(false), replied(2)]);
    expect((await cluster.ask('a', 0, { orStart, requestId: 'r0' })).answer).toEqual(replied(0));
    expect(cluster.held.inputs()).toEqual([0, 2]);
  });

  it('is forgotten with its instance, but one with a made-up id cannot be repeated on the next', async () => {
    const { cluster, run } = await service(Counter);
    const [madeUp, own] = [{ requestId: `auto-${crypto.randomUUID()}` }, { requestId: 'r' }];
    const askBoth = async () => {
      const options = { orStart: { input: null } };
      return [
        (await cluster.ask('a', 1, { ...madeUp, ...options })).answer,
        (await cluster.ask('a', 10, { ...own, ...options })).answer,
      ];
    };
    expect(await askBoth()).toEqual([replied(1), replied(11)]);
    await run.terminate();
    await cluster.caller.client(Counter).start(null, { id: 'a', ifExists: 'replace' });
    expect(await askBoth()).toEqual([replied(1), replied(10)]);
    await run.terminate();
    await run.purge();
    expect(await askBoth()).toMatchObject([{ name: 'InstanceNotFound' }, replied(10)]);

    cluster.skew = 2 * 3_600_000;
    await cluster.advance(1000);
    expect(await cluster.caller.store.records({ expiredBy: Number.MAX_SAFE_INTEGER, limit: 9 })).toEqual([]);
    cluster.expectNoErrors();
  });
}
