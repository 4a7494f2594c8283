import { beforeAll, describe, expect, it } from 'vitest';
import { compile } from '../../compiler/compile.js';
import { fitToType } from '../../runtime/data/data-type.js';
import { validatorsOf } from '../data/support.js';
import { filesIn, serviceErrors, strictest, tscErrors } from '../emit/tsc.js';
import { generate } from '../support/build.js';
import { api, closed, component, integer, object, sourcesOf, string, textsIn } from './support.js';

const tagged = (by: string, more: object, make = object) =>
  make({ by: { const: by }, ...more }, ['by', ...Object.keys(more)]);
const zip = { ...string, minLength: 5 };
const schemas = {
  Open: object({ id: string, status: string, inner: { type: 'array', items: object({ a: integer }) } }, ['id']),
  Pair: { type: 'array', prefixItems: [string, integer], items: false, minItems: 2 },
  Row: { type: 'array', items: [string, { enum: [1, 2] }], additionalItems: { type: 'boolean' }, minItems: 1 },
  Both: {
    allOf: [
      object({ a: { enum: ['x', 'y'] }, b: object({ c: string }, ['c']) }, ['a']),
      object({ a: string, b: object({ d: string }) }, ['b']),
    ],
  },
  Needs: { type: 'object', required: ['a'], additionalProperties: integer },
  Tagged: { oneOf: [tagged('mail', { email: string }), tagged('post', { zip })] },
  Maybe: { ...string, enum: ['a'], nullable: true },
};
const declared = Object.entries(schemas).map(
  ([name, $jsonSchema]) => `  ${name}: ${JSON.stringify({ $jsonSchema })}\n`,
);
const types = `types:\n${declared.join('')}`;

describe('the generated type', () => {
  const uses = [
    ["const v: T.Open = { id: 'a', tenant: 'b' }", true],
    ['const v: T.Open = { tenant: 1 }', false],
    ['const [a, b]: [string, number] = given<T.Pair>()', true],
    ["const v: T.Pair = ['a']", false],
    ["const v: T.Pair = [1, 'a']", false],
    ["const v: T.Row[] = [['a'], ['a', 2, true, false]]", true],
    ["const v: T.Row = ['a', 3]", false],
    ["const v: { a: 'x' | 'y'; b: { c: string; d?: string } } = given<T.Both>()", true],
    ['const v: number = given<T.Needs>().a', true],
    ['const v: T.Needs = { b: 1 }', false],
    ["const v = given<T.Tagged>(); const w: string = v.by === 'post' ? v.zip : v.email", true],
    ["const v: T.Maybe[] = ['a', null]", true],
    ['const v: Activities["get"] = async () => given<Mine>()', true],
    ['const v: Activities["get"] = () => ({ ...given<Mine>(), tenant: 1 })', true],
    ['const v: Activities["get"] = () => ({ id: 1 })', false],
    ['given<ReturnType<typeof createClient>>().W.start(given<Mine>())', true],
  ] as const;
  let directory: string;
  let errors: string[][];
  beforeAll(async () => {
    ({ directory } = await generate(
      `workflow: W\ninput: Open\n${types}activities: { get: { output: Open } }\nsteps: [call: get]`,
    ));
    const head = `import type * as T from 'GENERATED/types.js';
      import type { Activities } from 'GENERATED/activities.js';
      import type { createClient } from 'GENERATED/client.js';
      interface Inner { a: number }
      interface Mine { id: string; inner: Inner[] }
      declare function given<Value>(): Value;`;
    errors = serviceErrors(
      directory,
      uses.map(([code]) => `${head}\n${code};`),
    );
  });

  it.each(uses.map((use, index) => [...use, index] as const))('%s: %s', (_, compiles, index) => {
    expect(errors[index].length === 0, errors[index].join()).toBe(compiles);
  });

  it('compiles under the strictest settings', () => {
    expect(tscErrors(filesIn(directory), strictest)).toEqual([]);
  });
});

it('lets a definition give and read the fields of an open schema, and still finds a slip', async () => {
  const steps = [
    ['{ call: put, with: { id: a, tenant: b, inner: [{ a: 1, more: 2 }] } }'],
    ['{ call: pair, with: [a, 1] }'],
    [`{ if: "input['tenant'] === 'a'", log: "\${ input.id }" }`],
    [`{ if: "input.tenant === 'a'", log: a }`, 'unlisted-field'],
    ['{ call: put, with: { id: a, stauts: b } }', 'unlisted-field'],
    [`{ if: "input.stauts === 'a'", log: a }`, 'unknown-field'],
    ['log: ${ input.tenant }', 'unknown-field'],
    ['{ call: pair, with: [1, a] }', 'wrong-type'],
  ];
  const head = 'workflow: W\ninput: Open\nactivities: { put: { input: Open }, pair: { input: Pair } }\nsteps:\n';
  const { diagnostics } = await compile(
    sourcesOf({ 'w.yaml': head + steps.map(([step]) => `  - ${step}\n`).join('') + types }),
  );
  expect(diagnostics.map(({ line, code }) => [steps[line - 5][0], code])).toEqual(steps.filter(([, code]) => code));
});

it('lets `in` tell the members of an open union apart', async () => {
  const input = JSON.stringify({
    $jsonSchema: { anyOf: [object({ email: string }, ['email']), object({ zip }, ['zip'])] },
  });
  const text = `workflow: W\ninput: ${input}\noutput: string\nsteps:\n  - return: "\${ 'email' in input ? input.email : input.zip }"`;
  expect((await compile(sourcesOf({ 'w.yaml': text }))).diagnostics).toEqual([]);
});

it('blames the member that a literal means, in the build', async () => {
  const text = `workflow: W\noutput: Tagged\nsteps: [return: { by: post, zip: "1" }]\n${types}`;
  const { diagnostics } = await compile(sourcesOf({ 'w.yaml': text }));
  expect(diagnostics).toMatchObject([{ message: expect.stringContaining('zip must NOT have fewer than 5') }]);
});

describe('the generated validator', () => {
  let validators: Awaited<ReturnType<typeof validatorsOf>>;
  beforeAll(async () => {
    validators = await validatorsOf({
      ...schemas,
      Named: {
        anyOf: [{ $ref: '#/$defs/a' }, { $ref: '#/$defs/b' }, { type: 'null' }],
        $defs: { a: object({ a: string }, ['a']), b: object({ zip }, ['zip']) },
      },
      Overlapping: { oneOf: [object({ a: string }), object({ b: string })] },
      Short: { anyOf: [closed({ a: string }), closed({ a: string, zip })] },
      Mixed: { type: 'array', prefixItems: [closed({ a: string }), object({ a: string })] },
      Conditional: JSON.parse(
        '{ "type": "object", "if": { "required": ["a"] }, "then": { "properties": { "b": {} } }, "properties": { "a": {} }, "unevaluatedProperties": false }',
      ),
    });
  });

  it.each([
    ['Tagged', { by: 'post', zip: '1' }, 'zip must NOT have fewer than 5 characters'],
    ['Tagged', { by: 'ship' }, 'by must be "mail" or "post"'],
    ['Named', { zip: '1' }, 'zip must NOT have fewer than 5 characters'],
    ['Overlapping', {}, 'it fits more than one member of a oneOf'],
    ['Short', { a: 'a', zip: '1' }, 'zip must NOT have fewer than 5 characters'],
    ['Row', ['a', 1, 2], '[2] must be a boolean, not 2'],
  ])('blames the part that was meant in a %s: %j', (name, value, problem) => {
    expect(fitToType(validators[name], value)).toEqual({ problem });
  });

  it.each([
    [
      'Mixed',
      [
        { a: 'a', x: 1 },
        { a: 'a', x: 1 },
      ],
      [{ a: 'a' }, { a: 'a', x: 1 }],
    ],
    ['Conditional', { a: 1, b: 1, x: 1 }, { a: 1, b: 1 }],
  ])('drops only what a %s refuses', (name, given, value) => {
    expect(fitToType(validators[name], given)).toEqual({ value });
  });
});

describe('the output', () => {
  const sizeOf = async (schemas: object, ...names: string[]) => {
    const types = names.map((name) => `  ${name}: { $jsonSchema: "api.json#/components/schemas/${name}" }\n`);
    const activities = names.map((name) => `  get${name}: { output: ${name} }\n`);
    const text = `types:\n${types.join('')}activities:\n${activities.join('')}`;
    const { files } = await generate(textsIn({ 'api.json': api(schemas), 'a.yaml': text }));
    return [...files.values()].join().length;
  };
  const ring = (length: number, make: (next: object) => object) =>
    Object.fromEntries(
      Array.from({ length }, (_, index) => [`S${index}`, make(component(`S${(index + 1) % length}`))]),
    );

  it('grows in step with schemas that extend one another twice', async () => {
    const twice = (next) =>
      object({ a: { allOf: [next, object({ c: string })] }, b: { allOf: [next, { required: ['a'] }] } });
    expect(await sizeOf(ring(20, twice), 'S0')).toBeLessThan(2.5 * (await sizeOf(ring(10, twice), 'S0')));
  });

  it('holds once what two types share, however long the way through it', async () => {
    const schemas = ring(250, (next) => object({ next }));
    expect(await sizeOf(schemas, 'S0', 'S1')).toBeLessThan(1.1 * (await sizeOf(schemas, 'S0')));
  });
});
