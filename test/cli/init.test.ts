import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bin, launch, readTree, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';
import { ask } from './support.js';

test('it overwrites nothing, and the command that it prints still runs', async () => {
  const mine = { 'package.json': '{}', 'tsconfig.json': '{}', 'my flows/activities.ts': '// mine\n' };
  const cwd = temporaryProject(mine);
  const { stdout } = await wfc(['init', '--definitions', 'my flows'], { cwd });
  expect(readTree(cwd)).toMatchObject(mine);
  expect(readTree(cwd)['my flows/hello.activities.ts']).toContain("from '../generated/activities';");

  const [, args] = /wfc (run .*)/.exec(stdout) ?? [];
  const ran = await launch('sh', ['-c', `node "$BIN" ${args}`], { cwd, env: { BIN: bin } }).finished;
  expect(ran).toMatchObject({ code: 0, stdout: '"Hello, Ada! No reply came."\n' });

  writeProjectFiles(cwd, { 'my flows/hello.yaml': '# edited\n' });
  const before = readTree(cwd);
  expect((await wfc(['init', '--definitions', 'my flows'], { cwd })).code).toBe(0);
  expect(readTree(cwd)).toEqual(before);
});

test('in an empty folder it makes a package, and points editors at the schemas', async () => {
  const cwd = temporaryProject();
  expect((await wfc(['init'], { cwd })).stdout).not.toContain('npm pkg set');
  expect(JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8')).type).toBe('module');
  for (const file of ['hello.yaml', 'hello.test.yaml']) {
    const [, schema = ''] = /\$schema=(.*)/.exec(readFileSync(join(cwd, 'definitions', file), 'utf8')) ?? [];
    expect(existsSync(join(cwd, 'definitions', decodeURI(schema))), schema).toBe(true);
  }
});

test('it adds no example to a project that has workflows', async () => {
  const cwd = temporaryProject({ 'definitions/ask.yaml': ask });
  await wfc(['init'], { cwd });
  expect(readTree(join(cwd, 'definitions'))).toEqual({ 'ask.yaml': ask });
});

test('in a project that tsc builds from src, it says how to put the code there', async () => {
  const cwd = temporaryProject({
    'package.json': '{}',
    'tsconfig.json': '{ "compilerOptions": { "module": "commonjs", "outDir": "dist" } }',
    'src/main.ts': '',
  });
  const { stdout } = await wfc(['init'], { cwd });
  expect(stdout).toContain('npm pkg set wfc.out=src/generated wfc.activities=src/activities.ts');
});
