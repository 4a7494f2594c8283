import { describe, expect, it } from 'vitest';
import { Cluster, Go, heldActivity, Once, statusOf, Waiter, work, workflow } from './support.js';

const parentOf = (child) =>
  workflow('Parent', function* ($, input) {
    yield* $.step('loose').detach(Waiter.signature, null, { instanceId: 'loose' });
    return yield* $.step('child').child(child.signature, input, { instanceId: 'child' });
  });

describe.each(['memory', 'sqlite'])('children and sends on %s', (database) => {
  it('runs a child on the worker that has its workflow', async () => {
    const cluster = new Cluster(database);
    const Parent = parentOf(Once);
    const node = cluster.open();
    await node.work([Parent, Once, Waiter], {}, { workflows: ['Parent'] });
    const run = await node.client(Parent).start('x', { id: 'parent' });
    expect(await node.client(Once).get('child').describe()).toMatchObject({ status: 'Pending', parentId: 'parent' });
    await cluster.open().work([Once]);
    await cluster.advance(1000);
    expect(await run.result()).toBe('x');
  });

  it('terminates and purges attached children, and leaves detached ones', async () => {
    const node = new Cluster(database).open();
    const Parent = parentOf(Once);
    const held = heldActivity();
    await node.work([Parent, Once, Waiter], held);
    const run = await node.client(Parent).start(null);
    const child = node.client(Once).get('child');
    await run.terminate('enough');
    expect(await child.describe()).toMatchObject({ status: 'Terminated', error: { message: 'enough' } });
    expect(held.calls[0].context.signal.aborted).toBe(true);
    await run.purge();
    await expect(child.describe()).rejects.toMatchObject({ name: 'InstanceNotFound' });
    expect(await node.host.count()).toEqual([{ workflow: 'Waiter', version: 1, status: 'Running', count: 1 }]);
  });

  it('takes a failed child on when its parent is retried', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const Child = workflow('Child', function* ($) {
      yield* $.step('first').call(work, 1);
      return yield* $.step('second').call(work, 2);
    });
    const Parent = parentOf(Child);
    const inputs = [];
    await node.work([Parent, Child, Waiter], {
      work(input) {
        if (inputs.push(input) === 2) throw new Error('down');
        return input;
      },
    });
    const run = await node.client(Parent).start(null);
    await expect(run.result()).rejects.toThrow('down');
    await run.retry();
    expect([await run.result(), inputs]).toEqual([2, [1, 2, 2]]);
  });

  it('tells a parent only of its child’s last run, and carries events over', async () => {
    const node = new Cluster(database).open();
    const Rounds = workflow('Rounds', function* ($, seen) {
      const next = [...seen, yield* $.step('Go').wait(Go)];
      if (next.length < 3) throw yield* $.continueAsNew(next);
      return next;
    });
    const Parent = parentOf(Rounds);
    await node.work([Parent, Rounds, Waiter]);
    const run = await node.client(Parent).start([]);
    const child = node.client(Rounds).get('child');
    await Promise.all([child.raise('Go', 'a'), child.raise('Go', 'b')]);
    expect(await child.describe()).toMatchObject({ status: 'Running', input: ['a', 'b'] });
    await child.raise('Go', 'c');
    expect(await run.result()).toEqual(['a', 'b', 'c']);
  });

  it('does not lose a cancel that comes during the clean-up before continueAsNew', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const Again = workflow('Again', function* ($, round) {
      if (round > 0) return yield* $.step('Go').wait(Go);
      function* body() {
        throw yield* $.continueAsNew(1);
      }
      yield* $.body.finally(body, function* () {
        return yield* $.step('work').call(work);
      });
    });
    const held = heldActivity();
    await node.work([Again], held);
    const run = await node.client(Again).start(0);
    await run.cancel('stop');
    held.calls[0].resolve();
    await expect(run.result()).rejects.toMatchObject({ status: 'Cancelled', error: { message: 'stop' } });
  });

  it('lets others work beside an instance that never has to wait, and sends each event once', async () => {
    const node = new Cluster(database).open();
    const Sender = workflow('Sender', function* ($) {
      for (const round of $.step('while').rounds()) {
        if (round === 3500) return 'sent';
        yield* $.step('send').send(Waiter.signature, Go, { to: 'sink', with: round });
      }
    });
    await node.work([Sender, Once]);
    const sink = await node.client(Waiter).start(null, { id: 'sink' });
    const [sender, small] = await Promise.all([node.client(Sender).start(null), node.client(Once).start(1)]);
    await small.result();
    expect(await statusOf(sender)).toBe('Running');
    await sender.result();
    expect((await sink.describe()).unreadEvents).toBe(3500);
  });

  it('runs more children than fit in one batch', async () => {
    const node = new Cluster(database).open();
    const Many = workflow('Many', function* ($, items) {
      return yield* $.step('forEach').forEach(items, 'all', function* (item) {
        return yield* $.step('Once').child(Once.signature, item);
      });
    });
    await node.work([Many, Once]);
    const items = Array.from({ length: 5500 }, (_, index) => index);
    expect(await (await node.client(Many).start(items)).result()).toEqual(items);
  });
});
