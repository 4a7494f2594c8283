// A worker for spread.ts. It sends how many activities it has run: once it has started, and once it is told to stop.
import { once } from 'node:events';
import { serve } from './project.js';
import { openEngine, type StoreName } from './wfc.js';

const [store, place = ''] = process.argv.slice(2);
let count = 0;

function cpuMillis(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

const { close } = await serve(await openEngine(store as StoreName, place), {
  async increment(input) {
    count++;
    // By the wall clock, two workers would seem twice as fast even on one core.
    for (const end = cpuMillis() + 50; cpuMillis() < end; );
    return input + 1;
  },
});
process.once('disconnect', () => process.exit());
process.send?.(count);
await once(process, 'message');
await close();
process.send?.(count);
