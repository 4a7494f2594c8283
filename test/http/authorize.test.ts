import { expect, onTestFinished, test, vi } from 'vitest';
import { InvalidData } from 'wfc';
import { memory } from 'wfc/testing';
import { generated } from '../client/project.js';
import { bearer, tokensAt } from './tokens.js';

const ada = { name: 'Ada Lovelace', role: 'operator' };

function handlerWith(authorize, options = {}) {
  const engine = memory();
  onTestFinished(() => engine.close());
  const logger = { error: vi.fn() };
  const handler = generated.createHandler(engine, { authorize, logger, ...options });
  const send = (path, init?) => handler(new Request(`https://shop.example${path}`, init));
  const start = (headers = {}) =>
    send('/api/workflows/Echo/instances', { method: 'POST', headers, body: '{"id":"x"}' });
  return { engine, logger, send, start };
}

test("serves whom the service knows, and the console's page to all", async () => {
  const { send, start } = handlerWith((request) => (request.headers.get('cookie') === 'session=1' ? ada : null));
  expect((await start({ cookie: 'session=2' })).status).toBe(401);
  expect((await start({ cookie: 'session=1' })).status).toBe(201);
  expect((await send('/')).status).toBe(200);
});

test('is asked only where there is no valid token', async () => {
  const { tokensFile, add } = tokensAt();
  const reader = await add('metrics', 'reader');
  const authorize = vi.fn(() => ada);
  const { start } = handlerWith(authorize, { tokensFile });
  expect([(await start(bearer(reader))).status, authorize.mock.calls.length]).toEqual([403, 0]);
  expect((await start(bearer("the service's own"))).status).toBe(201);
});

test.each([
  ['gives nothing', 401, () => {}],
  ['gives false', 401, async () => false],
  ['gives true', 500, () => true],
  ['gives a role alone', 500, () => 'operator'],
  ['gives no name', 500, () => ({ role: 'operator' })],
  ['gives a name of two lines', 500, () => ({ ...ada, name: 'a\nb' })],
  ['gives no role', 500, () => ({ name: 'ada' })],
  ['gives an unknown role', 500, () => ({ ...ada, role: 'admin' })],
  ['gives a response', 500, () => new Response(null, { status: 401 })],
  ['rejects', 500, () => Promise.reject(new InvalidData('private'))],
  ['throws', 500, () => JSON.parse('private')],
])('where it %s, the answer is %i and nothing is done', async (_, status, authorize) => {
  const { engine, logger, start } = handlerWith(authorize, { hosts: ['shop.example'] });
  const response = await start();
  expect([response.status, await engine.count()]).toEqual([status, []]);
  expect(await response.text()).not.toContain('private');
  expect(logger.error.mock.calls.map(([{ err }]) => err.message)).toEqual(
    status === 500 ? [expect.stringMatching(/^authorize/)] : [],
  );
});

test.each([
  [201, { origin: 'https://shop.example' }, []],
  [201, { origin: 'https://front.example', 'sec-fetch-site': 'same-origin' }, []],
  [403, { origin: 'https://other.example' }, []],
  [403, { origin: 'null' }, []],
  [403, { origin: 'https://blog.shop.example', 'sec-fetch-site': 'same-site' }, []],
  [201, { origin: 'https://admin.example', 'sec-fetch-site': 'cross-site' }, ['shop.example', 'admin.example']],
  [403, { origin: 'https://other.example' }, ['shop.example', 'admin.example']],
])("answers %i to a change from a browser's page with %j, and the hosts %j", async (status, headers, hosts) => {
  expect((await handlerWith(() => ada, { hosts }).start(headers)).status).toBe(status);
});

test('a stream ends after a minute, so that its reader is checked again', async () => {
  const { engine, send, start } = handlerWith(() => ada);
  await start();
  const reader = (await send('/api/instances/x/watch')).body.getReader();
  expect((await reader.read()).done).toBe(false);
  const later = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 61_000);
  onTestFinished(() => later.mockRestore());
  await generated.createClient(engine).Echo.get('x').terminate();
  expect((await reader.read()).done).toBe(true);
});

test('must be a function', () => {
  expect(() => generated.createHandler(memory(), { authorize: true })).toThrow('authorize must be a function');
});

test('history keeps the name that it gives', async () => {
  const { send, start } = handlerWith(() => ada);
  await start();
  await send('/api/instances/x/terminate', { method: 'POST', body: '{ "by": "a script" }' });
  const { events } = await (await send('/api/instances/x/history')).json();
  expect(events).toContainEqual(expect.objectContaining({ by: 'a script via Ada Lovelace' }));
});
