import { setTimeout } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { memory, mockActivities } from 'wfc/testing';
import { failureLines } from '../../compiler/cli/testing/reporter.js';
import { locate, renderDiagnostics } from '../../compiler/diagnostics/index.js';
import { textsOf } from '../../compiler/model/sources.js';
import { reportCoverage } from '../../compiler/scenarios/coverage.js';
import { parseScenarios } from '../../compiler/scenarios/index.js';
import { outlineOf } from '../../compiler/scenarios/outline.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { explore } from '../../runtime/testing/scenario/explore.js';
import { instrument } from '../../runtime/testing/scenario/instrument.js';
import { runCase } from '../../runtime/testing/scenario/run-case.js';
import { silent } from '../client/project.js';
import { build, sourcesOf } from '../support/build.js';

const definitions = `workflow: Desk
events: { Go: , Close: }
requests:
  Price: { input: { sku: string }, output: { cents: integer, note?: string } }
  Gate: { output: string }
  Ping:
errors:
  SoldOut: { sku: string, left: integer }
activities:
  lookUp: { input: { sku: string }, output: integer, retry: { attempts: 2, delay: 10s } }
handlers:
  Ping: [reply: Ping]
steps:
  - while: true
    do:
      - { id: next, wait: [Price, Gate, Close], as: got }
      - { if: "\${ got.name === 'Close' }", then: [break] }
      - if: \${ got.name === 'Gate' }
        then:
          - wait: Go
          - { reply: Gate, with: open }
        else:
          - call: lookUp
            with: \${ got.data }
            as: cents
            catch:
              SoldOut:
                - { id: refuse, reply: Price, error: SoldOut, data: "\${ error.data }" }
                - continue
          - sleep: 5s
          - { reply: Price, with: { cents: "\${ cents }", note: firm } }
---
workflow: Buyer
output: integer
events: { Paid: { cents: integer } }
steps:
  - { ask: Price, workflow: Desk, to: desk, with: { sku: mug }, orStart: null, as: price }
  - { wait: Paid, key: mug, as: payment, timeout: 1d }
  - return: \${ payment.cents - price.cents }
---
workflow: Outer
output: integer
steps:
  - { run: Buyer, as: change }
  - return: \${ change }
`;
const built = await build(definitions);
const { project, program, contracts } = built;

function parse(text, workflow = 'Desk') {
  const sources = sourcesOf(
    `test: ${workflow}\nmocks: { lookUp: { returns: 7 } }\ncases:\n  - { name: a, id: it, ${text} }\n`,
  );
  const { cases, problems } = parseScenarios(sources, project);
  return {
    scenario: cases[0],
    problems,
    said: renderDiagnostics(locate(problems, textsOf(sources)), { colour: false }),
  };
}

const setupOf = (coverage = new Map()) => ({
  program: instrument(program, coverage),
  contracts,
  openStore: () => new MemoryStore(),
});

async function report(text, workflow?, setup = setupOf()) {
  const { scenario, said } = parse(text, workflow);
  expect(said).toBe('');
  return failureLines({ ...(await runCase(setup, scenario)), millis: 0, explorations: [] }).join('\n');
}

const script = (...lines) => `script: [${lines.map((line) => `{ ${line} }`).join(', ')}]`;
const price = 'at: 1s, ask: Price, with: { sku: mug }';
const firm = 'reply: { cents: 7, note: firm }';
const soldOut = 'mocks: { lookUp: { throws: SoldOut, data: { sku: mug, left: 0 } } }';
const paid = 'publish: Paid, key: mug, with: { cents: 10 }';

describe('a script', () => {
  it.each([
    [
      'a reply after a retry and a sleep',
      `mocks: { lookUp: [{ throws: Error, times: 1 }, { takes: 3s, returns: 7 }] }, ${script(`${price}, ${firm}`)}`,
    ],
    ['a reply that a later line brings', script('at: 1s, ask: Gate, reply: open', 'at: 9s, raise: Go')],
    ['a reply with no output', script('at: 0s, ask: Ping, reply: null', 'at: 0s, ask: ping, with: {}')],
    [
      'an error by its name',
      `${soldOut}, ${script(`${price}, error: SoldOut`, `${price}, error: SoldOut, data: { left: 0 }`)}`,
    ],
    [
      'an error by its fields',
      `${soldOut}, ${script(`${price}, error: { name: SoldOut, data: { left: 0 } }`, `${price}, refused: RequestFailed`)}`,
    ],
    [
      'a cancellation',
      script(
        'at: 1s, ask: Gate, error: Cancelled, taken: true',
        `${price}, error: RequestFailed, taken: false`,
        'at: 2s, action: cancel',
      ),
    ],
    [
      'timeouts',
      `${script('at: 0s, ask: Gate, refused: RequestTimeout, taken: true', `${price}, timeout: 1ms, error: RequestTimeout, taken: false`, 'at: 1m, raise: Go')}, expect: { calls: [] }`,
    ],
    [
      'a repeat after a timeout',
      `${script(`${price}, requestId: r, timeout: 1s, refused: RequestTimeout`, `at: 3s, ask: Price, with: { sku: mug }, requestId: r, ${firm}`)}, expect: { calls: [lookUp] }`,
    ],
    [
      'refusals',
      script(
        'at: 0s, ask: Price, with: 1, refused: InvalidData',
        'at: 0s, instance: no, ask: Ping, refused: InstanceNotFound',
        'at: 1s, raise: Close',
        'at: 2s, ask: Ping, refused: InstanceFinished',
      ),
    ],
    [
      'a reply from another instance after its own has ended',
      script('at: 0s, start: Desk, id: other', `${price}, instance: other, ${firm}`, 'at: 2s, raise: Close'),
    ],
    ['nothing of a request that is open at stopAt', `${script('at: 0s, ask: Gate')}, stopAt: 1s`],
  ])('expects %s', async (_, text) => {
    expect(await report(text)).toBe('');
  });

  it('times a request out on the virtual clock alone', async () => {
    class SlowStore extends MemoryStore {
      override async begin(mode) {
        await setTimeout(3);
        return super.begin(mode);
      }
    }
    const text = script('at: 0s, ask: Gate, timeout: 1ms, reply: open', 'at: 0s, ask: Ping', 'at: 0s, raise: Go');
    expect(await report(text, 'Desk', { ...setupOf(), openStore: () => new SlowStore() })).toBe('');
  });

  it.each([
    [
      script(`${price}, reply: { cents: 7 }`),
      /expected: the reply {"cents":7}\s+actual: +the reply {"cents":7,"note":"firm"}.*6s +the script's Price gets/s,
    ],
    [script(`${price}, error: SoldOut`), /expected: the error {"name":"SoldOut"}\s+actual: +the reply/],
    [
      `${soldOut}, ${script(price)}`,
      /write "error: SoldOut".*actual: +the error SoldOut {"sku":"mug","left":0}.*refuse\S*: replies to Price with the error/s,
    ],
    [
      `${soldOut}, ${script(`${price}, error: SoldOut, data: { left: 1 }`)}`,
      /At 1s, the ask of Price did not go as expected/,
    ],
    [`${soldOut}, ${script(`${price}, error: Timeout`)}`, /expected: the error {"name":"Timeout"}/],
    [
      script('at: 1s, ask: Gate', price),
      /write "refused: RequestTimeout".*\(taken\).*\(not taken\).*31s +Price is withdrawn/s,
    ],
    [
      script('at: 1s, ask: Gate, refused: RequestTimeout, taken: false'),
      /expected: RequestTimeout \(not taken\)\s+actual: +RequestTimeout \(taken\)/,
    ],
    [
      script('at: 1s, ask: Gate', 'at: 2s, action: cancel'),
      /write "error: Cancelled".*Gate gets no reply, because of Cancelled/s,
    ],
    [script('at: 1s, ask: Ping, refused: RequestTimeout'), /actual: +the reply null/],
    [script('at: 1s, instance: no, ask: Ping'), /ask was refused.*InstanceNotFound/s],
    [`${script('at: 1s, ask: Gate, reply: open')}, stopAt: 5s`, /had no answer when the case stopped/],
  ])('fails with %s', async (text, message) => {
    expect(await report(text)).toMatch(message);
  });

  it.each([
    [
      'to a wait',
      `${script('at: 1s, expect: { waitingFor: [{ kind: request, name: Price }] }', `at: 1m, ${paid}, deliveredTo: it`)}, expect: { output: 3 }`,
    ],
    ['before the wait', `${script(`at: 1s, ${paid}, deliveredTo: null`)}, expect: { output: 3, elapsed: 5s }`],
    [
      'too long before it',
      `${script(`at: 1s, ${paid}, keep: 1s, delivered: false`)}, expect: { error: { name: Timeout } }`,
    ],
    [
      'once for an eventId',
      script(
        `at: 1s, ${paid}, eventId: e`,
        `at: 2s, ${paid}, eventId: e`,
        'at: 1m, start: Buyer, id: b',
        'at: 2m, instance: b, expect: { waitingFor: [{ key: mug }] }',
      ),
    ],
  ])('publishes %s', async (_, text) => {
    expect(await report(text, 'Buyer')).toBe('');
  });

  it('publishes to a child', async () => {
    expect(await report(`${script(`at: 1m, ${paid}, delivered: true`)}, expect: { output: 3 }`, 'Outer')).toBe('');
  });

  it.each([
    [
      `at: 1s, ${paid}, delivered: true`,
      /expected: delivered\s+actual: +kept.*asks Price of desk.*published for the key "mug".*its key is "mug".*Paid arrives for the key/s,
    ],
    [`at: 1m, ${paid}, delivered: false`, /expected: kept.*\s+actual: +delivered to it/],
    [`at: 1m, ${paid}, deliveredTo: null`, /expected: kept/],
    [`at: 1m, ${paid}, deliveredTo: other`, /expected: delivered to other/],
  ])('fails with %s', async (line, message) => {
    expect(await report(script(line), 'Buyer')).toMatch(message);
  });

  it.each([
    ['ask: Prize', 'scenario-event', /did you mean "Price"/],
    ['ask: Go', 'scenario-event', /use "raise"/],
    ['ask: Nothing, instance: other', 'scenario-event', /the project has no request/],
    ['publish: Go, key: k', 'scenario-event', /no wait takes it by key/],
    ['publish: Ping, key: k', 'scenario-event', /use "ask"/],
    ['publish: Paid, key: k, workflow: Byer', 'scenario-name', /did you mean "Buyer"/],
    ['ask: Price', 'missing-key', /needs "with"/],
    ['ask: Price, with: { sku: 1 }', 'scenario-value', /input of Price.*sku must be a string/],
    ['ask: Ping, with: 1', 'scenario-value', /none is declared/],
    ['ask: Price, with: { sku: a }, reply: { cents: 1, nte: a }', 'scenario-value', /nte is not a known field/],
    ['ask: Gate, error: SoldOut, data: { lft: 1 }', 'scenario-value', /lft is not a known field/],
    ['ask: Gate, error: { name: SoldOut, data: { left: a } }', 'scenario-value', /left must be an integer/],
    ['publish: Paid, key: k, with: { cents: 1.5 }', 'scenario-value', /payload of Paid/],
    ['ask: Gate, error: SoldOt', 'scenario-name', /did you mean "SoldOut"/],
    ['ask: Gate, refused: SoldOut', 'wrong-value', /write "error"/],
    ['ask: Gate, output: open', 'unknown-key', /did you mean "reply"/],
    ['ask: Gate, expect: { reply: open }', 'misplaced-key', /write "reply" or "error" on the line/],
    ['ask: Gate, reply: open, error: SoldOut', 'misplaced-key', /one or the other/],
    ['ask: Gate, error: SoldOut, refused: RequestTimeout', 'misplaced-key', /expects RequestFailed/],
    ['ask: Gate, taken: false', 'misplaced-key', /refused: RequestTimeout/],
    ['ask: Gate, data: 1', 'misplaced-key', /goes under "with"/],
    ['ask: Gate, eventId: e', 'misplaced-key', /it takes with, requestId/],
    ['raise: Go, key: k', 'misplaced-key', /beside "raise"/],
    ['publish: Paid, with: { cents: 1 }', 'missing-key', /needs "key"/],
    [`${paid}, instance: it`, 'misplaced-key', /use "deliveredTo"/],
  ])('with %s is refused', (line, code, message) => {
    expect(parse(script(`at: 1s, ${line}`))).toMatchObject({
      problems: [{ code }],
      said: expect.stringMatching(message),
    });
  });

  it('covers the steps that ask, reply and wait by key', async () => {
    const coverage = new Map();
    await report(script(`at: 1m, ${paid}`, 'at: 1m, instance: desk, ask: Ping'), 'Buyer', setupOf(coverage));
    const { unreached } = reportCoverage(
      sourcesOf(definitions),
      project.current.workflows.filter(({ name }) => name.value !== 'Outer'),
      coverage,
    );
    expect(unreached.map(({ place }) => Number(place.split(':')[1])).sort()).toEqual([17, 20, 21, 28, 29]);
  });

  it('is explored without each request and published event, and with a cancel at an ask', async () => {
    const { scenario } = parse(script('at: 1s, instance: desk, ask: Ping', `at: 1m, ${paid}`), 'Buyer');
    const explored = await explore(setupOf(), scenario, outlineOf(project.current));
    expect(explored.map(({ mishap, ending }) => `${mishap}: ${ending.split(':')[0]}`)).toEqual([
      'lookUp {"sku":"mug"} fails: Failed (RequestFailed',
      'Ping at 1s is withheld: Completed with 3',
      'Paid at 1m is withheld: Failed (Timeout',
      'cancelled at Price: Cancelled',
      'cancelled at Paid: Cancelled',
    ]);
    expect(explored.at(-1).leftDone).toContain('Price');
  });
});

describe('on memory()', () => {
  async function open(lookUp = { returns: 7 }) {
    const engine = memory();
    onTestFinished(() => engine.close());
    const warnings = [];
    const logger = { ...silent, warn: (_, message) => warnings.push(message) };
    await built.createWorker(engine, mockActivities(engine, { lookUp }).activities, { logger }).start();
    const client = built.createClient(engine);
    return { engine, client, warnings, desk: await client.Desk.start(), elapsed: () => engine.now().slice(11, 19) };
  }

  it('ask() skips through a retry and a sleep, and no further', async () => {
    const { engine, desk, elapsed } = await open([
      { throws: 'Error', times: 1 },
      { takes: '3s', returns: 7 },
    ]);
    expect(await desk.ask('Price', { sku: 'mug' })).toEqual({ cents: 7, note: 'firm' });
    await engine.settle();
    expect(elapsed()).toBe('00:00:18');
  });

  it('ask() skips up to its timeout', async () => {
    const { desk, elapsed } = await open({ takes: '1d', returns: 7 });
    const asked = desk.ask('Price', { sku: 'mug' }, { timeout: '1h' });
    await expect(asked).rejects.toMatchObject({ name: 'RequestTimeout', taken: true });
    expect(elapsed()).toBe('01:00:00');
  });

  it('an open ask() leaves room for the calls that bring its reply', async () => {
    const { engine, desk, elapsed } = await open();
    const asked = desk.ask('Gate');
    await engine.settle();
    await engine.advance('29s');
    await setTimeout(10);
    await desk.raise('Go');
    expect([await asked, elapsed()]).toEqual(['open', '00:00:29']);
  });

  it('advance() withdraws a request that is not taken', async () => {
    const { engine, desk } = await open();
    await desk.suspend();
    const asked = desk.ask('Gate').catch((error) => error);
    await engine.advance('1m');
    expect(await asked).toMatchObject({ name: 'RequestTimeout', taken: false });
  });

  it('a published event is kept until advance() expires it, which is logged and counted', async () => {
    const { engine, client, warnings } = await open();
    expect(await client.Buyer.publish('Paid', { cents: 10 }, { key: 'mug' })).toEqual({ deliveredTo: null });
    await client.Buyer.publish('Paid', { cents: 1 }, { key: 'cup', keep: '1h' });
    await engine.advance('59m');
    expect(await engine.expiredEvents()).toEqual([]);
    await engine.advance('1m');
    expect(await engine.expiredEvents()).toEqual([{ workflow: 'Buyer', event: 'Paid', count: 1 }]);
    expect(warnings).toEqual([expect.stringMatching(/"cup".*expired unread/)]);
    expect(await (await client.Buyer.start()).result()).toBe(3);
  });
});
