import { expect, test } from 'vitest';
import { fingerprintOf } from '../../compiler/compat/fingerprint.js';
import { freezeUnreleased } from '../../compiler/compat/index.js';
import { recoveredFile } from '../../compiler/compat/lineage.js';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { compile } from '../../compiler/compile.js';
import { replayPartOf } from '../../runtime/data/fingerprint.js';
import { build } from '../support/build.js';
import { compare, edit, parse, release, sourcesOf } from './support.js';
import { accepts, refuses } from './verdicts.js';

const base = `workflow: W
input: { id: string, error: string }
queue: { name: runs, key: "\${ input.id }" }
types: { Page: integer, Tag: string }
errors: { Busy: }
queues:
  runs: { perKey: { concurrency: 1 } }
  bank: { rate: 20/s }
activities:
  pay: { input: string, queue: bank }
  copy: { progress: string, silenceTimeout: 1m }
steps:
  - { call: pay, with: a, timeout: 1h, retry: { attempts: 3 } }
  - { call: copy, silenceTimeout: 2m }
  - do: [call: copy]
    retry: [{ attempts: 5, only: [Busy], delay: 1s }, { attempts: 2 }]
`;

function fingerprint(text: string) {
  const { current } = parse({ 'w.yaml': text });
  return fingerprintOf({ workflow: current.workflows[0], declarations: declarationsOf(current) });
}

const outsideHistory: [string, ...string[]][] = [
  ["an activity's queue removed", ', queue: bank', ''],
  ["an activity's queue changed", 'queue: bank', 'queue: { name: runs, key: "${ input as Tag }", priority: 2 }'],
  ["an activity's queue added", 'copy: {', 'copy: { queue: bank,'],
  ["a workflow's queue removed", 'queue: { name: runs, key: "${ input.id }" }\n', ''],
  ["a workflow's key changed", 'input.id }', 'input.error }'],
  ['progress of a named type', 'progress: string', 'progress: Page'],
  ['progress added', 'pay: {', 'pay: { progress: Page,'],
  ['transactional added', 'pay: {', 'pay: { transactional: true,'],
  ['a silenceTimeout changed', '1m', '5m'],
  ['a silenceTimeout removed from a call', ', silenceTimeout: 2m', ''],
  ['the delay of a listed policy', 'delay: 1s', 'delay: 9s'],
];

const lists: [string, ...string[]][] = [
  ['a policy made a list', '{ attempts: 3 }', '[{ attempts: 1, only: [Busy] }, { attempts: 3 }]'],
  ['a list made a policy', '[{ attempts: 5, only: [Busy], delay: 1s }, { attempts: 2 }]', '{ attempts: 2 }'],
  ['a list reordered', ', { attempts: 2 }]', ']', 'retry: [', 'retry: [{ attempts: 2 }, '],
  ['a policy added', '{ attempts: 2 }]', '{ attempts: 2 }, { attempts: 4, only: [Timeout] }]'],
  ['the attempts of a later policy', 'attempts: 2', 'attempts: 4'],
];

accepts(base, [...outsideHistory, ...lists]);
refuses(base, [
  ['"retry" of step "do" was removed', '    retry: [{ attempts: 5, only: [Busy], delay: 1s }, { attempts: 2 }]\n', ''],
]);
refuses(edit(base, 'attempts: 2', `attempts: "\${ patched('p') ? 3 : 2 }"`), [
  ['"retry.2.attempts" of step "do" changed', 'retry: [', 'retry: [{ attempts: 4, only: [Timeout] }, '],
]);

test.each(outsideHistory)('%s is frozen, and moves only the second part of the fingerprint', (_, ...replacements) => {
  const after = edit(base, ...replacements);
  expect(replayPartOf(fingerprint(after))).toBe(replayPartOf(fingerprint(base)));
  expect(fingerprint(after)).not.toBe(fingerprint(base));

  const { refrozen } = compare({ ...release({ 'w.yaml': base }), 'w.yaml': after });
  expect(refrozen).toEqual(release({ 'w.yaml': after }));
  expect(fingerprint(refrozen['released/W.v1.yaml'])).toBe(fingerprint(after));
});

test.each(lists)('%s needs an engine with its own history', (_, ...replacements) => {
  const { refrozen } = compare({ ...release({ 'w.yaml': base }), 'w.yaml': edit(base, ...replacements) });
  expect(refrozen['released/W.v1.yaml']).toMatch(/needsHistory:\s+- the retry policy of step "\w+" changed/);
});

test.each([
  ['the settings of a queue', 'rate: 20/s', 'concurrency: 3, rate: 1/h'],
  ['transactional: false', 'pay: {', 'pay: { transactional: false,'],
  ['a new queue', 'queues:', 'queues:\n  gpu:'],
  ['a list of one policy', '{ attempts: 3 }', '[{ attempts: 3 }]'],
])('%s changes no frozen file', (_, ...replacements) => {
  const after = edit(base, ...replacements);
  expect(fingerprint(after)).toBe(fingerprint(base));
  expect(compare({ ...release({ 'w.yaml': base }), 'w.yaml': after })).toEqual({ diagnostics: [], refrozen: {} });
});

test("a parent's frozen file does not hold the queue of its child", () => {
  const files = { 'w.yaml': base, 'p.yaml': 'workflow: P\nsteps: [{ run: W, with: { id: a, error: b } }]' };
  expect(freezeUnreleased(parse(files)).find(({ workflow }) => workflow === 'P').text).not.toContain('queue');
});

test('a frozen file may name a queue that is gone, or that has gained perKey', async () => {
  const frozen = release({ 'w.yaml': base });
  const recovered = { 'released/W.v1.abc.yaml': recoveredFile(edit(frozen['released/W.v1.yaml'], '1h', '2h')) };
  const current =
    'workflow: W\nversion: 2\ninput: unknown\nqueues: { bank: { perKey: { rate: 5/10s } } }\nsteps: [log: a]';
  const files = { ...frozen, ...recovered, 'w.yaml': current };
  expect((await compile(sourcesOf(files))).diagnostics).toEqual([]);

  const { program } = await build(files);
  expect(program.queues).toEqual([{ name: 'bank', perKey: { rate: { count: 5, per: 10_000 } } }]);
  expect(program.workflows).toHaveLength(3);
  for (const { signature, activities } of program.workflows.slice(1)) {
    expect(signature.queue).toEqual({ name: 'runs', key: expect.any(Function), isFrozen: true });
    expect(signature.queue.key({ id: 'c1' })).toBe('c1');
    expect(activities[0].queue).toEqual({ name: 'bank', isFrozen: true });
  }
});

test('a frozen version is not bounded once the current key of its activity could hang', async () => {
  const slow = edit(
    base,
    'W\n',
    'W\nversion: 2\n',
    'queue: bank',
    'queue: { name: bank, key: "${ input.replace(/a+/, \'\') }" }',
  );
  const [before, after] = [await build(base), await build({ ...release({ 'w.yaml': base }), 'w.yaml': slow })];
  expect(before.program.workflows.map(({ isBounded }) => isBounded)).toEqual([true]);
  expect(after.program.workflows.map(({ isBounded }) => isBounded)).toEqual([undefined, undefined]);
});
