import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { bugs } from './bugs.js';
import { compilePool, describeFailure, loadRuntime } from './load.js';
import type { Violation } from './world.js';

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
  'late commit',
  'lost claims',
  'frozen',
  'event loop blocked',
  'worker stopped',
  'clock set back',
  'clock set forward',
  'slow activity',
  'hung activity',
  'activity repeated',
  'repeated client call',
  'stall',
  'clock put right',
  'crash: by a turn',
  'bad turn cut off',
  'slow turn cut off',
];

/** The ways through the host that only some races or sizes take. */
const paths = [
  'conflict',
  'merged',
  'trusted row',
  'task claimed beside another worker',
  'trial',
  'culprit stalled',
  'Paused',
  'long replay',
  'replay without its values',
  'blob stored',
  'ClockSetBack',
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
  it(`keeps every promise under ${count} seeds, through its faults`, async () => {
    const seen = new Set();
    for (let seed = first; seed < first + count; seed++) {
      const { violation, counts } = await simulate(seed, { sqlite });
      if (violation) expect.fail(describeFailure(seed, violation, { sqlite }));
      for (const what of counts.keys()) seen.add(what);
    }
    const common = sqlite
      ? [...faults.slice(0, 2), 'lost answer', 'lost lease', ...paths.slice(0, 3), 'blob stored']
      : [...faults, ...paths];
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
  const expected = { rule: bug.breaks, message: expect.stringContaining(bug.claim ?? '') };
  const isExpected = (found) => found?.rule === bug.breaks && found.message.includes(bug.claim ?? '');
  let violation: Violation | undefined;
  // A bug may break other rules too, and which seed comes first is chance.
  for (let seed = 0; seed < 5000 && !isExpected(violation); seed++) ({ violation } = await simulateWithBug(seed));
  expect(violation).toEqual(expected);
});
