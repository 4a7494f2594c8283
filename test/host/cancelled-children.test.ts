import { describe, expect, it } from 'vitest';
import { build } from '../support/build.js';
import { Cluster, statusOf } from './support.js';

const { program } = await build(`
workflow: Pay
activities:
  work: { input: string }
steps:
  - { call: work, with: charge, compensate: [{ call: work, with: refund }] }
  - sleep: 1h
  - { call: work, with: ship }
finally: [{ if: "workflow.id === 'tidy'", call: work, with: tidy }]
---
workflow: Timed
input: string
output: string
steps:
  - { run: Pay, instanceId: "\${ input }", timeout: 2s, onTimeout: [return: timed out] }
  - return: paid
`);

describe.each([false, true])('retry() of a parent whose cancelled child failed (forgetful: %s)', (forgetful) => {
  async function setUp(childId, down) {
    const cluster = new Cluster();
    const node = cluster.open({ forgetful });
    const failing = new Set([down]);
    const calls = [];
    await node.work(program.workflows, {
      work(input) {
        calls.push(input);
        if (failing.has(input)) throw new Error('down');
      },
    });
    const [child, parents] = ['Pay', 'Timed'].map((name) =>
      node.client(program.workflows.find(({ signature }) => signature.name === name)),
    );
    const parent = await parents.start(childId);
    await cluster.advance(3000);
    async function retried(handle) {
      await handle.retry();
      await cluster.idle();
      const { output, error } = await handle.describe();
      return output ?? error.name;
    }
    return { failing, calls, parent, child: child.get(childId), retried };
  }

  it('makes the undo that the child owes, and fails again while that does', async () => {
    const { failing, calls, parent, child, retried } = await setUp('pay', 'refund');
    expect(await retried(parent)).toBe('CompensationFailed');
    failing.clear();
    expect(await retried(parent)).toBe('timed out');
    expect([calls, await statusOf(child)]).toEqual([['charge', 'refund', 'refund', 'refund'], 'Cancelled']);
  });

  it('repeats the finally that failed', async () => {
    const { failing, calls, parent, retried } = await setUp('tidy', 'tidy');
    failing.clear();
    expect(await retried(parent)).toBe('timed out');
    expect(calls).toEqual(['charge', 'refund', 'tidy', 'tidy']);
  });

  it('repeats nothing if the child was retried by itself', async () => {
    const { failing, calls, parent, child, retried } = await setUp('pay', 'refund');
    failing.clear();
    expect([await retried(child), await retried(parent)]).toEqual(['Cancelled', 'timed out']);
    expect(calls).toEqual(['charge', 'refund', 'refund']);
  });

  it('does not start a purged child again', async () => {
    const { calls, parent, child, retried } = await setUp('pay', 'refund');
    await child.purge();
    expect([await retried(parent), calls]).toEqual(['timed out', ['charge', 'refund']]);
  });
});
