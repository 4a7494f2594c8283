import { expect, test } from 'vitest';
import { build } from '../support/build.js';

test('hundreds of types that each refer to the next get a validator', async () => {
  const types = Array.from({ length: 300 }, (_, n) => {
    const [next, far] = [(n + 1) % 300, (7 * n) % 300];
    return `export interface T${n} { kind: ${n}; next: (T${next} | string)[]; far?: T${far} }`;
  });
  const { contracts } = await build({
    'a.yaml': 'workflow: A\ninput: { $typescript: a.ts#T0 }\nsteps: [log: a]',
    'a.ts': types.join('\n'),
  });
  const nested = (last) =>
    Array.from({ length: 30 }).reduce((inner, _, n) => ({ kind: 29 - n, next: [inner] }), { kind: last, next: [] });
  expect([30, 31].map((last) => contracts[0][0].input.validate(nested(last)))).toEqual([true, false]);
});
