/** Faults that the simulation has found, each with the order of events that it takes. */
import { expect, it } from 'vitest';
import { longHistory } from '../../runtime/host/instance/history-chunks.js';
import { Cluster, Go, statusOf, work, workflow } from './support.js';

/** Wraps a store, so that something happens just before the next commit that records events. */
function interleaving() {
  const hook = {
    before: undefined,
    wrap(store) {
      const begin = store.begin.bind(store);
      store.begin = async (mode) => {
        const transaction = await begin(mode);
        const commit = transaction.commit.bind(transaction);
        transaction.commit = async (changes) => {
          const { before } = hook;
          if (before && changes.writes.some(({ history }) => history.length > 0)) {
            hook.before = undefined;
            await before();
          }
          return commit(changes);
        };
        return transaction;
      };
      return store;
    },
  };
  return hook;
}

it('reads an event that comes during the first turn of a delayed start', async () => {
  const Twice = workflow('Twice', function* ($) {
    return [yield* $.step('one').wait(Go), yield* $.step('two').wait(Go)];
  });
  const cluster = new Cluster();
  const hook = interleaving();
  const worker = cluster.open({ wrap: hook.wrap });
  await worker.work([Twice]);
  const startAt = cluster.clock.now() + 500;
  const handle = await cluster
    .open()
    .client(Twice)
    .start(null, { startAt: new Date(startAt) });
  cluster.clock.moveTo(startAt);
  hook.before = () => handle.raise('Go', 2);
  await worker.client(Twice).get(handle.id).raise('Go', 1);
  await cluster.advance(0);
  expect([hook.before, await statusOf(handle)]).toEqual([undefined, 'Completed']);
});

it('retries a long run on a worker that last saw it before it failed', async () => {
  const Long = workflow('Long', function* ($) {
    for (const _ of $.step('each').each(Array(longHistory).fill(0))) yield* $.step('nap').sleep('0s');
    yield* $.step('Go').wait(Go);
    return yield* $.step('work').call(work, null);
  });
  const cluster = new Cluster();
  const [first, second] = [cluster.open(), cluster.open()];
  await first.work([Long]);
  const { id } = await first.client(Long).start(null);
  await cluster.advance(2000);

  first.freeze();
  const failing = await second.work([Long], { work: () => Promise.reject(new Error('down')) });
  await second.client(Long).get(id).raise('Go', 1);
  await cluster.advance(0);
  await failing.stop();
  first.thaw();
  const handle = first.client(Long).get(id);
  expect(await statusOf(handle)).toBe('Failed');

  await handle.retry();
  await cluster.advance(0);
  expect(await statusOf(handle)).toBe('Completed');
});

it('suspects a stalled instance whose turn takes down the worker that has its code', async () => {
  const cluster = new Cluster();
  const body = function* ($) {
    return yield* $.step('Go').wait(Go);
  };
  const Fatal = workflow('Fatal', body);
  const handle = await cluster.open().client(Fatal).start(null);
  for (const version of [1, 2]) {
    const worker = await cluster.open().work([workflow('Fatal', body, { version })]);
    if (version === 2) await handle.raise('Go', 1);
    await cluster.advance(0);
    await worker.stop();
  }
  expect(await statusOf(handle)).toBe('Stalled');

  let deaths = 0;
  for (let round = 0; round < 8; round++) {
    const hook = interleaving();
    const member = cluster.open({ wrap: hook.wrap });
    const died = new Promise((resolve) => {
      hook.before = () => new Promise(() => resolve(true));
    });
    if (!(await Promise.race([died, member.work([Fatal]).then(() => cluster.advance(0))]))) break;
    member.kill();
    deaths++;
  }
  expect(deaths).toBeLessThan(8);
  expect((await handle.describe()).error.cause).toEqual({ name: 'WorkerCrashed' });
});
