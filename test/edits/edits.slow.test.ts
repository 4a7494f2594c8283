import { expect, it } from 'vitest';
import { faults } from './faults.js';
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

it('holds for 10 more seeds, with runs parked in every status', { timeout: patience }, async () => {
  const parked = ['Pending', 'Running', 'Held', 'Suspended', 'Failed'].map((status) => `parked: ${status}`);
  expect([...(await tallyOf(3, 10)).keys()]).toEqual(
    expect.arrayContaining([...parked, 'route: frozen file replaced', 'trial: accepted edit, number 3 of its line']),
  );
});

it('builds the same programs and edits with the type checker as without', { timeout: patience }, async () => {
  expect(await tallyOf(0, 3, { typecheck: true })).toEqual(await tallyOf(0, 3));
});

/** Where the search starts. Each is found at once, until the generator or the edits change. */
const likelySeeds = {
  'unreleased-edit': 2,
  'edit-child-output': 216,
  'edit-finally-log': 32,
  'edit-log-guard': 4,
  'edit-optional-field': 13,
  'edit-state-initial': 22,
  'edit-state-uuid': 4,
  'edit-swap-calls': 17,
  'edit-timeout-message': 6,
  'edit-with-fixed': 39,
  'jump-cancels-late': 32,
  'cancel-starts-next-run': 9,
  'saga-not-undone': 23,
  'as-lost': 53,
  'caught-error-escapes': 94,
};

it.each(Object.keys(faults))('finds the planted fault %s', { timeout: patience }, async (name) => {
  const runWithFault = await loadProperty(faults[name]);
  const first = likelySeeds[name];
  let seed = first;
  while (seed < first + 200 && !(await runWithFault(seed)).violation) seed++;
  expect(seed).toBeLessThan(first + 200);
  // The same seed must pass without the fault.
  await tallyOf(seed, 1);
});
