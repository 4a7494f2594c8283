import { describe, expect, test } from 'vitest';
import { validatorFor } from '../../compiler/emit/types/build-time-validator.js';
import { readEach, readTypes } from './support.js';

const prelude = `
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import * as mini from 'zod/mini';
interface Base { id: string; note?: string | null }
interface Order extends Base { total: number; paid: boolean }
interface Page<Item, Cursor = string> { items: Item[]; next: Cursor | null }
enum Tier { Gold = 'gold', Silver = 'silver' }
const enum Level { Low, High = 10 }
declare const brand: unique symbol;
type Brand<T, Name> = T & { readonly [brand]: Name };
interface Tags extends Array<string> {}
const colours = ['red', 'green'] as const;
class Dto { @missing() name!: string; count = 0; static make() { return new Dto(); } constructor(public at: number = 1) {} }
interface Tree { value: number; children: Tree[] }
interface Person { employer?: Company }
interface Company { staff: Person[] }
type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
interface Address { a: string; b: string; c: string; d: string; e: string; f: string; g: string; h: string }
type DeepPartial<T> = { [K in keyof T]?: T[K] extends object ? DeepPartial<T[K]> : T[K] };

const four = z.object({
  id: z.uuid().brand<'Id'>(),
  count: z.number().int().min(1).refine((n) => unheardOf(n)),
  tier: z.enum(['gold', 'silver']).default('gold'),
  note: z.string().nullish(),
  size: z.string().transform((text) => text.length),
});
const three = z3.object({ id: z3.string().brand('Id'), tier: z3.nativeEnum(Tier).default(Tier.Gold), raw: z3.unknown() });
const payment = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('cash') }),
  z.strictObject({ kind: z.literal('card'), last4: z.string() }),
]);
const category = z.object({ name: z.string(), get parts() { return z.array(category); } });
const lazy: z3.ZodType<Tree> = z3.lazy(() => z3.object({ value: z3.number(), children: z3.array(lazy) }));
const small = mini.object({ tags: mini.array(mini.string()), by: mini.record(mini.string(), mini.number()) });
const open = z.object({ any: z.any(), none: z.object({}), json: z.json() });
`;

const address = '{ a: string, b: string, c: string, d: string, e: string, f: string, g: string, h: string }';

const lowered = [
  ["{ a: 'npm/@ts-rest'; b: `// @ts-ignore` }", '{ a: "npm/@ts-rest", b: "// @ts-ignore" }'],
  ['Order', '{ id: string, note?: string | null, total: number, paid: boolean }'],
  ['Base & { extra: 1 }', '{ extra: 1, id: string, note?: string | null }'],
  ["Pick<Order, 'paid' | 'total'>", '{ total: number, paid: boolean }'],
  ["Required<Omit<Order, 'paid' | 'total'>>", '{ id: string, note: string | null }'],
  ['Readonly<Partial<Base>>', '{ id?: string, note?: string | null }'],
  ['DeepPartial<{ a: { b: 1 } }>', '{ a?: { b?: 1 } }'],
  ['Page<number>', '{ items: number[], next: string | null }'],
  ["{ kind: 'b'; y: 2 } | { kind: 'a'; x: 1 }", "{ kind: 'a', x: 1 } | { kind: 'b', y: 2 }"],
  ["({ kind: 'a' } | { kind: 'b' }) & { kind: 'a' }", "{ kind: 'a' }"],
  ['{ a: 1; b?: never } | { a?: undefined; b: 2 }', '{ a: 1 } | { b: 2 }'],
  ['Tier', "'gold' | 'silver'"],
  ['Level | -1 | 2', '-1 | 0 | 2 | 10'],
  ['(typeof colours)[number]', "'green' | 'red'"],
  ['`${Tier}-${1 | 2}`', "'gold-1' | 'gold-2' | 'silver-1' | 'silver-2'"],
  ["'auto' | (string & {}) | false", 'false | string'],
  ['{ a: string | undefined; b: unknown; c: any; d: null }', '{ a?: string, b: unknown, c: unknown, d: null }'],
  ["Brand<string, 'A'> | Brand<string, 'B'> | (number & { __unit: 'ms' })", 'number | string'],
  [
    "{ a: Brand<Base, 'A'>; b: Brand<1[], 'B'>; c: Brand<boolean, 'C'> }",
    '{ a: { id: string, note?: string | null }, b: 1[], c: boolean }',
  ],
  [
    '{ a: readonly (readonly 1[])[]; b: ReadonlyArray<1 | 2>; c: Tags }',
    '{ a: readonly (readonly 1[])[], b: readonly (1 | 2)[], c: string[] }',
  ],
  ['{ [key: string]: Record<number, boolean> }', 'Record<string, Record<number, boolean>>'],
  ["Partial<Record<Brand<string, 'Id'>, number>>", 'Partial<Record<string, number>>'],
  ["Record<'z' | Tier, 1>", '{ gold: 1, silver: 1, z: 1 }'],
  ['{ a: Record<string, never>; b: {} }', '{ a: {}, b: {} }'],
  [`{ 'a b': "it's"; __proto__: 1; 2: 2; __v: 3 }`, `{ 'a b': "it's", __proto__: 1, '2': 2, __v: 3 }`],
  ['Dto', '{ at: number, name: string, count: number }'],
  ['Tree', '{ value: number, children: T[] }'],
  ['Person', '{ employer?: { staff: T[] } }'],
  ['Json', 'boolean | number | string | Record<string, T> | T[] | null'],
  ['{ top: Tree }', '{ top: T_top }', { T_top: '{ value: number, children: T_top[] }' }],
  ['{ from: Address; to: Address }', '{ from: T_from, to: T_from }', { T_from: address }],
  [
    'z.infer<typeof four>',
    "{ id: string, count: number, tier: 'gold' | 'silver', note?: string | null, size: number }",
  ],
  [
    'z.input<typeof four>',
    "{ id: string, count: number, tier?: 'gold' | 'silver', note?: string | null, size: string }",
  ],
  ['z3.infer<typeof three>', "{ id: string, tier: 'gold' | 'silver', raw?: unknown }"],
  ['z3.input<typeof three>', "{ id: string, tier?: 'gold' | 'silver', raw?: unknown }"],
  ['z.infer<typeof payment>', "{ kind: 'cash' } | { kind: 'card', last4: string }"],
  ['z.infer<typeof category>', '{ name: string, parts: T[] }'],
  ['z3.infer<typeof lazy>', '{ value: number, children: T[] }'],
  ['mini.infer<typeof small>', '{ tags: string[], by: Record<string, number> }'],
  [
    'z.infer<typeof open>',
    '{ any: unknown, none: {}, json: T_json }',
    { T_json: 'boolean | number | string | Record<string, T_json> | T_json[] | null' },
  ],
];

/** What YAML can say only as a JSON Schema: the type, values that fit it, and values that do not. */
const schemas = [
  ['[string, number?]', [['a'], ['a', 1]], [[], [1], ['a', 'b'], ['a', 1, 2]]],
  ['readonly [1, ...Base[]]', [[1], [1, { id: 'a' }]], [[], [1, {}], [1, { id: 'a', other: 1 }]]],
  [
    '[Tree, Tree]',
    [
      [
        { value: 1, children: [{ value: 2, children: [] }] },
        { value: 3, children: [] },
      ],
    ],
    [
      [
        { value: 1, children: [1] },
        { value: 3, children: [] },
      ],
    ],
  ],
  ['never[]', [[]], [[1]]],
  ['`ord_${string}`', ['ord_', 'ord_1\n2'], ['ord', 'xord_1', 1]],
  ['`${string}-${string}.(${number})`', ['a-b-c.(1)', '-.(-1.5e3)'], ['a-bx(1)', 'a-b.()', 'ab.(1)', 'a-b.(1)x']],
  ['`${bigint}px`', ['10px', '-1px'], ['1.5px', 'px']],
  ['`${number}s` | `${number}ms`', ['1s', '1ms'], ['1m', 'x1ms', '1sx']],
  ['Uppercase<string>', ['É1', ''], ['Aé']],
  ['Capitalize<string>', ['Ab'], ['ab']],
  ['`a${string}` & `${string}z`', ['az'], ['a', 'z']],
  ['{ id: string; [key: string]: string | number }', [{ id: 'a', n: 1 }], [{ n: 1 }, { id: 1 }, { id: 'a', n: true }]],
  ['{ [key: `x-${string}`]: number }', [{}, { 'x-a': 1 }], [{ a: 1 }, { 'x-a': 'a' }]],
];

describe('a TypeScript type', () => {
  let all: ReturnType<typeof readEach>;
  const resultOf = (index) => {
    all ??= readEach(
      [...lowered, ...schemas].map(([type]) => type),
      prelude,
    );
    return all[index];
  };

  test.each(lowered.map((row, index) => [row[0], index]))('%s is as if written in YAML', (_, index) => {
    const [, type, others] = lowered[index];
    expect(resultOf(index)).toEqual({ types: { T: type, ...others }, said: [] });
  });

  test.each(schemas.map((row, index) => [row[0], index]))('%s takes its values and no others', (_, index) => {
    const [, fitting, others] = schemas[index];
    const { types, said } = resultOf(lowered.length + index);
    expect(said).toEqual([]);
    const { validate } = validatorFor(types.T);
    expect([...fitting, ...others].filter((value) => validate(value))).toEqual(fitting);
  });
});

test('a type that doubles at each of 40 levels is written once for each', () => {
  const levels = Array.from({ length: 40 }, (_, n) => `interface L${n} { left: L${n + 1}; right: L${n + 1} }`);
  const { types, said } = readTypes(['Top', 'Pair'], {
    'src/types.ts': `export type Top = L0; export type Pair = [L0, L0]; type L40 = string;\n${levels.join('\n')}`,
  });
  expect(said).toEqual([]);
  expect(JSON.stringify(types).length).toBeLessThan(12_000);
});

test('the name of a part never takes that of a declared type', () => {
  const { types } = readTypes([], {
    'src/types.ts': 'export interface A { b: [1] }',
    'definitions/types.yaml': 'types: { A: { $typescript: ../src/types.ts#A }, A_b: string }',
  });
  expect(types).toMatchObject({ A: '{ b: A_b_2 }', A_b: 'string' });
});
