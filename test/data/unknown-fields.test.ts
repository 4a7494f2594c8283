import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { fitToType, toPayload } from '../../runtime/data/data-type.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { validatorsOf } from './support.js';

const sku = { type: 'string' };
const types = {
  Row: '{ sku: string }',
  Deep: '{ rows: "Row[]", byId: "Record<string, Row | null>" }',
  Card: '{ kind: [card], sku: string }',
  Bank: '{ kind: [bank], extra: unknown }',
  Tagged: 'Card | Bank',
  Other: '{ id: string, extra: unknown }',
  Untagged: 'Row | Other',
  Priced: '{ sku: string, price: number }',
  Wider: 'Row | Priced',
  Anything: 'Row | unknown',
  Order: '{ id: string, customer: { last: { id: string } } }',
  Linked: '{ "left?": Chain, "right?": Chain }',
  Chain: 'Linked | Row',
  Closed: { type: 'object', properties: { sku }, additionalProperties: false },
  Open: { type: 'object', properties: { sku } },
  Conditional: {
    type: 'object',
    properties: { sku },
    dependentSchemas: { sku: { properties: { size: true } } },
    unevaluatedProperties: false,
  },
  Special: '{ __proto__: string, constructor: string, toString: string, toJSON: string, then: string }',
  SpecialKeys: '"Record<string, Row>"',
  SpecialSet: { type: 'array', items: { type: 'string' }, uniqueItems: true },
  SpecialConst: JSON.parse('{ "const": { "__proto__": { "a": 1 } } }'),
};
let validators: Awaited<ReturnType<typeof validatorsOf<keyof typeof types>>>;
beforeAll(async () => {
  validators = await validatorsOf(types);
});

const result = (name: keyof typeof types, value: unknown, limits = defaultLimits) =>
  toPayload(validators[name], value, 'The result', limits);

const cycle = {};
Object.assign(cycle, { cycle });
const fail = () => {
  throw new Error('not loaded');
};
const extras: [string, PropertyDescriptor, string][] = [
  ['a BigInt', { value: 7n }, 'extra is a BigInt'],
  ['NaN', { value: [Number.NaN] }, 'extra[0] is NaN'],
  ['a Map', { value: new Map() }, 'extra is a value of type Map'],
  ['a function', { value: fail }, 'extra is a function'],
  ['a cycle', { value: cycle }, 'extra.cycle is a cycle'],
  ['an invalid Date', { value: new Date(Number.NaN) }, 'extra is an invalid Date'],
  ['a getter that throws', { get: fail }, 'not loaded'],
  ['a toJSON that throws', { value: { toJSON: fail } }, 'not loaded'],
  ['too deep', { value: Array.from({ length: 200 }).reduce((inner) => [inner], 1) }, 'payloadDepth'],
  ['too large', { value: 'x'.repeat(3e6) }, 'payloadBytes'],
  ['too large in bytes', { value: 'é'.repeat(1.5e6) }, 'payloadBytes'],
];

describe.each(extras)('a field that is %s', (_, extra, refusal) => {
  const plus = (fields: object) => Object.defineProperty({ ...fields }, 'extra', { ...extra, enumerable: true });
  const row = { sku: 'a' };

  it('is dropped where the type does not know it', () => {
    expect(result('Row', plus(row))).toEqual(row);
    expect(result('Closed', plus(row))).toEqual(row);
    expect(result('Conditional', plus(row))).toEqual(row);
    expect(result('Row', { toJSON: () => plus(row) })).toEqual(row);
    expect(result('Row', Object.setPrototypeOf(plus(row), class Entity {}.prototype))).toEqual(row);
    expect(result('Deep', plus({ rows: [plus(row)], byId: { a: plus(row), b: null } }))).toEqual({
      rows: [row],
      byId: { a: row, b: null },
    });
  });

  it('is dropped where only another member of the union knows it', () => {
    expect(result('Tagged', plus({ kind: 'card', ...row }))).toEqual({ kind: 'card', ...row });
    expect(result('Untagged', plus(row))).toEqual(row);
  });

  it('is refused where it is kept', () => {
    expect(() => result('Tagged', plus({ kind: 'bank' }))).toThrow(refusal);
    expect(() => result('Untagged', plus({ id: 'a' }))).toThrow(refusal);
    expect(() => result('Open', plus(row))).toThrow(refusal);
    expect(() => result('Anything', plus(row))).toThrow(refusal);
  });

  it('does not hide the real fault', () => {
    expect(() => result('Row', plus({ sku: 1 }))).toThrow('sku must be a string');
    expect(() => result('Tagged', plus({ kind: 'card', sku: 1 }))).toThrow('sku must be a string');
  });
});

it('reads a known field once, and an unknown one never', () => {
  const read = [];
  const value = new Proxy({ sku: 'a', id: 'b', lazy: 1 }, { get: (row, field) => read.push(field) && row[field] });
  result('Untagged', value);
  expect(read.filter((field) => typeof field === 'string')).toEqual(['sku', 'id']);
});

it('does not turn to a smaller member to be rid of a NaN', () => {
  expect(() => result('Wider', { sku: 'a', price: Number.NaN })).toThrow('price is NaN');
});

it('keeps what a type allows without naming it', () => {
  expect(result('Anything', { sku: 'a', more: 1 })).toEqual({ sku: 'a', more: 1 });
  expect(result('Conditional', { sku: 'a', size: 1 })).toEqual({ sku: 'a', size: 1 });
});

it('follows a cycle as far as the type goes', () => {
  const order = { id: 'a', customer: {} };
  Object.assign(order.customer, { last: order });
  expect(result('Order', order)).toEqual({ id: 'a', customer: { last: { id: 'a' } } });
  const link = {};
  expect(() => result('Chain', Object.assign(link, { left: link }))).toThrow('is a cycle');
});

it('counts only the kept fields towards the size', () => {
  const limits = { ...defaultLimits, payloadBytes: 100 };
  const [short, long] = ['a'.repeat(60), 'a'.repeat(100)];
  expect(result('Untagged', { extra: short, sku: short }, limits)).toEqual({ sku: short });
  expect(() => result('Untagged', { extra: short, id: short }, limits)).toThrow('payloadBytes');
  expect(() => result('Row', { sku: long }, limits)).toThrow('payloadBytes');
});

it('gives what trimming the whole value would', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('card', 'bank', 1, null),
      fc.dictionary(fc.constantFrom('sku', 'kind', 'id', 'extra', 'price', 'left', 'size', 'x'), tie('value')),
    ),
  }));
  const name = fc.constantFrom('Tagged', 'Untagged', 'Wider', 'Anything', 'Chain', 'Conditional');
  const agrees = fc.property(name, value, (name, value) => {
    const fitted = fitToType(validators[name], value);
    if ('value' in fitted) expect(result(name, value)).toEqual(fitted.value);
    else expect(() => result(name, value)).toThrow('does not fit its type');
  });
  fc.assert(agrees, { seed: 1, numRuns: 1000 });
});

describe('a name that JavaScript treats specially', () => {
  const names = ['__proto__', 'constructor', 'toString', 'toJSON', 'then'];
  const having = (keys: string[], value: unknown) => Object.fromEntries(keys.map((key) => [key, value]));
  const same = (one: unknown, other: unknown) => expect(JSON.stringify(one)).toBe(JSON.stringify(other));

  it('is a field or a key like any other', () => {
    same(result('Special', { ...having(names, 'a'), valueOf: 1n }), having(names, 'a'));
    same(result('SpecialKeys', having(names, { sku: 'a', x: 1n })), having(names, { sku: 'a' }));
    same(result('Row', { ...having(names, 1n), sku: 'a' }), { sku: 'a' });
  });

  it.each(names)('is not found on the prototype: %s', (name) => {
    const others = names.filter((other) => other !== name);
    expect(() => result('Special', having(others, 'a'))).toThrow(`${name} is missing`);
    expect(validators.SpecialSet.problem([name, 'a'])).toBeUndefined();
    expect(validators.SpecialSet.problem([name, name])).toContain('duplicate');
  });

  it('may stand in a constant', () => {
    expect(validators.SpecialConst.problem(types.SpecialConst.const)).toBeUndefined();
    expect(validators.SpecialConst.problem({})).toBeDefined();
  });
});
