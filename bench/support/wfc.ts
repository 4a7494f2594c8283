import type { Engine } from 'wfc';
import type { Contender } from './measure.js';
import { loadGenerated, serve } from './project.js';

export interface WfcContender extends Contender {
  /** Raises `count` events one after another, each of which adds `amount` to the state. */
  tally(amount: number, count: number): Promise<number>;
}

export type StoreName = 'sqlite' | 'postgres';

export async function openEngine(store: StoreName, place: string): Promise<Engine> {
  return store === 'sqlite'
    ? (await import('wfc/sqlite')).sqlite(place)
    : (await import('wfc/postgres')).postgres(place);
}

/** With a worker in this process. */
export async function wfcOn(engine: Engine, project?: string): Promise<WfcContender> {
  return contenderOf(await serve(engine, { project }));
}

/** With none. */
export async function clientOn(engine: Engine): Promise<WfcContender> {
  return contenderOf({ client: (await loadGenerated('client')).createClient(engine), close: () => engine.close() });
}

function contenderOf({ client, close }: Awaited<ReturnType<typeof serve>>): WfcContender {
  return {
    row: async (from, steps) => (await client.Row.start({ from, steps })).result(),
    async signal(from, added) {
      const run = await client.Signal.start(from);
      await run.raise('Go', added);
      return run.result();
    },
    fan: async (count) => (await client.Fan.start(count)).result(),
    async tally(amount, count) {
      const run = await client.Tally.start(count);
      for (let raised = 0; raised < count; raised++) await run.raise('Add', amount);
      return run.result();
    },
    close,
  };
}
