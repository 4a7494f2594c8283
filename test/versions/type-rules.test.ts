import { describe } from 'vitest';
import { accepts, refuses } from './verdicts.js';

const taking = (type: string) =>
  `workflow: W\nactivities:\n  pay:\n    input: ${type}\nsteps: [{ call: pay, with: 1 }]\n`;
const giving = (type: string) => `workflow: W\nactivities:\n  get:\n    output: ${type}\nsteps: [call: get]\n`;
const holding = (type: string) => `workflow: W\nstate:\n  s:\n    type: ${type}\n    initial: {}\nsteps: [sleep: 1s]\n`;
const schema = (keywords: string) => `{ $jsonSchema: { ${keywords} } }`;
const changed = 'changed its $jsonSchema';
const gained = ['a: {}', 'a: {}, b: { type: string }'];

describe('a new optional property', () => {
  const open = schema('type: object, properties: { a: {} }');
  accepts(taking(open), [['one in an open input', ...gained]]);
  accepts(giving(open), [['one in an open output', ...gained]]);
  refuses(holding(open), [[`the type of "state.s" ${changed} at "properties/b"`, ...gained]]);
  const closed = (more: string) =>
    holding(schema(`type: object, additionalProperties: false, ${more}properties: { a: {} }`));
  accepts(closed(''), [['one in closed state', ...gained]]);
  refuses(closed("patternProperties: { '^b': {} }, "), [[changed, ...gained]]);
});

describe.each([
  ['an input', taking],
  ['an output', giving],
])('in %s', (_, using) => {
  const closed = 'type: object, additionalProperties: false';
  const tagged = (tag: string, more: string) =>
    `{ ${closed}, required: [is], properties: { is: { const: ${tag} }, ${more} } }`;
  accepts(using(schema(`oneOf: [${tagged('x', 'a: {}')}, ${tagged('y', 'b: {}')}]`)), [
    ['a property under a oneOf with tags', ...gained],
  ]);
  // `{ b: 'x' }` would fit both.
  refuses(using(schema(`oneOf: [{ ${closed}, properties: { a: {} } }, { ${closed}, properties: { b: {} } }]`)), [
    [changed, ...gained],
  ]);
  const defined = (keywords: string) =>
    using(schema(`${keywords}, $defs: { A: { ${closed}, properties: { a: {} } } }`));
  accepts(defined("items: { $ref: '#/$defs/A' }"), [['a property in a definition', ...gained]]);
  refuses(defined("not: { $ref: '#/$defs/A' }"), [[`${changed} at "$defs/A"`, ...gained]]);
  refuses(defined("oneOf: [{ $ref: '#/$defs/A' }, { required: [b] }]"), [[`${changed} at "$defs/A"`, ...gained]]);
});

describe('a wider input', () => {
  const all = taking(
    schema(
      'anyOf: [{ type: string, nullable: true, maxLength: 3 }, { type: array, prefixItems: [{ type: string }], items: { type: number } }, ' +
        '{ type: object, properties: { a: {} }, additionalProperties: false }]',
    ),
  );
  accepts(all, [
    ['a member added', 'anyOf: [', 'anyOf: [{ type: boolean }, '],
    ['a limit raised', 'maxLength: 3', 'maxLength: 4'],
    ['an object opened', ', additionalProperties: false', ''],
  ]);
  refuses(all, [
    [changed, 'maxLength: 3', 'maxLength: 2'],
    [changed, ' nullable: true,', ''],
    [changed, ' prefixItems: [{ type: string }],', ''],
    [changed, ' properties: { a: {} },', ''],
  ]);
  refuses(taking(schema("not: { $ref: '#/$defs/A' }, $defs: { A: { minimum: 5 } }")), [
    [changed, 'minimum: 5', 'minimum: 0'],
  ]);

  const record = taking(`"Record<'a' | 'b', integer>"`);
  accepts(record, [['any keys, and wider values, in a record', "'a' | 'b', integer", 'string, number']]);
  refuses(record, [["can now be 'c'", "'b'", "'b' | 'c'"]]);
  refuses(giving('integer'), [['the output of activity "get" changed from integer to number', 'integer', 'number']]);

  const inputless = 'workflow: W\nsteps: [sleep: 1s]\n';
  accepts(inputless, [['a first input that takes null', 'steps:', 'input: string | null\nsteps:']]);
  refuses(inputless, [['the input was added', 'steps:', 'input: string\nsteps:']]);
});

describe('a wider state', () => {
  const plain = holding('{ a?: integer, b?: [x, y] }');
  accepts(plain, [
    ['any number', 'integer', 'number'],
    ['a member added', 'x, y', 'x, y, z'],
  ]);
  refuses(plain, [
    ["can no longer be 'y'", 'x, y', 'x, z'],
    ['became required', 'a?', 'a'],
  ]);
  const open = holding(schema('type: object, properties: { a: { enum: [x, y] } }'));
  accepts(open, [['a member added in a schema', 'x, y', 'x, y, z']]);
  refuses(open, [[`${changed} at "properties/b"`, 'x, y] }', 'x, y, z] }, b: { type: string }']]);
});

describe('an output where there was none', () => {
  const before = 'workflow: W\ninput: string\nsteps:\n  - { if: input === "a", then: [return] }\n  - sleep: 1s\n';
  const gain = ['steps:', 'output: string\nsteps:', '1s\n', '1s\n  - return: ${ JSON.parse(input) }\n'];
  accepts(before, [['a value for each return, and one at the end', ...gain, '[return]', '[return: early]']]);
  refuses(before, [['"return" of step "return" changed', ...gain, '[return]', '[return: "${ JSON.parse(input) }"]']]);
  refuses(`finally: [sleep: 1s, log: x]\n${before.replace('1s', '2s')}`, [
    [
      'step "return#2" was added',
      'steps:',
      'output: string\nsteps:',
      '2s\n',
      '2s\n  - return: late\n',
      '[return]',
      '[return: early]',
    ],
  ]);
  const parent = 'workflow: P\nsteps: [run: K]\n---\nworkflow: K\nsteps: [sleep: 1s]\n';
  const giving = ['steps: [sleep: 1s]', 'output: string\nsteps: [sleep: 1s, return: done]'];
  accepts(parent, [['that of a child in the same version', ...giving]]);
  refuses(parent, [['reads an output that K did not give', ...giving, '[run: K]', '[{ run: K, as: result }]']]);
});
