import { afterEach, describe, expect, it, vi } from 'vitest';
import { ownCopy, sizeOf } from '../../runtime/data/json.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { build } from '../support/build.js';
import { start, workflowIn } from './support.js';

const definitions = `
activities:
  mail: { input: { to: integer, html: string, rows: "{ n: integer }[]" } }
  keep: { input: unknown }
---
workflow: Mailing
input: { html: string, rows: "{ n: integer, secret: string }[]" }
steps:
  - forEach: to
    in: \${ range(200) }
    concurrency: all
    do: [{ call: mail, with: { to: "\${ to }", html: "\${ input.html }", rows: "\${ input.rows }" } }]
---
workflow: Growing
state:
  list: { type: "integer[]", initial: "\${ range(2000) }" }
steps:
  - forEach: n
    in: \${ range(3) }
    do:
      - set: { state.list: "\${ [...state.list, n] }" }
      - { call: keep, with: { list: "\${ state.list }" } }
---
workflow: Aliased
state:
  list: { type: "integer[]", initial: "\${ range(2000) }" }
steps:
  - let: { all: { state: "\${ state }" } }
  - forEach: n
    in: \${ range(3) }
    do:
      - set: { state.list: "\${ [...state.list, n] }" }
      - { call: keep, with: "\${ all }" }
`;

const built = await build(definitions);
afterEach(() => vi.restoreAllMocks());

const inputsIn = (history) => history.filter(({ type }) => type === 'ActivityScheduled').map(({ input }) => input);

describe('a large value that many steps are given', () => {
  const given = { html: 'é'.repeat(500_000), rows: Array.from({ length: 1000 }, (_, n) => ({ n, secret: 's' })) };

  it('is copied and measured once', () => {
    const encode = vi.spyOn(TextEncoder.prototype, 'encode');
    const inputs = inputsIn(start(workflowIn(built, 'Mailing'), given).history);
    expect(inputs).toHaveLength(200);
    expect(new Set(inputs.map(({ rows }) => rows)).size).toBe(1);
    expect(inputs[199].rows[999]).toEqual({ n: 999 });
    expect(encode.mock.calls.filter(([text]) => text.length > 1000)).toHaveLength(1);
  });

  it('still counts to the byte in each payload', () => {
    const payloadBytes = Buffer.byteLength(
      JSON.stringify({ to: 99, ...given, rows: given.rows.map(({ n }) => ({ n })) }),
    );
    const { history } = start(workflowIn(built, 'Mailing'), given, { ...defaultLimits, payloadBytes });
    expect(inputsIn(history)).toHaveLength(100);
    expect(history.find(({ type }) => type === 'ErrorRaised')).toMatchObject({ name: 'LimitExceeded' });
  });

  it.each(['Growing', 'Aliased'])('is copied again once it has changed, in %s', (name) => {
    const { history, give } = start(workflowIn(built, name));
    for (let call = 0; call < 2; call++) {
      give({ type: 'ActivityCompleted', key: history.at(-1).key, attempt: 1, output: null });
    }
    expect(inputsIn(history).map((input) => (input.state ?? input).list.length)).toEqual([2001, 2002, 2003]);
  });
});

describe('a value that is JSON', () => {
  const values = [
    ...[null, true, -1.5e-7, '', 'a"\\\n\u007f', 'é😀\ud83d', [], {}, [[], {}, null], 'ü'.repeat(2000)],
    JSON.parse('{ "__proto__": { "é": [1, "b"] }, "toJSON": 1 }'),
  ];

  it('has the size of its text', () => {
    for (const value of [...values, { a: undefined, b: [undefined], c: new Date(0) }]) {
      expect(sizeOf(value)).toBe(Buffer.byteLength(JSON.stringify(value)));
    }
  });

  it('is copied whole for an activity', () => {
    const copy = ownCopy(values);
    expect(JSON.stringify(copy)).toBe(JSON.stringify(values));
    expect(copy[8][0]).not.toBe(values[8][0]);
  });
});
