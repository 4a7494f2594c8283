import { expect, it, onTestFinished } from 'vitest';
import { StoreError } from 'wfc';
import { type Backend, connect } from './backend.js';
import { buildScenarios } from './project.js';

export function describeOutage(start: () => Promise<Backend>) {
  it('throws a StoreError from each call once its server has gone', async () => {
    const backend = await start();
    const { engine, client, createWorker } = connect(backend, await buildScenarios());
    onTestFinished(() => engine.close());
    const gate = await client.Gate.start('in');
    await backend.stop();

    const calls = [
      client.Gate.start('in'),
      gate.raise('Knock'),
      gate.describe(),
      gate.result(),
      gate.cancel(),
      createWorker().start(),
      createWorker({ schedules: false }).start(),
    ];
    for (const error of await Promise.all(calls.map((call) => call.catch((thrown) => thrown)))) {
      expect(error).toBeInstanceOf(StoreError);
      expect(error.message).toContain('cannot be reached');
    }
  });
}
