import { expect, it, onTestFinished } from 'vitest';
import { executionOptions } from '../../runtime/host/worker/live-run.js';
import { StoreError } from '../../runtime/stores/store-error.js';
import { all, anything, aroundCommits, Go, statusOf, workflow } from '../host/support.js';
import { calling, Holder, job, Many, One, Queued, queued, use } from './support.js';

const statuses = (handles) => Promise.all(handles.map(statusOf));

/** Runs `children` at once, each of which may have its own, and else calls `job` outside the queue. */
const plainJob = { ...job, queue: undefined };
const treeOf = (name, signatureOf) =>
  workflow(
    name,
    function* ($, input) {
      if (!input.children) return yield* $.step('job').call(plainJob, input);
      return yield* $.step('forEach').forEach(input.children, 'all', function* (child) {
        return yield* $.step('run').child(signatureOf(child), child);
      });
    },
    { activities: [plainJob] },
  );
const signatureOf = ({ isUnqueued }) => (isUnqueued ? Between : Tree).signature;
const Tree = queued(treeOf('Tree', signatureOf));
const Between = treeOf('Between', signatureOf);

export function describeQueuedWorkflows(database) {
  it('is Pending until it has a slot, in the order of the starts', async () => {
    const cluster = new Queued(database, { perKey: { concurrency: 1 } });
    const client = cluster.open().client(Holder);
    const handles = [];
    for (const key of ['a', 'a', 'b', 'a']) handles.push(await client.start({ key }, { id: `${9 - handles.length}` }));
    expect(await handles[1].describe()).toMatchObject({ waitingFor: [{ kind: 'queue', step: '', name: 'q' }] });
    await Promise.all([cluster.worker([Holder]), cluster.worker([Holder])]);
    await handles[1].raise('Go', 'early');
    await cluster.advance(0);
    expect(await statuses(handles)).toEqual(['Running', 'Pending', 'Running', 'Pending']);
    expect(await cluster.counts()).toEqual([2, 2]);
    await handles[0].raise('Go', 1);
    await cluster.advance(0);
    expect(await statuses(handles)).toEqual(['Completed', 'Completed', 'Running', 'Running']);
    for (const handle of handles.slice(2)) await handle.raise('Go', 1);
    await cluster.expectEmpty();
  });

  it('holds its slot across continueAsNew, a suspension and the death of its worker', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const Twice = queued(
      workflow('Twice', function* ($, { again }) {
        yield* $.step('Go').wait(Go);
        if (again) throw yield* $.continueAsNew({ key: 'other' });
      }),
    );
    const doomed = await cluster.worker([Twice]);
    const client = cluster.open().client(Twice);
    const handles = [await client.start({ again: true }), await client.start({})];
    await handles[0].raise('Go', 1);
    await cluster.advance(0);
    await handles[0].suspend();
    doomed.kill();
    await cluster.worker([Twice]);
    await cluster.advance(3000);
    expect(await statuses(handles)).toEqual(['Suspended', 'Pending']);
    await handles[0].resume();
    for (const handle of handles) await handle.raise('Go', 1);
    await cluster.expectEmpty();
    expect(await statuses(handles)).toEqual(['Completed', 'Completed']);
  });

  const Hop = queued(
    workflow('Hop', function* ($, { next }) {
      yield* $.step('Go').wait(Go);
      if (next) throw yield* $.continueAsNew(next);
    }),
  );

  it('keeps its slot in a next run with the same key, and waits for that of another key', async () => {
    const cluster = new Queued(database, { perKey: { concurrency: 1 } });
    const { client } = await cluster.worker([Hop]);
    const inputs = [{ key: 'a', next: { key: 'a', next: { key: 'b' } } }, { key: 'a' }, { key: 'b' }];
    const handles = [];
    for (const input of inputs) handles.push(await client(Hop).start(input));
    const after = async (index) => {
      await handles[index].raise('Go', 1);
      await cluster.advance(0);
      return statuses(handles);
    };
    expect(await after(0)).toEqual(['Running', 'Pending', 'Running']);
    expect(await after(0)).toEqual(['Pending', 'Running', 'Running']);
    expect(await after(2)).toEqual(['Running', 'Running', 'Completed']);
    await after(0);
    expect(await after(1)).toEqual(['Completed', 'Completed', 'Completed']);
    await cluster.expectEmpty();
  });

  it('counts for the key of its current run once keys are limited', async () => {
    const cluster = new Queued(database, { concurrency: 5 });
    const old = await cluster.worker([Hop]);
    const handles = [await old.client(Hop).start({ key: 'a', next: { key: 'b' } })];
    await handles[0].raise('Go', 1);
    await cluster.advance(0);
    await old.worker.stop();
    const { client } = await cluster.worker([Hop], { settings: { perKey: { concurrency: 1 } } });
    for (const key of ['a', 'b']) handles.push(await client(Hop).start({ key }));
    await cluster.advance(0);
    expect(await statuses(handles)).toEqual(['Running', 'Running', 'Pending']);
    for (const handle of handles) await handle.raise('Go', 1);
    await cluster.expectEmpty();
  });

  it('gives up its slot with its next run once it has no queue', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const old = await cluster.worker([Hop, Holder]);
    const handles = [await old.client(Hop).start({ next: {} }), await old.client(Holder).start({})];
    await cluster.advance(0);
    await old.worker.stop();
    await cluster.worker([{ ...Hop, signature: { ...Hop.signature, queue: undefined } }, Holder]);
    await cluster.advance(2000);
    expect(await statuses(handles)).toEqual(['Running', 'Pending']);
    await handles[0].raise('Go', 1);
    await cluster.advance(2000);
    expect(await statuses(handles)).toEqual(['Running', 'Running']);
    for (const handle of handles) await handle.raise('Go', 1);
    await cluster.expectEmpty();
  });

  it('has the slot of its new key while that of the old one is still lent out', async () => {
    const cluster = new Queued(database, { perKey: { concurrency: 1 } });
    const body = function* ($, { next }) {
      if (!next) return yield* $.step('Go').wait(Go);
      try {
        yield* $.step('limit').limit({ timeout: '1s' }, () => $.step('job').call(job, { id: 'slow', key: 'a' }));
      } catch {}
      throw yield* $.continueAsNew(next);
    };
    const Hasty = queued(workflow('Hasty', body, { activities: [job] }));
    const { client } = await cluster.worker([Hasty]);
    const handles = [await client(Hasty).start({ key: 'a', next: { key: 'b' } })];
    await cluster.advance(2000);
    for (const key of ['a', 'b']) handles.push(await client(Hasty).start({ key }));
    await cluster.advance(0);
    expect(await statuses(handles)).toEqual(['Running', 'Pending', 'Pending']);
    await cluster.finish('slow');
    expect(await statuses(handles)).toEqual(['Running', 'Running', 'Pending']);
    for (const handle of handles) await handle.raise('Go', 1);
    await cluster.expectEmpty();
  });

  it.each([
    ['queue', { ...use, name: 'old' }],
    ['key', { ...use, key: ({ id = 'parent' }) => id }],
  ])('goes by a new %s from its next run, as do the children that wait', async (_, earlier) => {
    const settings = { perKey: { concurrency: 1 } };
    const cluster = new Queued(database, settings);
    const Old = queued(Hop, earlier);
    const Starter = workflow('Starter', function* ($, id) {
      yield* $.step('run').child(Old.signature, { id }, { instanceId: id, detach: true });
    });
    const old = await cluster.worker([Old, Starter], { declared: [{ name: earlier.name, ...settings }] });
    await old.client(Old).start({ next: {} }, { id: 'loop' });
    await old.host.pauseQueue({ name: earlier.name });
    for (const id of ['1', '2']) await old.client(Starter).start(id);
    await cluster.advance(0);
    await old.worker.stop();
    const { client, host } = await cluster.worker([Hop]);
    await host.resumeQueue({ name: earlier.name });
    await cluster.advance(3000);
    const handles = ['loop', '1', '2'].map((id) => client(Hop).get(id));
    await handles[0].raise('Go', 1);
    await cluster.advance(0);
    expect(await statuses(handles)).toEqual(['Pending', 'Running', 'Pending']);
    for (const handle of handles) await handle.raise('Go', 1);
    await cluster.expectEmpty();
  });

  it.each(['cancel', 'terminate'])(
    'gives up its slot or its place on %s, by a caller with no worker',
    async (action) => {
      const cluster = new Queued(database, { concurrency: 1 });
      const client = cluster.open().client(Holder);
      await cluster.worker([Holder]);
      const handles = [await client.start({}), await client.start({}), await client.start({})];
      await cluster.advance(0);
      await handles[1][action]();
      await handles[1].purge();
      await handles[0][action]();
      await cluster.advance(0);
      expect([await statusOf(handles[2]), await cluster.counts()]).toEqual(['Running', [1, 0]]);
      await handles[2].raise('Go', 1);
      await cluster.expectEmpty();
    },
  );

  it('waits for a slot again on retry()', async () => {
    const cluster = new Queued(database, { perKey: { concurrency: 1 } });
    let fails = true;
    const work = () => (fails ? Promise.reject(new Error('down')) : null);
    const { client } = await cluster.worker([Holder], { functions: { work } });
    const handles = [await client(Holder).start({}), await client(Holder).start({})];
    await handles[0].raise('Go', 'fail');
    await cluster.advance(0);
    fails = false;
    await handles[0].retry();
    await handles[0].suspend();
    await handles[0].resume();
    await cluster.advance(2000);
    expect(await statuses(handles)).toEqual(['Pending', 'Running']);
    await handles[1].raise('Go', 1);
    await cluster.expectEmpty();
    expect(await statuses(handles)).toEqual(['Completed', 'Completed']);
  });

  it('takes no slot before its startAt, or while it is suspended', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const { client, host } = await cluster.worker([Holder]);
    await host.pauseQueue({ name: 'q' });
    const later = await client(Holder).start({}, { startAt: new Date(cluster.clock.now() + 5000) });
    const [suspended, third] = [await client(Holder).start({}), await client(Holder).start({})];
    await suspended.suspend();
    await host.resumeQueue({ name: 'q' });
    await cluster.advance(10_000);
    expect(await statuses([later, suspended, third])).toEqual(['Pending', 'Suspended', 'Running']);
    await suspended.resume();
    await third.raise('Go', 1);
    await cluster.advance(0);
    expect(await statuses([later, suspended])).toEqual(['Pending', 'Running']);
    for (const handle of [later, suspended]) await handle.raise('Go', 1);
    await cluster.expectEmpty();
  });

  it.each([undefined, { name: 'gone' }, { ...use, key: ({ id }) => id }])(
    "goes by the worker's queue and key, whatever the caller's build has",
    async (queue) => {
      const cluster = new Queued(database, { perKey: { concurrency: 1 } });
      const client = cluster.open().client({ ...Holder, signature: { ...Holder.signature, queue } });
      await cluster.worker([Holder]);
      const handles = [await client.start({ id: '1' }), await client.start({ id: '2' })];
      await cluster.advance(0);
      expect(await statuses(handles)).toEqual(['Running', 'Pending']);
      for (const handle of handles) await handle.raise('Go', 1);
      await cluster.expectEmpty();
    },
  );

  it('is stalled once its first turn has taken three workers down, and lets the next one start', async () => {
    const cluster = new Queued(database, { rate: { count: 1, per: 1000 } });
    let [deaths, limit, isCutOff] = [0, 0, false];
    let current: { isDown?: boolean };
    const Deadly = queued(
      workflow('Deadly', function* ($, { kills }) {
        // A turn that kills needs more than a moment.
        isCutOff = kills && limit < 1000;
        if (kills && !isCutOff && !current.isDown) {
          deaths++;
          current.isDown = true;
        }
        yield* $.step('Go').wait(Go);
      }),
    );
    const runWithin = (millis, work) => {
      [limit, isCutOff] = [millis, false];
      work();
      return !isCutOff;
    };
    const client = cluster.open().client(Deadly);
    const handles = [await client.start({ kills: true }), await client.start({})];
    for (let round = 0; round < 4; round++) {
      let die: () => void;
      const died = new Promise<void>((resolve) => {
        die = resolve;
      });
      const wrap = aroundCommits((changes, commit) => (member.isDown ? new Promise(() => die()) : commit(changes)));
      const member = cluster.open({ wrap, platform: { runWithin } });
      current = member;
      const working = member.work([Deadly], {}, { declared: [{ name: 'q', ...cluster.settings }] });
      await Promise.race([died, working.then(() => cluster.advance(3000))]);
      member.kill();
    }
    expect([deaths, await statuses(handles)]).toEqual([3, ['Stalled', 'Running']]);
  });

  it.each([
    ['has no queue', Between],
    ['borrows a slot', queued(One)],
  ])('starts beside a call that %s and kills its worker, which fails at its tenth crash', async (_, Poison) => {
    const cluster = new Queued(database, { concurrency: 2 });
    const caller = cluster.open();
    const poison = await caller.client(Poison).start({});
    const handles = [];
    let crashes = 0;
    while (crashes < 15 && (await statusOf(poison)) !== 'Failed') {
      let isDown = false;
      const wrap = aroundCommits((changes, commit) =>
        isDown ? Promise.reject(new StoreError('unavailable', 'It is down')) : commit(changes),
      );
      const job = () => {
        isDown = true;
        return new Promise(() => {});
      };
      if (crashes === 1) handles.push(await caller.client(Holder).start({}));
      const member = await cluster.worker([Holder, Poison], { wrap, functions: { job, work() {} } });
      await cluster.advance(3000);
      member.kill();
      crashes += Number(isDown);
    }
    expect([crashes, await statuses(handles)]).toEqual([10, ['Running']]);
  });

  it('counts against its rate from its first turn, and waits again if it stalls before that', async () => {
    const cluster = new Queued(database, { rate: { count: 1, per: 1000 } });
    const work = () => Promise.reject(new Error('down'));
    const first = await cluster.worker([Holder], { functions: { work } });
    const client = cluster.open().client(Holder);
    const handles = [await client.start({}), await client.start({})];
    for (const handle of handles) await handle.raise('Go', 'fail');
    await cluster.advance(3000);
    first.kill();
    const body = function* ($) {
      yield* $.step('other').sleep('1s');
    };
    const unfit = await cluster.worker([{ ...Holder, fingerprint: 'f'.repeat(16), body }], { functions: { work } });
    for (const handle of handles) await handle.retry();
    await cluster.advance(5000);
    expect(await statuses(handles)).toEqual(['Stalled', 'Stalled']);
    unfit.kill();
    const times = [];
    await cluster.worker([Holder], { functions: { work: () => void times.push(cluster.clock.now()) } });
    await cluster.expectEmpty();
    expect([await statuses(handles), times[1] - times[0]]).toEqual([['Completed', 'Completed'], 1000]);
  });

  it('refuses a start whose input gives no key', async () => {
    const cluster = new Queued(database);
    const client = cluster.open().client(Holder);
    await expect(client.start({ key: 1 })).rejects.toThrow('The key of Holder in the queue q is not a string');
    await expect(client.raiseOrStart('a', 'Go', 1, { priority: 1e30 })).rejects.toThrow('must be a number between');
  });

  it('starts at its rate, though every slot of the worker is taken', async () => {
    const cluster = new Queued(database, { rate: { count: 2, per: 1000 } });
    const { client } = await cluster.worker([Holder, Between], { concurrency: 1 });
    await client(Between).start({ id: 'hog' });
    const handles = await Promise.all([1, 2, 3].map(() => client(Holder).start({})));
    await cluster.advance(999);
    expect(await statuses(handles)).toEqual(['Running', 'Running', 'Pending']);
    await cluster.advance(1);
    expect(await statusOf(handles[2])).toBe('Running');
  });

  const leaf = (id, key = 'a') => ({ id, key });
  it.each([
    ['of its key', { perKey: { concurrency: 1 } }, [leaf('1'), leaf('2')]],
    ['of the queue', { concurrency: 1 }, [leaf('1', 'b'), leaf('2', 'c')]],
    ['through a child with no queue', { concurrency: 1 }, [{ isUnqueued: true, children: [leaf('1'), leaf('2')] }]],
    [
      'through a child with another key',
      { concurrency: 1, perKey: { concurrency: 1 } },
      [{ key: 'b', children: [leaf('1'), leaf('2')] }],
    ],
  ])('lends the slot %s to one child at a time', async (_, settings, children) => {
    const cluster = new Queued(database, settings);
    const { client } = await cluster.worker([Tree, Between]);
    const parent = await client(Tree).start({ key: 'a', children });
    await client(Tree).start(leaf('stranger'));
    await cluster.advance(2000);
    expect(cluster.started).toEqual(['1']);
    await cluster.finish('1');
    expect(cluster.started).toEqual(['1', '2']);
    await cluster.drain();
    expect([cluster.started, await statusOf(parent)]).toEqual([['1', '2', 'stranger'], 'Completed']);
    await cluster.expectEmpty();
  });

  it('lends its slot after retry() to a child that was retried before it', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const { client } = await cluster.worker([Tree]);
    const parent = await client(Tree).start({ children: [leaf('1')] });
    await cluster.advance(0);
    cluster.calls.get('1').reject(new Error('down'));
    await cluster.advance(0);
    const child = (await all(client(Tree).list())).find(({ id }) => id !== parent.id);
    await client(Tree).start(leaf('stranger', 'b'));
    await parent.retry();
    await client(Tree).get(child.id).retry();
    await cluster.advance(0);
    await cluster.finish('stranger');
    await cluster.drain();
    expect([cluster.started, await statusOf(parent)]).toEqual([['1', 'stranger', '1'], 'Completed']);
    await cluster.expectEmpty();
  });

  it.each(['a', 'b'])('lends a slot that it has gained by a deploy to what already waits below it', async (key) => {
    const cluster = new Queued(database, { concurrency: 1, perKey: { concurrency: 1 } });
    const Middle = workflow(
      'Middle',
      function* ($) {
        yield* $.step('work').call(plainJob, { id: 'flaky' });
        yield* $.step('run').child(Tree.signature, leaf('below', key));
      },
      { activities: [plainJob] },
    );
    const Top = workflow('Top', function* ($) {
      yield* $.step('run').child(Middle.signature, null, { instanceId: 'middle' });
    });
    const old = await cluster.worker([Top, Middle, Tree]);
    const { id } = await old.client(Top).start({ key: 'a' });
    await cluster.advance(0);
    cluster.calls.get('flaky').reject(new Error('down'));
    await cluster.advance(0);
    await old.worker.stop();
    const { client } = await cluster.worker([queued(Top), Middle, Tree]);
    await client(Tree).start(leaf('stranger'));
    await client(Middle).get('middle').retry();
    await client(Top).get(id).retry();
    await cluster.advance(0);
    await cluster.finish('flaky', 'stranger');
    await cluster.drain();
    expect(await statusOf(client(Top).get(id))).toBe('Completed');
    await cluster.expectEmpty();
  });

  it('lets children have the free slots too, and wait for a key that another has', async () => {
    const cluster = new Queued(database, { concurrency: 3, perKey: { concurrency: 1 } });
    const { client } = await cluster.worker([Tree]);
    await client(Tree).start(leaf('stranger', 'b'));
    await client(Tree).start({ key: 'a', children: [leaf('1', 'c'), leaf('2', 'd'), leaf('3', 'b')] });
    await cluster.advance(0);
    expect(cluster.started).toEqual(['stranger', '1', '2']);
    await cluster.finish('1', '2');
    expect(cluster.started).toHaveLength(3);
    await cluster.drain();
    expect(cluster.started).toHaveLength(4);
    await cluster.expectEmpty();
  });

  it.each([
    ['concurrency', { concurrency: 2, perKey: { concurrency: 1 } }],
    ['rate', { concurrency: 2, perKey: { rate: { count: 1, per: 1000 } } }],
  ])('lends its slot past the children whose key is at its %s', async (_, settings) => {
    const cluster = new Queued(database, settings);
    const { client } = await cluster.worker([Tree]);
    await client(Tree).start(leaf('stranger', 'b'));
    const held = Array.from({ length: 9 }, (_, index) => leaf(`b${index}`, 'b'));
    const parent = await client(Tree).start({ key: 'a', children: [...held, leaf('1', 'c'), leaf('2', 'd')] });
    await cluster.advance(0);
    await cluster.finish('1');
    await cluster.finish('2');
    expect(cluster.started).toEqual(['stranger', '1', '2']);
    // It takes the stranger's slot of the queue, so that only the loan is left.
    const next = await client(Tree).start(leaf('next', 'e'));
    await cluster.finish('stranger');
    for (const { id } of held) {
      await cluster.advance(1000);
      await cluster.finish(id);
    }
    await cluster.drain();
    expect(await statuses([parent, next])).toEqual(['Completed', 'Completed']);
    await cluster.expectEmpty();
  });

  it('lends its slot once its key has a start again, among many keys that do at once', async () => {
    const cluster = new Queued(database, { concurrency: 1, perKey: { rate: { count: 1, per: 1000 } } });
    const Both = queued(calling('Both', job));
    const { client } = await cluster.worker([Both, Many]);
    await client(Many).start(Array.from({ length: 510 }, (_, n) => ({ id: n, key: `a${n}`, isQuick: true })));
    await cluster.advance(0);
    const handle = await client(Both).start({ id: 'own', key: 'z', isQuick: true });
    await cluster.advance(3000);
    expect(await statusOf(handle)).toBe('Completed');
    await cluster.expectEmpty();
  });

  it('is stalled, with the remedy, if something else starts it with an input that gives no key', async () => {
    const cluster = new Queued(database);
    const { client } = await cluster.worker([Tree]);
    await client(Tree).start({ children: [{ key: 1 }] });
    await cluster.advance(0);
    const [child] = await all(client(Tree).list({ status: 'Stalled' }));
    expect(child.error.message).toMatch(/^The key of Tree in the queue q is not a string. Deploy a `queue` that fits/);
  });

  it('lends its slot to its own activity, which keeps it until it returns', async () => {
    const cluster = new Queued(database, { perKey: { concurrency: 1 } });
    const Both = queued(
      workflow(
        'Both',
        function* ($, input) {
          return yield* $.step('job').call(job, input);
        },
        { activities: [job], input: anything },
      ),
    );
    const { client } = await cluster.worker([Both]);
    const handles = [await client(Both).start({ id: '1' }), await client(Both).start({ id: '2' })];
    await cluster.advance(0);
    await handles[0].terminate();
    await cluster.advance(2000);
    expect([cluster.started, await statusOf(handles[1])]).toEqual([['1'], 'Pending']);
    await cluster.drain();
    expect(await handles[1].result()).toBe('2');
    await cluster.expectEmpty();
  });

  it.each(['cancel', 'terminate'])('ends its children that wait in a paused queue, on %s', async (action) => {
    const cluster = new Queued(database, { concurrency: 1 });
    const { client, host } = await cluster.worker([Tree]);
    const parent = await client(Tree).start({ children: [leaf('1'), leaf('2'), leaf('3')] });
    await cluster.advance(0);
    await host.pauseQueue({ name: 'q' });
    await parent[action]();
    await cluster.advance(0);
    await expect(parent.result()).rejects.toThrow();
    await host.resumeQueue({ name: 'q' });
    await cluster.drain();
    expect(cluster.started).toEqual(['1']);
    await cluster.expectEmpty();
  });

  it('starts no call of a wide run that is suspended before it has read its cancel', async () => {
    const usual = { ...executionOptions };
    onTestFinished(() => void Object.assign(executionOptions, usual));
    executionOptions.mostDecisions = 1;
    const cluster = new Queued(database, { concurrency: 1 });
    const actions = ['cancel', 'suspend'];
    const wrap = aroundCommits((changes, commit) => {
      if (changes.writes.length > 0 && actions.length > 0) void client(Many).get('wide')[actions.shift()]();
      return commit(changes);
    });
    const { client } = await cluster.worker([Many], { wrap });
    const inputs = Array.from({ length: 2000 }, (_, id) => ({ id }));
    const handle = await client(Many).start(inputs, { id: 'wide' });
    await cluster.drain();
    expect([await statusOf(handle), cluster.started]).toEqual(['Suspended', [0]]);
  });

  it('starts one that was suspended while its queue was removed and declared again', async () => {
    const cluster = new Queued(database, { concurrency: 2 });
    const { client, host } = cluster.open();
    const handles = [await client(Holder).start({})];
    await handles[0].suspend();
    const bare = { ...Holder, signature: { ...Holder.signature, queue: undefined } };
    const between = await cluster.worker([bare], { settings: null });
    await cluster.advance(3000);
    await between.worker.stop();
    expect(await host.queues()).toEqual([]);
    handles.push(await client(Holder).start({}));
    await host.pauseQueue({ name: 'q' });
    await cluster.worker([Holder]);
    await handles[0].resume();
    await cluster.advance(3000);
    await host.resumeQueue({ name: 'q' });
    await cluster.advance(3000);
    expect(await statuses(handles)).toEqual(['Running', 'Running']);
  });

  it('starts one that was suspended while its queue was removed, and then paused', async () => {
    const cluster = new Queued(database);
    const { client, host } = cluster.open();
    const handle = await client(Holder).start({});
    await handle.suspend();
    await cluster.worker([{ ...Holder, signature: { ...Holder.signature, queue: undefined } }], { settings: null });
    await cluster.advance(3000);
    await host.pauseQueue({ name: 'q' });
    await handle.resume();
    await cluster.advance(3000);
    expect(await statusOf(handle)).toBe('Running');
  });

  it('starts one that a crashed worker was granted with no answer, in a queue that is deleted by then', async () => {
    const cluster = new Queued(database);
    const { client, store } = cluster.open();
    const handle = await client(Holder).start({});
    const bare = { ...Holder, signature: { ...Holder.signature, queue: undefined } };
    let losses = 1;
    const losing = aroundCommits(async (changes, commit) => {
      const claimed = await commit(changes);
      const isGrant = claimed.queues?.some(({ state }) => JSON.parse(state).running > 0);
      return isGrant && losses-- > 0 ? undefined : claimed;
    });
    const leasedTasks = () => Promise.reject(new StoreError('unavailable', 'It cannot be read'));
    const wrap = (own) => losing(Object.assign(own, { leasedTasks }));
    const doomed = await cluster.worker([bare], { settings: null, wrap });
    await cluster.advance(0);
    await (await client(Holder).start({})).raise('Go', 1);
    await cluster.advance(3000);
    doomed.kill();
    expect([await statusOf(handle), (await store.namedQueues()).queues]).toEqual(['Pending', []]);
    await cluster.worker([bare], { settings: null });
    await cluster.advance(3000);
    expect(await statusOf(handle)).toBe('Running');
  });

  it('starts those that wait for a slot of a queue that a deploy has removed', async () => {
    const cluster = new Queued(database, { perKey: { concurrency: 1 } });
    const client = cluster.open().client(Holder);
    const old = await cluster.worker([Holder]);
    const handles = [await client.start({}), await client.start({})];
    await cluster.advance(0);
    old.kill();
    await cluster.worker([{ ...Holder, signature: { ...Holder.signature, queue: undefined } }], { settings: null });
    await cluster.advance(2000);
    expect(await statuses(handles)).toEqual(['Running', 'Running']);
    for (const handle of handles) await handle.raise('Go', 1);
    await cluster.expectEmpty();
  });
}
