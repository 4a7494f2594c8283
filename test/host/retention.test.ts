import { describe, expect, it } from 'vitest';
import { build } from '../support/build.js';
import { Cluster } from './support.js';

const { program } = await build(`
workflow: Saga
activities:
  work: { input: string }
steps:
  - { call: work, with: charge, compensate: [{ call: work, with: refund }] }
  - { call: work, with: ship }
---
workflow: Reworded
steps:
  - { call: work, with: charge, compensate: [{ call: work, with: refund }] }
  - { call: work, with: ship }
catch: [fail: The order failed]
---
workflow: Forgiving
steps:
  - { run: Saga, instanceId: child, catch: [log: caught] }
---
workflow: Child
steps:
  - { call: work, with: charge }
  - { call: work, with: ship }
---
workflow: Patient
events: { Go: }
steps:
  - run: Child
    instanceId: child
    catch: [wait: Go, fail: "\${ error }"]
---
workflow: Restless
input: integer
events: { Go: }
steps:
  - { if: input === 0, then: [{ run: Child, instanceId: child, catch: [wait: Go, continueAsNew: 1] }] }
  - wait: Go
`);

describe.each(['memory', 'sqlite'])('retention on %s', (database) => {
  async function setUp(...down: string[]) {
    const cluster = new Cluster(database);
    const node = cluster.open();
    const failing = new Set(down);
    const calls = [];
    const work = (input) => {
      calls.push(input);
      if (failing.has(input)) throw new Error('down');
    };
    await node.work(program.workflows, { work }, { retention: '10s' });
    const client = (name) => node.client(program.workflows.find(({ signature }) => signature.name === name));
    const leftAfter = async (millis) => {
      await cluster.advance(millis);
      return (await node.host.list({}, { limit: 1000 })).instances.map(({ id }) => id).sort();
    };
    return { failing, calls, client, leftAfter };
  }

  it('keeps an instance until its undo has been made', async () => {
    const { client, failing, calls, leftAfter } = await setUp('ship', 'refund');
    const run = await client('Saga').start(null, { id: 'a' });
    await leftAfter(0);
    const before = await run.describe();
    expect(await leftAfter(130_000)).toEqual(['a']);
    expect(await run.describe()).toEqual(before);
    failing.delete('refund');
    await run.retry();
    expect(await leftAfter(11_000)).toEqual([]);
    expect(calls).toEqual(['charge', 'ship', 'refund', 'refund']);
  });

  it('keeps one whose catch raised another error', async () => {
    const { client, leftAfter } = await setUp('ship', 'refund');
    await client('Reworded').start(null, { id: 'a' });
    expect(await leftAfter(20_000)).toEqual(['a']);
  });

  it('keeps a child that owes an undo when its parent goes', async () => {
    const { client, leftAfter } = await setUp('ship', 'refund');
    await client('Forgiving').start(null, { id: 'a' });
    expect(await leftAfter(20_000)).toEqual(['child']);
  });

  it('purges what lies behind more kept instances than one batch holds', async () => {
    const { client, failing, leftAfter } = await setUp('ship', 'refund');
    await Promise.all(Array.from({ length: 450 }, () => client('Saga').start()));
    await leftAfter(1000);
    failing.delete('refund');
    await client('Saga').start();
    expect(await leftAfter(11_000)).toHaveLength(450);
  });

  it.each([false, true])('keeps the child that a live parent may retry (itself retried: %s)', async (isRetried) => {
    const { client, failing, calls, leftAfter } = await setUp('ship');
    const parent = await client('Patient').start(null, { id: 'a' });
    await leftAfter(0);
    failing.clear();
    if (isRetried) await client('Child').get('child').retry();
    expect(await leftAfter(65_000)).toEqual(['a', 'child']);
    await parent.raise('Go');
    expect(await leftAfter(9000)).toEqual(['a', 'child']);
    await parent.retry();
    await parent.result();
    expect(calls).toEqual(['charge', 'ship', 'ship']);
    expect(await leftAfter(11_000)).toEqual([]);
  });

  it('purges a failed child once its parent has continued as new', async () => {
    const { client, leftAfter } = await setUp('ship');
    const parent = await client('Restless').start(0, { id: 'a' });
    expect(await leftAfter(20_000)).toEqual(['a', 'child']);
    await parent.raise('Go');
    expect(await leftAfter(60_000)).toEqual(['a']);
  });
});
