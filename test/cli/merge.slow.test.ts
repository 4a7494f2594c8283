import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { planBuild } from '../../compiler/cli/project.js';
import { readSources } from '../../compiler/cli/sources.js';
import { freezeUnreleased } from '../../compiler/compat/index.js';
import { parseProject } from '../../compiler/parse/index.js';
import { readTree, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';

const definition = (name: string) => `
workflow: ${name}
input: { id: string, amount: Money }
types: { ${name}Note: { text: string }, ${name}Spare: { text: string } }
errors: { ${name}Refused: ${name}Note, ${name}Spare: null, ${name}Worst: null }
events: { Done: { by: string } }
activities: { do${name}: { input: { id: string } }, spare${name}: {} }
steps:
  - { call: do${name}, with: { id: "\${ input.id }" }, catch: { ${name}Refused: [{ log: "\${ error.data.text }" }] } }
  - { call: notify, with: "\${ input.amount }" }
  - wait: Done
  - log: done
`;

/** A project in a git repository, whose two workflows are neighbours in every list. */
class Repository {
  readonly cwd = temporaryProject({
    '.gitignore': '.wfc\n',
    'definitions/a.yaml': definition('A'),
    'definitions/b.yaml': definition('B'),
    'definitions/shared.yaml': 'types: { Money: { cents: integer } }\nactivities: { notify: { input: Money } }',
  });

  constructor() {
    this.git('init', '--initial-branch=main');
  }

  git(...args: string[]) {
    const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
    const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    try {
      execFileSync('git', [...author, ...args], { cwd: this.cwd, env, stdio: 'pipe' });
    } catch (error) {
      throw new Error(`git ${args[0]}: ${error.stdout}${error.stderr}`);
    }
  }

  commit() {
    this.git('add', '--all');
    this.git('commit', '--allow-empty', '--message=Edit');
  }

  /** What `wfc build` does, without a process for each. */
  async plan() {
    const before = process.cwd();
    process.chdir(this.cwd);
    try {
      const settings = { definitions: 'definitions', out: 'generated', db: '', activities: '' };
      const { changes, apply } = await planBuild(settings, readSources('definitions'));
      apply();
      return [...changes.keys()];
    } finally {
      process.chdir(before);
    }
  }

  edit(name: string, change: (workflow) => unknown) {
    const path = `definitions/${name.toLowerCase()}.yaml`;
    const workflow = parse(readTree(this.cwd)[path]);
    change(workflow);
    writeProjectFiles(this.cwd, { [path]: stringify(workflow) });
  }

  release(name: string) {
    const definitions = join(this.cwd, 'definitions');
    const frozen = freezeUnreleased(parseProject(readSources(definitions)).project);
    for (const { workflow, path, text } of frozen)
      if (workflow === name) writeProjectFiles(definitions, { [path]: text });
  }
}

type Edit = (repository: Repository, name: string) => unknown;

const editing =
  (change: (workflow, name: string) => unknown): Edit =>
  (repository, name) =>
    repository.edit(name, (workflow) => change(workflow, name));

const ofErrors: Record<string, Edit> = {
  'adds an error': editing(({ errors }, name) => Object.assign(errors, { [`Late${name}`]: `${name}Note` })),
  'removes an error': editing(({ errors }, name) => delete errors[`${name}Spare`]),
};

const accepted: Record<string, Edit> = {
  'adds a description': editing((workflow) => Object.assign(workflow, { description: 'Does it.' })),
  'adds a field': editing(({ input }) => Object.assign(input, { 'tags?': 'email[]' })),
  'adds a type': editing(({ types }, name) => Object.assign(types, { [`New${name}`]: { price: 'Money' } })),
  'removes a type': editing(({ types }, name) => delete types[`${name}Spare`]),
  'adds an activity': editing(({ activities }, name) =>
    Object.assign(activities, { [`new${name}`]: { output: 'Money' } }),
  ),
  'removes an activity': editing(({ activities }, name) => delete activities[`spare${name}`]),
  'removes a step': editing(({ steps }) => steps.pop()),
};

const release: Edit = (repository, name) => repository.release(name);

const breaking: Record<string, Edit> = {
  'releases it': release,
  'adds a step': editing(({ steps }, name) => steps.unshift({ call: `spare${name}` })),
  'removes a field': editing(({ events }) => Object.assign(events, { Done: null })),
  'adds an event': editing(({ events, steps }, name) => {
    events[`Checked${name}`] = { ok: 'boolean' };
    steps.unshift({ wait: `Checked${name}` });
  }),
};

const raising: Record<string, Edit> = {
  'raises the version': editing((workflow, name) => {
    workflow.version = 2;
    workflow.steps.shift();
    delete workflow.activities[`do${name}`];
  }),
  'raises the version and releases it': (repository, name) => {
    repository.edit(name, (workflow) => Object.assign(workflow, { version: 2, steps: workflow.steps.slice(1) }));
    repository.release(name);
  },
};

/** Each edit against itself, and against the one before. */
function pairsOf(edits: Record<string, Edit>): string[][] {
  const names = Object.keys(edits);
  return names.flatMap((name, index) => [
    [name, name],
    [name, names.at(index - 1)],
  ]);
}

async function expectMerge(repository: Repository, ours: Edit, theirs: Edit, stale = []) {
  repository.git('reset', '--hard');
  for (const [name, edit] of Object.entries({ A: ours, B: theirs })) {
    repository.git('switch', '--force-create', name, 'main');
    edit(repository, name);
    await repository.plan();
    repository.commit();
  }
  repository.git('merge', '--no-edit', 'A');
  expect(await repository.plan()).toEqual(stale);
}

describe.each([
  ['not released', { ...ofErrors, ...accepted, ...breaking }],
  ['released', { ...accepted, ...raising }],
])('two branches that edit workflows which are %s', async (state, edits) => {
  const repository = new Repository();
  if (state === 'released') for (const name of ['A', 'B']) repository.release(name);
  await repository.plan();
  repository.commit();

  test.each(pairsOf(edits))('merge where one %s and the other %s', (ours, theirs) =>
    expectMerge(repository, edits[ours], edits[theirs]),
  );

  test('merge where one adds an error and the other a description', () =>
    expectMerge(repository, ofErrors['adds an error'], accepted['adds a description']));

  test('merge where one adds an error and the other releases, and a build then adds it to the frozen file', () => {
    const [edit, version] = state === 'released' ? [raising['raises the version and releases it'], 2] : [release, 1];
    return expectMerge(
      repository,
      ofErrors['adds an error'],
      edit,
      expect.arrayContaining([`definitions/released/B.v${version}.yaml`]),
    );
  });

  test('merge where each adds a file', () =>
    expectMerge(
      repository,
      ...(['a2', 'b2'].map((name) => ({ cwd }) => {
        const text = definition(name.toUpperCase())
          .replaceAll('Done', `Done${name}`)
          .replace(/^errors.*\n|, catch.*\}(?= \})/gm, '');
        writeProjectFiles(cwd, { [`definitions/${name}.yaml`]: text });
      }) as [Edit, Edit]),
    ));
});

test('the command agrees, with no record of an earlier build', async () => {
  const repository = new Repository();
  const { cwd } = repository;
  await wfc(['build'], { cwd });
  repository.commit();
  for (const name of ['A', 'B']) {
    repository.git('switch', '--create', name, 'main');
    for (const edit of [accepted['adds a field'], breaking['adds a step'], ofErrors['adds an error']])
      edit(repository, name);
    expect((await wfc(['build'], { cwd })).stdout).toContain('Built');
    repository.commit();
  }
  repository.git('merge', '--no-edit', 'A');
  rmSync(join(cwd, '.wfc'), { recursive: true });
  expect(await wfc(['build', '--check'], { cwd })).toMatchObject({ code: 0, stdout: 'generated is up to date\n' });
});
