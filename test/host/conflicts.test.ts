import { expect, it } from 'vitest';
import { aroundCommits, Cluster, Go, heldActivity, statusOf, work, workflow } from './support.js';

/** `race(changes)` runs before each optimistic commit, as another process might. */
function racing(race) {
  return aroundCommits(async (changes, commit, mode) => {
    if (mode === 'optimistic') await race(changes);
    return commit(changes);
  });
}

const Sink = workflow('Sink', function* ($) {
  for (const _ of $.step('each').each(Array(1000).fill(0))) yield* $.step('Go').wait(Go);
});

it('gets a send through to an instance that another process always writes to first', async () => {
  const cluster = new Cluster();
  const sink = await cluster.open().client(Sink).start(null, { id: 'sink' });
  let races = 0;
  const node = cluster.open({
    wrap: racing(({ writes }) => {
      const isSending = writes.some(({ row, history }) => row.id === 'sender' && history.length > 0);
      return isSending && races++ < 50 && sink.raise('Go', 'from outside');
    }),
  });
  const Sender = workflow('Sender', ($) =>
    $.step('send').send(Sink.signature, Go, { to: 'sink', with: 'from inside' }),
  );
  await node.work([Sink, Sender]);
  const sender = await node.client(Sender).start(null, { id: 'sender' });
  await cluster.advance(1000);
  expect(await statusOf(sender)).toBe('Completed');
  expect(races).toBeLessThan(10);
});

it('lets an event that an activity has raised elsewhere come before the activity’s result', async () => {
  const cluster = new Cluster();
  // This process hears of no other's commits, as when the notice is slow.
  const node = cluster.open({ wrap: (store) => Object.assign(store, { watch: () => () => {} }) });
  const held = heldActivity();
  await node.work([workflow('Caller', ($) => $.step('work').call(work, null))], held);
  const Caller = workflow('Caller', () => {});
  const { id } = await node.client(Caller).start(null);
  await cluster.open().client(Caller).get(id).raise('Go', 1);
  held.calls[0].resolve(null);
  await cluster.idle();
  const types = (await node.host.recordedHistory(id)).map(({ type }) => type);
  expect(types.slice(2)).toEqual(['EventRaised', 'ActivityCompleted', 'WorkflowCompleted']);
});

it('keeps the result of a task that it has claimed from an instance which it last knew as its own', async () => {
  const cluster = new Cluster();
  const [first, second] = [cluster.open(), cluster.open()];
  const Branching = workflow('Branching', ($) =>
    $.step('forEach').forEach(['early', 'here', 'there'], 'all', function* (item) {
      if (item !== 'early') yield* $.step('Go').wait(Go);
      return yield* $.step('work').call(work, item);
    }),
  );
  const held = heldActivity();
  await first.work([Branching], { work: (input) => (input === 'early' ? held.work(input) : input) });
  await first.client(Branching).start(null, { id: 'run' });
  first.freeze();

  const run = second.client(Branching).get('run');
  await second.work([Branching], held, { concurrency: 1 });
  await run.suspend();
  await run.resume();
  for (const _ of ['here', 'there']) await run.raise('Go', null);
  await cluster.advance(1000);
  first.thaw();
  await cluster.advance(1000);
  expect(held.inputs()).toEqual(['early', 'here']);
  for (const { input, resolve } of held.calls) resolve(input);
  await cluster.advance(2000);
  expect(await run.describe()).toMatchObject({ output: ['early', 'here', 'there'] });
});
