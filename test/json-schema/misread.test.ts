import { describe, expect, it } from 'vitest';
import { validatorFor } from '../../compiler/emit/types/build-time-validator.js';
import { compare, parse, release } from '../versions/support.js';
import { api, component, expectVerdicts, object, read, string, textsIn, validatorOf } from './support.js';

const state = { $ref: '#/$defs/state' };
const customer = (id: object) => ({
  ...object({ state, home: { $ref: '#/$defs/address' } }),
  $defs: {
    state: { enum: ['active'] },
    address: { ...id, ...object({ state }), $defs: { state: { enum: ['NY'] } } },
  },
});
const tagged = object({ kind: string }, ['kind']);
const user = object({ key: { ...string, writeOnly: true } }, ['key']);
const shop = (member: typeof component) =>
  api({
    Card: tagged,
    Bank: tagged,
    Pay: { oneOf: [member('Card'), member('Bank')], discriminator: { propertyName: 'kind' } },
  });
const bundled = (name: string) => ({ $ref: `#/$defs/api_json_1/components/schemas/${name}` });
const listOf = (name: string) => ({ type: 'array', items: { $ref: `api.json#/components/schemas/${name}` } });

describe.each([
  {
    name: 'a reference under an inner $id',
    given: 'a.json',
    files: { 'a.json': customer({ $id: 'urn:address' }) },
    bundle: customer({}),
    taken: [{ home: { state: 'NY' } }],
    takenThen: [{ home: { state: 'active' } }],
  },
  {
    name: 'a discriminator behind a reference',
    given: listOf('Pay'),
    files: { 'api.json': shop(component) },
    bundle: { type: 'array', items: bundled('Pay'), $defs: { api_json_1: shop(bundled) } },
    taken: [[{ kind: 'Card' }]],
    takenThen: [],
  },
  {
    name: 'writeOnly in a file that an OpenAPI file refers to',
    given: listOf('User'),
    files: { 'api.json': api({ User: { $ref: 'user.json' } }), 'user.json': user },
    bundle: {
      type: 'array',
      items: bundled('User'),
      $defs: { user_json_2: user, api_json_1: api({ User: { $ref: '#/$defs/user_json_2' } }) },
    },
    taken: [[{}]],
    isWider: true,
    takenThen: [],
  },
])('$name, which release 0.1.0 misread,', ({ given, files, bundle, taken, takenThen, isWider }) => {
  const taking = ($jsonSchema: unknown, version = 1) =>
    textsIn({
      'w.yaml': `workflow: W\nversion: ${version}\ninput: ${JSON.stringify({ $jsonSchema })}\nsteps: [log: "\${ input }"]\n`,
      ...files,
    });
  const frozen = {
    'released/W.v1.yaml': Object.values(release(taking({ const: 1 })))[0].replace(
      /\$jsonSchema:\s+const: 1/,
      () => `$jsonSchema: ${JSON.stringify(bundle)}`,
    ),
  };

  it('is read rightly', () => {
    expectVerdicts(validatorOf(given, files), taken, takenThen);
  });

  it('keeps its meaning in a frozen file', () => {
    const { schema } = parse({ ...taking(given, 2), ...frozen }).released[0].workflow.input;
    expect(schema).toEqual(bundle);
    expectVerdicts(validatorFor(schema), takenThen, taken);
  });

  it('is compared as an edit', () => {
    const { diagnostics, refrozen } = compare({ ...taking(given), ...frozen });
    expect(diagnostics.map(({ code }) => code)).toEqual(isWider ? [] : ['released-version-changed']);
    expect(Object.keys(refrozen)).toEqual(isWider ? ['released/W.v1.yaml'] : []);
  });
});

it('keeps the form of the release where a dialect or an inner $id changes nothing', () => {
  expect(read(listOf('Card'), { 'api.json': shop(component) }).schema.items).toEqual(bundled('Card'));
  const files = {
    'a.json': object({ b: { $ref: 'b.json' }, c: { $id: 'urn:c', ...string } }),
    'b.json': { $schema: 'http://json-schema.org/draft-04/schema#', items: { $ref: 'a.json' } },
  };
  expect(read('a.json', files).schema.properties.b).toEqual({ $ref: '#/$defs/b_json_1' });
});
