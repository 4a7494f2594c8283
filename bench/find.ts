/**
 * The time of each filter's first page, at 1,000 instances and at many. It fails if that is more than doubled.
 *
 *   npm run bench:find -- [--engines sqlite,postgres] [--instances 1000000]
 */
import { strictEqual } from 'node:assert';
import { Command } from 'commander';
import { fewInstances, filled, kinds } from './support/find-database.js';
import { median, millisOf } from './support/measure.js';
import { parseCount, someOf } from './support/options.js';

const stores = ['sqlite', 'postgres'] as const;
const { engines, instances } = new Command()
  .option('--engines <names>', 'with commas between', someOf(stores), [...stores])
  .option('--instances <count>', 'a multiple of 1000', parseCount, 1_000_000)
  .parse()
  .opts<{ engines: (typeof stores)[number][]; instances: number }>();

const limit = 100;
/** Ten instances have the rare values, at either size. A quarter or more have the common ones. */
const rare = 10;

const filters: Record<string, readonly [filter: object, found: number]> = {
  'where, a rare value': [{ where: { customer: 'rare' } }, rare],
  'where, a common value': [{ where: { customer: 'common' } }, limit],
  'where, a rare range': [{ where: { total: { gte: 1000 } } }, rare],
  'where, a common range': [{ where: { total: { gte: 250, lt: 750 } } }, limit],
  'where, the newer half': [{ where: { placed: { gte: new Date(500_000) } } }, limit],
  'where, common and rare': [{ where: { customer: 'common', total: { gte: 1000 } } }, 0],
  'stage, rare': [{ stage: 'Rare' }, rare],
  'stage, common': [{ stage: 'Shipped' }, limit],
  'version, rare': [{ version: 3 }, rare],
  'version, common and old': [{ version: 1 }, limit],
  'error, rare': [{ error: 'Rare' }, rare],
  'error, common': [{ error: 'Declined' }, limit],
  'step, rare': [{ step: 'rare' }, rare],
  'step, common': [{ step: 'charge' }, limit],
  'status and step': [{ status: ['Failed'], step: 'charge' }, limit],
};

/** No index is in order of both a value and the time of creation, so these grow with what they pass over. */
const knownToGrow: typeof filters = {
  'where, the older half': [{ where: { placed: { lt: new Date(500_000) } } }, limit],
};

const contracts = [[{ name: 'Order', search: { kinds } }]];
let isWithinBound = true;

for (const store of engines) {
  const few = await filled(store, fewInstances);
  const many = await filled(store, instances).catch((error) => few.close().then(() => Promise.reject(error)));
  try {
    console.log(`\n${store.padEnd(26)} ${`${fewInstances}`.padStart(10)} ${`${instances}`.padStart(10)}  ratio`);
    for (const [name, [filter, found]] of Object.entries({ ...filters, ...knownToGrow })) {
      const times: [number[], number[]] = [[], []];
      // In turns, so that whatever else the machine does falls on both.
      for (let round = 0; round < (name in filters ? 60 : 16); round++) {
        for (const [index, { engine }] of [few, many].entries()) {
          const millis = await millisOf(async () => {
            const page = await engine.list({ ...filter, workflow: 'Order', contracts } as never, { limit });
            strictEqual(page.instances.length, found, name);
          });
          if (round >= 10) times[index]?.push(millis);
        }
      }
      const [small, large] = times.map(median) as [number, number];
      const isOver = large > 2 * small;
      if (name in filters) isWithinBound &&= !isOver;
      const verdict = !isOver ? '' : name in filters ? '  TOO SLOW' : '  (known to grow)';
      const columns = [small, large].map((millis) => `${millis.toFixed(2)} ms`.padStart(10));
      console.log(`${name.padEnd(26)} ${columns.join(' ')}  ${(large / small).toFixed(2)}${verdict}`);
    }
  } finally {
    await Promise.all([few.close(), many.close()]);
  }
}
process.exitCode = isWithinBound ? 0 : 1;
