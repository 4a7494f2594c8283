import { randomUUID } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { type Answer, httpStub, reply } from '../support/http-stub.js';
import { declared, stubEnv } from './declared.js';

const { call, start } = await declared(`
errors:
  Denied:
activities:
  pay:
    output: unknown
    http:
      method: POST
      url: \${ env.API }/pay
      oauth2: &grant
        tokenUrl: \${ env.LOGIN }/token
        clientId: 007
        clientSecret: \${ secret.S }
        scope: [read, write]
      errors: { 401: Denied }
  look: { http: { url: "\${ env.API }/look", oauth2: *grant } }
  tenant:
    input: string
    http:
      url: \${ env.API }/look
      oauth2:
        tokenUrl: \${ env.LOGIN }/\${ input }/token
        clientId: a
        clientSecret: \${ env.S }
        params: { audience: "https://a.example" }
        clientAuth: body
`);

function granting(more = {}): Answer {
  let count = 0;
  return (response, request) => reply(200, { access_token: `token-${++count}`, ...more })(response, request);
}

async function servers(logins: Answer[], ...answers: Answer[]) {
  const [login, api] = [await httpStub(...logins), await httpStub(...(answers.length > 0 ? answers : [reply(200, 1)]))];
  // The cache outlives a test, and a port may be used again.
  const secret = `s:${randomUUID()}`;
  stubEnv({ LOGIN: login.url, API: api.url, S: secret });
  const sent = () => api.requests.map(({ headers }) => headers.authorization);
  return { grants: login.requests, requests: api.requests, sent, secret };
}

test('one token serves calls at the same time, later calls and other activities', async () => {
  const { grants, sent, secret } = await servers([granting({ expires_in: 3600 })]);
  await Promise.all([call('pay'), call('pay'), call('look')]);
  expect(await call('pay')).toEqual({ type: 'ActivityCompleted', output: 1 });
  expect(sent()).toEqual(Array(4).fill('Bearer token-1'));
  expect(grants).toMatchObject([
    {
      method: 'POST',
      body: 'grant_type=client_credentials&scope=read%20write',
      headers: { authorization: `Basic ${btoa(`007:${encodeURIComponent(secret)}`)}` },
    },
  ]);
});

test('other credentials get another token, and may go in the body', async () => {
  const { grants, sent, secret } = await servers([granting()]);
  for (const tenant of ['a/b', 'c', 'a/b']) await call('tenant', tenant);
  stubEnv({ S: `${secret}-rotated` });
  await call('tenant', 'c');
  expect(sent()).toEqual([1, 2, 1, 3].map((count) => `Bearer token-${count}`));
  expect([grants[0].url, grants[0].headers.authorization]).toEqual(['/a%2Fb/token', undefined]);
  expect(Object.fromEntries(new URLSearchParams(grants[0].body))).toEqual({
    grant_type: 'client_credentials',
    audience: 'https://a.example',
    client_id: 'a',
    client_secret: secret,
  });
});

test.each([3600, '3600'])('a token that lasts %j seconds is replaced just before it expires', async (life) => {
  const { sent } = await servers([granting({ expires_in: life })]);
  vi.useFakeTimers({ toFake: ['performance'] });
  for (const seconds of [0, 3560, 20]) {
    vi.advanceTimersByTime(seconds * 1000);
    await call('pay');
  }
  expect(sent()).toEqual(['Bearer token-1', 'Bearer token-1', 'Bearer token-2']);
});

test('calls that get a 401 share one new token', async () => {
  const onlyNew: Answer = (response, request) =>
    reply(request.headers.authorization === 'Bearer token-1' ? 401 : 200, 1)(response, request);
  const { grants } = await servers([granting()], onlyNew);
  const outcomes = await Promise.all([call('pay'), call('pay'), call('pay')]);
  expect(outcomes.map(({ output }) => output)).toEqual([1, 1, 1]);
  expect(grants).toHaveLength(2);
});

test('a second 401 is the answer, with both tokens masked', async () => {
  const { requests } = await servers([granting()], reply(401, 'neither token-1 nor token-2'));
  expect(await call('pay')).toMatchObject({
    permanent: true,
    error: { name: 'Denied', message: 'pay got HTTP 401: neither [oauth2.token] nor [oauth2.token]' },
  });
  expect(requests).toHaveLength(2);
  expect(requests[1].headers['idempotency-key']).toBe(requests[0].headers['idempotency-key']);
});

test('a 401 after a redirect does not repeat the POST', async () => {
  const { requests } = await servers([granting()], reply(303, '', { location: '/done' }), reply(401), reply(200, 1));
  expect((await call('pay')).output).toBe(1);
  expect(requests.map(({ method }) => method)).toEqual(['POST', 'GET', 'GET']);
});

test('an output may not hold the token', async () => {
  await servers([granting()], reply(200, { saw: 'token-1' }));
  expect((await call('pay')).error.message).toBe('The result of pay would store a secret: saw holds oauth2.token');
});

test('a failure to get a token is not cached, mapped or quoted with a secret', async () => {
  const echo: Answer = (response, request) =>
    reply(401, `invalid_client ${request.headers.authorization}`)(response, request);
  const logins = [reply(503, '', { 'retry-after': '2' }), echo, reply(200, 'access_token=token-9'), granting()];
  const { sent } = await servers(logins);
  const failure = (words: string) => ({ name: 'ActivityFailed', message: `The request for an OAuth2 token ${words}` });
  const busy = await call('pay');
  expect([busy.permanent, busy]).toMatchObject([undefined, { retryAfter: 2000, error: failure('got HTTP 503') }]);
  expect(await call('pay')).toMatchObject({
    permanent: true,
    error: failure('got HTTP 401: invalid_client Basic [oauth2.clientSecret] (some servers need "clientAuth: body")'),
  });
  expect((await call('pay')).error).toMatchObject(failure('got an answer that is not JSON with an access_token'));
  await call('pay');
  expect(sent()).toEqual(['Bearer token-1']);
});

test('a call that gives up does not fail the others that wait for its token', async () => {
  let answer: () => unknown;
  const { grants } = await servers([(...exchange) => (answer = () => granting()(...exchange))]);
  const [first, second] = [start('pay'), start('pay')];
  await vi.waitUntil(() => answer, 10_000);
  first.abandon();
  expect((await first.outcome).type).toBe('ActivityFailed');
  answer();
  expect(await second.outcome).toMatchObject({ output: 1 });
  expect(grants).toHaveLength(1);
});

test('a request for a token that hangs is closed with its last call, and the next call asks anew', async () => {
  const closed = vi.fn();
  const { grants } = await servers([(response) => response.on('close', closed), granting()]);
  const hung = start('pay');
  await vi.waitUntil(() => grants.length === 1, 10_000);
  hung.abandon();
  await vi.waitUntil(() => closed.mock.calls.length > 0, 10_000);
  expect((await call('pay')).output).toBe(1);
});

test('an error that comes with a 200 is named', async () => {
  await servers([reply(200, { error: 'invalid_scope' })]);
  expect((await call('pay')).error.message).toBe('The request for an OAuth2 token got the error invalid_scope');
});
