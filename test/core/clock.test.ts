import { expect, it } from 'vitest';
import { Driver, Go, started, work, workflowOf } from './driver.js';

const [minute, hour, year] = [60_000, 3_600_000, 365 * 86_400_000];
const done = { type: 'ActivityCompleted', key: 'work', attempt: 1, output: null };
const timesOf = (execution) => execution.snapshot().waitingFor.map(({ step, until }) => [step, Date.parse(until)]);

const timers = workflowOf(function* ($) {
  yield* $.step('all').parallel({
    before: () => $.step('before').sleep('2h'),
    *after() {
      yield* $.step('work').call(work);
      yield* $.step('then').parallel({
        sleep: () => $.step('sleep').sleep('1h'),
        fixed: () => $.step('fixed').sleepUntil('1980-01-01T00:00:00Z'),
        wait: () => $.step('wait').limit({ timeout: '3h' }, () => $.step('wait').wait(Go)),
      });
    },
  });
});

it.each([
  ['ClockSetBack', { type: 'ClockSetBack' }, {}],
  ['any input that rewinds', { type: 'EventRaised', name: 'Other', data: null, raisedAt: minute }, { rewinds: true }],
])('%s starts again the durations that began under the wrong clock, and no other timer', (_, input, stamp) => {
  const driver = new Driver(timers);
  driver.give(started());
  driver.give(done, year);
  driver.give(input, minute, stamp);
  for (const execution of [driver.execution, driver.replay()]) {
    expect(timesOf(execution)).toEqual([
      ['before', 2 * hour],
      ['sleep', minute + hour],
      ['fixed', Date.UTC(1980, 0)],
      ['wait', minute + 3 * hour],
    ]);
    expect([execution.now, execution.nextTimer()]).toMatchObject([minute, { key: 'sleep', until: minute + hour }]);
  }
});

it('keeps its time for an input that is early and does not rewind', () => {
  const driver = new Driver(timers);
  driver.give(started(), year);
  expect(driver.give(done, minute)[0].at).toBe(year);
});

it('retries, at the right time, a run that failed under the wrong clock', () => {
  const driver = new Driver(timers);
  driver.give(started(), year);
  driver.give({ type: 'ActivityFailed', key: 'work', attempt: 1, error: { name: 'Failed', message: '' } }, year);
  driver.replay();
  driver.give({ type: 'Retried' }, minute, { rewinds: true });
  expect(driver.replay().nextTimer()).toMatchObject({ key: 'before', until: minute + 2 * hour });
});

it('lets an event that came under the wrong clock beat a later timeout', () => {
  const driver = new Driver(
    workflowOf(function* ($) {
      yield* $.step('work').call(work);
      return yield* $.step('wait').limit({ timeout: '1h' }, () => $.step('wait').wait(Go));
    }),
  );
  driver.give(started());
  driver.give({ type: 'EventRaised', name: 'Go', data: 7, raisedAt: year }, year);
  driver.give({ type: 'ClockSetBack' }, minute);
  expect(driver.replay().unread()).toMatchObject([{ raisedAt: minute }]);
  expect(driver.give(done, 2 * minute).at(-1)).toMatchObject({ type: 'WorkflowCompleted', output: 7 });
});
