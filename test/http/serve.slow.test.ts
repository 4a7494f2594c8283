import { DaprClient, LogLevel } from '@dapr/dapr';
import { expect, test } from 'vitest';
import { remote } from 'wfc/remote';
import { build } from '../support/build.js';
import { launch, wfc } from '../support/cli.js';
import { employee, onboardingProject, serve } from './onboarding.js';

const cwd = onboardingProject();
const { createClient } = await build('onboarding');
const patience = { interval: 20, timeout: 30_000 };

test("the unmodified DaprClient and curl each run an onboarding's whole life", async () => {
  const server = await serve(cwd, ['--port', '0', '--db', 'dapr.db'], { WFC_TOKEN: 'secret' });
  const daprWith = (daprApiToken) =>
    new DaprClient({ daprHost: '127.0.0.1', daprPort: server.port, daprApiToken, logger: { level: LogLevel.Disabled } })
      .workflow;
  await expect(daprWith('wrong').start('Onboarding', employee)).rejects.toThrow(/401/);

  const curlWith = (...headers: string[]) => {
    const curl = async (path: string, ...args: string[]) => {
      const fixed = ['-q', '--silent', '--fail-with-body', '--noproxy', '*', '-H', 'dapr-api-token: secret'];
      const url = `${server.url}/v1.0/workflows/dapr/${path}`;
      const { code, stdout } = await launch('curl', [...fixed, ...headers, ...args, url], { cwd }).finished;
      if (code !== 0) throw new Error(stdout);
      return JSON.parse(stdout);
    };
    const verbs = ['pause', 'resume', 'terminate', 'purge'].map((verb) => [
      verb,
      (id) => curl(`${id}/${verb}`, '-XPOST'),
    ]);
    return {
      start: (name, input, id) => curl(`${name}/start?instanceID=${id}`, '-d', JSON.stringify(input)),
      raise: (id, name, payload) => curl(`${id}/raiseEvent/${name}`, '-d', JSON.stringify(payload)),
      get: (id) => curl(id),
      ...Object.fromEntries(verbs),
    };
  };

  const callers = [
    daprWith('secret'),
    curlWith('-H', 'Content-Type: application/json'),
    curlWith('-H', 'Content-Type:'),
  ];
  for (const caller of callers) {
    const status = async () => (await caller.get('e1')).runtimeStatus;
    await caller.start('Onboarding', employee, 'e1');
    await expect.poll(status, patience).toBe('RUNNING');
    await caller.pause('e1');
    await caller.raise('e1', 'ContractSigned', { signed: true });
    expect(await status()).toBe('SUSPENDED');
    await caller.resume('e1');
    await expect.poll(status, patience).toBe('COMPLETED');
    expect(JSON.parse((await caller.get('e1')).properties['dapr.workflow.output'])).toMatchObject({ success: true });

    await caller.start('Onboarding', employee, 'e1');
    await caller.terminate('e1');
    expect(await status()).toBe('TERMINATED');
    await caller.purge('e1');
    await expect(status()).rejects.toThrow(/ERR_INSTANCE_ID_NOT_FOUND/);
  }
  expect(await server.stop()).toMatchObject({ code: 0, stdout: `${server.url}\n` });
});

test('SIGTERM lets an activity finish, and result() outlives that and a kill -9', async () => {
  let server = await serve(cwd, ['--port', '0', '--db', 'restart.db']);
  const again = ['--port', server.port, '--db', 'restart.db'];
  const run = await createClient(remote(server.url)).Onboarding.start({ ...employee, fullName: 'Slow' });
  const result = run.result();
  await server.printed(/registering/);
  expect((await server.stop()).code).toBe(0);

  server = await serve(cwd, again);
  expect((await run.describe()).stage).toBe('Waiting for the signature');
  await server.stop('SIGKILL');

  server = await serve(cwd, again);
  await run.raise('ContractSigned', { signed: true });
  expect(await result).toMatchObject({ success: true });
  expect((await server.stop()).stderr).not.toContain('registering');
});

test('--retention purges what has ended, and a taken port is one message', async () => {
  const server = await serve(cwd, ['--port', '0', '--db', 'retention.db', '--retention', '100ms']);
  const { Onboarding } = createClient(remote(server.url));
  const kept = await Onboarding.start(employee, { id: 'kept' });
  const ended = await Onboarding.start(employee, { id: 'ended' });
  await ended.terminate();
  await expect.poll(() => ended.describe().catch((error) => error.name), patience).toBe('InstanceNotFound');
  expect((await kept.describe()).status).toBe('Running');

  expect(await wfc(['serve', '--port', server.port, '--db', 'retention.db'], { cwd })).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^error: Port \d+ of 127.0.0.1 is in use.*\n$/),
  });
  await server.stop();
});

test.each([
  [['--host', '0.0.0.0'], /Set WFC_TOKEN/],
  [['--host', '::'], /Set WFC_TOKEN/],
  [['--host', 'localhost:80'], /no port/],
  [['--port', '70000'], /at most 65535/],
  [['--retention', '30'], /duration/],
])('refuses %j before it builds or listens', async (args, message) => {
  // With no definitions to build, it could not get as far as listening.
  const finished = await wfc(['serve', '--definitions', 'none', ...args], { cwd, env: { WFC_TOKEN: ' ' } });
  expect(finished).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
