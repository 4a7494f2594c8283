import { expect, it } from 'vitest';
import { describeFailure, loadProperty } from './load.js';
import { Tally } from './tally.js';

const runSeed = await loadProperty();
const patience = 600_000;

async function tallyOf(first, count, options = {}) {
  const seen = new Tally();
  for (let seed = first; seed < first + count; seed++) {
    const { violation, tally } = await runSeed(seed, options);
    if (violation) expect.fail(describeFailure(seed, violation));
    seen.addAll(tally);
  }
  return seen;
}

it('holds for 30 more seeds, with runs parked in every status', { timeout: patience }, async () => {
  const parked = ['Pending', 'Running', 'Suspended', 'Failed'].map((status) => `parked: ${status}`);
  expect([...(await tallyOf(3, 30)).keys()]).toEqual(
    expect.arrayContaining([...parked, 'route: frozen file replaced', 'trial: accepted edit, number 3 of its line']),
  );
});

it('builds the same programs and edits with the type checker as without', { timeout: patience }, async () => {
  expect(await tallyOf(0, 3, { typecheck: true })).toEqual(await tallyOf(0, 3));
});
