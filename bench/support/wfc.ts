import type { Engine } from '../../runtime/client/engine.js';
import type { Contender } from './measure.js';
import { serve } from './project.js';

export async function wfcOn(engine: Engine): Promise<Contender> {
  const { client, close } = await serve(engine);
  return {
    row: async (from, steps) => (await client.Row.start({ from, steps })).result(),
    async signal(from, added) {
      const run = await client.Signal.start(from);
      await run.raise('Go', added);
      return run.result();
    },
    fan: async (count) => (await client.Fan.start(count)).result(),
    close,
  };
}
