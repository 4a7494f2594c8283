import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { memory, mockActivities } from 'wfc/testing';
import { failureLines } from '../../compiler/cli/testing/reporter.js';
import { locate } from '../../compiler/diagnostics/index.js';
import { textsOf } from '../../compiler/model/sources.js';
import { parseScenarios } from '../../compiler/scenarios/index.js';
import { outlineOf } from '../../compiler/scenarios/outline.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { explore } from '../../runtime/testing/scenario/explore.js';
import { instrument } from '../../runtime/testing/scenario/instrument.js';
import { runCase } from '../../runtime/testing/scenario/run-case.js';
import { silent } from '../client/project.js';
import { build, sourcesOf } from '../support/build.js';

const { project, program, contracts, createClient, createWorker } = await build(`workflow: Order
input: { cents?: integer }
output: string
activities:
  charge: { output: { receipt: integer } }
  refund:
  ship: { output: string, retry: { attempts: 2, delay: 1m, whenExhausted: hold } }
steps:
  - { call: charge, compensate: [call: refund] }
  - sleep: 1s
  - { call: ship, as: tracking }
  - return: \${ tracking }
---
workflow: Outer
steps:
  - { run: Order, with: {}, instanceId: inner }
`);

const mocks =
  'mocks: { charge: { returns: { receipt: 1 } }, ship: [{ throws: Error, message: down, times: 2 }, { returns: T1 }] }';

function parse(text, workflow = 'Order') {
  const input = workflow === 'Order' ? 'input: {}\n' : '';
  const sources = sourcesOf(`test: ${workflow}\n${input}${mocks}\ncases:\n  - { name: a, id: it, ${text} }\n`);
  const { cases, problems } = parseScenarios(sources, project);
  const said = locate(problems, textsOf(sources)).map(({ message, help = '' }) => `${message} | ${help}`);
  return { scenario: cases[0], said };
}

const setupOf = (coverage = new Map()) => ({
  program: instrument(program, coverage),
  contracts,
  openStore: () => new MemoryStore(),
});

async function report(text, workflow?, setup = setupOf()) {
  const { scenario, said } = parse(text, workflow);
  expect(said).toEqual([]);
  return failureLines({ ...(await runCase(setup, scenario)), millis: 0, explorations: [] }).join('\n');
}

const script = (...lines) => `script: [${lines.map((line, index) => `{ at: ${index + 1}h, ${line} }`).join(', ')}]`;

describe('a line that rescues', () => {
  it.each([
    ['action: retry, from: chrage', 'Order has no step "chrage" | did you mean "charge"?'],
    ['action: retry, step: ship', '"action: retry" | it takes from'],
    ['action: cancel, with: 1', '"action: cancel"'],
    ['raise: Go, from: ship', 'beside "raise"'],
    ['action: supply, step: shop, with: T', 'Order has no call step "shop" | did you mean "ship"?'],
    ['action: supply, step: sleep', 'only a "call" can be given its result'],
    ['action: supply, step: "charge[2]", with: { receipt: one }', 'the output of charge does not fit its type'],
    ['action: supply, step: refund, with: 1', 'the output of refund does not fit its type: none is declared'],
    ['action: supply, with: true', 'no call of Order gives such a value'],
    ['action: supply, step: ship', 'give the output of ship'],
    ['action: supply, output: T', 'did you mean "with"?'],
    ['supply: ship', 'did you mean "action"?'],
    ['action: giveUp, step: charge', 'a step is held only if'],
    ['action: restart, with: { cents: many }', 'the input does not fit its type'],
  ])('is refused: %s', (line, words) => {
    expect(parse(script(line)).said).toEqual([expect.stringContaining(words)]);
  });

  it('keeps the spelling of a text that it supplies', () => {
    expect(parse(script('action: supply, step: ship, with: 007')).said.join()).toContain('007');
  });

  it('may be wrong on purpose', async () => {
    const lines = script(
      'action: supply, with: 5, refused: InvalidData',
      'action: retry, from: nowhere, refused: InvalidData',
    );
    expect(await report(`${lines}, expect: { status: Held }`)).toBe('');
  });

  it('reaches a child, and the steps that follow count as covered', async () => {
    const coverage = new Map();
    const lines = script('instance: inner, action: supply, step: ship, with: T9');
    expect(await report(`${lines}, expect: { status: Completed }`, 'Outer', setupOf(coverage))).toBe('');
    expect([...coverage.get('Order')]).toEqual(['charge', 'sleep', 'ship', 'return']);
  });

  it('shows in the timeline', async () => {
    const mocks = 'mocks: { ship: { throws: Error, message: down } }';
    const actions = ['retry', 'retry, from: charge', 'giveUp', 'retry', 'supply, with: T9', 'restart'];
    const said = await report(
      `${mocks}, ${script(...actions.map((action) => `action: ${action}`))}, expect: { output: x }`,
    );
    const rows = [
      /1m1s +ship: is held, with ActivityFailed: down/,
      /1h +is retried$/m,
      /2h +is asked to go back to charge[\s\S]*2h +charge@redo1: calls/,
      /3h +ship\S*: is given up/,
      /4h +is retried$/m,
      /5h +ship\S*: is supplied with "T9"/,
      /6h +Order starts again with/,
    ];
    for (const row of rows) expect(said).toMatch(row);
  });
});

describe('a case that ends held', () => {
  it.each([
    ['expect: { calls: [charge, ship, ship] }', 'Order', 'ends with its instance held at ship (ActivityFailed: down)'],
    ['expect: { output: T1 }', 'Order', 'Held at ship (ActivityFailed: down)'],
    ['expect: { calls: [charge, ship, ship] }', 'Outer', 'ends with the child inner held at ship'],
    [
      `mocks: { ship: { throws: Error } }, ${script('expect: { status: Held }', 'action: retry')}`,
      'Order',
      'ends with its instance held',
    ],
  ])('fails with %s', async (text, workflow, words) => {
    expect(await report(text, workflow)).toContain(words);
  });

  it.each([
    ['expect: { status: Held, waitingFor: [{ kind: held, key: ship, error: { message: down } }] }', 'Order'],
    [script('expect: { status: Held }'), 'Order'],
    [script('instance: inner, expect: { status: Held }'), 'Outer'],
  ])('passes with %s', async (text, workflow) => {
    expect(await report(text, workflow)).toBe('');
  });
});

it('--explore shows what a hold leaves, and what giving it up or cancelling it does', async () => {
  const { scenario } = parse('expect: { status: Held }');
  const found = await explore(setupOf(), scenario, outlineOf(project.current));
  const rows = Object.fromEntries(
    found.map(({ mishap, ending, undone, leftDone }) => [mishap, [ending, undone, leftDone]]),
  );
  expect(rows).toMatchObject({
    'ship fails': [expect.stringMatching(/^Held at ship/), [], ['charge']],
    'ship fails and is given up': [expect.stringMatching(/^Failed/), ['charge'], []],
    'cancelled while ship is held': ['Cancelled', ['charge'], []],
  });
  expect(rows).not.toHaveProperty('charge fails and is given up');
});

it('--explore counts a supplied call as done', async () => {
  const { scenario } = parse(`${script('action: supply, with: T9')}, expect: { output: T9 }`);
  const found = await explore(setupOf(), scenario, outlineOf(project.current));
  expect(found.find(({ mishap }) => mishap === 'ship fails').leftDone).toEqual(['charge', 'ship']);
});

describe('on memory()', () => {
  async function open() {
    const engine = memory();
    onTestFinished(() => engine.close());
    const answers = { charge: { returns: { receipt: 1 } }, ship: { throws: 'Error', message: 'down' } };
    await createWorker(engine, mockActivities(engine, answers).activities, { logger: silent }).start();
    return createClient(engine);
  }

  it('result() waits through a hold for its rescue', async () => {
    const run = await (await open()).Order.start({});
    const result = run.result();
    await vi.waitFor(async () => expect((await run.describe()).status).toBe('Held'));
    await run.supply('T9');
    expect(await result).toBe('T9');
  });
});
