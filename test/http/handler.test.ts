import { once } from 'node:events';
import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { remote } from 'wfc/remote';
import { memory } from 'wfc/testing';
import { generated } from '../client/project.js';

afterEach(() => vi.unstubAllEnvs());

test('is mounted under a path, whether or not the service takes it off', async () => {
  const handler = generated.createHandler(memory(), { basePath: '/flows/', hosts: ['localhost'] });
  const service = new Hono().mount('/flows', handler);
  const body = JSON.stringify({ id: 'a/b', input: 1 });
  expect((await service.request('/flows/api/workflows/Echo/instances', { method: 'POST', body })).status).toBe(201);
  const described = await handler(new Request('http://localhost/flows/api/instances/a%2Fb'));
  expect(await described.json()).toMatchObject({ id: 'a/b', input: 1 });
  const document = await (await service.request('/flows/api/openapi.json')).json();
  expect(document.servers).toEqual([{ url: '/flows' }]);
});

test("answers whole on Hono's own server, which replaces Response and writes into its headers", async () => {
  for (const name of ['Request', 'Response']) vi.stubGlobal(name, globalThis[name]);
  onTestFinished(() => void vi.unstubAllGlobals());
  const service = new Hono().mount(
    '/flows',
    generated.createHandler(memory(), { basePath: '/flows', hosts: ['127.0.0.1'] }),
  );
  const server = serve({ fetch: service.fetch, hostname: '127.0.0.1', port: 0 });
  onTestFinished(() => void server.close());
  await once(server, 'listening');

  const client = generated.createClient(remote(`http://127.0.0.1:${server.address().port}/flows`));
  for (const input of ['short', 'long'.repeat(1000), '']) {
    expect(await (await client.Echo.start(input)).describe()).toMatchObject({ input });
  }
});

test('takes its token from WFC_TOKEN', async () => {
  vi.stubEnv('WFC_TOKEN', 'secret');
  const handler = generated.createHandler(memory());
  const status = async (headers) => (await handler(new Request('http://localhost/api/counts', { headers }))).status;
  expect([await status({}), await status({ authorization: 'Bearer secret' })]).toEqual([401, 200]);
});

test.each([{}, { token: '' }, { token: ' \n' }, { hosts: [] }, { hosts: ['', ' '] }])(
  'with %j it serves nobody, and says what to do',
  async (options) => {
    vi.stubEnv('WFC_TOKEN', ' ');
    const engine = memory();
    const handler = generated.createHandler(engine, options);
    const routes = [
      'POST /api/workflows/Echo/instances',
      'POST /v1.0/workflows/dapr/Echo/start',
      'GET /api/instances',
      'GET /metrics',
      'GET /',
    ];
    for (const [method, path] of routes.map((route) => route.split(' '))) {
      for (const headers of [{}, { host: '127.0.0.1:3000' }, { authorization: 'Bearer ' }]) {
        const response = await handler(new Request(`http://localhost${path}`, { method, headers }));
        expect([response.status, (await response.json()).message]).toEqual([
          401,
          expect.stringMatching(/WFC_TOKEN.*hosts/),
        ]);
      }
    }
    expect(await engine.count()).toEqual([]);
    expect((await handler(new Request('http://shop.example/healthz'))).status).toBe(200);
  },
);

test.each([
  [200, 'inside.example', { host: 'inside.example:8080', origin: 'https://inside.example' }],
  [200, 'inside.example', { 'x-forwarded-for': '203.0.113.9' }],
  [403, 'inside.example', { host: 'outside.example' }],
  [403, 'inside.example', { origin: 'https://outside.example' }],
  [403, 'outside.example', {}],
  [403, '127.0.0.1:3000', { host: '127.0.0.1:3000' }],
  [200, 'localhost:3000', { origin: 'http://localhost:3000' }],
  [403, 'localhost:3000', { origin: 'http://localhost:3001' }],
  [
    200,
    'localhost:3000',
    { 'x-forwarded-for': '::1', 'x-forwarded-host': 'localhost:3000', 'x-forwarded-proto': 'http' },
  ],
  [200, 'localhost:3000', { 'x-forwarded-for': '::ffff:127.0.0.1' }],
  [403, 'localhost:3000', { 'x-forwarded-for': '127.0.0.1, 203.0.113.9' }],
  [403, 'localhost:3000', { 'x-forwarded-host': 'shop.example' }],
  [403, 'localhost:3000', { forwarded: 'for=203.0.113.9' }],
])('with hosts, it answers %i at %s to %j', async (status, host, headers) => {
  const handler = generated.createHandler(memory(), { hosts: ['Inside.example', 'localhost'] });
  expect((await handler(new Request(`http://${host}/api/counts`, { headers }))).status).toBe(status);
});

test('hosts do not stand in for a token that is set', async () => {
  const handler = generated.createHandler(memory(), { token: 'secret', hosts: ['localhost'] });
  expect((await handler(new Request('http://localhost/api/counts'))).status).toBe(401);
});

test('refuses a misspelt option and a token that no header can carry', () => {
  expect(() => generated.createHandler(memory(), { tokn: 'x' })).toThrow(/"tokn"/);
  expect(() => generated.createHandler(memory(), { token: 'пароль' })).toThrow(/ASCII/);
  for (const hosts of ['shop.example', ['https://shop.example'], ['*.example'], ['::1']]) {
    expect(() => generated.createHandler(memory(), { hosts })).toThrow(/^hosts .*"shop.example"/);
  }
});

test("logs the server's own faults, and tells the caller nothing of them", async () => {
  const engine = memory();
  await engine.close();
  const logger = { error: vi.fn() };
  const handler = generated.createHandler(engine, { logger, hosts: ['localhost'] });
  const response = await handler(new Request('http://localhost/api/counts'));
  expect([response.status, (await response.json()).name]).toEqual([500, 'ServerError']);
  expect(logger.error).toHaveBeenCalledWith(expect.objectContaining({ err: expect.any(Error) }), 'A request failed');
  expect((await handler(new Request('http://localhost/healthz'))).status).toBe(503);
});
