import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, it } from 'vitest';
import { PublishedSchemas } from '../../compiler/emit/types/published.js';
import { TypeTable } from '../../compiler/emit/types/table.js';
import { shapeOf } from '../../runtime/console/app/form/shape.js';
import { api, component, expectVerdicts, integer, object, read, string } from './support.js';

const schemas = {
  Pet: object({
    owner: { ...component('Größe'), nullable: true },
    tier: { ...string, enum: ['a'], nullable: true },
    pair: { items: [string, { ...integer, minimum: 0, exclusiveMinimum: true }] },
  }),
  Größe: object({ name: string }),
  Unused: string,
};
const published = new PublishedSchemas(new TypeTable([]), []);
const { schema } = read('api.yaml#/components/schemas/Pet', { 'api.yaml': api(schemas) });
const input = published.of({ kind: 'jsonSchema', schema, span: { file: '', start: 0, end: 0 } });
const $defs = published.definitions();

it('publishes draft 2020-12 alone, with only what is reached', () => {
  const validate = new Ajv2020({ strictTuples: false, strictTypes: false }).compile({ ...input, $defs });
  expectVerdicts({ validate }, [{ owner: null, tier: null, pair: ['a', 1] }], [{ owner: 7 }, { pair: ['a', 0] }]);
  expect(Object.keys($defs)).toEqual(['Größe']);
});

it('gives the console a control for each field', () => {
  const [owner, tier, pair] = shapeOf(input, $defs).properties.map(({ schema }) => shapeOf(schema, $defs));
  expect(owner.members.map((member) => shapeOf(member, $defs))).toMatchObject([
    { kind: 'object', name: 'Größe' },
    { options: [null] },
  ]);
  expect([tier, pair]).toMatchObject([{ options: ['a', null] }, { kind: 'json' }]);
});

it('renames a definition only for a declared type that is published with it', () => {
  const span = { file: '', start: 0, end: 0 };
  const declare = (value: string, type: object) => ({ name: { value, span }, type: { ...type, span } });
  const table = new TypeTable([
    declare('Größe', { kind: 'primitive', name: 'number' }),
    declare('Sizes', { kind: 'array', item: { kind: 'reference', name: 'Größe', span } }),
  ]);
  const publish = (...types) => {
    const schemas = new PublishedSchemas(table, types);
    for (const type of types) schemas.of(type);
    return schemas.definitions();
  };
  const pet = { kind: 'jsonSchema', schema, span };
  expect(publish(pet)).toEqual($defs);
  expect(publish(pet, { kind: 'reference', name: 'Sizes', span })).toMatchObject({
    Größe: { type: 'number' },
    Größe_2: $defs.Größe,
  });
});
