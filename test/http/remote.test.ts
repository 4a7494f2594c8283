import { inspect } from 'node:util';
import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RemoteError, remote } from 'wfc/remote';
import { generated } from '../client/project.js';
import { httpStub, reply } from '../support/http-stub.js';
import { served } from './served.js';

const hangUp = (response) => response.destroy();

test.each([
  ['a start', (client) => client.Echo.start(1)],
  ['an event', (client) => client.Approval.get('x').raise('Poked')],
  ['raiseOrStart', (client) => client.then.raiseOrStart('x', 'Go', null, null, { eventId: 'e' })],
  ['a retry', (client) => client.Echo.get('x').retry()],
])('never repeats %s that may have arrived', async (_, call) => {
  for (const answer of [
    hangUp,
    reply(502, 'Bad Gateway'),
    reply(503, { name: 'ServerError', message: '' }, { 'retry-after': '1' }),
  ]) {
    const { url, requests } = await httpStub(answer);
    await expect(call(generated.createClient(remote(url)))).rejects.toThrow(RemoteError);
    expect(requests).toHaveLength(1);
  }
});

test.each([
  ["a start with ifExists: 'use'", (client) => client.Echo.start(1, { ifExists: 'use' })],
  ['an event with an eventId', (client) => client.Approval.get('x').raise('Poked', null, { eventId: 'e' })],
  ['a read', (client) => client.Echo.get('x').describe()],
])('repeats %s, unchanged', async (_, call) => {
  const { url, requests } = await httpStub(hangUp, reply(503), reply(200, { id: 'x' }));
  await call(generated.createClient(remote(url)));
  expect(requests).toHaveLength(3);
  expect(new Set(requests.map((request) => request.url + request.body)).size).toBe(1);
});

test('repeats any call that a busy server did not read', async () => {
  const busy = reply(503, { name: 'ServerBusy', message: 'No room' }, { 'retry-after': '1' });
  const { url, requests } = await httpStub(busy, reply(201, { id: 'x' }));
  await generated.createClient(remote(url)).Echo.start(1);
  expect(requests.map(({ body }) => body)).toEqual([requests[0].body, requests[0].body]);
});

test('result() asks until there is one, and ends when the engine closes', async () => {
  const ended = reply(200, { status: 'Completed', output: 5 });
  const { url, requests } = await httpStub(reply(202, { id: 'x', run: 'r' }), hangUp, ended, () => {});
  const engine = remote(`${url}/flows/`);
  const run = generated.createClient(engine).Echo.get('x');
  expect(await run.result()).toBe(5);
  const path = '/flows/api/workflows/Echo/instances/x/result';
  expect(requests.map(({ url }) => url)).toEqual([`${path}?wait=0`, `${path}?run=r`, `${path}?run=r`]);

  const waiting = run.result();
  await vi.waitUntil(() => requests.length === 4);
  await engine.close();
  await expect(waiting).rejects.toThrow('The engine is closed');
});

test('says what is wrong with the server or the token, and never shows the token', async () => {
  const { url } = await served({ token: 'right' });
  const engine = remote(url, { token: 'wrong-token' });
  const run = generated.createClient(engine).Echo.get('x');
  await expect(run.result()).rejects.toMatchObject({
    name: 'RemoteError',
    status: 401,
    message: expect.stringMatching(/token is wrong/),
  });
  expect(inspect([engine, run], { depth: 9 })).not.toContain('wrong-token');

  const elsewhere = await httpStub(reply(200, {}));
  for (const answer of [reply(200, '<html>'), reply(307, '', { location: elsewhere.url })]) {
    const stub = await httpStub(answer);
    await expect(remote(stub.url).count()).rejects.toThrow(/not as a wfc server does/);
  }
  expect(elsewhere.requests).toEqual([]);
  expect(() => remote('localhost:3500')).toThrow(/like http:/);
  expect(() => generated.createWorker(engine, {})).toThrow(/clients only/);
});

test("the caller's trace reaches the activities", async () => {
  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  onTestFinished(() => {
    trace.disable();
    context.disable();
  });
  let seen: string | undefined;
  const reserve = () => {
    seen = trace.getActiveSpan()?.spanContext().traceId;
  };
  const client = generated.createClient(remote((await served({ activities: { reserve } })).url));
  const caller = trace.getTracer('test').startSpan('caller');
  const run = await context.with(trace.setSpan(context.active(), caller), () => client.Long.start(1));
  await run.result();
  expect(seen).toBe(caller.spanContext().traceId);
});
