import { afterEach, describe, expect, test, vi } from 'vitest';
import { remote } from 'wfc/remote';
import { memory } from 'wfc/testing';
import { routeOf } from '../../runtime/client/calls/call.js';
import { roles } from '../../runtime/client/calls/roles.js';
import { watchCall } from '../../runtime/client/calls/watch-call.js';
import { pathsOf, servedCalls, toRoutePath } from '../../runtime/http/call-routes.js';
import { Service } from '../../runtime/http/handler.js';
import { generated } from '../client/project.js';
import { served } from './served.js';
import { bearer, command, tokensAt } from './tokens.js';

afterEach(() => vi.unstubAllEnvs());

/** As the manual has it, and not as the row says. */
function leastRole(name, call) {
  if (routeOf(call).method === 'GET') return 'reader';
  return ['start', 'raise', 'ask', 'publish'].includes(name) ? 'caller' : 'operator';
}

const dapr = [
  ['GET', '/:id{.+}', 'reader'],
  ['POST', '/:workflow/start', 'caller'],
  ['POST', '/:id{.+}/raiseEvent/:event', 'caller'],
  ...['terminate', 'pause', 'resume', 'purge'].map((verb) => ['POST', `/:id{.+}/${verb}`, 'operator']),
];

const routes = [
  ...Object.entries({ ...servedCalls, watch: watchCall }).flatMap(([name, call]) =>
    pathsOf(call).map((path) => [routeOf(call).method, toRoutePath(path), leastRole(name, call)]),
  ),
  ...['/v1.0', '/v1.0-beta1', '/v1.0-alpha1'].flatMap((version) =>
    dapr.map(([method, rest, role]) => [method, `${version}/workflows/:component${rest}`, role]),
  ),
  ['POST', '/api/batch', 'reader'],
  ['GET', '/api/openapi.json', 'reader'],
  ['GET', '/metrics', 'reader'],
];
const open = ['GET /', 'GET /healthz', 'GET /v1.0/metadata'];

const allows = (role, least) => roles.indexOf(role) >= roles.indexOf(least);

test('the routes that are tried here are all that a server has', () => {
  const service = new Service(memory(), generated.api, {}, () => {});
  const registered = service.routes.routes.map(({ method, path }) => `${method} ${path}`);
  expect(registered.sort()).toEqual([...routes.map(([method, path]) => `${method} ${path}`), ...open].sort());
});

describe.each(['a token', 'authorize'])('known by %s', (means) => {
  /** Gives the status and the body of a request, and the calls that reached the engine. */
  async function handlerFor(role) {
    const { tokensFile, add } = tokensAt();
    const headers = means === 'a token' ? bearer(await add('ada', role)) : {};
    const options = means === 'a token' ? { tokensFile } : { authorize: async () => ({ name: 'ada', role }) };
    const reached = [];
    const engine = new Proxy(memory(), {
      get(target, key) {
        if (typeof target[key] !== 'function') return target[key];
        reached.push(key);
        return target[key].bind(target);
      },
    });
    const handler = generated.createHandler(engine, options);
    return async (method, path, body?) => {
      reached.length = 0;
      const response = await handler(new Request(`http://localhost${path}`, { method, headers, body }));
      return { status: response.status, text: await response.text(), reached: [...reached] };
    };
  }

  test.each(roles)('a %s has its routes, and no other', async (role) => {
    const send = await handlerFor(role);
    for (const [method, pattern, least] of routes) {
      const path = pattern.replace(':workflow', 'Approval').replace(/:\w+(\{.*?\})?/g, 'x');
      const { status, text, reached } = await send(method, path);
      if (allows(role, least)) expect([401, 403, 500], `${method} ${path}`).not.toContain(status);
      else expect([status, reached], `${method} ${path}`).toEqual([403, []]);
      if (status === 403) expect(text).toMatch(new RegExp(`ada.* is a ${role}, and this call needs an? ${least}`));
      expect(text).not.toContain('No route answers');
    }
  });

  test.each(roles)('a %s has the same calls in a batch', async (role) => {
    const send = await handlerFor(role);
    const rows = Object.entries(servedCalls);
    const lines = rows.map(([call]) => JSON.stringify({ call }));
    const { answers } = JSON.parse((await send('POST', '/api/batch', lines.join('\n'))).text);
    expect(rows.map(([name], index) => [name, answers[index].status !== 403])).toEqual(
      rows.map(([name, call]) => [name, allows(role, leastRole(name, call))]),
    );
  });
});

describe('to replace a finished instance', () => {
  async function finished() {
    const { tokensFile, add } = tokensAt();
    const headers = bearer(await add('shop', 'caller'));
    const { client, call } = await served({ tokensFile });
    const old = await client.Approval.start({ order: 'old' }, { id: 'x' });
    await old.terminate();
    const input = { order: 'new' };
    const line = (call, parameters, body) => JSON.stringify({ call, parameters, body });
    const own = { workflow: 'Approval', id: 'x' };
    const replace = { id: 'x', input, ifExists: 'replace' };
    const orStart = { orStart: { input } };
    const ways = {
      start: ['/api/workflows/Approval/instances', replace],
      'raise in a batch': ['/api/batch', line('raise', { ...own, event: 'Poked' }, orStart)],
      dapr: ['/v1.0/workflows/dapr/Approval/start?instanceID=x', input],
    };
    return async (way) => {
      const { status, body } = await call('POST', ...ways[way], headers);
      return [body.answers?.[0].status ?? status, (await old.describe()).input.order];
    };
  }

  test.each([
    ['start', 201],
    ['raise in a batch', 204],
    ['dapr', 202],
  ])('by %s is allowed to a caller', async (way, status) => {
    expect(await (await finished())(way)).toEqual([status, 'new']);
  });
});

test('remote and the commands tell a wrong token from a role that is too low', async () => {
  const { tokensFile, add } = tokensAt();
  const token = await add('shop', 'caller');
  const { url } = await served({ tokensFile });
  const run = await generated.createClient(remote(url, { token })).Approval.start({ order: 'a' }, { id: 'x' });
  const message = expect.stringContaining('"shop" is a caller, and this call needs an operator');
  expect(await Promise.allSettled([run.cancel(), run.raise('Poked')])).toMatchObject([
    { reason: { name: 'RemoteError', status: 403, message } },
    { status: 'fulfilled' },
  ]);
  const stranger = generated.createClient(remote(url, { token: 'wrong' }));
  await expect(stranger.Approval.get('x').cancel()).rejects.toMatchObject({ name: 'RemoteError', status: 401 });

  vi.stubEnv('WFC_TOKEN', token);
  await expect(command('cancel', 'x', '--url', url)).rejects.toMatchObject({ message });
  vi.stubEnv('WFC_TOKEN', 'wrong');
  await expect(command('cancel', 'x', '--url', url)).rejects.toThrow('refuses this token');
});
