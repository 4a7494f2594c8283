import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compilerCommands } from '../../compiler/cli/commands.js';
import { readSources } from '../../compiler/cli/sources.js';
import { writeFiles } from '../../compiler/cli/write-files.js';
import { operatingCommands } from '../../runtime/cli/commands.js';
import { readJsonArgument } from '../../runtime/cli/json-argument.js';
import { oneLine, printable } from '../../runtime/cli/terminal.js';
import { readText } from '../../runtime/cli/text-file.js';
import { launchWfc, readTree, repository, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';
import { ask, expectRefusal } from './support.js';

describe('calling wfc', () => {
  const cwd = temporaryProject();

  test.each([
    [['biuld'], /Did you mean build/],
    [['build', '--chek'], /unknown option/],
    [['build', '--out', ''], /is empty/],
    [['build', '--check', '--watch'], /cannot be used with/],
    [['describe'], /missing required argument 'id'/],
    [['list', '--status', 'Done'], /A status is Pending/],
    [['list', '--created-after', 'yesterday'], /--created-after.*must be a date/],
    [['start', 'Ask', '--start-at', '2030-01-31T09:00'], /--start-at.*with its offset/],
    [['list', '--db', 'a.db', '--url', 'http://127.0.0.1:1'], /cannot be used with/],
    [['list', '--db', 'mysql://user:secret@127.0.0.1/db'], /not mysql:\/\/\. /],
  ])('%j is a wrong call', async (args, message) => {
    expectRefusal(await wfc(args, { cwd }), message, 2);
  });

  test('a reader that leaves early is no fault', async () => {
    const running = launchWfc(['--help'], { cwd });
    running.process.stdout?.destroy();
    expect(await running.finished).toMatchObject({ code: 0, stderr: '' });
  });

  test('a flag wins over WFC_DB, which wins over package.json', async () => {
    const cwd = temporaryProject({ 'package.json': '\uFEFF{ "wfc": { "db": "manifest.db" } }' });
    const env = { WFC_DB: 'env.db' };
    expectRefusal(await wfc(['list'], { cwd }), 'no database at manifest.db');
    expectRefusal(await wfc(['list'], { cwd, env }), 'no database at env.db');
    expectRefusal(await wfc(['list', '--db', 'flag.db'], { cwd, env }), 'no database at flag.db');
    expectRefusal(await wfc(['describe', 'a1'], { cwd }), 'no instance "a1", and no database');
    expect(Object.keys(readTree(cwd))).toEqual(['package.json']);
  });

  test.each([
    ['{ "wfc": { "outDir": "x" } }', 'no setting "outDir"'],
    ['{ "wfc": { "limits": 5 } }', '"wfc.limits" in package.json must be like'],
    ['{ "wfc": ', 'package.json is not JSON'],
  ])('package.json holds %s', async (text, message) => {
    expectRefusal(await wfc(['build'], { cwd: temporaryProject({ 'package.json': text }) }), message);
  });

  test('the limits in package.json hold in run, test, start and serve', async () => {
    const cwd = temporaryProject({
      'definitions/double.yaml': `workflow: Double
input: string
output: integer
state:
  both: { type: string, initial: '' }
steps:
  - set:
      state.both: \${ input.repeat(3_000_000 / input.length) }
  - return: \${ state.both.length }
---
test: Double
cases: [{ name: large, input: a, expect: { output: 3000000 } }]
`,
      'large.json': JSON.stringify('a'.repeat(3_000_000)),
    });
    const run = ['run', 'Double', '--input', '@large.json'];
    const limit = (limits) => writeProjectFiles(cwd, { 'package.json': JSON.stringify({ wfc: { limits } }) });
    expectRefusal(await wfc(run, { cwd }), 'payloadBytes');
    expect((await wfc(['test'], { cwd })).stdout).toContain('LimitExceeded');
    limit({ payload: 4e6 });
    expectRefusal(await wfc(run, { cwd }), '"payload" is not a limit');

    limit({ payloadBytes: 4e6 });
    for (const args of [run, [...run, '--skip-time']]) expect((await wfc(args, { cwd })).stdout).toBe('3000000\n');
    expect((await wfc(['test'], { cwd })).stdout).toContain('1 passed, 0 failed');
    const [url] = await launchWfc(['serve', '--port', '0'], { cwd }).printed(/http:\S+(?=\n)/);
    expect(await wfc(['start', 'Double', '--input', '@large.json', '--url', url], { cwd })).toMatchObject({ code: 0 });
  });

  test('the manual names every command and flag', async () => {
    const { Command } = await import('commander');
    const manual = readText(join(repository, 'docs/cli.md'));
    for (const { name, load } of [...compilerCommands, ...operatingCommands]) {
      const command = new Command(name);
      (await load()).define(command);
      expect(manual).toContain(`\`wfc ${name}`);
      for (const { long } of command.options) expect(manual, `wfc ${name}`).toMatch(new RegExp(`\`${long}[ \`]`));
    }
  });
});

describe('a JSON argument', () => {
  const read = (name: string, content: string | Uint8Array) =>
    readJsonArgument(`@${join(temporaryProject({ [name]: content }), name)}`, '--input');

  test.each([
    ['a.json', '\uFEFF{\r\n\t"on": "2030-01-31",\r\n\t"list": ["Zoé", "no"]\r\n}\r\n'],
    ['a.yaml', '\uFEFF# Saved on Windows\r\n---\r\non: 2030-01-31\r\nlist:\r\n- Zoé\r\n- no\r\n---\r\n'],
    ['a.yml', '<<: { on: "2030-01-31" }\rlist: [Zoé, no]\r'],
    ['a', '{ "on": "2030-01-31", "list": ["Zoé", "no"] }'],
  ])('is read from %s', async (name, text) => {
    expect(await read(name, text)).toEqual({ on: '2030-01-31', list: ['Zoé', 'no'] });
  });

  test.each([
    ['a.json', '{ "a": tru }', 'a.json is not JSON'],
    ['a.json', ' \n', 'is empty'],
    ['a.yaml', '# nothing\n', 'is empty'],
    ['a.json', '{ "id": 12345678901234567890 }', 'Write it as "12345678901234567890"'],
    ['a.yaml', 'id: 12345678901234567890', 'a.yaml:1:5 is too large'],
    ['a.yaml', 'a: 1\na: 2', 'a.yaml:2:1 repeats the key "a"'],
    ['a.yaml', 'a: 1\n---\na: 2', 'second document'],
    ['a.yaml', 'a: !done', 'a.yaml:1:4'],
    ['a.yaml', 'a: .inf', 'a is Infinity'],
    ['a.json', '{\n  "a": 1,\n}', 'Line 2: JSON has no comma'],
    ['a.yaml', 'a:\u00a01\nb: 2', 'Line 1: Replace the no-break space'],
    ['a.yaml', 'a: *missing', 'missing'],
    ['a.json', Buffer.from('\uFEFF{}', 'utf16le'), 'not UTF-8'],
    ['a.json', Buffer.alloc(17 * 2 ** 20, ' '), 'larger than 16 MiB'],
  ])('in %s is refused (%#)', async (name, content, message) => {
    await expect(read(name, content)).rejects.toThrow(message);
  });

  test('must be JSON where it is inline', async () => {
    await expect(readJsonArgument('{a: 1}', '--input')).rejects.toThrow('--input is not JSON');
  });
});

test('definitions are found at any depth, but not schemas or hidden files', () => {
  const names = ['b.yml', 'deep/er/a.yaml', 'c.schema.yaml', '.#b.yml', 'notes.txt'];
  const { files } = readSources(temporaryProject(Object.fromEntries(names.map((name) => [name, '']))));
  expect([...files.keys()]).toEqual(['b.yml', 'deep/er/a.yaml']);
});

test('text cannot steer a terminal', () => {
  expect(printable('a\u001b[2J\u009b\u202e\n\té')).toBe('a\\u001b[2J\\u009b\\u202e\n\té');
  expect(oneLine('a\nb\r')).toBe('a\\nb\\u000d');
});

test.runIf(process.platform === 'linux')('a folder that cannot be made is an error, and no endless loop', async () => {
  const cwd = temporaryProject({ 'definitions/ask.yaml': ask });
  expectRefusal(await wfc(['build', '--out', '/proc/wfc/generated'], { cwd }), 'cannot be written');
});

test('when one file cannot be written, none is', () => {
  const before = { 'old.ts': 'old', 'gone.ts': 'gone', file: '' };
  const folder = temporaryProject(before);
  const changes = { 'gone.ts': undefined, 'old.ts': 'new', 'made/new.ts': 'new', 'file/under.ts': 'new' };
  const absolute = new Map(Object.entries(changes).map(([path, text]) => [join(folder, path), text]));
  expect(() => writeFiles(absolute)).toThrow(/under\.ts cannot be written/);
  expect(readTree(folder)).toEqual(before);
  expect(existsSync(join(folder, 'made'))).toBe(false);
});
