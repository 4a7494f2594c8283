import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { bugs } from './bugs.js';
import { compilePool, describeFailure, loadRuntime } from './load.js';

const pool = await compilePool(0);
const simulate = (await loadRuntime())(pool);

const faults = [
  'crash: before a commit',
  'crash: after a commit',
  'crash: by an activity',
  'failed commit',
  'lost answer',
  'bad write',
  'failed read',
  'lost lease',
  'pause',
  'worker stopped',
  'clock set back',
  'clock set forward',
  'slow activity',
  'hung activity',
  'activity repeated',
  'repeated client call',
  'stall',
];

it('writes workflows with every key that a step or a workflow may have', () => {
  const { definitions } = JSON.parse(readFileSync('schemas/workflow.schema.json', 'utf8'));
  const used = new Set();
  for (const text of Object.values(pool.definitions)) parse(text, (key, value) => used.add(key) && value);
  const jumps = ['break', 'continue'].filter((jump) => JSON.stringify(pool.definitions).includes(`- ${jump}\\n`));
  const keys = ['step', 'document', 'retry'].flatMap((name) => Object.keys(definitions[name].properties));
  expect(keys.filter((key) => !used.has(key) && !jumps.includes(key))).toEqual([]);
});

describe.each([
  { store: 'memory', sqlite: false, first: 0, count: 500 },
  { store: 'SQLite', sqlite: true, first: 500, count: 100 },
])('the simulation on $store', ({ sqlite, first, count }) => {
  it(`keeps every promise under ${count} seeds, through every kind of fault`, async () => {
    const seen = new Set();
    for (let seed = first; seed < first + count; seed++) {
      const { violation, counts } = await simulate(seed, { sqlite });
      if (violation) expect.fail(describeFailure(seed, violation, { sqlite }));
      for (const what of counts.keys()) seen.add(what);
    }
    const common = faults.filter(
      (fault) => !sqlite || !['crash: by an activity', 'hung activity', 'stall'].includes(fault),
    );
    expect([...seen]).toEqual(
      expect.arrayContaining([...common, 'undo checked', 'set aside', 'WorkflowContinued', 'Retried']),
    );
  });

  it('gives the same run for the same seed, whatever ran before', async () => {
    const traceOf = async (run, seed) => {
      const lines = [];
      await run(seed, { sqlite, trace: (line) => lines.push(line) });
      return lines;
    };
    const fresh = (await loadRuntime())(pool);
    for (const seed of [3, 2, 1]) expect(await traceOf(fresh, seed)).toEqual(await traceOf(simulate, seed));
    expect(await traceOf(simulate, 1)).not.toEqual(await traceOf(simulate, 2));
  });
});

it.each(Object.entries(bugs))('finds the planted bug %s', async (_, bug) => {
  const simulateWithBug = (await loadRuntime(bug))(pool);
  let broken: string | undefined;
  for (let seed = 0; seed < 5000 && !broken; seed++) broken = (await simulateWithBug(seed)).violation?.rule;
  expect(broken).toBe(bug.breaks);
});
