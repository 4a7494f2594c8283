import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { until } from '../client/project.js';
import { served } from './served.js';

const dapr = ['/v1.0', '/v1.0-beta1', '/v1.0-alpha1'].flatMap((version) =>
  [
    'GET x',
    'POST Echo/start',
    'POST x/raiseEvent/Poked',
    'POST x/terminate',
    'POST x/pause',
    'POST x/resume',
    'POST x/purge',
  ]
    .map((route) => route.split(' '))
    .map(([method, rest]) => [method, `${version}/workflows/dapr/${rest}`]),
);

test('with a token, no route gives or changes data without it', async () => {
  const { call, client } = await served({ token: 'open sesame\n' });
  const run = await client.Approval.start({ order: 'a' }, { id: 'x' });
  await until(run, { waitingFor: [{ kind: 'event' }] });
  const before = await run.describe();

  const document = await call('GET', '/api/openapi.json', undefined, { authorization: 'bearer open sesame' });
  const documented = Object.entries(document.body.paths)
    .filter(([path]) => !path.startsWith('/api/workflows/') || /Approval|\{workflow\}/.test(path))
    .flatMap(([path, item]) =>
      ['get', 'post'].filter((method) => item[method]).map((method) => [method, path.replace(/\{\w+\}/g, 'x')]),
    );
  expect(documented.length).toBeGreaterThan(25);
  const others = [
    '/api/openapi.json',
    '/metrics',
    '/unknown',
    '//api/counts',
    '/healthz/../api/counts',
    '/%61pi/counts',
  ];

  for (const [method, path] of [...documented, ...dapr, ...others.map((other) => ['GET', other])]) {
    for (const headers of [{}, { authorization: 'Bearer open sesam' }, { 'dapr-api-token': '' }]) {
      const answer = await call(method, path, undefined, headers);
      expect([answer.status, answer.headers['www-authenticate']], path).toEqual([401, 'Bearer']);
    }
  }
  expect(await run.describe()).toEqual(before);

  const fromAfar = { 'dapr-api-token': 'open sesame', host: 'workflows.example' };
  expect((await call('GET', '/api/instances/x', undefined, fromAfar)).status).toBe(200);
  expect((await call('GET', '/healthz')).body).toEqual({ status: 'ok' });
  expect((await call('GET', '/v1.0/metadata')).body).toEqual({ id: 'wfc' });
});

test('with no token, a foreign Host or Origin is refused', async () => {
  const { call, url, engine } = await served();
  const { port } = new URL(url);
  const foreign = [
    { host: 'other.example' },
    { host: `localhost.other.example:${port}` },
    { host: `127.0.0.1.other.example:${port}` },
    { origin: 'https://other.example' },
    { origin: `http://other.example:${port}` },
    { origin: 'http://localhost:1' },
    { origin: 'null' },
  ];
  for (const headers of foreign) {
    for (const path of ['/api/workflows/Echo/instances', '/v1.0/workflows/dapr/Echo/start']) {
      expect((await call('POST', path, {}, headers)).status, JSON.stringify(headers)).toBe(403);
    }
    expect((await call('GET', '/', undefined, headers)).status).toBe(403);
  }
  expect(await engine.count()).toEqual([]);

  for (const headers of [{ origin: url }, { host: `LOCALHOST:${port}` }, { host: `[::1]:${port}` }]) {
    expect((await call('GET', '/api/counts', undefined, headers)).status).toBe(200);
  }
});

test('with no token, a request that shows a proxy is refused', async () => {
  const [open, guarded] = [await served(), await served({ token: 'secret' })];
  const path = '/api/workflows/Echo/instances';
  for (const name of ['Forwarded', 'X-Forwarded-For', 'X-Forwarded-Host', 'X-Forwarded-Proto', 'Via', 'X-Real-IP']) {
    const headers = { [name]: '127.0.0.1', authorization: 'Bearer secret' };
    expect(await open.call('POST', path, {}, headers)).toMatchObject({
      status: 403,
      body: { message: expect.stringMatching(/through a proxy.*Set WFC_TOKEN/) },
    });
    expect((await open.call('GET', '/healthz', undefined, headers)).status).toBe(200);
    expect((await guarded.call('POST', path, {}, headers)).status).toBe(201);
  }

  const { host, hostname, port } = new URL(open.url);
  const asNginx = connect(Number(port), hostname);
  asNginx.write(`POST ${path} HTTP/1.0\r\nHost: ${host}\r\nConnection: close\r\n\r\n`);
  expect(await text(asNginx)).toMatch(/^HTTP\/1.1 403.*through a proxy/s);
  expect(await open.engine.count()).toEqual([]);
});
