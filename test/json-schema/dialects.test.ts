import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { api, closed, component, expectVerdicts, integer, object, string, validatorOf } from './support.js';

type Row = [name: string, schema: object, taken: unknown[], refused: unknown[]];

const draft4 = { $schema: 'http://json-schema.org/draft-04/schema#' };
const node = (reference: object) => object({ next: reference });

describe('JSON Schema', () => {
  it.each<Row>([
    [
      'boolean bounds',
      { ...draft4, minimum: 1, exclusiveMinimum: true, maximum: 3, exclusiveMaximum: false },
      [2, 3],
      [1, 4],
    ],
    [
      'an id of draft 4',
      { ...draft4, id: 'urn:a', items: { $ref: '#n' }, definitions: { n: { id: '#n', ...integer } } },
      [[1]],
      [['a']],
    ],
    [
      'nothing beside $ref in draft 4',
      { ...draft4, id: 'urn:a', items: { $ref: '#/definitions/n', maximum: 1 }, definitions: { n: integer } },
      [[2]],
      [['a']],
    ],
    ['keywords beside $ref in later drafts', { $ref: '#/$defs/n', maximum: 1, $defs: { n: integer } }, [1], [2, 'a']],
    ['a list of items', { items: [string, integer], additionalItems: false }, [[], ['a', 1]], [[1], ['a', 1, 2]]],
    ['prefixItems', { prefixItems: [string], items: integer }, [['a', 1, 2]], [['a', 'b']]],
    ['additionalItems without a list', { items: string, additionalItems: false }, [['a', 'b']], [[1]]],
    ['a list of items with unevaluatedItems', { items: [string], unevaluatedItems: false }, [['a']], [['a', 1]]],
    ['a pointer into a list of items', { items: [integer, { $ref: '#/items/0' }] }, [[1, 2]], [[1, 'a']]],
    [
      'dependencies',
      { dependencies: { a: ['b'], c: { required: ['d'] } } },
      [{ a: 1, b: 1 }, {}],
      [{ a: 1 }, { c: 1 }],
    ],
    [
      'unevaluatedProperties',
      { allOf: [{ $ref: '#/$defs/a' }], unevaluatedProperties: false, $defs: { a: object({ a: {} }) } },
      [{ a: 1 }],
      [{ b: 1 }],
    ],
    ['$anchor', { items: { $ref: '#n' }, $defs: { a: { $anchor: 'n', ...integer } } }, [[1]], [['a']]],
    [
      'a schema with its own $id',
      {
        $id: 'https://a.test/a',
        items: { $ref: 'b' },
        $defs: { n: string, b: { $id: 'b', $ref: '#/$defs/n', $defs: { n: integer } } },
      },
      [[1]],
      [['a']],
    ],
    [
      '$dynamicRef',
      {
        $id: 'urn:a',
        $ref: 'urn:list',
        $defs: {
          item: { $dynamicAnchor: 'item', ...integer },
          list: { $id: 'urn:list', items: { $dynamicRef: '#item' }, $defs: { item: { $dynamicAnchor: 'item' } } },
        },
      },
      [[1]],
      [['a']],
    ],
    [
      '$recursiveRef',
      {
        $id: 'urn:a',
        $recursiveAnchor: true,
        $ref: 'urn:node',
        required: ['id'],
        $defs: { node: { $id: 'urn:node', $recursiveAnchor: true, ...node({ $recursiveRef: '#' }) } },
      },
      [{ id: 1, next: { id: 2 } }],
      [{ id: 1, next: {} }],
    ],
    [
      'escaped pointers',
      {
        prefixItems: [{ $ref: '#/$defs/a~1b~0' }, { $ref: '#/$defs/L%C2%ABa%20b' }, { $ref: '#/$defs/5%' }],
        $defs: { 'a/b~': integer, 'L«a b': string, '5%': false },
      },
      [[1, 'a']],
      [['a'], [1, 1], [1, 'a', 1]],
    ],
    [
      'properties named like keywords',
      object({ $ref: integer, $id: integer, id: integer, nullable: integer, enum: integer, $async: integer }),
      [{ $ref: 1, $id: 1 }],
      [{ $ref: 'a' }, { $id: 'a' }, { enum: 'a' }, null],
    ],
    [
      'references in annotations',
      { ...integer, example: { $ref: 'https://a.test' }, default: { id: 1 }, 'x-a': { $id: 1, $ref: 'no.json' } },
      [1],
      ['a'],
    ],
    ['unknown formats and keywords', { ...string, format: 'cuid', tsType: 'Id', $async: true }, ['?'], [1]],
    [
      'the formats of OpenAPI',
      { prefixItems: [{ format: 'int32' }, { format: 'byte' }, { format: 'int64' }] },
      [[1, 'YQ==', '9']],
      [[2 ** 31], [1, '?']],
    ],
    ['an empty enum', object({ a: { enum: [] } }), [{}], [{ a: 1 }]],
    ['properties without a type', { properties: { a: { items: string } } }, [{ a: [] }], [7, null, { a: 'b' }]],
    [
      'a part without a type',
      { allOf: [object({ a: { type: ['object', 'null'] } }), { properties: { a: { properties: { b: string } } } }] },
      [{ a: null }],
      [{ a: { b: 1 } }],
    ],
    ['a condition without a type', { not: { properties: { a: string } } }, [{ a: 1 }], [7]],
  ])('reads %s', (_, schema, taken, refused) => {
    expectVerdicts(validatorOf('a.json', { 'a.json': schema }), taken, refused);
  });

  it.each([
    [String.raw`^\d{3}\-\_\:$`, '123-_:', '123'],
    [String.raw`^[\w-.]+\@$`, 'a-.@', 'a,@'],
    [String.raw`^[\p{L}\ ]+$`, 'é a', 'p{L}'],
    ['^{a}]$', '{a}]', 'a'],
    [String.raw`\A(?P<x>a)(?P=x)\Z`, 'aa', 'AaaZ'],
    [String.raw`^[^\000-\037]$`, '7', '\n'],
    ['(?i)^a[b-d][^e]$', 'ACf', 'acE'],
    ['^[[:alpha:]]{,2}$', 'ab', 'abc'],
  ])('reads the pattern %s', (pattern, taken, refused) => {
    expectVerdicts(validatorOf({ pattern }), [taken], [refused]);
    expectVerdicts(validatorOf({ patternProperties: { [pattern]: false } }), [{ [refused]: 1 }], [{ [taken]: 1 }]);
  });
});

describe('OpenAPI', () => {
  const others = {
    Party: object({ name: string }, ['name']),
    Cat: object({ lives: integer }),
    Dog: object({ bark: string }),
    Id: { ...string, readOnly: true },
  };
  const validator = (T: object, version?: string, more = {}) =>
    validatorOf('api.yaml#/components/schemas/T', { 'api.yaml': api({ ...others, ...more, T }, version) });
  const party = component('Party');
  const pets = [component('Cat'), component('Dog')];

  it.each<Row>([
    ['nullable beside type', { ...string, nullable: true }, [null, 'a'], [1]],
    ['nullable beside $ref', { ...party, nullable: true }, [null, { name: 'a' }], [{}]],
    ['nullable beside allOf', { type: 'object', allOf: [party], nullable: true }, [null, { name: 'a' }], [{}]],
    ['nullable beside oneOf', { oneOf: [party, { ...string, nullable: true }], nullable: true }, [null, 'a'], [1]],
    ['nullable beside enum', { ...string, enum: ['a'], nullable: true }, [null, 'a'], ['b']],
    ['nullable beside properties', { properties: { a: string }, nullable: true }, [null, {}], [1]],
    ['nullable alone', { nullable: true }, [null, 1], []],
    ['nullable: false', { anyOf: [string], nullable: false }, ['a'], [null]],
    ['nothing else beside $ref', { ...party, required: ['age'] }, [{ name: 'a' }], [{}]],
    [
      'readOnly and writeOnly',
      object({ id: component('Id'), key: { writeOnly: true }, a: {} }, ['id', 'key', 'a']),
      [{ a: 1 }],
      [{}, { a: 1, id: 1 }],
    ],
    [
      'a discriminator by name',
      { oneOf: pets, discriminator: { propertyName: 'is' } },
      [{ is: 'Cat', bark: 1 }],
      [{ is: 'Dog', bark: 1 }, { is: 'Cow' }, {}],
    ],
    [
      'a discriminator with a mapping',
      { oneOf: pets, discriminator: { propertyName: 'is', mapping: { c: pets[0].$ref, k: 'Cat' } } },
      [{ is: 'c' }, { is: 'k' }, { is: 'Dog' }],
      [{ is: 'Cat' }],
    ],
  ])('3.0 reads %s', (_, schema, taken, refused) => {
    expectVerdicts(validator(schema), taken, refused);
  });

  it.each<Row>([
    ['nullable as an annotation', { ...string, nullable: true }, ['a'], [null]],
    ['a list of types', { type: ['string', null] }, ['a', null], [1]],
    ['keywords beside $ref', { ...party, required: ['age'] }, [{ name: 'a', age: 1 }], [{ name: 'a' }]],
    ['readOnly as an annotation', object({ id: component('Id') }, ['id']), [{ id: 'a' }], [{}]],
  ])('3.1 reads %s', (_, schema, taken, refused) => {
    expectVerdicts(validator(schema, '3.1.0'), taken, refused);
  });

  it('reads a base that lists the subtypes which extend it', () => {
    const base = object({ name: string }, ['name'], { oneOf: pets, discriminator: { propertyName: 'is' } });
    const subtypes = { Cat: { allOf: [component('T'), others.Cat] }, Dog: { allOf: [component('T'), others.Dog] } };
    const cat = { is: 'Cat', name: 'a', lives: 9 };
    expectVerdicts(validator(base, '3.0.0', subtypes), [cat], [{ ...cat, lives: 'a' }, { is: 'Dog' }]);
  });

  describe('a discriminator', () => {
    const by = (mapping?: object) => ({ discriminator: { propertyName: 'is', mapping } });

    it.each([
      ['their names', [{ $ref: 'parts/Cat.yaml' }, { $ref: 'Dog.schema.yaml' }], undefined, 'Cat'],
      ['a mapping past their components', pets, { c: 'parts/Cat.yaml' }, 'c'],
    ])('chooses whole files by %s', (_, oneOf, mapping, is) => {
      const schemas = { Cat: { $ref: 'parts/Cat.yaml' }, Dog: { $ref: 'Dog.schema.yaml' } };
      const files = {
        'api.yaml': api({ ...schemas, T: { oneOf, ...by(mapping) } }),
        'parts/Cat.yaml': others.Cat,
        'Dog.schema.yaml': others.Dog,
      };
      const refused = [{ is, lives: 'a' }, { is: 'Cow' }];
      expectVerdicts(validatorOf('api.yaml#/components/schemas/T', files), [{ is }, { is: 'Dog' }], refused);
    });

    it.each([{}, by()])('is read from the base of the members, beside %j', (own) => {
      const subtypes = {
        Pet: object({ is: string }, ['is'], by({ c: 'Cat', d: 'Dog', k: 'Kitten', f: 'Fish' })),
        Cat: { allOf: [component('Pet'), others.Cat] },
        Dog: { allOf: [component('Pet'), others.Dog] },
        Kitten: { allOf: [component('Cat')] },
        Fish: { allOf: [component('Pet')] },
      };
      const taken = [{ is: 'c', lives: 9 }, { is: 'd' }, { is: 'k' }];
      expectVerdicts(validator({ oneOf: pets, ...own }, '3.0.3', subtypes), taken, [
        { is: 'c', lives: '' },
        { is: 'f' },
      ]);
    });

    it.each([
      [{ oneOf: pets, ...by() }, { is: 'Cat' }],
      [{ oneOf: pets, ...by({ c: 'Cat' }) }, { is: 'c' }],
      [{ anyOf: pets }, { is: 'Cat' }],
      [{ anyOf: [pets[0], object({ is: { enum: ['cow'] } })] }, { is: 'cow' }],
      [
        { oneOf: pets, discriminator: { propertyName: 'kind' } },
        { is: 'Pet', kind: 'Cat' },
      ],
    ])('reaches into the union %j', (Pet, pet) => {
      const nested = validator({ oneOf: [component('Pet'), party], ...by() }, '3.0.3', { Pet });
      expectVerdicts(nested, [pet, { is: 'Party', name: 'a' }], [{ is: 'Party' }, { is: 'Fish' }]);
    });
  });

  describe('3.0 does not require a readOnly property', () => {
    const more = { Base: object({ id: component('Id') }), Whole: { required: ['id', 'name'] } };

    it.each([
      ['that another part requires', { allOf: [component('Base'), more.Whole] }],
      ['under nullable', { allOf: [component('Base'), { allOf: [more.Whole] }], nullable: true }],
      ['of the schema around the part', { ...more.Base, allOf: [more.Whole] }],
      ['that a base requires', { allOf: [component('Whole'), component('Base')] }],
    ])('%s', (_, part) => {
      const taken = [{ part: { name: 'a' } }];
      const refused = [{ part: { id: 'a' } }, { part: { id: 1, name: 'a' } }, { whole: { name: 'a' } }];
      expectVerdicts(validator(object({ part, whole: component('Whole') }), '3.0.3', more), taken, refused);
    });
  });

  it('passes its dialect on to a file that names none', () => {
    const files = {
      'api.yaml': api({ T: { $ref: 'parts/pet.yaml' } }),
      'parts/pet.yaml': 'type: object\nrequired: [id]\nproperties: { id: { readOnly: true, type: string } }',
    };
    expectVerdicts(validatorOf('api.yaml#/components/schemas/T', files), [{}], [{ id: 1 }]);
  });
});

it.each(['draft-4', 'draft-7', 'draft-2020-12', 'openapi-3.0'] as const)('agrees with zod on its %s', (target) => {
  const Part = z.strictObject({
    id: z.cuid2(),
    mail: z.email().nullable(),
    size: z.number().gt(0),
    pay: z.discriminatedUnion('by', [
      z.object({ by: z.literal('card') }),
      z.object({ by: z.literal('bank'), iban: z.string() }),
    ]),
    get parts() {
      return z.array(Part).optional();
    },
  });
  const part = { id: 'k3x9', mail: null, size: 1, pay: { by: 'card' } };
  const values = [
    part,
    { ...part, parts: [part] },
    { ...part, parts: [{ ...part, size: 0 }] },
    { ...part, pay: { by: 'bank' } },
    { ...part, mail: 'a' },
    { ...part, more: 1 },
  ];
  const validator = validatorOf('part.json', { 'part.json': z.toJSONSchema(Part, { target }) });
  expect(values.map((value) => validator.validate(value))).toEqual(
    values.map((value) => Part.safeParse(value).success),
  );
});

it('takes a schema in place, with a reference to a file', () => {
  const validator = validatorOf(closed({ a: { $ref: 'a.yml#/n' } }), { 'a.yml': 'n: { type: integer }' });
  expectVerdicts(validator, [{ a: 1 }], [{ a: 'a' }]);
});
