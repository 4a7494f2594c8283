import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { Contender } from '../support/measure.js';

const taskQueue = 'bench';

/** Workflows written for Temporal's own SDK, with no wfc in them. */
export async function temporalOn(address: string): Promise<Contender> {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    taskQueue,
    workflowsPath: fileURLToPath(new URL('temporal-workflows.ts', import.meta.url)),
    activities: { increment: async (input: number) => input + 1 },
  });
  const running = worker.run();
  const { workflow } = new Client({ connection: await Connection.connect({ address }) });
  const start = (name: string, ...args: number[]) =>
    workflow.start(name, { taskQueue, workflowId: randomUUID(), args });
  return {
    row: async (from, steps) => (await start('row', from, steps)).result(),
    async signal(from, added) {
      const run = await start('signal', from);
      await run.signal('Go', added);
      return run.result();
    },
    fan: async (count) => (await start('fan', count)).result(),
    close() {
      worker.shutdown();
      return running;
    },
  };
}
