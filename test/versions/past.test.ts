// An accepted edit changes only what has not happened yet.
import { describe, expect, test } from 'vitest';
import { build } from '../support/build.js';
import { minute, Running } from './running.js';
import { compare, edit, release } from './support.js';

const head = `
workflow: W
input: { text: string }
events: { Go: }
activities: { work: { input: unknown } }
`;
const seen = 'state:\n  seen: { type: string, initial: "" }\n';
const noteError = '[set: { state.seen: "${ error.name }: ${ error.message }" }]';
const input = { text: ' a,b' };

/** How the instance ends with the edit, which is made while it waits for Go, and how it ends without. */
async function withAndWithout(before: string, replacements: string[]) {
  const endings = [];
  const frozen = release({ 'w.yaml': before });
  for (const after of [edit(before, ...replacements), before]) {
    const running = await (await new Running().deploy({ ...frozen, 'w.yaml': before })).start(input);
    await running.deploy({ ...frozen, 'w.yaml': after });
    await running.raise('Go');
    endings.push(await (await running.pass(600 * minute)).ending());
  }
  return endings;
}

describe('the instance ends as it does on the old code', () => {
  test.each<[string, string, ...string[]]>([
    [
      'a with mended that had thrown',
      `${seen}steps:\n  - { call: work, with: "\${ JSON.parse(input.text) }", catch: ${noteError} }`,
      ...['"${ JSON.parse(input.text) }"', 'mended'],
    ],
    [
      'a with that would now throw',
      'steps:\n  - { call: work, with: first }',
      ...['with: first', 'with: "${ JSON.parse(input.text) }"'],
    ],
    [
      'a sleep mended that was no duration',
      `${seen}steps:\n  - { sleep: "\${ input.text }", catch: ${noteError} }`,
      ...['"${ input.text }"', '1s'],
    ],
    [
      'a timeout mended that was no duration',
      `${seen}steps:\n  - { call: work, with: a, timeout: "\${ input.text.trim() }", catch: ${noteError} }`,
      ...['"${ input.text.trim() }"', '1s'],
    ],
    [
      'an attemptTimeout removed that was no duration',
      `${seen}steps:\n  - { call: work, with: a, attemptTimeout: "\${ input.text }", catch: ${noteError} }`,
      ...[' attemptTimeout: "${ input.text }",', ''],
    ],
    [
      'a delay mended that was no duration',
      `${seen}steps:\n  - { call: work, with: bad, retry: { attempts: 2, delay: "\${ input.text }" }, catch: ${noteError} }`,
      ...['"${ input.text }"', '1s'],
    ],
    [
      'a timeout that had passed',
      `${seen}steps:\n  - { sleep: 1h, timeout: 100ms, catch: ${noteError} }`,
      ...['100ms', '5m'],
    ],
    ['a fail reworded', `${seen}steps:\n  - { do: [fail: no way], catch: ${noteError} }`, ...['no way', 'never']],
    [
      'a fail reworded that was a lone variable',
      `${seen}steps:\n  - let: { why: "\${ input.text }" }\n  - { do: [fail: "\${ why }"], catch: ${noteError} }`,
      ...['fail: "', 'fail: "Refused: '],
    ],
    [
      'a guard turned into an if that logs',
      `${seen}steps:\n  - { if: input.text !== '', call: work, with: "\${ uuid() }" }`,
      ...['call: work, with: "${ uuid() }"', 'then: [log: x, { call: work, with: "${ uuid() }" }]'],
    ],
    [
      'a guard that had thrown turned into an if',
      `${seen}steps:\n  - { do: [{ if: JSON.parse(input.text) === 1, sleep: 1s }], catch: ${noteError} }`,
      ...['sleep: 1s', 'then: [log: x, sleep: 1s]'],
    ],
    [
      'a wider state, where set had been refused',
      'state:\n  to: { type: email, initial: a@example.com }\nsteps:\n' +
        '  - { do: [set: { state.to: "${ input.text }" }], catch: [{ call: work, with: refused }] }',
      ...['type: email', 'type: string'],
    ],
    [
      'a case for a wider state',
      'state:\n  tier: { type: [a, b], initial: a }\nsteps:\n' +
        '  - { switch: "${ state.tier }", cases: { a: [{ call: work, with: a }], b: [] } }',
      ...['[a, b]', '[a, b, c]', 'b: []', 'b: [], c: [{ call: work, with: c }]'],
    ],
    [
      'a variable renamed that an error had named',
      `${seen}steps:\n  - let: { list: "\${ JSON.parse('1') as string[] }" }\n  - { do: [let: { n: "\${ list.map((x) => x) }" }], catch: ${noteError} }`,
      ...['{ list:', '{ items:', '${ list.', '${ items.'],
    ],
    [
      'more attempts for a call that had given up',
      'steps:\n  - { call: work, with: bad, retry: { attempts: 2 }, catch: [] }',
      ...['attempts: 2', 'attempts: 5'],
    ],
    [
      'fewer attempts than a block had made',
      'steps:\n  - { do: [{ call: work, with: bad }], retry: { attempts: 3 }, catch: [] }',
      ...['attempts: 3', 'attempts: 1'],
    ],
    [
      'a retry added to a block that had failed',
      'steps:\n  - { do: [{ call: work, with: "bad ${ uuid() }" }], catch: [] }',
      ...['catch: []', 'retry: { attempts: 3 }, catch: []'],
    ],
    [
      'a guarded log whose condition throws',
      'steps:\n  - sleep: 1s',
      ...['  - sleep', '  - { if: JSON.parse(input.text).length > 3, log: many }\n  - sleep'],
    ],
    [
      'an optional field that set had dropped',
      'state:\n  who: { type: { id: string }, initial: { id: "" } }\n  keys: { type: "string[]", initial: [] }\nsteps:\n' +
        '  - let: { all: { id: a, mail: "${ input.text }" } }\n  - set: { state.who: "${ all }", state.keys: "${ Object.keys(state.who) }" }',
      ...['{ id: string }', '{ id: string, "mail?": email }'],
    ],
    [
      'a new state field that is invalid for the old input',
      'state:\n  a: { type: integer, initial: 1 }\nsteps:\n  - sleep: 1s',
      ...['state:\n', 'state:\n  to: { type: email, initial: "${ input.text }" }\n'],
    ],
    [
      'state fields reordered that draw',
      'state:\n  a: { type: uuid, initial: "${ uuid() }" }\n  b: { type: number, initial: "${ random() }" }\nsteps:\n  - sleep: 1s',
      ...[
        '  a: { type: uuid, initial: "${ uuid() }" }\n',
        '',
        'steps:',
        '  a: { type: uuid, initial: "${ uuid() }" }\nsteps:',
      ],
    ],
    [
      'a stage that draws, on a step that draws',
      `${seen}steps:\n  - set: { state.seen: "\${ uuid() }" }`,
      ...['  - set:', '  - stage: ${ uuid() }\n    set:'],
    ],
    [
      'a finally that logs, around a jump',
      'steps:\n  - forEach: n\n    in: [1]\n    do:\n      - parallel:\n          a: [sleep: 300ms, { call: work, with: late }]\n' +
        '          b: [parallel: { c: [{ sleep: 1h, finally: [sleep: 5s] }], d: [{ do: [break] }] }]',
      ...['{ do: [break] }', '{ do: [break], finally: [log: refused] }'],
    ],
    [
      'a log after the finally of a cancelled step',
      `${seen}steps:\n  - timeout: 2s\n    onTimeout: []\n    do:\n      - do: [{ sleep: 1s, finally: [sleep: 5s] }]\n` +
        '        finally: [set: { state.seen: "${ outcome }" }]',
      ...['finally: [sleep: 5s] }]', 'finally: [sleep: 5s] }, log: done]'],
    ],
    [
      'an undo added to a call that was left behind',
      'steps:\n  - { call: work, with: slow, timeout: 1s, onTimeout: [] }',
      ...['timeout: 1s', `compensate: [{ if: "patched('undo')", call: work, with: undo }], timeout: 1s`],
    ],
    [
      'an undo added to a saga that had unwound',
      'steps:\n  - { saga: [{ call: work, with: a }, fail: no], catch: [] }',
      ...['with: a', `with: a, compensate: [{ if: "patched('undo')", call: work, with: undo }]`],
    ],
  ])('%s', async (_, body, ...replacements) => {
    const [edited, untouched] = await withAndWithout(`${head}${body}\n  - wait: Go\n`, replacements);
    expect(untouched.status).toBe('Completed');
    expect(edited).toEqual(untouched);
  });

  test('a timeout that is still running keeps its length and its words', async () => {
    const before = `${head}${seen}steps:\n  - { do: [wait: Go, sleep: 1d], timeout: 90m, catch: ${noteError} }\n`;
    const [edited] = await withAndWithout(before, ['90m', '5m']);
    expect(edited.state).toEqual({ seen: 'Timeout: do did not finish within 1h30m' });
  });

  test('a new state field that draws shifts no other', async () => {
    const before = `${head}state:\n  key: { type: uuid, initial: "\${ uuid() }" }\nsteps: [wait: Go]\n`;
    const added = 'state:\n  trace: { type: uuid, initial: "${ uuid() }" }\n';
    const [edited, untouched] = await withAndWithout(before, ['state:\n', added]);
    expect(edited.state).toEqual({ key: untouched.state.key, trace: expect.not.stringMatching(untouched.state.key) });
  });

  test.each([
    ['refused', 'email', 'string', 'input.text'],
    ['trimmed', '{ id: number }', '{ id: number, text?: string }', '{ id: 1, ...input }'],
  ])(
    'a state field that was added, and whose initial was %s, stays so under a wider type',
    async (_, type, wider, initial) => {
      const first = `${head}${seen}steps:\n  - wait: Go\n  - wait: Go\n`;
      const field = `state:\n  late: { type: ${type}, initial: "\${ ${initial} }" }\n`;
      const reading = `{ if: patched('read'), do: [set: { state.seen: "\${ JSON.stringify(state.late) }" }], catch: ${noteError} }`;
      const second = edit(first, 'state:\n', field, 'Go\n  - wait', `Go\n  - ${reading}\n  - wait`);
      const files = { ...release({ 'w.yaml': first }), 'w.yaml': first };
      const running = await (await new Running().deploy(files)).start(input);
      await (await running.deploy({ ...files, 'w.yaml': second })).raise('Go');
      const { state } = await running.ending();
      const { refrozen } = compare({ ...files, 'w.yaml': second });
      await (await running.deploy({ ...refrozen, 'w.yaml': edit(second, type, wider) })).raise('Go');
      const ending = await running.ending();
      expect([ending.status, ending.state]).toEqual(['Completed', state]);
    },
  );

  test('an instance that had no input takes one that may be null', async () => {
    const before = 'workflow: W\nevents: { Go: }\nsteps: [wait: Go]\n';
    const frozen = release({ 'w.yaml': before });
    const running = await (await new Running().deploy({ ...frozen, 'w.yaml': before })).start();
    await (await running.deploy({ ...frozen, 'w.yaml': `${before}input: string | null\n` })).raise('Go');
    expect(await running.ending()).toMatchObject({ status: 'Completed' });
  });

  test("a child whose instanceId is edited is still the one that its parent's timeout cancels", async () => {
    const child = '---\nworkflow: Child\ninstanceId: old\nsteps: [sleep: 9d]\n';
    const before = `${head}steps:\n  - { timeout: 1h, onTimeout: [], parallel: { a: [run: Child], b: [wait: Go] } }\n${child}`;
    const [edited, untouched] = await withAndWithout(before, ['instanceId: old', 'instanceId: new']);
    expect(edited).toEqual({ ...untouched, status: 'Completed' });
  });
});

describe('what has not happened yet', () => {
  test('a waiting call takes a new retry policy at its next attempt', async () => {
    const before = `${head}steps:\n  - parallel:\n      a: [{ call: work, with: bad, retry: { attempts: 2, delay: 1h } }]\n      b: [wait: Go]\n`;
    const [edited, untouched] = await withAndWithout(before, ['attempts: 2, delay: 1h', 'attempts: 4, delay: 1s']);
    expect([edited.calls.length, untouched.calls.length]).toEqual([4, 2]);
    expect(new Set(edited.keys)).toEqual(new Set(untouched.keys));
  });

  test('retries added to nested blocks keep the first key, and give every later attempt its own', async () => {
    const before = `${head}steps:\n  - do: [{ id: inner, do: [{ wait: Go, timeout: 1h, onTimeout: [] }, { call: work, with: bad }] }]\n`;
    const retries = [
      'id: inner,',
      'id: inner, retry: { attempts: 2 },',
      '  - do:',
      '  - retry: { attempts: 2 }\n    do:',
    ];
    const [edited, untouched] = await withAndWithout(before, retries);
    expect(edited.keys[0]).toBe(untouched.keys[0]);
    expect(new Set(edited.keys).size).toBe(4);
  });

  test('a workflow that gains an output gives it', async () => {
    const before = `${head}steps:\n  - { call: work, with: a }\n  - wait: Go\n`;
    const [edited] = await withAndWithout(before, [
      'steps:',
      'output: string\nsteps:',
      'wait: Go',
      'wait: Go\n  - return: done',
    ]);
    expect(edited).toMatchObject({ status: 'Completed', output: 'done', calls: ['a'] });
  });

  test('a finally that only logs leaves retry() open', async () => {
    const before = `${head}steps:\n  - wait: Go\n  - { call: work, with: bad }\n`;
    const after = edit(before, 'with: bad', 'with: bad, finally: [log: tried]');
    const running = await (await new Running().deploy({ 'w.yaml': before })).start(input);
    await (await running.deploy({ ...release({ 'w.yaml': before }), 'w.yaml': after })).raise('Go');
    await running.handle.retry();
    expect(await (await running.pass(0)).ending()).toMatchObject({ status: 'Failed', calls: ['bad', 'bad'] });
  });

  test('an undo added under a patch covers a step that was done before it', async () => {
    const before = `${head}steps:\n  - { call: work, with: a }\n  - wait: Go\n  - fail: no\n`;
    const undo = `with: a, compensate: [{ if: "patched('undo')", call: work, with: undo }]`;
    const [edited] = await withAndWithout(before, ['with: a', undo]);
    expect(edited).toMatchObject({ status: 'Failed', calls: ['a', 'undo'] });
  });

  test('a new field that has no value for this run raises an error only where it is read', async () => {
    const before = `${head}${seen}steps:\n  - wait: Go\n  - { call: work, with: a }\n`;
    const field = 'state:\n  to: { type: email, initial: "${ input.text }" }\n';
    const [edited] = await withAndWithout(before, ['state:\n', field, 'with: a', 'with: "${ state.to }"']);
    expect(edited).toMatchObject({ status: 'Failed', calls: [], error: expect.stringContaining('state.to was added') });
  });

  test('an event that came before its handler was deployed is handled once it is', async () => {
    const before = `${head}steps: [wait: Go]\n`;
    const handler = 'state: { tips: { type: integer, initial: 0 } }\nhandlers: { Tip: [set: { state.tips: 1 }] }\n';
    const frozen = release({ 'w.yaml': before });
    const after = { ...frozen, 'w.yaml': edit(before, '{ Go: }', '{ Go: , Tip: }') + handler };
    const running = await (await new Running().deploy({ 'w.yaml': before })).start(input);
    await (await build(after)).createClient(running.host).W.get('one').raise('Tip');
    await running.pass(0);
    expect(await running.handle.describe()).toMatchObject({ unreadEvents: 1 });
    await (await running.deploy(after)).raise('Go');
    expect(await running.ending()).toMatchObject({ status: 'Completed', state: { tips: 1 } });
  });
});
