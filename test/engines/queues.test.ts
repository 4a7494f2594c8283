import { describe, expect, test } from 'vitest';
import { dapr } from 'wfc/dapr';
import { durableTask } from 'wfc/durable-task';
import { temporal } from 'wfc/temporal';
import { build } from '../support/build.js';

const { createWorker, program } = await build(`queues:
  bank: { concurrency: 1 }
activities:
  charge: { queue: bank }
  copyRows: { progress: integer }
  watch: { progress: integer, silenceTimeout: 1m }
---
{ workflow: Charge, steps: [{ call: charge }] }
---
{ workflow: Copy, steps: [{ call: copyRows }] }
---
{ workflow: Watch, steps: [{ call: watch }] }
---
{ workflow: Payout, queue: bank, steps: [{ sleep: 1s }] }
---
{ workflow: Plain, steps: [{ sleep: 1s }] }
`);
const functions = { charge() {}, copyRows() {}, watch() {} };
const only = (name) => ({
  ...program,
  workflows: program.workflows.filter(({ signature }) => signature.name === name),
});

// None of them connects before a worker starts.
describe.each([
  ['Temporal', temporal],
  ['Dapr', dapr],
  ['Durable Task', durableTask],
])('createWorker on %s', (name, open) => {
  const refusal = (what) =>
    expect.objectContaining({ name: 'NotSupported', message: expect.stringContaining(`${name} cannot keep ${what}`) });

  test.each([
    ['Charge', 'the limits of the queue bank, which the activity charge names'],
    ['Payout', 'the limits of the queue bank, which the workflow Payout names'],
    ['Copy', 'the progress of the activity copyRows'],
    ['Watch', 'the silenceTimeout of the activity watch'],
  ])('refuses %s', (workflow, what) => {
    expect(() => open().createWorker(only(workflow), functions, {})).toThrow(refusal(what));
  });

  test('refuses the option queues', () => {
    expect(() => createWorker(open(), functions, { queues: ['bank'] })).toThrow(refusal('a worker to some queues'));
  });

  test('takes a queue that none of its workflows names, and a name whose queue is gone', () => {
    expect(() => open().createWorker(only('Plain'), functions, {})).not.toThrow();
    expect(() => open().createWorker({ ...only('Charge'), queues: [] }, functions, {})).not.toThrow();
  });
});
