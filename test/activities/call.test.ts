import { afterEach, describe, expect, test, vi } from 'vitest';
import { callHttp } from '../../runtime/activities/http.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { httpStub, reply } from '../support/http-stub.js';

const typeOf = (fits) => ({
  problem: (value) => (fits(value) ? undefined : 'no'),
  faults: () => [],
  trim: (value) => value,
});
const anything = typeOf(() => true);
const text = typeOf((value) => typeof value === 'string');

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

  test('is not sent where a value would not stay in its place', async () => {
    const { url, requests } = await httpStub(reply(204));
    for (const [request, message] of [
      [{ url, headers: { 'X-Name': 'a\r\nX-Admin: 1' } }, /X-Name holds a line break/],
      [{ url: `${url}/users/../orders` }, /"\.\."/],
      [{ url: `${url}/users/.` }, /"\.\."/],
      [{ url: '/users' }, /not an http/],
      [{ url, method: 'GET', body: {} }, /no body/],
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

  test('may ask for a wait, in seconds or until a date', async () => {
    const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
    const { url } = await httpStub(...['7', inAnHour, 'later'].map((wait) => reply(503, '', { 'retry-after': wait })));
    expect((await attempt({ url })).retryAfter).toBe(7000);
    expect(Math.round((await attempt({ url })).retryAfter / 600_000)).toBe(6);
    expect((await attempt({ url })).retryAfter).toBeUndefined();
  });

  test('is text only where the output is a string', async () => {
    const { url } = await httpStub(reply(200, '123'), reply(200, '123'), reply(200, '<p>'));
    expect(await attempt({ url }, { output: text })).toBe('123');
    expect(await attempt({ url })).toBe(123);
    expect(await attempt({ url })).toMatchObject({
      name: 'InvalidData',
      message: 'The response to act is not valid JSON',
    });
  });

  test('is refused where the output would keep a rounded integer', async () => {
    const { url } = await httpStub(reply(200, '{"id":9007199254740993,"count":2}'));
    expect(await attempt({ url })).toMatchObject({ name: 'InvalidData', message: expect.stringMatching(/too large/) });
    const onlyCount = { ...anything, trim: ({ count }) => ({ count }) };
    expect(await attempt({ url }, { output: onlyCount })).toMatchObject({ count: 2 });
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

describe('a value of env', () => {
  const secret = `s3cr"et/+ 'key`;

  test.each([200, 401])('is hidden where a %i echoes it', async (status) => {
    vi.stubEnv('KEY', secret);
    const { url } = await httpStub((response, request) =>
      reply(status, { ...request, [secret]: 1 })(response, request),
    );
    const outcome = await attempt((env) => ({
      url: `${url}/x?raw=${env('KEY')}`,
      query: { key: env('KEY') },
      headers: { 'X-Key': env('KEY') },
      body: { key: env('KEY') },
    }));
    const kept = JSON.stringify([outcome, outcome.message, outcome.stack]);
    expect(kept).toContain('[env.KEY]');
    expect(kept).not.toContain('s3cr');
  });

  test('is in no message about a request or a body', async () => {
    vi.stubEnv('KEY', secret);
    const { url } = await httpStub(reply(200, `<${secret}>`), reply(500, `${'x'.repeat(495)}${secret}`));
    const withKey = (env) => ({ url, headers: { 'X-Key': env('KEY') } });
    for (const request of [withKey, withKey, (env) => ({ url: env('KEY') }), (env) => JSON.parse(env('KEY'))]) {
      const error = await attempt(request);
      expect([error.stack.includes('s3cr'), error.cause]).toEqual([false, undefined]);
    }
  });

  test('is hidden where it is a URL whose path or key is echoed', async () => {
    const { url } = await httpStub((response, request) => reply(404, `Cannot POST ${request.url}`)(response, request));
    vi.stubEnv('HOOK', `${url}/hooks/s3cr3t-path?key=s3cr3t-in-query`);
    const { message } = await attempt((env) => ({ url: env('HOOK') }));
    expect(message).toBe('act got HTTP 404: Cannot POST [env.HOOK]?key=[env.HOOK]');
  });

  test('does not corrupt data where it is short, or a base URL', async () => {
    const page = () => ({ next: `${url}/queue?page=2` });
    const { url } = await httpStub((response, request) => reply(200, page())(response, request));
    vi.stubEnv('BASE', url);
    vi.stubEnv('REGION', 'eu');
    expect(await attempt((env) => ({ url: `${env('BASE')}/${env('REGION')}` }))).toEqual(page());
    expect(await attempt((env) => ({ url: env('BASE') }))).toEqual({ next: '[env.BASE]/queue?page=2' });
  });
});
