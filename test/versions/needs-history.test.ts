import { expect, test } from 'vitest';
import { editsNeedingHistory } from '../../compiler/compat/needs-history.js';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { edit, parse } from './support.js';
import { refusals } from './verdicts.js';

const base = `workflow: W
input: { n: integer }
state: { count: { type: integer, initial: 0 } }
activities:
  charge: { input: integer, retry: { attempts: 3 } }
  mail: { input: email }
  ping:
steps:
  - let: { total: 1 }
  - { call: charge, with: "\${ total }", timeout: 1h }
  - { call: mail, with: a@example.com, timeout: 2h, onTimeout: [] }
  - do: [call: ping]
  - set: { state.count: "\${ input.n / 2 }" }
  - run: Child
  - { if: input.n > 9, fail: Too many }
  - continueAsNew: { n: 1 }
---
workflow: Child
steps: [sleep: 1s]
`;
const catching = (clauses: string) => edit(base, '---', `catch: ${clauses}\n---`);

function clauses(before: string, ...replacements: string[]) {
  expect(refusals(before, ...replacements)).toEqual([]);
  const [was, is] = [before, edit(before, ...replacements)].map((text) => {
    const { current } = parse({ 'w.yaml': text });
    return { workflow: current.workflows[0], declarations: declarationsOf(current) };
  });
  return editsNeedingHistory(was, is);
}

test.each<[string, ...string[]]>([
  ['the retry policy of step "charge" changed', 'attempts: 3', 'attempts: 4'],
  ['the retry policy of step "charge" changed', 'attempts: 3', 'attempts: 3, except: [Timeout]'],
  ['the retry policy of step "charge" was removed', ', retry: { attempts: 3 }', ''],
  ['the retry policy of step "do" was added', 'do: [call: ping]', '{ do: [call: ping], retry: { attempts: 2 } }'],
  [
    '"compensate" of step "Child" was added',
    'run: Child',
    "{ run: Child, compensate: [{ if: patched('a'), sleep: 1s }] }",
  ],
  ['the instanceId of step "Child" changed', 'run: Child', '{ run: Child, instanceId: c }'],
  ['the instanceId of workflow "Child" changed', 'workflow: Child', 'workflow: Child\ninstanceId: c'],
  ['the timeout of step "mail" changed to or from zero', '2h', '0s'],
  ['the delay of step "charge" changed to or from zero', 'attempts: 3', 'attempts: 3, delay: 0ms'],
])('%s', (clause, ...replacements) => {
  expect(clauses(base, ...replacements)).toEqual([clause]);
});

test.each<[string, ...string[]]>([
  ["a retry's waits", 'attempts: 3', 'attempts: 3, delay: 1m, maxDelay: 2h, backoff: 3, jitter: 1'],
  ['a retry moved to its call', ', retry: { attempts: 3 }', '', 'timeout: 1h', 'timeout: 1h, retry: { attempts: 3 }'],
  ['its own instanceId', 'workflow: W', 'workflow: W\ninstanceId: w'],
  ['a with', 'a@example.com', 'b@example.com'],
  ['an optional field', '{ n: integer }', '{ n: integer, m?: string }'],
  ['a timeout with onTimeout', '2h', '3h'],
  ['a patched step', 'run: Child', "run: Child\n  - { if: patched('a'), sleep: 1s }"],
])('nothing for %s', (_, ...replacements) => {
  expect(clauses(catching("[waitUntil: error.message === 'x']"), ...replacements)).toEqual([]);
});

test.each<[string, ...string[]]>([
  ['the input of activity "mail" was widened', 'input: email', 'input: string'],
  ['the type of "state.count" was widened', 'type: integer', 'type: number'],
  ['the input was widened', 'n: integer', 'n: number'],
])('%s, where a catch could have seen InvalidData', (clause, ...replacements) => {
  for (const seeing of ['[log: x]', '{ InvalidData: [] }']) {
    expect(clauses(catching(seeing), ...replacements)).toEqual([clause]);
  }
  const elsewhere = edit(base, 'do: [call: ping]', '{ do: [call: ping], catch: [log: x] }');
  for (const blind of [base, catching('{ Timeout: [] }'), elsewhere])
    expect(clauses(blind, ...replacements)).toEqual([]);
});

test.each<[string, ...string[]]>([
  ['the wording of step "fail" changed', 'Too many', 'Too much'],
  ['the timeout of step "charge" changed', '1h', '5m'],
  ['the variable "total" was renamed', '{ total: ', '{ sum: ', '${ total }', '${ sum }'],
])('%s, where a fixed expression reads the message', (clause, ...replacements) => {
  for (const reading of ['[let: { text: "${ error.message }" }]', '[let: { last: "${ error }" }]']) {
    expect(clauses(catching(reading), ...replacements)).toEqual([clause]);
  }
  for (const other of ['[log: "${ error.message }"]', '[let: { name: "${ error.name }" }]', '[fail: "${ error }"]']) {
    expect(clauses(catching(other), ...replacements)).toEqual([]);
  }
});

test('a value that can throw, where a catch could have seen it do so', () => {
  const mended = ['${ total }', '${ Math.abs(total) }'];
  const clause = 'the with of step "charge" changed, and a catch could have seen it throw';
  expect(clauses(catching('{ ExpressionFailed: [] }'), ...mended)).toEqual([clause]);
  expect(clauses(catching('{ Timeout: [] }'), ...mended)).toEqual([]);
  expect(clauses(catching('[log: x]'), '${ total }', '${ total + 1 }')).toEqual([]);
});
