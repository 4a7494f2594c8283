import { describe, expect, test } from 'vitest';
import { fingerprintOf } from '../../compiler/compat/fingerprint.js';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { replayPartOf } from '../../runtime/data/fingerprint.js';
import { edit, parse, release } from './support.js';
import { accepts, judge, refuses } from './verdicts.js';

const cart = `workflow: Cart
input: { reference: string }
errors: { Full: { most: integer } }
events: { Paid: number }
requests:
  Add: { input: { sku: string }, output: { total: integer } }
  Peek: { output: Count }
  Spare:
types: { Count: integer }
handlers:
  Peek: [{ reply: Peek, with: 0 }]
steps:
  - { wait: Add, as: item }
  - { if: item.sku === '', reply: Add, error: Full, data: { most: 9 } }
  - { if: item.sku !== '', reply: Add, with: { total: 1 } }
  - { wait: Paid, key: "\${ input.reference }" }
`;
const shop = `workflow: Shop
steps:
  - { ask: Add, workflow: Cart, to: a, with: { sku: x }, as: added, catch: { Full: [log: "\${ error.data.most }"] } }
  - { ask: Peek, workflow: Cart, to: b, timeout: 5s }
`;
const second = (text, ...replacements) => `version: 2\n${edit(text, ...replacements)}`;
const found = (files) => judge(files).map(({ code, message }) => `${code}: ${message}`);

test('a frozen file is read as the definition that it was written from', () => {
  const files = { 'cart.yaml': cart, 'shop.yaml': shop };
  const frozen = release(files);
  const { current, released } = parse({ ...files, ...frozen });
  const prints = (pairs) =>
    pairs.map(([workflow, all]) => fingerprintOf({ workflow, declarations: declarationsOf(all) }));
  expect(prints(released.map(({ workflow, namespace }) => [workflow, namespace]))).toEqual(
    prints(current.workflows.map((workflow) => [workflow, current])),
  );
  expect(frozen['released/Shop.v1.yaml']).toMatch(/Full:.*Add:.*total: integer.*Peek:/s);
  expect(frozen['released/Shop.v1.yaml']).not.toContain('Spare');
});

test.each([
  ['the output of a request', 'total: integer', 'total: number'],
  ['whether it is a request', '  Spare:\n', '', 'Paid: number', 'Paid: number, Spare'],
  ['a reply', 'total: 1', 'total: 2'],
  ['a key', 'input.reference }', 'input.reference }!'],
])("a run's fingerprint tells %s", (_, ...replacements) => {
  const [before, after] = [cart, edit(cart, ...replacements)].map((text) => {
    const { current } = parse({ 'w.yaml': text });
    return replayPartOf(fingerprintOf({ workflow: current.workflows[0], declarations: declarationsOf(current) }));
  });
  expect(after).not.toBe(before);
});

describe('the receiver', () => {
  accepts(cart, [
    ['a new request with a handler', 'Spare:', 'Spare:\n  New:', 'handlers:', 'handlers:\n  New: [reply: New]'],
    ['a wider input', 'sku: string', 'sku: string, count?: integer'],
    ['an optional field in the output', 'total: integer', 'total: integer, tax?: number'],
    ['a reply in another case', 'reply: Peek', 'reply: peek'],
    ['a request taken under a patch', 'steps:', "steps:\n  - { if: patched('p'), do: [wait: Spare, reply: Spare] }"],
    ['a reply changed under a patch', 'total: 1', `total: "\${ patched('p') ? 2 : 1 }"`],
    ['a key changed under a patch', 'input.reference }', "patched('p') ? 'all' : input.reference }"],
  ]);

  refuses(cart, [
    ['request "Spare" was removed', '  Spare:\n', ''],
    ['request "Spare" is now an event', '  Spare:\n', '', 'Paid: number', 'Paid: number, Spare'],
    ['request "Spare" is now spelt "spare"', 'Spare', 'spare'],
    ['the input of request "Add" changed from string to uuid', 'sku: string', 'sku: uuid'],
    ['the output of request "Add" changed from integer to number', 'total: integer', 'total: number'],
    ['the output of request "Peek" changed', 'Count: integer', 'Count: number'],
    ['the output of request "Spare" was added', 'Spare:', 'Spare: { output: string }'],
    ['the handler of "Spare" was added', 'handlers:', 'handlers:\n  Spare: [reply: Spare]'],
    ['"with" of step "Add#3" changed', 'total: 1', 'total: 2'],
    ['"with" of step "Peek" changed', 'with: 0', 'with: 1'],
    ['"data" of step "Add#2" changed', 'most: 9', 'most: 8'],
    ['"error" of step "Add#2" was removed', 'error: Full, data: { most: 9 }', 'with: { total: 0 }'],
    ['the data of error "Full"', 'most: integer', 'most: number'],
    ['"key" of step "Paid" changed', 'input.reference }', 'input.reference }!'],
    ['"key" of step "Paid" was removed', ', key: "${ input.reference }"', ''],
  ]);

  test.each([
    ['the input of request "Add" changed', 'sku: string', 'sku: uuid'],
    ['the output of request "Add" changed', 'total: integer', 'total: number'],
    ['no wait takes event "Paid" by key any more', ', key: "${ input.reference }"', ''],
  ])('warns in a new version that %s', (change, ...replacements) => {
    const files = { ...release({ 'c.yaml': cart }), 'c.yaml': second(cart, ...replacements) };
    expect(found(files).filter((text) => text.startsWith('breaks-callers'))).toEqual([expect.stringContaining(change)]);
  });
});

describe('the asker', () => {
  const frozen = release({ 'c.yaml': cart, 's.yaml': shop });
  const about = (files) =>
    found({ ...frozen, ...files }).filter((text) => !/^(unused-event|breaks-callers)/.test(text));
  const idle = 'workflow: Shop\nversion: 2\nsteps: [sleep: 1s]\n';
  const textPeek = ['Count: integer', 'Count: string', 'with: 0', 'with: none'];
  const taxed = ['total: integer', 'total: integer, tax: number', 'total: 1', 'total: 1, tax: 0'];

  test.each([
    ['a longer timeout', ['5s', '9s'], []],
    ['a retry', ['5s', '5s, retry: { attempts: 2 }'], []],
    ['a new "as"', ['5s', '5s, as: count'], []],
    ['a wider input', [], ['sku: string', 'sku: string, count?: integer']],
    ['an optional field in the output', [], ['total: integer', 'total: integer, tax?: number']],
    ['any output that it does not bind', [], textPeek],
  ])('may have %s', (_, own, others) => {
    expect(about({ 's.yaml': edit(shop, ...own), 'c.yaml': second(cart, ...others) })).toEqual([]);
  });

  test.each([
    ['"with" of step "Add" changed', ['sku: x', 'sku: y'], []],
    ['"to" of step "Peek" changed', ['to: b', 'to: c'], []],
    ['"compensate" of step "Peek" was added', ['5s', "5s, compensate: [{ if: patched('p'), sleep: 1s }]"], []],
    ['the input of request "Add" changed', [], ['sku: string', 'sku: uuid']],
    ['the field "tax" in the output of request "Add" of workflow "Cart"', [], taxed],
    ['reads an output that version 1 of Cart does not give', ['5s', '5s, as: count'], textPeek],
  ])('is refused if %s', (change, own, others) => {
    const all = about({ 's.yaml': edit(shop, ...own), 'c.yaml': second(cart, ...others) });
    expect(all.filter((text) => text.startsWith('released-version-changed'))).toEqual([
      expect.stringContaining(change),
    ]);
  });

  test.each([
    ['the field "total" in the output of request "Add" changed', 'total: integer', 'total: number'],
    ['the field "sku" in the input of request "Add" changed', 'sku: string', 'sku: uuid'],
    ['the field "most" in the data of error "Full" changed', 'most: integer', 'most: number'],
    [
      'request "Peek" is now an event',
      ...['  Peek: { output: Count }\n', '', 'Paid: number', 'Paid: number, Peek', '{ reply: Peek, with: 0 }', ''],
    ],
  ])('is broken, once frozen, if %s', (change, ...replacements) => {
    expect(about({ 's.yaml': idle, 'c.yaml': second(cart, ...replacements) })).toEqual([
      expect.stringContaining(`breaks-frozen-version: in version 2 of Cart, ${change}`),
    ]);
  });

  test('can read, once frozen, a reply that has more fields', () => {
    expect(about({ 's.yaml': idle, 'c.yaml': second(cart, ...taxed) })).toEqual([]);
  });

  test('is warned of a frozen receiver whose reply it could not read', () => {
    expect(about({ 's.yaml': second(shop), 'c.yaml': second(cart, ...taxed) })).toEqual([
      expect.stringMatching(/^reply-not-read: version 1 of Cart may give a reply to "Add"/),
    ]);
  });
});
