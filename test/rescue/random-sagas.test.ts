import { describe, expect, it } from 'vitest';
import { Random } from '../simulation/random.js';
import { RandomSaga } from './random-sagas.js';
import { Outage } from './support.js';

const [first, count] = (process.env.WFC_SEEDS ?? '1,25').split(',').map(Number);

const stretch = 30_000;

async function rest(outage, run) {
  for (let waits = 0; ; waits++) {
    await outage.advance(stretch);
    const seen = await run.describe();
    if (seen.status !== 'Running' || waits > 100) return seen;
  }
}

/** For each call, how often its effect stands. */
function balanceOf({ effects }, saga) {
  const balance = {};
  for (const step of effects) {
    const undone = saga.undos.get(step);
    if (saga.cleanUps.has(step)) balance[step] = 'ran';
    else balance[undone ?? step] = (balance[undone ?? step] ?? 0) + (undone ? -1 : 1);
  }
  return Object.fromEntries(Object.entries(balance).filter(([, times]) => times !== 0));
}

async function play(saga, random, rescue) {
  const outage = new Outage('memory', saga.workflows);
  outage.delays = saga.delays;
  for (const step of saga.declined) outage.refusals[step] = 'Declined';
  const run = await outage.caller.client(saga.workflows[0]).start(null);
  for (let raised = 0; raised < saga.events; raised++) await run.raise('Go');
  const steps = rescue ? [...saga.steps, ...saga.steps, ...saga.undos.keys()] : [];
  const changeWeather = (isBad) => {
    outage.down.clear();
    for (let left = isBad && steps.length > 0 ? random.between(1, 3) : 0; left > 0; left--)
      outage.down.add(random.pick(steps));
  };
  changeWeather(true);
  await outage.startWorker({});
  let seen = await rest(outage, run);
  for (let rescues = 1; (seen.status === 'Failed' || seen.status === 'Held') && rescues < 30; rescues++) {
    changeWeather(rescues < 4);
    if (random.chance(0.3)) {
      outage.worker.kill();
      await outage.startWorker({ forgetful: random.chance(0.2) });
    }
    await rescue(run, seen);
    seen = await rest(outage, run);
  }
  expect(seen).toMatchObject({ status: 'Completed', unreadEvents: 0 });
  return balanceOf(outage, saga);
}

/** This one once stalled behind another branch's sleep. */
const stalling = 1271;

describe.each([stalling, ...Array.from({ length: count }, (_, index) => first + index)])('seed %i', (seed) => {
  const policies = [undefined, { attempts: 2 }, { attempts: 2, whenExhausted: 'hold' }];

  it('leaves the effects of a quiet run after outages and retries', async () => {
    const random = new Random(seed);
    const saga = new RandomSaga(random, random.pick(policies));
    const rescued = await play(saga, random, (run, { status, waitingFor }) =>
      status === 'Held' && random.chance(0.5) ? run.giveUp({ step: waitingFor[0].key }) : run.retry(),
    );
    expect(rescued).toEqual(await play(saga, random));
  });

  it('loses no effect by going back, and doubles none whose undo was armed', async () => {
    const random = new Random(seed);
    const saga = new RandomSaga(random, random.pick(policies));
    const rescued = await play(saga, random, (run) =>
      run.retry({ from: random.pick(saga.steps) }).catch(() => run.retry()),
    );
    const quiet = await play(saga, random);
    for (const step of saga.steps) {
      if (saga.armed.has(step)) expect(rescued[step], step).toBe(quiet[step]);
      else expect(rescued[step] ?? 0, step).toBeGreaterThanOrEqual(quiet[step] ?? 0);
    }
  });
});
