import { expect, it } from 'vitest';
import { defaultLimits } from '../../runtime/data/limits.js';
import { Execution } from '../../runtime/workflow/execution.js';
import { all, Go, statusOf, typesIn } from '../host/support.js';
import { call, holding, minute, Outage, rescuable } from './support.js';

export function describeRetryAfterUndos(database) {
  async function failed(body, others = [], down = ['ship']) {
    const outage = new Outage(database, [rescuable('Order', body), ...others]);
    for (const step of down) outage.down.add(step);
    const run = await outage.start();
    const mend = async (options) => {
      expect(await statusOf(run)).toBe('Failed');
      outage.down.clear();
      outage.lossy.clear();
      await outage.after(run.retry(options));
    };
    return { outage, run, mend };
  }

  function* order($) {
    yield* call($, 'quote');
    const receipt = yield* call($, 'charge', { undo: 'refund', given: $.uuid() });
    yield* call($, 'mail', { given: receipt });
    return yield* call($, 'ship', { given: receipt });
  }

  it('does undone work again under new keys, as often as it is undone, and repeats nothing that stands', async () => {
    const { outage, run, mend } = await failed(order);
    await outage.after(run.retry());
    await mend();
    expect(outage.effects).toEqual(['quote', 'charge', 'mail', 'refund', 'charge', 'refund', 'charge', 'ship']);
    const given = (name) => outage.calls.filter(({ step }) => step === name).map((made) => made.given);
    expect(given('refund')).toEqual(['charge 1', 'charge 2']);
    expect(given('ship')).toEqual(['charge 1', 'charge 2', 'charge 3']);
    expect(given('mail')).toEqual(['charge 1']);
    expect(await typesIn(run)).toContain('InputDiffers');
  });

  it('keeps the key of the call that failed, which may have had its effect', async () => {
    const outage = new Outage(database, [rescuable('Order', order)]);
    outage.lossy.add('ship');
    const run = await outage.start();
    outage.lossy.clear();
    await outage.after(run.retry());
    expect(outage.effects).toEqual(['quote', 'charge', 'mail', 'ship', 'refund', 'charge']);
  });

  it('gives new draws to a step that is done again', async () => {
    const { outage, mend } = await failed(function* ($) {
      const step = $.step('charge');
      yield* step.compensate(() => call($, 'pay', { given: $.uuid() }), { undo: () => call($, 'refund') });
      yield* call($, 'ship');
    });
    await mend();
    expect(new Set(outage.calls.filter(({ step }) => step === 'pay').map(({ given }) => given)).size).toBe(2);
  });

  it('takes the result of the failed call by hand', async () => {
    const { outage, run } = await failed(order);
    expect((await run.describe()).actions).toEqual(['retry', 'supply', 'restart', 'purge']);
    await outage.after(run.supply('by hand', { by: 'ana' }));
    expect([await run.result(), outage.effects]).toEqual(['by hand', ['quote', 'charge', 'mail', 'refund', 'charge']]);
    expect(await all(run.history())).toContainEqual(
      expect.objectContaining({ type: 'Retried', by: 'ana', supplies: 'ship' }),
    );
  });

  it('keeps a supplied result in a replay that reads each value as it comes to it', async () => {
    const { outage, run } = await failed(
      function* ($) {
        yield* order($);
        yield* call($, 'tell');
      },
      [],
      ['ship', 'tell'],
    );
    await outage.after(run.supply('by hand'));
    await outage.after(run.retry());
    const history = await outage.caller.host.recordedHistory('a');
    // biome-ignore lint/correctness/useYield: each is at hand.
    const wholeEvent = function* ({ seq }) {
      return history[seq - 1];
    };
    const replay = (options) => Execution.replay(outage.workflows[0], history, defaultLimits, options).snapshot();
    expect(replay({ wholeEvent })).toEqual(replay({}));
  });

  it('gives its input to a cancelled call that waited for its place, also after a replay', async () => {
    const outage = new Outage(database, [
      rescuable('Order', function* ($) {
        yield* $.step('block').race({
          slow: () => call($, 'ask', { given: 7 }),
          *quick() {
            if ((yield* call($, 'charge', { undo: 'refund' })) === 'charge 2') yield* $.step('block2').sleep('1h');
          },
        });
        yield* call($, 'ship');
      }),
    ]);
    outage.delays = { ask: minute };
    outage.down.add('ship');
    const run = await outage.start();
    await outage.after(run.retry());
    expect(outage.calls.filter(({ step }) => step === 'ask').map(({ given }) => given)).toEqual([7, 7]);
  });

  it('offers a restart after a failed undo that was handled, which no retry would make', async () => {
    const { run } = await failed(
      function* ($) {
        try {
          yield* $.step('block').saga(() => order($));
        } catch {}
        yield* call($, 'tell');
      },
      [],
      ['ship', 'refund', 'tell'],
    );
    expect((await run.describe()).actions).toEqual(['retry', 'supply', 'restart', 'purge']);
    await run.restart();
  });

  it('does not make a call whose result was supplied just as another error ended its hold', async () => {
    const outage = new Outage(database, [
      rescuable('Order', function* ($) {
        yield* call($, 'charge', { undo: 'refund' });
        yield* $.step('block').parallel({
          one: () => call($, 'ship', { retry: holding }),
          two: () => call($, 'mail', { retry: holding }),
        });
      }),
    ]);
    outage.down = new Set(['ship', 'mail']);
    const run = await outage.start();
    await outage.after(Promise.all([run.giveUp({ step: 'mail' }), run.supply('by hand', { step: 'ship' })]));
    outage.down.clear();
    await outage.after(run.retry());
    expect([await statusOf(run), outage.effects]).toEqual(['Completed', ['charge', 'refund', 'charge', 'mail']]);
  });

  it('does not undo a second time an attempt that loses its race again, and is not made', async () => {
    const outage = new Outage(database, [
      rescuable('Order', function* ($) {
        yield* $.step('block').race({
          slow: () => call($, 'reserve', { undo: 'release', on: 'attempt' }),
          quick: () => call($, 'quote'),
        });
        yield* call($, 'charge', { undo: 'refund' });
        yield* call($, 'ship');
      }),
    ]);
    outage.delays = { reserve: 1000 };
    outage.down.add('ship');
    const run = await outage.start();
    await outage.after(run.retry());
    await outage.after(run.retry());
    expect(outage.effects.filter((step) => step !== 'charge' && step !== 'refund')).toEqual([
      'quote',
      'reserve',
      'release',
    ]);
  });

  it('makes a failed undo first, or takes its result by hand', async () => {
    const { outage, run, mend } = await failed(order, [], ['ship', 'refund']);
    await expect(run.retry({ from: 'quote' })).rejects.toThrow('has an undo that failed');
    await outage.after(run.supply('refunded by hand'));
    await mend();
    expect(outage.effects).toEqual(['quote', 'charge', 'mail', 'charge', 'ship']);
  });

  it('goes on once the undo of a step that was cancelled by its timeout is made', async () => {
    const outage = new Outage(database, [
      rescuable('Order', function* ($) {
        yield* call($, 'reserve', { undo: 'release' });
        yield* $.step('block').within({ timeout: '1s' }, () => call($, 'charge', { undo: 'refund' }));
        yield* call($, 'ship');
      }),
    ]);
    Object.assign(outage, { delays: { charge: 2000 }, down: new Set(['refund']) });
    const run = await outage.start();
    await outage.after(run.retry());
    outage.down.clear();
    while ((await statusOf(run)) === 'Failed') await outage.after(run.retry());
    const count = (step) => outage.effects.filter((other) => other === step).length;
    expect([await statusOf(run), count('charge') - count('refund'), count('reserve') - count('release')]).toEqual([
      'Completed',
      0,
      1,
    ]);
  });

  it('does again all from an earlier step', async () => {
    const { outage, mend } = await failed(order);
    await mend({ from: 'quote' });
    expect(outage.effects).toEqual(['quote', 'charge', 'mail', 'refund', 'quote', 'charge', 'mail', 'ship']);
  });

  it.each([
    ['made afresh', ['c', 'd'], 'Completed'],
    ['in another order', ['b', 'a'], 'Failed'],
    ['more', ['c', 'd', 'e'], 'Failed'],
  ])('knows the work of a loop by index, and stops if its items are %s', async (_, next, status) => {
    const { outage, run, mend } = await failed(function* ($) {
      const receipt = yield* call($, 'reserve', { undo: 'release' });
      for (const item of $.step('each').each(receipt === 'reserve 1' ? ['a', 'b'] : next))
        yield* call($, 'pack', { given: item });
      yield* call($, 'ship');
    });
    const packed = () => [...outage.done.values()].flatMap(({ step, given }) => (step === 'pack' ? given : []));
    await mend();
    expect([await statusOf(run), packed()]).toEqual([status, ['a', 'b']]);
    if (status === 'Completed') return;
    expect((await run.describe()).error.message).toContain('A retry from each does all of it again');
    await mend({ from: 'each' });
    expect([await statusOf(run), packed()]).toEqual(['Completed', ['a', 'b', ...next]]);
  });

  it('runs a finally again, for the new outcome', async () => {
    const { outage, mend } = await failed(function* ($) {
      yield* $.step('guard').finally(
        function* () {
          yield* call($, 'open');
          yield* call($, 'ship');
        },
        (outcome) => call($, 'close', { given: outcome }),
      );
    });
    await mend();
    expect([...outage.done.values()].map(({ step, given = '' }) => step + given)).toEqual([
      'open',
      'closefailed',
      'ship',
      'closedone',
    ]);
  });

  it('goes back over a catch that fails in its turn', async () => {
    const { outage, run, mend } = await failed(function* ($) {
      try {
        yield* $.step('saga').saga(() => order($));
      } catch (thrown) {
        const error = $.caught(thrown);
        yield* call($, 'apologise');
        throw $.after(error, $.step('fail').fail('Sorry'));
      }
    });
    await mend();
    expect([await statusOf(run), outage.effects.slice(3)]).toEqual([
      'Completed',
      ['refund', 'apologise', 'charge', 'ship'],
    ]);
  });

  it('does not go back over a catch that may have undone work by itself', async () => {
    const { outage, run, mend } = await failed(function* ($) {
      yield* call($, 'charge');
      try {
        yield* call($, 'ship');
      } catch (thrown) {
        const error = $.caught(thrown);
        yield* call($, 'refund');
        throw $.after(error, $.step('fail').fail('Sorry'));
      }
    });
    await mend();
    expect([await statusOf(run), outage.effects]).toEqual(['Failed', ['charge', 'refund']]);
  });

  it('keeps what was waited for: events, sleeps, timeouts, and errors that were handled', async () => {
    const { outage, run, mend } = await failed(
      function* ($) {
        yield* call($, 'charge', { undo: 'refund' });
        const first = yield* $.step('first').wait(Go);
        yield* $.step('sleep').sleep('1m');
        const inTime = yield* $.step('late').within({ timeout: '1m', waits: true }, () => $.step('late').wait(Go));
        try {
          yield* call($, 'courier');
        } catch (thrown) {
          $.caught(thrown);
          yield* call($, 'post');
        }
        yield* call($, 'ship');
        return [first, inTime ?? 'timed out', yield* $.step('last').wait(Go)];
      },
      [],
      ['courier', 'ship'],
    );
    await run.raise('Go', 'one');
    await outage.advance(3 * minute);
    outage.delays.charge = 20_000;
    await mend();
    await run.raise('Go', 'two');
    await outage.advance(60_000);
    expect(await run.describe()).toMatchObject({ status: 'Completed', output: ['one', 'timed out', 'two'] });
    expect(outage.effects).toEqual(['charge', 'post', 'refund', 'charge', 'ship']);
  });

  it('waits again where a timeout was the failure, or where it is sent back to a wait', async () => {
    const { outage, run, mend } = await failed(function* ($) {
      yield* call($, 'charge', { undo: 'refund' });
      const inTime = yield* $.step('Go').within({ timeout: '1m', waits: true }, () => $.step('Go').wait(Go));
      if (!inTime) throw $.after('Go', $.step('fail').fail('Too late'));
      return yield* call($, 'ship', { given: inTime.value });
    });
    await outage.advance(2 * minute);
    await outage.after(run.retry());
    await outage.after(run.raise('Go', 'wrong'));
    await mend({ from: 'Go' });
    expect(await statusOf(run)).toBe('Running');
    await outage.after(run.raise('Go', 'right'));
    expect(outage.calls.at(-1)).toMatchObject({ step: 'ship', given: 'right' });
  });

  it('only finishes the clean-up of a run that was cancelled', async () => {
    const { outage, run, mend } = await failed(
      function* ($) {
        yield* call($, 'charge', { undo: 'refund' });
        yield* $.step('guard').finally(
          () => $.step('Go').wait(Go),
          () => call($, 'close'),
        );
      },
      [],
      ['close'],
    );
    await outage.after(run.cancel());
    await mend();
    expect([await statusOf(run), outage.effects]).toEqual(['Cancelled', ['charge', 'refund', 'close']]);
  });

  const One = rescuable('One', function* ($) {
    yield* call($, 'ship');
  });
  const Line = rescuable('Line', function* ($, [given, last]) {
    yield* call($, 'label', { given });
    yield* call($, 'pick', { undo: 'restock' });
    if (last) yield* call($, last, { given });
    else yield* $.step('sleep').sleep('1m');
  });

  it.each([undefined, 'line'])('starts a child that was undone afresh, under the id %s', async (instanceId) => {
    const { outage, run, mend } = await failed(
      function* ($) {
        const compensate = { undo: () => call($, 'recall') };
        yield* $.step('line').child(Line.signature, [1, 'pack'], { instanceId, compensate });
        yield* call($, 'ship');
      },
      [Line],
    );
    await mend();
    expect(await statusOf(run)).toBe('Completed');
    expect(outage.effects.slice(3)).toEqual(['recall', 'label', 'pick', 'pack', 'ship']);
  });

  it('takes on a child that undid itself, and one that the failure cancelled', async () => {
    const { outage, run, mend } = await failed(
      function* ($) {
        yield* $.step('parallel').parallel({
          slow: () => $.step('slow').child(Line.signature, [1]),
          *failing() {
            yield* $.step('sleep').sleep('1s');
            yield* $.step('failing').child(Line.signature, [2, 'ship']);
          },
        });
      },
      [Line],
    );
    await mend();
    await outage.advance(minute);
    const count = (step) => outage.effects.filter((other) => other === step).length;
    expect([await statusOf(run), ...['label', 'pick', 'restock', 'ship'].map(count)]).toEqual([
      'Completed',
      2,
      4,
      2,
      1,
    ]);
  });

  it('gives a failed child the input that it would have now', async () => {
    const { outage, mend } = await failed(
      function* ($) {
        const receipt = yield* call($, 'charge', { undo: 'refund' });
        yield* $.step('line').child(Line.signature, [receipt, 'ship']);
      },
      [Line],
      ['label'],
    );
    await mend();
    expect(outage.calls.at(-1)).toMatchObject({ step: 'ship', given: 'charge 2' });
  });

  it.each([undefined, (receipt) => `line ${receipt}`])(
    'keeps the keys and the work of a child and its own child',
    async (idOf) => {
      const Middle = rescuable('Middle', function* ($, input) {
        yield* $.step('line').child(Line.signature, input);
      });
      const Order = rescuable('Order', function* ($) {
        const receipt = yield* call($, 'charge', { undo: 'refund' });
        yield* $.step('middle').child(Middle.signature, [receipt, 'ship'], { instanceId: idOf?.(receipt) });
      });
      const outage = Object.assign(new Outage(database, [Order, Middle, Line]), { lossy: new Set(['ship']) });
      const run = await outage.start();
      await outage.after(run.retry());
      outage.lossy.clear();
      await outage.after(run.retry());
      const count = (step) => outage.effects.filter((other) => other === step).length;
      expect([await statusOf(run), count('label'), count('ship')]).toEqual(['Completed', 1, 1]);
      expect(outage.calls.at(-1)).toMatchObject({ step: 'ship', given: 'charge 3' });
    },
  );

  it.each([true, false])(
    'keeps the events of a child that the failure cancelled (it had begun: %s)',
    async (hasBegun) => {
      const Approval = rescuable('Approval', function* ($) {
        const go = yield* $.step('Go').wait(Go);
        yield* $.step('sleep').sleep('10s');
        return go;
      });
      const Order = rescuable('Order', function* ($) {
        const { child } = yield* $.step('parallel').parallel({
          child: () => $.step('child').child(Approval.signature, null, { instanceId: 'child' }),
          *rest() {
            yield* $.step('send').send(Approval.signature, Go, { to: 'child', with: 'yes' });
            yield* call($, 'ship');
          },
        });
        return child;
      });
      const outage = Object.assign(new Outage(database, hasBegun ? [Order, Approval] : [Order]), {
        down: new Set(['ship']),
      });
      const run = await outage.start();
      if (!hasBegun) await outage.after(outage.caller.client(Approval).get('child').cancel());
      expect(await statusOf(run)).toBe('Failed');
      outage.down.clear();
      await run.retry();
      await outage.open().work([Approval]);
      await outage.advance(minute);
      expect(await run.describe()).toMatchObject({ status: 'Completed', output: 'yes' });
    },
  );

  it.each([
    ['undone nothing', undefined, { done: 1, refused: {} }],
    ['undone its charge', 'refund', { done: 0, refused: { LeftToParent: 1 } }],
  ])('decides on a grandchild among many by whether the top has %s', async (_, undo, outcome) => {
    const Middle = rescuable('Middle', function* ($) {
      yield* $.step('line').child(Line.signature, [1, 'ship']);
    });
    const { outage } = await failed(
      function* ($) {
        yield* call($, 'charge', { undo });
        yield* $.step('middle').child(Middle.signature, null);
      },
      [Middle, Line],
    );
    expect(await outage.caller.client(Line).all({ status: 'Failed' }).retry()).toEqual(outcome);
  });

  it('passes over a child whose parent went on without it', async () => {
    const { outage } = await failed(
      function* ($) {
        try {
          yield* $.step('line').child(Line.signature, [1, 'ship']);
        } catch (thrown) {
          $.caught(thrown);
        }
      },
      [Line],
    );
    const lines = outage.caller.client(Line);
    expect(await lines.all({ status: 'Failed' }).retry()).toEqual({ done: 0, refused: { LeftToParent: 1 } });
  });

  it.each([
    ['a sleep', ($) => $.step('sleep').sleep('2s')],
    [
      'a fixed time',
      ($) => $.step('sleep').sleepUntil(new Date(Date.parse($.workflow.startedAt) + 2000).toISOString()),
    ],
    ['a timeout', ($) => $.step('Go').within({ timeout: '2s', waits: true }, () => $.step('Go').wait(Go))],
  ])('gives a race against %s the same winner, though that is slower now', async (_, pause) => {
    const { outage, mend } = await failed(function* ($) {
      yield* $.step('race').race({
        *card() {
          yield* call($, 'reserve', { undo: 'release' });
          yield* call($, 'card');
        },
        *invoice() {
          yield* pause($);
          yield* call($, 'invoice');
        },
      });
      yield* call($, 'ship');
    });
    outage.delays.reserve = 4000;
    await mend();
    expect(outage.effects).toEqual(['reserve', 'card', 'release', 'reserve', 'ship']);
  });

  it.each(['a catch', 'a hold'])('lets a timeout end as it did after a detour through %s', async (detour) => {
    const { outage, run } = await failed(function* ($) {
      try {
        yield* $.step('block').retry(detour === 'a hold' ? holding : { attempts: 1 }, () =>
          call($, 'reserve', { undo: 'release' }),
        );
      } catch (thrown) {
        $.caught(thrown);
        yield* call($, 'backorder');
      }
      function* byCard() {
        yield* $.step('sleep').sleep('1m');
        yield* call($, 'card');
      }
      if (!(yield* $.step('timed').within({ timeout: '1s' }, byCard))) yield* call($, 'invoice');
      yield* call($, 'ship');
    });
    outage.down = new Set(['reserve']);
    await outage.after(run.retry());
    outage.down.clear();
    if (detour === 'a hold') await run.retry();
    await outage.advance(500);
    expect([await statusOf(run), outage.effects.includes('card')]).toEqual(['Completed', false]);
  });

  it('does not give a wait that had timed out the event that came too late', async () => {
    const { outage, run } = await failed(function* ($) {
      const receipt = yield* call($, 'charge', { undo: 'refund' });
      yield* $.step('settled').wait(Go, (event) => event === receipt);
      const late = () => $.step('late').wait(Go, (event) => event === 'late');
      yield* call($, (yield* $.step('late').within({ timeout: '1s', waits: true }, late)) ? 'card' : 'invoice');
      yield* call($, 'ship');
    });
    outage.delays.ship = 7000;
    await outage.after(run.raise('Go', 'charge 1'));
    await outage.after(run.raise('Go', 'late'));
    Object.assign(outage, { down: new Set(), delays: {} });
    await outage.after(run.retry());
    await outage.after(run.raise('Go', 'charge 2'));
    expect(outage.effects).toEqual(['charge', 'invoice', 'refund', 'charge', 'ship']);
  });

  it('lets the steps after those that stand know of an event that came meanwhile', async () => {
    const { outage, run } = await failed(function* ($) {
      let stop = false;
      yield* $.handlers(
        $.on(Go, () => {
          stop = true;
        }),
      );
      yield* call($, 'charge', { undo: 'refund', retry: holding });
      yield* call($, 'mail');
      if (!stop) yield* call($, 'ship');
    });
    outage.down = new Set(['charge']);
    await outage.after(run.retry());
    await outage.after(run.raise('Go'));
    outage.down.clear();
    await outage.after(run.retry());
    expect([await statusOf(run), outage.effects]).toEqual(['Completed', ['charge', 'mail', 'refund', 'charge']]);
  });

  it('takes the branch that it took, whatever a new event sets', async () => {
    const { outage, run } = await failed(function* ($) {
      let method = 'card';
      yield* $.handlers(
        $.on(Go, (next) => {
          method = next;
        }),
      );
      yield* call($, 'reserve', { undo: 'release' });
      yield* call($, method);
      yield* call($, 'ship');
      return method;
    });
    Object.assign(outage, { down: new Set(), delays: { reserve: 2000 } });
    await run.retry();
    await outage.after(run.raise('Go', 'bank'));
    expect([await run.result(), outage.effects]).toEqual(['bank', ['reserve', 'card', 'release', 'reserve', 'ship']]);
  });

  it('keeps an earlier event from a discard while a detour sleeps', async () => {
    const { outage, run } = await failed(function* ($) {
      try {
        yield* call($, 'reserve', { undo: 'release' });
      } catch (thrown) {
        $.caught(thrown);
        yield* $.step('sleep').sleep('1s');
      }
      yield* $.step('discard').discard(Go);
      yield* call($, 'request');
      yield* $.step('Go').wait(Go);
      yield* call($, 'ship');
    });
    await outage.after(run.raise('Go'));
    outage.down = new Set(['reserve']);
    await outage.after(run.retry());
    expect(await statusOf(run)).toBe('Completed');
  });

  it('takes on at once all the children that failed together', async () => {
    const { outage, run, mend } = await failed(
      function* ($) {
        yield* $.step('each').forEach([0, 1, 2], 'all', () => $.step('one').child(One.signature, null));
      },
      [One],
    );
    await mend();
    expect([await statusOf(run), outage.effects]).toEqual(['Completed', ['ship', 'ship', 'ship']]);
  });

  it('finishes the undos of a child that was terminated during them', async () => {
    const Order = rescuable('Order', function* ($) {
      yield* $.step('line').limit({ timeout: '1s' }, () =>
        $.step('line').child(Line.signature, [1], { instanceId: 'line' }),
      );
    });
    const outage = Object.assign(new Outage(database, [Order, Line]), { delays: { restock: 10_000 } });
    const run = await outage.start();
    await outage.caller.client(Line).get('line').terminate();
    await outage.advance(10_000);
    outage.delays = {};
    await outage.after(run.retry());
    expect(outage.calls.filter(({ step }) => step === 'restock')).toHaveLength(2);
    expect(outage.effects).toEqual(['label', 'pick', 'restock']);
  });

  it('bounds work that is done again by the timeout around it', async () => {
    const { outage, run } = await failed(function* ($) {
      yield* $.step('block').limit({ timeout: '1m' }, function* () {
        yield* call($, 'charge', { undo: 'refund', retry: holding });
        yield* call($, 'mail');
      });
      yield* call($, 'ship');
    });
    outage.down = new Set(['charge']);
    await run.retry();
    await outage.advance(2 * minute);
    expect(await run.describe()).toMatchObject({ status: 'Failed', error: { name: 'Timeout' } });
  });

  it('gives the `if` of an undone step the time that it had', async () => {
    const { outage, mend } = await failed(function* ($) {
      const due = new Date(Date.parse($.workflow.startedAt) + 2000).toISOString();
      $.at('early');
      if ($.now() < due) yield* call($, 'early', { undo: 'refund' });
      $.at('late');
      if ($.now() >= due) yield* call($, 'late', { undo: 'refund' });
      yield* call($, 'ship');
    });
    await mend();
    expect(outage.effects).toEqual(['early', 'refund', 'early', 'ship']);
  });

  it('takes on a child that was terminated, and keeps it from a purge of many', async () => {
    const { outage, run } = await failed(
      function* ($) {
        yield* $.step('line').child(Line.signature, [1], { instanceId: 'line' });
      },
      [Line],
    );
    const lines = outage.caller.client(Line);
    await outage.after(lines.get('line').terminate());
    expect(await lines.all().purge()).toEqual({ done: 0, refused: { LeftToParent: 1 } });
    await run.retry();
    await outage.advance(2 * minute);
    expect([await statusOf(run), outage.effects]).toEqual(['Completed', ['label', 'pick']]);
  });

  it('takes on a fan-out whose history is too long to replay within a batch', async () => {
    const Wide = rescuable('Wide', function* ($) {
      yield* $.step('each').forEach(Array(400).fill(0), 'all', function* () {
        yield* call($, 'charge', { undo: 'refund' });
        yield* call($, 'mail');
      });
      yield* call($, 'ship');
    });
    const outage = Object.assign(new Outage(database, [Wide]), { down: new Set(['ship']) });
    await outage.startWorker({});
    const run = await outage.start();
    outage.down.clear();
    await outage.after(run.retry());
    const count = (step) => outage.effects.filter((other) => other === step).length;
    expect([await statusOf(run), ...['charge', 'refund', 'mail'].map(count)]).toEqual(['Completed', 800, 400, 400]);
  });

  it('keeps the time of the steps that it only goes through', async () => {
    const { outage, mend } = await failed(function* ($) {
      $.step('let');
      const given = $.now();
      yield* call($, 'charge', { undo: 'refund', given });
      yield* call($, 'ship');
    });
    await mend();
    expect(new Set(outage.calls.filter(({ step }) => step === 'charge').map(({ given }) => given)).size).toBe(1);
  });

  it('does not apply a patch whose place the run had passed', async () => {
    const versionOf = (isPatched) => ({
      ...rescuable('Order', function* ($) {
        yield* call($, 'reserve', { undo: 'release' });
        yield* call($, isPatched && $.patched('card') ? 'card' : 'invoice');
        yield* call($, 'ship');
      }),
      ...(isPatched && { patches: ['card'], fingerprint: 'patched' }),
    });
    const outage = Object.assign(new Outage(database, [versionOf(false)]), { down: new Set(['ship']) });
    const run = await outage.start();
    outage.worker.kill();
    outage.workflows = [versionOf(true)];
    await outage.startWorker();
    await outage.after(run.retry());
    outage.down.clear();
    await outage.after(run.retry());
    expect([await statusOf(run), outage.effects.includes('card')]).toEqual(['Completed', false]);
  });

  it.each(['finally', 'catch'])('remembers a failed undo whose error a %s has replaced', async (by) => {
    function* handled($) {
      try {
        yield* $.step('saga').saga(() => order($));
      } catch (thrown) {
        const error = $.caught(thrown);
        yield* call($, 'apologise');
        throw $.after(error, $.step('fail').fail('Sorry'));
      }
    }
    const guarded = ($) =>
      $.step('guard').finally(
        () => $.step('saga').saga(() => order($)),
        () => call($, 'close'),
      );
    const { outage, run } = await failed(by === 'catch' ? handled : guarded, [], ['ship', 'refund', 'close']);
    outage.down.clear();
    expect((await run.describe()).actions).not.toContain('restart');
    await expect(run.retry({ from: 'charge' })).rejects.toThrow('has an undo that failed');
    for (let left = 3; left > 0 && (await statusOf(run)) === 'Failed'; left--) await outage.after(run.retry());
    const money = outage.effects.filter((step) => ['charge', 'refund', 'ship'].includes(step));
    expect(money).toEqual(['charge', 'refund', 'charge', 'ship']);
  });

  it('refuses to retry an attempt of a child that another has followed', async () => {
    const { outage } = await failed(
      function* ($) {
        yield* $.step('line').child(Line.signature, [1, 'ship'], { retry: { attempts: 2, delay: '1s' } });
      },
      [Line],
    );
    const attempts = await all(outage.caller.client(Line).list());
    expect(attempts.map(({ actions }) => actions.includes('retry'))).toEqual([true, false]);
  });
}
