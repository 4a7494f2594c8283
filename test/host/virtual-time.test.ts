import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { memory } from '../../runtime/testing/memory.js';
import { skipTime } from '../../runtime/testing/skip-time.js';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';
import { VirtualHost } from '../../runtime/testing/virtual-host.js';
import { clientOf, databases, Go, startWorker, statusOf, work, workflow } from './support.js';

const Nap = workflow('Nap', function* ($, name) {
  yield* $.step('sleep').sleep('1d');
  yield* $.step('work').limit({ timeout: '1h' }, function* () {
    return yield* $.step('work').call(work, name);
  });
  return $.now();
});

function closing(engine) {
  onTestFinished(() => engine.close());
  return engine;
}

it('stands still until it is advanced', async () => {
  const engine = closing(memory());
  await startWorker(engine, [Nap]);
  const run = await clientOf(engine, Nap).start(null);
  await engine.advance('23h');
  await expect(run.result({ timeout: 20 })).rejects.toMatchObject({ name: 'ResultTimeout' });
  await engine.advance('1h');
  expect([await statusOf(run), engine.now()]).toEqual(['Completed', '2030-01-02T00:00:00.000Z']);
});

it('skips ahead for result(), but not past an activity that is really at work', async () => {
  const engine = closing(memory());
  await startWorker(engine, [Nap], { work: () => setTimeout(30) });
  expect(await (await clientOf(engine, Nap).start(null)).result()).toBe('2030-01-02T00:00:00.000Z');
});

it('lets an activity take virtual time', async () => {
  const engine = closing(memory());
  await startWorker(engine, [Nap], { work: (duration, { signal }) => engine.sleep(duration, signal) });
  expect(await (await clientOf(engine, Nap).start('10m')).result()).toBe('2030-01-02T00:10:00.000Z');
  await expect((await clientOf(engine, Nap).start('2h')).result()).rejects.toMatchObject({
    error: { name: 'Timeout' },
  });
});

it('fires the timers of one instant one at a time, in the order in which they were set', async () => {
  const engine = closing(memory());
  const seen = [];
  await startWorker(engine, [Nap], { work: (name) => seen.push(name) });
  const client = clientOf(engine, Nap);
  await client.start('first', { id: 'z' });
  void engine.sleep('1d').then(() => seen.push('second'));
  await client.start('third', { id: 'a' });
  await engine.advance('1d');
  expect(seen).toEqual(['first', 'second', 'third']);
});

it('leaves nothing due once no timer is left', async () => {
  const clock = new VirtualClock();
  const host = closing(new VirtualHost(databases.memory()(), clock));
  const Patient = workflow('Patient', function* ($) {
    yield* $.step('Go').limit({ timeout: '1h' }, function* () {
      return yield* $.step('Go').wait(Go);
    });
    yield* $.step('Go#2').wait(Go);
  });
  await startWorker(host, [Patient]);
  const run = await clientOf(host, Patient).start(null);
  await host.idle();
  expect(clock.nextDue()).toBe(clock.now() + 3_600_000);
  await run.raise('Go', 1);
  await host.idle();
  expect(clock.nextDue()).toBeUndefined();
});

it('skips time on SQLite, also for timers that an earlier engine set', async () => {
  const clock = new VirtualClock();
  const connect = databases.sqlite();
  const earlier = new VirtualHost(connect(), clock);
  await startWorker(earlier, [Nap]);
  const { id } = await clientOf(earlier, Nap).start(null);
  await earlier.close();

  const host = closing(new VirtualHost(connect(), clock));
  await startWorker(host, [Nap], { work: () => setTimeout(10) });
  onTestFinished(skipTime(host, clock));
  expect(await clientOf(host, Nap).get(id).result()).toMatch(/^2030-01-02T00:00:00/);
});
