import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { compile } from '../../compiler/compile.js';
import { build, generate, runCases, sourcesOf, textsOf } from '../support/build.js';
import { bundler, escapesIn, filesIn, serviceErrors, strictest, tscErrors } from './tsc.js';

describe('the code of the run cases', () => {
  let outputs: Awaited<ReturnType<typeof generate>>[];
  beforeAll(async () => {
    outputs = [];
    for (const name of runCases) outputs.push(await generate(name));
  });

  it.each([
    ['nodenext', strictest],
    ['bundler', bundler],
  ])('compiles with %s resolution', (_, options) => {
    expect(
      tscErrors(
        outputs.flatMap(({ directory }) => filesIn(directory)),
        options,
      ),
    ).toEqual([]);
  });

  it('has no any, cast or suppression in an orchestrator that the author did not write', () => {
    for (const [index, { files }] of outputs.entries()) {
      const written = Object.values(textsOf(runCases[index])).join();
      const escapes = [...files].flatMap(([path, text]) => (path.startsWith('workflows/') ? escapesIn(text) : []));
      expect(escapes.filter((code) => !written.includes(code))).toEqual([]);
    }
  });

  it('is wrapped, and has no stray white space', () => {
    const lines = outputs.flatMap(({ files }) =>
      [...files].flatMap(([path, text]) => (/\.(validators|http)\.ts$/.test(path) ? [] : text.split('\n').slice(1))),
    );
    expect(lines.filter((line) => line.length > 130 || /\s$/.test(line))).toEqual([]);
  });

  it('is the same wherever the definitions are', async () => {
    const { files } = await compile({ ...sourcesOf('onboarding'), root: '../some where/else' });
    expect(files).toEqual(outputs[runCases.indexOf('onboarding')].files);
  });
});

it("makes a service's mistakes compile errors", async () => {
  const { directory } = await generate('approval');
  const service = (call: string, notify = 'async () => {}') => `
    import type { Engine } from 'wfc';
    import { createClient } from 'GENERATED/client.js';
    import { createWorker } from 'GENERATED/worker.js';
    declare const engine: Engine;
    const others = { processApproval() {}, processRejection() {}, escalateRequest() {} };
    createWorker(engine, { ...others, notifyApprover: ${notify} });
    await createClient(engine).Approval.get('a').${call};`;
  const good = "raise('ApprovalReceived', { approved: true })";
  const errors = serviceErrors(directory, [
    service(good),
    service("raise('ApprovalRecieved', { approved: true })"),
    service("raise('ApprovalReceived', { approved: 'yes' })"),
    service("result().then((output) => output === 'lost')"),
    service(good, '(input: number) => {}'),
    service(good, 'undefined'),
  ]);
  expect(errors.map((found) => found.length)).toEqual([0, 1, 1, 1, 1, 1]);
});

describe('with a frozen version', () => {
  const version = (number: number, account: string, more = '') => `
workflow: Pay
version: ${number}
schedule: { cron: "0 0 * * *" }
types:
  Account: ${account}
activities:
  load: { output: Account }
  notify: { http: { method: POST, url: "https://example.com" } }
  ${more}
steps:
  - call: load
  ${more && '- call: audit'}
`;
  const definitions = {
    'pay.yaml': version(2, '{ id: string, iban: string }'),
    'released/Pay.v1.yaml': version(1, '{ id: string, card: string }', 'audit: {}'),
  };

  it('runs both, the newest first, and schedules only that', async () => {
    const { program, contracts, directory } = await build(definitions);
    expect(program.workflows.map(({ signature, schedule }) => [signature.version, schedule?.cron])).toEqual([
      [2, '0 0 * * *'],
      [1, undefined],
    ]);
    expect(contracts.map((contract) => contract.map((signature) => signature.version))).toEqual([[2, 1]]);
    expect(tscErrors(filesIn(directory), strictest)).toEqual([]);
  });

  it('asks for functions that satisfy every version, and none for an http activity', async () => {
    const { directory } = await generate(definitions);
    const service = (functions: string) =>
      `import type { Activities } from 'GENERATED/activities.js';\nexport const all: Activities = { ${functions} };`;
    const errors = serviceErrors(directory, [
      service("load: async () => ({ id: '', iban: '', card: '' }), audit() {}"),
      service("load: async () => ({ id: '', iban: '' }), audit() {}"),
      service("load: async () => ({ id: '', iban: '', card: '' })"),
    ]);
    expect(errors.map((found) => found.length)).toEqual([0, 1, 1]);
  });
});

it('percent-encodes what stands in a url, but for env', async () => {
  const { load } = await build(`
activities:
  get:
    input: { id: string, page: integer }
    http:
      method: GET
      url: \${ env.BASE }/users/\${ input.id }?page=\${ input.page }
      headers: { Authorization: "Bearer \${ env['API_KEY'] }" }
`);
  const { http } = (await load('declarations')).get;
  expect(http.env).toEqual(['BASE', 'API_KEY']);
  expect(http.request({ id: 'a/b c?', page: 2 }, (name: string) => `https://${name}`)).toEqual({
    method: 'GET',
    url: 'https://BASE/users/a%2Fb%20c%3F?page=2',
    headers: { Authorization: 'Bearer https://API_KEY' },
  });
});

it('writes a folder that compiles for a project with no workflow', async () => {
  const { directory } = await generate('types: { A: string }');
  expect(tscErrors(filesIn(directory), strictest)).toEqual([]);
  expect(readFileSync(join(directory, 'sources/workflow.types.ts'), 'utf8')).toContain('export type A = string;');
});
