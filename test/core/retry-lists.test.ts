import { describe, expect, it } from 'vitest';
import { build } from '../support/build.js';
import { edit, release } from '../versions/support.js';
import { Driver, started } from './driver.js';

const list = `
    - { only: [Busy], attempts: 3, delay: 10s }
    - { only: [TypeError], attempts: 1 }
    - { only: [ActivityFailed, Busy], attempts: 3, delay: 1s }`;

const definition = (step: string, retry = list) => `
workflow: W
errors: { Busy: , Refused: }
activities: { work: { progress: integer } }
steps:
- ${step}
  retry: ${retry}
`;

async function driverOf(definitions) {
  const { program } = await build(definitions);
  return new Driver(program.workflows[0]);
}

/** Fails the open attempt with each error in turn, replaying before each. Gives the wait that followed, or "failed". */
function failWith(driver: Driver, ...names: string[]) {
  if (driver.history.length === 0) driver.give(started());
  return names.map((name) => {
    driver.replay();
    const { key, attempt } = driver.history.findLast(({ type }) => type === 'ActivityScheduled');
    const isDeclared = name === 'Busy' || name === 'Refused';
    const error = { ...(isDeclared ? { name } : { name: 'ActivityFailed', cause: { name } }), message: '', data: null };
    const last = driver.give({ type: 'ActivityFailed', key, attempt, error }).at(-1);
    if (last.type === 'WorkflowFailed') return 'failed';
    driver.give({ type: 'TimerFired', key: last.key });
    return last.until / 1000;
  });
}

describe.each(['call: work', 'do: [call: work]'])('a list of policies on "%s"', (step) => {
  it('gives each its own count and its own backoff, and falls through to no other', async () => {
    const driver = await driverOf(definition(step));
    expect(failWith(driver, 'Busy', 'Error', 'RangeError', 'Busy', 'Busy')).toEqual([10, 1, 2, 20, 'failed']);
  });

  it.each([
    '{ attempts: "${ JSON.parse(\'2\') }" }',
    '[{ attempts: 9, only: [Busy] }, { attempts: "${ JSON.parse(\'2\') }" }]',
  ])('computes %s', async (retry) => {
    expect(failWith(await driverOf(definition(step, retry)), 'Error', 'Error')).toEqual([1, 'failed']);
  });

  it.each(['TypeError', 'Refused'])('does not retry %s', async (name) => {
    expect(failWith(await driverOf(definition(step)), 'Error', name)).toEqual([1, 'failed']);
  });

  it('starts every count again at a retry of the instance', async () => {
    const driver = await driverOf(definition(step));
    failWith(driver, 'Busy', 'Busy', 'Error', 'Error', 'Error');
    driver.replay();
    driver.give({ type: 'Retried' });
    expect(failWith(driver, 'Error', 'Busy', 'Busy', 'Error', 'Busy')).toEqual([1, 10, 20, 2, 'failed']);
  });

  it('replays its past under an edited list, and counts that past by the new one', async () => {
    const before = definition(step, '{ only: [ActivityFailed, Busy], attempts: 9, backoff: 1 }');
    const driver = await driverOf(before);
    expect(failWith(driver, 'TypeError', 'Busy', 'TypeError', 'Error')).toEqual([1, 1, 1, 1]);

    const { workflow } = await driverOf({ ...release({ 'w.yaml': before }), 'w.yaml': definition(step) });
    driver.workflow = workflow;
    expect(failWith(driver, 'Busy', 'Error', 'Error')).toEqual([20, 2, 'failed']);
  });
});

it('numbers the attempts of a call across its policies', async () => {
  const driver = await driverOf(definition('call: work'));
  failWith(driver, 'Busy', 'Error', 'Busy');
  const scheduled = driver.history.filter(({ type }) => type === 'ActivityScheduled');
  expect(scheduled.map(({ attempt }) => attempt)).toEqual([1, 2, 3, 4]);
});

describe('silenceTimeout', () => {
  const silencesIn = ({ history }: Driver) =>
    history.filter(({ type }) => type === 'ActivityScheduled').map(({ silenceTimeout }) => silenceTimeout);
  const plain = definition('call: work');
  const onActivity = edit(plain, 'integer', 'integer, silenceTimeout: 1m');

  it.each([
    ['nowhere', plain, undefined],
    ['on the activity', onActivity, 60_000],
    ['on the call too', edit(onActivity, 'call: work', 'call: work\n  silenceTimeout: ${ 1 + 1 }s'), 2000],
  ])('is recorded with each attempt where it stands %s', async (_, text, millis) => {
    const driver = await driverOf(text);
    failWith(driver, 'Error');
    expect(silencesIn(driver)).toEqual([millis, millis]);
  });

  it('applies from the next attempt when an edit adds it', async () => {
    const driver = await driverOf(plain);
    failWith(driver, 'Error');
    driver.workflow = (await driverOf({ ...release({ 'w.yaml': plain }), 'w.yaml': onActivity })).workflow;
    failWith(driver, 'Error');
    expect(silencesIn(driver)).toEqual([undefined, undefined, 60_000]);
  });
});
