import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { build } from '../../support/build.js';
import { type Backend, connect } from './backend.js';
import { eventually } from './eventually.js';

const definitions = `
activities: { note: { input: string }, echo: { input: string, attemptTimeout: 20ms } }
---
workflow: TimedOut
steps: [{ call: echo, with: stuck }]
---
workflow: Abandoned
events: { Leave: }
steps:
  - race:
      call: [{ call: note, with: stuck }]
      leave: [wait: Leave]
---
workflow: Quick
steps: [{ call: note, with: quick }]
`;

/** Time enough for a worker that had a free slot to use it. */
const aWhile = 500;

export function describeConcurrency(start: () => Promise<Backend>) {
  it('holds the slot of a function that is timed out or abandoned until it returns', async () => {
    const [backend, project] = await Promise.all([start(), build({ 'stuck.yaml': definitions })]);
    // Temporal tells of an abandoned call with a heartbeat.
    const options = backend.engine[0] === 'temporal' ? { heartbeatTimeout: '5s' } : {};
    const { engine, client, createWorker, signals, inputsOf } = connect(backend, project, options);
    onTestFinished(async () => {
      await engine.close();
      await backend.stop();
    });
    const stuck = [];
    const ignoreSignal = ({ input }) => input === 'stuck' && new Promise((resolve) => stuck.push(resolve));
    await createWorker({ concurrency: 2 }, ignoreSignal).start();

    const timedOut = await client.TimedOut.start();
    await expect(timedOut.result()).rejects.toMatchObject({ error: { cause: { name: 'TimeoutError' } } });
    const left = await client.Abandoned.start(undefined, { id: 'left' });
    await eventually(() => stuck.length).toEqual(2);
    await left.raise('Leave');
    await eventually(() => signals.get('left stuck').aborted).toEqual(true);

    const quick = await client.Quick.start(undefined, { id: 'quick' });
    await eventually(async () => (await quick.describe()).version).toEqual(1);
    await sleep(aWhile);
    expect(inputsOf('quick')).toEqual([]);
    stuck[0]();
    await quick.result();
    expect(inputsOf('quick')).toEqual(['quick']);
  });
}
