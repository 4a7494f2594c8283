import { describe, expect, it, onTestFinished } from 'vitest';
import { memory, mockActivities } from 'wfc/testing';
import { parseScenarios } from '../../compiler/scenarios/index.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { explore } from '../../runtime/testing/scenario/explore.js';
import { runCase } from '../../runtime/testing/scenario/run-case.js';
import { silent } from '../client/project.js';
import { build, sourcesOf, textsOf } from '../support/build.js';

const queues = textsOf('queues');
const [queued, long] = [await build('queues'), await build('long-activities')];
const setupOf = ({ program, contracts }) => ({ program, contracts, openStore: () => new MemoryStore() });

describe('on memory()', () => {
  async function open({ createWorker, createClient }, mocks) {
    const engine = memory();
    onTestFinished(() => engine.close());
    await createWorker(engine, mockActivities(engine, mocks).activities, { logger: silent }).start();
    return { engine, client: createClient(engine), elapsed: () => engine.now().slice(11, 19) };
  }

  it('result() skips through the waits of a rate, and advance() stops in one', async () => {
    const { engine, client, elapsed } = await open(queued, { charge: () => elapsed() });
    const run = await client.Numbered.start({ activity: 'charge', count: 5 });
    await engine.advance('15s');
    expect((await run.describe()).waitingFor).toMatchObject([{ kind: 'queue', name: 'bank' }]);
    expect(await run.result()).toEqual(['00:00:00', '00:00:00', '00:00:10', '00:00:10', '00:00:20']);
  });

  it('a mock that times out gives up its slot at once', async () => {
    const { client, elapsed } = await open(queued, { scan: [{ when: 'hangs', takes: '1d' }, { takes: '1s' }] });
    await client.Scan.start({ name: 'hangs', timeout: '1d' });
    await (await client.Scan.start({ name: 'next', timeout: '1d' })).result();
    expect(elapsed()).toBe('00:01:01');
  });

  it('a mock reports, falls silent, and is answered by the progress that it is given', async () => {
    const reports = [1, 2].map((page) => ({ at: `${page * 50}s`, value: { page } }));
    const { engine, client, elapsed } = await open(long, {
      copyRows: [
        { whenProgress: null, reports, takes: '1d' },
        { whenProgress: { page: 2 }, returns: 2 },
      ],
    });
    const run = await client.Export.start();
    await engine.advance('1m');
    expect((await run.describe()).waitingFor).toMatchObject([{ progress: { page: 1 } }]);
    expect(await run.result()).toBe(2);
    expect(elapsed()).toBe('00:02:50');
  });
});

describe('a scenario', () => {
  const parse = (text) =>
    parseScenarios(sourcesOf(`test: Export\ncases:\n  - { name: wrong, ${text} }\n`), long.project);

  it.each([
    ['mocks: { upload: { reports: [{ at: 1s, value: 1 }] } }', 'misplaced-key'],
    ['mocks: { upload: [{ whenProgress: null }] }', 'misplaced-key'],
    ['mocks: { copyRows: { reports: [{ after: 1s, value: 1 }] } }', 'unknown-key'],
    ['mocks: { copyRows: { reports: [{ at: 1s }] } }', 'missing-key'],
    ['mocks: { copyRows: { reports: often } }', 'wrong-value'],
    ['script: [{ at: 1s, pauseQueue: bank }]', 'scenario-name'],
    ['expect: { waitingFor: [{ kind: slot }] }', 'wrong-value'],
  ])('with %s is refused', (text, code) => {
    expect(parse(text).problems).toMatchObject([{ code }]);
  });

  it.each([
    ['reports: [{ at: 1s, value: { page: one } }]', /The report at 1s does not fit its type/],
    ['reports: [{ at: 1s, value: "${ progress }" }]', /The report at 1s does not fit its type/],
    ['reports: [{ at: 2s, value: &v { page: 1 } }, { at: 1s, value: *v }]', /a report at 1s follows one at 2s/],
    ['reports: [{ at: 2s, value: { page: 1 } }], takes: 1s', /comes after the answer/],
    ['whenProgress: { pages: 1 }', /no progress can match "whenProgress"/],
  ])('fails over a mock with %s', async (text, message) => {
    const [scenario] = parse(`mocks: { copyRows: { ${text}, returns: 0 } }`).cases;
    expect((await runCase(setupOf(long), scenario)).findings).toMatchObject([
      { message: expect.stringMatching(message) },
    ]);
  });

  it('fails where the instance waits for something else', async () => {
    const script = 'script: [{ at: 1s, expect: { waitingFor: [{ kind: queue }] } }]';
    const [scenario] = parse(`mocks: { copyRows: { takes: 2s, returns: 0 } }, ${script}`).cases;
    expect((await runCase(setupOf(long), scenario)).findings).toMatchObject([
      { actual: expect.stringContaining(`"kind":"activity"`) },
    ]);
  });

  it('is explored with a cancel in a queue', async () => {
    const { cases } = parseScenarios(sourcesOf(queues), queued.project);
    const scenario = cases.find(({ name }) => name === 'concurrency');
    const explored = await explore(setupOf(queued), scenario, () => undefined);
    expect(explored.map(({ mishap, ending }) => `${mishap}: ${ending.split(' ')[0]}`)).toEqual([
      ...[0, 1, 2, 3, 4].map((number) => `render ${number} fails: Failed`),
      'cancelled at render: Cancelled',
    ]);
  });
});
