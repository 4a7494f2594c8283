import type { Engine } from '../../runtime/client/engine.js';
import type { Contender } from './measure.js';
import { serve } from './project.js';

export interface WfcContender extends Contender {
  /** Raises `count` events one after another, each of which adds `amount` to the state. */
  tally(amount: number, count: number): Promise<number>;
}

export async function wfcOn(engine: Engine, project?: string): Promise<WfcContender> {
  const { client, close } = await serve(engine, { project });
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
