import { fullFormats } from 'ajv-formats/dist/formats.js';
import fc from 'fast-check';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { fitToType, toPayload } from '../../runtime/data/data-type.js';
import { equal } from '../../runtime/data/equality.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { schemaFormats } from '../../runtime/data/schema-formats.js';
import { validatorsOf } from './support.js';

const self = { $ref: '#' };
const children = { type: 'array', items: self };
const closed = (properties, required) => ({ type: 'object', properties, required, additionalProperties: false });
const members = [
  closed({ children, title: { type: 'string' } }, ['children', 'title']),
  closed({ children, ordered: { const: true } }, ['children']),
  closed({ text: { type: 'string' } }, ['text']),
];
const open = { properties: { children, text: { type: 'string' } } };
const levels = 30;
const ladder = Object.fromEntries(
  Array.from({ length: levels }, (_, level) => {
    const next = { $ref: `#/$defs/l${level + 1}` };
    return [`l${level}`, { anyOf: [{ ...next, minProperties: 1 }, next] }];
  }),
);

const types = {
  Node: 'Section | List | Text',
  Section: '{ children: "Node[]", "title?": string }',
  List: '{ children: "Node[]", "ordered?": boolean }',
  Text: '{ text: string }',
  // One member leads through the whole value without meeting the union again.
  Mixed: 'Plain | Loose | Fancy | Text',
  Plain: '{ children: "Plain[]" }',
  Loose: '{ children: unknown, loose: boolean }',
  Fancy: '{ children: "Mixed[]", "ordered?": boolean }',
  AnyOf: { anyOf: [closed({ children, title: { type: 'string' } }, ['children']), ...members] },
  OneOf: { oneOf: members },
  AllOf: { allOf: [open, open], propertyNames: { maxLength: 8 } },
  Conditional: { if: open, else: open, dependentSchemas: { children: open }, propertyNames: { maxLength: 8 } },
  Unevaluated: {
    $ref: '#/$defs/part',
    unevaluatedProperties: false,
    $defs: { part: { anyOf: [open, { ...open, properties: { ...open.properties, ordered: true } }] } },
  },
  Ladder: { $ref: '#/$defs/l0', $defs: { ...ladder, [`l${levels}`]: closed({ text: { type: 'string' } }, []) } },
  Nodes: '"Node[]"',
  ByKey: '"Record<string, Node[]>"',
  Distinct: { type: 'array', uniqueItems: true, items: { anyOf: [self, { not: { type: 'array' } }] } },
  Contains: { type: 'array', contains: { $ref: '#/$defs/text' }, $defs: { text: members[2] } },
};
let validators: Awaited<ReturnType<typeof validatorsOf<keyof typeof types>>>;
beforeAll(async () => {
  validators = await validatorsOf(types);
});

/** Counts the objects opened, and the items and characters copied. It stops `work` once they pass `most`. */
function within<T>(most: number, work: () => T): T {
  let count = 0;
  const counted = [
    [Object, 'keys', () => 1],
    [Object, 'entries', () => 1],
    [Array.prototype, 'concat', (list) => list.length],
    [String.prototype, 'replace', (text) => text.length],
  ].map(([owner, name, costOf]) => {
    const original = owner[name];
    owner[name] = function (...given) {
      count += costOf(this);
      if (count > most) throw new Error(`more than ${most} operations`);
      return original.apply(this, given);
    };
    return () => (owner[name] = original);
  });
  try {
    const result = work();
    if (count === 0 || count > most) throw new Error(`${count} operations`);
    return result;
  } finally {
    for (const restore of counted) restore();
  }
}

const depth = 48;
const leaves = 20;
const text = { text: 'a' };
const nest = (leaf, more = {}, level = depth) =>
  level === 0
    ? leaf
    : { children: [...Array.from({ length: leaves }, () => ({ ...text })), nest(leaf, more, level - 1)], ...more };
const budget = 40 * depth * leaves;
const deepest = `${`children[${leaves}].`.repeat(depth)}text`;

describe.each(['Node', 'Mixed', 'AnyOf', 'OneOf', 'AllOf', 'Conditional', 'Unevaluated'] as const)('%s', (name) => {
  it('accepts a deep value in linear time', () => {
    const value = nest(text, { ordered: true });
    expect(within(budget, () => validators[name].problem(value))).toBeUndefined();
  });

  it('refuses one with a wrong leaf in linear time', () => {
    const value = nest({ text: 1 });
    expect(within(budget, () => fitToType(validators[name], value))).toHaveProperty('problem');
  });
});

it.each(['Node', 'Mixed', 'AnyOf', 'OneOf'] as const)('trims a deep %s in linear time', (name) => {
  const value = nest(text, { ordered: true, extra: 1 });
  const trimmed = nest(text, { ordered: true });
  expect(within(budget, () => fitToType(validators[name], value))).toEqual({ value: trimmed });
  const limits = { ...defaultLimits, payloadDepth: 200 };
  expect(within(budget, () => toPayload(validators[name], value, 'It', limits))).toEqual(trimmed);
});

it.each(['Node', 'AllOf'] as const)('names the wrong leaf of a deep %s', (name) => {
  const value = nest({ text: 1 });
  expect(within(budget, () => validators[name].problem(value))).toBe(`${deepest} must be a string, not 1`);
});

it('does not try every way through unions within unions', () => {
  expect(within(1000, () => validators.Ladder.problem({ text: 1 }))).toBe('text must be a string, not 1');
});

it('forgets its verdicts, so that a value may change between checks', () => {
  const leaf = { text: 'a' as unknown };
  const value = nest(leaf);
  expect(validators.Node.problem(value)).toBeUndefined();
  leaf.text = 1;
  expect(validators.Node.problem(value)).toContain(deepest);
});

it('keeps apart the fields that each use of a remembered verdict evaluates', () => {
  expect(validators.Unevaluated.problem({ ...nest(text), other: 1 })).toBe('other is not a known field');
  expect(validators.Unevaluated.problem({ text: 'a', constructor: 1 })).toBe('constructor is not a known field');
});

describe('a long list', () => {
  const length = 5000;
  const wrong = Array.from({ length }, (_, text) => ({ text }));

  it('is refused at its first wrong item', () => {
    expect(within(100, () => validators.Nodes.problem(wrong))).toBe('[0].text must be a string, not 0');
  });

  it('is searched once by `contains`', () => {
    expect(within(2 * length, () => validators.Contains.problem(wrong))).toBe(
      'it must contain at least 1 valid item(s)',
    );
    expect(within(2 * length, () => validators.Contains.problem([...wrong, text]))).toBeUndefined();
  });

  it('is read once by `uniqueItems`, however deep it stands', () => {
    const deep = Array.from({ length: 50 }).reduce((inner) => [inner, 0], wrong);
    expect(within(2 * length, () => validators.Distinct.problem(deep))).toBeUndefined();
    expect(within(2 * length, () => validators.Distinct.problem([...wrong, { text: 7 }]))).toContain(`7 and ${length}`);
  });

  it('does not spell a long key for each item, nor in the message', () => {
    const value = { ['k'.repeat(length)]: [...Array.from({ length }, () => text), 1] };
    expect(within(20 * length, () => validators.ByKey.problem(value))).toMatch(/^\["k{200}…"\]\[5000\] must be/);
  });
});

it('finds a repeated item just where two are equal', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(0, 1, '0', '1', '[', '[0', '{', null, true),
      fc.tuple(tie('value')),
      fc.constant([]),
      fc.dictionary(fc.constantFrom('0', 'a', '__proto__'), tie('value'), { maxKeys: 2 }),
    ),
  }));
  const agrees = fc.property(fc.array(value, { maxLength: 6 }), (items) => {
    const repeats = items.some((item, index) => items.slice(0, index).some((other) => equal(item, other)));
    expect(validators.Distinct.problem(items) !== undefined).toBe(repeats);
  });
  fc.assert(agrees, { seed: 1, numRuns: 2000 });
});

it('gives the URL parser no host on which it would take long', () => {
  const isUrl = schemaFormats['wfc:url'] as (text: string) => boolean;
  const long = '例'.repeat(3000);
  expect([`https://${long}`, `HTTP:\\${long}/a`].filter(isUrl)).toEqual([]);
  expect([`https://${long}@a.b/${long}`, `data:,${long}`].every(isUrl)).toBe(true);
});

describe('the format url', () => {
  const isUrl = schemaFormats.url as (text: string) => boolean;
  const pattern = fullFormats.url as RegExp;

  it("means what the library's pattern does", () => {
    const piece = fc.constantFrom('a.bc', 'a.bc', 'a', '-', '.', ':', ':80', '@', '/', '?', ' ', '8.8.8.8', '10.0.0.1');
    const agrees = fc.property(fc.array(piece, { maxLength: 7 }), (pieces) => {
      const text = `https://${pieces.join('')}`;
      expect(isUrl(text)).toBe(pattern.test(text));
    });
    fc.assert(agrees, { seed: 1, numRuns: 5000 });
  });

  it('shows that pattern nothing on which it backtracks', () => {
    const test = vi.spyOn(pattern, 'test');
    onTestFinished(() => test.mockRestore());
    expect(isUrl(`http://${':'.repeat(1000)}@a/${'@b:1/'.repeat(2)}`)).toBe(false);
    expect(test.mock.calls.flat()).toEqual(['http://a', 'http://b:1', 'http://b:1']);
  });
});
