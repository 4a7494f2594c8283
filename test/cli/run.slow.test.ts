import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { launch, launchWfc, repository, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';
import { ask, echo, expectRefusal, shout } from './support.js';

const others = `workflow: Parent
output: string
steps:
  - sleep: 30d
  - run: Ask
    with: { topic: child }
    as: answer
  - return: \${ answer }
---
workflow: Impatient
output: string
steps:
  - call: shout
    with: hang
    timeout: 50ms
    onTimeout:
      - return: too slow
  - return: in time
`;

const cwd = temporaryProject({
  'package.json': '{ "type": "commonjs" }',
  'definitions/all.yaml': [echo, ask, others].join('---\n'),
  'definitions/activities.ts': shout,
});
const run = (args: string[], stdin?: string) => wfc(['run', ...args], { cwd, stdin });
const runEcho = (file: string) => run(['Echo', '--input', '{"text":"hi"}', '--skip-time', '--activities', file]);

test('npm start runs an onboarding to its end, and shows each step', async () => {
  const { code, stdout, stderr } = await launch('npm', ['start', '--silent'], { cwd: repository }).finished;
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout)).toEqual({ employeeId: 'e042', success: true, message: '3 applications granted' });
  expect(stderr).toMatch(
    /registerEmployee[\s\S]*Waiting for the signature[\s\S]*grantAccess[\s\S]*30d\S* +call +sendSurvey/,
  );
});

describe('a refused run leaves no database', () => {
  writeProjectFiles(cwd, {
    'none.ts': 'export default {};',
    'named.ts': 'export const activities = {};',
    'throws.ts': "export default () => { throw new Error('no connection'); };",
    'broken.ts': 'export default { shout( };',
  });
  const valid = ['Echo', '--input', '{"text":"a"}'];

  test.each([
    [['Echo'], 'Echo needs an input'],
    [['Ecoh'], 'Did you mean Echo?'],
    [['Echo', '--input', '{"text":1}'], /input of Echo.*text/],
    [['Echo', '--input', '@missing.json'], 'missing.json: no such file'],
    [[...valid, '--event', 'Answer={}'], 'Echo has no event "Answer"'],
    [[...valid, '--activities', 'none.ts'], 'shout has no function'],
    [[...valid, '--activities', 'absent.ts'], 'absent.ts does not exist'],
    [[...valid, '--activities', 'named.ts'], 'default export of named.ts'],
    [[...valid, '--activities', 'throws.ts'], 'no connection'],
    [[...valid, '--activities', 'broken.ts'], 'broken.ts:1:25'],
  ])('%j', async (args, message) => {
    expectRefusal(await run([...args, '--db', 'refused.db']), message);
    expect(existsSync(join(cwd, 'refused.db'))).toBe(false);
  });
});

describe('the activities file', () => {
  test('may be an async factory that uses packages, its own place and wfc', async () => {
    writeProjectFiles(cwd, {
      'node_modules/loud/package.json': '{ "name": "loud" }',
      'node_modules/loud/index.js': 'exports.loud = (text) => text.toUpperCase();',
      'src/lib/mark.txt': '!',
      'src/lib/marks.ts': `import { readFileSync } from 'node:fs';
        export const marks = readFileSync(new URL('mark.txt', import.meta.url)) + require('fs').readFileSync(__dirname + '/mark.txt');`,
      'src/factory.ts': `import { loud } from 'loud';
        import { InvalidData } from 'wfc';
        import { marks } from './lib/marks.js';
        await null;
        setInterval(() => {}, 1000);
        export default async () => ({
          shout(text: string) {
            console.log('noise');
            return loud(text) + marks + new InvalidData().name;
          },
        });`,
    });
    const { code, stdout, stderr } = await runEcho('src/factory.ts');
    expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: '"HI!!InvalidData"\n' });
    expect(stderr).toContain('noise');
  });

  test('is read as tsc would read it', async () => {
    writeProjectFiles(cwd, {
      'app/tsconfig.json': '\uFEFF{ // aliases\r\n "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
      'app/lib/count.ts': `import once from 'once';
        export let count = 0;
        export const raise = () => (count += once());`,
      'node_modules/once/index.js': 'let calls = 0; module.exports = () => ++calls;',
      'app/lib/word.ts': "export enum Word { New = 'new' }",
      'app/lib/word.js': "export const Word = { New: 'stale' };",
      'app/lib/plain.cjs': "module.exports = { plain: 'plain' };",
      'app/lib/data.json': '{ "size": 7 }',
      'app/activities.ts': `import { count, raise } from '@/count';
        import { Word } from './lib/word.js';
        import once from 'once';
        import old from './lib/plain.cjs';
        import data from './lib/data.json' with { type: 'json' };
        const marked = (target: any) => { target.prototype.mark = 'marked'; };
        @marked class Service { constructor(readonly name: string) {} }
        const service: any = new Service('service');
        export default {
          shout: () => [count, raise(), count, once(), Word.New, old.plain, data.size, service.name, service.mark].join(' '),
        };`,
    });
    const { stdout, stderr } = await runEcho('app/activities.ts');
    expect(stdout, stderr).toBe('"0 1 1 2 new plain 7 service marked"\n');
  });

  test('is not needed where no activity is a function', async () => {
    const cwd = temporaryProject({ 'flows/ask.yaml': ask });
    const out = join(temporaryProject(), 'out');
    const args = [
      'run',
      'Ask',
      '--definitions',
      'flows',
      '--out',
      out,
      '--input',
      '-',
      '--event',
      'answer={"text":"a=b"}',
    ];
    expect(await wfc(args, { cwd, stdin: 'topic: tea\n' })).toMatchObject({ code: 0, stdout: '"a=b"\n' });
  });

  test('fails the run with its error, which cannot steer the terminal', async () => {
    writeProjectFiles(cwd, { 'fails.ts': "export default { shout() { throw new Error('hoarse\\u001b[2J'); } };" });
    const failed = await runEcho('fails.ts');
    expectRefusal(failed, /error: .*failed with ActivityFailed: hoarse/);
    expect(failed.stderr.match(/warning +The instance has failed\. ActivityFailed: hoarse/g)).toHaveLength(1);
    expect(failed.stderr).not.toContain('\u001b');
  });
});

describe('--skip-time', () => {
  test('says what can never come', async () => {
    expectRefusal(
      await run(['Parent', '--skip-time']),
      'waits for event Answer in child ask-child, which can never come',
    );
  });

  test('waits for the result of an activity, whichever turn of the event loop it ends in', async () => {
    const cwd = temporaryProject({
      'definitions/w.yaml': `workflow: W
activities: { spin: { input: integer } }
steps: [{ forEach: n, in: "\${ range(40) }", do: [{ call: spin, with: "\${ n % 8 }" }] }]`,
      'definitions/activities.ts':
        'export default { async spin(turns) { while (turns-- > 0) await new Promise(setImmediate); } };',
    });
    const { code, stderr } = await wfc(['run', 'W', '--skip-time'], { cwd });
    expect(code, stderr).toBe(0);
  });

  test('does not skip past a running activity, but times out one that hangs', async () => {
    writeProjectFiles(cwd, { 'hangs.ts': 'export default { shout: () => new Promise(() => {}) };' });
    expect((await run(['Impatient', '--skip-time'])).stdout).toBe('"in time"\n');
    expect((await run(['Impatient', '--skip-time', '--activities', 'hangs.ts'])).stdout).toBe('"too slow"\n');
  });
});

test('Ctrl-C leaves an instance that --id takes up again', async () => {
  const first = launchWfc(['run', 'Ask', '--input', '{"topic":"tea"}'], { cwd });
  await first.printed(/wait +Answer/);
  first.process.kill('SIGINT');
  expect(await first.finished).toMatchObject({
    code: 130,
    stdout: '',
    stderr: expect.stringContaining('--id ask-tea'),
  });

  const again = ['Ask', '--id', 'ask-tea', '--event', 'Answer={"text":"green"}'];
  expect(await run(again)).toMatchObject({
    code: 0,
    stdout: '"green"\n',
    stderr: expect.stringContaining('Taking up'),
  });
  expect(await run(again)).toMatchObject({
    code: 0,
    stdout: '"green"\n',
    stderr: expect.stringContaining('ended already'),
  });
  expectRefusal(await run(['Echo', '--id', 'ask-tea', '--input', '{"text":"a"}']), 'ask-tea');
});

test("an instance with the same id but another input does not pass its output off as this run's", async () => {
  const cwd = temporaryProject({
    'definitions/echo.yaml': `instanceId: only\n${echo}`,
    'definitions/activities.ts': shout,
  });
  const echoOf = (text: string, ...more: string[]) =>
    wfc(['run', 'Echo', '--input', JSON.stringify({ text }), ...more], { cwd });
  expect((await echoOf('a')).stdout).toBe('"A"\n');
  expect((await echoOf('a')).stdout).toBe('"A"\n');
  expectRefusal(await echoOf('b'), '"only" is taken by an instance with another input');
  expect(await echoOf('b', '--id', 'only')).toMatchObject({
    stdout: '"A"\n',
    stderr: expect.stringContaining('differs'),
  });
});

test('leaves the other instances of the database alone', async () => {
  expect((await wfc(['start', 'Echo', '--id', 'other', '--input', '{"text":"hi"}'], { cwd })).code).toBe(0);
  expect(await run(['Echo', '--input', '{"text":"mine"}'])).toMatchObject({ code: 0, stdout: '"MINE"\n' });
  expect(JSON.parse((await wfc(['describe', 'other', '--json'], { cwd })).stdout).status).toBe('Pending');
});

test('a failed run goes on after a retry', async () => {
  writeProjectFiles(cwd, { 'down.ts': "export default { shout() { throw new Error('down'); } };" });
  expectRefusal(await run(['Echo', '--id', 'again', '--input', '{"text":"hi"}', '--activities', 'down.ts']), 'down');
  expect((await wfc(['retry', 'again'], { cwd })).code).toBe(0);
  expect(await run(['Echo', '--id', 'again'])).toMatchObject({ code: 0, stdout: '"HI"\n' });
});

test('a held run says so, and goes on once it is rescued; with --skip-time nothing can', async () => {
  const cwd = temporaryProject({
    'definitions/ship.yaml': `workflow: Ship
output: string
activities: { book: { output: string, retry: { attempts: 1, whenExhausted: hold } } }
steps: [{ call: book, as: tracking }, { return: "\${ tracking }" }]`,
    'definitions/activities.ts': "export default { book() { throw new Error('down'); } };",
  });
  const running = launchWfc(['run', 'Ship', '--id', 's1'], { cwd });
  await running.printed(/s1 is held at book \(ActivityFailed: down\).*wfc supply s1 OUTPUT/);
  expect((await wfc(['supply', 's1', '"T1"'], { cwd })).code).toBe(0);
  expect(await running.finished).toMatchObject({
    code: 0,
    stdout: '"T1"\n',
    stderr: expect.stringMatching(/held +book[\s\S]*supplied +book "T1"/),
  });
  expectRefusal(await wfc(['run', 'Ship', '--id', 's2', '--skip-time'], { cwd }), 'error: s2 is held at book');
});

test('an instance that its edited definition no longer matches is reported, not waited for', async () => {
  const cwd = temporaryProject({ 'definitions/ask.yaml': ask });
  const first = launchWfc(['run', 'Ask', '--input', '{"topic":"tea"}'], { cwd });
  await first.printed(/wait +Answer/);
  first.process.kill('SIGKILL');
  await first.finished;

  writeProjectFiles(cwd, { 'definitions/ask.yaml': ask.replace('steps:\n', 'steps:\n  - sleep: 1s\n') });
  const again = await wfc(['run', 'Ask', '--id', 'ask-tea', '--event', 'Answer={"text":"green"}'], { cwd });
  expectRefusal(again, 'error: ask-tea is stalled');
});

test('--event asks a request and reaches a wait by key, and each shows among the steps', async () => {
  const cwd = temporaryProject({
    'definitions/till.yaml': `workflow: Till
output: integer
requests: { Open: { input: string, output: integer } }
events: { Paid: integer }
steps:
  - sleep: 1d
  - { wait: Open, as: reference }
  - { ask: Rate, workflow: Bank, to: bank, orStart: null, as: rate }
  - { reply: Open, with: "\${ rate }" }
  - { wait: Paid, key: "\${ reference }", as: cents }
  - return: \${ cents * rate }
---
workflow: Bank
requests: { Rate: { output: integer } }
steps: [wait: Rate, { reply: Rate, with: 3 }]
`,
  });
  const till = (...events: string[]) =>
    wfc(['run', 'Till', '--skip-time', ...events.flatMap((event) => ['--event', event])], { cwd });
  const { stdout, stderr } = await till('Open="r1"', 'Paid=5', 'Open="r2"');
  expect(stdout, stderr).toBe('15\n');
  expect(stderr).toMatch(
    /request +Open "r1".*1d +ask +Rate of bank.*reply +\[bank\] Rate 3.*reply +Open 3.*took +Paid/s,
  );
  expect(stderr.match(/without taking the request Open/g)).toHaveLength(1);
  expectRefusal(await till('Open="r1"'), /key +"r1".*can never come/s);
});
