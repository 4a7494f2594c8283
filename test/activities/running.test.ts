import { afterEach, expect, it, vi } from 'vitest';
import { callActivity } from '../../runtime/activities/call-activity.js';
import { systemClock } from '../../runtime/activities/clock.js';
import { defaultLimits } from '../../runtime/data/limits.js';

function call(work, attemptTimeout?) {
  const scheduled = { step: 'work', key: 'work', input: null, attempt: 1, attemptTimeout };
  const environment = { functions: { work }, limits: defaultLimits, clock: systemClock };
  return callActivity({ instanceId: 'a', runId: 'r', scheduled, activity: { name: 'work' }, errors: [] }, environment);
}

afterEach(() => {
  vi.useRealTimers();
});

it.each(['resolve', 'reject'])('a function that is timed out and abandoned runs until it %ss', async (end) => {
  const work = {};
  work.promise = new Promise((resolve, reject) => Object.assign(work, { resolve, reject }));
  const running = call(() => work.promise, 1);
  const heard = [];
  running.onReturn(() => heard.push('first'));
  running.onReturn(() => heard.push('second'));
  expect(await running.outcome).toMatchObject({ inDoubt: true });
  running.abandon();
  expect([running.isRunning, heard]).toEqual([true, []]);
  work[end]();
  await work.promise.catch(() => {});
  running.onReturn(() => heard.push('late'));
  expect([running.isRunning, heard]).toEqual([false, ['first', 'second', 'late']]);
});

it('a function is no longer running when its own outcome is seen', async () => {
  const running = call(() => {});
  await running.outcome;
  expect(running.isRunning).toBe(false);
});

it.each([-3_600_000, 3_600_000])('an attemptTimeout keeps its length when the date is moved by %d ms', (step) => {
  vi.useFakeTimers();
  let signal: AbortSignal;
  call((_, context) => new Promise(() => ({ signal } = context)), 1000);
  vi.setSystemTime(Date.now() + step);
  vi.advanceTimersByTime(999);
  expect(signal.aborted).toBe(false);
  vi.advanceTimersByTime(1);
  expect(signal.aborted).toBe(true);
});
