import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { buildSync } from 'esbuild';
import { describe, expect, it } from 'vitest';
import { identityOf } from '../../compiler/compat/lineage.js';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { stemOfSource } from '../../compiler/emit/file-names.js';
import * as internal from '../../runtime/internal/index.js';
import { build, generate } from '../support/build.js';
import { filesIn, serviceErrors, strictest, tscErrors } from './tsc.js';

describe('with types and errors that refer to each other across files', () => {
  const definitions = {
    'a.yaml': `
workflow: A
input: Branch
types: { Tree: { name: email, branches: "Branch[]" }, Either: Tree | Branch, Lone: Leaf | Leaf }
errors: { Rotten: Branch }
activities: { prune: { input: Either, output: Leaf | Leaf } }
steps: [{ call: prune, with: "\${ input }" }]`,
    'deep/b.yaml': `
workflow: B
input: Tree
types:
  Branch: { length: integer, tree: Tree | null }
  Alias: Tree
  Leaf: { $jsonSchema: { type: object, properties: { of: { $ref: "#" } }, unevaluatedProperties: false } }
errors: { Felled: { tree: Alias, leaf: Leaf }, Bare: null }
steps: [{ call: prune, with: "\${ input }", catch: { Rotten: [{ log: "\${ error.data.length }" }] } }]`,
    'quiet.yaml': 'workflow: Quiet\nsteps: [{ fail: no, error: Bare }]',
    'untyped.yaml': 'workflow: Untyped\nsteps: [{ run: Quiet }]',
  };
  const tree = (length: unknown, more = {}) => ({
    name: 'a@example.com',
    branches: [{ length: 1, tree: { name: 'b@example.com', branches: [{ length, tree: null, ...more }] } }],
  });
  const expectChecks = ({ input }) => {
    expect(input.problem(tree(2))).toBeUndefined();
    expect(input.problem(tree('2'))).toBe('branches[0].tree.branches[0].length must be an integer, not a string');
    expect(input.trim(tree(2, { extra: 1 }))).toEqual(tree(2));
  };

  it('compiles, and checks a value through both', async () => {
    const { contracts, directory } = await build(definitions);
    expect(tscErrors(filesIn(directory), strictest)).toEqual([]);
    expectChecks(contracts[1][0]);
    expect(contracts[0][0].input.problem({ length: 1, tree: { name: 'a' } })).toBe('tree.branches is missing');
  });

  it.each(['a', 'deep--b'])('loads as one script, starting from %s', async (first) => {
    const { directory } = await generate(definitions);
    const contents = `import './sources/${first}.declarations.ts'; export * from './declarations.ts';`;
    const options = { bundle: true, write: false, format: 'cjs', external: ['wfc/internal'] } as const;
    const [script] = buildSync({ ...options, stdin: { contents, resolveDir: directory } }).outputFiles;
    const module = { exports: { contracts: [] } };
    compileFunction(script.text, ['module', 'require'])(module, () => internal);
    expectChecks(module.exports.contracts[1][0]);
  });

  it('tells the same definition and fingerprint at run time as the compiler does', async () => {
    const { program, project } = await build(definitions);
    const declarations = declarationsOf(project.current);
    const identities = project.current.workflows.map((workflow) => identityOf({ workflow, declarations }));
    expect(program.workflows.map((workflow) => [workflow.fingerprint, workflow.definition()])).toEqual(
      identities.map(({ fingerprint, text }) => [fingerprint, text]),
    );
    const frozen = Object.fromEntries(identities.map(({ text }, index) => [`released/${index}.yaml`, text]));
    const released = await build(frozen);
    expect(released.program.workflows.map(({ fingerprint }) => fingerprint)).toEqual(
      identities.map(({ fingerprint }) => fingerprint),
    );
    expect(tscErrors(filesIn(released.directory), strictest)).toEqual([]);
    expect(Object.keys(await released.load('activities')).sort()).toEqual(['Bare', 'Felled', 'Rotten']);
  });
});

describe('the names of files', () => {
  const paths = [
    ...['client', 'types', 'errors', 'a', 'A', 'a/b', 'a--b', 'a-b', 'a_b', 'a.b', 'a b', 'a/d', 'x.d', 'con', '1'],
    ...["it's #1?%", '名前', '注文', '-', 'long'.repeat(60), `${'long'.repeat(60)}er`],
  ]
    .map((name) => `${name}.yaml`)
    .concat('a.yml');

  it('are plain where the path is', () => {
    expect(stemOfSource('billing/send-invoice.yaml')).toBe('billing--send-invoice');
  });

  it('stay apart on any file system, and load', async () => {
    const definitions = Object.fromEntries(
      paths.map((path, index) => [path, `workflow: W${index}\ninput: { n: integer }\nsteps: [{ log: hi }]`]),
    );
    const { files, directory, program, load } = await build(definitions);
    expect(new Set([...files.keys()].map((path) => path.toLowerCase())).size).toBe(files.size);
    expect([...files.keys()].filter((path) => !/^(\w+\/)?(?!con\.)[\w.-]{1,100}$/.test(path))).toEqual([]);
    expect(program.workflows).toHaveLength(paths.length);
    expect((await load('http')).api.workflows).toHaveLength(paths.length);
    expect(tscErrors([join(directory, 'worker.ts'), join(directory, 'client.ts')], strictest)).toEqual([]);
  });
});

it('gives types of one name in several files the names that they would have in one file', async () => {
  const workflow = (name: string, field: string) =>
    `workflow: ${name}\ninput: { ${field}: string }\nevents: { Done: { ${field}: string } }\nsteps: [{ wait: Done }]`;
  const { directory } = await generate({
    'a.yaml': workflow('A', 'a'),
    'b.yaml': workflow('B', 'b'),
    'c.yaml': 'types: { AInput: { declared: string } }',
  });
  const service = `
    import type { AInput, AInput2, BDonePayload, BInput, DonePayload } from 'GENERATED/types.js';
    export const all: [AInput, AInput2, BInput, DonePayload, BDonePayload] =
      [{ declared: '' }, { a: '' }, { b: '' }, { a: '' }, { b: '' }];`;
  expect(serviceErrors(directory, [service])).toEqual([[]]);
  expect(tscErrors(filesIn(directory), strictest)).toEqual([]);
});
