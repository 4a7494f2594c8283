import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dapr } from 'wfc/dapr';
import { durableTask } from 'wfc/durable-task';
import { sqlite } from 'wfc/sqlite';
import { temporal } from 'wfc/temporal';
import { memory } from 'wfc/testing';
import { resolveLimits } from '../../runtime/data/limits.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { Execution } from '../../runtime/workflow/execution.js';
import { build } from '../support/build.js';
import { temporaryProject } from '../support/cli.js';
import { loadScenarios } from '../support/scenarios.js';

const { createWorker, createClient, program } = await build(`
queues: { bank: }
activities:
  move: { output: integer, transactional: true }
  queued: { transactional: true, queue: bank }
  plain: { transactional: false }
---
{ workflow: Move, output: integer, steps: [{ call: move, as: n }, { return: '\${ n }' }] }
---
{ workflow: Queued, steps: [call: queued] }
---
{ workflow: Undone, steps: [{ call: move, compensate: [call: plain] }] }
---
{ workflow: Plain, steps: [call: plain] }
`);
const move = async (_, { db }) => (await db.query('SELECT 1')).rowCount;
const logger = { ...console, info() {}, warn() {} };
const onSqlite = () => sqlite(join(temporaryProject(), 'wfc.db'));

test.each([
  ['SQLite', onSqlite],
  ['Temporal', temporal],
  ['Dapr', dapr],
  ['Durable Task', durableTask],
])('%s refuses it by name', (name, open) => {
  const message = `${name} cannot run the transactional activity move, which needs PostgreSQL.`;
  expect(() => createWorker(open(), { move, plain() {} })).toThrow(
    expect.objectContaining({ name: 'NotSupported', message }),
  );
});

test('a worker that leaves it to others is not refused, and can cancel a call of it', async () => {
  const engine = onSqlite();
  onTestFinished(() => engine.close());
  await createWorker(engine, { plain() {} }, { workflows: ['Plain', 'Queued'], logger }).start();
  const run = await createClient(engine).Queued.start();
  await run.cancel();
  await expect(run.result()).rejects.toMatchObject({ status: 'Cancelled' });
});

async function runInMemory(activity) {
  const engine = memory();
  onTestFinished(() => engine.close());
  await createWorker(engine, { move: activity }, { workflows: ['Move'], logger }).start();
  return (await createClient(engine).Move.start()).result();
}

test('memory() says that it has no database, and lets a test bring one', async () => {
  await expect(runInMemory(move)).rejects.toThrow('context.db needs PostgreSQL');
  const db = { query: async () => ({ rowCount: 3 }) };
  expect(await runInMemory((input, context) => move(input, { ...context, db }))).toBe(3);
});

test('a scenario mocks it, and cancels it as PostgreSQL would', async () => {
  const run = await loadScenarios({
    'pay.yaml': `
workflow: Pay
output: string
activities:
  move: { output: string, transactional: true }
  refund:
steps:
  - { call: move, as: said, timeout: 1m, onTimeout: [return: late], compensate: [call: refund] }
  - return: \${ said }`,
    'pay.test.yaml': `
test: Pay
cases:
  - name: in time
    mocks: { move: { takes: 59s, returns: moved } }
    expect: { output: moved, calls: [move], elapsed: 59s }
  - name: too late, with nothing to undo
    mocks: { move: { takes: 2m, returns: moved } }
    expect: { output: late, calls: [move], elapsed: 1m }`,
  });
  expect(await run(() => new MemoryStore())).toEqual([]);
});

test('a cancelled call is undone however late its answer comes', () => {
  const workflow = program.workflows.find(({ signature }) => signature.name === 'Undone');
  const execution = new Execution(workflow, resolveLimits(undefined));
  const history = [];
  const apply = (input) => history.push(...execution.apply(input, { seq: history.length + 1, at: 0 }).events);
  apply({ type: 'WorkflowStarted', workflow: 'Undone', version: 1, instanceId: 'a', runId: 'r', input: null });
  apply({ type: 'CancelRequested' });
  apply({ type: 'TimerFired', key: execution.nextTimer().key });
  apply({ type: 'ActivityCompleted', key: 'move', attempt: 1, output: 1 });
  expect(history.at(-1)).toMatchObject({ type: 'ActivityScheduled', activity: 'plain' });
});
