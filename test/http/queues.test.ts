import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createQueueClient, InvalidData, QueueNotFound } from 'wfc';
import { remote } from 'wfc/remote';
import { sqlite } from 'wfc/sqlite';
import { memory } from 'wfc/testing';
import { reportingOutages } from '../../runtime/engines/delegated/outage.js';
import { listen } from '../../runtime/http/server.js';
import { silent, until } from '../client/project.js';
import { queuedProject } from '../client/queued-project.js';
import { build } from '../support/build.js';
import { temporaryProject } from '../support/cli.js';
import { send } from './served.js';

const built = await build(queuedProject);
const { api } = await built.load('http');
const idle = { paused: false, running: 0, waiting: 0, oldestSince: null, oldestWait: null };
const bank = { name: 'bank', limits: { concurrency: 1, rate: { count: 20, per: 1000 } }, ...idle };
const perKey = { concurrency: 2, rate: { count: 5, per: 10_000 } };
const tenants = { name: 'tenants', limits: { concurrency: 50, perKey }, ...idle };

async function serve(engine) {
  const server = await listen(engine, api, { host: '127.0.0.1', port: 0 });
  onTestFinished(async () => {
    await server.close();
    await engine.close();
  });
  return { url: server.url, call: (method, path, body?) => send(server.url, method, path, body) };
}

const onSqlite = () => sqlite(join(temporaryProject(), 'wfc.db'));
const work = (engine) => built.createWorker(engine, { charge: (input) => input }, { logger: silent }).start();

describe.each(['memory', 'sqlite', 'remote'])('the queue client on %s', (name) => {
  async function open() {
    const engine = name === 'memory' ? memory() : onSqlite();
    const { url } = await serve(engine);
    await work(engine);
    const used = name === 'remote' ? remote(url) : engine;
    return { queues: createQueueClient(used), client: built.createClient(used) };
  }

  test('holds a queue, shows what waits, and releases it', async () => {
    const { queues, client } = await open();
    expect(await queues.list()).toEqual([bank, tenants]);
    await Promise.all([queues.pause('bank'), queues.pause('bank')]);
    const run = await client.Pay.start('a');
    await until(run, { waitingFor: [{ kind: 'queue', name: 'bank', step: 'charge' }] });
    const waited = { oldestSince: expect.stringMatching(/^\d{4}-.*Z$/), oldestWait: expect.any(Number) };
    expect(await queues.list()).toEqual([{ ...bank, paused: true, waiting: 1, ...waited }, tenants]);
    await queues.resume('bank');
    expect(await run.result()).toBe('a');
    expect(await queues.list()).toEqual([bank, tenants]);
  });

  test('refuses a wrong name, and stores nothing', async () => {
    const { queues } = await open();
    await expect(queues.pause('bnak')).rejects.toThrow('There is no queue "bnak". The queues are bank, tenants');
    await expect(queues.resume('Bank')).rejects.toBeInstanceOf(QueueNotFound);
    await expect(queues.pause({ name: 'bank' })).rejects.toBeInstanceOf(InvalidData);
    expect(await queues.list()).toEqual([bank, tenants]);
  });
});

test('a queue that only the build declares is listed, and can be paused before the first worker starts', async () => {
  const engine = onSqlite();
  const { call } = await serve(engine);
  await expect(createQueueClient(engine).pause('bank')).rejects.toThrow('None is known');
  expect((await call('GET', '/api/queues')).body).toEqual({ queues: [bank, tenants] });
  expect(await call('POST', '/api/queues/nope/pause')).toMatchObject({ status: 404, body: { name: 'QueueNotFound' } });
  const batch = await call('POST', '/api/batch', { call: 'pauseQueue', parameters: { name: 'tenants' } });
  expect(batch.body).toEqual({ answers: [{ status: 204 }] });

  await work(engine);
  const run = await built.createClient(engine).Import.start('a');
  await until(run, { status: 'Pending', waitingFor: [{ kind: 'queue', name: 'tenants', step: '' }] });
  expect((await call('POST', '/api/queues/tenants/resume')).status).toBe(204);
  expect(await run.result()).toBe('a');
});

test('/metrics has four gauges for each queue', async () => {
  const engine = memory();
  const { call } = await serve(engine);
  await work(engine);
  await call('POST', '/api/queues/bank/pause');
  for (const tenant of ['a', 'b', 'c']) await built.createClient(engine).Import.start(tenant);
  await engine.advance('90s');
  expect((await call('GET', '/metrics')).body.match(/^wfc_queue.*/gm)).toEqual([
    'wfc_queue_running{queue="bank"} 0',
    'wfc_queue_running{queue="tenants"} 3',
    'wfc_queue_waiting{queue="bank"} 3',
    'wfc_queue_waiting{queue="tenants"} 0',
    'wfc_queue_oldest_wait_seconds{queue="bank"} 90',
    'wfc_queue_oldest_wait_seconds{queue="tenants"} 0',
    'wfc_queue_paused{queue="bank"} 1',
    'wfc_queue_paused{queue="tenants"} 0',
  ]);
});

test('an engine with no queues refuses the calls by name, and still has /metrics', async () => {
  const { limits } = remote('http://localhost');
  const { call } = await serve(reportingOutages({ name: 'Dapr', limits, count: async () => [], close() {} }));
  for (const [method, path, name] of [
    ['GET', '', 'queues'],
    ['POST', '/bank/pause', 'pauseQueue'],
    ['POST', '/bank/resume', 'resumeQueue'],
  ]) {
    const refusal = { status: 501, body: { message: `Dapr does not support ${name}.` } };
    expect(await call(method, `/api/queues${path}`)).toMatchObject(refusal);
  }
  const { body } = await call('GET', '/metrics');
  expect(body).toContain('wfc_instances{');
  expect(body).not.toContain('wfc_queue');
});
