import { beforeAll, expect, it } from 'vitest';
import { memory } from 'wfc/testing';
import { build } from '../support/build.js';
import { filesIn, strictest, tscErrors } from './tsc.js';

const taken =
  `Promise Error Record Array Object Math JSON String Activities Workflows Workflow Context Steps Validator Engine
  Client Signature $ body thrown narrow bare widen contracts program createClient declaredErrors inTime result validation
  isString stringType __proto__ constructor toString eval arguments object any type of async con Größe 名前`.split(
    /\s+/,
  );
const variables = taken.filter(
  (name) => !['eval', 'arguments', 'Math', 'JSON', 'String', 'Array', 'Object'].includes(name),
);

/** Each name is a type, an error, an activity, a workflow, an event, a state field and a variable, all at once. */
const clashing = taken.map((name) => {
  const variable = variables.includes(name) ? name : 'given';
  const type = ['object', 'any', 'Record', 'Array'].includes(name) ? 'Promise' : name;
  return `
workflow: ${name}
input: ${type}
output: string
types: { ${name}: { text: string } }
errors: { ${name}: ${type} }
events: { ${name}: ${type} }
state: { ${name}: { type: string, initial: kept } }
activities: { ${name}: { input: ${type}, output: ${type} } }
steps:
  - { discard: ${name} }
  - { call: ${name}, with: "\${ input as ${type} }", as: ${variable}, timeout: 1h, onTimeout: [{ fail: late }] }
  - fail: lost
    error: ${name}
    data: \${ ${variable} }
    catch:
      ${name}:
        - return: \${ error.data.text } \${ state.${name} } \${ Object.keys({ ${variable} }).join() } \${ Math.abs(-1) }
`;
});

const others = `
workflow: PROMISE
input: string[]
output: { counts: "Record<string, integer>", reduced: "Record<string, integer>", parsed: boolean, keys: "string[]", typed: integer }
steps:
  - let: { counts: "\${ {} as Record<string, integer> }", range2: "\${ [1].map(range => range + 1) }" }
  - forEach: word
    in: \${ input }
    do:
      - set: { counts: "\${ { ...counts, [word]: (counts[word] ?? 0) + 1 } }" }
  - return:
      counts: \${ counts }
      reduced: "\${ input.reduce((sums, word) => ({ ...sums, [word]: (sums[word] ?? 0) + 1 }), {} as Record<string, number>) }"
      parsed: "\${ 'constructor' in (JSON.parse('{}') as Record<string, unknown>) }"
      keys: "\${ Object.keys({ __proto__: 1 }) }"
      typed: \${ range(range2[0] ?? 0).length }
`;

let built: Awaited<ReturnType<typeof build>>;
beforeAll(async () => {
  built = await build([...clashing, others].join('---'));
});

it('compiles whatever the names are', () => {
  expect(tscErrors(filesIn(built.directory), strictest)).toEqual([]);
});

it('gives each workflow a file that any file system keeps apart', () => {
  const paths = [...built.files.keys()].map((path) => path.toLowerCase());
  expect(new Set(paths).size).toBe(paths.length);
  expect(paths).not.toContain('workflows/con.ts');
});

it('exports a class for each error under its own name', async () => {
  const classes = await built.load('activities');
  for (const name of taken.filter((name) => name !== '__proto__')) {
    expect(new classes[name]({ text: 'a' }, 'why')).toMatchObject({ name, message: 'why', data: { text: 'a' } });
  }
});

it('runs them, and keeps what objects inherit out of reach', async () => {
  const engine = memory();
  const worker = built.createWorker(engine, Object.fromEntries(taken.map((name) => [name, (input: unknown) => input])));
  await worker.start();
  const client = built.createClient(engine);
  for (const name of taken) {
    const run = await client[name].start({ text: 'a' });
    expect(await run.result()).toBe(`a kept ${variables.includes(name) ? name : 'given'} 1`);
  }

  const run = await client.PROMISE.start(['constructor', '__proto__', 'constructor']);
  const counts = '{"constructor":2,"__proto__":1}';
  expect(JSON.stringify(await run.result())).toBe(
    `{"counts":${counts},"reduced":${counts},"parsed":false,"keys":["__proto__"],"typed":2}`,
  );
  await worker.stop();
  await engine.close();
});
