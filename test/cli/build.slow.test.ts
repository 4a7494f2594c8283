import { existsSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launchWfc, readTree, repository, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';
import { ask, echo, expectRefusal } from './support.js';

/** Names each package that is loaded with `require`, as the compiler's type checker is. */
const env = { NODE_DEBUG: 'module' };

test('the committed output is that of the example definitions', async () => {
  expect(await wfc(['build', '--check'], { cwd: repository })).toMatchObject({ code: 0, stderr: '' });
});

test('a build changes only what it must, and only what is its own', async () => {
  const mine = { 'generated/mine.ts': '// mine\n', 'generated/workflows/Mine.ts': '// mine\n' };
  const cwd = temporaryProject({ 'definitions/echo.yaml': echo, 'definitions/ask.yaml': ask, ...mine });
  expect((await wfc(['build'], { cwd })).code).toBe(0);
  const written = () => statSync(join(cwd, 'generated/workflows/Echo.ts')).ctimeMs;
  const [first, before] = [written(), readTree(cwd)];

  rmSync(join(cwd, 'definitions/ask.yaml'));
  const checked = await wfc(['build', '--check'], { cwd });
  expect(checked.code).toBe(1);
  expect(checked.stdout).toContain('generated/workflows/Ask.ts is left over');
  expect(checked.stdout).toContain('generated/program.ts is stale');
  expect({ ...readTree(cwd), 'definitions/ask.yaml': ask }).toEqual(before);

  const built = JSON.parse((await wfc(['build', '--json'], { cwd })).stdout);
  expect(built.removed).toEqual(
    expect.arrayContaining(['generated/sources/ask.types.ts', 'generated/workflows/Ask.ts']),
  );
  expect(written()).toBe(first);
  expect(readTree(cwd)).toMatchObject(mine);

  writeProjectFiles(cwd, { 'definitions/mine.yaml': ask.replace('workflow: Ask', 'workflow: Mine') });
  const clashing = readTree(cwd);
  expectRefusal(await wfc(['build'], { cwd }), 'generated/workflows/Mine.ts, which wfc did not write');
  expect(readTree(cwd)).toEqual(clashing);
});

test('the compiler is skipped only while its answer is known', async () => {
  const cwd = temporaryProject({
    'definitions/idle.yaml':
      'workflow: Idle\ninput: { $jsonSchema: ../id.json }\nevents:\n  Unused:\nsteps:\n  - sleep: 1s\n',
    'id.json': '{ "type": "string" }',
  });
  const full = await wfc(['build'], { cwd, env });
  expect(full.stderr).toContain('node_modules/ts-morph/');
  const skipped = await wfc(['build'], { cwd, env });
  expect(skipped.stderr).not.toContain('node_modules/ts-morph/');
  expect(skipped.stderr).toMatch(/warning.*Unused/);
  expect(skipped.stdout).toBe('generated is up to date\n');

  const output = readTree(join(cwd, 'generated'));
  writeProjectFiles(cwd, { 'generated/types.ts': `${output['types.ts']}`.replaceAll('\n', '\r\n') });
  expect((await wfc(['build', '--check'], { cwd })).code).toBe(0);

  writeProjectFiles(cwd, { 'generated/client.ts': 'edited\n' });
  rmSync(join(cwd, 'generated/types.ts'));
  await wfc(['build'], { cwd });
  expect(readTree(join(cwd, 'generated'))).toEqual(output);

  writeProjectFiles(cwd, { 'id.json': '{ "type": "number" }' });
  expect((await wfc(['build', '--check'], { cwd })).stdout).toContain('validators.ts is stale');
});

test('a mistake is shown at its place, and nothing is written', async () => {
  const cwd = temporaryProject({ 'definitions/echo.yaml': echo.replace('call: shout', 'call: shuot') });
  expectRefusal(await wfc(['build'], { cwd }), /definitions\/echo\.yaml:7:11 error.*shuot/);
  expect(Object.keys(readTree(cwd))).toEqual(['definitions/echo.yaml']);

  const json = await wfc(['check', '--json'], { cwd });
  expect(json.code).toBe(1);
  expect(JSON.parse(json.stdout)).toMatchObject([{ file: 'definitions/echo.yaml', line: 7, severity: 'error' }]);
  expect((await wfc(['check', '--format', 'github'], { cwd })).stdout).toMatch(/^::error file=definitions\/echo.yaml/);
});

test('check finds a mistake in a scenario, which does not stop a build', async () => {
  const scenario = 'test: Echo\ncases:\n  - { name: a, expcet: {} }\n';
  const cwd = temporaryProject({ 'definitions/echo.yaml': echo, 'definitions/echo.test.yaml': scenario });
  const { code, stdout } = await wfc(['check', '--json'], { cwd });
  expect([code, JSON.parse(stdout)]).toMatchObject([1, [{ file: 'definitions/echo.test.yaml', line: 3 }]]);
  expect(await wfc(['build'], { cwd })).toMatchObject({ code: 0 });
});

test('an accepted edit is written into the frozen file, and --check fails until it is', async () => {
  const cwd = temporaryProject({ 'definitions/ask.yaml': ask });
  expect((await wfc(['release'], { cwd })).code).toBe(0);
  writeProjectFiles(cwd, { 'definitions/ask.yaml': ask.replace('Asking about', 'Enquiring about') });
  const checked = await wfc(['build', '--check'], { cwd });
  expect(checked).toMatchObject({ code: 1, stdout: expect.stringContaining('released/Ask.v1.yaml is stale') });

  await wfc(['build'], { cwd });
  expect(readFileSync(join(cwd, 'definitions/released/Ask.v1.yaml'), 'utf8')).toContain('Enquiring about');
  rmSync(join(cwd, '.wfc'), { recursive: true });
  expect((await wfc(['build', '--check'], { cwd })).code).toBe(0);
});

test('--watch outlives a mistake, and sees a save by renaming and a new folder', async () => {
  const cwd = temporaryProject({ 'definitions/echo.yaml': 'workflow: [' });
  const watch = launchWfc(['build', '--watch'], { cwd });
  await watch.printed(/have 1 error/);

  writeProjectFiles(cwd, { saved: echo });
  renameSync(join(cwd, 'saved'), join(cwd, 'definitions/echo.yaml'));
  await watch.printed(/Built/);
  writeProjectFiles(cwd, { 'definitions/more/ask.yml': ask });
  await watch.printed(/Built/);
  expect(existsSync(join(cwd, 'generated/workflows/Ask.ts'))).toBe(true);

  watch.process.kill('SIGINT');
  expect((await watch.finished).code).toBe(0);
});
