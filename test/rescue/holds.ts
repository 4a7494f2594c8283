import { expect, it } from 'vitest';
import { all, anything, Go, statusOf, typeOf, typesIn } from '../host/support.js';
import { call, holding, minute, Outage, rescuable } from './support.js';

export function describeHolds(database) {
  const Order = rescuable(
    'Order',
    function* ($) {
      yield* call($, 'quote');
      const receipt = yield* call($, 'charge', { undo: 'refund' });
      return yield* call($, 'ship', { given: receipt, retry: holding });
    },
    { output: typeOf('string') },
  );

  async function held(workflows = [Order], down = ['ship'], input = null) {
    const outage = new Outage(database, workflows);
    for (const step of down) outage.down.add(step);
    return { outage, run: await outage.start(input) };
  }

  it('neither fails nor unwinds, and goes on under the same key with fresh attempts', async () => {
    const { outage, run } = await held();
    expect(await run.describe()).toMatchObject({
      status: 'Held',
      error: { name: 'ActivityFailed', step: 'ship' },
      waitingFor: [{ kind: 'held', step: 'ship', key: 'ship', name: 'work' }],
      actions: expect.arrayContaining(['retry', 'supply', 'giveUp', 'cancel']),
    });
    await outage.after(run.retry());
    expect(await statusOf(run)).toBe('Held');
    outage.down.clear();
    await outage.after(run.retry({ by: 'ana' }));
    expect(await run.result()).toBe('ship 1');
    expect(outage.effects).toEqual(['quote', 'charge', 'ship']);
    const keys = outage.calls.filter(({ step }) => step === 'ship').map(({ idempotencyKey }) => idempotencyKey);
    expect([keys.length, new Set(keys).size]).toEqual([5, 1]);
    expect(await all(run.history())).toContainEqual(expect.objectContaining({ type: 'HoldsRetried', by: 'ana' }));
  });

  it('lets an error go on that its policy does not fit', async () => {
    const Picky = rescuable('Picky', function* ($) {
      yield* call($, 'ship', { retry: { ...holding, only: ['Other'] } });
    });
    expect(await statusOf((await held([Picky])).run)).toBe('Failed');
  });

  it('takes a result by hand, if it fits the type', async () => {
    const { outage, run } = await held();
    await expect(run.supply(7)).rejects.toThrow('The result of ship does not fit its type');
    await expect(run.supply('x', { step: 'charge' })).rejects.toThrow('"charge" is not held. That is "ship"');
    await outage.after(run.supply('by hand'));
    expect([await run.result(), outage.effects]).toEqual(['by hand', ['quote', 'charge']]);
  });

  it('unwinds when it is given up, and can be retried after that', async () => {
    const { outage, run } = await held();
    await outage.after(run.giveUp());
    expect(await run.describe()).toMatchObject({ status: 'Failed', error: { message: 'ship is down' } });
    outage.down.clear();
    await outage.after(run.retry());
    expect(outage.effects).toEqual(['quote', 'charge', 'refund', 'charge', 'ship']);
  });

  it('accepts one call for a hold, though no worker has acted on it yet', async () => {
    const { outage, run } = await held();
    outage.worker.kill();
    await run.supply('first');
    for (const again of [() => run.supply('second'), () => run.giveUp(), () => run.retry()])
      await expect(again()).rejects.toMatchObject({ name: 'InvalidStatus' });
    await outage.startWorker();
    await outage.advance(60_000);
    expect(await run.result()).toBe('first');
  });

  it('is held again after a suspension, and unwinds on a cancel', async () => {
    const { outage, run } = await held();
    await run.suspend();
    await expect(run.retry()).rejects.toMatchObject({ name: 'InvalidStatus' });
    await outage.after(run.resume());
    expect(await run.describe()).toMatchObject({ status: 'Held', error: { step: 'ship' } });
    await outage.after(run.cancel());
    expect([await statusOf(run), outage.effects]).toEqual(['Cancelled', ['quote', 'charge', 'refund']]);
  });

  it('lets its other branches and its deadlines go on', async () => {
    const Both = rescuable('Both', function* ($) {
      yield* $.step('block').limit({ timeout: '2m' }, () =>
        $.step('parallel').parallel({
          ship: () => call($, 'ship', { retry: holding }),
          *mail() {
            yield* $.step('Go').wait(Go);
            yield* call($, 'mail');
          },
        }),
      );
    });
    const { outage, run } = await held([Both]);
    await outage.after(run.raise('Go'));
    expect([await statusOf(run), outage.effects]).toEqual(['Held', ['mail']]);
    await outage.advance(2 * minute);
    expect(await run.describe()).toMatchObject({ status: 'Failed', error: { name: 'Timeout' } });
  });

  it('names each of many iterations, also past those that it shows', async () => {
    const Many = rescuable('Many', function* ($, count) {
      const retry = { attempts: 1, whenExhausted: 'hold' };
      return yield* $.step('each').forEach(Array(count).fill(0), 'all', () => call($, 'ship', { retry }));
    });
    const outage = new Outage(database, [Many]);
    outage.down.add('ship');
    await outage.startWorker({});
    const run = await outage.start(120);
    await expect(run.supply('x', { step: 'ship' })).rejects.toThrow(
      /Several steps are held: "ship\[0\]".* and 115 more/,
    );
    await run.supply('last', { step: 'ship[119]' });
    await expect(run.supply('again', { step: 'ship[119]' })).rejects.toThrow('is not held');
    outage.down.clear();
    await outage.after(run.retry());
    expect([(await run.result()).at(-1), outage.effects.length]).toEqual(['last', 119]);
  });

  it('holds a block once its last attempt has been undone, and an undo until it is made by hand', async () => {
    const Block = rescuable('Block', function* ($) {
      const compensate = { undo: () => call($, 'refund', { retry: holding }) };
      yield* $.step('block').retry({ ...holding, attempts: 1 }, () =>
        $.step('block').saga(function* () {
          yield* call($, 'charge', { compensate });
          yield* call($, 'ship');
        }),
      );
    });
    const { outage, run } = await held([Block], ['ship', 'refund']);
    await expect(run.retry({ from: 'charge' })).rejects.toThrow('is held in its clean-up');
    await outage.after(run.supply('refunded by hand'));
    expect(await run.describe()).toMatchObject({ status: 'Held', waitingFor: [{ step: 'block' }] });
    await expect(run.supply('x')).rejects.toThrow('which is no call');
    outage.down.clear();
    await outage.after(run.retry());
    expect([await statusOf(run), outage.effects]).toEqual(['Completed', ['charge', 'charge', 'ship']]);
  });

  it('goes back to an earlier step, after the undos that this passes', async () => {
    const { outage, run } = await held();
    await expect(run.retry({ from: 'refund' })).rejects.toThrow('from must be a step that came before');
    outage.down.clear();
    expect(await outage.after(run.retry({ from: 'quote' }))).toEqual({ undos: ['charge'] });
    expect(outage.effects).toEqual(['quote', 'charge', 'refund', 'quote', 'charge', 'ship']);
    expect(outage.calls.at(-1).given).toBe('charge 2');
    expect(await typesIn(run)).not.toContain('WorkflowFailed');
  });

  it.each([
    ['an error of any kind', undefined, 1],
    ['a declared error', 'Closed', 2],
  ])('takes a call that failed with %s back under the right key', async (_, refusal, count) => {
    const Payout = rescuable(
      'Payout',
      function* ($) {
        const given = yield* call($, 'account');
        yield* call($, 'pay', { given, retry: { ...holding, only: ['Closed', 'ActivityFailed'] } });
      },
      { errors: [{ name: 'Closed' }] },
    );
    const outage = Object.assign(new Outage(database, [Payout]), {
      down: new Set(['pay']),
      refusals: { pay: refusal },
    });
    const run = await outage.start();
    await outage.after(run.retry({ from: 'account' }));
    const keys = outage.calls.filter(({ step }) => step === 'pay').map(({ idempotencyKey }) => idempotencyKey);
    expect([keys.length, new Set(keys).size]).toEqual([4, count]);
  });

  const Wide = rescuable('Wide', function* ($) {
    yield* call($, 'reserve', { undo: 'release' });
    yield* $.step('guard').finally(
      () =>
        $.step('parallel').parallel({
          *pay() {
            yield* call($, 'charge', { undo: 'refund' });
            yield* call($, 'ship', { retry: holding });
          },
          *book() {
            yield* call($, 'room', { undo: 'vacate' });
            yield* $.step('sleep').sleep('3m');
            yield* call($, 'remind');
          },
          child: () => $.step('child').child(Slow.signature, null),
        }),
      () => call($, 'close'),
    );
  });
  const Slow = rescuable('Slow', function* ($) {
    yield* call($, 'begin');
    yield* $.step('sleep').sleep('3m');
  });

  it('leaves other branches, their timers and children, and the blocks around it as they are', async () => {
    const { outage, run } = await held([Wide, Slow]);
    await outage.advance(2 * minute);
    outage.down.clear();
    outage.done.clear();
    expect(await outage.after(run.retry({ from: 'charge' }))).toEqual({ undos: ['charge'] });
    await outage.advance(minute);
    expect([await statusOf(run), outage.effects]).toEqual([
      'Completed',
      ['refund', 'charge', 'ship', 'remind', 'close'],
    ]);
  });

  it('undoes all if it is cancelled while it goes back', async () => {
    const { outage, run } = await held([Wide, Slow]);
    outage.delays.refund = 10_000;
    await outage.after(run.retry({ from: 'charge' }));
    await run.cancel();
    await outage.advance(60_000);
    const count = (step) => outage.effects.filter((other) => other === step).length;
    expect(await statusOf(run)).toBe('Cancelled');
    expect([count('charge') - count('refund'), count('vacate'), count('release'), count('close')]).toEqual([
      0, 1, 1, 1,
    ]);
    expect(await outage.caller.host.count()).toContainEqual(
      expect.objectContaining({ workflow: 'Slow', status: 'Cancelled' }),
    );
  });

  it('does nothing again if it is cancelled while it goes back', async () => {
    const { outage, run } = await held();
    outage.delays.refund = 10_000;
    await outage.after(run.retry({ from: 'quote' }));
    await run.cancel();
    await outage.advance(minute);
    expect([await statusOf(run), outage.effects]).toEqual(['Cancelled', ['quote', 'charge', 'refund']]);
  });

  it('fails if an undo on the way back does, and goes on back once that is made', async () => {
    const { outage, run } = await held([Order], ['ship', 'refund']);
    await outage.after(run.retry({ from: 'charge' }));
    await outage.after(run.retry());
    expect(await run.describe()).toMatchObject({ status: 'Failed', error: { name: 'CompensationFailed' } });
    outage.down.clear();
    await outage.after(run.retry());
    expect([await statusOf(run), outage.effects]).toEqual([
      'Completed',
      ['quote', 'charge', 'refund', 'charge', 'ship'],
    ]);
  });

  it.each(['quote', 'nothing'])(
    'passes the undos of a branch that depends on it through state, with %s down',
    async (down) => {
      const Shared = rescuable('Shared', function* ($) {
        const state = $.state({ quote: anything }, { quote: null });
        yield* $.step('parallel').parallel({
          *ship() {
            state.quote = yield* call($, 'quote');
            yield* call($, 'ship', { retry: holding });
          },
          *pay() {
            yield* $.step('until').waitUntil(() => state.quote !== null);
            yield* call($, 'charge', { given: state.quote, undo: 'refund' });
          },
        });
      });
      const { outage, run } = await held([Shared]);
      outage.down = new Set([down]);
      expect(await outage.after(run.retry({ from: 'quote' }))).toEqual({ undos: ['charge'] });
      const money = [...outage.done.values()].flatMap(({ step, given }) =>
        step === 'charge' ? given : step === 'refund' ? step : [],
      );
      expect(money).toEqual(down === 'quote' ? ['quote 1', 'refund'] : ['quote 1', 'refund', 'quote 2']);
    },
  );

  it('goes back within the iteration that is held', async () => {
    const Loop = rescuable('Loop', function* ($) {
      for (const item of $.step('each').each([0, 1])) {
        yield* call($, 'label');
        yield* call($, item === 1 ? 'ship' : 'post', { retry: holding });
        yield* call($, 'charge', { undo: 'refund' });
      }
    });
    const { outage, run } = await held([Loop]);
    outage.down.clear();
    expect(await outage.after(run.retry({ from: 'label' }))).toEqual({ undos: [] });
    expect(outage.effects).toEqual(['label', 'post', 'charge', 'label', 'label', 'ship', 'charge']);
  });
}
