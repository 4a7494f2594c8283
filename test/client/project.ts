import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { build } from '../support/build.js';
import { readTree } from '../support/cli.js';

export const definitions = readTree(fileURLToPath(new URL('definitions', import.meta.url)));

const built = await build(definitions);

/** The exports of the generated folder. */
export const generated = { ...built, ...(await built.load('http')), ...(await built.load('activities')) };

export const silent = { debug() {}, info() {}, warn() {}, error() {} };

export const awkwardIds = [
  ...['a/b', '/', 'a/../b', '.', '..', '-', '100%', '%2F', '%2e%2e', 'a b', ' ', 'a+b', 'a?b=c&d#e', 'a\\b'],
  ...['注文-é', 'a\u2028b', '__proto__', '😀'.repeat(256)],
];

export async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

/** Waits until the instance's description has these fields. */
export async function until(handle, fields) {
  await expect.poll(() => handle.describe(), { interval: 5, timeout: 30_000 }).toMatchObject(fields);
}
