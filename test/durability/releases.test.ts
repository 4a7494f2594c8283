// What each release stored must open and finish in every later one. These fixtures are never recorded again.
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { defaultLimits } from '../../runtime/data/limits.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { Execution } from '../../runtime/workflow/execution.js';
import { build, repository } from '../support/build.js';
import { readTree, temporaryProject } from '../support/cli.js';
import { finish } from './fixture.js';

const fixtures = join(repository, 'test/fixtures');

describe.each(readdirSync(fixtures).filter((name) => name.startsWith('release-')))('%s', (release) => {
  const read = (name) => JSON.parse(readFileSync(join(fixtures, release, name), 'utf8'));
  const built = () => build(readTree(join(fixtures, release, 'definitions')));

  it('finishes its database', async () => {
    const copy = join(temporaryProject(), 'wfc.db');
    copyFileSync(join(fixtures, release, 'wfc.db'), copy);
    expect(await finish(new SqliteStore(copy), await built())).toEqual(read('endings.json'));
  });

  it('replays its histories', async () => {
    const { program } = await built();
    const begun = Object.values(read('histories.json')).filter((history) => history.length > 0);
    expect(new Set(begun.map(([started]) => started.workflow)).size).toBe(program.workflows.length);
    for (const history of begun) {
      const workflow = program.workflows.find(({ signature }) => signature.name === history[0].workflow);
      expect(Execution.replay(workflow, history, defaultLimits).snapshot().waitingFor).not.toEqual([]);
    }
  });
});
