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
      'released/W.v1.yaml': workflow(1, '{ url: "${ input || env.API }", headers: { Host: a } }'),
    }),
  );
  expect(diagnostics).toEqual([]);
});
