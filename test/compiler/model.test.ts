import { describe, expect, test } from 'vitest';
import { namesIn } from '../../compiler/check/expression-syntax.js';
import { stepsOf } from '../../compiler/model/walk.js';
import { checkFiles, meaningOf } from './support.js';

function projectOf(files) {
  const { project, diagnostics } = checkFiles(files);
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  return project;
}

const head = 'workflow: W\ninput: unknown\nactivities: { a, b }\nevents: { Go, Stop, Note }\n';
const workflowOf = (body) => projectOf({ 'a.yaml': head + body }).current.workflows[0];
const idsOf = (body) => [...stepsOf(workflowOf(body))].map(({ id }) => id);

describe('step ids', () => {
  test('come from the activity, the event as it is declared, the child or the kind', () => {
    expect(
      idsOf(
        'steps: [call: a, wait: GO, wait: [Go, Stop], { run: W, with: 1 }, { send: go, workflow: W, to: w }, sleep: 1s]',
      ),
    ).toEqual(['a', 'Go', 'wait', 'W', 'Go#2', 'sleep']);
  });

  test('are counted in a fixed order, however the keys are written', () => {
    const workflow = workflowOf(`
handlers: { Note: [log: handler] }
steps:
  - finally: [log: finally]
    catch: [log: catch]
    onTimeout: [log: onTimeout]
    compensate: [log: compensate]
    else: [log: else]
    then: [log: then]
    timeout: 1s
    if: true`);
    const logs = [...stepsOf(workflow)]
      .filter(({ kind }) => kind === 'log')
      .map(({ id, text }) => `${id} ${text.value}`);
    expect(logs).toEqual([
      'log then',
      'log#2 else',
      'log#3 compensate',
      'log#4 onTimeout',
      'log#5 catch',
      'log#6 finally',
      'log#7 handler',
    ]);
  });

  test('that are written are kept, and no default takes one', () => {
    expect(idsOf('steps: [call: a, { call: b, id: a }, call: b, call: a]')).toEqual(['a#2', 'a', 'b', 'a#3']);
  });

  test('under a patch start with its name, and move no other', () => {
    const ids = idsOf(`
steps:
  - { if: "patched('p') && input === 1", call: a, catch: [{ call: b, id: own }] }
  - { if: "patched('p')", then: [call: a], else: [call: a] }
  - { if: "!patched('q')", then: [call: a], else: [call: a] }
  - { if: "!patched('q')", call: a }`);
    expect(ids).toEqual(['p/a', 'p/own', 'p/if', 'p/a#2', 'a', 'q/if', 'a#2', 'q/a', 'a#3']);
  });
});

describe('values', () => {
  const parsed = (yaml) => workflowOf(`steps:\n  - let:\n      v: ${yaml}`).steps[0].entries[0].value;
  const code = (text) => ({ kind: 'expression', code: text });

  test.each([
    ['" ${ input } "', code('input')],
    ['a $${ b } $ {c}', { kind: 'literal', value: 'a ${ b } $ {c}' }],
    ['${ 1 }${ 2 }', { kind: 'template', parts: [code('1'), code('2')] }],
    ["${ '}' } $${ b }", { kind: 'template', parts: [code("'}'"), ' ${ b }'] }],
    ['${ 4 / 2 } / ${ 1 }', { kind: 'template', parts: [code('4 / 2'), ' / ', code('1')] }],
    ['${ 1 /* } */ + 2 }', code('1         + 2')],
    ['2030-01-01', { kind: 'literal', value: '2030-01-01' }],
  ])('%s', (yaml, expected) => {
    expect(meaningOf(parsed(yaml))).toEqual(expected);
  });

  test('where text is wanted, a number is the text that was typed', () => {
    expect(workflowOf('steps: [stage: 1.10]').steps[0].text.value).toBe('1.10');
  });

  test('the keys of a switch keep their types', () => {
    const [step] = workflowOf('steps: [{ switch: "${ input }", cases: { 1: [], "1": [], null: [], true: [] } }]').steps;
    expect(step.cases.map(({ match }) => match.value)).toEqual([1, '1', null, true]);
  });

  test('an expression reads the names that it does not bind itself', () => {
    const expression = parsed(
      '"${ (input as uuid[]).map(({ length: n }, i) => ({ n, i, input, range: chunk([n], 1) })) }"',
    );
    expect(namesIn(expression).map(({ name, shorthand }) => [name, shorthand])).toEqual([
      ['input', false],
      ['input', true],
      ['chunk', false],
    ]);
  });
});

test('a schema file is read beside its definition, with the files that it refers to', () => {
  const project = projectOf({
    'shop/a.yaml': 'types: { Order: { $jsonSchema: ../schemas/order.json } }',
    'schemas/order.json':
      '\uFEFF{\n\t"$id": "https://example.com/order",\n\t"items": { "$ref": "line.schema.yaml#/$defs/sku" }\n}',
    'schemas/line.schema.yaml':
      '$defs: { sku: { anyOf: [$ref: "#/$defs/code", $ref: order.json] }, code: { type: string } }',
  });
  const line = '#/$defs/line_schema_yaml_1';
  expect(project.current.types[0].type.schema).toEqual({
    items: { $ref: `${line}/$defs/sku` },
    $defs: {
      line_schema_yaml_1: {
        $defs: { sku: { anyOf: [{ $ref: `${line}/$defs/code` }, { $ref: '#' }] }, code: { type: 'string' } },
      },
    },
  });
});

test('a released file has a namespace of its own, and scenarios are no part of the model', () => {
  const { current, released } = projectOf({
    'a.yaml': 'workflow: W\nversion: 2\ntypes: { T: number }\nsteps: [log: New]\n---\ntest: W\ncases: []',
    'released/W.v1.yaml': 'workflow: W\ntypes: { T: string }\nsteps: [run: Child]\n---\nworkflow: Child',
  });
  expect(current.workflows.map(({ version }) => version)).toEqual([2]);
  expect(released).toMatchObject([{ file: 'definitions/released/W.v1.yaml', workflow: { version: 1 } }]);
  expect(released[0].namespace.workflows.map(({ name, steps }) => [name.value, steps.length])).toEqual([
    ['W', 1],
    ['Child', 0],
  ]);
});
