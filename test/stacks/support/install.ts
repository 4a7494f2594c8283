import { execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { launch, repository, writeProjectFiles } from '../../support/cli.js';

const tools = join(repository, 'test/stacks/node_modules');

/** For `describe.skipIf`: these tests need `npm ci --prefix test/stacks`, and the registry. In CI they always run. */
export const skipStacks = !existsSync(tools) && !process.env.CI;

/** Not `temporaryProject`, whose name some of the stacks' own tools cannot take. */
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'wfc-stacks-')));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

export function emptyFolder() {
  return mkdtempSync(join(scratch, 'project-'));
}

const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
export const manifest = manifestIn(repository);
export const versionOf = (name) => manifestIn(join(repository, 'node_modules', name)).version;

/** The script of better-sqlite3 looks here first, so it takes this checkout's binary in place of compiling one. */
function prebuilds() {
  const folder = join(scratch, 'prebuilds');
  if (existsSync(folder)) return folder;
  mkdirSync(folder);
  const target = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  const tarball = join(folder, `better-sqlite3-v${versionOf('better-sqlite3')}-${target}.tar.gz`);
  const driver = join(repository, 'node_modules/better-sqlite3');
  execFileSync('tar', ['-czf', tarball, '-C', driver, 'build/Release/better_sqlite3.node']);
  return folder;
}

export function environment(more = {}) {
  return {
    NEXT_TELEMETRY_DISABLED: '1',
    NODE_PATH: '',
    NO_COLOR: '1',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
    npm_config_prefer_offline: 'true',
    npm_config_better_sqlite3_local_prebuilds: prebuilds(),
    ...more,
  };
}

/** Runs a shell command that must succeed, and gives its standard output. */
export async function run(cwd, command, env = {}) {
  const { code, stdout, stderr } = await launch('sh', ['-c', command], { cwd, env: environment(env) }).finished;
  expect(code, `${command}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

export async function packFull() {
  // npm runs `prepare` whenever it packs, which would rewrite dist/ under the other tests.
  const copy = emptyFolder();
  writeProjectFiles(copy, { 'package.json': JSON.stringify({ ...manifest, scripts: {} }) });
  for (const path of ['dist', 'schemas']) cpSync(join(repository, path), join(copy, path), { recursive: true });
  return join(copy, (await run(copy, 'npm pack --silent')).trim());
}

/** As `npm run pack:runtime` does after its build. */
export async function packRuntime() {
  return (await run(repository, `node --import=tsx scripts/pack-runtime.ts ${emptyFolder()}`)).trim();
}

/** An empty folder in which `npm install` has run with each of these arguments. */
export async function install(...installs) {
  const folder = emptyFolder();
  const overrides = { 'better-sqlite3': versionOf('better-sqlite3') };
  writeProjectFiles(folder, { 'package.json': JSON.stringify({ type: 'module', overrides }) });
  for (const args of installs) await run(folder, `npm install ${args}`);
  return folder;
}

/** Copies by hard links where it can, and leaves a package that is there already. */
export function copyPackages(from, to) {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (existsSync(target) && !/^(@|\.bin$)/.test(entry.name)) continue;
    if (entry.isDirectory()) copyPackages(source, target);
    else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else linkOrCopy(source, target);
  }
}

function linkOrCopy(source, target) {
  try {
    linkSync(source, target);
  } catch {
    cpSync(source, target);
  }
}

/** For Next.js, which follows no link that leaves its project. */
export function copyTools(project) {
  copyPackages(tools, join(project, 'node_modules'));
}

/** Makes packages of test/stacks, or else of the repository, the project's own, with their commands. */
export function linkTools(project, ...names) {
  const link = (target, name) => {
    const path = join(project, 'node_modules', name);
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(target, path);
  };
  for (const name of names) {
    const folder = existsSync(join(tools, name)) ? join(tools, name) : join(repository, 'node_modules', name);
    link(folder, name);
    const { bin = {} } = manifestIn(folder);
    for (const [command, file] of Object.entries<string>(typeof bin === 'string' ? { [name]: bin } : bin)) {
      link(join(folder, file), `.bin/${command}`);
    }
  }
}
