import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Secrets } from '../../runtime/activities/secrets.js';
import { isCredentialName } from '../../runtime/data/credential-name.js';
import { build } from '../support/build.js';
import { httpStub, reply } from '../support/http-stub.js';
import { declared, stubEnv } from './declared.js';

const { call, activity } = await declared(`
errors:
  Refused: { reason: string }
  Bare:
activities:
  any:
    output: unknown
    http: { url: "\${ env.API }/x", query: { bucket: "\${ env.BUCKET }" }, headers: { X-A: "\${ secret.S }" } }
  typed:
    output: { id: string, counts?: 'Record<string, integer>' }
    http:
      url: \${ env.API }/x?a=\${ secret.S }
      errors: { 402: Refused, 403: Bare, 503: Refused }
  hook: { output: unknown, http: { url: "\${ env.SLACK_WEBHOOK }" } }
  whole: { output: unknown, http: { url: "\${ env.API }" } }
  parse: { http: { url: "\${ JSON.parse(secret.S) as string }" } }
  asUrl: { http: { url: "\${ secret.S }" } }
  places:
    input: string
    http:
      method: POST
      url: \${ env.NO_1 }/\${ env.NO_2 }/\${ env.MY_TOKEN }?access_token=\${ env.YES_1 }&bucket=\${ env.NO_3 }
      query: { key: "\${ env.YES_2 }", monkey: "\${ env.NO_4 }", apiKey: "\${ env.YES_3 }" }
      headers:
        Authorization: "Bearer \${ env.NO_5 === 'live' ? env.YES_4 : env.YES_5 }"
        Proxy-Authorization: \${ env.YES_6 }
        Cookie: a=\${ env.YES_7 }
        Ocp-Apim-Subscription-Key: \${ env.YES_8 }
        X-Auth: \${ env.YES_9 }
        X-Other: Bearer \${ env.YES_10 }
        Idempotency-Key: \${ env.NO_6 }
      body:
        key: \${ env.NO_7 }/\${ input }
        tags: [{ key: "\${ env.NO_8 }" }]
        auth: { user: "\${ env.NO_9 }", value: "\${ env.YES_11 }" }
        remote: https://\${ env.NO_10 }:\${ env.YES_12 }@\${ env.NO_11 }/a
        more: "\${ { client_secret: env.YES_13, name: env.NO_12 } }"
        xml: <Password>\${ env.YES_14 }</Password><City>\${ env.NO_13 }</City>
  files:
    input: string
    http:
      method: POST
      url: \${ env.NO_1 }/o?key=\${ env.NO_2 }/\${ input }.pdf&hapikey=\${ env.YES_1 }&apiKey=\${ env.YES_2 }-us1
      query: { fileKey: "\${ env.NO_3 }/\${ input }.pdf", s3Key: "\${ env.NO_4 + '/a.pdf' }" }
      headers:
        Cookie: locale=\${ env.NO_5 }; sid=\${ env.YES_3 }; session_id=\${ env.YES_4 }
        X-Api-Key: \${ env.YES_5 }.\${ input }
        X-Shop-Key: Token \${ env.YES_6 }
      body:
        s3Key: \${ env.NO_6 }:\${ input }
        Key: \${ env.NO_7 }/latest.pdf
        copy: { sourceKey: "backups/\${ env.NO_8 }", signingKey: "\${ env.YES_7 }" }
  issue: { output: unknown, http: { url: "\${ env.API }/\${ env.JIRA_KEY }?token=\${ env.T }" } }
  granted:
    http:
      url: https://example.com
      oauth2: { tokenUrl: "\${ env.TOKEN_URL }", clientId: "\${ env.A }", clientSecret: "\${ env.B }" }
`);

const secret = `s3cr"et/+ 'k&y`;

async function against(answer, variables = {}) {
  const stub = await httpStub(answer);
  stubEnv({ API: stub.url, BUCKET: 'invoices', S: secret, ...variables });
  return stub;
}

describe('a value of env is a secret', () => {
  test.each(
    'KEY API_KEY KEY2 apiKey APIKEY GH_TOKEN_PROD SECRET_ID PGPASSWORD DB_PASS PIN BASIC_AUTH SECRET_KEY_BASE API_KEY_PROD TOKEN_2 STRIPE_KEY_LIVE JIRA_KEY hapikey STRIPEKEY DB_PW CLIENT_SECRET_MS'.split(
      ' ',
    ),
  )('if it is named %s', (name) => expect(isCredentialName(name)).toBe(true));

  test.each(
    'MONKEY KEYBOARD SHIPPING PING AUTHOR TOKEN_URL AUTH_SERVER KEY_ID JIRA_PROJECT_KEY PASS_MARK MAX_TOKENS TOKEN_SYMBOL TOKEN_LIMIT TOKEN_EXPIRY TOKEN_ADDRESS KEY_COLUMN KEY_ALIAS KMS_KEY_ARN SECRET_NAME MERCHANT_KEY_INDEX TURKEY TOKEN_TTL_MS'.split(
      ' ',
    ),
  )('but not if it is named %s', (name) => expect(isCredentialName(name)).toBe(false));

  test('if it stands where credentials go', () => {
    const { env, credentials } = activity('places').http;
    expect(env).toHaveLength(28);
    expect(credentials).toEqual(env.filter((name) => !name.startsWith('NO_')));
    expect(activity('granted').http.credentials).toEqual(['B']);
  });

  test("but not in a file's name, or in a harmless cookie", () => {
    const { env, credentials } = activity('files').http;
    expect(env).toHaveLength(15);
    expect(credentials).toEqual(env.filter((name) => name.startsWith('YES_')));
  });

  test.each([
    ['SHOP-12', /env.JIRA_KEY, .* is named like a credential\. .* leave that field out .* rename the variable$/],
    ['t0ken-1', /env.T, .* stands where credentials go\. .* leave that field out .* pass it as input$/],
  ])('and the message for %s says why, and what to do', async (id, message) => {
    await against(reply(200, { id }), { JIRA_KEY: 'SHOP', T: 't0ken-1' });
    expect((await call('issue')).error.message).toMatch(message);
  });

  test('if it is the URL of a webhook, whose path a server echoes alone', async () => {
    const { url } = await against((response, request) => reply(200, { at: request.url })(response, request));
    stubEnv({ SLACK_WEBHOOK: `${url}/hooks/s3cr3t-path` });
    expect((await call('hook')).error.message).toMatch(/at holds env.SLACK_WEBHOOK, /);
  });

  test('in the part of a URL that is named like one', async () => {
    const { url } = await against((response, request) => reply(200, { at: request.url })(response, request));
    stubEnv({ API: `${url}/reports/monthly?page=1` });
    expect((await call('whole')).output).toEqual({ at: '/reports/monthly?page=1' });
    stubEnv({ API: `${url}/reports/monthly?key=s3cr3t` });
    expect((await call('whole')).error.message).toMatch(/at holds env.API$/);
  });
});

describe('an output', () => {
  test('keeps the harmless values of env as the server sent them', async () => {
    const sent = () => ({ key: 'invoices/7.pdf', invoices: 1, next: `${url}/x?page=2` });
    const { url } = await against((response, request) => reply(200, sent())(response, request));
    expect(await call('any')).toEqual({ type: 'ActivityCompleted', output: sent() });
  });

  const base64 = (text) => Buffer.from(text).toString('base64');
  test.each([
    [secret, { a: [{ b: `<${secret}>` }] }, 'a[0].b'],
    [secret, secret, 'it'],
    [secret, { invoices: secret }, 'invoices'],
    [secret, { a: encodeURIComponent(secret) }, 'a'],
    [secret, { a: encodeURIComponent(encodeURI(secret)).toLowerCase() }, 'a'],
    [secret, { a: new URLSearchParams({ secret }).toString() }, 'a'],
    [secret, { a: JSON.stringify({ secret }).replace('/', '\\/').replace('&', '\\u0026') }, 'a'],
    [secret, { a: 's3cr&quot;et/+ &#39;k&amp;y' }, 'a'],
    [secret, { a: `Basic ${base64(`user:${secret}`)}` }, 'a'],
    [secret, { a: { [secret]: 1 } }, 'a["[secret.S]"]'],
    [`Basic ${base64('ada:hunter22')}`, { user: 'ada', password: 'hunter22' }, 'password'],
    [base64('sk_12345:'), { user: 'sk_12345' }, 'user'],
    ['postgres://ada:p%40ssword@db/shop', { user: 'ada', a: 'p@ssword' }, 'a'],
    ['Bearer abc.def.ghi', { a: 'abc.def.ghi' }, 'a'],
    ['{"project":"shop-prod","private_key":"abc\\ndef"}', { project: 'shop-prod', a: 'abc\ndef' }, 'a'],
    ['a=1; sid=0123456789abcdef', { a: '1', sid: '0123456789abcdef' }, 'sid'],
    [base64('1971800d4d82861d:api_token'), { a: 'bad key 1971800d4d82861d' }, 'a'],
    [base64('AC1971800d4d82861d:9f8e7d6c5b4a'), { account: 'AC1971800d4d82861d', a: '9f8e7d6c5b4a' }, 'a'],
    ['ApiKey sk_1971800d4d82', { scheme: 'ApiKey', a: 'sk_1971800d4d82' }, 'a'],
    ['Token token="sk_1971800d4d82"', { a: 'sk_1971800d4d82' }, 'a'],
    [
      'https://a.example/hooks/1234567890123456789/sk_live_1971800d4d82/slack',
      { id: '1234567890123456789', a: 'sk_live_1971800d4d82' },
      'a',
    ],
    [
      'se=2030-01-01T00:00:00Z&sig=Zm9vYmFy%2FYmF6cXV4',
      { se: '2030-01-01T00:00:00Z', sig: 'Zm9vYmFy/YmF6cXV4' },
      'sig',
    ],
    ['  padded-key\n', { a: 'padded-key' }, 'a'],
    ['4821', { pin: 4821 }, 'pin'],
    ['4821', { a: 'The pin is 4821.' }, 'a'],
    ['q7Zx1', { a: 'pin%3Dq7Zx1' }, 'a'],
    ['q7', { a: 'q7' }, 'a'],
    ['q7', { a: 'Bearer q7' }, 'a'],
    ['7', { count: 7, pin: 7 }, 'pin'],
    ['7', { page: '/x?page=7', self: '/x?key=7' }, 'self'],
  ])('fails where the secret %j is in %j', async (S, body, place) => {
    await against(reply(200, body), { S });
    const message = `The result of any would store a secret: ${place} holds secret.S`;
    expect(await call('any')).toEqual({
      type: 'ActivityFailed',
      error: { name: 'InvalidData', message, data: null },
      permanent: true,
    });
  });

  test.each([
    ['', { a: '' }],
    ['1', { count: 1, id: 'a1', text: 'page 1 of 1', list: ['x'] }],
    ['eu', { queue: 'neutral', zone: 'eu-west' }],
    ['test', { latest: 'contest', test_mode: true }],
    ['2030', { at: '2030-01-01', n: 120300, price: 1.203, id: 'aaaaaaaa-2030-4aaa-8aaa-aaaaaaaaaaaa' }],
    ['123456', { at: 1712345678 }],
  ])('passes where the short secret %j is in it by chance', async (S, output) => {
    await against(reply(200, output), { S });
    expect(await call('any')).toEqual({ type: 'ActivityCompleted', output });
  });

  test('passes where the secret is in a field that its type drops', async () => {
    await against(reply(200, { id: 'a', echo: secret }));
    expect((await call('typed')).output).toEqual({ id: 'a' });
  });
});

describe("an error's data", () => {
  test('fails the call for good where it would store a secret, whatever the status', async () => {
    await against(reply(503, { reason: secret }));
    expect(await call('typed')).toMatchObject({
      permanent: true,
      error: { name: 'InvalidData', data: null, message: expect.stringMatching(/reason holds secret.S.*HTTP 503/) },
    });
  });

  test.each([
    [402, { name: 'Refused', data: { reason: 'no' } }],
    [403, { name: 'Bare', data: null }],
    [400, { name: 'ActivityFailed', data: null, cause: { name: 'HttpError' } }],
  ])('after a %i is only what the error declares', async (status, error) => {
    await against(reply(status, { reason: 'no', echo: secret }));
    const message = `typed got HTTP ${status}: {"reason":"no","echo":"[secret.S]"}`;
    expect((await call('typed')).error).toEqual({ ...error, message });
  });

  test('that does not fit leaves the status, the text and the wait', async () => {
    await against(reply(503, 'Down until noon', { 'retry-after': '7' }));
    const { error, ...rest } = await call('typed');
    expect(rest).toEqual({ type: 'ActivityFailed', retryAfter: 7000 });
    expect(error).toMatchObject({ name: 'InvalidData' });
    expect(error.message).toMatch(/^The data of Refused does not fit .*\. typed got HTTP 503: Down until noon$/);
  });
});

describe('a message', () => {
  test.each(['Z', 'q7', 'q7Zx1', 'q7Zx1-and-longer'])('masks %s wherever it stands', async (S) => {
    await against(reply(401, `a${S}b invoices`), { S });
    expect((await call('any')).error.message).toBe('any got HTTP 401: a[secret.S]b [env.BUCKET]');
  });

  test('stays readable around a short harmless value', async () => {
    await against(reply(400, 'no queue in eu'), { BUCKET: 'eu' });
    expect((await call('any')).error.message).toBe('any got HTTP 400: no queue in [env.BUCKET]');
  });

  const json = { 'content-type': 'application/json' };
  test.each([
    ['typed', '48219', reply(200, { id: 48219 })],
    ['typed', '48219-key', reply(200, { id: 'a', counts: { '48219-key': 'x' } })],
    ['typed', '48219', reply(200, '<48219>', json)],
    ['typed', '48219482194821948219', reply(400, '{"saw":48219482194821948219}', json)],
    ['typed', '48219-key', reply(500, `${'x'.repeat(494)}48219-key`)],
    ['parse', '{48219', reply(200)],
    ['asUrl', '48219', reply(200)],
  ])('of %s holds no part of %s', async (name, S, answer) => {
    await against(answer, { S });
    const outcome = await call(name);
    expect(outcome.type).toBe('ActivityFailed');
    expect(JSON.stringify(outcome)).not.toContain('48219');
  });
});

test('any secret is found and masked, in each encoding', () => {
  const encodings = [
    String,
    encodeURIComponent,
    (text) => JSON.stringify(text),
    (text) => new URLSearchParams({ a: text }).toString(),
    ...['', 'a', 'ab'].map((before) => (text) => Buffer.from(`${before}${text}!`).toString('base64url')),
  ];
  const values = fc.string({ unit: 'grapheme', minLength: 6, maxLength: 30 }).map((text) => `k${text}y`);
  const property = fc.property(values, fc.constantFrom(...encodings), (value, encode) => {
    const secrets = new Secrets();
    secrets.add('secret.S', value);
    expect(secrets.findIn({ a: `(${encode(value)})` })).toBe('a holds secret.S');
    expect(secrets.mask(`(${encode(value)})`)).toMatch(/^.{1,6}\[secret\.S\].{1,6}$/);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a secret may be longer than a regular expression', () => {
  const value = Array.from({ length: 8000 }, (_, index) => index).join('x');
  const secrets = new Secrets();
  secrets.add('secret.S', value);
  expect(secrets.mask(`<${value}>`)).toMatch(/^<(\[secret\.S\])+>$/);
});

test('a variable of a workflow may be called env, secret or path', async () => {
  const { files } = await build(`
workflow: Names
output: integer
steps:
  - let: { env: { a: 1 }, secret: { a: 2 }, path: { a: 3 } }
  - return: \${ env.a + secret.a + path.a }
`);
  expect([...files.values()].join()).toMatch(/env\w*\.a \+ secret\w*\.a \+ path\.a/);
});
