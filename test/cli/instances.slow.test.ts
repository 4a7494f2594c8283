import { beforeAll, describe, expect, test } from 'vitest';
import { launchWfc, readTree, temporaryProject, wfc } from '../support/cli.js';
import { ask, expectRefusal } from './support.js';

const project = temporaryProject({ 'definitions/ask.yaml': ask });
const elsewhere = temporaryProject();
const env = { WFC_TOKEN: 'a-token' };
let url: string;

beforeAll(async () => {
  const server = launchWfc(['serve', '--port', '0'], { cwd: project, env });
  [url] = await server.printed(/http:\/\/127\.0\.0\.1:\d+(?=\D)/);
});

describe.each(['db', 'url'])('on --%s', (way) => {
  // Only start and raise on a database need the project.
  const call = (...args: string[]) =>
    way === 'url'
      ? wfc([...args, '--url', url], { cwd: elsewhere, env })
      : wfc([...args, '--db', `${project}/.wfc/wfc.db`], {
          cwd: /start|raise/.test(`${args[0]}`) ? project : elsewhere,
        });
  const json = async (...args: string[]) => JSON.parse((await call(...args, '--json')).stdout);
  const reaches = (id: string, status: string) =>
    expect.poll(async () => (await json('describe', id)).status, { timeout: 60_000 }).toBe(status);

  test('an instance is started, found, explained, answered and purged', async () => {
    const id = `ask-${way} é/%`;
    const input = JSON.stringify({ topic: `${way} é/%` });
    expect(await call('start', 'Ask', '--input', input)).toMatchObject({ code: 0, stdout: `${id}\n` });
    expectRefusal(await call('start', 'Ask', '--input', input), id);
    await reaches(id, 'Running');
    expect((await call('describe', id)).stdout).toMatch(/Stage +Asking about.*\nWaiting for +event Answer\n/);
    expect((await call('list', '--status', 'running')).stdout).toMatch(/é\/% +Ask +Running .* waits for event Answer/);

    expectRefusal(await call('purge', id), id);
    expectRefusal(await call('raise', id, 'Answer', '{"text":1}'), 'text');
    await call('suspend', id);
    await call('raise', id, 'Answer', '{"text":"no"}');
    expect((await call('describe', id)).stdout).toMatch(/Suspended[\s\S]*wfc resume/);
    await call('resume', id);
    await reaches(id, 'Failed');
    expect((await call('describe', id)).stdout).toMatch(/Error +Failed at step fail: The answer was no/);

    expect((await call('history', id)).stdout).toMatch(/EventRaised .*name="Answer" data={"text":"no"}/);
    expect(await json('history', id, '--after', '1', '--limit', '2')).toMatchObject([{ seq: 2 }, { seq: 3 }]);
    expect(await json('purge', id)).toEqual({ id, action: 'purge' });
    expectRefusal(await call('history', id, '--json'), id);
  });

  test('instances are stopped, with a reason', async () => {
    const [a, b] = [`${way}-a`, `${way}-b`];
    for (const id of [a, b]) await call('start', 'Ask', '--id', id, '--input', '{"topic":"\\u001b[2J"}');
    await reaches(b, 'Running');
    await call('cancel', a, '--reason', 'not needed');
    await call('terminate', b);
    await reaches(a, 'Cancelled');
    expect(await json('list', '--id-prefix', way)).toMatchObject([
      { id: b, status: 'Terminated' },
      { id: a, error: { message: 'not needed' } },
    ]);
    const newest = await call('list', '--id-prefix', way, '--limit', '1');
    expect(newest.stdout).toContain('Asking about \\u001b[2J');
    expect(newest.stderr).toContain('newest 1');
    expectRefusal(await call('retry', b), b);
    expectRefusal(await call('start', 'Aks'), 'Aks');
    expect(readTree(elsewhere)).toEqual({});
  });
});

test('a server that wants a token says so', async () => {
  expectRefusal(await wfc(['list', '--url', url], { cwd: elsewhere }), 'needs a token. Set WFC_TOKEN');
  const wrong = { cwd: elsewhere, env: { WFC_TOKEN: 'another' } };
  expectRefusal(await wfc(['start', 'Ask', '--url', url], wrong), 'refuses this token');
});

test('describe does not ask for an event that has come while no worker runs', async () => {
  const call = (...args: string[]) => launchWfc([...args, '--db', 'idle.db'], { cwd: project });
  const run = call('run', 'Ask', '--input', '{"topic":"idle"}');
  await run.printed(/wait +Answer/);
  run.process.kill();
  await run.finished;
  expect((await call('describe', 'ask-idle').finished).stdout).toContain('wfc raise');
  await call('raise', 'ask-idle', 'Answer', '{"text":"yes"}').finished;
  expect((await call('describe', 'ask-idle').finished).stdout).toContain('is unread: it has no worker');
});

test('a file that is no database is refused and left alone', async () => {
  const files = { 'notes.db': 'These are notes, and no database at all.\n'.repeat(10) };
  const cwd = temporaryProject(files);
  expectRefusal(await wfc(['describe', 'a', '--db', 'notes.db'], { cwd }), 'notes.db');
  expect(readTree(cwd)).toEqual(files);
});
