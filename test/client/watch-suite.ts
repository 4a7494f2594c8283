import { expect, onTestFinished, test, vi } from 'vitest';
import { InstanceNotFound, InvalidData } from 'wfc';
import { Host } from '../../runtime/host/host.js';
import { systemPlatform } from '../../runtime/host/platform.js';
import { build } from '../support/build.js';
import { all, silent, until } from './project.js';
import { reader, watchedProject } from './watched-project.js';

export const built = await build(watchedProject);

const { clock } = systemPlatform;

/** It never polls by the second, so all that its watchers see is what they were told of. */
export function hostThatOnlyListens(store) {
  const at = (time, callback) => (time - clock.now() > 500 ? () => {} : clock.at(time, callback));
  const host = new Host(store, { platform: { ...systemPlatform, clock: { now: () => clock.now(), at } } });
  onTestFinished(() => host.close());
  return host;
}

export async function working(store) {
  const engine = new Host(store);
  const calls = [];
  const copy = (_, context) =>
    new Promise((resolve) => calls.push({ report: context.report, finish: () => resolve() }));
  await built.createWorker(engine, { copy }, { logger: silent }).start();
  onTestFinished(() => engine.close());
  return { engine, client: built.createClient(engine), calls };
}

/** `database` gives a function that connects to a new database. `watchThrough` gives the engine that watches. */
export function watchSuite(database, watchThrough = (connect, _engine) => hostThatOnlyListens(connect())) {
  async function open() {
    const connect = await database();
    const worker = await working(connect());
    const watching = await watchThrough(connect, worker.engine);
    return { ...worker, watching, watched: built.createClient(watching) };
  }

  test('gives describe() less input, now and after each change, through continueAsNew and to the end', async () => {
    const { client, watched } = await open();
    const run = await client.Count.start(2);
    await until(run, { stage: 'round 2' });
    const views = reader(watched.Count.get(run.id).watch());
    const { input, ...described } = await run.describe();
    expect(await views.next()).toStrictEqual(described);

    for (const total of [1, 2, 3]) {
      await run.raise('Add', 1);
      await views.until(({ state }) => state.total === total);
    }
    await run.suspend();
    await views.until(({ status }) => status === 'Suspended');
    await run.resume();
    await run.raise('Go');
    await views.until(({ stage }) => stage === 'round 1');
    await run.raise('Add', 7);
    await run.raise('Go');
    const last = await views.until(({ status }) => status === 'Completed');
    expect({ ...last, input: 1 }).toEqual(await run.describe());
    expect(last.output).toBe(7);
    expect(await views.next()).toBeUndefined();
    expect(await all(watched.Count.get(run.id).watch())).toEqual([last]);
  });

  test('shows progress, and a call that leaves its queue', async () => {
    const { client, watched, calls } = await open();
    const first = await client.Copy.start();
    await vi.waitFor(() => expect(calls).toHaveLength(1), 30_000);
    const second = await client.Copy.start();
    const [one, other] = [first, second].map(({ id }) => reader(watched.Copy.get(id).watch()));
    await one.until(({ waitingFor }) => waitingFor[0]?.kind === 'activity');
    await other.until(({ waitingFor }) => waitingFor[0]?.kind === 'queue');
    calls[0].report(40);
    expect((await one.next()).waitingFor).toMatchObject([{ progress: 40 }]);
    calls[0].finish();
    expect((await other.next()).waitingFor).toMatchObject([{ kind: 'activity' }]);
  });

  test('a slow reader skips to the newest view, and has a copy of its own', async () => {
    const { client, watched } = await open();
    const run = await client.Count.start(1);
    await until(run, { stage: 'round 1' });
    const [slow, quick] = [1, 2].map(() => reader(watched.Count.get(run.id).watch()));
    const firsts = await Promise.all([slow.next(), quick.next()]);
    expect(firsts[0].state).not.toBe(firsts[1].state);
    for (let total = 1; total <= 5; total++) {
      await run.raise('Add', 1);
      await quick.until(({ state }) => state.total === total);
    }
    // On a connection of its own, it may be one behind the other.
    expect((await slow.next()).state.total).toBeGreaterThanOrEqual(4);
  });

  test('ends with the instance that it began with, when another takes the id in the same commit', async () => {
    const { client, watched } = await open();
    const run = await client.Count.start(1, { id: 'a' });
    await run.raise('Add', 3);
    const views = reader(watched.Count.get('a').watch());
    await views.until(({ state }) => state?.total === 3);
    await Promise.all([run.terminate('enough'), client.Count.start(5, { id: 'a', ifExists: 'replace' })]);
    const last = await views.until(({ status }) => status !== 'Running');
    expect(last).toMatchObject({ status: 'Terminated', error: { message: 'enough' }, state: null, waitingFor: [] });
    expect(await views.next()).toBeUndefined();
  });

  test('throws for an instance that is unknown, of another workflow or purged, and for a wrong option', async () => {
    const { client, watched } = await open();
    const run = await client.Count.start(1, { id: 'a' });
    await expect(all(watched.Count.get('b').watch())).rejects.toBeInstanceOf(InstanceNotFound);
    await expect(all(watched.Copy.get('a').watch())).rejects.toBeInstanceOf(InstanceNotFound);
    await expect(all(watched.Count.get('').watch())).rejects.toBeInstanceOf(InvalidData);
    await expect(all(watched.Count.get('a').watch({ timeout: 1 }))).rejects.toThrow('watch takes signal');
    const views = reader(watched.Count.get('a').watch());
    await views.until(({ stage }) => stage === 'round 1');
    await Promise.all([run.terminate(), run.purge()]);
    await expect(views.next()).rejects.toBeInstanceOf(InstanceNotFound);
  });

  test('stops at its signal, when it is left while it waits, and when its engine closes', async () => {
    const { client, watched, watching } = await open();
    const run = await client.Count.start(1);
    await until(run, { stage: 'round 1' });
    const controller = new AbortController();
    const [aborted, left, closed] = [{ signal: controller.signal }, {}, {}].map((options) =>
      reader(watched.Count.get(run.id).watch(options)),
    );
    await Promise.all([aborted.next(), left.next(), closed.next()]);
    const outcomes = Promise.allSettled([aborted.next(), left.next(), closed.next()]);
    controller.abort(new Error('No longer wanted'));
    await left.leave();
    await watching.close();
    expect(await outcomes).toMatchObject([
      { reason: { message: 'No longer wanted' } },
      { status: 'fulfilled', value: undefined },
      { reason: { message: 'The engine is closed' } },
    ]);
    await expect(all(run.watch({ signal: controller.signal }))).rejects.toThrow('No longer wanted');
  });
}
