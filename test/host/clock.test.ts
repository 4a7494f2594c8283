import { describe, expect, it } from 'vitest';
import { all, Cluster, Go, heldActivity, Once, statusOf, work, workflow } from './support.js';

const minute = 60_000;
const year = 365 * 24 * 60 * minute;

const Nap = workflow('Nap', function* ($, duration) {
  yield* $.step('sleep').sleep(duration);
  return $.now();
});

const Relay = workflow('Relay', function* ($) {
  yield* $.step('Go').wait(Go);
  yield* $.step('sleep').sleep('5s');
  return $.now();
});

async function restart(cluster, node, skew, workflows) {
  await node.host.close();
  cluster.skew = skew;
  const next = cluster.open();
  await next.work(workflows);
  await cluster.idle();
  return next;
}

describe.each([
  ['a year ahead', year],
  ['ten minutes behind', -10 * minute],
])('a clock that is %s for a moment', (_, skew) => {
  it('fires each timer at its true time, and purges nothing', async () => {
    const cluster = new Cluster();
    const node = cluster.open();
    await node.work([Nap, Once], {}, { retention: '1h' });
    const done = await node.client(Once).start(1);
    const [short, long] = [await node.client(Nap).start('3s'), await node.client(Nap).start('40s')];
    cluster.skew = skew;
    const during = await node.client(Nap).start('30s');
    await cluster.advance(20_000);
    cluster.skew = 0;
    await cluster.advance(21_000);
    expect(await Promise.all([short, during, long].map((run) => run.result()))).toEqual([
      '2030-01-01T00:00:03.001Z',
      '2030-01-01T00:00:30.001Z',
      '2030-01-01T00:00:40.001Z',
    ]);
    expect(await statusOf(done)).toBe('Completed');
  });

  it('costs no worker its tasks', async () => {
    const cluster = new Cluster();
    const held = heldActivity();
    const node = cluster.open();
    await node.work([Once], held);
    await node.client(Once).start(1);
    await cluster.open().work([Once], held);
    cluster.skew = skew;
    await cluster.advance(2 * minute);
    expect(held.calls).toHaveLength(1);
  });
});

it('follows a step that lasts', async () => {
  const cluster = new Cluster();
  const node = cluster.open();
  await node.work([Nap]);
  const run = await node.client(Nap).start('1d');
  cluster.skew = year;
  await cluster.advance(32_000);
  expect(await statusOf(run)).toBe('Completed');
});

describe('after a worker has run by a clock that was a year ahead', () => {
  it('the timers that it set, and those that follow, take their own length', async () => {
    const cluster = new Cluster();
    cluster.skew = year;
    let node = cluster.open();
    await node.work([Nap, Relay]);
    const { id: nap } = await node.client(Nap).start('10s');
    const { id: relay } = await node.client(Relay).start(null);
    node = await restart(cluster, node, 0, [Nap, Relay]);
    await node.client(Relay).get(relay).raise('Go', 1);
    await cluster.advance(11_000);
    expect(await node.client(Nap).get(nap).describe()).toMatchObject({ output: '2030-01-01T00:00:10.001Z' });
    expect(await node.client(Relay).get(relay).describe()).toMatchObject({
      output: '2030-01-01T00:00:05.001Z',
      updatedAt: '2030-01-01T00:00:05.001Z',
    });
  });

  it('a timer takes its own length, though the worker went down as soon as it had set it', async () => {
    const cluster = new Cluster();
    const node = cluster.open();
    await node.work([Nap]);
    await cluster.advance(1000);
    cluster.skew = year;
    // It follows the step after 30 seconds, which is before its next sweep.
    cluster.clock.moveTo(cluster.clock.now() + 30_000);
    const { id } = await node.client(Nap).start('10s');
    node.kill();
    cluster.skew = 0;
    const next = cluster.open();
    await next.work([Nap]);
    await cluster.advance(11_000);
    expect(await statusOf(next.client(Nap).get(id))).toBe('Completed');
  });

  it('an instance that a client started then is run at once', async () => {
    const cluster = new Cluster();
    cluster.skew = year;
    const early = cluster.open();
    const { id } = await early.client(Relay).start(null);
    await early.client(Relay).get(id).raise('Go', 1);
    const node = await restart(cluster, early, 0, [Relay]);
    await cluster.advance(6000);
    expect(await statusOf(node.client(Relay).get(id))).toBe('Completed');
  });

  it('a schedule goes on', async () => {
    const Tick = workflow('Tick', ($) => $.step('work').call(work, 1), { schedule: { cron: '* * * * *' } });
    const cluster = new Cluster();
    let node = cluster.open();
    await node.work([Tick]);
    await cluster.advance(minute);
    node = await restart(cluster, node, year, [Tick]);
    await cluster.advance(2 * minute);
    node = await restart(cluster, node, 0, [Tick]);
    await cluster.advance(2 * minute);
    const ids = (await all(node.client(Tick).list())).map(({ id }) => id).filter((id) => id.startsWith('Tick-2030'));
    expect(ids.sort()).toEqual(['01', '04', '05'].map((at) => `Tick-2030-01-01T00:${at}:00.000Z`));
  });
});

it('fires no timer early after a worker has run by a clock that was years behind', async () => {
  const cluster = new Cluster();
  let node = cluster.open();
  await node.work([Nap]);
  const { id } = await node.client(Nap).start('5m');
  node = await restart(cluster, node, -20 * year, [Nap]);
  await cluster.advance(minute);
  node = await restart(cluster, node, 0, [Nap]);
  await cluster.advance(5 * minute);
  expect(await node.client(Nap).get(id).describe()).toMatchObject({ output: '2030-01-01T00:05:00.001Z' });
});
