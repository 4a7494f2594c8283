import { describe, expect, test } from 'vitest';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { requestFlowsOf } from '../../compiler/requests/flow.js';
import { checkFiles } from '../compiler/support.js';

/** `steps` has one step to a line. `A` has an object as its input, and `B` none. */
function check(steps, keys = '') {
  const { project, diagnostics } = checkFiles({
    'w.yaml': `workflow: W
input: { n: number, list: "number[]" }
errors: { No }
activities: { work, undo, tell, count: { output: number } }
events: { E, Flip }
requests: { A: { input: { n: number } }, B }
state: { on: { type: boolean, initial: false } }
handlers: { Flip: [set: { state.on: true }] }
${keys}
steps:
${steps.replace(/^\s*(?=\S)/gm, '  - ')}
`,
  });
  const errors = diagnostics.filter(({ severity }) => severity === 'error').map(({ code }) => code);
  return { project, errors };
}

const forever = (...steps) => `{ while: true, do: [${steps.join(', ')}] }`;
const either = '{ wait: [A, B], as: e }';
const maybe = '{ wait: A, as: a, timeout: 1h, onTimeout: [] }';

test.each(
  Object.entries({
    'a switch on the name': forever(
      either,
      '{ switch: "${ e.name }", cases: { A: [reply: A], B: [reply: B, break] } }',
    ),
    'a switch with an else': forever(either, '{ switch: "${ e.name }", cases: { A: [reply: A] }, else: [reply: B] }'),
    'an early break': forever(either, "{ if: e.name === 'B', then: [reply: B, break] }", 'reply: A'),
    'an early continue': forever(either, "{ if: e.name !== 'A', then: [reply: B, continue] }", 'reply: A'),
    'an early return': `{ wait: [A, E], as: e }\n{ if: "!(e.name == 'A')", return: }\nreply: A`,
    guards: `${either}\n{ if: "'A' === e['name']", reply: A }\n{ if: "['B'].includes(e.name)", reply: B }`,
    'names in another case': `{ wait: [a, e], as: e }\n{ if: e.name === 'A', reply: a }`,
    'a name and another condition': `{ wait: [A, E], as: e }
      { if: e.name === 'A' && e.data.n > 0, reply: A }
      { if: e.name === 'A' && e.data.n <= 0, reply: A, error: No }`,
    'a copy of the name': `${either}
      let: { copy: "\${ e }", name: "\${ e.name }", isB: "\${ copy.name === 'B' }" }
      { if: name === 'A', reply: A }
      { if: isB, reply: B }`,
    'a flag that ends the loop': `let: { done: false }
      { while: "!done", do: [${either}, { if: e.name === 'A', then: [reply: A], else: [set: { done: true }] }] }
      reply: B`,
    'opposite guards on state': 'wait: A\n{ if: state.on, reply: A }\n{ if: "!state.on", reply: A, error: No }',
    'a timeout that leaves': '{ wait: A, timeout: 1h, onTimeout: [return] }\nreply: A',
    'a timeout that goes on': `${maybe}\n{ if: a !== undefined, reply: A }`,
    'a timeout, tested loosely': `${maybe}\n{ if: a == null, return: }\nreply: A`,
    'a timeout, tested by negation': `${maybe}\n{ if: "!a", return: }\nreply: A`,
    'a timeout on a list': `{ wait: [A, B], as: e, timeout: 1h, onTimeout: [] }
      { switch: "\${ e?.name ?? 'late' }", cases: { A: [reply: A], B: [reply: B], late: [] } }`,
    'a race that replies inside': forever('race: { a: [wait: A, call: work, reply: A], b: [sleep: 1h, break] }'),
    'a race that replies after': `{ race: { a: [wait: A], b: [wait: B], late: [sleep: 1h] }, as: first }
      { switch: "\${ first }", cases: { a: [reply: A], b: [reply: B], late: [] } }`,
    'a race that keeps what it took': `let: { got: "\${ null as { n: number } | null }" }
      race: { a: [{ wait: A, as: a }, set: { got: "\${ a }" }], late: [sleep: 1h] }
      { if: got !== null, reply: A }`,
    'a race in which each branch replies': 'wait: A\nrace: { a: [call: work, reply: A], b: [sleep: 1h, reply: A] }',
    'one branch of a parallel': 'wait: A\nparallel: { a: [call: work], b: [call: tell, reply: A] }',
    'whichever branch comes first': 'wait: A\nparallel: { a: [call: work, reply: A], b: [sleep: 1s, reply: A] }',
    'branches that take one each': 'parallel: { a: [wait: A], b: [wait: B] }\nreply: B\nreply: A',
    'branches that serve side by side': `parallel: { a: [${forever('wait: A', 'reply: A')}], b: [wait: A, reply: A] }`,
    'a name from a branch': `parallel: { a: [${either}], b: [call: work] }
      { if: e.name === 'A', then: [reply: A], else: [reply: B] }`,
    'a saga and its catch': `${either}
      { saga: [{ call: work, compensate: [call: undo] }, call: tell], catch: [log: failed] }
      { if: e.name === 'A', then: [reply: A], else: [reply: B] }`,
    'a catch around the reply': 'wait: A\n{ saga: [call: work, reply: A], catch: [log: failed] }',
    'a catch around the wait': forever(
      '{ do: [wait: A, call: work, reply: A], timeout: 1h, onTimeout: [], catch: [] }',
    ),
    'a catch that replies': forever('wait: A', '{ call: work, catch: [reply: A, continue] }', 'reply: A'),
    'a retry around the wait': '{ do: [wait: A, call: work, reply: A], retry: { attempts: 3 } }',
    'a finally that replies': 'wait: A\n{ do: [call: work, return], finally: [reply: A] }',
    'an undo that replies': 'wait: A\n{ call: work, compensate: [{ reply: A, error: No }] }\nfail: no',
    'a forEach': '{ forEach: i, in: "${ input.list }", concurrency: all, do: [wait: A, call: work, reply: A, break] }',
    'a patch on both steps': "{ if: patched('p'), wait: A }\ncall: work\n{ if: 'patched( \"p\" )', reply: A }",
    'a reply that a patch moves': `wait: A\n{ if: "!patched('p')", reply: A }\ncall: work\n{ if: patched('p'), reply: A }`,
    'a loop without end beside a reply': `wait: A\nparallel: { a: [${forever('sleep: 1h')}], b: [call: work, reply: A] }`,
    'a loop without end that loses a race': `wait: A\nrace: { a: [${forever('sleep: 1h')}], b: [call: work] }\nreply: A`,
    'a loop that only a timeout ends': `wait: A\n{ do: [${forever('sleep: 1h')}], timeout: 1d, onTimeout: [reply: A] }`,
    'a loop without end that replies in time': `wait: A\n${forever('sleep: 1h', '{ if: state.on, reply: A }')}`,
    'a result that only a catch leaves out': forever(
      'wait: A',
      '{ call: count, as: r, catch: [{ reply: A, error: No }] }',
      '{ if: r !== undefined, reply: A }',
    ),
    'a result that is never null': 'wait: A\n{ call: count, as: r, catch: [reply: A] }\n{ if: r != null, reply: A }',
    'a request with no input': '{ wait: B, as: b, timeout: 1h, onTimeout: [] }\n{ if: b === null, reply: B }',
    'a where on the name': `{ wait: [A, B], where: "event.name === 'A'" }\nreply: A`,
  }),
)('accepts %s', (_, steps) => {
  expect(check(steps).errors).toEqual([]);
});

test.each(
  Object.entries({
    'the end': 'wait: A',
    'a loop without end': `wait: A\n${forever('sleep: 1h')}`,
    'a result that may be 0': 'wait: A\n{ call: count, as: r, catch: [reply: A] }\n{ if: "!!r", reply: A }',
    'a where that lets both in': `{ wait: [A, B], where: "event.name === 'A' || input.n > 0" }\nreply: A`,
    'a return': 'wait: A\n{ if: input.n > 0, return: }\nreply: A',
    continueAsNew: 'wait: A\n{ if: input.n > 0, continueAsNew: "${ input }" }\nreply: A',
    'the next wait': 'wait: A\nwait: [A, E]\nreply: A',
    'a name that is left out': forever(either, "{ if: e.name === 'A', reply: A }"),
    'a null that is no timeout':
      '{ wait: B, as: b, timeout: 1h, onTimeout: [] }\n{ if: b != null || input.n > 0, reply: B }',
    'state that a handler may have set':
      'wait: A\n{ if: state.on, reply: A }\ncall: work\n{ if: "!state.on", reply: A }',
    'a variable that was set since': `let: { on: "\${ input.n > 0 }" }
      wait: A\n{ if: on, reply: A }\nset: { on: "\${ input.n > 5 }" }\n{ if: "!on", reply: A }`,
    'a variable that another branch sets': `let: { on: true }
      parallel: { a: [wait: A, { if: on, reply: A }], b: [sleep: 1s, set: { on: false }] }`,
    'another name for state': `let: { alias: "\${ state }" }
      wait: A\n{ if: alias.on, reply: A }\ncall: work\n{ if: "!alias.on", reply: A }`,
    'two draws': 'wait: A\n{ if: random() < 0.5, reply: A }\n{ if: random() >= 0.5, reply: A }',
    'the catch of another step': 'wait: A\n{ call: work, catch: [return] }\nreply: A',
    'a catch of which one name replies':
      'wait: A\n{ call: work, catch: { No: [reply: A, return], else: [return] } }\nreply: A',
    'the timeout of another step': 'wait: A\n{ wait: E, timeout: 1h, onTimeout: [return] }\nreply: A',
    'a catch beyond a finally': 'wait: A\n{ do: [{ call: work, finally: [call: tell] }], catch: [return] }\nreply: A',
    'a winner that does not reply': 'wait: A\nrace: { a: [call: work, reply: A], b: [sleep: 1h] }',
    'a winner that is left out': `{ race: { a: [wait: A], b: [wait: A] }, as: w }\n{ if: w === 'a', reply: A }`,
    'two branches that take one for a single reply': 'parallel: { a: [wait: A], b: [wait: A] }\nreply: A',
    'a list that may be empty': 'wait: A\n{ forEach: i, in: "${ input.list }", do: [reply: A] }',
    'the next iteration': '{ forEach: i, in: "${ input.list }", do: [wait: A] }\nreply: A',
    'a guard on the patch alone': "wait: A\n{ if: patched('p'), reply: A }",
  }),
)('refuses a path through %s', (_, steps) => {
  expect(check(steps).errors).toEqual(['missing-reply']);
});

test('a branch cannot answer what its sibling took', () => {
  expect(check('parallel: { a: [wait: A], b: [sleep: 1s, reply: A] }\nreply: A').errors).toEqual(['needless-reply']);
});

test('loops that are deep inside each other are walked in little time', () => {
  const nested = Array.from({ length: 30 }).reduce(
    (inner) => `{ while: random() < 0.5, do: [call: work, ${inner}] }`,
    'do: [wait: A, reply: A]',
  );
  expect(check(`${nested}\nwait: A\n${nested.replace('wait: A, reply: A', 'call: tell')}\nreply: A`).errors).toEqual(
    [],
  );
});

describe('the steps on the way to a reply', () => {
  function listed(steps, keys) {
    const { project, errors } = check(steps, keys);
    expect(errors).toEqual([]);
    const [workflow] = project.current.workflows;
    const [{ toReply }] = requestFlowsOf({ workflow, declarations: declarationsOf(project.current) }).values();
    return [...toReply].map(({ id }) => id).join(' ');
  }

  test.each([
    ['are those between', 'call: undo\nwait: A\ndo: [call: work]\nreply: A\ncall: tell', 'do work A#2'],
    ['leave out a path that fails', 'wait: A\n{ call: work, catch: [call: tell, fail: no] }\nreply: A', 'work A#2'],
    ['hold a catch that goes on', 'wait: A\n{ call: work, catch: [call: tell] }\nreply: A', 'work tell A#2'],
    [
      'leave out the steps for another name',
      `{ wait: [A, E], as: e }\n{ if: e.name === 'E', call: tell }\n{ if: e.name === 'A', reply: A }`,
      'A',
    ],
    [
      'stop at the next wait',
      forever('{ do: [wait: A, call: work, reply: A], catch: [call: tell] }', 'sleep: 1h'),
      'work A#2',
    ],
    [
      'hold the undos and the finally before a catch that replies',
      'wait: A\n{ saga: [{ call: work, compensate: [call: undo] }, { fail: no, finally: [call: tell] }], catch: [reply: A] }',
      'saga work undo fail tell A#2',
    ],
    [
      'leave out the undos where nothing replies after them',
      'wait: A\n{ call: work, compensate: [call: undo] }\ncall: tell\nreply: A',
      'work tell A#2',
    ],
    [
      'hold a block that is tried again',
      'wait: A\n{ do: [call: work, reply: A], retry: { attempts: 2 } }',
      'do work A#2',
    ],
    [
      'leave out the next attempt of a block that holds the wait',
      '{ do: [{ if: "!state.on", wait: A }, call: work, reply: A], retry: { attempts: 2 } }',
      'work A#2',
    ],
    [
      'leave out the next round of a loop that holds the wait',
      forever('{ do: [wait: A, call: work, reply: A], timeout: 1h, onTimeout: [reply: A], catch: [] }'),
      'work A#2 A#3',
    ],
  ])('%s', (_, steps, ids) => {
    expect(listed(steps)).toBe(ids);
  });

  test("hold those of the workflow's own catch", () => {
    expect(listed('wait: A\nfail: no', 'catch: [call: tell, reply: A, call: work]')).toBe('fail tell A#2');
  });
});
