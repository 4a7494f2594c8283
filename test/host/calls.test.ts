import { describe, expect, it } from 'vitest';
import { all, Cluster, Go, heldActivity, Once, statusOf, typesIn, Waiter, work, workflow } from './support.js';

const Twice = workflow('Twice', function* ($) {
  return [yield* $.step('first').call(work, 1), yield* $.step('second').call(work, 2)];
});

const Deadline = workflow('Deadline', function* ($) {
  const answer = yield* $.step('Go').within({ timeout: '10s' }, function* () {
    return yield* $.step('Go').wait(Go);
  });
  return answer ? answer.value : 'late';
});

describe.each(['memory', 'sqlite'])('the client’s calls on %s', (database) => {
  it('runs an instance and describes it', async () => {
    const node = new Cluster(database).open();
    await node.work([Once]);
    const text = 'nul \u0000, half \ud800';
    const run = await node.client(Once).start(text, { id: 'a' });
    expect(await run.result()).toBe(text);
    expect(await run.describe()).toEqual({
      id: 'a',
      actions: ['restart', 'purge'],
      workflow: 'Once',
      version: 1,
      status: 'Completed',
      stage: null,
      state: null,
      input: text,
      output: text,
      error: null,
      waitingFor: [],
      unreadEvents: 0,
      parentId: null,
      createdAt: '2030-01-01T00:00:00.000Z',
      updatedAt: '2030-01-01T00:00:00.000Z',
    });
    expect(await typesIn(run)).toEqual([
      'WorkflowStarted',
      'ActivityScheduled',
      'ActivityCompleted',
      'WorkflowCompleted',
    ]);
    expect(await node.host.count()).toEqual([{ workflow: 'Once', version: 1, status: 'Completed', count: 1 }]);
  });

  it('keeps one namespace of ids', async () => {
    const node = new Cluster(database).open();
    await node.work([Once, Waiter]);
    const waiters = node.client(Waiter);
    const both = await Promise.allSettled([waiters.start(1, { id: 'a' }), waiters.start(2, { id: 'a' })]);
    expect(both.map((each) => each.reason?.name)).toEqual([undefined, 'InstanceExists']);
    await expect(waiters.start(3, { id: 'a', ifExists: 'replace' })).rejects.toMatchObject({ name: 'InstanceExists' });
    await expect(node.client(Once).start(3, { id: 'a', ifExists: 'use' })).rejects.toThrow(
      /taken by an instance of Waiter/,
    );
    await expect(node.client(Once).get('a').cancel()).rejects.toMatchObject({ name: 'InstanceNotFound' });
    await expect(node.client(Once).get('a').result()).rejects.toMatchObject({ name: 'InstanceNotFound' });

    const run = await waiters.start(4, { id: 'a', ifExists: 'use' });
    await run.raise('Go', 'x');
    expect(await run.describe()).toMatchObject({ input: 1, output: 'x' });
    await waiters.start(5, { id: 'a', ifExists: 'replace' });
    expect(await run.describe()).toMatchObject({ input: 5, output: null, status: 'Running' });
  });

  it('keeps what is sent while no worker runs, and ignores a repeated eventId even after the end', async () => {
    const cluster = new Cluster(database);
    const caller = cluster.open();
    const run = await caller.client(Waiter).start(null);
    const long = 'x'.repeat(10_000);
    await Promise.all([run.raise('Go', 1, { eventId: long }), run.raise('Go', 2, { eventId: long })]);
    await run.raise('Go', 3, { eventId: '\u0000' });
    expect(await run.describe()).toMatchObject({ status: 'Pending', version: null, unreadEvents: 2 });
    expect((await caller.host.inspect(run)).unread.map(({ data }) => data)).toEqual([1, 3]);

    const result = run.result();
    await cluster.open().work([Waiter]);
    await cluster.advance(1000);
    expect(await result).toBe(1);
    expect((await caller.host.inspect(run)).unread.map(({ data }) => data)).toEqual([3]);
    await run.raise('Go', 4, { eventId: long });
    await expect(run.raise('Go', 5)).rejects.toMatchObject({ name: 'InstanceFinished' });
  });

  it.each([
    [10_000, 'in time'],
    [10_001, 'late'],
  ])('judges an event raised after %i ms of an outage by when it was raised', async (delay, output) => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const worker = await node.work([Deadline]);
    const run = await node.client(Deadline).start(null);
    await worker.stop();
    await cluster.advance(delay);
    await run.raise('Go', 'in time');
    await cluster.advance(60_000);
    await worker.start();
    expect(await run.result()).toBe(output);
  });

  it('lets an event beat a timer in the deadline’s own millisecond', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    await node.work([Deadline]);
    const [early, late] = await Promise.all([node.client(Deadline).start(null), node.client(Deadline).start(null)]);
    await cluster.advance(10_000);
    await early.raise('Go', 'just');
    await cluster.advance(1);
    expect([await early.result(), await late.result()]).toEqual(['just', 'late']);
  });

  it('waits for startAt, and takes no step for an instance that is cancelled before it', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const inputs = [];
    await node.work([Once], { work: (input) => inputs.push(input) });
    const startAt = new Date(cluster.clock.now() + 5000);
    const kept = await node.client(Once).start('kept', { startAt });
    const dropped = await node.client(Once).start('dropped', { startAt });
    await dropped.cancel('no need');
    await cluster.advance(4999);
    expect(await statusOf(kept)).toBe('Pending');
    await cluster.advance(1);
    expect(inputs).toEqual(['kept']);
    await expect(dropped.result()).rejects.toMatchObject({ status: 'Cancelled', error: { message: 'no need' } });
  });

  it('keeps a result while suspended by another process, and starts nothing', async () => {
    const cluster = new Cluster(database);
    const held = heldActivity();
    await cluster.open().work([Twice], held);
    const run = await cluster.open().client(Twice).start(null);
    await cluster.advance(1000);
    await run.suspend();
    held.calls[0].resolve('one');
    await cluster.advance(5000);
    expect([await statusOf(run), held.inputs()]).toEqual(['Suspended', [1]]);
    await run.resume();
    await cluster.advance(1000);
    expect(held.inputs()).toEqual([1, 2]);
  });

  it('does not make a call that a waiting cancel forestalls', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const held = heldActivity();
    await node.work([Twice], held);
    const run = await node.client(Twice).start(null);
    await run.suspend();
    held.calls[0].resolve('one');
    await cluster.idle();
    await run.cancel();
    expect([await statusOf(run), held.inputs()]).toEqual(['Cancelled', [1]]);
  });

  it('aborts an activity whose instance another process has replaced, and drops its result', async () => {
    const cluster = new Cluster(database);
    const held = heldActivity();
    await cluster.open().work([Once], held);
    const client = cluster.open().client(Once);
    const run = await client.start('old', { id: 'a' });
    await cluster.advance(1000);
    await run.terminate();
    await client.start('new', { id: 'a', ifExists: 'replace' });
    await cluster.advance(1000);
    expect(held.calls.map(({ context }) => context.signal.aborted)).toEqual([true, false]);
    expect(held.calls[0].context.idempotencyKey).not.toBe(held.calls[1].context.idempotencyKey);
    held.calls[0].resolve('stale');
    await cluster.idle();
    held.calls[1].resolve('fresh');
    await cluster.idle();
    expect(await run.result()).toBe('fresh');
  });

  it('retries a failed instance with no worker at hand', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const held = heldActivity();
    const worker = await node.work([Twice], held);
    const run = await node.client(Twice).start(null);
    await expect(run.retry()).rejects.toMatchObject({ name: 'InvalidStatus' });
    await expect(run.purge()).rejects.toMatchObject({ name: 'InvalidStatus' });
    held.calls[0].resolve('one');
    await cluster.idle();
    held.calls[1].reject(new Error('down'));
    await expect(run.result()).rejects.toMatchObject({ status: 'Failed', error: { message: 'down', step: 'second' } });
    await worker.stop();

    await run.retry();
    expect(await run.describe()).toMatchObject({ status: 'Running', error: null });
    await worker.start();
    await cluster.idle();
    held.calls[2].resolve('two');
    expect(await run.result()).toEqual(['one', 'two']);
    expect(held.calls[2].context.idempotencyKey).toBe(held.calls[1].context.idempotencyKey);
  });

  it('refuses an event past the limit of unread ones', async () => {
    const node = new Cluster(database).open({ limits: { unreadEvents: 2 } });
    await node.work([Once], heldActivity());
    const run = await node.client(Once).start(null);
    await run.raise('Go', 1);
    await run.suspend();
    await run.raise('Go', 2);
    await expect(run.raise('Go', 3)).rejects.toMatchObject({ name: 'LimitExceeded' });
    await run.terminate();
  });

  it('starts another instance for an event that raiseOrStart left unread, but only once', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const held = heldActivity();
    await node.work([Once], held);
    const run = await node.client(Once).raiseOrStart('a', 'Go', 1, 'first');
    await node.client(Once).raiseOrStart('a', 'Go', 2, 'second');
    await run.terminate();
    expect(await run.describe()).toMatchObject({ status: 'Running', input: 'second', unreadEvents: 1 });
    held.calls[1].resolve('done');
    expect(await run.result()).toBe('done');
    expect(held.inputs()).toEqual(['first', 'second']);
  });

  it('ignores a repeat of an event that has moved on to another instance', async () => {
    const node = new Cluster(database).open();
    await node.work([Once], heldActivity());
    const run = await node.client(Once).start('first', { id: 'a' });
    const raiseBoth = () =>
      Promise.all(['x', 'y'].map((eventId) => node.client(Once).raiseOrStart('a', 'Go', 1, 'second', { eventId })));
    await raiseBoth();
    await run.terminate();
    await raiseBoth();
    expect(await run.describe()).toMatchObject({ input: 'second', unreadEvents: 2 });
  });

  it('pages through a list and through a history', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    await node.work([Once]);
    const client = node.client(Once);
    const ids = Array.from({ length: 250 }, (_, index) => `id-${index}`);
    const runs = await Promise.all(ids.map((id) => client.start(null, { id })));
    await Promise.all(runs.map((run) => run.result()));
    expect((await all(client.list())).map(({ id }) => id)).toEqual(ids.toReversed());
    expect((await all(runs[0].history({ after: 1, limit: 2 }))).map(({ seq }) => seq)).toEqual([2, 3]);
    await expect(node.host.list({}, { cursor: 'x', limit: 1 })).rejects.toMatchObject({ name: 'InvalidData' });
  });

  it('finishes the calls that were made before close, and refuses later ones', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const run = await node.client(Waiter).start(null, { id: 'a' });
    const result = expect(run.result()).rejects.toThrow('The engine is closed');
    await Promise.all([run.raise('Go', 1), node.host.close(), result]);
    await expect(run.describe()).rejects.toThrow('The engine is closed');
    expect(await cluster.open().client(Waiter).get('a').describe()).toMatchObject({ unreadEvents: 1 });
  });
});
