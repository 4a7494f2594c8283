import { once } from 'node:events';
import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { remote } from 'wfc/remote';
import { memory } from 'wfc/testing';
import { generated } from '../client/project.js';

afterEach(() => vi.unstubAllEnvs());

test('is mounted under a path, whether or not the service takes it off', async () => {
  const handler = generated.createHandler(memory(), { basePath: '/flows/' });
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
  const service = new Hono().mount('/flows', generated.createHandler(memory(), { basePath: '/flows' }));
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

test('serves the hosts that it is given', async () => {
  const handler = generated.createHandler(memory(), { hosts: ['Inside.example'] });
  const status = async (headers) =>
    (await handler(new Request('http://inside.example/api/counts', { headers }))).status;
  expect(await status({ host: 'inside.example:8080', origin: 'https://inside.example' })).toBe(200);
  expect(await status({ host: 'outside.example' })).toBe(403);
});

test('refuses a misspelt option and a token that no header can carry', () => {
  expect(() => generated.createHandler(memory(), { tokn: 'x' })).toThrow(/"tokn"/);
  expect(() => generated.createHandler(memory(), { token: 'пароль' })).toThrow(/ASCII/);
});

test("logs the server's own faults, and tells the caller nothing of them", async () => {
  const engine = memory();
  await engine.close();
  const logger = { error: vi.fn() };
  const handler = generated.createHandler(engine, { logger });
  const response = await handler(new Request('http://localhost/api/counts'));
  expect([response.status, (await response.json()).name]).toEqual([500, 'ServerError']);
  expect(logger.error).toHaveBeenCalledWith(expect.objectContaining({ err: expect.any(Error) }), 'A request failed');
  expect((await handler(new Request('http://localhost/healthz'))).status).toBe(503);
});
