import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { remote } from 'wfc/remote';
import { serve } from '../http/onboarding.js';
import { canMount, tmpfs } from '../stores/small-disk.js';
import { temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';

const files = {
  'definitions/w.yaml':
    'workflow: W\noutput: string\nactivities: { a: { output: string } }\nsteps: [{ call: a, as: a }, return: "${ a }"]',
  'definitions/activities.ts': `import { name } from 'local';
    type Unused = number;
    export default { a: () => [name, import.meta.url, new Error().stack].join(' ') };`,
  'node_modules/local/index.js': "exports.name = 'from a package';",
};

test('activities load as ever where no temporary file can be written', async () => {
  const cwd = temporaryProject({ ...files, 'no-folder': '' });
  const { code, stdout, stderr } = await wfc(['run', 'W', '--db', 'w.db'], {
    cwd,
    env: { TMPDIR: join(cwd, 'no-folder') },
  });
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(
    /^"from a package file:\S+\/definitions\/activities\.ts Error.*definitions\/activities\.ts:3:/,
  );
});

test.skipIf(!canMount).each(['its', 'no'])(
  'wfc serve starts and purges on a full disk that holds the project and the temporary folder, with %s build record',
  async (record) => {
    const disk = tmpfs();
    const cwd = dirname(disk.path);
    const env = { TMPDIR: join(cwd, 'tmp') };
    mkdirSync(env.TMPDIR);
    writeProjectFiles(cwd, files);
    expect(await wfc(['run', 'W', '--db', disk.path], { cwd, env })).toMatchObject({ code: 0 });
    expect((await wfc(['list', '--db', disk.path], { cwd, env })).stdout).toContain('Completed');
    if (record === 'no') rmSync(join(cwd, '.wfc'), { recursive: true });
    disk.fill();

    const server = await serve(cwd, ['--port', '0', '--db', disk.path, '--retention', '1s'], env);
    await vi.waitFor(async () => expect(await remote(server.url).count()).toEqual([]), 60_000);
    expect([(await server.stop()).code, readdirSync(env.TMPDIR)]).toEqual([0, []]);
  },
);
