/** Faults that only a narrow race or a rare order of calls brings out. */
import { expect, it } from 'vitest';
import { longHistory } from '../../runtime/host/instance/history-chunks.js';
import { waitByKey } from '../../runtime/internal/keys.js';
import { ask, reply } from '../../runtime/internal/requests.js';
import { StoreError } from '../../runtime/stores/store-error.js';
import { aroundCommits, statusOf, typeOf, work, workflow } from '../host/support.js';
import { calling, job, One, Queued } from '../queues/support.js';
import { Add, Paid, replied, Service, taking, timedOut } from './support.js';

/** Has the next call of a store's method wait for something else to happen. */
function before(store, method, meanwhile) {
  const read = store[method];
  store[method] = async (...given) => {
    store[method] = read;
    await meanwhile();
    return read.apply(store, given);
  };
}

const Order = taking('Order', function* ($) {
  const paid = yield* waitByKey($.step('Paid'), Paid, 'k');
  yield* $.step('Add').wait(Add);
  reply($.step('reply'), Add, paid);
});

const Buyer = workflow('Buyer', function* ($) {
  return yield* ask($.step('ask'), Order.signature, Add, { to: 'order', with: 0 });
});

/** Publishes in a batch that finds no instance with this id, which another process then starts. */
async function publishBeside(cluster, { host, client, store }, id, start) {
  // It loads the code, so that the next shares a batch with the call before it.
  await cluster.publish('other', 0);
  before(store, 'records', start);
  const resuming = client(Order).get(id).resume();
  const publishing = host.publish(cluster.contract, { name: 'Paid', key: 'k', data: 1, keep: 60_000 });
  await Promise.allSettled([resuming, publishing]);
  await cluster.settle();
  return publishing;
}

it('gives an event to a wait that began after the batch had looked for its instance', async () => {
  const cluster = new Service('memory', [Order]);
  const worker = await cluster.worker();
  const start = () => worker.client(Order).start(null, { id: 'order' });
  expect(await publishBeside(cluster, cluster.caller, 'order', start)).toEqual({ deliveredTo: 'order' });
});

it('gives a reply to a step that asked after the batch had looked for its instance', async () => {
  const cluster = new Service('memory', [Order]);
  const [seller, buyer] = [await cluster.worker(), cluster.open()];
  await buyer.work([Buyer, Order], {}, { workflows: ['Buyer'] });
  await cluster.start('order');
  await publishBeside(cluster, seller, 'buyer', () => buyer.client(Buyer).start(null, { id: 'buyer' }));
  expect(await buyer.client(Buyer).get('buyer').describe()).toMatchObject({ status: 'Completed', output: 1 });
});

it("gives a child's result to a parent that began after the batch had looked for it", async () => {
  const Quick = taking('Order', function* ($) {
    return yield* waitByKey($.step('Paid'), Paid, 'k');
  });
  const Parent = workflow('Parent', function* ($) {
    return yield* $.step('run').child(Quick.signature, null);
  });
  const cluster = new Service('memory', [Quick]);
  const [seller, other] = [await cluster.worker(), cluster.open()];
  await other.work([Parent, Quick]);
  await publishBeside(cluster, seller, 'parent', () => other.client(Parent).start(null, { id: 'parent' }));
  expect(await other.client(Parent).get('parent').describe()).toMatchObject({ status: 'Completed', output: 1 });
});

it('stores the last progress of a call that returns while its worker is leaving', async () => {
  const Export = calling('Export', { ...job, queue: undefined, progress: typeOf('number') });
  const cluster = new Queued('memory');
  const member = await cluster.worker([Export], { settings: null });
  await member.client(Export).start({ id: 'a' });
  await cluster.advance(0);
  const call = cluster.calls.get('a');
  call.context.report(1);
  await cluster.advance(1);
  before(member.store, 'leasedTasks', async () => {
    call.context.report(2);
    call.resolve('a');
    await new Promise(setImmediate);
  });
  void member.worker.stop({ grace: 0 });
  await cluster.advance(0);
  await cluster.worker([Export], { settings: null });
  await cluster.advance(2000);
  expect([cluster.started.length, cluster.calls.get('a').context.progress]).toEqual([2, 2]);
});

it('fails a call that kills its worker at the tenth crash, though a long run waits behind it for a rate', async () => {
  const Long = workflow(
    'Long',
    function* ($) {
      yield* $.step('first').call(job, {});
      yield* $.step('forEach').forEach(Array(longHistory / 2).fill(0), 'all', () => $.step('work').call(work, 0));
      yield* $.step('job').call(job, {});
    },
    { activities: [job, work] },
  );
  const cluster = new Queued('memory', { rate: { count: 1, per: 2500 } });
  const caller = cluster.open();
  await caller.client(Long).start(null);
  let poison: object | undefined;
  let crashes = 0;
  while (crashes < 12 && (!poison || (await statusOf(poison)) !== 'Failed')) {
    let isDown = false;
    const wrap = aroundCommits((changes, commit) =>
      isDown ? Promise.reject(new StoreError('unavailable', 'It is down')) : commit(changes),
    );
    const kill = ({ isPoison }) => {
      isDown ||= isPoison;
      return isPoison ? new Promise(() => {}) : null;
    };
    const member = await cluster.worker([Long, One], { wrap, functions: { job: kill, work: () => 0 } });
    await cluster.advance(0);
    poison ??= await caller.client(One).start({ isPoison: true, priority: 1 });
    for (let waited = 0; waited < 5000 && !isDown; waited += 500) await cluster.advance(500);
    member.kill();
    crashes += Number(isDown === true);
  }
  expect(crashes).toBe(10);
});

it('remembers a made-up requestId for as long as its request is being worked on', async () => {
  const Slow = taking('Slow', function* ($) {
    const item = yield* $.step('Add').wait(Add);
    const price = yield* $.step('work').call(work, item);
    reply($.step('reply'), Add, price);
    yield* $.step('end').wait(Paid);
  });
  const cluster = new Service('memory', [Slow]);
  const worker = await cluster.worker();
  await cluster.start('a');
  const options = { requestId: 'auto-00000000-0000-4000-8000-000000000000', timeout: 10 };
  await cluster.ask('a', 1, options);
  cluster.skew += 2 * 3_600_000;
  await cluster.advance(35_000);
  expect((await cluster.ask('a', 1, options)).answer).toEqual(timedOut(true));
  await cluster.finish(0);
  await cluster.advance(2000);
  expect((await cluster.ask('a', 1, options)).answer).toEqual(replied(1));
  await cluster.advance(61_000);
  expect(await worker.store.records({ owner: 'expiring requests "a"' })).toEqual([]);
});
