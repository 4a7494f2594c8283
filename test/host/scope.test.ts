import { describe, expect, it } from 'vitest';
import { build } from '../support/build.js';
import { Cluster, heldActivity } from './support.js';

const { program } = await build(`
workflow: Root
events: { Go: }
activities:
  work: { input: string }
steps:
  - { run: Leaf, instanceId: detached, detach: true }
  - { run: Leaf, instanceId: taken, catch: [log: taken] }
  - { send: Pass, workflow: Relay, to: old, with: other }
  - { send: Pass, workflow: Relay, to: new, with: far, orStart: }
  - { run: Leaf, instanceId: child }
  - wait: Go
---
workflow: Leaf
steps:
  - sleep: 5s
  - { call: work, with: "\${ workflow.id }" }
---
workflow: Relay
events: { Pass: string }
steps:
  - { wait: Pass, as: next }
  - { if: next !== '', send: Pass, workflow: Relay, to: "\${ next }", with: "" }
  - { run: Leaf, instanceId: "\${ workflow.id } leaf" }
---
workflow: Parent
steps:
  - { run: Leaf, instanceId: child }
  - { call: work, with: parent }
`);

describe.each(['memory', 'sqlite'])('an engine on %s that is confined to one instance', (database) => {
  function setUp() {
    const cluster = new Cluster(database);
    const caller = cluster.open();
    const client = (name) => caller.client(program.workflows.find(({ signature }) => signature.name === name));
    const called = [];
    async function confined(id, work = (input) => void called.push(input)) {
      const node = cluster.open();
      await node.host.confineTo(id);
      return { ...node, worker: await node.work(program.workflows, { work }) };
    }
    const statuses = async () => {
      const { instances } = await caller.host.list({}, { limit: 100 });
      return Object.fromEntries(instances.map(({ id, status }) => [id, status]));
    };
    return { cluster, client, called, confined, statuses };
  }

  it.each([false, true])('advances only what that starts or sends to (taken up midway: %s)', async (isTakenUp) => {
    const { cluster, client, called, confined, statuses } = setUp();
    for (const id of ['old', 'other', 'far']) await client('Relay').start(null, { id });
    for (const id of ['taken', 'unrelated']) await client('Leaf').start(null, { id });
    const root = await client('Root').start(null, { id: 'root' });
    const { worker } = await confined('root');
    await cluster.advance(1000);
    if (isTakenUp) {
      await Promise.all([worker.stop(), cluster.idle()]);
      await confined('root');
    }
    await cluster.advance(5000);
    await root.raise('Go');
    await cluster.advance(1000);

    expect(called.sort()).toEqual(['child', 'detached', 'far leaf', 'new leaf', 'old leaf']);
    const left = Object.entries(await statuses()).filter(([, status]) => status !== 'Completed');
    expect(Object.fromEntries(left)).toEqual({ other: 'Pending', taken: 'Pending', unrelated: 'Pending' });
  });

  it('leaves the next instance that has its id', async () => {
    const { cluster, client, confined, statuses } = setUp();
    await client('Relay').raiseOrStart('a', 'Pass', '', null);
    await client('Relay').raiseOrStart('a', 'Pass', '', null);
    await confined('a');
    await cluster.advance(6000);
    expect(await statuses()).toEqual({ a: 'Pending' });
  });

  it('takes it over from a worker that died, and leaves its parent and its neighbours', async () => {
    const { cluster, client, called, confined, statuses } = setUp();
    const doomed = cluster.open();
    await doomed.work(program.workflows, heldActivity());
    await client('Parent').start(null, { id: 'parent' });
    await client('Leaf').start(null, { id: 'neighbour' });
    await cluster.advance(6000);
    doomed.kill();
    await confined('child');
    await cluster.advance(3000);
    expect(called).toEqual(['child']);
    expect(await statuses()).toEqual({ parent: 'Running', child: 'Completed', neighbour: 'Running' });

    await cluster.open().work(program.workflows);
    await cluster.advance(1000);
    expect(await statuses()).toEqual({ parent: 'Completed', child: 'Completed', neighbour: 'Completed' });
  });
});
