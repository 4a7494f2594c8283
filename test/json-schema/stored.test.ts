import { describe, expect, it } from 'vitest';
import { fingerprintOf } from '../../compiler/compat/fingerprint.js';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { compile } from '../../compiler/compile.js';
import { judging } from '../../runtime/data/format-1.js';
import { filesIn, tscErrors } from '../emit/tsc.js';
import { generate, sourcesOf } from '../support/build.js';
import { compare, parse, release } from '../versions/support.js';
import { api, component, expectVerdicts, integer, object, string, textsIn, validatorOf } from './support.js';

const taking = (given: unknown, files = {}) =>
  textsIn({
    'w.yaml': `workflow: W\ninput: ${JSON.stringify({ $jsonSchema: given })}\nsteps: [sleep: 1s]\n`,
    ...files,
  });
const fingerprintIn = (files) => {
  const { current } = parse(files);
  return fingerprintOf({ workflow: current.workflows[0], declarations: declarationsOf(current) });
};

// The fingerprints are those of the compiler that knew no other form.
it.each([
  [
    'b2c5ec7de30c89b5',
    taking({ $schema: 'http://json-schema.org/draft-07/schema#', items: [{ ...string, nullable: true }], 'x-a': 1 }),
  ],
  [
    '658205890a569612',
    taking('a.json', {
      'a.json': { $id: 'urn:a', items: { $ref: 'b.schema.yaml#/n', minimum: 1 } },
      'b.schema.yaml': { n: integer, m: string },
    }),
  ],
  [
    '4821a9439300c8b4',
    taking(
      { $ref: 'api.json#/components/schemas/T' },
      { 'api.json': api({ T: object({ a: component('A') }), A: string, B: integer }) },
    ),
  ],
])('keeps the fingerprint %s of a schema that release 0.1.0 took', (fingerprint, files) => {
  expect(fingerprintIn(files)).toBe(fingerprint);
});

it.each([
  [{ properties: { a: string } }, 7, true],
  [{ ...string, enum: ['a'], nullable: true }, null, false],
  [{ ...string, allOf: [string], nullable: true }, null, false],
])('judges a turn of format 1 as it was judged: %j, %j', (schema, value, wasTaken) => {
  const validator = validatorOf(schema);
  expect([judging(true, () => validator.validate(value)), validator.validate(value)]).toEqual([wasTaken, !wasTaken]);
});

it('keeps the meaning that the release gave to keywords beside $ref', () => {
  const schema = { $schema: 'http://json-schema.org/draft-04/schema#', $ref: '#/n', maximum: 1, n: integer };
  expectVerdicts(validatorOf(schema), [1], [2]);
});

it('builds a frozen version whose values fitted only the looser types of its release', async () => {
  const first = `workflow: W
input: { numbers: "number[]" }
activities:
  plot:
    input: { $jsonSchema: { type: array, prefixItems: [{ type: number }, { type: number }], minItems: 2, items: false } }
steps: [{ call: plot, with: "\${ input.numbers }" }]
`;
  const found = async (files) =>
    (await compile(sourcesOf(files))).diagnostics.map(({ severity, code }) => `${severity} ${code}`);
  expect((await compile(sourcesOf({ 'w.yaml': first }))).diagnostics).toMatchObject([
    { severity: 'error', message: 'the input of plot must be [number, number], but this is number[]' },
  ]);

  const project = {
    ...release({ 'w.yaml': first }),
    'w.yaml': 'workflow: W\nversion: 2\ninput: { numbers: "number[]" }\nsteps: [sleep: 1s]\n',
  };
  expect(await found(project)).toEqual(['warning wrong-type']);
  expect(tscErrors(filesIn((await generate(project)).directory))).toEqual([]);
});

describe('a released schema from an OpenAPI file', () => {
  const tags = { type: 'array', items: [string, { ...integer, maximum: 9 }] };
  const schemas = {
    Pet: object({ id: { ...integer, format: 'unix-time' }, owner: { ...component('Owner'), nullable: true }, tags }),
    Owner: object({ age: { minimum: 1, exclusiveMinimum: true }, pet: component('Pet') }),
    Unused: string,
  };
  const using = (changed: object) =>
    taking('api.json#/components/schemas/Pet', { 'api.json': api({ ...schemas, ...changed }) });
  const frozen = release(using({}));
  const withField = (name: string, schema: object) => ({ Pet: object({ ...schemas.Pet.properties, [name]: schema }) });

  it('is frozen whole, and has the same fingerprint from there', () => {
    const [{ workflow, namespace }] = parse(frozen).released;
    expect(fingerprintOf({ workflow, declarations: declarationsOf(namespace) })).toBe(fingerprintIn(using({})));
    expect(compare({ ...using({ Unused: integer }), ...frozen })).toEqual({ diagnostics: [], refrozen: {} });
  });

  it.each([
    ['an annotation', withField('id', { ...integer, format: 'serial', example: 1, 'x-a': 1 }), undefined],
    ['a wider item of a tuple', withField('tags', { ...tags, items: [string, integer] }), undefined],
    [
      'the same bound in a later draft',
      { Owner: object({ ...schemas.Owner.properties, age: { exclusiveMinimum: 1 } }) },
      undefined,
    ],
    ['a new optional field with a new schema', withField('note', component('Unused')), undefined],
    ['nullable removed', withField('owner', component('Owner')), 'properties/owner'],
    [
      'a narrower item of a tuple',
      withField('tags', { ...tags, items: [string, { ...integer, maximum: 8 }] }),
      'prefixItems/1/maximum',
    ],
    ['a narrower schema behind a reference', { Owner: { ...schemas.Owner, required: ['age'] } }, 'Owner/required'],
  ])('is compared after %s', (_, changed, place) => {
    const { diagnostics } = compare({ ...using(changed), ...frozen });
    expect(diagnostics.map(({ message }) => message)).toEqual(place ? [expect.stringContaining(place)] : []);
  });
});

it('compares a schema in the form of the release with its next version in the normal form', () => {
  const using = (more: object) =>
    taking('a.json', { 'a.json': object({ b: { $ref: 'b.json' }, ...more }), 'b.json': string });
  const edited = using({ key: { ...string, format: 'cuid' }, next: { $ref: '#' } });
  expect(compare({ ...edited, ...release(using({})) }).diagnostics).toEqual([]);
});
