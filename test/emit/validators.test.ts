import { beforeAll, describe, expect, it } from 'vitest';
import { type DataType, fitToType } from '../../runtime/data/data-type.js';
import { outputFormat, requireFormat } from '../../runtime/data/output-format.js';
import { build } from '../support/build.js';
import { filesIn, strictest, tscErrors } from './tsc.js';

const types = {
  Order: '{ id: uuid, lines: "Line[]", "note?": string | null, tier: [gold, silver] }',
  Line: '{ sku: string, quantity: integer }',
  Card: '{ kind: [card], last4: string }',
  Bank: '{ kind: [bank], iban: string, "holder?": Named }',
  Payment: 'Card | Bank | null',
  Named: '{ name: string }',
  Titled: '{ name: string, title: string }',
  Person: 'Named | Titled',
  Sum: '{ left: Term, right: Term, op: [add] }',
  Product: '{ left: Term, right: Term, op: [times] }',
  Term: 'Sum | Product | number',
  Tree: '"Record<string, Tree>"',
  Prices: `"Record<'eu' | 'us', Line>"`,
  ByNumber: '"Record<integer, string>"',
  Awkward: '{ __proto__: string, constructor: Named, "valueOf?": string, "a/b~c?": integer }',
  Quantity: '{ $jsonSchema: { type: integer, minimum: 1 } }',
  Code: '{ $jsonSchema: { type: string, maxLength: 2, pattern: "^\\\\P{Lu}+$" } }',
  Stamp: '{ $jsonSchema: { type: string, format: date-time } }',
  Distinct: '{ $jsonSchema: { type: array, uniqueItems: true } }',
  Pair: '{ $jsonSchema: { type: array, items: [{ type: string }, { type: number }], additionalItems: false } }',
  Folder: '{ $jsonSchema: folder.json }',
  Wide: `{ ${Array.from({ length: 2500 }, (_, index) => `"f${index}?": string`).join(', ')} }`,
  ADate: 'date',
  ATime: 'datetime',
  ADuration: 'duration',
  AnEmail: 'email',
  AUrl: 'url',
};

const folderSchema = {
  $ref: '#/$defs/folder',
  $defs: {
    folder: {
      type: 'object',
      properties: { name: { type: 'string' }, inside: { type: 'array', items: { $ref: '#/$defs/folder' } } },
      required: ['name'],
      additionalProperties: false,
    },
  },
};

let built: Awaited<ReturnType<typeof build>>;
let validators: Record<keyof typeof types, DataType>;

beforeAll(async () => {
  const declared = Object.entries(types).map(([name, type]) => `  ${name}: ${type}\n`);
  const activities = Object.keys(types).map((name) => `  take${name}: { input: ${name} }\n`);
  built = await build({
    'types.yaml': `types:\n${declared.join('')}activities:\n${activities.join('')}`,
    'folder.json': JSON.stringify(folderSchema),
  });
  const declarations = await built.load('declarations');
  validators = Object.fromEntries(Object.keys(types).map((name) => [name, declarations[`take${name}`].input]));
});

const id = '0b6c1f0e-8a53-4a55-9d0c-3f5c0a0f4b11';
const order = { id, lines: [{ sku: 'a', quantity: 1 }], tier: 'gold' };
const awkward = JSON.parse('{ "__proto__": "a", "constructor": { "name": "b" } }');

describe('problem', () => {
  it.each([
    ['Order', order],
    ['Order', { ...order, note: null }],
    ['Payment', null],
    ['Tree', { a: { b: {} } }],
    ['ByNumber', { 7: 'a' }],
    ['Awkward', awkward],
    ['Code', '🎉🎉'],
    ['Distinct', [{ valueOf: 1 }, { valueOf: 2 }, Object.create(null)]],
    ['Pair', ['a', 1]],
    ['ADate', '2032-02-29'],
    ['ATime', '2030-01-01T09:00:00+02:00'],
    ['ADuration', '3 days'],
    ['AnEmail', 'zoë+x@exämple.co.uk'],
    ['AUrl', 'http://localhost:3000/a?b'],
  ] as const)('is absent for a %s: %j', (name, value) => {
    expect(validators[name].problem(value)).toBeUndefined();
  });

  it.each([
    ['Order', 'a', 'it must be an object, not a string'],
    [
      'Order',
      { ...order, lines: [order.lines[0], { sku: 'b', quantity: 1.5 }] },
      'lines[1].quantity must be an integer, not 1.5',
    ],
    ['Order', { ...order, lines: [{ sku: 'b' }] }, 'lines[0].quantity is missing'],
    ['Order', { ...order, 'odd one': 1 }, '["odd one"] is not a known field'],
    ['Order', { ...order, tier: 'tin' }, 'tier must be "gold" or "silver"'],
    ['Order', { ...order, note: 1 }, 'note must be a string or null, not 1'],
    ['Order', { ...order, id: 'a' }, 'id must be a UUID'],
    ['Payment', { kind: 'bank', iban: 'a', holder: {} }, 'holder.name is missing'],
    ['Payment', { kind: 'cash' }, 'kind must be "card" or "bank"'],
    ['Payment', 'cash', 'it must be an object or null, not a string'],
    ['Person', { name: 'a', title: 1 }, 'title must be a string, not 1'],
    [
      'Term',
      { op: 'add', left: 1, right: { op: 'times', left: 'a', right: 2 } },
      'right.left must be an object or a number, not a string',
    ],
    ['Prices', { eu: order.lines[0] }, 'us is missing'],
    ['ByNumber', { a: 'a' }, 'a is not a key of this type'],
    ['Awkward', { constructor: { name: 'b' } }, '__proto__ is missing'],
    ['Awkward', JSON.parse('{ "__proto__": "a" }'), 'constructor is missing'],
    ['Awkward', JSON.parse('{ "__proto__": 1, "constructor": { "name": "b" } }'), '__proto__ must be a string, not 1'],
    ['Awkward', { ...awkward, 'a/b~c': 'a' }, '["a/b~c"] must be an integer, not a string'],
    ['Wide', { f0: 'a', f2499: 1 }, 'f2499 must be a string, not 1'],
    ['Wide', { f2500: 'a' }, 'f2500 is not a known field'],
    ['Quantity', 0, 'it must be >= 1'],
    ['Stamp', 'noon', 'it must be in the format date-time'],
    ['Distinct', [{ constructor: 1 }, { constructor: 1 }], expect.stringContaining('duplicate items')],
    ['Pair', ['a', 'b'], '[1] must be a number, not a string'],
    ['Folder', { name: 'a', inside: [{}] }, 'inside[0].name is missing'],
    ['ADate', '2030-02-30', expect.stringContaining('a date')],
    ['ATime', '2030-01-01T09:00:00', expect.stringContaining('with its offset')],
    ['ADuration', '30', expect.stringContaining('a duration')],
    ['AnEmail', 'a@b', 'it must be an email address'],
    ['AUrl', 'localhost:3000', expect.stringContaining('a URL')],
  ] as const)('names the path in a %s: %j', (name, value, problem) => {
    expect(validators[name].problem(value)).toEqual(problem);
  });

  it('is also given with its path apart', () => {
    expect(validators.Order.faults({ ...order, lines: [{ sku: 'a' }] })).toEqual([
      { path: ['lines', 0, 'quantity'], message: 'is missing' },
    ]);
  });
});

describe('trim', () => {
  it.each([
    ['Order', { ...order, x: 1, lines: [{ ...order.lines[0], x: 1 }] }, order],
    [
      'Payment',
      { kind: 'bank', iban: 'a', last4: 'b', holder: { name: 'c', x: 1 } },
      { kind: 'bank', iban: 'a', holder: { name: 'c' } },
    ],
    ['Person', { name: 'a', title: 'b', x: 1 }, { name: 'a', title: 'b' }],
    ['Person', { name: 'a', title: 1 }, { name: 'a' }],
    ['Prices', { eu: order.lines[0], us: order.lines[0], uk: 1 }, { eu: order.lines[0], us: order.lines[0] }],
    ['Awkward', { ...awkward, toString: 1 }, awkward],
    ['Folder', { name: 'a', inside: [{ name: 'b', x: 1 }] }, { name: 'a', inside: [{ name: 'b' }] }],
  ] as const)('keeps all that a %s knows of %j', (name, value, trimmed) => {
    const before = JSON.stringify(value);
    expect(JSON.stringify(fitToType(validators[name], value))).toBe(JSON.stringify({ value: trimmed }));
    expect(JSON.stringify(value)).toBe(before);
  });

  it('leaves the real fault to be reported', () => {
    expect(fitToType(validators.Payment, { kind: 'card', last4: 1, x: 1 })).toEqual({
      problem: 'last4 must be a string, not 1',
    });
  });

  it('does not try every way through a deep union', () => {
    const nest = (depth: number, extra: object): object | number =>
      depth === 0 ? 1 : { left: nest(depth - 1, extra), right: 2, op: 'times', ...extra };
    expect(fitToType(validators.Term, nest(90, { x: 1 }))).toEqual({ value: nest(90, {}) });
  });
});

it('compiles under the strictest settings, and requires nothing', () => {
  expect(tscErrors(filesIn(built.directory), strictest)).toEqual([]);
  expect([...built.files.values()].join('')).not.toContain('require(');
});

it('runs only its own format, and names the remedy for any other', () => {
  expect(built.files.get('declarations.ts')).toContain(`requireFormat(${outputFormat});`);
  for (const other of [outputFormat - 1, outputFormat + 1])
    expect(() => requireFormat(other)).toThrow('Run `wfc build`');
});
