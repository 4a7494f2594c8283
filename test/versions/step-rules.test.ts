import { describe } from 'vitest';
import { edit } from './support.js';
import { accepts, refuses, workflow } from './verdicts.js';

const ping = '- call: ping';
const before = (step: string) => [ping, `- ${step}\n  ${ping}`];

describe('retry', () => {
  const retried = workflow([
    '{ call: get, retry: { attempts: 2 } }',
    '{ do: [{ call: pay, with: a }], retry: { attempts: 3 } }',
    `{ call: pay, with: b, retry: { attempts: "\${ patched('old') ? 5 : 4 }" } }`,
    'saga: [call: ping]',
  ]);
  accepts(retried, [
    ['its removal from a call', ', retry: { attempts: 2 }', ''],
    ['one attempt for a block', 'attempts: 3', 'attempts: 1, only: [Timeout]'],
    ['one added to a block', 'saga: [call: ping]', '{ saga: [call: ping], retry: { attempts: 2 } }'],
    ['a key beside one that asks for a released patch', ': 4 }"', ': 4 }", delay: 1m'],
  ]);
  refuses(retried, [
    ['"retry" of step "do" was removed', ', retry: { attempts: 3 }', ''],
    ['"retry.attempts" of step "pay#2" changed', '5 : 4', '6 : 4'],
    ['"retry.attempts" of step "pay#2" was removed', `, retry: { attempts: "\${ patched('old') ? 5 : 4 }" }`, ''],
  ]);
});

describe('an if that only logs', () => {
  const remark = '{ if: input.n > 1, then: [log: many] }';
  const logging = workflow([remark, '{ if: input.n > 2, then: [call: get] }', 'call: ping']);
  const risky = 'JSON.parse(input.seller) === 1';
  accepts(logging, [
    ['one added', ...before(`{ if: ${risky}, then: [stage: a], else: [{ if: input.n > 0, then: [log: b] }] }`)],
    ['one changed', 'input.n > 1', risky],
    ['one removed, which moves the id of the next if', `  - ${remark}\n`, ''],
    ['a patched step in one', '[log: many]', "[{ if: patched('new'), sleep: 1s }]"],
  ]);
  refuses(logging, [
    ['step "if" was added', '[log: many]', '[sleep: 1s]'],
    ['step "if" was added', '[log: many]', '[log: many], finally: [log: done]'],
    [
      'the condition of step "if", which can throw',
      'input.n > 1',
      risky,
      'log: many',
      "{ if: patched('new'), sleep: 1s }",
    ],
  ]);
  const asking = workflow([`{ if: ${risky}, then: [{ if: patched('old'), log: a }] }`]);
  accepts(asking, [['a text under a released patch', 'log: a', 'log: b']]);
  refuses(asking, [
    ['"if" of step "if" changed', '=== 1', '=== 2'],
    ['the condition of step "if", which can throw', 'log: a }', "log: a }, { if: patched('new'), sleep: 1s }"],
  ]);

  const first = ['steps:\n', `steps:\n  - ${remark}\n`];
  const named = ['steps:\n', `steps:\n  - ${remark.replace('{', '{ id: note,')}\n`];
  for (const keys of [
    'if: random() > 0.5',
    'if: input.list.map(uuid).length > 0',
    'if: input.n > 2, timeout: 1h',
    'if: input.n > 2, retry: { attempts: 2 }',
    'if: input.n > 2, compensate: [call: ping]',
    `if: ${risky}, catch: [{ if: error.step === 'if', call: ping }]`,
  ]) {
    describe(`before { ${keys} }`, () => {
      const observing = workflow([`{ ${keys}, then: [call: get] }`]);
      refuses(observing, [['the id of step "if" became "if#2"', ...first]]);
      accepts(observing, [['one with an id', ...named]]);
    });
  }
  accepts(workflow([`{ if: ${risky}, then: [call: get], catch: [log: "\${ error.step }"] }`]), [
    ['one before an if whose id only a log reads', ...first],
  ]);
});

describe('a new undo', () => {
  const undo = (keys: string) => [ping, `- { call: ping, ${keys} }`];
  const patched = "{ if: patched('new'), call: get }";
  const plain = workflow(['call: ping']);
  accepts(plain, [
    ['one under a patch', ...undo(`compensate: [${patched}, log: undone]`)],
    ['one on attempt', ...undo(`compensateOn: attempt, compensate: [${patched}]`)],
  ]);
  refuses(plain, [
    ['"compensate" of step "ping" was added', ...undo(`compensate: [${patched}, sleep: 1s]`)],
    ['"compensate" of step "ping" was added', ...undo('compensate: [log: undone]')],
  ]);
  refuses(workflow([`{ call: ping, compensate: [${patched}] }`]), [
    ['"compensate" of step "ping" was removed', `, compensate: [${patched}]`, ''],
    ['"compensateOn" of step "ping" was added', 'compensate:', 'compensateOn: attempt, compensate:'],
  ]);
});

describe('the wording of a fail', () => {
  const failing = workflow(
    ['{ call: ping, catch: [fail: "${ error }"] }', '{ fail: Refused, error: Declined, data: 1 }'],
    'errors: { Declined: number, Other: number }',
  );
  const worded = (text: string) => ['fail: Refused', `fail: "${text}"`];
  accepts(failing, [
    ['a text', ...worded('Not allowed')],
    ['a template', ...worded('No ${ input.seller }')],
    ['a sum of texts', ...worded("${ input.n > 1 ? 'No ' + input.seller : `None` }")],
    ['a string of the input', ...worded('${ input.seller }')],
  ]);
  refuses(failing, [
    ['"fail" of step "fail" changed', '"${ error }"', '"${ error.message }"'],
    ['"fail" of step "fail#2" changed', ...worded('${ JSON.parse(input.seller) }')],
    ['"error" of step "fail#2" changed', 'error: Declined', 'error: Other'],
    ['"data" of step "fail#2" changed', 'data: 1', 'data: 2'],
  ]);

  const bound = workflow(
    [
      '{ wait: Refusal, as: refusal }',
      '{ wait: [Refusal], as: named }',
      '{ call: get, as: got }',
      'let: { why: none, last: null, box: { text: a, inner: "${ refusal.cause }" } }',
      'set: { why: "${ why.trim() || got }" }',
      '{ forEach: item, in: "${ input.list }", do: [log: x], collect: "${ item }", as: items }',
      '{ call: ping, catch: [set: { last: "${ error }" }, fail: Refused] }',
    ],
    `errors: { Declined: { why: string } }
events:
  Refusal:
    reason: string
    cause: { name: string, message: string, step: string, data: unknown }
    more: { $jsonSchema: { type: object, properties: { note: { type: string } } } }`,
  );
  const texts = `refusal.reason refusal.cause.message refusal.more.note named.data.reason got why box.text items[0]
    items.at(-1) last?.message error.data.why workflow.id`;
  const errors = `refusal.cause named.data.cause refusal.more.other box.inner last (last??why) [last].at(0) error
    error.data.error error.data.undos[0]`;
  const lone = (code: string) => worded(`\${ ${code} }`);
  for (const code of texts.split(/\s+/)) accepts(bound, [[`one that becomes ${code}`, ...lone(code)]]);
  for (const code of errors.split(/\s+/)) {
    describe(code, () => refuses(bound, [['"fail" of step "fail" changed', ...lone(code)]]));
  }
  accepts(edit(bound, ...lone('refusal.reason')), [['one that was a lone field', 'fail: "', 'fail: "Refused: ']]);
  refuses(edit(bound, ...lone('last')), [['"fail" of step "fail" changed', 'fail: "', 'fail: "Refused: ']]);
});

describe('variables', () => {
  const named = workflow([
    'let: { low: 1, high: 9 }',
    '{ call: get, as: word }',
    '{ forEach: item, index: i, in: "${ input.list }", do: [set: { low: "${ i + item.length }" }] }',
    'let: { box: "${ { word } }" }',
    'waitUntil: "input.list.some((one, at) => [box].some(({ word: w }) => w === one) && at > high)"',
  ]);
  accepts(named, [
    ['a let and its set', 'low: 1', 'least: 1', 'set: { low', 'set: { least'],
    ['an as, where a shorthand keeps its key', 'as: word', 'as: text', '{ word }', '{ word: text }'],
    ['an item and an index', 'forEach: item, index: i', 'forEach: i, index: item', 'i + item.', 'item + i.'],
    ['parameters', '(one, at)', '(at, one)', '({ word: w }) => w === one) && at', '({ word }) => word === at) && one'],
    [
      'two names exchanged throughout',
      'low: 1, high: 9',
      'high: 1, low: 9',
      'set: { low',
      'set: { high',
      '> high',
      '> low',
    ],
  ]);
  refuses(named, [
    ['"box" in step "let#2" changed', 'as: word', 'as: text', '{ word }', '{ text }'],
    ['"low" in step "set" was added', 'low: 1, high: 9', 'high: 1, low: 9'],
    ['"low" in step "set" changed', 'forEach: item, index: i', 'forEach: i, index: item'],
    ['"waitUntil" of step "waitUntil" changed', '(one, at)', '(at, one)'],
    ['"waitUntil" of step "waitUntil" changed', '(one, at)', '(one, high)', 'at > high', 'high > high'],
    ['"waitUntil" of step "waitUntil" changed', '({ word: w })', '({ w })'],
    ['"low" in step "let" changed', 'low: 1', 'least: 2', 'set: { low', 'set: { least'],
  ]);
  refuses(workflow(['{ call: get, as: a }', '{ call: get, as: b }', "waitUntil: a === 'x'"]), [
    ['"waitUntil" of step "waitUntil" changed', 'as: a', 'as: c', 'as: b', 'as: a'],
  ]);
  accepts(workflow(['{ call: get, as: a }', 'log: ${ a }']), [['an as removed', ', as: a', '', '${ a }', 'done']]);
  accepts(workflow(['do: &same [{ forEach: x, in: [1], do: [waitUntil: x > 0] }]', 'do: *same']), [
    ['those that an alias repeats', 'forEach: x', 'forEach: y', 'x > 0', 'y > 0'],
  ]);
});

describe('branches', () => {
  const racing = (...rest: string[]) => workflow(['{ race: { a: [call: get], b: [sleep: 1h] }, as: won }', ...rest]);
  accepts(racing('{ call: pay, with: "${ won }" }', "{ if: won === 'b', log: late }"), [
    ['a name that only editable values read', 'a: [', 'first: ['],
  ]);
  refuses(racing("{ if: won === 'b', call: ping }"), [
    ['the branch "a" of step "race" is now called "first"', 'a: [', 'first: ['],
  ]);
  const both = workflow(['parallel: { a: [sleep: 1h], b: [sleep: 2h] }']);
  accepts(both, [['all renamed, beside a new idle one', 'a: [', 'idle: [log: x], c: [', 'b: [', 'd: [']]);
  refuses(both, [['the branch "b" of step "parallel" moved', 'a: [sleep: 1h], b:', 'b: [sleep: 1h], a:']]);
});

describe('beside a waitUntil', () => {
  const state = 'state: { open: { type: boolean, initial: false } }';
  const opening = 'parallel: { only: [set: { state.open: true }] }';
  const loop = '{ forEach: x, in: [1, 2], do: [{ do: [{ if: x > 1, break: }] }] }';
  const beside = (other: string) => workflow([`parallel: { other: [${other}], work: [${opening}, ${loop}] }`], state);
  const edits: [string, ...string[]][] = [
    ['a branch of step "parallel#2" came or went', 'true }] }', 'true }], idle: [log: x] }'],
    ['the iterations of step "forEach" now run as branches', 'break: }]', 'break: }], finally: [log: x]'],
    ['the iterations of step "forEach" now run as branches', 'break: }]', 'break: }], retry: { attempts: 2 }'],
    ['the iterations of step "forEach" now', 'break: }]', "break: }], compensate: [{ if: patched('new'), sleep: 1s }]"],
    ['the iterations of step "forEach" now', 'do: [{ do', "do: [{ if: patched('new'), saga: [break] }, { do"],
    ['the iterations of step "forEach" now', 'in: [1, 2]', `in: [1, 2], concurrency: "\${ patched('new') ? 2 : 1 }"`],
  ];
  refuses(beside('waitUntil: state.open'), edits);
  describe('or not', () => {
    accepts(beside('sleep: 1h'), edits);
    accepts(
      workflow(['sleep: 1h', 'parallel: { a: [sleep: 1s] }', opening, loop, 'waitUntil: state.open'], state),
      edits,
    );
  });
  refuses(workflow([`{ forEach: y, in: [1, 2], concurrency: all, do: [${loop}, waitUntil: state.open] }`], state), [
    ['the iterations of step "forEach#2" now run as branches', 'break: }]', 'break: }], finally: [log: x]'],
  ]);
  refuses(workflow(['parallel: { a: [waitUntil: state.open], idle: [log: x] }'], state), [
    ['a branch of step "parallel" came or went', ', idle: [log: x]', ''],
  ]);
});

describe('around a jump whose finally may fail and be caught', () => {
  const leaving = (cleanUp: string) => `{ do: [{ return: , finally: [${cleanUp}] }], catch: [call: get] }`;
  const alone = (cleanUp: string) => workflow([`parallel: { only: [${leaving(cleanUp)}] }`]);
  const looping = (cleanUp: string) => workflow([`{ forEach: x, in: [1, 2], do: [${leaving(cleanUp)}] }`]);
  const second: [string, ...string[]] = ['a branch of step "parallel" came or went', '{ only:', '{ idle: [], only:'];
  const branching: [string, ...string[]] = [
    'now run as branches',
    '2], do: [',
    "2], do: [{ if: patched('new'), saga: [break] }, ",
  ];
  refuses(alone('call: ping'), [second]);
  refuses(looping('call: ping'), [branching]);
  accepts(alone('log: x'), [second]);
  accepts(looping('log: x'), [branching]);
});

describe('a clean-up added to an if', () => {
  const following = (first: string) => workflow([first, '{ if: input.n > 1, then: [call: get] }']);
  const stops = 'step "if" now stops a cancelled branch';
  const edits: [string, ...string[]][] = [
    [stops, '[call: get]', '[call: get], finally: [log: x]'],
    [stops, '[call: get]', "[call: get], compensate: [{ if: patched('new'), sleep: 1s }]"],
  ];
  refuses(following('{ call: ping, finally: [sleep: 1s] }'), edits);
  accepts(following('call: ping'), edits);
});

describe('an else of a switch', () => {
  const cases = (value: string) => workflow([`{ switch: "\${ ${value} }", cases: { true: [call: ping], false: [] } }`]);
  const added = ['false: [] }', 'false: [] }, else: [log: other]'];
  accepts(cases('input.n > 1'), [['one that no value can reach', ...added]]);
  refuses(cases('JSON.parse(input.seller) as boolean'), [['"else" of step "switch" was added', ...added]]);
});

describe('a switch over a wider type', () => {
  const covering = `workflow: W
input: { tier: [gold, silver] }
activities: { ping: , pong: }
steps: [{ switch: "\${ input.tier }", cases: { gold: [call: ping], silver: [] } }]
`;
  const wider = ['gold, silver', 'gold, silver, bronze'];
  const added = [...wider, 'silver: []', 'silver: [], bronze: [call: pong]'];
  accepts(covering, [
    ['a case', ...added],
    ['an else', ...wider, '[] }', '[] }, else: [call: pong]'],
  ]);
  refuses(covering, [['the id of step "ping" became', ...wider, '{ gold:', '{ bronze: [call: ping], gold:']]);
  const refusal = 'the case "bronze" of step "switch" (with "pong" in it) was added';
  refuses(edit(covering, ' } }]', ' }, else: [] }]'), [[refusal, ...added]]);
  refuses(edit(covering, 'input.tier', 'input.tier!'), [[refusal, ...added]]);
});

describe('a guard and an if of one step', () => {
  const forms = (condition: string, inner = 'log: big, { call: pay, with: a }', more = '') => [
    `{ if: ${condition}, call: pay, with: a }`,
    `{ if: ${condition}, then: [${inner}]${more} }`,
  ];
  const [guarded, nested] = forms('input.n > 5');
  const becoming = (inner: string, more = '') => forms('input.n > 5', inner, more);
  accepts(workflow([guarded, '{ if: input.n > 9, then: [call: ping] }']), [
    ['a log beside the step', guarded, nested],
    ['a log under else, and another with', ...becoming('{ call: pay, with: b }', ', else: [log: small]')],
    ['a patched step beside it', ...becoming("{ call: pay, with: a }, { if: patched('new'), call: get }")],
  ]);
  accepts(workflow([nested]), [['the way back', nested, guarded]]);
  const added = 'step "if" (with "pay" in it) was added';
  refuses(workflow([guarded]), [
    ['"if" of step "pay" changed', guarded, nested.replace('5', '6')],
    ['"timeout" of step "pay" was added', ...becoming('{ call: pay, with: a, timeout: 1h }')],
    [added, ...becoming('{ call: pay, with: a }, sleep: 1s')],
    [added, ...becoming('{ call: pay, with: a }', ', else: [sleep: 1s]')],
    [added, ...becoming('{ call: pay, with: a }', ', catch: []')],
    [added, ...becoming('{ if: input.n > 6, call: pay, with: a }')],
  ]);
  const drawing = forms('random() > 0.5');
  refuses(workflow([drawing[0]]), [[added, ...drawing]]);
  const throwing = forms('JSON.parse(input.seller) === 1');
  refuses(workflow([throwing[0]], "catch: [waitUntil: error.step === 'pay']"), [[added, ...throwing]]);
});
