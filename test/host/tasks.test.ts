import { describe, expect, it } from 'vitest';
import {
  anything,
  aroundCommits,
  Cluster,
  FanOut,
  heldActivity,
  Once,
  statusOf,
  Waiter,
  work,
  workflow,
} from './support.js';

const numbers = (length) => Array.from({ length }, (_, index) => index);

const other = { name: 'other', input: anything, output: anything };
const Other = workflow('Other', ($, input) => $.step('other').call(other, input), { activities: [other] });

function countingCommits(commits) {
  return aroundCommits((changes, commit) => commits.push(changes) && commit(changes));
}

describe.each(['memory', 'sqlite'])('tasks on %s', (database) => {
  it('spreads the activities of one instance over the workers', async () => {
    const cluster = new Cluster(database);
    const nodes = [cluster.open(), cluster.open(), cluster.open()];
    const held = nodes.map(heldActivity);
    for (const [index, node] of nodes.entries()) await node.work([FanOut], held[index], { concurrency: 4 });
    const run = await nodes[0].client(FanOut).start(numbers(12));
    await cluster.advance(1000);
    expect(held.map(({ calls }) => calls.length)).toEqual([4, 4, 4]);
    for (const { calls } of held) for (const { input, resolve } of calls) resolve(input * 2);
    await cluster.advance(1000);
    expect(await run.describe()).toMatchObject({ output: numbers(12).map((number) => number * 2) });
  });

  it('commits once for each step that it runs itself', async () => {
    const cluster = new Cluster(database);
    const commits = [];
    const node = cluster.open({ wrap: countingCommits(commits) });
    const Three = workflow('Three', function* ($) {
      for (const item of $.step('forEach').each([1, 2, 3])) yield* $.step('work').call(work, item);
      return null;
    });
    await node.work([Three]);
    await cluster.idle();
    commits.length = 0;
    await (await node.client(Three).start(null)).result();
    await cluster.idle();
    expect(commits.map(({ writes }) => writes[0].tasks.length)).toEqual([1, 1, 1, 0]);
  });

  it('aborts what runs on another worker, and starts nothing more, once the instance is terminated', async () => {
    const cluster = new Cluster(database);
    const [first, second] = [cluster.open(), cluster.open()];
    const held = heldActivity();
    for (const node of [first, second]) await node.work([FanOut], held, { concurrency: 1 });
    const run = await first.client(FanOut).start(numbers(5));
    await cluster.advance(1000);
    await run.terminate();
    await cluster.advance(1000);
    expect(held.calls.map(({ context }) => context.signal.aborted)).toEqual([true, true]);
    for (const { resolve } of held.calls) resolve();
    await cluster.advance(2000);
    expect(held.calls).toHaveLength(2);
  });

  it('leaves waiting tasks of an unreleased edit to a worker that has replayed their run', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const worker = await node.work([Once], heldActivity(), { concurrency: 1 });
    const runs = [await node.client(Once).start('a'), await node.client(Once).start('b')];
    await Promise.all([worker.stop({ grace: 0 }), cluster.advance(0)]);
    await node.work([{ ...Once, fingerprint: 'abcdef0123456789' }]);
    await cluster.advance(3000);
    expect(await Promise.all(runs.map(async (run) => (await run.describe()).output))).toEqual(['a', 'b']);
  });
});

describe('a worker’s slots', () => {
  it('are never all taken by one activity, whose long attempts are logged once', async () => {
    const cluster = new Cluster();
    const node = cluster.open();
    const held = heldActivity();
    await node.work([FanOut, Other], { work: held.work, other: (input) => input });
    await node.client(FanOut).start(numbers(150));
    await cluster.advance(20_000);
    expect(await (await node.client(Other).start('quick')).result()).toBe('quick');
    expect(held.calls).toHaveLength(90);
    expect(cluster.logger.lines).toMatchObject([{ level: 'warn', activity: 'work', longAttempts: 90 }]);
  });

  it('are all leased for a quick activity, which has no more calls unrecorded than there are slots', async () => {
    const cluster = new Cluster();
    const commits = [];
    const node = cluster.open({ wrap: countingCommits(commits) });
    const callsByCommit = [];
    const counted = (input) => {
      callsByCommit[commits.length] = (callsByCommit[commits.length] ?? 0) + 1;
      return input;
    };
    await node.work([FanOut, Other], { work: counted, other: counted });
    await (await node.client(FanOut).start([0])).result();
    expect(await (await node.client(FanOut).start(numbers(250))).result()).toEqual(numbers(250));
    expect(Object.values(callsByCommit)).toEqual([1, 100, 100, 50]);
  });

  it('stay spare when a quick activity begins to hang, and its other tasks go to another worker', async () => {
    const cluster = new Cluster();
    const [first, second] = [cluster.open(), cluster.open()];
    const held = heldActivity();
    const work = (input) => (input === 'quick' ? input : held.work(input));
    await first.work([FanOut, Other], { work, other: (input) => input });
    await (await first.client(FanOut).start(['quick'])).result();
    const run = await first.client(FanOut).start(numbers(100));
    await cluster.idle();
    expect(held.inputs()).toEqual(numbers(90));
    expect(await (await first.client(Other).start('other')).result()).toBe('other');

    const inputs = [];
    await second.work([FanOut], { work: (input) => inputs.push(input) && input });
    await cluster.advance(1000);
    expect(inputs).toEqual(numbers(100).slice(90));
    for (const { input, resolve } of held.calls) resolve(input);
    await cluster.advance(1000);
    expect(await run.describe()).toMatchObject({ output: numbers(100) });
  });

  it('are held by a function that has timed out, until it returns', async () => {
    const cluster = new Cluster();
    const node = cluster.open();
    const held = heldActivity();
    const Hasty = workflow('Hasty', ($) => $.step('work').call(work, 1, { attemptTimeout: '1s' }));
    await node.work([Hasty], held, { concurrency: 2 });
    const runs = await Promise.all(numbers(4).map(() => node.client(Hasty).start(null)));
    await cluster.advance(3000);
    expect([held.calls.length, await Promise.all(runs.map(statusOf))]).toEqual([
      2,
      ['Failed', 'Failed', 'Running', 'Running'],
    ]);
    held.calls[0].resolve();
    await cluster.idle();
    expect(held.calls).toHaveLength(3);
  });

  it('go to a small workflow after a few batches of a wide fan-out', async () => {
    const cluster = new Cluster();
    const node = cluster.open();
    const inputs = [];
    let scheduled = 0;
    node.host.observe({ event: (_, { type }) => type === 'ActivityScheduled' && scheduled++ });
    await node.work([FanOut, Once], { work: (input) => inputs.push(input) });
    const wide = await node.client(FanOut).start(numbers(5000));
    await (await node.client(Once).start('small')).result();
    expect(scheduled).toBeLessThan(3000);
    expect(inputs.indexOf('small')).toBeLessThan(300);
    expect(await wide.result()).toHaveLength(5000);
  });
});

it.each([
  ['as slots come free, while calls return at once', Once, (input) => input, [20, 10, 10, 10, 10]],
  ['all together, once calls are seen to take time', Once, () => new Promise(() => {}), [20, 40]],
  ['all together, once they are seen to make no calls', Waiter, undefined, [20, 40]],
])('starts many instances %s', async (_, started, work, sizes) => {
  const cluster = new Cluster();
  const commits = [];
  const node = cluster.open({ wrap: countingCommits(commits) });
  await node.work([Once, Waiter], work && { work }, { concurrency: 20 });
  await Promise.all(numbers(60).map((number) => node.client(started).start(number)));
  const starts = commits.map(({ writes }) => writes.filter(({ before }) => !before).length);
  expect(starts.filter((count) => count > 0)).toEqual(sizes);
});

it('holds no start back where an event waits behind it', async () => {
  const cluster = new Cluster();
  const commits = [];
  const node = cluster.open({ wrap: countingCommits(commits) });
  await node.work([Once, Waiter], {}, { concurrency: 20 });
  const waiter = await cluster.open().client(Waiter).start(null, { id: 'waiter' });
  const starts = numbers(60).map((number) => node.client(Once).start(number));
  await node.client(Waiter).get('waiter').raise('Go', 'paid');
  expect(commits.find(({ writes }) => writes.length > 1).writes).toHaveLength(61);
  await Promise.all(starts);
  expect(await waiter.describe()).toMatchObject({ output: 'paid' });
});

it('does not take calls that block the event loop for quick ones', async () => {
  const cluster = new Cluster();
  const commits = [];
  const node = cluster.open({ wrap: countingCommits(commits) });
  await node.work([Once], { work: () => cluster.clock.moveTo(cluster.clock.now() + 10) ?? null }, { concurrency: 20 });
  await Promise.all(numbers(60).map((number) => node.client(Once).start(number)));
  const starts = commits.map(({ writes }) => writes.filter(({ before }) => !before).length);
  expect(starts.filter((count) => count > 0)).toEqual([20, 40]);
});

it.each([
  ['by itself', false, [1000, 1200]],
  ['beside another instance', true, [200, 300]],
])('gives a wide run a share of each batch %s', async (_, hasNeighbour, [least, most]) => {
  const cluster = new Cluster();
  const commits = [];
  const node = cluster.open({ wrap: countingCommits(commits) });
  await node.work([FanOut, Once]);
  const [wide] = await Promise.all([
    node.client(FanOut).start(numbers(3000), { id: 'wide' }),
    hasNeighbour && node.client(Once).start(null),
  ]);
  expect(await wide.result()).toEqual(numbers(3000));
  const writes = commits.flatMap(({ writes }) => writes.filter(({ row }) => row.id === 'wide'));
  const largest = Math.max(...writes.map(({ before, row }) => row.historyLength - (before?.historyLength ?? 0)));
  expect(largest).toBeGreaterThanOrEqual(least);
  expect(largest).toBeLessThanOrEqual(most);
});

it('blames no healthy call for the crashes of those that keep arriving beside it', async () => {
  const cluster = new Cluster();
  const client = cluster.open().client(Once);
  const healthy = await Promise.all(numbers(20).map(() => client.start('slow')));
  const poisons = [await client.start('poison')];
  const isOver = async () =>
    !(await Promise.all([...healthy, ...poisons].map(statusOf))).some((one) => !/ed$/.test(one));
  for (let crashes = 0; !(await isOver()); ) {
    const node = cluster.open();
    let isDown = false;
    const work = (input) => {
      isDown ||= input === 'poison';
      return new Promise((resolve) => input === 'slow' && cluster.clock.at(cluster.clock.now() + 8000, resolve));
    };
    await node.work([Once], { work });
    while (!isDown && !(await isOver())) await cluster.advance(500);
    node.kill();
    if (++crashes % 2 === 0 && poisons.length < 6) poisons.push(await client.start('poison'));
  }
  expect(await Promise.all(healthy.map(statusOf))).toEqual(Array(20).fill('Completed'));
  for (const run of poisons) expect((await run.describe()).error.cause.name).toBe('WorkerCrashed');
});

it('fails a call at its tenth crash, though a long run is busy beside it', async () => {
  const Endless = workflow('Endless', function* ($) {
    for (let index = 0; ; index++) yield* $.step(`step${index}`).call(work, index);
  });
  const cluster = new Cluster();
  const caller = cluster.open();
  await caller.client(Endless).start(null);
  let [steps, crashes, poison] = [0, 0];
  while (!poison || (await statusOf(poison)) !== 'Failed') {
    const node = cluster.open();
    let isDown = false;
    const work = (input) => {
      isDown ||= input === 'poison';
      const delay = ++steps > 300 ? 300 : 1;
      return new Promise((resolve) => isDown || cluster.clock.at(cluster.clock.now() + delay, resolve));
    };
    await node.work([Endless, Once], { work });
    while (steps <= 300) await cluster.advance(100);
    poison ??= await caller.client(Once).start('poison');
    while (!isDown && (await statusOf(poison)) !== 'Failed') await cluster.advance(100);
    node.kill();
    if (isDown) crashes++;
  }
  expect(crashes).toBe(10);
});
