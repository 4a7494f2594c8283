import pino from 'pino';
import { describe, expect, it } from 'vitest';
import { Cluster, FanOut, Go, heldActivity, Once, statusOf, typeOf, Waiter, work, workflow } from './support.js';

describe.each(['memory', 'sqlite'])('workers on %s', (database) => {
  it('shares its slots in turn, so a large fan-out starves no one', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const held = heldActivity();
    await node.work([FanOut, Once], held, { concurrency: 2 });
    await node.client(FanOut).start([1, 2, 3, 4, 5, 6]);
    await node.client(Once).start('small');
    expect(held.inputs()).toEqual([1, 2]);
    for (const call of held.calls.slice()) call.resolve();
    await cluster.idle();
    expect(held.inputs()).toEqual([1, 2, 3, 'small']);
  });

  it('does not make one workflow wait behind the backlog of another', async () => {
    const node = new Cluster(database).open();
    const Other = workflow('Other', Once.body);
    const inputs = [];
    await node.work([Once, Other], { work: (input) => inputs.push(input) }, { concurrency: 2 });
    const crowd = await Promise.all(Array.from({ length: 200 }, () => node.client(Once).start('crowd')));
    const before = inputs.length;
    const other = await node.client(Other).start('other');
    await Promise.all([other, ...crowd].map((run) => run.result()));
    expect(before).toBeLessThan(100);
    expect(inputs.indexOf('other') - before).toBeLessThan(20);
  });

  it('leaves activities that it has no room for to another worker', async () => {
    const cluster = new Cluster(database);
    const busy = cluster.open();
    await busy.work([Once], heldActivity(), { concurrency: 1 });
    const runs = await Promise.all([0, 1, 2, 3, 4].map((input) => busy.client(Once).start(input)));
    await cluster.open().work([Once]);
    await cluster.idle();
    expect(await Promise.all(runs.map(statusOf))).toEqual(['Running', ...Array(4).fill('Completed')]);
  });

  it('starts nothing that is queued while its instance is suspended', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const held = heldActivity();
    await node.work([FanOut], held, { concurrency: 1 });
    const run = await node.client(FanOut).start([1, 2]);
    await cluster.open().client(FanOut).get(run.id).suspend();
    held.calls[0].resolve('a');
    await cluster.advance(2000);
    expect(held.inputs()).toEqual([1]);
    await run.resume();
    await cluster.idle();
    held.calls[1].resolve('b');
    expect(await run.result()).toEqual(['a', 'b']);
  });

  it('on stop, records what finishes in time and leaves the rest to the next worker', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const held = heldActivity();
    const worker = await node.work([FanOut], held, { concurrency: 2 });
    const run = await node.client(FanOut).start(['quick', 'slow', 'queued']);
    let isStopped = false;
    void worker.stop({ grace: '5s' }).then(() => {
      isStopped = true;
    });
    await cluster.idle();
    held.calls[0].resolve('recorded');
    await cluster.advance(4999);
    expect([isStopped, held.inputs()]).toEqual([false, ['quick', 'slow']]);
    await cluster.advance(1);
    expect([isStopped, held.calls[1].context.signal.aborted]).toEqual([true, true]);

    await node.work([FanOut], { work: (input, { attempt }) => `${input} ${attempt}` });
    expect(await run.result()).toEqual(['recorded', 'slow 1', 'queued 1']);
  });

  it('leaves a busy worker its tasks, and takes them over within a second once it is gone', async () => {
    const cluster = new Cluster(database);
    const first = cluster.open();
    const second = cluster.open();
    const held = heldActivity();
    await first.work([Once], held);
    const { id } = await first.client(Once).start('x');
    await second.work([Once], held);
    first.freeze();
    await cluster.advance(60_000);
    expect(held.calls).toHaveLength(1);
    first.kill();
    await cluster.advance(1000);
    expect(held.calls.map(({ context }) => [context.attempt, context.idempotencyKey])).toEqual(
      Array(2).fill([1, held.calls[0].context.idempotencyKey]),
    );

    held.calls[0].resolve('from the worker that lost its lease');
    first.thaw();
    await cluster.idle();
    held.calls[1].resolve('from its successor');
    expect(await second.client(Once).get(id).result()).toBe('from its successor');
  });

  it('fails an activity that takes its worker down ten times, and not its slow neighbours', async () => {
    const cluster = new Cluster(database);
    const client = cluster.open().client(Once);
    const poison = await client.start('poison');
    const neighbours = await Promise.all(Array.from({ length: 20 }, () => client.start('slow')));
    let crashes = 0;
    while ((await statusOf(poison)) !== 'Failed') {
      const node = cluster.open();
      let isDown = false;
      const work = (input) => {
        if (input === 'slow') return new Promise((resolve) => cluster.clock.at(cluster.clock.now() + 3000, resolve));
        isDown = true;
        return new Promise(() => {});
      };
      const worker = await node.work([Once], { work });
      await cluster.idle();
      while (!isDown && (await statusOf(poison)) !== 'Failed') await cluster.advance(100);
      if (isDown) {
        crashes++;
        node.kill();
      } else {
        await cluster.advance(70_000);
        await worker.stop();
      }
    }
    expect(crashes).toBe(10);
    expect((await poison.describe()).error).toMatchObject({ name: 'ActivityFailed', step: 'work' });
    expect(new Set(await Promise.all(neighbours.map(statusOf)))).toEqual(new Set(['Completed']));
  });

  it('lets two workers take a long run in turn without replaying it each time', async () => {
    const cluster = new Cluster(database);
    let replays = 0;
    const Sum = workflow('Sum', function* ($) {
      replays++;
      let sum = 0;
      for (const _ of $.step('forEach').each(Array(320).fill(0))) sum += yield* $.step('Go').wait(Go);
      return yield* $.step('work').call(work, sum);
    });
    const nodes = [cluster.open(), cluster.open()];
    for (const node of nodes) await node.work([Sum]);
    const run = await nodes[0].client(Sum).start(null);
    await Promise.all(Array.from({ length: 300 }, () => run.raise('Go', 1)));
    for (let round = 1; round <= 20; round++) {
      // A worker lets go of a long run once that has been quiet for a while.
      await cluster.advance(2000);
      await nodes[round % 2].client(Sum).get(run.id).raise('Go', 10);
    }
    expect([await run.result(), replays]).toEqual([500, 2]);
  });

  it('stalls on history that its code does not match, until a worker with other code looks', async () => {
    const cluster = new Cluster(database);
    const changed = workflow('Waiter', function* ($) {
      return yield* $.step('work').call(work, 1);
    });
    const node = cluster.open();
    const original = await node.work([Waiter]);
    const run = await node.client(Waiter).start(null);
    await original.stop();
    await node.work([changed]);
    await run.raise('Go', 'kept');
    await cluster.advance(3000);
    await run.raise('Go', 'also kept');
    expect(await run.describe()).toMatchObject({ status: 'Stalled', unreadEvents: 2, error: { step: 'Go' } });
    expect(cluster.logger.lines.filter(({ level }) => level === 'warn')).toHaveLength(1);

    await cluster.open().work([Waiter]);
    await cluster.idle();
    expect(await run.describe()).toMatchObject({ status: 'Completed', output: 'kept', error: null });
  });

  it('pins the newest version that takes the input, and checks events against that one', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const versionOf = (version, kind) => {
      const event = { name: 'Go', payload: typeOf(kind) };
      return workflow('Versioned', ($) => $.step('Go').wait(event), { version, input: typeOf(kind), events: [event] });
    };
    const [old, current] = [versionOf(1, 'number'), versionOf(2, 'string')];
    await node.work([old]);
    const early = await node.client(old).start(1);
    const ahead = await node.client(current, old).start('text');
    expect(await ahead.describe()).toMatchObject({ status: 'Stalled', version: null });
    await ahead.cancel();
    await expect(node.client(current, old).get(early.id).raise('Go', 'text')).rejects.toThrow(/runs version 1/);

    await cluster.open().work([current, old]);
    await cluster.idle();
    expect(await ahead.describe()).toMatchObject({ status: 'Cancelled', version: 2 });
  });

  it('purges what ended longer ago than its retention, of its own workflows only', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    await node.work([Once, Waiter], {}, { retention: '10s', workflows: ['Once'] });
    await Promise.all(Array.from({ length: 450 }, () => node.client(Once).start(null)));
    await (await node.client(Waiter).start(null)).terminate();
    await cluster.advance(9000);
    await node.client(Once).start(null);
    expect(await node.host.count()).toContainEqual(expect.objectContaining({ status: 'Completed', count: 450 }));
    await cluster.advance(1000);
    expect((await node.host.count()).map(({ count }) => count)).toEqual([1, 1]);
  });
});

describe('a worker’s options', () => {
  it('refuses a missing function, an unknown workflow and a bad option before it starts', () => {
    const { host } = new Cluster().open();
    const program = { workflows: [Once], moduleUrl: '' };
    expect(() => host.createWorker(program, {}, {})).toThrow(/work has no function/);
    expect(() => host.createWorker(program, { work() {} }, { workflows: ['Onse'] })).toThrow(/no workflow "Onse"/);
    expect(() => host.createWorker(program, { work() {} }, { concurrency: 0 })).toThrow(/concurrency/);
    expect(() => host.createWorker(program, { work() {} }, { retension: '1d' })).toThrow(/retension/);
  });

  it('writes each log line once to a pino logger, though the run is replayed', async () => {
    const node = new Cluster().open({ forgetful: true });
    const lines = [];
    const logger = pino({ base: undefined, timestamp: false }, { write: (line) => lines.push(JSON.parse(line)) });
    const Talker = workflow('Talker', function* ($) {
      $.step('log').log('100%s sure');
      yield* $.step('work').call(work, 1);
      yield* $.step('Go').wait(Go);
    });
    await node.work([Talker], { work: (_, { log }) => log.warn({ amount: 3 }, 'working') }, { logger });
    const run = await node.client(Talker).start(null, { id: 'a' });
    await run.raise('Go', 1);
    await run.result();
    expect(lines).toEqual([
      { level: 30, workflow: 'Talker', instanceId: 'a', step: 'log', msg: '100%s sure' },
      { level: 40, instanceId: 'a', step: 'work', attempt: 1, amount: 3, msg: 'working' },
    ]);
  });
});
