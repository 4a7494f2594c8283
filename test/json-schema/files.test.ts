import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readSources } from '../../compiler/cli/sources.js';
import { parseProject } from '../../compiler/parse/index.js';
import { temporaryProject } from '../support/cli.js';
import { api, component, expectVerdicts, integer, object, read, string, validatorOf } from './support.js';

describe('a $ref by $id', () => {
  const order = { $id: 'https://shop.test/order', ...object({ line: { $ref: 'line' } }) };
  const line = { $id: 'https://shop.test/line', ...object({ count: integer, order: { $ref: '/order' } }) };
  const values = [
    [{ line: { order: { line: { count: 1 } } } }],
    [{ line: { order: { line: { count: 'a' } } } }],
  ] as const;

  it.each([
    ['beside the definitions', 'https://shop.test/order', { 'a.json': order, 'deep/b.schema.yaml': line }],
    ['beside the file that refers to it', '../../lib/a.json', { '../../lib/a.json': order, '../../lib/b.json': line }],
    ['elsewhere in the project', { $ref: 'https://shop.test/order#' }, { '../api/a.json': order, '../b.json': line }],
    ['in a plain YAML file', 'a.json', { 'a.json': order, 'b.yaml': line }],
    ['twice, if both say the same', 'a.json', { 'a.json': order, 'b.json': line, 'copy/b.json': line }],
  ])('finds a file %s', (_, given, files) => {
    expectVerdicts(validatorOf(given, files), ...values);
  });

  it('refuses an $id that two different schemas have', () => {
    const { diagnostics } = read('a.json', { 'a.json': order, 'b.json': line, 'c.json': { ...line, required: ['a'] } });
    expect(diagnostics).toMatchObject([
      { file: 'definitions/a.json', message: expect.stringMatching(/b.json.*c.json/) },
    ]);
  });

  it.each([
    ['b.json', '{\n  "$id": "https://shop.test/line",\n  "a": ]\n}', {}],
    ['b.json', '{\n  "id": "https://shop.test/line#",\n  "a": ]\n}', { '../far.json': line }],
    ['b.yaml', 'items:\n  $id: line\n  a: ]\n', { 'c.json': line }],
  ])('gives the fault of %s, which has the $id and does not parse: %j', (path, text, others) => {
    const { diagnostics } = read('a.json', { 'a.json': order, [path]: text, ...others });
    expect(diagnostics).toMatchObject([{ file: `definitions/${path}`, line: 3, severity: 'error' }]);
  });

  it('passes over a broken file that has another $id', () => {
    const broken = '{ "$id": "https://shop.test/lines", "id": "line", "$ref": "https://shop.test/line" ]';
    expectVerdicts(validatorOf('a.json', { 'a.json': order, 'b.json': line, 'c.json': broken }), ...values);
  });

  it('depends on the folders that it searched, so that a file which appears is noticed', () => {
    const definitions = join(
      temporaryProject({ 'definitions/a.yaml': 'types: { T: { $jsonSchema: "urn:a" } }' }),
      'definitions',
    );
    mkdirSync(join(definitions, 'deep'));
    const before = readSources(definitions);
    expect(parseProject(before).problems).toHaveLength(1);
    writeFileSync(join(definitions, 'deep/a.json'), '{ "$id": "urn:a" }');
    const after = readSources(definitions);
    expect([...before.consulted].filter(([path, answer]) => after.read(path) !== answer)).toHaveLength(1);
    expect(parseProject(after).problems).toEqual([]);
  });
});

describe('a YAML file among the definitions', () => {
  it('is no definition if a schema names it, or if it says that it holds schemas', () => {
    const files = { 'pet.yaml': 'type: object\nrequired: [a]', 'unused.yaml': 'openapi: 3.1.0\npaths: {}' };
    expectVerdicts(validatorOf('pet.yaml', files), [{ a: 1 }], [{}]);
  });

  it('is one otherwise', () => {
    expect(read(true, { 'pet.yaml': 'type: object' }).diagnostics).toMatchObject([{ file: 'definitions/pet.yaml' }]);
  });
});

describe('a fault', () => {
  const json = (property: string) => `{\n  "properties": {\n    "a": {},\n    ${property}\n  }\n}\n`;
  it.each([
    ['a.json', json('"b": { "type": "int" }'), 4, '"type"', '"type" must be'],
    ['a.json', json('"b": { "required": true }'), 4, '"required"', 'a list of the names'],
    ['a.json', json('"b": { "pattern": "\\\\h" }'), 4, '"pattern"', 'regular expression'],
    ['a.json', json('"b": { "$ref": "#/properties/c" }'), 4, '"$ref"', 'nothing at'],
    ['a.json', json('"b": { "$ref": "b.json" }'), 4, '"$ref"', 'no file "definitions/b.json"'],
    ['a.json', json('"b": { "$ref": "https://a.test/b.json" }'), 4, '"$ref"', 'has the $id'],
    ['a.json', json('"b": { "allOf": [{ "$ref": "#/properties/b" }] }'), 4, '"b"', 'without end'],
    ['a.json', json('"b": "string"'), 4, '"b"', 'is a map'],
    ['a.json', json('"a": {}'), 4, '"a"', '"a"'],
    ['a.json', json('"b": { "minimum": 1 ]'), 4, expect.any(String), ''],
    ['../a.yaml', 'items:\r\n  - {}\r\n  - minLength: -1\r\n', 3, 'minLength', 'a whole number'],
    ['a.yaml', 'items:\n  $ref: #/a\n', 2, '$ref', 'in quotes'],
    ['a.yaml', 'items:\n  enum: [a, 01067]\n', 2, '01067', '01067'],
    ['a.yaml', '```yaml\ntype: string\n```\n', 1, '```', 'code fence'],
    ['a.yaml', 'items:\n  maximum: .inf\n', 2, 'maximum', 'finite'],
  ])('in %s has its line: %j', (path, text, line, token, message) => {
    expect(read({ items: { $ref: path } }, { [path]: text }).diagnostics).toMatchObject([
      {
        file: join('definitions', path),
        line,
        severity: 'error',
        excerpt: { token },
        message: expect.stringContaining(message),
      },
    ]);
  });

  it('is reported with every other that is reached, and with none that is not', () => {
    const schemas = { T: object({ a: { type: 'a' }, b: component('B') }), B: { enum: 1 }, Unused: { type: 'c' } };
    expect(read('api.json#/components/schemas/T', { 'api.json': api(schemas) }).diagnostics).toHaveLength(2);
  });

  it.each(['', '#/components/schemas', '#/components/responses/Pet'])(
    'is a warning where %j is no schema',
    (pointer) => {
      const file = { openapi: '3.1.0', components: { schemas: { Pet: string }, responses: { Pet: { content: {} } } } };
      expect(read(`api.yaml${pointer}`, { 'api.yaml': file }).diagnostics).toMatchObject([
        { code: 'json-schema-ignored', line: 3 },
      ]);
    },
  );

  it('is a warning where a slip turns a check off', () => {
    const { diagnostics } = read({
      maxLenght: 1,
      format: 'datetime',
      tsAdditionalProperties: false,
      'minimum:5': null,
    });
    expect(diagnostics.map(({ severity, help }) => [severity, help])).toEqual([
      ['warning', 'did you mean "maxLength"?'],
      ['warning', 'did you mean "date-time"?'],
      ['warning', 'did you mean "minimum"?'],
    ]);
  });
});

it.each([
  ['a.json', '\uFEFF{\r\n\t"enum": ["//a", "/* b */"]\r\n}\r\n'],
  ['a.json', '// Tags\n{ /* all: "two" */ "enum": ["//a", "/* b */",], // so far\n}'],
  ['a.yaml', '\uFEFF%YAML 1.2\r\n---\r\ndescription: see #12 for ${ a }\r\nenum:\r\n- //a\r\n- /* b */\r\n...\r\n'],
])('reads %s as it was saved: %j', (path, text) => {
  expectVerdicts(validatorOf(path, { [path]: text }), ['//a', '/* b */'], ['']);
});

it('holds only what is reached of a file larger than a definition may be', () => {
  const schemas = { T: object({ id: component('Id') }), Id: string, Unused: { description: 'a'.repeat(6_000_000) } };
  expect(read({ $ref: 'api.json#/components/schemas/T' }, { 'api.json': api(schemas) }).schema).toEqual({
    $ref: '#/$defs/T',
    $defs: { T: object({ id: { $ref: '#/$defs/Id' } }), Id: string },
  });
});
