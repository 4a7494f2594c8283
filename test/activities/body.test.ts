import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { compile } from '../../compiler/compile.js';
import { sourcesOf } from '../support/build.js';
import { httpStub } from '../support/http-stub.js';
import { declared, stubEnv } from './declared.js';

const { call, start } = await declared(`
errors:
  Refused: unknown
  Moved: { city: string }
activities:
  text: { output: string, http: { url: "\${ env.API }", errors: { 402: Refused, 410: Moved } } }
  asUtf8: { output: string, http: { url: "\${ env.API }", responseCharset: UTF8, errors: { 402: Refused } } }
  any: { output: unknown, http: { url: "\${ env.API }" } }
  city: { output: { city: string } , http: { url: "\${ env.API }" } }
  count: { output: integer, http: { url: "\${ env.API }" } }
  maybe: { output: string | null, http: { url: "\${ env.API }" } }
  asJson: { output: { city: string }, http: { url: "\${ env.API }", responseType: json } }
  asText: { output: string, http: { url: "\${ env.API }", responseType: text } }
`);

async function answered(name: string, type: string | undefined, body: string | Buffer, status = 200) {
  const { url } = await httpStub((response) => response.writeHead(status, type && { 'content-type': type }).end(body));
  stubEnv({ API: url });
  return await call(name);
}

const hex = (digits: string) => Buffer.from(digits, 'hex');

test.each([
  ['text', 'text/plain; charset=ISO-8859-1', hex('4bf66c6e'), 'Köln'],
  ['text', 'text/plain;Charset="windows-1252"', hex('93803594'), '“€5”'],
  ['text', 'text/csv; header=present; charset=Shift_JIS', hex('938c8b9e'), '東京'],
  ['text', 'text/plain; charset=utf-16', hex('fffe4b00f600'), 'Kö'],
  ['text', 'text/plain; charset=utf-16be', hex('004b00f6'), 'Kö'],
  ['text', 'text/plain', 'Köln', 'Köln'],
  ['city', 'application/json; charset=latin1', Buffer.from('{"city":"Köln"}', 'latin1'), { city: 'Köln' }],
  ['text', 'text/csv', '"a","b"\n1,2\n', '"a","b"\n1,2\n'],
  ['text', 'application/csv', '"a","b"', '"a","b"'],
  ['text', 'application/x-ndjson', '{}\n{}\n', '{}\n{}\n'],
  ['text', 'text/plain', '"abc"', '"abc"'],
  ['text', 'text/plain; name=a.json', '9007199254740993', '9007199254740993'],
  ['any', 'text/plain', '{"a":1}', '{"a":1}'],
  ['maybe', 'text/plain', 'null', 'null'],
  ['maybe', 'text/plain', '', null],
  ['text', 'text/plain', '', ''],
  ['text', 'application/json', '"abc"', 'abc'],
  ['text', 'application/problem+json', '"abc"', 'abc'],
  ['text', undefined, '123', '123'],
  ['any', undefined, '123', 123],
  ['city', 'application/octet-stream', '{"city":"a"}', { city: 'a' }],
  ['asUtf8', 'text/plain; charset=utf8mb4', 'Köln', 'Köln'],
  ['asUtf8', 'text/plain; charset=ISO-8859-1', 'Köln', 'Köln'],
  ['asJson', 'text/html', '{"city":"a"}', { city: 'a' }],
  ['asText', 'application/json', '{"city":"a"}', '{"city":"a"}'],
])('%s reads %s (%#)', async (name, type, body, output) => {
  expect(await answered(name, type, body)).toEqual({ type: 'ActivityCompleted', output });
});

test.each([
  ['text', 'text/plain', hex('4bf66c6e'), 'is not UTF-8 text'],
  ['text', 'text/plain; charset=klingon', 'a', 'has the charset klingon, which is not known'],
  ['text', 'text/plain; charset=utf-16', hex('feff004b'), 'is not utf-16 text'],
  ['text', 'text/plain; charset=binary', 'a', '"responseCharset: utf-8"'],
  ['city', 'text/plain', '{"city":"a"}', 'add "responseType: json"'],
  ['count', 'text/plain', '42', 'add "responseType: json"'],
  ['any', 'application/json', '<p>', 'is not valid JSON'],
])('%s refuses %s (%#)', async (name, type, body, words) => {
  const { error } = await answered(name, type, body);
  expect(error).toMatchObject({ name: 'InvalidData', message: expect.stringContaining(words) });
});

test("an error's data is read by the same rules", async () => {
  const { error } = await answered('text', 'text/plain; charset=latin1', Buffer.from('"Köln"', 'latin1'), 402);
  expect(error).toEqual({ name: 'Refused', data: '"Köln"', message: 'text got HTTP 402: "Köln"' });
  expect((await answered('asUtf8', 'text/plain; charset=binary', 'Köln', 402)).error.data).toBe('Köln');
  expect((await answered('text', 'text/plain', '{"city":"a"}', 410)).error.message).toContain('"responseType: json"');
  const rounded = await answered('text', 'application/json', '{"id":9007199254740993}', 402);
  expect(rounded.error).toMatchObject({ name: 'InvalidData', message: expect.stringMatching(/too large.*993/) });
});

test('the build refuses a responseCharset that is not known', async () => {
  const text = 'activities: { a: { http: { url: "https://example.com", responseCharset: utf8mb4 } } }';
  const { diagnostics } = await compile(sourcesOf({ 'a.yaml': text }));
  expect(diagnostics).toMatchObject([{ code: 'wrong-value', message: expect.stringContaining('responseCharset') }]);
});

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['br', brotliCompressSync],
])('a body in %s is read whole, or else is a network fault (%#)', async (coding, compress) => {
  const csv = Array.from({ length: 3000 }, (_, index) => `${index},${(index * 7919) % 100_000}`).join('\n');
  const whole = compress(csv);
  const half = whole.subarray(0, whole.length / 2);
  const head = `HTTP/1.1 200 OK\r\nContent-Type: text/csv\r\nContent-Encoding: ${coding}\r\nConnection: close\r\n`;
  // A long attempt goes through another fetch.
  for (const attemptTimeout of [undefined, 600_000]) {
    const outcomeOf = async (bytes: Buffer, more = '') => {
      const message = Buffer.concat([Buffer.from(`${head}${more}\r\n`), bytes]);
      stubEnv({ API: (await httpStub((response) => response.socket.end(message))).url });
      return await start('text', null, attemptTimeout).outcome;
    };
    expect((await outcomeOf(whole)).output).toBe(csv);
    expect((await outcomeOf(Buffer.of(), 'Content-Length: 0\r\n')).output).toBe('');
    for (const [bytes, more] of [[half], [half, `Content-Length: ${half.length}\r\n`], [Buffer.of()]]) {
      const { error, permanent, inDoubt } = await outcomeOf(bytes, more);
      expect([error?.message, permanent, inDoubt]).toEqual(['text got no answer (Z_BUF_ERROR)', undefined, true]);
    }
  }
});
