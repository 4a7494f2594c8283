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
  'silent activity',
  'queue paused',
  'queue removed',
  'worker for some queues',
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
  'slot borrowed',
  'rate reached',
  'call withdrawn',
  'progress handed on after a crash',
  'request taken again',
  'request made again',
  'request answered again',
  'event passed on',
];

it('writes workflows with every key that a step or a workflow may have', () => {
  const { definitions } = JSON.parse(readFileSync('schemas/workflow.schema.json', 'utf8'));
  const used = new Set();
  for (const text of Object.values(pool.definitions)) parse(text, (key, value) => used.add(key) && value);
  const jumps = ['break', 'continue'].filter((jump) => JSON.stringify(pool.definitions).includes(`- ${jump}\\n`));
  const keys = ['step', 'document', 'retry'].flatMap((name) => Object.keys(definitions[name].properties));
  expect(keys.filter((key) => !used.has(key) && !jumps.includes(key))).toEqual([]);
});

const rescues = [
  ...['retry', 'from', 'supply', 'giveUp'].map((call) => `rescue: ${call} of Held`),
  ...['retry', 'from', 'supply', 'restart'].map((call) => `rescue: ${call} of Failed`),
  'work done again',
  'standing work checked',
  'supplied result checked',
  'refused rescue checked',
  'accepted rescue checked',
];

describe.each([
  { store: 'memory', sqlite: false, first: 0, count: 420 },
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
      : [...faults, ...paths, ...rescues];
    const ofQueues = ['slot granted after a wait', 'order checked', 'stored progress checked'];
    const ofRecords = [
      'request Replied',
      'request TimedOut, not taken',
      'AskAnswered',
      'kept event drawn',
      'event expired',
    ];
    expect([...seen]).toEqual(
      expect.arrayContaining([
        ...common,
        ...ofQueues,
        ...ofRecords,
        'undo checked',
        'set aside',
        'WorkflowContinued',
        'Retried',
        'StepHeld',
      ]),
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

/** Where the search starts, if not at 0. Each is found at once, until the runtime or the simulation changes. */
const likelySeeds = {
  'drop-carried-events': 32,
  'repeat-after-retry': 42,
  'result-without-lease': 661,
  'leave-stalled': 14,
  'take-over-late': 18,
  'leave-abandoned-task': 6,
  'free-slot-early': 78,
  'blame-calls-together': 170,
  'blame-without-trial': 199,
  'pass-concurrency': 15,
  'pass-key-concurrency': 6,
  'free-running-slot': 22,
  'pass-rate': 6,
  'pass-key-rate': 36,
  'start-while-paused': 13,
  'keep-oldest-settings': 20,
  'leak-abandoned-slot': 22,
  'never-lend-slot': 15,
  'lose-progress-in-crash': 53,
  'keep-stale-progress': 22,
  'store-progress-late': 33,
  'drop-progress-on-stop': 51,
  'allow-silence': 54,
  'ignore-signs-of-life': 28,
  'free-value-in-use': 13,
  'keep-unused-value': 82,
  'wait-for-wrong-clock': 13,
  'take-withdrawn-request': 15,
  'leave-step-unanswered': 42,
  'keep-purged-requests': 125,
  'drop-event-of-ended-wait': 21,
  'keep-event-beside-wait': 23,
  'serve-newest-wait': 14,
  'skip-first-undo': 32,
  'reuse-undone-key': 6,
  'keep-undone-work': 7,
  'spare-passed-undo': 234,
  'hide-hold': 48,
  'drop-supplied-output': 26,
  'offer-supply-without-call': 29,
  'forget-unknown-effect': 28,
  'other-random-on-replay': 42,
};

it.each(Object.entries(bugs))('finds the planted bug %s', async (name, bug) => {
  const simulateWithBug = (await loadRuntime(bug))(pool);
  const expected = { rule: bug.breaks, message: expect.stringContaining(bug.claim ?? '') };
  const isExpected = (found) => found?.rule === bug.breaks && found.message.includes(bug.claim ?? '');
  let violation: Violation | undefined;
  // A bug may break other rules too, and which seed comes first is chance.
  for (let seed = likelySeeds[name] ?? 0; seed < 5000 && !isExpected(violation); seed++) {
    ({ violation } = await simulateWithBug(seed));
  }
  expect(violation).toEqual(expected);
});
