import { describe, expect, it } from 'vitest';
import { longHistory } from '../../runtime/host/instance/history-chunks.js';
import { StoreError } from '../../runtime/stores/store-error.js';
import { transact } from '../stores/changes.js';
import { Cluster, FanOut, Go, heldActivity, Once, statusOf, Waiter, work, workflow } from './support.js';

/** `onCommit(changes, commit)` stands in for each commit. */
function intercepting(onCommit) {
  return (store) => {
    const begin = store.begin.bind(store);
    store.begin = async (mode) => {
      const transaction = await begin(mode);
      const commit = transaction.commit.bind(transaction);
      transaction.commit = async (changes) => onCommit(changes, () => commit(changes));
      return transaction;
    };
    return store;
  };
}

describe.each(['memory', 'sqlite'])('a failing store (%s)', (database) => {
  it.each(['refused', 'unavailable'])(
    'loses no result and repeats no activity while commits are %s',
    async (failure) => {
      const cluster = new Cluster(database);
      let isDown = false;
      const node = cluster.open({
        wrap: intercepting((_, commit) => (isDown ? Promise.reject(new StoreError(failure, 'down')) : commit())),
      });
      const held = heldActivity();
      await node.work([FanOut], held, { concurrency: 2 });
      const run = await node.client(FanOut).start([1, 2, 3]);
      isDown = true;
      held.calls[0].resolve('a');
      await expect(run.cancel()).rejects.toThrow('down');
      await cluster.advance(5000);
      expect([held.inputs(), held.calls[1].context.signal.aborted]).toEqual([[1, 2], false]);
      expect(cluster.logger.lines.filter(({ level }) => level === 'error')).toHaveLength(1);

      isDown = false;
      await cluster.advance(1000);
      held.calls[1].resolve('b');
      held.calls[2].resolve('c');
      expect([await run.result(), held.inputs()]).toEqual([
        ['a', 'b', 'c'],
        [1, 2, 3],
      ]);
    },
  );

  it('goes on after commits whose answers were lost, and repeats no call', async () => {
    const cluster = new Cluster(database);
    let isLossy = false;
    const node = cluster.open({
      wrap: intercepting(async ({ writes }, commit) => {
        const claimed = await commit();
        if (isLossy && writes.length > 0) throw new StoreError('unavailable', 'no answer');
        return claimed;
      }),
    });
    const inputs = [];
    await node.work([FanOut], { work: (input) => inputs.push(input) && input }, { concurrency: 1 });
    const waiter = await node.client(Waiter).start(null);
    isLossy = true;
    await expect(waiter.raise('Go', 1)).rejects.toThrow('no answer');
    await expect(node.client(FanOut).start([1, 2, 3], { id: 'a' })).rejects.toThrow('no answer');
    await cluster.advance(10_000);
    expect([await node.client(FanOut).get('a').result(), inputs]).toEqual([
      [1, 2, 3],
      [1, 2, 3],
    ]);
    expect((await waiter.describe()).unreadEvents).toBe(1);
  });

  it('runs a call once, though a release of its task that was given up on is committed late', async () => {
    const cluster = new Cluster(database);
    let releases = 0;
    let late: { holdsLock: boolean; commit(): Promise<unknown> } | undefined;
    const commitLate = async () => {
      const given = late;
      late = undefined;
      await given?.commit();
    };
    // As on a server: what a lost connection has sent may come at any time, but not after another has had its lock.
    const wrap = (store) => {
      const begin = store.begin.bind(store);
      store.begin = async (mode) => {
        if (mode === 'locking' && late?.holdsLock) await commitLate();
        const transaction = await begin(mode);
        const [commit, lockWorker] = [transaction.commit.bind(transaction), transaction.lockWorker.bind(transaction)];
        let holdsLock = false;
        transaction.lockWorker = (id) => {
          holdsLock = mode === 'locking';
          return lockWorker(id);
        };
        transaction.commit = async (changes) => {
          if (changes.releasedTasks.length > 0 && ++releases === 1) {
            late = { holdsLock, commit: () => transact({ begin }, (other) => other.commit(changes)) };
            throw new StoreError('unavailable', 'given up');
          }
          const claimed = await commit(changes);
          // The worker does not hear of its first claim, so it releases the task and claims it again.
          return releases === 0 && claimed.tasks.flat().length > 0 ? undefined : claimed;
        };
        return transaction;
      };
      return store;
    };
    const owner = cluster.open();
    const held = heldActivity();
    await owner.work([FanOut], held, { concurrency: 1 });
    const run = await owner.client(FanOut).start([1, 2]);
    await cluster.open({ wrap }).work([FanOut], held);
    await cluster.advance(5000);
    expect([releases, held.inputs()]).toEqual([2, [1, 2]]);

    await commitLate();
    await cluster.advance(5000);
    expect(held.calls.map(({ context }) => context.signal.aborted)).toEqual([false, false]);
    for (const { input, resolve } of held.calls) resolve(input);
    await cluster.advance(1000);
    expect(await run.describe()).toMatchObject({ output: [1, 2] });
  });

  it('gives a turn to an instance whose claim it did not hear of, though a call of that one is running', async () => {
    const Either = workflow('Either', ($) =>
      $.step('race').race({ call: () => $.step('work').call(work, null), event: () => $.step('Go').wait(Go) }),
    );
    const cluster = new Cluster(database);
    const node = cluster.open({
      wrap: intercepting(async (_, commit) => {
        const claimed = await commit();
        return claimed.instances.flat().length > 0 ? undefined : claimed;
      }),
    });
    await node.work([Either], heldActivity());
    const run = await node.client(Either).start(null);
    await cluster.open().client(Either).get(run.id).raise('Go', 1);
    await cluster.advance(5000);
    expect(await run.describe()).toMatchObject({ output: 'event' });
  });

  it('finds a task whose claim it did not hear of, however long it cannot look', async () => {
    const cluster = new Cluster(database);
    let isDown = true;
    const wrap = (store) => {
      const leasedTasks = store.leasedTasks.bind(store);
      store.leasedTasks = (id) => (isDown ? Promise.reject(new StoreError('unavailable', 'down')) : leasedTasks(id));
      return intercepting(async (_, commit) => {
        const claimed = await commit();
        return isDown && claimed.tasks.flat().length > 0 ? undefined : claimed;
      })(store);
    };
    const owner = cluster.open();
    const held = heldActivity();
    await owner.work([FanOut], held, { concurrency: 1 });
    await owner.client(FanOut).start([1, 2]);
    await cluster.open({ wrap }).work([FanOut], held);
    await cluster.advance(40_000);
    isDown = false;
    await cluster.advance(2000);
    expect(held.inputs()).toEqual([1, 2]);
  });

  it('finds a task that a late commit has leased to it while its event loop was blocked', async () => {
    const cluster = new Cluster(database);
    let late: unknown;
    const node = cluster.open({
      wrap: intercepting((changes, commit) => {
        if (late || changes.writes.length === 0) return commit();
        late = changes;
        throw new StoreError('unavailable', 'given up');
      }),
    });
    const held = heldActivity();
    await node.work([Once], held);
    await expect(node.client(Once).start('a')).rejects.toThrow('given up');
    await cluster.advance(500);
    node.freeze();
    await transact(cluster.open().host.environment.store, (transaction) => transaction.commit(late));
    await cluster.advance(40_000);
    node.thaw();
    await cluster.advance(2000);
    expect(held.inputs()).toEqual(['a']);
  });

  it('does a batch again that lost a race, and its callers never know', async () => {
    const cluster = new Cluster(database);
    let commits = 0;
    const node = cluster.open({
      wrap: intercepting((_, commit) =>
        ++commits % 2 ? commit() : Promise.reject(new StoreError('conflict', 'race')),
      ),
    });
    const inputs = [];
    await node.work([Once], { work: (input) => inputs.push(input) });
    const started = Promise.all([node.client(Once).start('a'), node.client(Once).start('b')]);
    await cluster.advance(100);
    expect([await Promise.all((await started).map(statusOf)), inputs]).toEqual([
      ['Completed', 'Completed'],
      ['a', 'b'],
    ]);
  });

  it('lets one instance’s bad write fail no other', async () => {
    const cluster = new Cluster(database);
    let isPicky = true;
    const node = cluster.open({
      wrap: intercepting((changes, commit) =>
        isPicky && JSON.stringify(changes).includes('poison')
          ? Promise.reject(new StoreError('refused', 'bad'))
          : commit(),
      ),
    });
    const inputs = [];
    await node.work([Once], { work: (input) => (inputs.push(input) && input === 'turns bad' ? 'poison' : input) });
    const client = node.client(Once);
    const started = await Promise.allSettled(['a', 'poison', 'turns bad', 'b'].map((input) => client.start(input)));
    expect(started.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled', 'fulfilled']);
    const runs = started.flatMap(({ value }) => value ?? []);
    await cluster.advance(3000);
    expect(await Promise.all(runs.map(statusOf))).toEqual(['Completed', 'Running', 'Completed']);
    expect(await (await client.start('later')).result()).toBe('later');

    isPicky = false;
    await cluster.advance(1000);
    expect([await runs[1].result(), inputs.toSorted()]).toEqual(['poison', ['a', 'b', 'later', 'turns bad']]);
  });
});

it('tries a long run whose write is refused once a second, though each try begins with a replay', async () => {
  const Long = workflow('Long', function* ($) {
    for (const _ of $.step('each').each(Array(longHistory).fill(0))) yield* $.step('Go').wait(Go);
    yield* $.step('sleep').sleep('5s');
  });
  const cluster = new Cluster();
  let refusals = 0;
  const node = cluster.open({
    wrap: intercepting((changes, commit) =>
      JSON.stringify(changes).includes('"Completed"') && ++refusals <= 20
        ? Promise.reject(new StoreError('refused', 'bad'))
        : commit(),
    ),
  });
  await node.work([Long]);
  const run = await node.client(Long).start(null);
  await Promise.all(Array.from({ length: longHistory }, () => run.raise('Go', 1)));
  await cluster.advance(7500);
  expect(refusals).toBe(4);
  await cluster.advance(20_000);
  expect(await statusOf(run)).toBe('Completed');
});
