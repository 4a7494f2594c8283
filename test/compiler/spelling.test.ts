import { describe, expect, it, onTestFinished } from 'vitest';
import { parseScenarios } from '../../compiler/scenarios/index.js';
import { parseYamlValue } from '../../runtime/cli/yaml-value.js';
import { memory } from '../../runtime/testing/memory.js';
import { build, type Definitions, sourcesOf } from '../support/build.js';
import { httpStub, reply } from '../support/http-stub.js';
import { release } from '../versions/support.js';
import { checkFiles, compileFiles } from './support.js';

const spellings = ['01067', '2.10', '3.0', '1e3', '0x1F', '0o17', '+4930123', '.5', '-0', 'True', 'FALSE', 'NULL'];

async function run(definitions: Definitions) {
  const { createClient, createWorker } = await build(definitions);
  const engine = memory();
  onTestFinished(() => engine.close());
  await createWorker(engine, {}).start();
  const instance = await createClient(engine).Main.start();
  return { output: await instance.result(), instance };
}

describe('text keeps its spelling', () => {
  it('in a query, in headers, and in a form or a text body', async () => {
    const { url, requests } = await httpStub(reply(204));
    const fields = spellings.map((text, index) => `f${index}: ${text}`).join(', ');
    const post = (type: string, body: string) =>
      `{ http: { method: POST, url: "${url}", headers: { content-TYPE: ${type} }, body: ${body} } }`;
    await run(`workflow: Main
activities:
  get:
    http:
      url: ${url}
      query: &fields { ${fields}, many: [007, 1.0, 12] }
      headers: { <<: *fields, none: null, neither: ~ }
  form: ${post('application/x-www-form-urlencoded', '*fields')}
  text: ${post('text/plain', '2.10')}
  json: ${post('application/json', '{ price: 2.10, 01067: True }')}
steps: [call: get, call: form, call: text, call: json]
`);
    const [get, form, text, json] = requests;
    const sent = [...spellings, '007', '1.0', '12'];
    expect([...new URL(get.url, url).searchParams.values()]).toEqual(sent);
    expect(spellings.map((_, index) => get.headers[`f${index}`])).toEqual(spellings);
    expect([get.headers.many, get.headers.none, get.headers.neither]).toEqual(['007, 1.0, 12', undefined, undefined]);
    expect([...new URLSearchParams(form.body).values()]).toEqual(sent);
    expect([text.body, JSON.parse(json.body)]).toEqual(['2.10', { price: 2.1, '01067': true }]);
  });

  it('in keys, ids and a stage', async () => {
    const { output, instance } = await run(`workflow: Main
instanceId: 007
output: Record<string, integer>
steps:
  - { stage: 2.10, sleep: 0s, id: 1.0 }
  - return: { <<: { 1.0: 1 }, 1: 2, 1.1: 3, 1.10: 4, 01067: 5, True: 06 }
`);
    expect(output).toEqual({ '1.0': 1, 1: 2, 1.1: 3, '1.10': 4, '01067': 5, True: 6 });
    expect(await instance.describe()).toMatchObject({ id: '007', stage: '2.10' });
  });

  it('under a version that was frozen with the number, whose replay it does not change', async () => {
    const definition = (query: string) =>
      `workflow: Main\nactivities: { get: { http: { url: "http://localhost", query: ${query} } } }\nsteps: [call: get]`;
    const plain = { 'w.yaml': definition('{ zip: 1067, page: 1 }') };
    const frozen = { ...plain, ...release(plain) };
    const fingerprint = async (files: Record<string, string>) => (await build(files)).program.workflows[0].fingerprint;
    const typed = { ...frozen, 'w.yaml': definition('{ zip: 01067, page: 1 }') };
    expect((await fingerprint(typed)).slice(0, 10)).toBe((await fingerprint(frozen)).slice(0, 10));
    expect([...((await compileFiles(typed)).refrozen?.values() ?? [])].join()).toMatch(/zip: "01067"\s+page: 1\n/);
  });
});

describe('the build shows the quoted form', () => {
  const takes = (type: string, value: string) =>
    `activities: { a: { input: ${type} } }\nsteps: [{ call: a, with: ${value} }]`;
  const switches = (type: string, cases: string) =>
    `input: ${type}\nsteps: [{ switch: "\${ input }", cases: { ${cases} }, else: [log: c] }]`;
  const typed = (type: string) => `input: ${type}\nsteps: [log: a]`;
  const check = async (text: string, files = {}) =>
    (await compileFiles({ 'w.yaml': `workflow: Main\n${text}`, ...files })).diagnostics;

  it.each([
    ['2.10', takes('string', '2.10')],
    ['True', takes('{ a: "string[]" }', '{ a: [True] }')],
    ['NULL', takes('string', 'NULL')],
    ['2.10', takes('["2.9", "2.10"]', '2.10')],
    ['01067', takes('unknown', '{ to: [01067] }')],
    ['01067', takes('string | number', '01067')],
    ['+4930123', takes('"Record<string, unknown>"', '{ phone: +4930123 }')],
    ['01067', takes('{ $jsonSchema: { type: object } }', '{ zip: 01067 }')],
    ['01067', 'steps: [let: { zip: 01067 }]'],
    [
      '01067',
      'steps: [{ do: [let: { to: { zip: 01067 } }, sleep: 1s], timeout: 1m, onTimeout: [] }, log: "${ to?.zip ?? 0 }"]',
    ],
    ['01067', 'state: { zip: { type: unknown, initial: 01067 } }\nsteps: [log: a]'],
    [
      '01067',
      'activities: { a: { http: { method: PUT, url: "http://localhost", body: { zip: 01067 } } } }\nsteps: [call: a]',
    ],
    ['2.10', switches('string', '2.10: [log: a]')],
    ['True', switches('string', 'True: [log: a]')],
    ['2.10', switches('["2.9", "2.10"]', '2.10: [log: a]')],
    ['2.10', switches('string | null', '2.10: [log: a]')],
    ['1.10', switches('number', '1.10: [log: a], 1.1: [log: b]')],
    ['007', switches('unknown', '007: [log: a]')],
    ['2.10', typed('[2.9, 2.10]')],
    ['2.0', typed('{ version: 2.0 }')],
    ['True', typed('[True, Unknown]')],
    ['01067', typed('{ $jsonSchema: { properties: { zip: { type: string, enum: [01067] } } } }')],
    ['3.0', typed('{ $jsonSchema: { const: 3.0 } }')],
    ['01067', typed('{ $jsonSchema: zip.schema.yaml }')],
  ])('of %s in %j', async (text, definition) => {
    const found = await check(definition, { 'zip.schema.yaml': 'enum: [01067]' });
    expect(found).toMatchObject([{ severity: 'error', help: expect.stringContaining(`"${text}"`) }]);
  });

  it.each([
    takes(
      '{ month: integer, price: "number | null", any: unknown }',
      '{ month: 07, price: 02.50, any: [2.10, +1, 0x1F, 0] }',
    ),
    switches('integer', '07: [log: a]'),
    'state: { hour: { type: integer, initial: 09 } }\nsteps: [let: { n: 0.50 }, set: { n: 08, state.hour: 08 }]',
    typed('{ a: [True, False], b: [1, 2.5, ~], c: { $jsonSchema: { type: number, enum: [1.0] } } }'),
  ])('but not where a number is plainly meant: %j', async (definition) => {
    expect(await check(definition)).toEqual([]);
  });

  it('in the data of a scenario', () => {
    const files = {
      'w.yaml': `workflow: Main
input: { zip: string, month: integer, any: unknown }
output: string[]
events: { Go: string }
errors: { Bad: string }
state: { rev: { type: string, initial: a } }
activities: { a: { input: string, output: "Record<string, string>" } }
steps: [return: []]`,
      'w.test.yaml': `test: Main
input: { zip: 1.10, month: 07, any: [2.50, 002] }
mocks: { a: [{ when: 3.0, returns: { k: 4.0 } }, { throws: Bad, data: 5.0 }] }
cases:
  - name: 1.0
    id: 007
    script: [{ at: 1s, raise: Go, with: 6.0, eventId: 1.0, instance: 007 }, { at: 1s, start: Main, id: 08, with: { zip: 7.0 } }]
    expect: { output: [8.0], state: { rev: 9.0 }, calls: [a: True], stage: 2.10 }`,
    };
    const { cases, problems } = parseScenarios(sourcesOf(files), checkFiles(files).project);
    expect(
      problems
        .map(({ help }) => /"(.*)"/.exec(help)[1])
        .sort()
        .join(' '),
    ).toBe('002 1.10 3.0 4.0 5.0 6.0 7.0 8.0 9.0 True');
    expect(cases).toMatchObject([
      {
        name: '1.0',
        id: '007',
        script: [{ eventId: '1.0', instance: '007' }, { id: '08' }],
        expect: { stage: '2.10' },
      },
    ]);
  });
});

it('holds for the YAML argument of a command', () => {
  expect(parseYamlValue('{ 01067: 2.10, 1.1: a, 1.10: b, True: c }', 'in')).toEqual({
    '01067': 2.1,
    1.1: 'a',
    '1.10': 'b',
    True: 'c',
  });
  expect(() => parseYamlValue('zip: 01067', 'in')).toThrow(
    'in:1:6 would be read as 1067. Write that, or "01067" for text.',
  );
});
