import { expect, it } from 'vitest';
import { compilePool, describeFailure, load } from './load.js';

const pool = await compilePool(0);
const simulate = await load(pool);

it('keeps every promise under 300 seeds', async () => {
  for (let seed = 0; seed < 300; seed++) {
    const { violation } = await simulate(seed);
    if (violation) expect.fail(describeFailure(seed, violation));
  }
});
