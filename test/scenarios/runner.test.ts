import { expect, it } from 'vitest';
import { memory, mockActivities } from 'wfc/testing';
import { parseScenarios } from '../../compiler/scenarios/index.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { runCase } from '../../runtime/testing/scenario/run-case.js';
import { build, sourcesOf } from '../support/build.js';
import { loadScenarios } from '../support/scenarios.js';

it('fails a case that goes another way after a replay', async () => {
  const { project, program, contracts } = await build('approval');
  const [scenario] = parseScenarios(sourcesOf('approval'), project).cases;
  const [workflow] = program.workflows;
  let starts = 0;
  // It depends on memory, as no generated workflow can.
  function* body($, input) {
    if (++starts > 2) yield* $.step('extra').sleep('1s');
    return yield* workflow.body($, input);
  }
  const bench = {
    program: { ...program, workflows: [{ ...workflow, body }] },
    contracts,
    openStore: () => new MemoryStore(),
  };
  expect((await runCase(bench, scenario)).findings).toMatchObject([
    { message: expect.stringContaining("worker's memory was dropped"), actual: expect.stringContaining('Stalled') },
  ]);
});

it('stops a case that never ends', async () => {
  const run = await loadScenarios(`workflow: Forever
steps:
  - sleep: 3000d
  - continueAsNew:
---
test: Forever
cases:
  - { name: ends, expect: { status: Completed } }
`);
  expect(await run(() => new MemoryStore())).toEqual([expect.stringContaining('give it "stopAt"')]);
});

it('gives typed mocks and a clock to tests in TypeScript', async () => {
  const { createClient, createWorker } = await build('onboarding');
  const engine = memory();
  const { activities, calls } = mockActivities(engine, {
    registerEmployee: { returns: true },
    createAccount: [{ throws: 'Error', times: 1 }, { takes: '1h' }],
    grantAccess: async ({ application }) => application,
  });
  await createWorker(engine, activities).start();
  const input = {
    employeeId: 'e1',
    fullName: 'A',
    managerEmail: 'a@example.com',
    startDate: '2030-02-01',
    applications: ['mail'],
  };
  const run = await createClient(engine).Onboarding.start(input);

  await engine.advance('6d');
  await run.raise('ContractSigned', { signed: true });
  await engine.advance('59m');
  expect((await run.describe()).stage).toBe('Creating the account');
  expect(await run.result()).toMatchObject({ success: true });
  expect(engine.now()).toBe('2030-02-06T01:00:05.000Z');
  expect(calls.map(({ activity, attempt }) => `${activity} ${attempt}`)).toEqual([
    'registerEmployee 1',
    'createAccount 1',
    'createAccount 2',
    'grantAccess 1',
    'sendWelcome 1',
    'sendSurvey 1',
  ]);
  await engine.close();
});
