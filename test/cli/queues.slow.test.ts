import { expect, test } from 'vitest';
import { queuedProject } from '../client/queued-project.js';
import { launchWfc, temporaryProject, wfc } from '../support/cli.js';
import { expectRefusal } from './support.js';

const activities = String.raw`export default {
  charge(input: string, context) {
    if (input !== 'hangs') return input;
    context.report({ note: '\u001b[2J\n\u009b' });
    return new Promise(() => {});
  },
};
`;
const project = (text = activities) =>
  temporaryProject({ 'definitions/all.yaml': queuedProject, 'definitions/activities.ts': text });

test('a queue is paused before any worker has started, and wfc run says so and goes on once it is resumed', async () => {
  const cwd = project();
  const call = (...args: string[]) => wfc(args, { cwd });
  await call('start', 'Import', '--input', '"a"', '--id', 'i1');
  expectRefusal(await call('queues', 'pause', 'bnak'), 'There is no queue "bnak". The queues are bank, tenants');
  expectRefusal(await call('queues', 'pause'), 'Name the queue', 2);
  expect((await call('queues', 'pause', 'bank', '--by', 'ann')).stdout).toMatch(/^Paused bank/);

  const run = launchWfc(['run', 'Import', '--id', 'i1'], { cwd });
  await run.printed(/It waits in the queue bank, which is paused. "wfc queues resume bank"/);
  expect((await call('queues')).stdout.split('\n').map((line) => line.split(/ {2,}/))).toEqual([
    ['NAME', 'RUNNING', 'WAITING', 'OLDEST WAIT', 'LIMITS', 'PAUSED'],
    ['bank', '0', '1', expect.stringMatching(/^\d+m?s$/), '1 at once, 20/s', 'yes, by ann'],
    ['tenants', '1', '0', '-', '50 at once; per key: 2 at once, 5/10s', 'no'],
    [''],
  ]);
  const resumed = await call('queues', 'resume', 'bank', '--json');
  expect(JSON.parse(resumed.stdout)).toEqual({ name: 'bank', action: 'resume' });
  expect(await run.finished).toMatchObject({ code: 0, stdout: '"a"\n' });
});

test('a server runs the queues that it is given, and describe shows progress and the queue', async () => {
  const cwd = project();
  expectRefusal(await wfc(['serve', '--queues', 'bnak'], { cwd }), 'There is no queue "bnak". Did you mean bank?');
  const server = launchWfc(['serve', '--port', '0', '--queues', 'bank'], { cwd });
  const [url] = await server.printed(/http:\/\/127\.0\.0\.1:\d+(?=\D)/);
  const call = (...args: string[]) => wfc([...args, '--url', url], { cwd: temporaryProject() });
  const described = (id: string) => expect.poll(async () => (await call('describe', id)).stdout, { timeout: 60_000 });

  await call('start', 'Pay', '--input', '"hangs"', '--id', 'first');
  await described('first').toContain(String.raw`activity charge, progress {"note":"\u001b[2J\n\u009b"}`);
  await call('start', 'Pay', '--input', '"b"', '--id', 'second');
  await described('second').toMatch(/Waiting for +queue bank at step charge\n.*"wfc queues" shows/s);
  await call('queues', 'pause', 'bank');
  const [bank] = JSON.parse((await call('queues', '--json')).stdout);
  expect(bank).toMatchObject({ name: 'bank', running: 1, waiting: 1, paused: true });
  expectRefusal(await call('queues', 'resume', 'bnak'), 'The queues are bank, tenants');
});

test("wfc run says that the activities file lacks a queue's function", async () => {
  const finished = await wfc(['run', 'Pay', '--input', '"a"', '--skip-time'], { cwd: project('export default {};') });
  expectRefusal(finished, /queue bank, for another worker: the activities file has none of its functions/);
});
