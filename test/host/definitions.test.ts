import { describe, expect, it, vi } from 'vitest';
import { StoreError } from '../../runtime/stores/store-error.js';
import { aroundCommits, Cluster, Go, Once, Waiter, work, workflow } from './support.js';

const none = { unfinished: 0, stalled: 0, retryable: 0 };

describe.each(['memory', 'sqlite'])('saved definitions on %s', (database) => {
  it('saves each once, and does not render those that are saved', async () => {
    const cluster = new Cluster(database);
    const [first, second] = [cluster.open(), cluster.open()];
    const text = 'nul \u0000, half \ud800, 漢字';
    const definition = vi.fn(() => text);
    const firstSave = new Date(cluster.clock.now()).toISOString();
    await first.work([{ ...Once, definition }]);
    await cluster.advance(5000);
    await second.work([{ ...Once, definition }, Waiter]);

    expect(definition).toHaveBeenCalledTimes(1);
    const secondSave = new Date(cluster.clock.now()).toISOString();
    expect(await first.host.definitions()).toEqual([
      { workflow: 'Once', version: 1, fingerprint: Once.fingerprint, savedAt: firstSave, ...none },
      { workflow: 'Waiter', version: 1, fingerprint: Waiter.fingerprint, savedAt: secondSave, ...none },
    ]);
    expect(await second.host.definitionText(Once.fingerprint)).toBe(text);
    expect(await second.host.definitionText('0'.repeat(16))).toBeUndefined();
  });

  it('saves only the workflows that the worker runs', async () => {
    const node = new Cluster(database).open();
    await node.work([Once, Waiter], {}, { workflows: ['Waiter'] });
    expect(await node.host.definitions()).toMatchObject([{ workflow: 'Waiter' }]);
  });

  it('runs nothing under a definition that it could not save', async () => {
    const cluster = new Cluster(database);
    const wrap = aroundCommits((changes, commit) =>
      changes.definitions.length > 0 ? Promise.reject(new StoreError('refused', 'full')) : commit(changes),
    );
    const node = cluster.open({ wrap });
    const run = await node.client(Waiter).start(null);
    const refused = expect(node.work([Waiter])).rejects.toThrow('full');
    await cluster.advance(5000);
    await refused;
    expect(await run.describe()).toMatchObject({ status: 'Pending', version: null });
  });

  it('counts the instances that may still need each, over several pages', async () => {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const Job = workflow('Job', function* ($, input) {
      yield* $.step('work').call(work, input);
      if (input === 'waits') yield* $.step('Go').wait(Go);
    });
    const refuse = (input) => (input === 'fails' ? Promise.reject(new Error('down')) : input);
    const old = await node.work([Job], { work: refuse });
    const client = node.client(Job);
    const inputs = [...Array(1001).fill('waits'), 'fails', 'fails', 'ends'];
    const runs = await Promise.all(inputs.map((input) => client.start(input)));
    await cluster.advance(1);
    await runs[0].suspend();
    await runs[1].terminate();
    await old.stop();

    const Next = workflow('Job', Waiter.body, { version: 2 });
    await node.work([Next]);
    await runs[2].raise('Go', null);
    await client.start('new');
    await client.start('later', { startAt: new Date(cluster.clock.now() + 60_000) });
    await cluster.advance(1);
    expect(await node.host.definitions()).toMatchObject([
      { version: null, fingerprint: null, savedAt: null, ...none, unfinished: 1 },
      { version: 1, fingerprint: Job.fingerprint, unfinished: 1000, stalled: 1, retryable: 2 },
      { version: 2, fingerprint: Next.fingerprint, ...none, unfinished: 1 },
    ]);
    await expect(node.host.definitions(AbortSignal.abort(new Error('gone')))).rejects.toThrow('gone');
  });
});
