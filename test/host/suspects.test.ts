import { expect, it } from 'vitest';
import { systemPlatform } from '../../runtime/host/platform.js';
import { suspectLimit } from '../../runtime/host/worker/suspects.js';
import { StoreError } from '../../runtime/stores/store-error.js';
import { aroundCommits, Cluster, Go, heldActivity, Once, statusOf, work, workflow } from './support.js';

/** Its turn calls `turn.now`, which the test supplies. */
function troubled(turn, text = '') {
  const Bad = workflow('Bad', function* ($, input) {
    if (input === 'later') yield* $.step('Go').wait(Go);
    turn.now();
    return 'done';
  });
  return text ? { ...Bad, fingerprint: text.padEnd(16, '0') } : Bad;
}

/** A time limit that only a turn which sets `isEndless` runs into. */
function cuttingOff(limits) {
  const turn = { isEndless: false };
  const runWithin = (millis, work) => {
    turn.isEndless = false;
    work();
    if (turn.isEndless) limits.push(millis);
    return !turn.isEndless;
  };
  return { turn, runWithin };
}

it('cuts off a regular expression that backtracks', () => {
  expect(systemPlatform.runWithin(20, () => /^(\w+\s?)*$/.test(`${'a'.repeat(60)}!`))).toBe(false);
  expect(systemPlatform.runWithin(60_000, () => {})).toBe(true);
});

it.each(['at once', 'later'])('stalls an instance whose turn never ends (%s), and runs the others', async (when) => {
  const cluster = new Cluster();
  const limits = [];
  const { turn, runWithin } = cuttingOff(limits);
  const node = cluster.open({ platform: { runWithin } });
  const Bad = troubled({ now: () => Object.assign(turn, { isEndless: true }) });
  await node.work([Bad, { ...Once, isBounded: true }]);
  const [good, bad] = await Promise.all([node.client(Once).start('fine'), node.client(Bad).start(when)]);
  if (when === 'later') await bad.raise('Go', 1);
  await cluster.advance(5000);
  expect(await good.describe()).toMatchObject({ output: 'fine' });
  expect(await bad.describe()).toMatchObject({ status: 'Stalled', error: { cause: { name: 'TimeoutError' } } });
  expect(limits).toEqual([2000, 4000, 8000]);
  await bad.terminate();
});

it('tries once a second to note a trial that the store refuses', async () => {
  const cluster = new Cluster();
  const { turn, runWithin } = cuttingOff([]);
  let refusals = 0;
  const wrap = aroundCommits((changes, commit) =>
    changes.writes.some(({ row }) => row.details.includes('"trial"')) && ++refusals <= 20
      ? Promise.reject(new StoreError('refused', 'full'))
      : commit(changes),
  );
  const node = cluster.open({ wrap, platform: { runWithin } });
  const Bad = troubled({ now: () => Object.assign(turn, { isEndless: true }) });
  await node.work([Bad]);
  const bad = await node.client(Bad).start(null);
  await cluster.advance(2500);
  // Each try is made with the other work of its batch, and then by itself.
  expect(refusals).toBe(8);
  await cluster.advance(10_000);
  expect(await statusOf(bad)).toBe('Stalled');
});

/** Starts workers until one stays up, and gives how many went down. A turn that kills needs more than a moment. */
async function deathsUnder(cluster, text, killsLast = true) {
  for (let deaths = 0; ; deaths++) {
    let isDown = false;
    let limit = 0;
    let isCutOff = false;
    const wrap = aroundCommits((changes, commit) => (isDown ? new Promise(() => {}) : commit(changes)));
    const runWithin = (millis, work) => {
      [limit, isCutOff] = [millis, false];
      work();
      return !isCutOff;
    };
    const node = cluster.open({ wrap, platform: { runWithin } });
    const now = () => {
      if (text === 'f00d') return;
      isCutOff = limit < 1000;
      isDown = !isCutOff;
      if (isDown) node.kill();
    };
    const activities = { work: (input) => (input === 'endless' ? new Promise(() => {}) : input) };
    const worker = node.work([troubled({ now }, text), Once], activities);
    for (let turn = 0; turn < 200; turn++) await new Promise(setImmediate);
    if (isDown) continue;
    await cluster.advance(3000);
    if (killsLast) node.kill();
    else await Promise.all([(await worker).stop({ grace: 0 }), cluster.advance(0), cluster.advance(0)]);
    return deaths;
  }
}

it('stalls an instance after its turn has killed three workers, until its definition changes', async () => {
  const cluster = new Cluster();
  const node = cluster.open();
  const bad = await node.client(troubled({})).start(null);
  const good = await node.client(Once).start('fine');
  expect(await deathsUnder(cluster)).toBe(3);
  expect(await statusOf(good)).toBe('Completed');
  expect(await bad.describe()).toMatchObject({ status: 'Stalled', error: { cause: { name: 'WorkerCrashed' } } });
  expect(await deathsUnder(cluster)).toBe(0);

  await bad.resume();
  expect([await deathsUnder(cluster), await statusOf(bad)]).toEqual([1, 'Stalled']);
  expect(await deathsUnder(cluster, 'f00d')).toBe(0);
  expect(await bad.describe()).toMatchObject({ status: 'Completed', output: 'done', error: null });
});

it('suspects the turn for a crashed call’s result, though a stopping worker has recorded that', async () => {
  const cluster = new Cluster();
  const held = heldActivity();
  const first = cluster.open();
  await first.work([Once], held);
  const run = await cluster.open().client(Once).start(null);
  await cluster.advance(1000);
  first.kill();
  const worker = await cluster.open().work([Once], held);
  await cluster.advance(2000);
  const stopped = worker.stop();
  held.calls[1].resolve('done');
  await Promise.all([stopped, cluster.advance(0)]);

  const limits = [];
  const runWithin = (millis, work) => limits.push(millis) && (work() ?? true);
  await cluster.open({ platform: { runWithin } }).work([Once]);
  await cluster.advance(1000);
  expect([await statusOf(run), new Set(limits)]).toEqual(['Completed', new Set([suspectLimit])]);
});

it('does not cut off turns, or their replay, for being many', async () => {
  const cluster = new Cluster();
  let spent = 0;
  const clock = { now: () => cluster.clock.now() + spent, at: (time, ring) => cluster.clock.at(time - spent, ring) };
  const runWithin = (millis, work) => {
    const before = spent;
    work();
    return spent - before <= millis;
  };
  const Slow = workflow('Slow', function* ($) {
    for (const _ of $.step('each').each(Array(121).fill(0))) {
      yield* $.step('Go').wait(Go);
      spent += 100;
    }
  });
  const node = cluster.open({ platform: { clock, runWithin }, timers: { clock, now: Number, isDue: () => false } });
  const worker = await node.work([Slow]);
  const run = await node.client(Slow).start(null);
  await Promise.all(Array.from({ length: 120 }, () => run.raise('Go', 1)));
  await cluster.idle();
  await worker.stop();
  await node.work([Slow]);
  await run.raise('Go', 1);
  await cluster.idle();
  expect([await statusOf(run), cluster.logger.lines]).toEqual(['Completed', []]);
});

it('fails a call whose result a pattern backtracks on', async () => {
  const cluster = new Cluster();
  const output = { problem: (text) => (/^(\w+\s?)*$/.test(text) ? undefined : 'no match'), trim: (text) => text };
  const Checked = { ...Once, checksPatterns: true, isBounded: true, activities: [{ ...work, output }] };
  const node = cluster.open({ platform: { runWithin: (_, check) => systemPlatform.runWithin(200, check) } });
  await node.work([Checked]);
  const [bad, good] = [await node.client(Checked).start(`${'a'.repeat(60)}!`), await node.client(Checked).start('a b')];
  await cluster.idle();
  expect((await bad.describe()).error).toMatchObject({
    name: 'InvalidData',
    message: expect.stringContaining('backtracks'),
  });
  expect(await good.result()).toBe('a b');
});

it('fails no activity for the turns that kill its worker', async () => {
  const cluster = new Cluster();
  const node = cluster.open();
  const healthy = await node.client(Once).start('endless');
  for (let round = 0; round < 12; round++) {
    await node.client(troubled({})).start(null);
    await deathsUnder(cluster, '', false);
  }
  expect(await statusOf(healthy)).toBe('Running');
});
