import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { expectRefusal } from '../cli/support.js';
import { launch, repository, temporaryProject, writeProjectFiles } from '../support/cli.js';

const manifest = JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8'));
const cwd = temporaryProject();
const installed = join(cwd, 'node_modules/wfc');

const shell = (command: string) => launch('sh', ['-c', command], { cwd, env: { npm_config_offline: 'true' } }).finished;
const tsc = (flags: string) => shell(`node "${join(repository, 'node_modules/typescript/bin/tsc')}" ${flags}`);
const clean = { code: 0, stdout: '' };

function link(target: string, path: string) {
  mkdirSync(dirname(join(cwd, 'node_modules', path)), { recursive: true });
  symlinkSync(target, join(cwd, 'node_modules', path));
}

// A real install would compile better-sqlite3 again. Only the declared dependencies are linked, so a missing one shows.
beforeAll(() => {
  // npm runs `prepare` whenever it packs, which would rewrite dist/ under the other tests.
  const copy = temporaryProject({ 'package.json': JSON.stringify({ ...manifest, scripts: {} }) });
  for (const path of ['dist', 'schemas', 'docs', 'definitions', 'LICENSE', '.gitignore']) {
    cpSync(join(repository, path), join(copy, path), { recursive: true });
  }
  const pack = ['pack', '--silent', '--offline', '--no-update-notifier'];
  const tarball = join(copy, execFileSync('npm', pack, { cwd: copy, encoding: 'utf8' }).trim());
  mkdirSync(installed, { recursive: true });
  execFileSync('tar', ['-xzf', tarball, '-C', installed, '--strip-components=1']);
  for (const name of Object.keys(manifest.dependencies))
    link(realpathSync(join(repository, 'node_modules', name)), name);
  link(join(installed, manifest.bin.wfc), '.bin/wfc');
});

test('the package holds each export with its declarations, and no examples', () => {
  const forms = Object.values(manifest.exports).filter((target) => typeof target === 'object');
  const targets = forms.flatMap(Object.values).filter((target) => !target.includes('*'));
  expect(targets).toContain('./dist/cjs/sqlite.js');
  const files = targets.flatMap((target) => [target, target.replace(/\.js$/, '.d.ts')]);
  expect(files.filter((file) => !existsSync(join(installed, file)))).toEqual([]);
  expect(['definitions', 'dist/intermediate'].filter((path) => existsSync(join(installed, path)))).toEqual([]);
});

describe('a new project', () => {
  test('runs the commands that init prints', async () => {
    writeProjectFiles(cwd, { 'package.json': '{ "name": "new-project" }' });
    const { stdout } = await shell('npx wfc init');
    const [run = '', scenarios = ''] = stdout.match(/npx wfc .*/g) ?? [];
    expect(await shell(run)).toMatchObject({ code: 0, stdout: '"Hello, Ada! No reply came."\n' });
    expect(await shell(scenarios)).toMatchObject({ code: 0, stdout: expect.stringContaining('3 passed, 0 failed') });
    expect(readFileSync(join(cwd, 'definitions/hello.yaml'), 'utf8')).toContain('=../node_modules/wfc/schemas/');
  });

  test('compiles again after an activity is added and stubbed', async () => {
    writeProjectFiles(cwd, { 'definitions/more.yaml': 'activities:\n  archive: { input: string, output: boolean }\n' });
    await shell('npx wfc build');
    expect((await tsc('--noEmit')).stdout).toMatch(/activities\.ts.*\n?.*archive/);
    await shell('npx wfc stubs');
    expect(await tsc('--noEmit')).toMatchObject(clean);
  });
});

test('an install with no scripts says how to build the driver', async () => {
  const driver = join(cwd, 'node_modules/wfc/node_modules/better-sqlite3');
  for (const path of ['package.json', 'lib']) {
    cpSync(join(repository, 'node_modules/better-sqlite3', path), join(driver, path), { recursive: true });
  }
  cpSync(join(repository, 'node_modules/bindings'), join(driver, 'node_modules/bindings'), { recursive: true });
  link(realpathSync(join(repository, 'node_modules/file-uri-to-path')), 'wfc/node_modules/file-uri-to-path');
  onTestFinished(() => rmSync(dirname(driver), { recursive: true }));
  writeProjectFiles(cwd, { 'empty.db': '' });
  expectRefusal(await shell('npx wfc list --db empty.db'), 'npm rebuild better-sqlite3');
});

describe('a service', () => {
  const service = `import { sqlite } from 'wfc/sqlite';
import { createClient } from './generated/client.js';
import { createWorker } from './generated/worker.js';
import activities from './definitions/activities.js';

const engine = sqlite('.wfc/wfc.db');
const worker = createWorker(engine, activities, { concurrency: 100 });
await worker.start();

const client = createClient(engine);
const run = await client.Onboarding.start(${readFileSync(join(repository, 'definitions/onboarding.input.json'), 'utf8')});
await client.Onboarding.get('onboarding-e042').raise('ContractSigned', { signed: true });
const result = await run.result();
console.log(result.message);

await worker.stop();
await engine.close();
`;
  const strict = '--strict --module nodenext --target es2023';

  beforeAll(async () => {
    rmSync(join(cwd, 'definitions'), { recursive: true, force: true });
    rmSync(join(cwd, 'tsconfig.json'), { force: true });
    cpSync(join(repository, 'definitions'), join(cwd, 'definitions'), { recursive: true });
    const onboarding = readFileSync(join(cwd, 'definitions/onboarding.yaml'), 'utf8');
    writeProjectFiles(cwd, {
      'package.json': '{ "type": "module" }',
      'definitions/onboarding.yaml': onboarding.replace('sleep: 30d', 'sleep: 10ms'),
      'service.ts': service,
      'imports.ts': ['wfc', 'wfc/remote', 'wfc/testing', 'wfc/postgres', './generated/http.js']
        .map((name, index) => `export type * as module${index} from '${name}';\n`)
        .join(''),
    });
    expect((await shell('npx wfc build')).code).toBe(0);
  });

  test('compiles with no other types installed and no skipLibCheck, runs, and exits', async () => {
    expect(await tsc(`${strict} --noUncheckedIndexedAccess --outDir out service.ts imports.ts`)).toMatchObject(clean);
    expect(await shell('node out/service.js')).toMatchObject({ code: 0, stdout: '3 applications granted\n' });
  });

  test('does not compile with a misspelt event, a wrong payload or a wrong result', async () => {
    writeProjectFiles(cwd, {
      'event.ts': service.replace("'ContractSigned'", "'ContractSinged'"),
      'payload.ts': service.replace('signed: true', "signed: 'yes'"),
      'result.ts': service.replace('engine, activities,', 'engine, { ...activities, grantAccess: async () => 42 },'),
    });
    const { stdout } = await tsc(`${strict} --noEmit --skipLibCheck event.ts payload.ts result.ts`);
    expect(stdout.match(/^\S+?\.ts/gm)).toEqual(['event.ts', 'payload.ts', 'result.ts']);
  });

  test('gets an error class for each mistake of a caller', async () => {
    writeProjectFiles(cwd, {
      'mistakes.js': `import * as wfc from 'wfc';
        import { sqlite } from 'wfc/sqlite';
        import { createClient } from './out/generated/client.js';
        const engine = sqlite('mistakes.db');
        const { Approval } = createClient(engine);
        const start = () => Approval.start({ requestId: 'r', approver: 'a@example.com', summary: '' }, { id: 'r' });
        await start();
        for (const call of [start, () => Approval.start({}), () => Approval.get('unknown').describe()]) {
          await call().catch((error) => console.log(error instanceof wfc[error.name] && error.name));
        }
        await engine.close();`,
    });
    expect((await shell('node mistakes.js')).stdout).toBe('InstanceExists\nInvalidData\nInstanceNotFound\n');
  });
});
