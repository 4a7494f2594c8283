import { expect, it } from 'vitest';
import { all, aroundCommits, Go, typeOf, workflow } from '../host/support.js';
import { calling, job, Queued } from './support.js';

const exporting = { ...job, queue: undefined, progress: typeOf('number') };
const retry = { attempts: 2, delay: '1s' };
const Export = calling('Export', exporting, { retry });

const progressOf = async (handle) => (await handle.describe()).waitingFor[0].progress;

export function describeProgress(database) {
  async function begin(definition = Export, options = {}) {
    const cluster = new Queued(database);
    const member = await cluster.worker([definition], { settings: null, ...options });
    const { id } = await member.client(definition).start({ id: 'a' });
    await cluster.advance(0);
    const client = cluster.open().client(definition);
    return { cluster, member, client, handle: client.get(id), context: () => cluster.calls.get('a').context };
  }

  it('stores the latest value at most once a second, and outside history', async () => {
    let writes = 0;
    const wrap = aroundCommits((changes, commit) => {
      writes += changes.reports.length;
      return commit(changes);
    });
    const { cluster, client, handle, context } = await begin(Export, { wrap });
    expect([context().progress, await progressOf(handle)]).toEqual([undefined, undefined]);
    for (let page = 0; page < 25; page++) {
      context().report(page);
      await cluster.advance(99);
    }
    await cluster.advance(1000);
    expect([writes, await progressOf(handle)]).toEqual([4, 24]);
    expect((await all(client.list()))[0].waitingFor).toMatchObject([{ kind: 'activity', progress: 24 }]);
    expect(await all(handle.history())).toHaveLength(2);
    expect(() => context().report('text')).toThrow('The progress of job does not fit its type');
  });

  it('gives the last value to the next attempt, and to the one after retry()', async () => {
    const { cluster, handle, context } = await begin();
    for (const page of [1, 2]) {
      context().report(0);
      await cluster.advance(1);
      context().report(page);
      cluster.calls.get('a').reject(new Error('down'));
      await cluster.advance(1001);
    }
    expect([context().attempt, context().progress]).toEqual([2, 1]);
    await handle.retry();
    await cluster.advance(0);
    expect([context().attempt, context().progress]).toEqual([1, 2]);
  });

  it.each([
    ['a crash', (member) => member.kill(), 1],
    ['a stop', (member) => void member.worker.stop({ grace: 0 }), 2],
  ])('gives it to the worker that goes on after %s', async (_, end, expected) => {
    const { cluster, member, context } = await begin();
    context().report(1);
    await cluster.advance(1);
    context().report(2);
    end(member);
    await cluster.advance(0);
    await cluster.worker([Export], { settings: null });
    await cluster.advance(2000);
    expect([cluster.started.length, context().progress]).toEqual([2, expected]);
  });

  it('fails an attempt that falls silent, whose later reports do not count', async () => {
    const { cluster, handle, context } = await begin(calling('Export', exporting, { retry, silenceTimeout: '10s' }));
    const first = context();
    for (const page of [1, 2, 3]) {
      await cluster.advance(9000);
      first.report(page);
    }
    await cluster.advance(9999);
    expect(first.signal.aborted).toBe(false);
    await cluster.advance(1);
    first.report(4);
    await cluster.advance(1001);
    expect([first.signal.reason.name, context().attempt, context().progress]).toEqual(['TimeoutError', 2, 3]);
    await cluster.advance(10_000);
    await expect(handle.result()).rejects.toThrow('job reported no progress within its silenceTimeout of 10s');
  });

  it('lets the function report in vain for a version that declares no progress', async () => {
    const cluster = new Queued(database);
    const Old = calling('Old', { ...exporting, progress: undefined });
    const job = (_, { progress, report }) => [progress, report(1), 'done'].join('');
    const { client } = await cluster.worker([Old, Export], { settings: null, functions: { job } });
    expect(await (await client(Old).start({})).result()).toBe('done');
  });

  it('keeps none once the call has completed, and shares none with the next run', async () => {
    const Again = workflow(
      'Again',
      function* ($, input) {
        yield* $.step('job').call(exporting, input);
        yield* $.step('Go').wait(Go);
        throw yield* $.continueAsNew(input);
      },
      { activities: [exporting] },
    );
    const { cluster, member, handle, context } = await begin(Again);
    context().report(1);
    await cluster.advance(0);
    const { key, runId } = await member.store.find(handle.id);
    const stored = async () => (await member.store.calls([[key, 0, JSON.stringify(`${runId} job`)]]))[0].report;
    expect(await stored()).toBe('1');
    await cluster.finish('a');
    expect(await stored()).toBe(null);
    await handle.raise('Go', 1);
    await cluster.advance(0);
    expect([cluster.started.length, context().progress]).toEqual([2, undefined]);
  });
}
