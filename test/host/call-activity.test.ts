import { expect, it, onTestFinished, vi } from 'vitest';
import { callActivity } from '../../runtime/activities/call-activity.js';
import { checkFunctions } from '../../runtime/activities/functions.js';
import { stderrLogger } from '../../runtime/activities/logger.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';
import { Once, recordingLogger, typeOf, work } from './support.js';

function call(run, { input = null, attemptTimeout = undefined, clock = new VirtualClock(), ...rest } = {}) {
  const scheduled = { step: 'work', key: 'work', input, attempt: 1, attemptTimeout };
  const errors = [{ name: 'Declined', data: typeOf('number') }];
  const environment = { functions: { work: run }, limits: defaultLimits, logger: recordingLogger(), clock };
  return callActivity({ instanceId: 'a', runId: 'run', scheduled, activity: work, errors, ...rest }, environment);
}

it.each([
  ['a declared error', { name: 'Declined', message: 'no', data: 3 }, { name: 'Declined', message: 'no', data: 3 }],
  ['a declared error with wrong data', { name: 'Declined', data: 'x' }, { name: 'InvalidData' }],
  ['another error', new RangeError('far'), { name: 'ActivityFailed', message: 'far', cause: { name: 'RangeError' } }],
  ['the name of a built-in error', { name: 'Timeout' }, { name: 'ActivityFailed', cause: { name: 'Timeout' } }],
  ['text', 'oops', { name: 'ActivityFailed', message: 'oops' }],
  ['nothing', undefined, { name: 'ActivityFailed', message: 'undefined' }],
  ['an object with no prototype', Object.create(null), { name: 'ActivityFailed' }],
])('reports %s that was thrown', async (_, thrown, error) => {
  const { outcome } = call(() => {
    throw thrown;
  });
  expect(await outcome).toMatchObject({ type: 'ActivityFailed', error });
});

it.each([
  [{ total: 1n }, 'InvalidData', /total is a BigInt/],
  ['x'.repeat(3e6), 'LimitExceeded', /payloadBytes/],
])('refuses a result that cannot be stored (%#)', async (result, name, message) => {
  expect((await call(() => result).outcome).error).toMatchObject({ name, message: expect.stringMatching(message) });
});

it('gives the function an input of its own, and a context that can be spread', async () => {
  const input = { items: [1] };
  const { outcome } = call((own, context) => own.items.push(2) && Object.keys({ ...context }).sort(), { input });
  expect((await outcome).output).toEqual(['attempt', 'idempotencyKey', 'instanceId', 'log', 'signal', 'step']);
  expect(input).toEqual({ items: [1] });
});

it('lets attemptTimeout win a tie, and aborts the signal', async () => {
  const clock = new VirtualClock();
  const contexts = [];
  const run = (_, context) => new Promise((resolve) => contexts.push(context) && clock.at(clock.now() + 50, resolve));
  const { outcome } = call(run, { clock, attemptTimeout: 50 });
  while (clock.fireNext());
  expect((await outcome).error).toMatchObject({ name: 'ActivityFailed', message: expect.stringContaining('50ms') });
  expect(contexts[0].signal.aborted).toBe(true);
});

it('makes an abandoned call with an aborted signal and no timeout', async () => {
  const clock = new VirtualClock();
  const { outcome } = call((_, { signal }) => signal.aborted, { clock, attemptTimeout: 50, abandoned: true });
  expect([clock.nextDue(), (await outcome).output]).toEqual([undefined, true]);
});

it('finds the methods of a class, and not those of every object', () => {
  class Activities {
    work() {}
  }
  checkFunctions(Once.activities, new Activities());
  const awkward = { ...Once, activities: [{ name: 'constructor' }, { name: 'toString' }] };
  expect(() => checkFunctions(awkward.activities, new Activities())).toThrow('constructor, toString have no function');
});

it('logs one line to standard error, with control characters escaped', () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  stderrLogger.debug('hidden');
  stderrLogger.warn({ id: 'a', err: new Error('down') }, 'two\nlines \u001b[2J');
  expect(write.mock.calls.map(([line]) => line.replace(/^\S+ /, ''))).toEqual([
    "warn two\\nlines \\u001b[2J id='a' err='Error: down'\n",
  ]);
});
