import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { keysBeside } from '../../compiler/parse/step-keys.js';
import { kindNames } from '../../compiler/steps/lookup.js';
import schema from '../../schemas/workflow.schema.json' with { type: 'json' };
import { soundProjects } from './support.js';

// An editor uses the schema whole, where the compiler holds one map at a time against it.
const validate = new Ajv({ strictTypes: false }).compile(schema);

test('the schema accepts every sound project', () => {
  for (const { name, text } of soundProjects()) {
    for (const document of parseAllDocuments(text, { merge: true })) {
      validate(document.toJS());
      expect({ name, errors: validate.errors }).toEqual({ name, errors: null });
    }
  }
});

test.each([
  'steps: [do: [{ wait: A, timout: 1d }]]',
  'steps: [sleep: 45]',
  'steps: [stop]',
  'activities: { a: { retry: {} } }',
])('the schema refuses %s', (text) => {
  expect(validate(parse(text))).toBe(false);
});

test('every key has a description', () => {
  const keys = Object.values(schema.definitions).flatMap(({ properties = {} }) => Object.entries(properties));
  expect(keys.length).toBeGreaterThan(80);
  expect(keys.filter(([, { description }]) => !description)).toEqual([]);
});

test('the schema and the parser know the same keys of a step', () => {
  expect(new Set(kindNames.flatMap(keysBeside))).toEqual(new Set(Object.keys(schema.definitions.step.properties)));
});
