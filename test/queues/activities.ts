import { expect, it } from 'vitest';
import { aroundCommits, Once, statusOf, work, workflow } from '../host/support.js';
import { calling, items, job, Many, One, Queued, use } from './support.js';

const quick = (count, key = '') => Array.from({ length: count }, (_, n) => ({ id: `${key}${n}`, key, isQuick: true }));

export function describeQueuedActivities(database) {
  it('keeps to concurrency across workers, oldest first', async () => {
    const cluster = new Queued(database, { concurrency: 2 });
    const workers = [await cluster.worker([One]), await cluster.worker([One])];
    const handles = [];
    for (const n of [0, 1, 2, 3, 4]) {
      handles.push(await workers[n % 2].client(One).start({ id: `a${n}` }));
      await cluster.advance(1000);
    }
    expect(cluster.started).toEqual(['a0', 'a1']);
    expect(await workers[0].host.queues()).toMatchObject([
      { name: 'q', limits: { concurrency: 2 }, paused: false, running: 2, waiting: 3, oldestWait: 3000 },
    ]);
    expect((await handles[0].describe()).waitingFor).toEqual([{ kind: 'activity', step: 'job', name: 'job' }]);
    expect((await handles[4].describe()).waitingFor).toEqual([{ kind: 'queue', step: 'job', name: 'q' }]);
    await cluster.finish('a1');
    expect(cluster.started).toEqual(['a0', 'a1', 'a2']);
    await cluster.drain();
    expect(await Promise.all(handles.map((handle) => handle.result()))).toEqual(['a0', 'a1', 'a2', 'a3', 'a4']);
    await cluster.expectEmpty();
  });

  it('serves the higher priority first, then keys in turn', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const { client } = await cluster.worker([Many]);
    await client(Many).start(items('a1', 'a2', 'a3'));
    await cluster.advance(0);
    await client(Many).start([...items('b1', 'b2', 'c1'), { id: 'b9', key: 'b', priority: 0.5 }]);
    await client(Many).start([{ id: 'd1', key: 'd', priority: -1 }]);
    await cluster.drain();
    expect(cluster.started).toEqual(['a1', 'b9', 'c1', 'a2', 'b1', 'a3', 'b2', 'd1']);
    await cluster.expectEmpty();
  });

  it('lets no key that is at its limit hold up another', async () => {
    const cluster = new Queued(database, { concurrency: 5, perKey: { concurrency: 2 } });
    const { client } = await cluster.worker([Many]);
    await client(Many).start(items(...Array.from({ length: 150 }, (_, n) => `a${n}`)));
    await client(Many).start(items('b1', 'b2', 'b3', 'c1', 'c2'));
    await cluster.advance(0);
    expect(cluster.started.toSorted()).toEqual(['a0', 'a1', 'b1', 'b2', 'c1']);
    await cluster.finish('a0');
    await cluster.finish('b1');
    expect(cluster.started.slice(5)).toEqual(['a2', 'c2']);
    await cluster.drain();
    expect(cluster.started).toHaveLength(155);
    await cluster.expectEmpty();
  });

  it('lets no window see more starts than the rate, and loses none', async () => {
    const cluster = new Queued(database, { rate: { count: 3, per: 10_000 } });
    const [{ client }] = [await cluster.worker([Many]), await cluster.worker([Many])];
    const first = cluster.clock.now();
    await client(Many).start(quick(1));
    await cluster.advance(4000);
    await client(Many).start(quick(6));
    await cluster.advance(30_000);
    expect(cluster.times.map((time) => (time - first) / 1000)).toEqual([0, 4, 4, 10, 14, 14, 20]);
    await cluster.expectEmpty();
  });

  it('keeps the rate of each key, also for one that has had nothing waiting meanwhile', async () => {
    const cluster = new Queued(database, { perKey: { rate: { count: 2, per: 60_000 } } });
    const { client } = await cluster.worker([Many]);
    const first = cluster.clock.now();
    await client(Many).start(quick(2, 'a'));
    await cluster.advance(30_000);
    await client(Many).start([...quick(3, 'a'), ...quick(1, 'b')]);
    await cluster.advance(100_000);
    const starts = cluster.started.map((id, index) => `${id[0]}${(cluster.times[index] - first) / 1000}`);
    expect(starts).toEqual(['a0', 'a0', 'b30', 'a60', 'a60', 'a120']);
    await cluster.expectEmpty();
  });

  it('counts a start against the rate from when it was made, however late that is', async () => {
    const cluster = new Queued(database, { rate: { count: 1, per: 1000 } });
    let delay = 700;
    const wrap = aroundCommits(async (changes, commit) => {
      const claimed = await commit(changes);
      if (changes.writes.length > 0) cluster.clock.moveTo(cluster.clock.now() + delay);
      if (changes.writes.length > 0) delay = 0;
      return claimed;
    });
    const { client } = await cluster.worker([Many], { wrap });
    await client(Many).start(quick(2));
    await cluster.advance(5000);
    expect(cluster.times[1] - cluster.times[0]).toBe(1000);
  });

  it('counts the wait towards timeout and not attemptTimeout, and holds no slot before a retry', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const Patient = calling('Patient', job, { attemptTimeout: '5s', retry: { attempts: 2, delay: '1m' } });
    const { client } = await cluster.worker([One, Patient]);
    await client(One).start({ id: 'first' });
    const patient = await client(Patient).start({ id: 'patient' });
    await client(One).start({ id: 'last' });
    await cluster.advance(20_000);
    await cluster.finish('first');
    cluster.calls.get('patient').reject(new Error('down'));
    await cluster.advance(70_000);
    expect(cluster.started).toEqual(['first', 'patient', 'last']);
    expect((await patient.describe()).waitingFor).toMatchObject([{ kind: 'queue' }]);
    await cluster.finish('last', 'patient');
    expect(await patient.result()).toBe('patient');
    await cluster.expectEmpty();
  });

  it.each(['cancel', 'terminate'])('frees the place of one that waits, on %s', async (action) => {
    const cluster = new Queued(database, { concurrency: 1 });
    const { client } = await cluster.worker([One]);
    const handles = [];
    for (const input of items('a1', 'b1', 'c1')) handles.push(await client(One).start(input));
    await handles[1][action]();
    await cluster.advance(0);
    await handles[1].purge();
    expect(await cluster.counts()).toEqual([1, 1]);
    await cluster.drain();
    expect(cluster.started).toEqual(['a1', 'c1']);
    await cluster.expectEmpty();
  });

  it.each([
    ['attemptTimeout', () => {}],
    ['terminate', (handle) => handle.terminate()],
  ])('keeps the slot after %s until the function has returned', async (_, stop) => {
    const cluster = new Queued(database, { concurrency: 1 });
    const Short = calling('Short', job, { attemptTimeout: '5s' });
    const { client } = await cluster.worker([One, Short]);
    const { id } = await client(Short).start({ id: 'slow' });
    await client(One).start({ id: 'next' });
    await stop(cluster.open().client(Short).get(id));
    await cluster.advance(60_000);
    expect(cluster.calls.get('slow').context.signal.aborted).toBe(true);
    expect(cluster.started).toEqual(['slow']);
    await cluster.drain();
    expect(cluster.started).toEqual(['slow', 'next']);
    await cluster.expectEmpty();
  });

  const Charge = workflow(
    'Charge',
    function* ($, input) {
      const undo = function* () {
        yield* $.step('refund').call(work, input.id);
      };
      const charge = () => $.step('job').call(job, input, { compensate: { on: 'success', undo } });
      return yield* $.step('saga').saga(() => $.step('limit').limit({ timeout: '10s' }, charge));
    },
    { activities: [job, work] },
  );

  it('never starts a call with an undo that timed out in the queue, and does not wait for it', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const { client, host } = await cluster.worker([Charge]);
    await host.pauseQueue({ name: 'q' });
    const handle = await client(Charge).start({ id: 'late' });
    await cluster.advance(10_001);
    expect(await handle.describe()).toMatchObject({ status: 'Failed', error: { name: 'Timeout' } });
    await host.resumeQueue({ name: 'q' });
    await cluster.expectEmpty();
    expect(cluster.started).toEqual([]);
  });

  const Timed = workflow(
    'Timed',
    function* ($, input) {
      return yield* $.step('limit').limit({ timeout: '10s' }, () => $.step('job').call(job, input));
    },
    { activities: [job] },
  );

  it.each([Timed, Charge].flatMap((flow) => ['Cancelled', 'Failed'].map((end) => [flow.signature.name, end, flow])))(
    'never starts a call of %s that was %s while it waited and no worker ran',
    async (_, status, flow) => {
      const cluster = new Queued(database, { concurrency: 2 });
      const old = await cluster.worker([flow]);
      await old.host.pauseQueue({ name: 'q' });
      const handle = await old.client(flow).start({ id: 'never' });
      await cluster.advance(5000);
      await old.client(flow).start({ id: 'in time' });
      await old.worker.stop();
      if (status === 'Cancelled') await handle.cancel();
      else await cluster.advance(6000);
      await old.host.resumeQueue({ name: 'q' });
      await Promise.all([cluster.worker([flow]), cluster.worker([flow])]);
      await cluster.drain();
      expect([await statusOf(handle), cluster.started]).toEqual([status, ['in time']]);
      await cluster.expectEmpty();
    },
  );

  it('still makes one that a crash has put back in the queue, since it may have had its effect', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const undone = [];
    const functions = { job: cluster.job, work: (id) => void undone.push(id) };
    const doomed = await cluster.worker([Charge], { functions });
    await doomed.client(Charge).start({ id: 'a' });
    await doomed.host.pauseQueue({ name: 'q' });
    doomed.kill();
    const { host } = await cluster.worker([Charge], { functions });
    await cluster.advance(20_000);
    await host.resumeQueue({ name: 'q' });
    await cluster.drain();
    expect([cluster.started, undone]).toEqual([['a', 'a'], ['a']]);
    await cluster.expectEmpty();
  });

  it('takes the slot from a function that never returns, and says so', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const Short = calling('Short', job, { attemptTimeout: '5s' });
    const { client } = await cluster.worker([One, Short]);
    await client(Short).start({ id: 'hung' });
    await client(One).start({ id: 'next', isQuick: true });
    await cluster.advance(400_000);
    expect(cluster.times[1] - cluster.times[0]).toBe(305_000);
    expect(cluster.logger.lines).toContainEqual(
      expect.objectContaining({ level: 'warn', queue: 'q', activity: 'job' }),
    );
    await cluster.expectEmpty();
  });

  it('frees the slots of a worker that has died, whose tasks keep their places', async () => {
    const cluster = new Queued(database, { concurrency: 2, perKey: { concurrency: 1 } });
    const doomed = await cluster.worker([Many]);
    const { id } = await doomed.client(Many).start(items('a1', 'a2', 'b1'));
    await cluster.advance(0);
    const { client } = await cluster.worker([Many]);
    doomed.kill();
    cluster.calls.clear();
    await cluster.advance(2000);
    await cluster.drain();
    expect(cluster.started).toEqual(['a1', 'b1', 'a1', 'b1', 'a2']);
    expect(await client(Many).get(id).result()).toEqual(['a1', 'a2', 'b1']);
    await cluster.expectEmpty();
  });

  it('frees slots that a commit granted with no answer', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    let losses = 1;
    const wrap = aroundCommits(async (changes, commit) => {
      const claimed = await commit(changes);
      return changes.writes.length > 0 && losses-- > 0 ? undefined : claimed;
    });
    const { client } = await cluster.worker([Many], { wrap });
    const handle = await client(Many).start(quick(3));
    await cluster.advance(2000);
    expect(await handle.result()).toEqual(['0', '1', '2']);
    await cluster.expectEmpty();
  });

  it('passes over a suspended instance, which keeps its place', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const { client } = await cluster.worker([One]);
    const handles = [];
    for (const input of items('a1', 'a2', 'a3', 'a4')) handles.push(await client(One).start(input));
    await handles[1].suspend();
    await cluster.finish('a1');
    await handles[1].resume();
    await cluster.drain();
    expect(cluster.started).toEqual(['a1', 'a3', 'a2', 'a4']);
    await cluster.expectEmpty();
  });

  it('writes nothing while it is paused or full, and goes on when it is resumed', async () => {
    const cluster = new Queued(database, { concurrency: 1, rate: { count: 1, per: 100 } });
    const operator = cluster.open().host;
    await operator.pauseQueue({ name: 'q' });
    let steps = 0;
    const wrap = aroundCommits((changes, commit) => {
      if (changes.queues) steps++;
      return commit(changes);
    });
    const { client } = await cluster.worker([Many], { wrap });
    await client(Many).start(items('a1', 'b1'));
    const stepsIn = async (millis) => {
      await cluster.advance(1000);
      const before = steps;
      await cluster.advance(millis);
      return steps - before;
    };
    expect([await stepsIn(10_000), cluster.started]).toEqual([0, []]);
    expect(await operator.queues()).toMatchObject([{ paused: true, waiting: 2 }]);
    await operator.resumeQueue({ name: 'q' });
    expect([await stepsIn(10_000), cluster.started]).toEqual([0, ['a1']]);
    await cluster.finish('a1', 'b1');
    await cluster.expectEmpty();
  });

  it('applies the newest settings to what waits, also when an older build restarts', async () => {
    const cluster = new Queued(database, { perKey: { concurrency: 1 } });
    const old = await cluster.worker([Many]);
    await old.client(Many).start(items('a1', 'a2', 'a3', 'a4'));
    const newer = await cluster.worker([Many], { settings: { perKey: { concurrency: 3 } } });
    await cluster.advance(1000);
    expect(cluster.started).toEqual(['a1', 'a2', 'a3']);
    await cluster.worker([Many]);
    expect(await old.host.queues()).toMatchObject([{ limits: { perKey: { concurrency: 3 } } }]);
    await cluster.drain();
    const stopped = newer.worker.stop();
    await cluster.advance(0);
    await stopped;
    expect(await old.host.queues()).toMatchObject([{ limits: { perKey: { concurrency: 1 } } }]);
    await cluster.expectEmpty();
  });

  it('starts what waits in a queue that a deploy has removed, and then forgets the queue', async () => {
    const cluster = new Queued(database, { perKey: { concurrency: 1 } });
    const old = await cluster.worker([Many]);
    const { id } = await old.client(Many).start(items('a1', 'a2', 'a3'));
    await old.host.pauseQueue({ name: 'q' });
    old.kill();
    const { client, host } = await cluster.worker([Many], { settings: null });
    await cluster.advance(2000);
    expect(cluster.started).toEqual(['a1', 'a1', 'a2', 'a3']);
    await cluster.drain();
    expect(await client(Many).get(id).result()).toEqual(['a1', 'a2', 'a3']);
    await cluster.expectEmpty();
    expect(await host.queues()).toEqual([]);
  });

  it('drains a removed queue that is paused before it is empty', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const old = await cluster.worker([Many]);
    await old.client(Many).start(items('a1', 'a2', 'a3'));
    old.kill();
    const { host } = await cluster.worker([Many], { settings: null, concurrency: 1 });
    await cluster.advance(3000);
    await host.pauseQueue({ name: 'q' });
    await cluster.advance(3000);
    await cluster.drain();
    expect(new Set(cluster.started).size).toBe(3);
  });

  const withQueue = (definition, queue) => {
    const activity = { ...job, queue };
    return { ...definition, activities: definition.activities.map((each) => (each === job ? activity : each)) };
  };

  it.each([
    ['no queue', undefined],
    ['another queue', { ...use, name: 'old' }],
    ['another key', { ...use, key: ({ id }) => id }],
  ])('holds to its limit what was scheduled with %s before a deploy', async (_, queue) => {
    const cluster = new Queued(database, { perKey: { concurrency: 1 } });
    const declared = queue && [{ name: queue.name }];
    const old = await cluster.worker([withQueue(Many, queue)], { declared, concurrency: 1 });
    const inputs = items('a1', 'a2', 'a3').map((item) => ({ ...item, large: item.id.repeat(5000) }));
    const { id } = await old.client(Many).start([...inputs, ...items('a4')]);
    await cluster.advance(0);
    old.kill();
    cluster.calls.clear();
    const { client } = await cluster.worker([Many]);
    await cluster.advance(3000);
    const handle = client(Many).get(id);
    const kinds = (await handle.describe()).waitingFor.map(({ kind }) => kind);
    expect(kinds.toSorted()).toEqual(['activity', 'queue', 'queue', 'queue']);
    for (let left = 4; left > 0; left--) {
      expect(cluster.calls.size).toBe(1);
      await cluster.finish(...cluster.calls.keys());
    }
    expect(await handle.result()).toEqual(['a1', 'a2', 'a3', 'a4']);
    await cluster.expectEmpty();
  });

  it.each(
    [undefined, { ...use, name: 'old' }].flatMap((queue) =>
      [Timed, Charge].flatMap((flow) =>
        ['Cancelled', 'Failed'].map((end) => [flow.signature.name, queue?.name, end, flow, queue]),
      ),
    ),
  )('never starts a call of %s that was moved from %s, and then %s', async (_, __, status, flow, queue) => {
    const cluster = new Queued(database, { concurrency: 1 });
    const declared = [{ name: 'old' }, { name: 'idle' }];
    const old = await cluster.worker([withQueue(flow, queue)], { declared, queues: ['idle'] });
    const handle = await old.client(flow).start({ id: 'never' });
    await cluster.advance(0);
    await old.worker.stop();
    const moving = await cluster.worker([Many]);
    await moving.host.pauseQueue({ name: 'q' });
    await moving.worker.stop();
    const { worker } = await cluster.worker([flow]);
    await cluster.advance(2000);
    expect((await handle.describe()).waitingFor).toMatchObject([{ kind: 'queue', name: 'q' }]);
    await worker.stop();
    if (status === 'Cancelled') await handle.cancel();
    else await cluster.advance(10_000);
    await old.host.resumeQueue({ name: 'q' });
    await cluster.worker([flow]);
    await cluster.advance(0);
    expect([await statusOf(handle), cluster.started]).toEqual([status, []]);
    await cluster.expectEmpty();
  });

  it('lets no worker of an older build move work back, until that is the only build', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const declared = [{ name: 'q', concurrency: 1 }, { name: 'old' }, { name: 'idle' }];
    const Old = { ...withQueue(Many, { name: 'old' }), fingerprint: `${Many.fingerprint.slice(0, 10)}ffffff` };
    await (await cluster.worker([Old], { declared })).worker.stop();
    await cluster.advance(1000);
    // The stored time of a definition is the store's own.
    await new Promise((resolve) => setTimeout(resolve, 5));
    const current = await cluster.worker([Many], { declared, queues: ['idle'] });
    await current.client(Many).start(items('a1', 'a2', 'a3'));
    await cluster.worker([Old], { declared });
    await cluster.advance(2000);
    expect(cluster.started).toEqual(['a1']);
    await current.worker.stop();
    await cluster.advance(2000);
    await cluster.finish('a1');
    await cluster.advance(2000);
    expect(cluster.started).toEqual(['a1', 'a2', 'a3']);
  });

  it('starts no call whose cancellation stands behind a long inbox', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const old = await cluster.worker([One]);
    await old.host.pauseQueue({ name: 'q' });
    const handle = await old.client(One).start({ id: 'never' });
    await old.worker.stop();
    await Promise.all(Array.from({ length: 2000 }, (_, n) => handle.raise('Go', n)));
    await handle.cancel();
    await old.host.resumeQueue({ name: 'q' });
    await cluster.worker([One]);
    await cluster.expectEmpty();
    expect([await statusOf(handle), cluster.started]).toEqual(['Cancelled', []]);
  });

  it('still makes a cancelled call that a stop has put back and a deploy has moved', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const undone = [];
    const functions = { job: cluster.job, work: (id) => void undone.push(id) };
    const old = await cluster.worker([withQueue(Charge, undefined)], { functions });
    await old.client(Charge).start({ id: 'a' });
    await old.host.pauseQueue({ name: 'q' });
    await Promise.all([old.worker.stop({ grace: 0 }), cluster.advance(1)]);
    const { host } = await cluster.worker([Charge], { functions });
    await cluster.advance(20_000);
    expect(cluster.started).toEqual(['a']);
    await host.resumeQueue({ name: 'q' });
    await cluster.drain();
    expect([cluster.started, undone]).toEqual([['a', 'a'], ['a']]);
    await cluster.expectEmpty();
  });

  it.each([
    ['another queue', { ...use, name: 'gpu' }, ['gpu']],
    ['none', undefined, undefined],
  ])('runs what waits for an activity that now has %s, where each worker has its own', async (_, queue, queues) => {
    const cluster = new Queued(database);
    const declared = [{ name: 'q' }, { name: 'gpu' }];
    const old = await cluster.worker([One], { declared, queues: ['gpu'] });
    const { id } = await old.client(One).start({ id: 'waiting', isQuick: true });
    await cluster.advance(0);
    old.kill();
    const Other = calling('Other', { ...job, name: 'other' });
    const { client } = await cluster.worker([withQueue(One, queue), Other], { declared, queues });
    await cluster.advance(3000);
    expect(await statusOf(client(One).get(id))).toBe('Completed');
    await cluster.expectEmpty();
  });

  it('leaves no slot for a worker that is stopping', async () => {
    const cluster = new Queued(database, { concurrency: 2 });
    const [leaving, staying] = [await cluster.worker([Many]), await cluster.worker([One])];
    await leaving.client(Many).start(items('a1', 'a2', 'a3'));
    await staying.client(One).start({ id: 'last', key: 'a' });
    const stopped = leaving.worker.stop({ grace: '1m' });
    await cluster.finish('a1');
    await cluster.advance(2000);
    expect(cluster.started).toEqual(['a1', 'a2', 'last']);
    await cluster.finish('a2');
    await stopped;
  });

  it('moves waiting tasks to an edit that was not released', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const old = await cluster.worker([Many]);
    await old.client(Many).start(items('a1', 'a2', 'b1'));
    await cluster.advance(0);
    old.kill();
    await cluster.worker([{ ...Many, fingerprint: 'f'.repeat(16) }]);
    await cluster.advance(3000);
    await cluster.drain();
    expect(cluster.started.toSorted()).toEqual(['a1', 'a1', 'a2', 'b1']);
    await cluster.expectEmpty();
  });

  it('does not let one service take each slot that it frees from another that shares the queue', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const [busy, other] = [await cluster.worker([Many]), await cluster.worker([One])];
    await busy.client(Many).start(items('a1', 'a2', 'a3'));
    await other.client(One).start({ id: 'b1', key: 'b' });
    await cluster.drain();
    expect(cluster.started).toEqual(['a1', 'b1', 'a2', 'a3']);
    await cluster.expectEmpty();
  });

  it('is not held up by tasks that no worker can run', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const [busy, other] = [await cluster.worker([Many]), await cluster.worker([One])];
    await busy.client(Many).start([{ id: 'first' }, { id: 'stranded' }]);
    await other.client(One).start({ id: 'later' });
    busy.kill();
    await cluster.advance(2000);
    expect(cluster.started).toEqual(['first', 'later']);
  });

  it('gives a worker with `queues` only those, and none to one that lacks their functions', async () => {
    const cluster = new Queued(database);
    const gpu = await cluster.worker([One, Once], { queues: ['q'], functions: { job: cluster.job, work: undefined } });
    const plain = await gpu.client(Once).start('plain');
    await cluster.advance(2000);
    expect(await statusOf(plain)).toBe('Running');
    const general = await cluster.worker([One, Once], { functions: {} });
    const heavy = await general.client(One).start({ id: 'heavy', isQuick: true });
    await cluster.advance(0);
    expect([await plain.result(), await heavy.result()]).toEqual(['plain', 'heavy']);
    await cluster.expectEmpty();
  });

  it('fails a call whose input gives no key, and makes no attempt', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const { client } = await cluster.worker([One]);
    const handle = await client(One).start({ id: 'a', key: 5 });
    await cluster.advance(0);
    await expect(handle.result()).rejects.toThrow('The key of job in the queue q is not a string');
    expect(cluster.started).toEqual([]);
  });

  it('tells apart keys that are long or odd', async () => {
    const cluster = new Queued(database, { perKey: { concurrency: 1 } });
    const { client } = await cluster.worker([Many]);
    const keys = ['\0', '\ud800', '\ud801', '__proto__', `${'x'.repeat(9000)}1`, `${'x'.repeat(9000)}2`, '["a",null]'];
    await client(Many).start([...keys, ...keys].map((key, id) => ({ id, key })));
    await cluster.advance(0);
    expect(cluster.started.toSorted()).toEqual([0, 1, 2, 3, 4, 5, 6]);
    await cluster.drain();
    await cluster.expectEmpty();
  });

  it("puts an older version's calls in the queue that the activity has now", async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const frozen = { ...job, queue: undefined };
    const Old = workflow('Old', calling('Old', frozen).body, { activities: [frozen] });
    const { client } = await cluster.worker([Old, One]);
    await client(One).start({ id: 'new' });
    await client(Old).start({ id: 'old' });
    await client(Old).start({ id: 'odd', key: 5 });
    expect(await cluster.counts()).toEqual([1, 2]);
    await cluster.drain();
    await cluster.expectEmpty();
  });

  it('keeps a frozen version in the queue that the current one has left', async () => {
    const cluster = new Queued(database, { concurrency: 1 });
    const Old = calling('Old', { ...job, queue: { name: 'q', isFrozen: true } });
    const New = calling('New', { ...job, queue: undefined });
    const { client } = await cluster.worker([Old, New]);
    for (const id of ['old1', 'old2']) await client(Old).start({ id });
    await client(New).start({ id: 'new' });
    await cluster.drain();
    expect(cluster.started).toEqual(['old1', 'new', 'old2']);
  });

  it('goes on after the clock was far ahead', async () => {
    const cluster = new Queued(database, { rate: { count: 1, per: 1000 }, perKey: { rate: { count: 1, per: 2000 } } });
    cluster.skew = 86_400_000;
    const { client } = await cluster.worker([Many]);
    await client(Many).start(quick(1));
    await cluster.advance(0);
    await client(Many).start(quick(40));
    cluster.skew = 0;
    await cluster.advance(120_000);
    expect(cluster.started).toHaveLength(41);
    await cluster.expectEmpty();
  });
}
