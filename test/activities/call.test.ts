import { afterEach, describe, expect, test, vi } from 'vitest';
import { callHttp } from '../../runtime/activities/http.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { validatorsOf } from '../data/support.js';
import { httpStub, reply } from '../support/http-stub.js';

const typeOf = (fits) => ({
  problem: (value) => (fits(value) ? undefined : 'no'),
  faults: () => [],
  trim: (value) => value,
});
const anything = typeOf(() => true);

/** One attempt of an activity that makes this request, or the error that it throws. */
function attempt(request, { output = anything, limits = defaultLimits } = {}) {
  const http = {
    env: [],
    request: (_, env) => ({ method: 'POST', ...(typeof request === 'function' ? request(env) : request) }),
  };
  const call = { idempotencyKey: 'key-1', signal: new AbortController().signal };
  return callHttp({ name: 'act', output, http }, null, call, limits).catch((error) => error);
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

describe('the request', () => {
  test('keeps each value one value', async () => {
    const { url, requests } = await httpStub(reply(204));
    const value = 'a/b&c=d #+\r\né';
    const query = { q: value, list: [1, 2], absent: undefined, zero: 0 };
    await attempt({ url: `${url}/x?fixed=1`, query, headers: { 'X-Count': 3, 'X-None': undefined }, body: { value } });
    const [{ url: path, headers, body }] = requests;
    expect([...new URL(path, url).searchParams].join('|')).toBe(`fixed,1|q,${value}|list,1|list,2|zero,0`);
    expect(headers).toMatchObject({ 'x-count': '3', 'idempotency-key': 'key-1', 'content-type': 'application/json' });
    expect(headers).not.toHaveProperty('x-none');
    expect(JSON.parse(body)).toEqual({ value });
  });

  test('sends a form or text where the Content-Type says so', async () => {
    const { url, requests } = await httpStub(reply(204));
    await attempt({ url, headers: { 'Content-Type': 'application/x-www-form-urlencoded' }, body: { a: 'x&y', b: 1 } });
    await attempt({ url, headers: { 'Content-Type': 'text/csv' }, body: 'a,"b"' });
    await attempt({ url, body: 'a' });
    expect(requests.map(({ body }) => body)).toEqual(['a=x%26y&b=1', 'a,"b"', '"a"']);
  });

  test.each([
    ['application/x-ndjson', '{}\n'],
    ['text/plain; name=a.json', '{}\n'],
    ['application/json; charset=utf-8', '"{}\\n"'],
    ['application/vnd.api+json', '"{}\\n"'],
  ])('sends a string of the type %s as %j', async (type, sent) => {
    const { url, requests } = await httpStub(reply(204));
    await attempt({ url, headers: { 'Content-Type': type }, body: '{}\n' });
    expect(requests[0].body).toBe(sent);
  });

  test('follows a Location that is raw UTF-8', async () => {
    const location = Buffer.from('/café').toString('latin1');
    const { url, requests } = await httpStub((response) => response.writeHead(307, { location }).end(), reply(204));
    await attempt({ url });
    expect(requests[1].url).toBe('/caf%C3%A9');
  });

  test('is not sent where a value would not stay in its place', async () => {
    const { url, requests } = await httpStub(reply(204));
    for (const [request, message] of [
      [{ url, headers: { 'X-Name': 'a\r\nX-Admin: 1' } }, /X-Name holds a line break/],
      [{ url: `${url}/users/../orders` }, /"\.\."/],
      [{ url: `${url}/users/.` }, /"\.\."/],
      [{ url, headers: { 'Content-Type': 'multipart/form-data' }, body: {} }, /cannot be sent as multipart/],
      [{ url: '/users' }, /not an http/],
      [{ url, method: 'GET', body: {} }, /no body/],
      [{ url, headers: { 'Content-Type': 'text/plain; charset=latin1' }, body: 'Köln' }, /sent as UTF-8/],
      [{ url, headers: { Expect: '100-continue' } }, /refuses one of its headers/],
      [{ url, headers: { 'Transfer-Encoding': 'chunked' } }, /refuses one of its headers/],
      // fetch refuses it before it connects.
      [{ url: 'http://127.0.0.1:6000/' }, /forbids its port/],
    ]) {
      expect(await attempt(request)).toMatchObject({ permanent: true, message: expect.stringMatching(message) });
    }
    expect((await attempt((env) => ({ url: env('NOT_SET_HERE') }))).message).toMatch(/NOT_SET_HERE, which is not set/);
    expect(requests).toEqual([]);
  });
});

describe('the response', () => {
  test.each([
    [400, true],
    [404, true],
    [408, false],
    [429, false],
    [500, false],
    [503, false],
  ])('%i is permanent: %s', async (status, permanent) => {
    const { url } = await httpStub(reply(status, 'why'));
    expect(await attempt({ url })).toMatchObject({ permanent, message: `act got HTTP ${status}: why` });
  });

  test('407, which fetch hides, is permanent too', async () => {
    const { url } = await httpStub(reply(407));
    expect(await attempt({ url })).toMatchObject({ permanent: true, message: 'act got HTTP 407 from a proxy' });
  });

  test('may ask for a wait, in seconds or until a date', async () => {
    const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
    const { url } = await httpStub(...['7', inAnHour, 'later'].map((wait) => reply(503, '', { 'retry-after': wait })));
    expect((await attempt({ url })).retryAfter).toBe(7000);
    expect(Math.round((await attempt({ url })).retryAfter / 600_000)).toBe(6);
    expect((await attempt({ url })).retryAfter).toBeUndefined();
  });

  test('is refused where the output would keep a rounded integer', async () => {
    const { url } = await httpStub(
      reply(200, '{"id":9007199254740993,"count":2}', { 'content-type': 'application/json' }),
    );
    expect(await attempt({ url })).toMatchObject({ name: 'InvalidData', message: expect.stringMatching(/too large/) });
    const { Count, Any } = await validatorsOf({ Count: '{ count: integer }', Any: 'Count | unknown' });
    expect(await attempt({ url }, { output: Count })).toEqual({ count: 2 });
    expect(await attempt({ url }, { output: Any })).toMatchObject({ name: 'InvalidData' });
  });

  test.each([
    ['deep', `${'['.repeat(500)}${']'.repeat(500)}`, 'LimitExceeded'],
    ['large', JSON.stringify('x'.repeat(3e6)), 'LimitExceeded'],
    ['far from zero', '1e999', 'InvalidData'],
  ])('may be too %s in a field that is dropped', async (_, extra, name) => {
    const { url } = await httpStub(reply(200, `{"count":2,"extra":${extra}}`, { 'content-type': 'application/json' }));
    const { Count } = await validatorsOf({ Count: '{ count: integer }' });
    expect(await attempt({ url }, { output: Count })).toEqual({ count: 2 });
    expect(await attempt({ url })).toMatchObject({ name });
  });

  test('is not read past the limit', async () => {
    const endless = (response) => {
      const timer = setInterval(() => response.write('1'.repeat(50_000)));
      response.on('close', () => clearInterval(timer));
    };
    const { url } = await httpStub(endless);
    expect((await attempt({ url }, { limits: { ...defaultLimits, payloadBytes: 1000 } })).name).toBe('LimitExceeded');
  });

  test('may be retried if it breaks off, or has not ended in 30s', async () => {
    const { url, requests } = await httpStub(
      (response) => response.write('{', () => response.destroy()),
      (response) => response.write('{'),
    );
    expect(await attempt({ url })).toMatchObject({ permanent: false, message: expect.stringMatching(/no answer/) });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const slow = attempt({ url });
    await vi.waitUntil(() => requests.length === 2, 10_000);
    vi.advanceTimersByTime(30_000);
    expect(await slow).toMatchObject({ permanent: false, message: expect.stringMatching(/within 30s/) });
  });
});

describe('a redirect', () => {
  test('is followed within the origin', async () => {
    const { url, requests } = await httpStub(
      reply(307, '', { location: '/b' }),
      reply(303, '', { location: '/c' }),
      reply(200, 1),
    );
    expect(await attempt({ url, body: 5 })).toBe(1);
    expect(requests.map(({ method, url, body }) => `${method} ${url} ${body}`)).toEqual([
      'POST / 5',
      'POST /b 5',
      'GET /c ',
    ]);
  });

  test('of 303 drops the headers that describe the body, and keeps a HEAD', async () => {
    const { url, requests } = await httpStub((response, request) =>
      (request.url === '/' ? reply(303, '', { location: '/b' }) : reply(200, 1))(response, request),
    );
    const headers = { 'Content-Language': 'de', 'Content-Location': '/a', 'Content-Digest': 'x', 'X-Kept': '1' };
    await attempt({ url, headers, body: 5 });
    await attempt({ url, method: 'HEAD' });
    expect(Object.keys(requests[1].headers).filter((name) => /^(content|x)-/.test(name))).toEqual(['x-kept']);
    expect(requests.map(({ method }) => method)).toEqual(['POST', 'GET', 'HEAD', 'HEAD']);
  });

  test('fails the call if it leaves the origin, would drop a POST, or never ends', async () => {
    const other = await httpStub(reply(200, 1));
    for (const [status, location] of [
      [307, other.url],
      [302, '/b'],
      [308, '/'],
    ] as const) {
      const { url } = await httpStub(reply(status, '', { location }));
      expect(await attempt({ url })).toMatchObject({ permanent: true, message: expect.stringMatching(/not followed/) });
    }
    expect(other.requests).toEqual([]);
  });
});
