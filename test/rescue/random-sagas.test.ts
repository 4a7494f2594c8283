import { expect, it } from 'vitest';
import { Random } from '../simulation/random.js';
import { RandomSaga } from './random-sagas.js';
import { Outage } from './support.js';

const [first, count] = (process.env.WFC_SEEDS ?? '1,40').split(',').map(Number);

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

async function play(saga, weather) {
  const outage = new Outage('memory', saga.workflows);
  outage.delays = saga.delays;
  for (const step of saga.declined) outage.refusals[step] = 'Declined';
  const run = await outage.caller.client(saga.workflows[0]).start(null);
  for (let raised = 0; raised < saga.events; raised++) await run.raise('Go');
  weather?.change(outage);
  await outage.startWorker({});
  let seen = await rest(outage, run);
  while (weather && (seen.status === 'Failed' || seen.status === 'Held') && weather.rescues++ < 30) {
    weather.change(outage);
    await weather.rescue(outage, run, seen);
    seen = await rest(outage, run);
  }
  expect(seen).toMatchObject({ status: 'Completed', unreadEvents: 0 });
  return balanceOf(outage, saga);
}

it.each(Array.from({ length: count }, (_, index) => first + index))(
  'leaves the effects of a quiet run after outages and retries, for seed %i',
  async (seed) => {
    const random = new Random(seed);
    const saga = new RandomSaga(
      random,
      random.pick([undefined, { attempts: 2 }, { attempts: 2, whenExhausted: 'hold' }]),
    );
    const weather = {
      rescues: 0,
      change({ down }) {
        down.clear();
        const steps = [...saga.steps, ...saga.steps, ...saga.undos.keys()];
        for (let left = this.rescues < 4 && steps.length > 0 ? random.between(1, 3) : 0; left > 0; left--)
          down.add(random.pick(steps));
      },
      async rescue(outage, run, { status, waitingFor }) {
        if (random.chance(0.3)) {
          outage.worker.kill();
          await outage.startWorker({});
        }
        if (status === 'Held' && random.chance(0.5)) await run.giveUp({ step: waitingFor[0].key });
        else await run.retry();
      },
    };
    expect(await play(saga, weather)).toEqual(await play(saga));
  },
);
