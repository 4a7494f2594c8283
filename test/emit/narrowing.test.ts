import { beforeAll, describe, expect, it } from 'vitest';
import { generate } from '../support/build.js';
import { errorsOf, projectOf } from './definitions.js';
import { filesIn, strictest, tscErrors } from './tsc.js';

const use = (value: string, rest = '') => `{ call: text, with: "\${ ${value} }"${rest && `, ${rest}`} }`;
const set = (name: string, value: string) => `{ set: { ${name}: "\${ ${value} }" } }`;
const letX = '{ let: { x: "${ null as string | null }" } }';
const sleep = '{ sleep: 1s }';
const noted = '{ if: input.note === undefined, fail: none }';
const owned = '{ if: state.owner === null, fail: none }';
const steps = (...list: string[]) => list.map((step) => `\n  - ${step}`).join('');

const sound: Record<string, string> = {
  'a guard, with a timeout on its step': steps(use('input.note', 'if: input.note !== undefined, timeout: 1h')),
  'a guard, with a text that may throw': steps('{ if: input.note !== undefined, log: "${ input.note.trim() }" }'),
  'a guard, with a stage that may throw': steps(
    '{ if: input.note !== undefined, stage: "${ input.note.trim() }", sleep: 1s }',
  ),
  'an early exit, then parallel': steps(
    noted,
    `{ parallel: { a: [${use('input.note')}], b: [${use('input.note')}] } }`,
  ),
  'an early exit, then an undo': steps(noted, `{ call: ping, compensate: [${use('input.note')}] }`),
  'an early exit, then finally': steps(noted, `{ call: ping, finally: [${use('input.note')}] }`),
  'an early exit, then where': steps(noted, '{ wait: Go, where: "event.who === input.note.trim()" }'),
  'an early exit, then a concurrent loop': steps(
    noted,
    `{ forEach: t, in: [1], concurrency: all, do: [${use('input.note')}] }`,
  ),
  'an exit inside a saga': steps(`{ saga: [${noted}] }`, use('input.note')),
  'an exit inside a branch': steps(`{ parallel: { a: [${noted}], b: [${sleep}] } }`, use('input.note')),
  'a path through ?.': steps(use('input.address.zip', 'if: "input.address?.zip !== undefined", timeout: 1h')),
  'a method through ?.': steps(use('input.note', `if: "input.note?.startsWith('a') === true", timeout: 1h`)),
  'both sides of ||': steps(
    '{ if: "input.address === undefined || input.address.zip === undefined", fail: none }',
    use('input.address.zip', 'timeout: 1h'),
  ),
  'a discriminant': steps(
    use(
      'input.pay.iban',
      `if: "input.pay.kind === 'bank' && input.pay.iban !== undefined", retry: { attempts: 2 }, timeout: 1h`,
    ),
  ),
  'a switch': steps(
    `{ switch: "\${ input.pay.kind }", cases: { card: [${use('input.pay.last4', 'timeout: 1h')}], bank: [] } }`,
  ),
  'typeof on unknown': steps(use('input.extra', `if: "typeof input.extra === 'string'", timeout: 1h`)),
  'a string that equals a member of an enum': steps(
    `{ if: "input.id === 'gold'", call: rank, with: "\${ input.id }", timeout: 1h }`,
  ),
  'an index': steps(use('input.tags[0]', 'if: "input.tags[0] !== undefined", timeout: 1h')),
  'a key in a variable': steps(
    `{ forEach: k, in: "\${ input.tags }", do: [${use('input.totals[k].toFixed()', 'if: "input.totals[k] !== undefined", timeout: 1h')}] }`,
  ),
  'error.data in a timed step of a catch': steps(
    `{ call: ping, catch: { Declined: [${use('error.data.reason', 'timeout: 1h')}] } }`,
  ),
  'error.cause in a timed step': steps(
    `{ call: ping, catch: [${use('error.cause.name', 'if: error.cause !== undefined, timeout: 1h')}] }`,
  ),
  'a flag set in a branch': steps(
    '{ let: { done: false } }',
    `{ race: { a: [${set('done', 'true')}], b: [${sleep}] } }`,
    '{ if: done === true, log: yes }',
  ),
  'a flag that is never set': steps('{ let: { debug: false } }', '{ if: debug === true, log: yes }'),
  'a flag set, then set again in a saga': steps(
    '{ let: { on: false } }',
    set('on', 'true'),
    `{ saga: [{ if: input.count > 1, set: { on: false } }] }`,
    '{ if: on === false, log: no }',
  ),
  'a variable that is null': steps(
    '{ let: { x: null, none: [] } }',
    '{ call: page, with: "${ x }", timeout: 1h }',
    '{ saga: [{ log: "${ none.length }" }] }',
  ),
  'an assignment, then a closure': steps(letX, set('x', "'a'"), use('x', 'timeout: 1h'), set('x', 'null')),
  'a default, then a closure': steps(
    letX,
    `{ if: x === null, set: { x: a } }`,
    `{ saga: [${use('x')}, ${set('x', 'null')}] }`,
  ),
  'an assignment in a saga': steps(letX, `{ saga: [${set('x', "'a'")}] }`, use('x')),
  'an assignment in one branch': steps(
    letX,
    `{ parallel: { a: [${set('x', "'a'")}, ${sleep}], b: [${sleep}] } }`,
    use('x'),
  ),
  'an assignment in time or out of it': steps(
    letX,
    `{ do: [${sleep}, ${set('x', "'a'")}], timeout: 1h, onTimeout: [${set('x', "'b'")}] }`,
    use('x'),
  ),
  'a variable of a saga, set after it': steps(`{ saga: [${letX}, ${set('x', "'a'")}] }`, use('x'), set('x', 'null')),
  'a variable of a block with a catch': steps(
    `{ do: [${letX}, ${set('x', "'a'")}, ${sleep}], catch: [{ fail: no }] }`,
    use('x'),
    set('x', 'null'),
  ),
  'a variable, as an undo saw it': steps(
    letX,
    set('x', "'a'"),
    `{ call: ping, compensate: [${use('x')}] }`,
    set('x', 'null'),
  ),
  'a variable that no other branch sets': steps(
    letX,
    `{ parallel: { a: [${set('x', "'a'")}, ${sleep}, ${use('x')}], b: [${sleep}] } }`,
  ),
  'the end of a while': steps(
    letX,
    `{ while: x === null, do: [{ call: maybe, as: got }, ${set('x', 'got')}] }`,
    use('x'),
  ),
  'a break': steps(
    letX,
    `{ while: true, do: [{ call: maybe, as: got }, { if: got !== null, then: [${set('x', 'got')}, break] }] }`,
    use('x'),
  ),
  'the end of a while that a closure continues': steps(
    letX,
    `{ while: x === null, do: [{ saga: [{ call: maybe, as: got }, ${set('x', 'got')}, continue] }] }`,
    use('x'),
  ),
  'a cursor': steps(
    letX,
    set('x', "''"),
    `{ while: x !== null, do: [{ call: page, with: "\${ x }", as: p, timeout: 1h }, ${set('x', 'p.next')}] }`,
  ),
  'a cursor, through a variable of the loop': steps(
    letX,
    set('x', "''"),
    `{ while: x !== null, do: [{ let: { next: "\${ x.length > 3 ? null : x + 'a' }" } }, ${set('x', 'next')}] }`,
  ),
  'a cursor of a timed block': steps(
    letX,
    set('x', "''"),
    `{ while: x !== null, do: [{ do: [{ call: page, with: "\${ x }", as: p }, { let: { n: "\${ p.next }" } }], timeout: 1h }, ${set('x', 'n')}] }`,
  ),
  'a guarded result': steps(use("'a'", 'if: input.count > 0, as: r'), use('r', 'if: r !== undefined, timeout: 1h')),
  'a late result': steps(
    '{ wait: Go, as: go, timeout: 1h, onTimeout: [] }',
    use('go.who', 'if: "go !== undefined && go.who !== null", timeout: 1h'),
  ),
  'the names of a saga, in its undo': steps(
    `{ saga: [${use("'a'", 'as: a')}, ${use("'b'", 'as: b')}], compensate: [${use('a + b')}] }`,
    use('b'),
  ),
  'state, up to the wait': steps(owned, '{ log: "${ state.owner.trim() }" }', use('state.owner', 'timeout: 1h')),
  'state, in the first turn of each branch': steps(
    owned,
    `{ parallel: { a: [${use('state.owner')}], b: [${use('state.owner')}] } }`,
  ),
  'state, after waitUntil': steps('{ waitUntil: state.owner !== null }', use('state.owner')),
  'state, after a timed waitUntil': steps(
    '{ waitUntil: state.owner !== null, timeout: 1h, onTimeout: [{ fail: late }] }',
    use('state.owner'),
  ),
  'state, tested the other way after a wait': steps(
    '{ if: state.open === false, fail: shut }',
    sleep,
    '{ if: state.open === false, fail: shut }',
  ),
  'state, set and then changed by a handler': steps(
    '{ set: { state.open: true } }',
    '{ while: state.open, do: [{ sleep: 1s }, { if: state.open === false, log: shut }] }',
  ),
  'state, as the list of a loop that waits': steps(
    owned,
    `{ forEach: c, in: "\${ state.owner.split('') }", do: [${use('c')}] }`,
  ),
  'state, in a retried call': steps(owned, use('state.owner', 'retry: { attempts: 2 }')),
  'a step that is switched off': steps(noted, use('input.note', 'if: false')),
  'the members of an enum in a list': steps(
    '{ forEach: tier, in: [gold, silver], do: [{ call: rank, with: "${ tier }" }] }',
  ),
};

/** In each, the last use of the value is refused, and nothing else. */
const unsound: Record<string, string> = {
  'a guard on an earlier step': steps('{ if: input.note !== undefined, log: yes }', use('input.note', 'timeout: 1h')),
  'an exit in a branch of a race': steps(`{ race: { a: [${noted}], b: [${sleep}] } }`, use('input.note')),
  'an exit in a block that may time out': steps(
    `{ do: [${sleep}, ${noted}], timeout: 1s, onTimeout: [] }`,
    use('input.note'),
  ),
  'an exit that is caught': steps(`{ saga: [${noted}], catch: [] }`, use('input.note')),
  'state, after a wait': steps(owned, sleep, use('state.owner')),
  'state, after a wait on one path': steps(owned, '{ if: input.count > 0, sleep: 1s }', use('state.owner')),
  'state, after it was set and a wait': steps('{ set: { state.owner: a } }', sleep, use('state.owner')),
  'state, after a wait in a saga': steps(owned, `{ saga: [${sleep}] }`, use('state.owner')),
  'state, in a catch': steps(owned, `{ call: ping, catch: [${use('state.owner')}] }`),
  'state, in onTimeout': steps(owned, `{ wait: Go, timeout: 1s, onTimeout: [${use('state.owner')}] }`),
  'state, in finally': steps(owned, `{ call: ping, finally: [${use('state.owner')}] }`),
  'state, in an undo': steps(owned, `{ log: armed, compensate: [${use('state.owner')}] }`),
  'state, in where': steps(owned, '{ wait: Go, where: "state.owner.length > 0" }'),
  'state, in the second round': steps(owned, `{ forEach: t, in: [1, 2], do: [${use('state.owner')}] }`),
  'state, in a second attempt': steps(owned, `{ do: [${use('state.owner')}], retry: { attempts: 2 } }`),
  'state, after an earlier branch set it': steps(
    owned,
    `{ parallel: { a: [${set('state.owner', 'null')}], b: [${use('state.owner')}] } }`,
  ),
  'state, after waitUntil in a branch': steps(
    `{ parallel: { a: [{ waitUntil: state.owner !== null }], b: [${sleep}] } }`,
    use('state.owner'),
  ),
  'state, after waitUntil and its finally': steps(
    `{ waitUntil: state.owner !== null, finally: [${sleep}] }`,
    use('state.owner'),
  ),
  'a variable that a saga set': steps(
    letX,
    set('x', "'a'"),
    `{ saga: [{ if: input.count > 0, set: { x: null } }] }`,
    use('x'),
  ),
  'a variable that finally set': steps(
    letX,
    `{ do: [${set('x', "'a'")}], finally: [{ if: input.count > 0, set: { x: null } }] }`,
    use('x'),
  ),
  'a variable that a failed saga set': steps(
    letX,
    set('x', "'a'"),
    `{ saga: [${set('x', 'null')}, { call: ping }, ${set('x', "'b'")}], catch: [${use('x')}] }`,
  ),
  'a variable that another branch sets': steps(
    letX,
    `{ parallel: { a: [${set('x', "'a'")}, ${sleep}, ${use('x')}], b: [${set('x', 'null')}] } }`,
  ),
  'a variable that two branches set': steps(
    letX,
    `{ parallel: { a: [${set('x', "'a'")}], b: [{ if: input.count > 0, set: { x: null } }] } }`,
    use('x'),
  ),
  'a variable that another iteration sets': steps(
    letX,
    `{ forEach: t, in: [1, 2], concurrency: 2, do: [${set('x', "'a'")}, ${sleep}, ${use('x')}, ${set('x', 'null')}] }`,
  ),
  'a variable that an earlier round set in a saga': steps(
    letX,
    set('x', "'a'"),
    `{ forEach: t, in: [1, 2], do: [${use('x')}, { saga: [${set('x', 'null')}] }] }`,
  ),
  'a variable that an earlier attempt set': steps(
    letX,
    set('x', "'a'"),
    `{ do: [${use('x')}, ${set('x', 'null')}, { call: ping }], retry: { attempts: 2 } }`,
  ),
  'the end of a while that a closure breaks': steps(
    letX,
    `{ while: x === null, do: [{ saga: [{ if: input.count > 0, break: }, ${set('x', "'a'")}] }] }`,
    use('x'),
  ),
  'the result, in an undo armed before the attempt': steps(
    use("'a'", `as: r, compensateOn: attempt, compensate: [${use('r')}]`),
  ),
  'a result whose error was caught': steps(use("'a'", 'as: r, catch: []'), use('r')),
  'a name of a guarded block': steps(
    `{ if: input.count > 0, do: [${use("'a'", 'as: a')}, { let: { b: 1 } }] }`,
    '{ log: "${ b ?? 0 }" }',
    use('a'),
  ),
};

describe('narrowing that holds', () => {
  let errors: Awaited<ReturnType<typeof errorsOf>>;
  beforeAll(async () => {
    errors = await errorsOf(Object.values(sound));
  });

  it.each(Object.keys(sound).map((name, index) => [name, index] as const))('is accepted: %s', (_, index) => {
    expect(errors[index]).toEqual([]);
  });

  it('compiles under the strictest settings', async () => {
    const { directory } = await generate(projectOf(Object.values(sound)));
    expect(tscErrors(filesIn(directory), strictest)).toEqual([]);
  });
});

describe('narrowing that no longer holds', () => {
  let errors: Awaited<ReturnType<typeof errorsOf>>;
  beforeAll(async () => {
    errors = await errorsOf(Object.values(unsound));
  });

  it.each(Object.keys(unsound).map((name, index) => [name, index] as const))('is refused: %s', (_, index) => {
    expect(errors[index]).toMatchObject([{ code: 'possibly-absent' }]);
  });
});
