import { expect, it } from 'vitest';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { checksPatterns, isBounded } from '../../compiler/emit/bounded.js';
import { checkFiles } from '../compiler/support.js';

const shared = {
  types: { Code: { $jsonSchema: { type: 'string', pattern: '^(a+)+$' } }, Codes: { all: 'Code[]' } },
  errors: { Refused: 'Code' },
  queues: { line: null },
  activities: {
    work: { input: 'unknown' },
    look: { output: 'Codes' },
    quick: { input: 'string', progress: 'Code', queue: { name: 'line', key: '${ input.trim() }' } },
    slow: { input: 'string', queue: { name: 'line', priority: '${ input.search(/a+/) }' } },
  },
};
const child = { workflow: 'Child', input: 'string', instanceId: "${ input.replace(/a+/, '') }", steps: [{ log: 'x' }] };
const slowQueue = { name: 'line', key: "${ input.replace(/a+/, '') }" };
const queued = { workflow: 'Queued', input: 'string', queue: slowQueue, steps: [{ log: 'x' }] };
const call = { call: 'work', with: 1 };
const using = (code) => ({ steps: [{ call: 'work', with: `\${ ${code} }` }] });
const loop = (...steps) => ({ steps: [{ forEach: 'item', in: '${ range(9) }', do: steps }] });

function judged(fields, judge = isBounded) {
  const main = { workflow: 'Main', input: 'string', events: { Go: 'integer' }, steps: [call], ...fields };
  const files = Object.entries({ shared, child, queued, main }).map(([name, data]) => [
    `${name}.yaml`,
    JSON.stringify(data),
  ]);
  const { project, diagnostics } = checkFiles(Object.fromEntries(files));
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  const declarations = declarationsOf(project.current);
  return judge({ workflow: declarations.workflows.get('Main'), declarations });
}

it.each(
  Object.entries({
    'a call, beside a slow type that it does not use': {},
    'plain functions': using("Math.max(input.split(',').length, JSON.stringify(now()).length)"),
    'a loop that always calls': loop({ if: 'item > 3', break: null }, { do: [call] }),
    'a filtered wait outside loops': { steps: [{ wait: 'Go', where: 'event > 1' }] },
    'a plain key, and a pattern in progress': { steps: [{ call: 'quick', with: 'a' }] },
    'a schema with bounds': { input: { $jsonSchema: { type: 'string', maxLength: 5 } } },
  }),
)('a workflow is bounded with %s', (_, fields) => expect(judged(fields)).toBe(true));

it.each(
  Object.entries({
    'a regular expression': using('/a/.test(input)'),
    'a text that is used as one': using("input.search('(a+)+$')"),
    'a callback': using('range(9).map((n) => n)'),
    'a search for a value': using('input.lastIndexOf(input)'),
    'a wide padding': using('input.padEnd(1e8)'),
    'a loop that only computes': loop({ log: 'x' }),
    'a loop whose call has a condition': loop({ if: 'item > 3', ...call }),
    'a loop that may continue before its call': loop({ if: 'item > 3', continue: null }, call),
    'a loop that catches the error of its call': loop({ ...call, catch: [] }),
    'a loop that filters events': loop({ wait: 'Go', where: 'event > item' }),
    'a loop that waits for a condition': loop(call, { waitUntil: 'item > 3' }),
    'a handler': { handlers: { Go: [{ log: 'x' }] } },
    'a pattern in its input': { input: 'Codes' },
    'a pattern in a result': { steps: [{ call: 'look' }] },
    'a pattern in an error that it raises': { steps: [{ fail: 'No', error: 'Refused', data: 'a' }] },
    'a regular expression in the priority of a call': { steps: [{ call: 'slow', with: 'a' }] },
    'a regular expression in the key of a child': { steps: [{ run: 'Queued', with: 'a' }] },
    'a regular expression in its own key': { queue: slowQueue },
    'a regular expression in the id of a child': { steps: [{ run: 'Child', with: 'a' }] },
  }),
)('a workflow is not bounded with %s', (_, fields) => expect(judged(fields)).toBe(false));

it('marks a workflow whose activities’ results meet a pattern', () => {
  expect([judged({}, checksPatterns), judged({ steps: [{ call: 'look' }] }, checksPatterns)]).toEqual([false, true]);
});
