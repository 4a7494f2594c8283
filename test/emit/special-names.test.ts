import { describe, expect, it, onTestFinished } from 'vitest';
import { memory, mockActivities } from 'wfc/testing';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { checkFiles } from '../compiler/support.js';
import { build } from '../support/build.js';
import { httpStub, reply } from '../support/http-stub.js';
import { loadScenarios } from '../support/scenarios.js';
import { release } from '../versions/support.js';

const names = `__proto__ constructor prototype toString valueOf hasOwnProperty toJSON then length name list default
  Error Object Promise undefined NaN this __esModule`.split(/\s+/);
const reserved = ['default', 'undefined', 'this'];
const silent = { debug() {}, info() {}, warn() {}, error() {} };

/**
 * Each role is a project with a document for each name, and a scenario case that gives the result. In them, `@` is
 * the name and `%` its number. Every case also runs with the worker's memory dropped after each event.
 */
const roles: Record<string, { document: string; case: string; refused?: string[] }> = {
  workflow: {
    document: `output: string
steps: [{ run: @, with: a, as: result }, return: "\${ result }"]
---
workflow: @
input: string
output: string
steps: [sleep: 1s, return: "\${ input } \${ workflow.name }"]`,
    case: 'expect: { output: a @ }',
  },
  activity: {
    refused: ['then'],
    document: `output: string
activities: { @: { input: string, output: string } }
steps: [{ call: @, with: a, as: result }, return: "\${ result }"]`,
    case: 'mocks: { @: { returns: "${ input }%" } }, expect: { output: a%, calls: [@: a] }',
  },
  event: {
    document: `output: string
events: { @: string, other: }
steps: [{ wait: [@, other], as: first }, { wait: @, as: second }, return: "\${ first.name } \${ second }"]`,
    case: 'script: [{ at: 1s, raise: @, with: a, eventId: @ }, { at: 2s, raise: @, with: b }], expect: { output: @ b }',
  },
  'handled event and state field': {
    document: `output: string
events: { @: string }
state: { @: { type: string, initial: a } }
handlers: { @: [set: { state.@: "\${ state.@ + event }" }] }
steps: [sleep: 2s, return: "\${ JSON.stringify(state) }"]`,
    case: `script: [{ at: 1s, raise: @, with: b }], expect: { output: '{"@":"ab"}', state: { @: ab } }`,
  },
  'error and key of its data': {
    refused: ['then'],
    document: `output: string
errors: { @: { @: string } }
activities: { try%: { retry: { attempts: 2, only: [@] } } }
steps:
  - { call: try%, catch: { @: [{ fail: "\${ error.name }", error: @, data: { @: "\${ error.data.@ }!" } }] } }
  - return: missed`,
    case: 'mocks: { try%: { throws: @, data: { @: a } } }, expect: { error: { name: @, message: @, data: { @: a! } }, calls: [try%, try%] }',
  },
  'thrown error': {
    document: `output: string
activities: { try%: { retry: { attempts: 2, except: [@] } } }
steps: [{ call: try%, catch: [return: "\${ error.name } \${ error.cause?.name ?? '' }"] }, return: missed]`,
    case: 'mocks: { try%: { throws: @ } }, expect: { output: ActivityFailed @, calls: [try%] }',
  },
  type: {
    document: 'input: { a: @ }\noutput: @[]\ntypes: { @: { n: integer } }\nsteps: [return: ["${ input.a }"]]',
    case: 'input: { a: { n: 1 } }, expect: { output: [n: 1] }',
  },
  field: {
    document: `input: T%
output: { given: "T%[]", built: T%, absent: "string[]" }
types: { T%: { @: string }, U%: { "@?": string } }
events: { Go: T% }
activities: { echo%: { input: T%, output: T% }, empty%: { output: U% } }
steps:
  - { wait: Go, as: paid }
  - { call: echo%, with: { @: "\${ input.@ }b" }, as: result }
  - { call: empty%, as: none }
  - return:
      given: ["\${ input }", "\${ paid }", "\${ { ...result } }"]
      built: "\${ { @: [result].map(({ @: text }) => text).join() } }"
      absent: ["\${ none.@ ?? 'none' }"]`,
    case: `input: { @: a }, script: [{ at: 1s, raise: Go, with: { @: c } }],
      mocks: { echo%: { when: { @: ab }, returns: { @: "\${ input.@ }", extra: 1 } }, empty%: { returns: {} } },
      expect: { output: { given: [@: a, @: c, @: ab], built: { @: ab }, absent: [none] } }`,
  },
  'key of a Record, of a schema and of unknown': {
    document: `input: { all: "Record<string, integer>", none: "Record<string, integer>", any: unknown, closed: T% }
output: unknown
types: { T%: { $jsonSchema: { type: object, properties: { @: { type: integer } }, required: [@], additionalProperties: false } } }
activities: { get%: { output: "Record<string, { a: integer }>" } }
steps:
  - { call: get%, as: result }
  - return: ["\${ input }", "\${ result }", "\${ input.all['@'] ?? 0 }", "\${ input.none['@'] ?? 0 }", "\${ input.closed.@ }"]`,
    case: `input: &input { all: { @: 1 }, none: {}, any: { @: { @: 2 } }, closed: { @: 3 } }, mocks: { get%: { returns: { @: { a: 4, b: 5 } } } },
      expect: { output: [*input, @: { a: 4 }, 1, 0, 3] }`,
  },
  variable: {
    refused: reserved,
    document: `output: unknown
steps:
  - let: { @: 1 }
  - parallel: { a: [sleep: 1s, set: { @: "\${ @ + 1 }" }], b: [sleep: 2s] }
  - return: ["\${ { @ } }", { @: "\${ @ }" }]`,
    case: 'expect: { output: [@: 2, @: 2] }',
  },
  'variable that is bound in a block': {
    refused: reserved,
    document: `output: unknown
activities: { get%: { output: string }, undo%: { input: string } }
steps:
  - parallel:
      a: [{ call: get%, as: @, compensate: [{ call: undo%, with: "\${ @ }" }] }]
      b: [{ do: [sleep: 1s, let: { other: 1 }], timeout: 2s, onTimeout: [] }]
  - do: [{ forEach: item, in: [1], do: [sleep: 1s], collect: "\${ @ }", as: all }, sleep: 1h]
    timeout: 1m
    onTimeout: []
  - return: ["\${ @ }", "\${ all ?? null }"]`,
    case: 'mocks: { get%: { returns: a } }, expect: { output: [a, [a]] }',
  },
  'variable that a timeout leaves unbound': {
    refused: reserved,
    document: `output: string
steps:
  - { do: [sleep: 1h, let: { @: a }], timeout: 1s, onTimeout: [] }
  - return: \${ @ ?? 'none' }`,
    case: 'expect: { output: none }',
  },
  'branch, step id and patch': {
    document: `output: string
steps:
  - parallel: { @: [sleep: 1s, let: { a: 1 }], other: [let: { b: 2 }] }
  - { race: { other: [sleep: 1h], @: [sleep: 1s] }, as: winner }
  - if: patched('@')
    then: [{ fail: lost, id: @, catch: [return: "\${ a + b } \${ winner } \${ error.step }"] }]
  - return: missed`,
    case: 'expect: { output: 3 @ @/@ }',
  },
  'enum member, tag and case': {
    document: `input: { word: [@, other], tagged: "{ kind: '@', a: 1 } | { kind: 'other' }", keyed: "Record<'@', integer>" }
output: integer
steps:
  - { switch: "\${ input.word }", cases: { other: [return: 0], @: [return: "\${ input.keyed[input.word] }"] } }`,
    case: 'input: { word: @, tagged: { kind: @, a: 1 }, keyed: { @: 7 } }, expect: { output: 7 }',
  },
};

const fill = (text: string, name: string) => text.replaceAll('@', name).replaceAll('%', `${names.indexOf(name)}`);

describe.each(Object.entries(roles))('a name that JavaScript treats specially, as a %s', (_, role) => {
  const documentOf = (name: string) => fill(`workflow: Main%\n${role.document}\n`, name);
  const allowed = names.filter((name) => !role.refused?.includes(name));
  const files = {
    'w.yaml': allowed.map(documentOf).join('---\n'),
    'w.test.yaml': allowed
      .map((name) => fill(`test: Main%\ncases:\n  - { name: @, ${role.case} }\n`, name))
      .join('---\n'),
  };

  it('is refused, or works', async () => {
    const isRefused = (name: string) =>
      checkFiles({ 'w.yaml': documentOf(name) }).diagnostics.some(({ code }) => code === 'invalid-name');
    expect(names.filter(isRefused)).toEqual(role.refused ?? []);
    expect(await (await loadScenarios({ ...release(files), ...files }))(() => new MemoryStore())).toEqual([]);
  });
});

async function running(definitions: string) {
  const built = await build(definitions);
  const engine = memory();
  onTestFinished(() => engine.close());
  return { ...built, engine };
}

it('gives a client that can be awaited, with a member for each workflow', async () => {
  const documents = names.map((name) => `workflow: ${name}\noutput: string\nsteps: [return: "\${ workflow.name }"]\n`);
  const { engine, createClient, createWorker } = await running(documents.join('---\n'));
  await createWorker(engine, {}).start();
  const client = await Promise.resolve(createClient(engine));
  for (const name of names) expect(await (await client[name].start(null, { id: name })).result()).toBe(name);
});

it('finds no activity that is only inherited, and mocks each that is left out', async () => {
  const called = names.filter((name) => name !== 'then');
  const steps = called.map((name) => `call: ${name}`);
  const { engine, createClient, createWorker } = await running(
    `workflow: Main\nactivities: { ${called} }\nsteps: [${steps}]`,
  );
  for (const functions of [{}, new (class {})()]) {
    expect(() => createWorker(engine, functions)).toThrow(`The activities ${called.join(', ')} have no function`);
  }
  const { activities, calls } = mockActivities(engine);
  await createWorker(engine, activities, { logger: silent }).start();
  await (await createClient(engine).Main.start()).result();
  expect(calls.map(({ activity }) => activity)).toEqual(called);
});

it('sends each as a header, a query parameter and a field, and reads it from a response', async () => {
  const data = Object.fromEntries(names.map((name) => [name, 'a']));
  const sent: string[] = [];
  const { url, requests } = await httpStub((response, request) => {
    sent.push(...response.req.rawHeaders.map((text) => text.toLowerCase()));
    reply(200, data)(response, request);
  });
  const fields = JSON.stringify(data);
  const headers = names.filter((name) => name !== '__proto__');
  const { engine, createClient, createWorker } = await running(`workflow: Main
output: unknown
activities:
  post: { output: "Record<string, string>", http: { method: POST, url: "${url}", query: ${fields}, headers: { ${headers.map((name) => `${name}: a`)} }, body: ${fields} } }
steps: [{ call: post, as: result }, return: "\${ result }"]`);
  await createWorker(engine, {}).start();
  expect(JSON.stringify(await (await createClient(engine).Main.start()).result())).toBe(fields);
  const [request] = requests;
  expect([[...new URL(request.url, url).searchParams.keys()], request.body]).toEqual([names, fields]);
  expect(headers.filter((name) => !sent.includes(name.toLowerCase()))).toEqual([]);
});

it('refuses the header that fetch would drop', () => {
  const { diagnostics } = checkFiles({
    'w.yaml': 'activities: { a: { http: { url: "http://localhost", headers: { __PROTO__: a } } } }',
  });
  expect(diagnostics).toMatchObject([{ severity: 'error', message: 'the header "__PROTO__" cannot be set' }]);
});

it('refuses branches that numbers would start out of order, unless they are frozen', () => {
  const racing = (version: number, ...branches: string[]) =>
    `workflow: Main\nversion: ${version}\nsteps: [race: { ${branches.map((name) => `${name}: [sleep: 1s]`)} }]`;
  const found = (files: Record<string, string>) => checkFiles(files).diagnostics.map(({ message }) => message);
  expect(found({ 'w.yaml': racing(1, '10', '2') })).toEqual(['"2" cannot be the name of this branch']);
  expect(found({ 'w.yaml': racing(1, 'late', '404') })).toEqual(['"404" cannot be the name of this branch']);
  expect(
    found({ 'w.yaml': racing(2, '2', '10', 'late', '01'), 'released/Main.v1.yaml': racing(1, '10', '2') }),
  ).toEqual([]);
});
