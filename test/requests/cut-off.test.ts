/** What becomes of a request that an error or a cancellation keeps from its reply, in generated code. */
import { expect, test } from 'vitest';
import { answering } from '../../runtime/internal/requests.js';
import { compiled, started } from './compiled.js';

/**
 * `steps` has one step to a line. A word of the script is a caller's name, `Tick`, or the start of the key of a call or
 * a timer that then ends, with a `!` if it fails. Gives what each caller has been told by then.
 */
function told(steps, script, { table = undefined } = {}) {
  const { code } = compiled(`workflow: W
errors: { No }
activities: { work, boom }
events: { Tick }
requests: { A: { input: string, output: string } }
steps:
${steps.replace(/^\s*(?=\S)/gm, '  - ')}
---
workflow: Kid
steps: [sleep: 1h]`);
  const { history, apply } = started(table ? { ...code, requests: answering({ A: table }) } : code);
  for (const word of script.split(' ')) {
    const key = word.replace('!', '');
    const begun = history.filter(({ type }) => /Scheduled|TimerStarted/.test(type));
    const open = begun.find((event) => event.key === key) ?? begun.findLast((event) => event.key.startsWith(key));
    const raised = { type: 'EventRaised', raisedAt: 0 };
    const ended = { key: open?.key, attempt: open?.attempt };
    if (word === 'Tick') apply({ ...raised, name: word, data: null });
    else if (/^[A-Z][a-z]+$/.test(word)) apply({ ...raised, name: 'A', data: word, request: { id: word } });
    else if (open.type === 'TimerStarted') apply({ type: 'TimerFired', key: open.key });
    else if (word === key) apply({ type: 'ActivityCompleted', output: null, ...ended });
    else
      apply({ type: 'ActivityFailed', error: { name: 'ActivityFailed', message: 'down' }, permanent: true, ...ended });
  }
  const answers = history.filter(({ type, request }) => request && /^Request(Answered|Failed)$/.test(type));
  return Object.fromEntries(answers.map(({ request, output, error }) => [request, output ?? error.name]));
}

const take = '{ wait: A, as: a }';
const ok = '{ reply: A, with: ok }';
const slowUndo = '{ call: work, compensate: [sleep: 1h] }';
const serve = `${take}, set: { user: "\${ a }" }, call: work, ${ok}`;
const late = '{ reply: A, with: "late for ${ user }" }';
const user = "let: { user: '' }";
const desk = `${user}\n{ while: true, do: [{ do: [${serve}], timeout: 1h, onTimeout: [${late}], catch: [] }] }`;
const both = { Alice: 'ActivityFailed', Bob: 'late for Bob' };

test('a request that an error cut off does not get the reply of the next round', () => {
  expect(told(desk, 'Alice work!')).toEqual({ Alice: 'ActivityFailed' });
  expect(told(desk, 'Alice work! Bob do')).toEqual(both);
  const race = `{ race: { a: [${serve}], b: [wait: Tick] }, as: w, catch: [] }, { if: w === 'b', then: [${late}] }`;
  expect(told(`${user}\n{ while: true, do: [${race}] }`, 'Alice work! Bob Tick')).toEqual(both);
});

test('nor does it if the table lists every step', () => {
  const steps = ['do', 'A', 'set', 'work', 'A#2', 'A#3'];
  const table = { steps, afterOtherErrors: steps };
  expect(told(desk, 'Alice work!', { table })).toEqual({});
  expect(told(desk, 'Alice work! Bob do', { table })).toEqual(both);
});

test('a branch does not answer what a sibling that has ended took', () => {
  const steps = `parallel: { a: [wait: A], b: [wait: Tick, { reply: A, with: sibling }] }\n${ok}`;
  expect(told(steps, 'Alice Tick')).toEqual({ Alice: 'ok' });
});

test('the reply after a block goes to the request that met no error', () => {
  const steps = `parallel: { a: [wait: A], b: [{ do: [wait: A, call: boom, ${ok}], catch: [] }] }\n${ok}`;
  expect(told(steps, 'Alice Bob boom!')).toEqual({ Alice: 'ok', Bob: 'ActivityFailed' });
});

test.each([
  [
    'one iteration undoes slowly',
    `${take}\n{ forEach: i, in: [1, 2], concurrency: all, do: [saga: [${slowUndo}, call: boom]] }\n${ok}`,
    'work[0] boom[0]!',
    'ActivityFailed',
  ],
  [
    'a sibling cleans up slowly',
    `${take}\nparallel: { x: [call: boom, ${ok}], y: [{ sleep: 1h, finally: [sleep: 1h] }] }`,
    'boom!',
    'ActivityFailed',
  ],
  [
    'the catch of a branch skips the only reply',
    `${take}\nparallel: { x: [{ do: [call: boom, ${ok}], catch: [sleep: 1h] }], y: [sleep: 1h] }`,
    'boom!',
    'ActivityFailed',
  ],
  ['a child is slow to be cancelled', `{ do: [${take}, run: Kid, ${ok}], timeout: 1h }`, 'do', 'Cancelled'],
  [
    'a sibling that is cancelled with it is slow',
    `race: { x: [${take}, sleep: 1h, ${ok}], y: [run: Kid], z: [wait: Tick] }`,
    'Tick',
    'Cancelled',
  ],
  [
    'only the catch of another error replies',
    `${take}\n{ saga: [${slowUndo}, call: boom, ${ok}], catch: { No: [${ok}], else: [] } }`,
    'work boom!',
    'ActivityFailed',
  ],
  [
    'no condition holds',
    `${take}\n{ if: "Number(a) < 3", then: [${ok}] }\n{ if: "Number(a) >= 3", then: [${ok}] }\nsleep: 1h`,
    '',
    'NoReply',
  ],
])('the caller is told at once when %s', (_, steps, script, name) => {
  expect(told(steps, `Alice ${script}`.trim())).toEqual({ Alice: name });
});

test.each([
  [
    'a sibling replies during the undo',
    `${take}\nparallel: { x: [saga: [${slowUndo}, call: boom]], y: [wait: Tick, ${ok}] }`,
    'work boom! Tick',
  ],
  [
    'the catch of its error replies',
    `${take}\n{ saga: [${slowUndo}, call: boom, ${ok}], catch: { ActivityFailed: [${ok}] } }`,
    'work boom! sleep',
  ],
  [
    'an undo fails, and that is caught',
    `${take}\n{ saga: [{ call: work, compensate: [fail: no] }, call: boom, ${ok}], catch: { CompensationFailed: [${ok}] } }`,
    'work boom!',
  ],
  [
    'a finally raises what is caught',
    `${take}\n{ do: [{ call: boom, finally: [{ fail: no, error: No }] }, ${ok}], catch: { No: [${ok}] } }`,
    'boom!',
  ],
  ['the loser of a race is slow', `${take}\nrace: { x: [${slowUndo}], y: [wait: Tick] }\n${ok}`, 'Tick work sleep'],
])('the request stays open when %s', (_, steps, script) => {
  expect(told(steps, `Alice ${script}`)).toEqual({ Alice: 'ok' });
});
