/** Faults that the simulation has found, each with the order of events that it takes. */
import { expect, it } from 'vitest';
import { longHistory } from '../../runtime/host/instance/history-chunks.js';
import { MemoryDatabase } from '../../runtime/stores/memory/database.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { StoreError } from '../../runtime/stores/store-error.js';
import { Cluster, Go, heldActivity, Once, statusOf, work, workflow } from './support.js';

/** Wraps a store, so that something happens just before or after the next commit that records events. */
function interleaving() {
  const hook = {
    before: undefined,
    after: undefined,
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
          const { after } = hook;
          hook.after = undefined;
          return commit(changes).finally(after);
        };
        return transaction;
      };
      return store;
    },
  };
  return hook;
}

/** Starts one worker after another, and kills each that gives the last turn more than a moment. Gives how many that were. */
async function deathsBy(fatal, cluster) {
  let deaths = 0;
  for (; deaths < 8; deaths++) {
    const hook = interleaving();
    let turns = 0;
    const body = function* ($, input) {
      const output = yield* fatal.body($, input);
      turns++;
      return output;
    };
    const runWithin = (millis, work) => {
      const before = turns;
      work();
      return millis > 1000 || turns === before;
    };
    const member = cluster.open({ wrap: hook.wrap, platform: { runWithin } });
    const died = new Promise((resolve) => {
      hook.before = () => new Promise(() => resolve(true));
    });
    if (!(await Promise.race([died, member.work([{ ...fatal, body }]).then(() => cluster.advance(0))]))) break;
    member.kill();
  }
  return deaths;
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

  expect(await deathsBy(Fatal, cluster)).toBe(3);
  expect((await handle.describe()).error.cause).toEqual({ name: 'WorkerCrashed' });
});

it("stalls an instance after three deaths, also if the fatal turn is that of an activity's result", async () => {
  const cluster = new Cluster();
  const first = cluster.open();
  await first.work([Once], heldActivity());
  const { id } = await first.client(Once).start(null);
  await cluster.idle();
  // It goes down in that turn, and the result with it.
  first.kill();
  expect(1 + (await deathsBy(Once, cluster))).toBe(3);
  expect(await statusOf(cluster.open().client(Once).get(id))).toBe('Stalled');
});

it('runs a task with a large input whose commit lost its answer', async () => {
  const cluster = new Cluster();
  const hook = interleaving();
  await cluster.open({ wrap: hook.wrap }).work([Once]);
  hook.before = () => {
    hook.after = () => Promise.reject(new StoreError('unavailable', 'The connection was lost'));
  };
  const handle = await cluster.open().client(Once).start('x'.repeat(5000));
  await cluster.advance(3000);
  expect([hook.before, await statusOf(handle)]).toEqual([undefined, 'Completed']);
});

it('restarts a timer that a worker set by the wrong clock after another had made its repairs', async () => {
  const Nap = workflow('Nap', function* ($) {
    yield* $.step('nap').sleep('10s');
  });
  const cluster = new Cluster();
  let error = 3_600_000;
  const database = new MemoryDatabase();
  const wrap = () => new MemoryStore(database, () => cluster.clock.now() + error);
  const misled = cluster.open({ wrap });
  const worker = await misled.work([Nap]);
  await cluster.advance(1000);
  error = 0;
  await cluster.open({ wrap }).work([Nap]);
  await cluster.advance(2000);

  const handle = await misled.client(Nap).start(null);
  await worker.stop();
  await cluster.advance(90_000);
  expect(await statusOf(handle)).toBe('Completed');
});
