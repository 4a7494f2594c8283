import { describe, expect, test } from 'vitest';
import { recoveredFile } from '../../compiler/compat/lineage.js';
import { compare, edit, type Files, release } from './support.js';
import { judge } from './verdicts.js';

const parent = `workflow: Parent
errors: { Refused: { why: string } }
steps:
  - { run: Child, with: { id: a }, as: quote, catch: { Refused: [log: "\${ error.data.why }"] } }
  - { send: Hurry, workflow: Child, to: c, with: { by: me, note: now } }
`;
const child = `workflow: Child
input: { id: string }
output: { cents: integer }
events: { Hurry: { by: string, note: string } }
steps:
  - { if: input.id === 'a', fail: No, error: Refused, data: { why: x } }
  - return: { cents: 1 }
`;
const [parentFile, childFile] = ['released/Parent.v1.yaml', 'released/Child.v1.yaml'];
const second = (text: string, ...replacements: string[]) => `version: 2\n${edit(text, ...replacements)}`;
const idleParent = 'workflow: Parent\nversion: 2\nerrors: { Refused: { why: string } }\nsteps: [sleep: 1s]\n';
const messages = (files: Files, code: string) =>
  judge(files).flatMap((found) => (found.code === code ? found.message : []));
const errors = (files: Files) => judge(files).filter(({ severity }) => severity === 'error');

describe('a frozen parent or sender', () => {
  const frozen = release({ 'p.yaml': parent, 'c.yaml': child });
  const withChild = (...replacements: string[]): Files => ({
    ...frozen,
    'p.yaml': idleParent,
    'c.yaml': second(child, ...replacements),
  });
  const broken = (files: Files) => messages(files, 'breaks-frozen-version');
  const dollars = ['output: { cents', 'output: { dollars', 'return: { cents', 'return: { dollars'];
  const newInput = ['{ id: string }', '{ id: string, region: string }'];

  test('is held against the output of the child that it would start', () => {
    expect(errors(withChild(...dollars))).toMatchObject([
      {
        code: 'breaks-frozen-version',
        file: 'definitions/c.yaml',
        line: 4,
        message:
          'in version 2 of Child, the field "cents" in the output was removed, which breaks step "Child" of version 1 of Parent',
        help: expect.stringContaining(`delete definitions/${parentFile}`),
      },
    ]);
  });

  test.each<[string, ...string[]]>([
    ['a field beside the released one', 'cents: integer', 'cents: integer, tax: number'],
    ['another output, for an input that it never gives', ...dollars, ...newInput],
    ['another output, for an input of another kind', ...dollars, '{ id: string }', '{ id: number }'],
    ['a wider event', 'by: string', 'by?: string | number'],
    ['an event that drops a field', ', note: string', ''],
  ])('takes %s', (_, ...replacements) => {
    expect(errors(withChild(...replacements))).toEqual([]);
  });

  test.each<[string, ...string[]]>([
    ['the field "cents" in the output changed from integer to number', 'cents: integer', 'cents: number'],
    ['the field "cents" in the output was removed', ...dollars, '{ id: string }', '{ id: uuid }'],
    ['event "Hurry" was removed', 'Hurry', 'Rush'],
    ['the field "by" in the payload of event "Hurry" changed from string to email', 'by: string', 'by: email'],
  ])('is broken if %s', (change, ...replacements) => {
    expect(broken(withChild(...replacements))).toEqual([expect.stringContaining(`in version 2 of Child, ${change}`)]);
  });

  test('is held against the data of an error that it reads', () => {
    const files = {
      ...withChild('{ why: x }', '{ code: 1 }'),
      'p.yaml': edit(idleParent, 'why: string', 'code: number'),
    };
    expect(broken(files)).toEqual([
      expect.stringContaining('the field "why" in the data of error "Refused" was removed'),
    ]);
    const unread = release({ 'p.yaml': edit(parent, 'error.data.why', 'error.name'), 'c.yaml': child });
    expect(broken({ ...files, ...unread })).toEqual([]);
  });

  test('takes a new property in the closed schema of an output', () => {
    const schema = '{ $jsonSchema: { type: object, additionalProperties: false, properties: { cents: {} } } }';
    const first = edit(child, '{ cents: integer }', schema);
    const files = { ...release({ 'p.yaml': parent, 'c.yaml': first }), 'p.yaml': idleParent };
    expect(broken({ ...files, 'c.yaml': second(first, 'cents: {}', 'cents: {}, tax: {}') })).toEqual([]);
    expect(broken({ ...files, 'c.yaml': second(first, 'type: object', 'type: [object, string]') })).toHaveLength(1);
  });

  test('does not mind an output that it does not bind', () => {
    const unbound = release({ 'p.yaml': edit(parent, ' as: quote,', ''), 'c.yaml': child });
    expect(errors({ ...withChild(...dollars), ...unbound })).toEqual([]);
  });

  test('needs some version that takes its input', () => {
    const { [childFile]: _, ...files } = withChild(...newInput);
    expect(broken(files)).toEqual([
      expect.stringContaining('the field "region" in the input of Child is new and required'),
    ]);
  });

  test('needs the workflow, or a frozen file of it', () => {
    const files = { [parentFile]: frozen[parentFile], 'p.yaml': idleParent };
    expect(broken(files)).toEqual([expect.stringContaining('there is no workflow Child')]);
    expect(errors({ ...frozen, ...files })).toEqual([]);
  });

  test('meets the version that its child continues on', () => {
    const first = edit(
      child,
      '{ id: string }',
      '{ id: string, page?: number }',
      'steps:\n',
      'steps:\n  - { if: input.id === "", continueAsNew: { id: a, page: 2 } }\n',
    );
    const later = second(child, ...dollars, '{ id: string }', '{ id: string, page: number }');
    const files = { [parentFile]: frozen[parentFile], 'p.yaml': idleParent, 'c.yaml': later };
    expect(broken({ ...files, [childFile]: release({ 'p.yaml': parent, 'c.yaml': first })[childFile] })).toHaveLength(
      1,
    );
    expect(broken({ ...files, [childFile]: frozen[childFile] })).toEqual([]);
  });

  test('needs a version that takes what it starts with orStart', () => {
    const starter =
      'workflow: Parent\nerrors: { Refused: { why: string } }\nsteps: [{ send: Hurry, workflow: Child, to: c, with: { by: a, note: b }, orStart: { id: a } }]\n';
    const { [childFile]: old, ...files } = {
      ...withChild(...newInput),
      ...release({ 'p.yaml': starter, 'c.yaml': child }),
    };
    expect(broken(files)).toEqual([expect.stringContaining('the input of Child')]);
    expect(broken({ ...files, [childFile]: old })).toEqual([]);
  });

  test('gets a warning when it was recovered, and none when it is deleted', () => {
    const { [parentFile]: text, ...files } = withChild(...dollars);
    expect(errors(files)).toEqual([]);
    const current = edit(idleParent, 'version: 2\n', '');
    const recovered = { ...files, 'p.yaml': current, 'released/Parent.v1.old.yaml': recoveredFile(text) };
    expect([broken(recovered).length, errors(recovered)]).toEqual([1, []]);
  });
});

describe('a current sender', () => {
  const frozen = release({ 'c.yaml': `errors: { Refused: { why: string } }\n${child}` });
  const warnings = (...replacements: string[]) =>
    messages({ ...frozen, 'p.yaml': parent, 'c.yaml': second(child, ...replacements) }, 'event-not-taken');

  test('is warned of a frozen receiver that would refuse its event', () => {
    expect(warnings('by: string', 'by: string | null')).toEqual([
      expect.stringMatching(/^version 1 of Child cannot take this "Hurry"/),
    ]);
  });

  test('is not, where that only drops a field', () => {
    expect(warnings('by: string', 'by: string, at?: date')).toEqual([]);
  });
});

describe('a released parent whose child changes its output', () => {
  const [unbound, bound] = ['run: Child', '{ run: Child, as: total }'].map(
    (step) => `workflow: Parent\nsteps: [${step}]\n`,
  );
  const silent = 'workflow: Child\nsteps: [sleep: 1s]\n';
  const giving = (type: string) => `workflow: Child\nversion: 2\noutput: ${type}\nsteps: [return: 1]\n`;
  const refused = (files: Files) => messages(files, 'released-version-changed');
  const frozen = release({ 'p.yaml': unbound, 'c.yaml': silent });

  test('takes one that is new, but cannot read it while an older child may answer', () => {
    const files = { ...frozen, 'p.yaml': unbound, 'c.yaml': giving('number') };
    expect(errors(files)).toEqual([]);
    const { [childFile]: old, ...accepted } = { ...files, ...compare(files).refrozen };
    const reading = { ...accepted, 'p.yaml': bound };
    expect(refused({ ...reading, [childFile]: old })).toEqual([
      expect.stringContaining('version 1 of Child does not give'),
    ]);
    expect(refused({ ...reading, [parentFile]: frozen[parentFile] })).toEqual([
      expect.stringContaining('Child did not give'),
    ]);
    expect(refused(reading)).toEqual([]);
  });

  test('must still take what it has bound', () => {
    const files = { ...release({ 'p.yaml': bound, 'c.yaml': giving('number') }), 'p.yaml': bound };
    const third = (type: string) => ({ ...files, 'c.yaml': edit(giving(type), 'version: 2', 'version: 3') });
    expect(refused(third('integer'))).toEqual([expect.stringContaining('the output of workflow "Child" changed')]);
    expect(refused(third('number | null'))).toEqual([]);
  });

  test('is told that a new field of it must be optional', () => {
    const files = { ...release({ 'p.yaml': bound, 'c.yaml': giving('{ x: number }') }), 'p.yaml': bound };
    const third = (type: string) => ({ ...files, 'c.yaml': edit(giving(type), 'version: 2', 'version: 3') });
    expect(errors(third('{ x: number, y: number }'))).toMatchObject([
      { help: expect.stringContaining('a new field is accepted if it is optional') },
    ]);
    expect(errors(third('{ x: number, y?: number }'))).toEqual([]);
  });
});
