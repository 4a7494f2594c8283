import { strictEqual } from 'node:assert';
import { DBOS } from '@dbos-inc/dbos-sdk';
import type { Contender } from '../support/measure.js';

const increment = DBOS.registerStep(async (input: number) => input + 1, { name: 'increment' });

const row = DBOS.registerWorkflow(
  async (from: number, steps: number) => {
    let value = from;
    for (let step = 0; step < steps; step++) value = await increment(value);
    return value;
  },
  { name: 'row' },
);

const signal = DBOS.registerWorkflow(
  async (from: number) => {
    const first = await increment(from);
    return increment(first + ((await DBOS.recv<number>('Go', 600)) ?? Number.NaN));
  },
  { name: 'signal' },
);

const fan = DBOS.registerWorkflow(
  async (count: number) => {
    const results = await Promise.all(Array.from({ length: count }, (_, item) => increment(item)));
    return results.reduce((sum, result) => sum + result, 0);
  },
  { name: 'fan' },
);

const queued = DBOS.registerWorkflow(async (input: number) => input + 1, { name: 'queued' });

async function launch(url: string): Promise<void> {
  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl: url,
    runAdminServer: false,
    enableOTLP: false,
    logLevel: 'error',
  });
  await DBOS.launch();
}

/** What DBOS queues is a workflow. This is the least that one can be, with no step and no parent, and a short poll. */
export async function dbosQueueOn(
  url: string,
): Promise<{ call(input: number): Promise<void>; close(): Promise<void> }> {
  await launch(url);
  await DBOS.registerQueue('slack', { globalConcurrency: 1000, minPollingIntervalMs: 10 });
  return {
    async call(input) {
      const run = await DBOS.startWorkflow(queued, { queueName: 'slack' })(input);
      strictEqual(await run.getResult({ pollingIntervalMs: 100 }), input + 1);
    },
    close: () => DBOS.shutdown(),
  };
}

export async function dbosOn(url: string): Promise<Contender> {
  await launch(url);
  return {
    row: (from, steps) => row(from, steps),
    async signal(from, added) {
      const run = await DBOS.startWorkflow(signal)(from);
      await DBOS.send(run.workflowID, added, 'Go');
      return run.getResult();
    },
    fan: (count) => fan(count),
    close: () => DBOS.shutdown(),
  };
}
