import { expect, test } from 'vitest';
import { compile } from '../../compiler/compile.js';
import { holdToOrigins } from '../../runtime/activities/http-origins.js';
import { sourcesOf } from '../support/build.js';
import { httpStub, reply } from '../support/http-stub.js';
import { declared, stubEnv } from './declared.js';

const { call } = await declared(`
activities:
  segment: { input: string, http: { url: "\${ env.API }/v1/\${ input }" } }
  job: { input: string, http: { url: "\${ env.API }/v1/\${ path(input) }:cancel" } }
  file: { input: string, http: { url: "\${ env.API }/v1/\${ path(input) }" } }
  page: { input: string, http: { url: "\${ input }", origins: ["\${ env.API }/v1"] } }
  sum: { input: string, http: { url: "\${ env.API + '/users/' + input + '/avatar/' + (input.length + 1) }" } }
  literal: { input: string, http: { url: "\${ \`\${env.API}/users/\${input}/avatar/\${input.length + 1}\` }" } }
  own: { input: string, http: { url: "\${ env.API + '/users/' + encodeURIComponent(input) }/avatar/3" } }
  choice:
    input: { next?: string, id: string }
    http:
      url: "\${ input.next ?? env.API + (input.id === 'me' ? '/me/' : '/users/' + input.id) }"
      origins: \${ env.API }
      query: { limit: 10 }
  optional: { input: string, http: { url: "\${ env.API }/v1/a\${ input }?from=/\${ input }" } }
  below: { input: { at: string, id: string }, http: { url: "\${ input.at }/\${ input.id }", origins: "\${ env.API }" } }
`);

async function service(status = 204) {
  const stub = await httpStub(reply(status));
  stubEnv({ API: stub.url });
  return { ...stub, paths: () => stub.requests.map(({ url }) => url) };
}

test('path() keeps the slashes of a value, and nothing else', async () => {
  const { paths } = await service();
  await call('job', 'projects/p/jobs/7');
  await call('job', 'a b/c?d#e/%2F\\');
  await call('segment', 'projects/p');
  expect(paths()).toEqual(['/v1/projects/p/jobs/7:cancel', '/v1/a%20b/c%3Fd%23e/%252F%5C:cancel', '/v1/projects%2Fp']);
});

test.each(['../admin', 'a/./b', 'a/..'])('path() does not climb with %s', async (value) => {
  const { paths } = await service();
  expect(await call('file', value)).toMatchObject({
    permanent: true,
    error: { message: expect.stringContaining('segment') },
  });
  expect(paths()).toEqual([]);
});

test.each(['sum', 'literal', 'own'])('a value that an expression joins into the url is encoded: %s', async (name) => {
  const { paths } = await service();
  await call(name, '7#');
  expect(paths()).toEqual(['/users/7%23/avatar/3']);
});

test('in a choice of URLs, only a whole one goes as it is, and its own parameters win', async () => {
  const { url, paths } = await service();
  for (const input of [{ id: '7/x?' }, { id: 'me' }, { id: '', next: `${url}/a/b?limit=5` }])
    await call('choice', input);
  expect(paths()).toEqual(['/users/7%2Fx%3F?limit=10', '/me/?limit=10', '/a/b?limit=5']);
});

test('an empty value fails the call where it is a whole segment', async () => {
  const { paths } = await service();
  for (const name of ['segment', 'file', 'sum', 'literal', 'own']) {
    const message = `${name} cannot be sent: its url has an empty value as a segment`;
    expect(await call(name, '')).toMatchObject({ permanent: true, error: { message } });
  }
  await call('optional', '');
  expect(paths()).toEqual(['/v1/a?from=/']);
});

async function refusalsOf(http: string) {
  const { diagnostics } = await compile(sourcesOf({ 'a.yaml': `activities:\n  a: { input: string, http: ${http} }` }));
  return diagnostics.map(({ message }) => message);
}

test.each([
  "[env.API, 'users', input].join('/')",
  "env.API.replace('{id}', input)",
  "env.API + (input && '?q=' + input)",
])('the build refuses %s, whose value it cannot encode', async (code) => {
  expect(await refusalsOf(`{ url: "\${ ${code} }" }`)).toEqual([expect.stringContaining('cannot be percent-encoded')]);
});

test.each([
  ['multipart/form-data', '{ a: 1 }', 'a map or a list cannot be sent as multipart/form-data'],
  ['"${ env.TYPE }"', '{ a: 2.10, b: 2.5 }', '2.10 would be sent as 2.1'],
  ['"${ env.TYPE }"', '2.10', '2.10 would be sent as 2.1'],
  ['application/x-www-form-urlencoded', '{ a: 1.10, b: { c: [2.10] } }', '2.10 would be sent as 2.1'],
])('the build refuses a body of %s that is %s', async (type, body, words) => {
  const http = `{ method: POST, url: "\${ env.API }", headers: { Content-Type: ${type} }, body: ${body} }`;
  expect(await refusalsOf(http)).toEqual([expect.stringContaining(words)]);
});

test('a 404 shows the form that was probably meant', async () => {
  await service(404);
  expect((await call('segment', 'a/b')).error.message).toContain('${ path(input.name) }');
  expect((await call('segment', 'https://a.example/b')).error.message).toContain('"origins"');
  expect((await call('segment', 'a')).error.message).toBe('segment got HTTP 404');
});

test('a whole URL is called as it is, at an origin that is listed', async () => {
  const { url, paths } = await service();
  await call('page', `${url}/items?after=a%2Fb+c&n=1`);
  await call('page', '/items?page=2');
  await call('below', { at: `${url}/jobs`, id: 'a/b' });
  expect(paths()).toEqual(['/items?after=a%2Fb+c&n=1', '/items?page=2', '/jobs/a%2Fb']);
});

test('a whole URL at another origin fails for good, and nothing is sent', async () => {
  const other = await httpStub(reply(204));
  const { url, paths } = await service();
  const host = other.url.slice('http://'.length);
  for (const given of [other.url, `${url}@${host}/`, `//${host}/`, url.replace('//', '//a:b@'), 'items']) {
    expect(await call('page', given)).toMatchObject({ permanent: true });
  }
  expect((await call('page', other.url)).error.message).toContain(`at ${other.url}, which is not one of its origins`);
  expect([paths(), other.requests]).toEqual([[], []]);
});

test('an origin is a scheme, a host and a port, and "*." stands for subdomains', () => {
  const origins = ['https://api.example.com', 'https://*.example.org'];
  for (const url of ['https://API.example.com:443/a', 'https://a.b.example.org/']) {
    expect(holdToOrigins(url, origins)).toBe(url);
  }
  for (const url of [
    'http://api.example.com',
    'https://api.example.com:8443',
    'https://api.example.com.example.net',
    'https://example.net\\@api.example.com',
    'https://example.org',
    'https://notexample.org',
    '/a',
  ]) {
    expect(() => holdToOrigins(url, origins), url).toThrow(/its url/);
  }
});

test('a frozen file still builds with what the build has come to refuse', async () => {
  const workflow = (version: number, http: string) =>
    `workflow: W\nversion: ${version}\nactivities:\n  get: { input: string, http: ${http} }\nsteps: [{ call: get, with: a }]`;
  const { diagnostics } = await compile(
    sourcesOf({
      'w.yaml': workflow(2, '{ url: "https://example.com" }'),
      'released/W.v1.yaml': workflow(
        1,
        `{ method: PUT, url: "\${ input || env.API.concat(input) }", headers: { Host: a, Content-Type: a/b }, body: {} }`,
      ),
    }),
  );
  expect(diagnostics).toEqual([]);
});
