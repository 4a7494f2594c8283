import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { build } from '../../support/build.js';
import { type Backend, type Connection, connect } from './backend.js';
import { eventually } from './eventually.js';

const chains = `
workflow: Ping
steps: [run: Pong]
---
workflow: Pong
steps: [run: Ping]
---
workflow: Spin
input: integer
steps: [sleep: 0s, continueAsNew: '\${ input + 1 }']
---
workflow: Relay
input: { at: integer, waits: boolean }
steps:
  - { if: input.waits, sleep: 5ms }
  - if: input.at < 4
    run: Relay
    with: { at: '\${ input.at + 1 }', waits: '\${ input.waits }' }
    instanceId: \${ input.waits }-\${ input.at + 1 }
    detach: true
`;

const echoes = `
workflow: Echo
input: integer
events: { Go: }
steps:
  - wait: Go
  - { send: Go, workflow: Echo, to: 'echo-\${ input + 1 }', orStart: '\${ input + 1 }' }
`;

/** Chains of runs with no end meet a limit. */
export function describeRunaway(start: () => Promise<Backend>, { hasOrStart = true } = {}) {
  describe('a runaway', () => {
    let backend: Backend;
    let client: Connection['client'];
    let stop: () => Promise<void>;
    beforeAll(async () => {
      backend = await start();
      const project = await build({ 'chains.yaml': chains, ...(hasOrStart && { 'echoes.yaml': echoes }) });
      const connection = connect(backend, project, { limits: { depth: 3, emptyRuns: 4 } });
      const worker = connection.createWorker();
      await worker.start();
      client = connection.client;
      stop = () => worker.stop().then(() => connection.engine.close());
    });
    afterAll(async () => {
      await stop?.();
      await backend?.stop();
    });

    const failure = (message: string) => ({ status: 'Failed', error: { name: 'LimitExceeded', message } });
    const tooDeep = (name: string, chain: string) =>
      failure(`${name} would be more than 3 instances deep, each ${chain} (limits.depth)`);

    it('recursion fails with the same short error at every level', async () => {
      const ping = await client.Ping.start();
      await expect(ping.result()).rejects.toMatchObject(tooDeep('Ping', 'run by the one before'));
    });

    it('loop of empty runs fails', async () => {
      const spin = await client.Spin.start(1);
      const message = '4 runs in a row came to continueAsNew with no durable step (limits.emptyRuns)';
      await expect(spin.result()).rejects.toMatchObject(failure(message));
      expect((await spin.describe()).input).toBe(4);
    });

    it('chain of detached children fails, unless they wait', async () => {
      for (const waits of [false, true]) await client.Relay.start({ at: 0, waits });
      const failed = tooDeep('Relay', 'started by the one before with no wait');
      await eventually(() => client.Relay.get('false-3').describe()).toMatchObject(failed);
      await eventually(() => client.Relay.get('true-4').describe()).toMatchObject({ status: 'Completed' });
    });

    if (!hasOrStart) return;
    it('chain of sends with orStart fails', async () => {
      await client.Echo.raiseOrStart('echo-0', 'Go', undefined, 0);
      const failed = tooDeep('Echo', 'started by the one before with no wait');
      await eventually(() => client.Echo.get('echo-3').describe()).toMatchObject(failed);
    });
  });
}
