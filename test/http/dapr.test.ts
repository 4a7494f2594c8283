import { DaprClient, LogLevel } from '@dapr/dapr';
import { expect, onTestFinished, test } from 'vitest';
import { memory } from 'wfc/testing';
import { listen } from '../../runtime/http/server.js';
import { awkwardIds, until } from '../client/project.js';
import { build } from '../support/build.js';
import { served } from './served.js';

const base = '/v1.0/workflows/dapr';

function daprOf(url: string) {
  const logger = { level: LogLevel.Disabled };
  return new DaprClient({ daprHost: '127.0.0.1', daprPort: new URL(url).port, logger }).workflow;
}

test("DaprClient's strings, numbers and falsy values arrive as they were", async () => {
  const { url, client } = await served();
  const dapr = daprOf(url);
  for (const text of ['plain words', '123', 'true', 'null', '{"a":1}', '[unclosed', 'é漢', '']) {
    expect(await client.Text.get(await dapr.start('Text', text)).result()).toBe(text);
  }
  for (const flag of [true, false]) expect(await client.Flag.get(await dapr.start('Flag', flag)).result()).toBe(flag);

  await dapr.start('Approval', { order: 'a' }, 'a/b c');
  for (const count of [7, 0]) await dapr.raise('a/b c', 'counted', count);
  await dapr.raise('a/b c', 'Noted', '42');
  await until(client.Approval.get('a/b c'), { state: { notes: ['42'], counts: [7, 0] } });
});

test("DaprClient's false is not taken for null where the type allows both", async () => {
  const built = await build('workflow: Vote\ninput: boolean | null\nsteps: [sleep: 1h]');
  const engine = memory();
  const server = await listen(engine, (await built.load('http')).api, { host: '127.0.0.1', port: 0, token: '' });
  onTestFinished(server.close);
  const dapr = daprOf(server.url);
  await expect(dapr.start('Vote', false)).rejects.toThrow(/as JSON text/);
  expect(await engine.count()).toEqual([]);
  for (const input of [false, null]) {
    expect(await engine.describe({ id: await dapr.start('Vote', String(input)) })).toMatchObject({ input });
  }
});

test('describes an instance as Dapr does', async () => {
  const { call, client } = await served({ activities: { charge: () => Promise.reject(new Error('down')) } });
  expect(await call('POST', `${base}/Approval/start`, { order: 'a' })).toMatchObject({
    status: 202,
    body: { instanceID: 'order-a' },
  });
  expect(await call('POST', `${base}/order-a/raiseEvent/Decided`, { approved: false })).toMatchObject({ status: 202 });
  await client.Approval.get('order-a').result();
  expect((await call('GET', '/v1.0-alpha1/workflows/other/order-a')).body).toEqual({
    instanceID: 'order-a',
    workflowName: 'Approval',
    createdAt: expect.any(String),
    lastUpdatedAt: expect.any(String),
    runtimeStatus: 'COMPLETED',
    properties: {
      'dapr.workflow.input': '{"order":"a"}',
      'dapr.workflow.output': 'false',
      'dapr.workflow.custom_status': '"Waiting for a decision"',
    },
  });

  // A finished id is replaced.
  await call('POST', `${base}/Approval/start`, { order: 'a' });
  await client.Approval.get('order-a').cancel();
  await until(client.Approval.get('order-a'), { status: 'Cancelled' });
  expect((await call('GET', `${base}/order-a`)).body.runtimeStatus).toBe('CANCELED');

  await until(await client.Payment.start({ card: 'c' }, { id: 'p' }), { status: 'Failed' });
  expect((await call('GET', `${base}/p`)).body.properties).toMatchObject({
    'dapr.workflow.failure.error_type': 'ActivityFailed',
    'dapr.workflow.failure.error_message': 'down',
    'dapr.workflow.failure.stack_trace': expect.stringContaining('Error: down'),
  });
});

test("keeps Dapr's error codes, with a 4xx", async () => {
  const { call } = await served();
  await call('POST', `${base}/Approval/start?instanceID=x`, { order: 'a' });
  for (const [method, path, body, status, errorCode] of [
    ['GET', 'nobody', undefined, 404, 'ERR_INSTANCE_ID_NOT_FOUND'],
    ['POST', 'nobody/terminate', undefined, 404, 'ERR_INSTANCE_ID_NOT_FOUND'],
    ['POST', 'nobody/purge', undefined, 404, 'ERR_INSTANCE_ID_NOT_FOUND'],
    ['POST', 'nobody/pause', undefined, 404, 'ERR_PAUSE_WORKFLOW'],
    ['POST', 'nobody/resume', undefined, 404, 'ERR_RESUME_WORKFLOW'],
    ['POST', 'nobody/raiseEvent/Poked', undefined, 404, 'ERR_RAISE_EVENT_WORKFLOW'],
    ['POST', 'x/raiseEvent/Nope', undefined, 400, 'ERR_RAISE_EVENT_WORKFLOW'],
    ['POST', 'x/raiseEvent/Decided', undefined, 400, 'ERR_RAISE_EVENT_WORKFLOW'],
    ['POST', 'x/raiseEvent/Noted', { not: 'text' }, 400, 'ERR_RAISE_EVENT_WORKFLOW'],
    ['POST', 'x/purge', undefined, 409, 'ERR_PURGE_WORKFLOW'],
    ['POST', 'Nope/start', {}, 404, 'ERR_START_WORKFLOW'],
    ['POST', 'Echo/start', '{"a":', 400, 'ERR_START_WORKFLOW'],
    ['POST', 'Echo/start', '['.repeat(200), 413, 'ERR_START_WORKFLOW'],
    ['POST', 'Approval/start?instanceID=x', { order: 'a' }, 409, 'ERR_START_WORKFLOW'],
  ] as const) {
    const answer = await call(method, `${base}/${path}`, body, { 'content-type': 'application/json' });
    expect([answer.status, answer.body], path).toEqual([status, { errorCode, message: expect.any(String) }]);
  }
});

test('reaches any id that a path can hold', async () => {
  const { call } = await served();
  for (const id of [...awkwardIds.filter((one) => !/^\.\.?$/.test(one)), 'start', 'x/terminate', 'x/raiseEvent']) {
    const encoded = encodeURIComponent(id);
    await call('POST', `${base}/Approval/start?instanceID=${encoded}`, { order: 'a' });
    for (const rest of ['raiseEvent/Poked', 'pause', 'resume', 'terminate']) {
      expect((await call('POST', `${base}/${encoded}/${rest}`)).status, `${id} ${rest}`).toBe(202);
    }
    expect((await call('GET', `${base}/${encoded}`)).body).toMatchObject({
      instanceID: id,
      runtimeStatus: 'TERMINATED',
    });
    expect((await call('POST', `${base}/${encoded}/purge`)).status).toBe(202);
  }
});
