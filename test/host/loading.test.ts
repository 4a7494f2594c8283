import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { build } from '../support/build.js';

const { createClient, createWorker } = await build({
  'plain.yaml': `workflow: Plain\nsteps: [log: '\${ addCalendar(now(), { days: 1 }, "Europe/Paris") }']`,
  'hourly.yaml': `workflow: Hourly\nschedule: { cron: '0 * * * *' }\nsteps: [log: hi]`,
  'asking.yaml': `workflow: Asking
activities: { ask: { http: { method: GET, url: '\${ env.SERVICE }/' } } }
steps: [call: ask]`,
});
const logger = { debug() {}, info() {}, warn() {}, error() {} };

/** A fresh runtime, in which `onLoad` is awaited before a part is loaded. */
async function engineWith(onLoad: (part: string) => unknown) {
  vi.resetModules();
  const parts = { croner: 'croner', http: '../../runtime/activities/http.js' };
  for (const [part, path] of Object.entries(parts)) {
    vi.doMock(path, async (original) => {
      await onLoad(part);
      return await original();
    });
    onTestFinished(() => vi.doUnmock(path));
  }
  const engine = (await import('../../runtime/testing.js')).memory();
  onTestFinished(() => engine.close());
  return engine;
}

it.each([
  [{ workflows: ['Plain'] }, []],
  [{ workflows: ['Hourly'] }, ['croner']],
  [{ workflows: ['Hourly'], schedules: false }, []],
  [{ workflows: ['Asking'] }, ['http']],
])('a worker with %j loads %j as it starts', async (options, expected) => {
  const loaded = [];
  const engine = await engineWith((part) => loaded.push(part));
  const worker = createWorker(engine, {}, { ...options, logger });
  expect(loaded).toEqual([]);
  await worker.start();
  expect(loaded).toEqual(expected);
});

it('the virtual clock waits for a worker that is still loading', async () => {
  const engine = await engineWith(() => setTimeout(50));
  const started = createWorker(engine, {}, { workflows: ['Hourly'], logger }).start();
  await engine.advance('150m');
  await started;
  const ids = [];
  for await (const { id } of createClient(engine).Hourly.list()) ids.push(id);
  expect(ids).toEqual(['Hourly-2030-01-01T02:00:00.000Z', 'Hourly-2030-01-01T01:00:00.000Z']);
});

it('a part that cannot be loaded fails the start of the worker', async () => {
  const engine = await engineWith(() => Promise.reject(new Error('The file is gone')));
  await expect(createWorker(engine, {}, { workflows: ['Asking'], logger }).start()).rejects.toMatchObject({
    cause: { message: 'The file is gone' },
  });
});
