import { once } from 'node:events';
import { describe, expect, test, vi } from 'vitest';
import { awkwardIds, until } from '../client/project.js';
import { served } from './served.js';

const approvals = '/api/workflows/Approval/instances';

test('runs a workflow by id alone, whatever the Content-Type', async () => {
  const { call } = await served();
  const form = { 'content-type': 'application/x-www-form-urlencoded' };
  expect(await call('POST', approvals, { input: { order: 'a' }, id: null }, form)).toMatchObject({
    status: 201,
    body: { id: 'order-a' },
  });
  expect(await call('GET', '/api/instances/order-a/result?wait=10ms')).toMatchObject({ status: 202 });
  const result = call('GET', '/api/instances/order-a/result');
  const saved = '\uFEFF{\r\n  "payload": { "approved": true }\r\n}\r\n';
  expect(await call('POST', '/api/instances/order-a/events/decided', saved)).toMatchObject({ status: 204 });
  expect((await result).body).toEqual({ status: 'Completed', output: true });
  expect((await call('GET', '/api/instances/order-a/result?wait=0')).body).toEqual({
    status: 'Completed',
    output: true,
  });
  expect((await call('GET', '/api/counts')).body).toEqual({
    counts: [{ workflow: 'Approval', version: 1, status: 'Completed', count: 1 }],
  });
});

test('goes on waiting for one instance when another has taken its id', async () => {
  const { call, client } = await served();
  const order = await client.Approval.start({ order: 'a' });
  const { run } = (await call('GET', '/api/instances/order-a/result?wait=0')).body;
  await client.Approval.raiseOrStart('order-a', 'Poked', null, { order: 'b' });
  await order.raise('Decided', { approved: true });
  await until(order, { input: { order: 'b' } });
  expect((await call('GET', `/api/instances/order-a/result?run=${run}`)).body).toEqual({
    status: 'Completed',
    output: true,
  });
  expect(await call('GET', '/api/instances/order-a/result?wait=0')).toMatchObject({ status: 202 });
  expect(await call('GET', '/api/instances/order-a/result?run=other')).toMatchObject({ status: 404 });
  expect(await call('GET', '/api/instances/order-a/result?run=%00')).toMatchObject({ status: 400 });
});

test('a wait for a known run looks at it only if the time runs out', async () => {
  const { call, client, engine } = await served();
  const order = await client.Approval.start({ order: 'a' });
  const { run } = (await call('GET', '/api/instances/order-a/result?wait=0')).body;
  const peek = vi.spyOn(engine, 'peek');
  const waiting = call('GET', `/api/instances/order-a/result?run=${run}`);
  await order.raise('Decided', { approved: true });
  expect((await waiting).status).toBe(200);
  expect(peek).not.toHaveBeenCalled();

  vi.spyOn(engine, 'result').mockImplementation((_, signal) =>
    once(signal, 'abort').then(() => signal.throwIfAborted()),
  );
  expect((await call('GET', `/api/instances/order-a/result?run=${run}&wait=1ms`)).status).toBe(200);
  expect((await call('GET', '/api/instances/order-a/result?run=other&wait=1ms')).status).toBe(404);
});

test('takes the input of a frozen version, for callers that have not been upgraded', async () => {
  const { call, client } = await served();
  await call('POST', '/api/workflows/Shipment/instances', { id: 's', input: { parcel: 'p' } });
  await until(client.Shipment.get('s'), { version: 1, status: 'Running' });
});

test('pages through instances and history', async () => {
  const { call, client } = await served();
  for (const id of ['a', 'b', 'c']) await (await client.Echo.start(1, { id })).result();
  const first = (await call('GET', '/api/instances?limit=2&status=Completed&status=Failed&idPrefix=')).body;
  const second = (await call('GET', `/api/instances?limit=2&cursor=${encodeURIComponent(first.next)}`)).body;
  expect([first, second].map((page) => page.instances.map(({ id }) => id))).toEqual([['c', 'b'], ['a']]);
  expect(second.next).toBeUndefined();

  expect((await call('GET', '/api/instances/a/history?limit=1')).body).toMatchObject({ events: [{ seq: 1 }], next: 1 });
  expect((await call('GET', '/api/instances/a/history?after=1')).body).toEqual({
    events: [expect.objectContaining({ type: 'WorkflowCompleted' })],
  });
});

test('reaches any id, in the path or in the query', async () => {
  const { call } = await served();
  for (const id of awkwardIds) {
    const encoded = encodeURIComponent(id);
    const forms = [(rest) => `-${rest}?id=${encoded}`, ...(/^\.\.?$/.test(id) ? [] : [(rest) => encoded + rest])];
    for (const form of forms) {
      await call('POST', approvals, { id, input: { order: 'a' } });
      const statuses = [];
      for (const rest of ['/suspend', '/resume', '/events/Poked', '/terminate']) {
        statuses.push((await call('POST', `${approvals}/${form(rest)}`)).status);
      }
      for (const rest of ['/result', '/history', '/details']) {
        statuses.push((await call('GET', `/api/instances/${form(rest)}`)).status);
      }
      expect((await call('GET', `/api/instances/${form('')}`)).body.id).toBe(id);
      statuses.push((await call('POST', `/api/instances/${form('/purge')}`)).status);
      expect(statuses, id).toEqual([204, 204, 204, 204, 200, 200, 200, 204]);
    }
  }
});

describe('bad input', () => {
  const echoes = '/api/workflows/Echo/instances';
  const taken = '/api/instances/taken';
  const huge = `{"input":"${'x'.repeat(7_000_000)}"}`;
  const cases = [
    ['POST', echoes, '{"input": ', 400, /not valid JSON/],
    ['POST', echoes, Buffer.from('{"input":"é"}', 'latin1'), 400, /not UTF-8/],
    ['POST', echoes, '[1]', 400, /must be a JSON object/],
    ['POST', echoes, '{"input": 1e999}', 400, /Infinity/],
    ['POST', echoes, '{"input": ["\\"", 9007199254740993]}', 400, /9007199254740993, which is too large/],
    ['POST', '/v1.0/workflows/dapr/Approval/start', '{"order": -12345678901234567890}', 400, /too large/],
    ['GET', '/api/instances?idPrefix=é', undefined, 400, /percent-encoded/],
    ['GET', `/api/instances/${'x'.repeat(20_000)}`, undefined, 431, /too large/],
    ['POST', echoes, '{"__proto__": {"id": "x"}}', 400, /unknown field "__proto__"/],
    ['POST', `${echoes}?id=x`, {}, 400, /unknown field "id"/],
    ['POST', echoes, { id: 7 }, 400, /id must be a string/],
    ['POST', echoes, { startAt: 'soon' }, 400, /startAt/],
    ['POST', echoes, { id: 'taken' }, 409, /taken/],
    ['POST', echoes, { input: 'x'.repeat(2_100_000) }, 413, /payloadBytes/],
    ['POST', echoes, huge, 413, /payloadBytes/],
    ['POST', echoes, huge, 413, /payloadBytes/, { 'transfer-encoding': 'chunked' }],
    ['POST', echoes, `{"input":${'['.repeat(101)}${']'.repeat(101)}}`, 413, /payloadDepth/],
    ['POST', echoes, '['.repeat(1_000_000), 413, /payloadDepth/],
    ['POST', approvals, { order: 'a' }, 400, /unknown field "order". It takes input/],
    ['POST', approvals, { input: { order: 1 } }, 400, /order/],
    ['POST', '/api/workflows/constructo/instances', {}, 404, /no workflow "constructo"/],
    ['GET', '/api/workflows/__proto__', undefined, 404, /no workflow "__proto__"/],
    ['GET', '/api/instances/nobody', undefined, 404, /nobody/],
    ['GET', '/api/instances/nobody/result', undefined, 404, /nobody/],
    ['GET', '/api/instances/%2E%2E', undefined, 400, /can go in the query/],
    ['GET', '/api/instances/a%00b', undefined, 400, /control character/],
    ['GET', `${echoes}/taken`, undefined, 404, /taken/],
    ['GET', `${taken}?id=other`, undefined, 400, /in place of the id/],
    ['GET', `${taken}/result?wait=30`, undefined, 400, /wait must be a duration/],
    ['GET', `${taken}/history?after=x`, undefined, 400, /after/],
    ['GET', '/api/instances?limit=1001', undefined, 400, /limit/],
    ['GET', '/api/instances?status=Done', undefined, 400, /"Done" is not a status/],
    ['GET', '/api/instances?cursor=nonsense', undefined, 400, /cursor/],
    ['POST', `${taken}/events/Nope`, {}, 400, /no event "Nope"/],
    ['POST', `${taken}/events/Decided`, { payload: {} }, 400, /approved/],
    ['POST', `${taken}/events/Poked`, { orStart: { input: {} } }, 400, /orStart/],
    ['POST', `${taken}/cancel`, { reason: 1 }, 400, /reason/],
    ['POST', `${taken}/purge`, {}, 409, /taken/],
    ['GET', `${taken}/terminate`, undefined, 404, /No route/],
  ] as const;

  test('gets a 4xx that names the cause, and changes nothing', async () => {
    const { call, client, engine } = await served();
    const run = await client.Approval.start({ order: 'a' }, { id: 'taken' });
    await until(run, { waitingFor: [{ kind: 'event' }] });
    const before = await engine.list({}, { limit: 10 });
    for (const [method, path, body, status, message, headers] of cases) {
      const answer = await call(method, path, body, { connection: 'keep-alive', ...headers });
      expect([answer.status, answer.body.message], `${path} ${message}`).toEqual([
        status,
        expect.stringMatching(message),
      ]);
    }
    expect(await engine.list({}, { limit: 10 })).toEqual(before);
    expect((await call('GET', '/healthz')).status).toBe(200);
  });

  test('is located for a form', async () => {
    const { call } = await served();
    const { body } = await call('POST', approvals, { input: { order: 'a', lines: [{ sku: 's' }, {}] } });
    expect(body).toMatchObject({ name: 'InvalidData', faults: [{ path: ['lines', 1, 'sku'] }] });
  });

  test('does not include long digits in a string, or a number that JavaScript wrote', async () => {
    const { call, client } = await served();
    const input = ['"9007199254740993', 2 ** 64, 0.1 + 0.2];
    await call('POST', echoes, { id: 'a', input });
    expect(await client.Echo.get('a').result()).toEqual(input);
  });

  test('does not include brackets in a string', async () => {
    const { call } = await served();
    expect((await call('POST', echoes, { input: `\\"${'['.repeat(500)}` })).status).toBe(201);
  });
});

test('/metrics counts instances and responses', async () => {
  const { call, client } = await served();
  await (await client.Echo.start(1)).result();
  await call('GET', '/api/instances/nobody');
  const { body, headers } = await call('GET', '/metrics');
  expect(headers['content-type']).toMatch(/^text\/plain; version=0.0.4/);
  const lines = body.split('\n').filter(Boolean);
  expect(lines).toContain('wfc_instances{workflow="Echo",status="Completed"} 1');
  expect(lines).toContain('wfc_instances{workflow="Echo",status="Stalled"} 0');
  expect(lines).toContain('wfc_http_responses_total{code="404"} 1');
  expect(lines.filter((line) => !/^(# (HELP|TYPE) \w+ .+|\w+(\{.+\})? [\d.]+)$/.test(line))).toEqual([]);
});
