import { cpSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { dapr } from 'wfc/dapr';
import { durableTask } from 'wfc/durable-task';
import { temporal } from 'wfc/temporal';
import { launch, repository, temporaryProject } from '../support/cli.js';

it.each([temporal, dapr, durableTask])('refuses a misspelt option, which would mean the default address', (open) => {
  expect(() => open({ adress: 'somewhere' } as object)).toThrow(/but not "adress"/);
});

describe('in a project with none of the drivers', () => {
  const imports = `import { postgres } from 'wfc/postgres';
    import { temporal } from 'wfc/temporal';
    import { dapr } from 'wfc/dapr';
    import { durableTask } from 'wfc/durable-task';`;
  const cwd = temporaryProject({
    'package.json': '{ "type": "module" }',
    'types.ts': `${imports}\nexport const options: Parameters<typeof temporal | typeof dapr | typeof durableTask> = [];`,
    'open.js': `${imports}
      for (const open of [() => postgres('postgres://unused.invalid/app'), temporal, dapr, durableTask]) {
        try { open(); } catch (error) { console.log(error.message); }
      }`,
  });
  const node = (...args: string[]) => launch(process.execPath, args, { cwd, env: { NODE_PATH: '' } }).finished;

  beforeAll(() => {
    for (const path of ['package.json', 'dist/runtime', 'dist/cjs']) {
      cpSync(join(repository, path), join(cwd, 'node_modules/wfc', path), { recursive: true });
    }
    for (const name of Object.keys(JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8')).dependencies)) {
      mkdirSync(dirname(join(cwd, 'node_modules', name)), { recursive: true });
      symlinkSync(realpathSync(join(repository, 'node_modules', name)), join(cwd, 'node_modules', name));
    }
  });

  it('names the command that installs each', async () => {
    expect((await node('open.js')).stdout.match(/npm install .*/g)).toEqual([
      'npm install pg',
      'npm install @temporalio/activity @temporalio/client @temporalio/worker @temporalio/workflow',
      'npm install @dapr/dapr',
      'npm install @microsoft/durabletask-js',
    ]);
  });

  it('compiles against the declarations', async () => {
    const flags = '--noEmit --strict --module nodenext --target es2023 types.ts'.split(' ');
    expect(await node(join(repository, 'node_modules/typescript/bin/tsc'), ...flags)).toMatchObject({
      code: 0,
      stdout: '',
    });
  });
});
