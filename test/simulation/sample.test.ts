import { expect, it } from 'vitest';
import { compilePool, describeFailure, loadRuntime } from './load.js';

const simulate = (await loadRuntime())(await compilePool(0));

// The seeds below 600 are those of simulation.slow.test.ts.
it.each([
  { store: 'memory', sqlite: false, first: 600, count: 100 },
  { store: 'SQLite', sqlite: true, first: 700, count: 20 },
])('the simulation on $store keeps every promise under $count more seeds', async ({ sqlite, first, count }) => {
  const seen = new Set();
  for (let seed = first; seed < first + count; seed++) {
    const { violation, counts } = await simulate(seed, { sqlite });
    if (violation) expect.fail(describeFailure(seed, violation, { sqlite }));
    for (const what of counts.keys()) seen.add(what);
  }
  expect([...seen]).toEqual(
    expect.arrayContaining(['crash: before a commit', 'crash: after a commit', 'lost lease', 'merged']),
  );
});
