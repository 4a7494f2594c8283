/** Values as a caller gives them, and as JSON has them. */
export const awkwardValues: readonly (readonly [given: unknown, stored: unknown])[] = [
  ['plain', 'plain'],
  ['a\u0000b\ud800 \u2028"', 'a\u0000b\ud800 \u2028"'],
  [new Date(0), '1970-01-01T00:00:00.000Z'],
  [{ gone: undefined, list: [undefined, -0] }, { list: [null, 0] }],
];

const cycle = { self: {} };
cycle.self = cycle;

export const notJson: readonly unknown[] = [1n, Number.NaN, new Map(), cycle];
