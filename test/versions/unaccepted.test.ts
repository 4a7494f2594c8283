// Under an edit that no build accepted, an instance goes on only if replay gives it the same past.
import { describe, expect, test } from 'vitest';
import { recoveredFile } from '../../compiler/compat/lineage.js';
import { build } from '../support/build.js';
import { Running } from './running.js';
import { compare, edit, release } from './support.js';

const order = `
workflow: W
input: { address: string }
output: string
events: { Moved: string, Go: }
activities: { work: { input: unknown } }
state:
  address: { type: string, initial: "\${ input.address }" }
  moves: { type: integer, initial: 0 }
handlers:
  Moved:
    - set: { state.moves: "\${ state.moves + 1 }" }
    - { if: event.length > 2, set: { state.address: "\${ event }" } }
steps:
  - { call: work, with: { to: seller, cents: 5 } }
  - { run: Child, with: 1, instanceId: first, detach: true }
  - { send: Note, workflow: Child, to: first, with: hello }
  - { call: work, with: "\${ JSON.parse('{') }", catch: [] }
  - sleep: 1s
  - wait: Go
  - { call: work, with: "\${ state.address }" }
  - return: shipped
---
workflow: Child
input: integer
events: { Note: string }
steps: [wait: Note]
`;
const ended = { status: 'Completed', calls: [{ to: 'seller', cents: 5 }, 'Oslo'] };

async function parked(files = { 'w.yaml': order }) {
  const running = await (await new Running().deploy(files)).start({ address: 'Rome' });
  await running.raise('Moved', 'Bern');
  return running.raise('Moved', 'Oslo');
}

describe('it stalls, having run nothing, and goes on once its own code is back', () => {
  test.each<[RegExp, ...string[]]>([
    [/"work" with another input .*`with.to` differs/, 'to: seller', 'to: courier'],
    [/"Child" .*`with` differs/, 'with: 1', 'with: 2'],
    [/"Child" .*`instanceId` differs/, 'instanceId: first', 'instanceId: second'],
    [/"Note" .*`with` differs/, 'hello', 'bye'],
    [/"Note" .*`to` differs/, 'to: first', 'to: second'],
    [/has ExpressionFailed at "work#2", which the code does not raise/, "parse('{')", "parse('1')"],
    [/gives state.address another value .*EventRaised Moved/, 'length > 2', 'length > 9'],
    // It ends with the same state, by another way.
    [/gives state.address another value/, 'event.length > 2', `"event !== 'Bern'"`],
    [/gives state.moves another value .*WorkflowStarted/, 'initial: 0', 'initial: 1'],
    [
      /lacks a field that state had/,
      '  moves: { type: integer, initial: 0 }\n',
      '',
      '    - set: { state.moves: "${ state.moves + 1 }" }\n',
      '',
    ],
    [/has TimerStarted at "sleep" where the code has WaitStarted/, '  - sleep: 1s\n', ''],
  ])('%s', async (difference, ...replacements) => {
    const running = await parked();
    const history = await running.host.recordedHistory('one');
    await (await running.deploy({ 'w.yaml': edit(order, ...replacements) })).raise('Go');
    const { status, error, calls } = await running.ending();
    expect([status, calls.length]).toEqual(['Stalled', 1]);
    expect(error).toMatch(difference);
    expect(error).toContain('`wfc recover`');
    expect(await running.host.recordedHistory('one')).toEqual(history);

    await running.deploy({ 'w.yaml': order });
    expect(await running.ending()).toMatchObject(ended);
  });
});

describe('what it has settled and not yet carried out', () => {
  const settling = (last: string) => `
workflow: W
output: string
events: { Go: }
errors: { Declined: , Lost: }
activities: { work: { input: string } }
steps:
  - { call: work, with: charge, compensate: [{ call: work, with: refund }] }
  - ${last}
finally: [wait: Go]
`;
  test.each([
    [/does not arm an undo/, 'return: approved', ', compensate: [{ call: work, with: refund }]', ''],
    [/does not come to the `return`/, 'return: approved', 'approved', 'refused'],
    [/does not raise an error/, '{ fail: no, error: Declined }', 'error: Declined', 'error: Lost'],
  ])('%s', async (difference, last, from, to) => {
    const running = await (await new Running().deploy({ 'w.yaml': settling(last) })).start();
    await (await running.deploy({ 'w.yaml': edit(settling(last), from, to) })).raise('Go');
    expect(await running.ending()).toMatchObject({ status: 'Stalled', error: expect.stringMatching(difference) });
  });
});

describe('it goes on', () => {
  test.each<[string, ...string[]]>([
    ['a later step', 'return: shipped', 'return: sent'],
    ['a log and a variable before', '  - sleep: 1s\n', '  - log: x\n  - let: { n: 1 }\n  - sleep: 1s\n'],
    ['a sleep that is over', 'sleep: 1s', 'sleep: 1d'],
    ['the order of the fields of an input', 'to: seller, cents: 5', 'cents: 5, to: seller'],
    ['a condition that came to the same', 'length > 2', 'length > 3'],
    [
      'a new state field',
      'state:\n',
      'state:\n  n: { type: integer, initial: 0 }\n',
      '  - sleep',
      '  - set: { state.n: 1 }\n  - sleep',
    ],
  ])('after an edit to %s', async (_, ...replacements) => {
    const after = { 'w.yaml': edit(order, ...replacements) };
    const running = await (await (await parked()).deploy(after)).raise('Go');
    expect(await running.ending()).toMatchObject(ended);
    const [{ fingerprint }] = (await build(after)).program.workflows;
    const moves = (await running.host.recordedHistory('one')).filter(({ type }) => type === 'DefinitionChanged');
    expect(moves).toMatchObject([{ fingerprint }]);
  });
});

describe('a frozen file that is edited by hand', () => {
  const path = 'released/W.v1.yaml';
  const frozen = release({ 'w.yaml': order });
  const mended = edit(order, 'cents: 5', 'cents: 6');
  const accepted = { ...frozen, ...compare({ ...frozen, 'w.yaml': mended }).refrozen };
  const second = `version: 2${mended}`;

  test.each([
    ['takes on the instances of its accepted edits', accepted[path], 'Completed'],
    ['does so with another sleep too', edit(accepted[path], 'sleep: 1s', 'sleep: 2s'), 'Completed'],
    [
      'and with a patched step',
      edit(accepted[path], '  - sleep: 1s', "  - { if: patched('p'), sleep: 1s }\n  - sleep: 1s"),
      'Completed',
    ],
    ['vouches for none once a step has changed', edit(accepted[path], 'cents: 6', 'cents: 7'), 'Stalled'],
    ['is held to the past of its own', edit(frozen[path], 'length > 2', 'length > 9'), 'Stalled'],
  ])('%s', async (_, text, status) => {
    const running = await (await (await parked()).deploy({ 'w.yaml': second, [path]: text })).raise('Go');
    expect(await running.ending()).toMatchObject({ status });
  });
});

test('retry() takes an unreleased mend of the expression that failed', async () => {
  const failing = edit(order, '"${ state.address }"', '"${ JSON.parse(state.address) }"');
  const running = await (await parked({ 'w.yaml': failing })).raise('Go');
  expect(await running.ending()).toMatchObject({ status: 'Failed' });
  await (await running.deploy({ 'w.yaml': order })).handle.retry();
  expect(await (await running.pass(0)).ending()).toMatchObject(ended);
});

test('retry() repeats a call of the failed turn with the input that its key had', async () => {
  const each = (value: string) =>
    'workflow: W\nactivities: { work: { input: unknown } }\nsteps:\n' +
    `  - { forEach: text, in: ['"slow"', x], concurrency: all, do: [{ call: work, with: "\${ ${value} }" }] }\n`;
  const running = await (await new Running().deploy({ 'w.yaml': each('JSON.parse(text)') })).start();
  await (await running.deploy({ 'w.yaml': each('text') })).handle.retry();
  const { calls, keys } = await (await running.pass(0)).ending();
  expect([calls, keys[1]]).toEqual([['slow', 'slow', 'x'], keys[0]]);
});

test('an accepted edit reaches an instance though a recovered copy of its own definition is there too', async () => {
  const frozen = release({ 'w.yaml': order });
  const copy = { 'released/W.v1.copy.yaml': recoveredFile(frozen['released/W.v1.yaml']) };
  const edited = edit(order, '"${ state.address }"', 'depot');
  const running = await (await (await parked()).deploy({ ...frozen, ...copy, 'w.yaml': edited })).raise('Go');
  expect((await running.ending()).calls.at(-1)).toBe('depot');
});

test('a definition has the fingerprint that it had in every release', async () => {
  const [{ fingerprint }] = (await build({ 'w.yaml': order })).program.workflows;
  expect(fingerprint.slice(0, 10)).toBe('78fb8b2972');
});
