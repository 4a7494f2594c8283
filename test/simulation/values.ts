import { Random } from './random.js';

/** Values as a caller gives them, and as JSON has them. */
const awkwardValues: readonly (readonly [given: unknown, stored: unknown])[] = [
  ['plain', 'plain'],
  ['a\u0000b\ud800 \u2028"', 'a\u0000b\ud800 \u2028"'],
  [new Date(0), '1970-01-01T00:00:00.000Z'],
  [{ gone: undefined, list: [undefined, -0] }, { list: [null, 0] }],
];

export function drawValue(random: Random, longText: string | undefined): readonly [given: unknown, stored: unknown] {
  return longText !== undefined && random.chance(0.4) ? [longText, longText] : random.pick(awkwardValues);
}

const letters = new Random('letters');
const noise = Array.from({ length: 12_000 }, () => letters.between(0, 35).toString(36)).join('');

export function textOf(length: number): string {
  return noise.slice(0, length);
}

const cycle = { self: {} };
cycle.self = cycle;

export const notJson: readonly unknown[] = [1n, Number.NaN, new Map(), cycle];
