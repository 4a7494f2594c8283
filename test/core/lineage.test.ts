import { describe, expect, it } from 'vitest';
import { lineageFrom } from '../../runtime/core/lineage.js';
import { resolveLimits } from '../../runtime/data/limits.js';
import { Driver, Go, signature, started, work, workflowOf } from './driver.js';

const done = { type: 'ActivityCompleted', key: 'work', attempt: 1, output: null };
const exceeded = (limit) => ({
  type: 'WorkflowFailed',
  error: { name: 'LimitExceeded', message: expect.stringContaining(`(limits.${limit})`) },
});

describe.each([
  ['run', ($) => $.step('next').child(signature), 8],
  ['run with detach', ($) => $.step('next').detach(signature), undefined],
  ['send with orStart', ($) => $.step('next').send(signature, Go, { to: 'other', orStart: null }), undefined],
])('%s', (_, start, depthAfterWait) => {
  const atOnce = workflowOf(start);
  const depthOf = (event) => lineageFrom(event.orStart ?? event)?.depth;

  it('goes one deeper, up to the limit', () => {
    const last = (depth) => new Driver(atOnce).give(started({ depth })).at(-1);
    expect([undefined, 999].map(last).map(depthOf)).toEqual([1, 1000]);
    expect(last(1000)).toMatchObject(exceeded('depth'));
  });

  it('begins afresh after a wait, in this run or an earlier one, unless it is attached', () => {
    const waits = new Driver(
      workflowOf(function* ($, isSecond) {
        if (isSecond) return yield* start($);
        yield* $.step('work').call(work);
        throw yield* $.continueAsNew(true);
      }),
    );
    waits.give(started({ depth: 7 }));
    const next = started({ input: true, ...lineageFrom(waits.give(done).at(-1)) });
    expect(depthOf(new Driver(waits.workflow).give(next).at(-1))).toBe(depthAfterWait);
  });

  it.each([
    [3, 10, 'WorkflowStarted ValueRecorded ErrorRaised ActivityScheduled'],
    [10, 3, expect.stringMatching(/^WorkflowStarted (Child|Send)Scheduled$/)],
  ])('can be caught, and replays as it was when the limit goes from %i to %i', (before, after, types) => {
    const guarded = workflowOf(function* ($) {
      try {
        yield* start($);
      } catch (thrown) {
        yield* $.step('work').call(work, $.caught(thrown).message);
      }
    });
    const driver = new Driver(guarded, {}, resolveLimits({ depth: before }));
    expect(
      driver
        .give(started({ depth: 5 }))
        .map(({ type }) => type)
        .join(' '),
    ).toEqual(types);
    const snapshot = driver.execution.snapshot();
    driver.limits = resolveLimits({ depth: after });
    for (const fingerprint of [guarded.fingerprint, 'another']) {
      driver.workflow = { ...guarded, fingerprint };
      expect(driver.replay().snapshot()).toEqual(snapshot);
    }
  });
});

describe('continueAsNew', () => {
  const event = { type: 'EventRaised', name: 'Go', data: null, raisedAt: 0 };
  const ending = (step, emptyRuns, ...inputs) => {
    const driver = new Driver(
      workflowOf(function* ($) {
        yield* step($);
        throw yield* $.continueAsNew(null);
      }),
    );
    for (const input of [started({ emptyRuns, earlyEvents: 1 }), event, ...inputs]) driver.give(input);
    return driver.history.at(-1);
  };

  it.each([
    ['no step', () => []],
    ['a sleep that is due', ($) => $.step('nap').sleep('0s')],
    [
      'a condition that holds',
      ($) => $.step('until').limit({ timeout: '1h' }, () => $.step('until').waitUntil(() => true)),
    ],
  ])('counts a run with %s, and fails the 10,000th', (_, step) => {
    expect(lineageFrom(ending(step, 9998))).toEqual({ emptyRuns: 9999 });
    expect(ending(step, 9999)).toMatchObject(exceeded('emptyRuns'));
  });

  it.each([
    ['a call', ($) => $.step('work').call(work), [done]],
    ['an event that was at hand', ($) => $.step('wait').wait(Go), []],
  ])('counts afresh after %s', (_, step, inputs) => {
    const last = ending(step, 9999, ...inputs);
    expect([last.type, lineageFrom(last)]).toEqual(['WorkflowContinued', undefined]);
  });
});
