import { expect, test } from 'vitest';
import { defaultLimits } from '../../runtime/data/limits.js';
import { Execution } from '../../runtime/workflow/execution.js';
import { build } from '../support/build.js';
import { edit, release } from './support.js';

const done = (key: string, attempt = 1) => ({ type: 'ActivityCompleted', key, attempt, output: null });
const failed = (key: string) => ({
  ...done(key),
  type: 'ActivityFailed',
  error: { name: 'ActivityFailed', message: '', data: null },
});
const cancel = { type: 'CancelRequested' };
const retry = { type: 'Retried' };

/** The cancellation comes during a clean-up, so the block ends as done unless a later step notices it. */
const cancelledBefore = (step: string) => `
steps:
  - do: [{ call: a, finally: [call: b] }, ${step}]
    finally: [{ if: outcome === 'done', call: c }]
`;
const lateCancel = [done('a'), cancel, done('b')];

const cases: [string, string, string[], object[]][] = [
  ['a patched step', cancelledBefore('log: x'), ['log: x', "{ if: patched('p'), sleep: 1s }"], lateCancel],
  [
    'a patched step in an if that only logged',
    cancelledBefore('{ if: input > 1, then: [log: x] }'),
    ['log: x', "{ if: patched('p'), sleep: 1s }"],
    lateCancel,
  ],
  [
    'a patch in the condition of an if',
    cancelledBefore('{ if: input > 1, then: [sleep: 1s] }'),
    ['input > 1', "input > 1 || patched('p')"],
    lateCancel,
  ],
  [
    'a retry added to an if',
    cancelledBefore('{ if: input > 1, then: [{ call: a }] }'),
    ['[{ call: a }]', '[{ call: a }], retry: { attempts: 2 }'],
    lateCancel,
  ],
  [
    'a finally removed, after failed undos were retried',
    'steps: [{ call: a, compensate: [call: b] }, call: c]\nfinally: [log: x]\n',
    ['finally: [log: x]\n', ''],
    [done('a'), failed('c'), failed('b'), retry],
  ],
  [
    'a finally added, after failed undos were retried',
    'steps: [{ call: a, compensate: [call: b] }, call: c]\n',
    ['steps:', 'finally: [log: x]\nsteps:'],
    [done('a'), failed('c'), failed('b'), retry],
  ],
  [
    'a text reworded beside a log that asks for a patch',
    `steps: [log: "\${ patched('p') }", log: x, call: a, call: b]\n`,
    ['log: x', 'log: y'],
    [done('a')],
  ],
];

test.each(cases)('an instance keeps its past under %s', async (_, steps, replacements, inputs) => {
  const before = `workflow: W\ninput: number\nactivities: { a: , b: , c: }\n${steps}`;
  const frozen = release({ 'w.yaml': before });
  const [[old], [edited]] = [
    (await build({ ...frozen, 'w.yaml': before })).program.workflows,
    (await build({ ...frozen, 'w.yaml': edit(before, ...replacements) })).program.workflows,
  ];
  const start = { type: 'WorkflowStarted', workflow: 'W', version: 1, instanceId: 'i', runId: 'r', input: 0 };
  const history = [];
  for (const input of [start, ...inputs]) {
    const { events } = Execution.replay(old, history, defaultLimits).apply(input, { seq: history.length + 1, at: 0 });
    expect(events).not.toEqual([]);
    history.push(...JSON.parse(JSON.stringify(events)));
  }
  const waitingUnder = (workflow) => Execution.replay(workflow, history, defaultLimits).snapshot().waitingFor;
  expect(waitingUnder(edited)).toEqual(waitingUnder(old));
});

test('a wait under a deadline that has passed is still entered, behind an if that only logs', async () => {
  const { program } = await build(`workflow: W
events: { Go: }
steps:
  - do: [{ if: workflow.id === 'i', then: [log: x] }, wait: Go]
    deadline: '1960-01-01'
`);
  const start = { type: 'WorkflowStarted', workflow: 'W', version: 1, instanceId: 'i', runId: 'r', input: null };
  const { events } = new Execution(program.workflows[0], defaultLimits).apply(start, { seq: 1, at: 0 });
  expect(events.map(({ type }) => type)).toContain('WaitStarted');
});
