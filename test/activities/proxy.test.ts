import { once } from 'node:events';
import { createServer } from 'node:http';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { proxyFor } from '../../runtime/activities/http-proxy.js';
import { httpStub, reply } from '../support/http-stub.js';
import { declared, stubEnv } from './declared.js';

const { call } = await declared(`
activities:
  get: { output: string, http: { url: "\${ env.API }/a" } }
  post: { output: string, http: { method: POST, url: "\${ env.API }/a", body: { a: 1 } } }
  own: { http: { url: "\${ env.API }/a", headers: { Proxy-Authorization: x } } }
`);

beforeEach(() =>
  stubEnv({ http_proxy: '', HTTP_PROXY: '', https_proxy: '', HTTPS_PROXY: '', no_proxy: '', NO_PROXY: '' }),
);

async function servers(answer = reply(200, 'proxied')) {
  const [api, proxy] = [await httpStub(reply(200, 'direct')), await httpStub(answer)];
  stubEnv({ API: api.url, HTTP_PROXY: proxy.url });
  return { api, proxy };
}

test.each(['HTTP_PROXY', 'http_proxy'])('%s is sent the whole URL, with its own credentials', async (name) => {
  const { api, proxy } = await servers();
  stubEnv({ HTTP_PROXY: '', [name]: proxy.url.replace('//', '//ada:p%40ss@') });
  expect((await call('post')).output).toBe('proxied');
  const headers = { host: new URL(api.url).host, 'proxy-authorization': `Basic ${btoa('ada:p@ss')}` };
  expect(proxy.requests).toMatchObject([{ method: 'POST', url: `${api.url}/a`, body: '{"a":1}', headers }]);
});

test('a proxy may be written with no scheme', async () => {
  const { proxy } = await servers();
  stubEnv({ HTTP_PROXY: new URL(proxy.url).host });
  expect((await call('get')).output).toBe('proxied');
});

test.each([
  [{ NO_PROXY: 'a.example, 127.0.0.1' }, 'direct'],
  [{ no_proxy: '*' }, 'direct'],
  [{ NO_PROXY: 'localhost,*' }, 'direct'],
  [{ NO_PROXY: '127.0.0.1', HTTP_PROXY: 'socks5h://127.0.0.1' }, 'direct'],
  [{ NO_PROXY: '127.0.0.1:1,27.0.0.1' }, 'proxied'],
  [{ NO_PROXY: 'a.example' }, 'proxied'],
])('with %j a call is %s', async (variables, output) => {
  await servers();
  stubEnv(variables);
  expect((await call('get')).output).toBe(output);
});

test('HTTPS_PROXY is not for plain HTTP', async () => {
  const { proxy } = await servers();
  stubEnv({ HTTP_PROXY: '', HTTPS_PROXY: proxy.url });
  expect((await call('get')).output).toBe('direct');
});

test.each([
  ['HTTPS_PROXY', 403, true],
  ['https_proxy', 502, undefined],
])('%s is asked for a tunnel, and its %i is judged as any status is', async (name, status, permanent) => {
  const { api } = await servers();
  const tunnels: unknown[] = [];
  const proxy = createServer().listen(0, '127.0.0.1');
  proxy.on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.end(`HTTP/1.1 ${status} No\r\n\r\n`);
  });
  await once(proxy, 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  stubEnv({ API: api.url.replace('http', 'https'), [name]: `http://127.0.0.1:${Object(proxy.address()).port}` });
  const outcome = await call('get');
  expect([outcome.error.message, outcome.permanent]).toEqual([`get got HTTP ${status} from a proxy`, permanent]);
  expect(tunnels).toEqual([new URL(api.url).host]);
});

test('what a proxy refuses is said, without its password', async () => {
  await servers(reply(407));
  expect(await call('get')).toMatchObject({ permanent: true, error: { message: 'get got HTTP 407 from a proxy' } });
  expect((await call('own')).error.message).toMatch(/credentials go in HTTP_PROXY/);
  stubEnv({ HTTP_PROXY: 'http://ada:hunter2@' });
  expect((await call('get')).error.message).toBe('The environment variable HTTP_PROXY is not the URL of a proxy');
});

test.each([
  ['http://ada:100%x@127.0.0.1', 'has a "%" in its user or password that encodes nothing. Write it as %25'],
  ['socks5h://127.0.0.1', 'must start with http://, https:// or socks5://'],
])('what is wrong with %s is said', async (HTTP_PROXY, words) => {
  await servers();
  stubEnv({ HTTP_PROXY });
  expect((await call('get')).error.message).toBe(`The environment variable HTTP_PROXY ${words}`);
});

test.each(['Example.com', '.example.com', '*.example.com', 'example.com:443'])(
  'NO_PROXY=%s has subdomains',
  (entry) => {
    stubEnv({ HTTPS_PROXY: 'proxy.example', NO_PROXY: entry });
    const proxies = ['example.com', 'a.example.com', 'myexample.com'].map((host) =>
      proxyFor(new URL(`https://${host}`)),
    );
    expect(proxies).toEqual(['', '', 'http://proxy.example']);
  },
);
