import { expect, test } from 'vitest';
import { checkFiles } from './support.js';

const messagesOf = (text) => checkFiles({ 'a.yaml': text }).diagnostics.map(({ message }) => message);
const refusal = (limit) => [expect.stringContaining(limit)];
const mebibytes = 5 * 1024 * 1024;

test('a file may hold 5 MiB, counted in bytes', () => {
  expect(messagesOf(`x-a: ${'a'.repeat(mebibytes - 5)}`)).toEqual([]);
  expect(messagesOf(`x-a: ${'a'.repeat(mebibytes - 4)}`)).toEqual(refusal('5 MiB'));
  expect(messagesOf(`x-a: ${'é'.repeat(mebibytes / 2)}`)).toEqual(refusal('5 MiB'));
});

test.each([
  ['brackets', (n) => `x-a: ${'['.repeat(n - 1)}${']'.repeat(n - 1)}`],
  ['dashes', (n) => `x-a:\n  ${'- '.repeat(n - 1)}a`],
  ['indentation', (n) => Array.from({ length: n }, (_, level) => `${' '.repeat(level)}x-a:`).join('\n')],
  ['aliases', (n) => `x-a: &a ${'['.repeat(50)}${']'.repeat(50)}\nx-b: ${'['.repeat(n - 51)}*a${']'.repeat(n - 51)}`],
])('a file may nest 100 deep by %s', (_, nested) => {
  expect(messagesOf(nested(100))).toEqual([]);
  expect(messagesOf(nested(101))).toEqual(refusal('100 deep'));
  expect(messagesOf(nested(3000))).toEqual(refusal('100 deep'));
});

test('aliases may repeat 10,000 nodes', () => {
  const repeated = (times) => `x-a: &a [${'1, '.repeat(99)}]\nx-b: [${'*a, '.repeat(times)}]`;
  expect(messagesOf(repeated(100))).toEqual([]);
  expect(messagesOf(repeated(101))).toEqual(refusal('10,000'));
});

test('aliases that double at each level are refused before they are expanded', () => {
  const levels = Array.from({ length: 60 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
  expect(messagesOf(['x-0: &a0 [1]', ...levels].join('\n'))).toEqual(refusal('10,000'));
});

test.each([
  ['brackets', `${'('.repeat(50_000)}1${')'.repeat(50_000)}`],
  ['operators', `1${' + 1'.repeat(50_000)}`],
])('an expression that nests too deep by %s is refused', (_, code) => {
  expect(messagesOf(`workflow: W\nsteps:\n  - log: \${ ${code} }`)).toEqual(refusal('too deep'));
});

test('a long chain of types is no recursion', () => {
  const chain = Array.from({ length: 20_000 }, (_, n) => `  T${n}: T${n + 1}`);
  expect(messagesOf(['types:', ...chain, '  T20000: T0'].join('\n'))).toEqual(refusal('as itself'));
});
