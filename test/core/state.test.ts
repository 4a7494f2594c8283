import { afterEach, describe, expect, it, vi } from 'vitest';
import { BareCopier } from '../../runtime/core/bare-copy.js';
import { fnv } from '../../runtime/core/checksum.js';
import { StateField } from '../../runtime/core/state-field.js';
import { ValueHash } from '../../runtime/core/value-hash.js';
import { defaultLimits } from '../../runtime/data/limits.js';
import { Validator } from '../../runtime/data/validator.js';
import { Context } from '../../runtime/workflow/context.js';
import { Execution } from '../../runtime/workflow/execution.js';
import { StateUpdates } from '../../runtime/workflow/state-updates.js';
import { Random } from '../simulation/random.js';
import { build } from '../support/build.js';
import { start, workflowIn } from './support.js';

const state = `
state:
  names: { type: "string[]", initial: [] }
  rows: { type: "Row[]", initial: [] }
  byName: { type: "Record<string, Row>", initial: {} }
  text: { type: string, initial: "" }
  cart: { type: { items: "Row[]", note: string }, initial: { items: [], note: "" } }
  deep: { type: { in: { tags: "integer[] | null" }, bag: "Record<string, Row[]>" }, initial: { in: { tags: null }, bag: {} } }
  bounded: { type: { few: { $jsonSchema: { type: array, items: { type: integer }, maxItems: 3 } } }, initial: { few: [] } }
  either: { type: { all: "string[] | integer[]" }, initial: { all: [] } }
  few: { type: { $jsonSchema: { type: array, items: { type: string }, maxItems: 3, uniqueItems: true } }, initial: [] }
  seen: { type: unknown, initial: null }`;

const assignments = [
  ['names', '[...state.names, event.name]'],
  ['names', 'state.names.includes(event.name) ? state.names : state.names.concat(event.name).concat([event.name])'],
  ['names', '[event.name, ...state.names].slice(0, 4)'],
  ['rows', '[...state.rows, event]'],
  ['rows', '[...state.rows, { n: event.n }, ...state.rows.slice(0, 1)]'],
  ['rows', '[...state.rows, { n: 1 / event.n }]'],
  ['rows', 'state.rows.filter((row) => row !== held)'],
  ['rows', 'state.rows.map((row) => (row.n === event.n ? { n: -row.n } : row))'],
  ['rows', '[...state.rows.slice(-2), ...state.rows.slice(-2)]'],
  ['byName', '{ ...state.byName, [event.name]: event }'],
  ['byName', '{ ...state.byName, [event.name]: { n: event.n / 2 } }'],
  ['byName', '{ ...state.byName, [event.name]: state.rows[event.n] as Row }'],
  ['text', 'state.text + event.name'],
  ['text', 'event.n > 2 ? "" : `${state.text}${event.n}`'],
  ['cart', '{ ...state.cart, items: [...state.cart.items, { n: event.n }] }'],
  ['cart', '{ ...state.cart, items: [...state.cart.items, { n: event.n / 2 }] }'],
  ['cart', '{ ...state.cart, items: [...state.cart.items.slice(0, event.n), event] }'],
  ['deep', '{ ...state.deep, in: { tags: event.n === 4 ? null : [...(state.deep.in.tags ?? []), event.n / 2] } }'],
  ['deep', '{ ...state.deep, bag: { ...state.deep.bag, a: [...(state.deep.bag.a ?? []), { n: event.n / 2 }] } }'],
  ['bounded', '{ few: [...state.bounded.few, event.n] }'],
  ['either', '{ all: [...state.either.all, event.n > 2 ? event.name : event.n] as string[] }'],
  ['cart', '{ ...state.cart, note: event.name }'],
  ['few', '[...state.few, event.name]'],
  ['seen', '[state.names.includes(event.name), state.rows.includes(held as Row), state.rows[0] === state.rows[2]]'],
  [
    'seen',
    '[Object.keys(state.byName).length, Object.keys(state.byName).includes(event.name), list, list === state.names]',
  ],
].map(([field, code]) => ({ set: { [`state.${field}`]: `\${ ${code.replaceAll('event', 'e')} }` } }));

const steps = [
  ...assignments,
  { set: { 'state.text': '${ state.text }${ e.name }' } },
  { set: { held: '${ state.rows[e.n] }' } },
  { set: { held: '${ state.cart.items[e.n] }' } },
  { set: { list: '${ state.names }' } },
];

const definitions = `
types:
  Row: { n: integer }
  Given: { step: integer, name: string, n: integer }
---
workflow: Mixed
events: { Go: Given }
${state}
steps:
  - let: { held: "\${ state.rows[0] }", list: "\${ state.names }" }
  - while: true
    do:
      - { wait: Go, as: e }
      - do: ${JSON.stringify(steps.map((step, index) => ({ if: `e.step === ${index}`, ...step })))}
        catch: [stage: "\${ error.message }"]
---
workflow: Nested
events: { Go: Given }
${state}
handlers:
  Go:
    - set:
        state.cart: "\${ { ...state.cart, items: [...state.cart.items, { n: event.n }] } }"
steps:
  - waitUntil: state.cart.note === 'done'
---
workflow: Growing
events: { Go: Given }
${state}
handlers:
  Go:
    - if: \${ !state.names.includes(event.name) && !Object.keys(state.byName).includes(event.name) }
      set:
        state.names: \${ [...state.names, event.name] }
        state.rows: \${ state.rows.concat(event) }
        state.byName: "\${ { ...state.byName, [event.name]: { n: event.n } } }"
        state.text: \${ state.text }\${ event.name }
steps:
  - waitUntil: state.names.length + Object.keys(state.byName).length < 0
`;

const names = ['a', 'b', '7', '3', '__proto__', 'constructor', 'é"\n', '\ud83d', '\ude00', '', 'x'.repeat(30)];

const built = await build(definitions);
afterEach(() => vi.restoreAllMocks());

/** Makes every assignment evaluate, copy, check and hash the whole value. */
function assignWholeValues() {
  for (const method of ['previous', 'appended', 'indexed']) {
    vi.spyOn(Context.prototype, method).mockImplementation((value) => value);
  }
  vi.spyOn(Context.prototype, 'keys').mockImplementation(Object.keys);
  vi.spyOn(StateUpdates.prototype, 'replace').mockReturnValue(false);
  vi.spyOn(StateField.prototype, 'hash', 'get').mockImplementation(function () {
    return fnv(this.name, new ValueHash(this.value).value);
  });
}

describe('an assignment to state', () => {
  function play(seed) {
    const random = new Random(seed);
    const limits = { ...defaultLimits, payloadBytes: random.pick([40, 90, 200, 1e6]) };
    const { execution, history, raise } = start(workflowIn(built, 'Mixed'), null, limits);
    const all = steps.map((_, index) => index);
    const chosen = Array.from({ length: 7 }, () => random.pick(all));
    const snapshots = [];
    for (let turn = 0; turn < 60; turn++) {
      raise('Go', { step: random.pick(chosen), name: random.pick(names), n: random.pick([0, 1, 2, 3, 4]) });
      if (random.pick([true, false, false])) snapshots.push(execution.snapshot());
    }
    // Only now, so that a snapshot which changed afterwards would show.
    return { history, limits, state: execution.snapshot().state, text: JSON.stringify([history, snapshots]) };
  }

  it('gives the values, errors, notes and checksums that checking the whole value gives', () => {
    const seeds = Array.from({ length: 120 }, (_, seed) => seed);
    const runs = seeds.map(play);
    const workflow = workflowIn(built, 'Mixed');
    for (const { history, limits, state } of runs) {
      for (const fingerprint of [workflow.fingerprint, 'another']) {
        const replayed = Execution.replay({ ...workflow, fingerprint }, history, limits);
        expect(JSON.stringify(replayed.snapshot().state)).toBe(JSON.stringify(state));
      }
    }
    assignWholeValues();
    for (const seed of seeds) expect(runs[seed].text, `seed ${seed}`).toBe(play(seed).text);
    const all = runs.map(({ text }) => text).join();
    for (const part of ['limits.payloadBytes', 'is not JSON', 'does not fit', '"dropped"']) expect(all).toContain(part);
  });

  it.each(['trust', 'verify'])('costs what it adds, in a replay that is to %s', (mode) => {
    const workflow = workflowIn(built, 'Growing');
    const replaying = mode === 'trust' ? workflow : { ...workflow, fingerprint: 'another' };
    const workFor = (count) => {
      const { history, raise } = start(workflow);
      for (let n = 0; n < count; n++) raise('Go', { step: 0, name: `name ${n + 1000}`, n });
      const spies = [
        vi.spyOn(Validator.prototype, 'problem'),
        vi.spyOn(BareCopier.prototype, 'copy'),
        vi.spyOn(StateField.prototype, 'set'),
        vi.spyOn(ValueHash.prototype, 'addItems'),
      ];
      const execution = Execution.replay(replaying, history, defaultLimits);
      const read = spies.flatMap((spy) => spy.mock.calls).map(([value]) => JSON.stringify(value).length);
      vi.restoreAllMocks();
      expect(execution.snapshot().state.rows).toHaveLength(count);
      return read.reduce((sum, length) => sum + length);
    };
    expect(workFor(400) / workFor(100)).toBeLessThan(4.5);
  });

  it('checks and hashes only the new items of a list in an object', () => {
    const { raise } = start(workflowIn(built, 'Nested'));
    const workFor = (count) => {
      for (let n = 0; n < count; n++) raise('Go', { step: 0, name: '', n });
      const [problem, setField] = [vi.spyOn(Validator.prototype, 'problem'), vi.spyOn(ValueHash.prototype, 'setField')];
      raise('Go', { step: 0, name: '', n: 0 });
      const work = [JSON.stringify(problem.mock.calls).length, setField.mock.calls.length];
      vi.restoreAllMocks();
      return work;
    };
    expect(workFor(5)).toEqual(workFor(200));
  });

  it('has a checksum that tells values apart, and the order of their fields', () => {
    const values = [
      ...[null, 'null', 0, '0', '', [], {}, [[]], [''], ['a', 'b'], ['b', 'a'], ['ab'], [['a'], 'b']],
      ...[{ a: 'b' }, { b: 'a' }, { a: 1, b: 2 }, { b: 2, a: 1 }, { a: 2, b: 1 }, { 1: 2 }, { 2: 1 }, { a: null }],
    ];
    expect(new Set(values.map((value) => new ValueHash(value).value)).size).toBe(values.length);
  });
});
