// A cancelled call with an undo, whose function does not return. The language's rules are in cases/run/edge-hung-call.
import { expect, it, onTestFinished, vi } from 'vitest';
import { defaultLimits } from '../../runtime/data/limits.js';
import { sqlite } from '../../runtime/sqlite.js';
import { Execution } from '../../runtime/workflow/execution.js';
import { build } from '../support/build.js';
import { httpStub } from '../support/http-stub.js';
import { Cluster, heldActivity, recordingLogger, statusOf, temporaryFile, work, workflow } from './support.js';

const minute = 60_000;
const booking = (options = {}, on = 'success') =>
  workflow('Booking', function* ($) {
    const undo = (result) => $.step('release').call(work, ['release', result ?? null]);
    yield* $.step('reserve').call(work, 'reserve', { ...options, compensate: { on, undo } });
  });
const Booking = booking();
const unknown = { name: 'CompensationFailed', message: expect.stringContaining('its effect is unknown') };

async function cancelled(definition = Booking) {
  const cluster = new Cluster('sqlite');
  const [first, second] = [cluster.open(), cluster.open()];
  const held = heldActivity();
  const takeOver = () => second.work([definition], { work: held.work });
  await first.work([definition], { work: held.work });
  await first.client(definition).start(null, { id: 'it' });
  await cluster.advance(0);
  const handle = second.client(definition).get('it');
  await first.client(definition).get('it').cancel();
  await cluster.advance(0);
  return { cluster, first, handle, takeOver, ...held };
}

it('shows when the wait ends, and aborts the signal then and no sooner', async () => {
  const { cluster, handle, calls } = await cancelled();
  const until = new Date(cluster.clock.now() + 5 * minute).toISOString();
  expect((await handle.describe()).waitingFor).toEqual([{ kind: 'activity', step: 'reserve', name: 'work', until }]);
  await cluster.advance(5 * minute - 1);
  expect(calls[0].context.signal.aborted).toBe(false);
  await cluster.advance(2);
  expect(calls[0].context.signal.aborted).toBe(true);
  expect(await handle.describe()).toMatchObject({ status: 'Failed', error: unknown });
  expect((await cluster.hosts[0].host.inspect({ id: 'it' })).progress).toMatchObject({ failed: ['reserve'] });
});

it('aborts the call before an undo that covers the attempt begins', async () => {
  const cluster = new Cluster();
  const { client, work: startWorker } = cluster.open();
  const Blind = booking({}, 'attempt');
  const signals = [];
  const seen = [];
  await startWorker([Blind], {
    work(input, { signal }) {
      signals.push(signal);
      return input === 'reserve' ? new Promise(() => {}) : seen.push(signals[0].aborted);
    },
  });
  const handle = await client(Blind).start(null);
  await cluster.advance(0);
  await handle.cancel();
  await cluster.advance(6 * minute);
  expect([await statusOf(handle), seen]).toEqual(['Cancelled', [true]]);
});

it('makes the call again after a crash, and undoes it by its result', async () => {
  const { cluster, first, handle, takeOver, calls, inputs } = await cancelled();
  first.kill();
  await takeOver();
  await cluster.advance(minute);
  calls[1].resolve('seat 4');
  await cluster.advance(0);
  calls[2].resolve(null);
  await cluster.advance(0);
  expect([await statusOf(handle), inputs()]).toEqual(['Cancelled', ['reserve', 'reserve', ['release', 'seat 4']]]);
});

it.each([
  ['a crash', 4 * minute, 2],
  ['an outage', 60 * minute, 1],
])('does not wait anew after %s, and retry() keeps the key', async (_, down, made) => {
  const { cluster, first, handle, takeOver, calls } = await cancelled();
  first.kill();
  await cluster.advance(down);
  await takeOver();
  await cluster.advance(minute + 1);
  expect(await handle.describe()).toMatchObject({ status: 'Failed', error: unknown });
  await handle.retry();
  await cluster.advance(2000);
  expect(calls.map(({ context }) => context.idempotencyKey)).toEqual(
    Array(made + 1).fill(calls[0].context.idempotencyKey),
  );
});

it('does not count the wait for a slot against a short attemptTimeout', async () => {
  const cluster = new Cluster();
  const { client, work: startWorker } = cluster.open();
  const Hurried = booking({ attemptTimeout: '10s' });
  const slow = () => new Promise((resolve) => cluster.clock.at(cluster.clock.now() + 8000, () => resolve('seat')));
  await startWorker([Hurried], { work: slow }, { concurrency: 1 });
  const handles = await Promise.all([1, 2, 3].map(() => client(Hurried).start(null)));
  await cluster.advance(0);
  for (const handle of handles) await handle.cancel();
  await cluster.advance(minute);
  expect(await Promise.all(handles.map(statusOf))).toEqual(Array(3).fill('Cancelled'));
});

it('does not take a result that was refused for a call that had no effect', async () => {
  const { cluster, handle, calls } = await cancelled();
  calls[0].resolve(1n);
  await cluster.advance(0);
  expect(await handle.describe()).toMatchObject({ status: 'Failed', error: unknown });
});

it('does not know the effect of a request whose answer was cut off', async () => {
  const { url, requests } = await httpStub(async (response) => {
    await engine.control({ id: 'it' }, 'cancel');
    response.destroy();
  });
  const { createClient, createWorker } = await build(`
workflow: Booking
activities: { reserve: { http: { method: POST, url: '${url}' } }, release: }
steps: [{ call: reserve, compensate: [call: release] }]
`);
  const engine = sqlite(temporaryFile());
  onTestFinished(() => engine.close());
  const release = vi.fn();
  await createWorker(engine, { release }, { logger: recordingLogger() }).start();
  const handle = await createClient(engine).Booking.start(undefined, { id: 'it' });
  await expect(handle.result()).rejects.toMatchObject({ error: unknown });
  expect([requests.length, release.mock.calls]).toEqual([1, []]);
});

const formatOne = [
  { type: 'WorkflowStarted', workflow: 'Booking', version: 1, instanceId: 'it', runId: 'r', input: null },
  { type: 'ActivityScheduled', step: 'reserve', key: 'reserve', activity: 'work', input: 'reserve', attempt: 1 },
  { type: 'CancelRequested' },
];
const stamped = (events) => events.map((event, index) => ({ seq: index + 1, at: 0, ...event }));

it('bounds a wait of format 1 from the turn that adopts it', () => {
  const history = stamped(formatOne);
  const adopted = Execution.replay(Booking, history, defaultLimits).apply({ type: 'Adopted' }, { seq: 4, at: 7 });
  const replayed = Execution.replay(Booking, [...history, ...adopted.events], defaultLimits);
  const { key, until } = replayed.nextTimer();
  expect(until).toBe(7 + 5 * minute);
  const { events } = replayed.apply({ type: 'TimerFired', key }, { seq: 7, at: until });
  expect(events.at(-1)).toMatchObject({ type: 'WorkflowFailed', error: unknown });
});

it('replays a wait of format 1 that an attemptTimeout ended as it ran', () => {
  const error = { name: 'ActivityFailed', message: 'late', data: null, cause: { name: 'TimeoutError' } };
  const ended = [{ type: 'ActivityFailed', key: 'reserve', attempt: 1, error }, { type: 'WorkflowCancelled' }];
  expect(Execution.replay(Booking, stamped([...formatOne, ...ended]), defaultLimits).nextTimer()).toBeUndefined();
});
