import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { service, until } from './service.js';

async function eventsOf(run, type) {
  const events = [];
  for await (const event of run.history()) if (event.type === type) events.push(event);
  return events;
}

it('finishes an onboarding that is killed while it waits, fans out and sleeps', async () => {
  const { client, launch, log, hold } = service();
  const run = await client.Onboarding.start({
    employeeId: 'e1',
    fullName: 'Zoé Example',
    managerEmail: 'manager@example.com',
    startDate: '2030-02-01',
    applications: ['mail', 'chat', 'payroll'],
  });
  const waitsFor = (...waits) => until(async () => expect((await run.describe()).waitingFor).toMatchObject(waits));

  let worker = launch();
  await waitsFor({ kind: 'event', name: 'ContractSigned' });
  await worker.kill();
  await run.raise('ContractSigned', { signed: true });

  const letGo = hold('chat');
  worker = launch();
  await waitsFor({ kind: 'activity', name: 'grantAccess' });
  await worker.kill();
  letGo();

  const letSurveyGo = hold('sendSurvey');
  worker = launch();
  await until(async () => expect((await run.describe()).stage).toBe('Welcomed, survey planned'));
  await worker.kill();
  const [timer] = (await eventsOf(run, 'TimerStarted')).slice(-1);
  await sleep(Math.max(0, Date.parse(timer.until) - Date.now()));
  letSurveyGo();

  launch();
  expect(await run.result()).toEqual({ employeeId: 'e1', success: true, message: '3 applications granted' });
  const calls = log().filter(({ activity }) => activity !== 'sendSurvey');
  expect(calls.map(({ activity, input }) => input.application ?? activity)).toEqual([
    'registerEmployee',
    'createAccount',
    'mail',
    'chat',
    'payroll',
    'chat',
    'sendWelcome',
  ]);
  expect(calls[5], 'running again is the same attempt, with the same key').toEqual(calls[3]);
});

it('gives 2,000 instances the right results through 50 kills of 3 workers', { timeout: 600_000 }, async () => {
  const { engine, client, launch, log } = service();
  const [kills, share] = [50, 40];
  const fates = fc.sample(fc.tuple(fc.integer({ min: 2, max: 20 }), fc.nat(30)), { seed: 5, numRuns: kills });
  let generation = 0;
  async function keepKilling() {
    while (generation < kills) {
      const own = generation++;
      const worker = launch({ first: own * share, count: share });
      const [events, millis] = fates[own];
      await worker.hasRaised(events);
      await sleep(millis);
      expect(await worker.kill()).toEqual([null, 'SIGKILL']);
    }
  }
  await Promise.all([keepKilling(), keepKilling(), keepKilling()]);

  // What was acknowledged is not done again, so if it was lost, its instance is missing or waits for ever.
  const acknowledged = (kind) => new Set(log().map((entry) => entry[kind]));
  const [started, raised] = [acknowledged('started'), acknowledged('raised')];
  expect(raised.size).toBeGreaterThan(kills);
  for (let worker = 0; worker < 3; worker++) launch();
  const numbers = Array.from({ length: kills * share }, (_, n) => n);
  const outputs = await Promise.all(
    numbers.map(async (n) => {
      if (!started.has(n)) await client.Count.start(n, { id: `n${n}`, ifExists: 'use' });
      if (!raised.has(n)) await client.Count.get(`n${n}`).raise('More', 100, { eventId: 'once' });
      return client.Count.get(`n${n}`).result();
    }),
  );
  expect(outputs).toEqual(numbers.map((n) => 2 * (n + 2) + 100 + 1));
  expect(await engine.count()).toMatchObject([
    { workflow: 'Count', status: 'Completed', count: numbers.length },
    { workflow: 'Helper', status: 'Completed', count: numbers.length },
  ]);

  const calls = log().filter((entry) => entry.activity);
  expect(new Set(calls.map(({ instanceId, step }) => `${instanceId} ${step}`)).size).toBe(4 * numbers.length);
  const distinct = new Set(calls.map((call) => JSON.stringify(call)));
  expect(distinct.size, 'a call that runs again gets the same input, attempt and key').toBe(4 * numbers.length);
  expect(calls.length, 'some calls were cut short').toBeGreaterThan(distinct.size);
});

it('fails an activity that kills its process ten times, and finishes its neighbours', {
  timeout: 300_000,
}, async () => {
  const { client, launch, log } = service();
  const neighbours = await Promise.all(Array.from({ length: 20 }, () => client.Work.start('slow')));
  const poisoned = await client.Work.start('poison');
  const failure = poisoned.result().catch((error) => error);

  let ended: unknown;
  while (!ended) ended = await Promise.race([launch().exited.then(() => undefined), failure]);
  expect(ended).toMatchObject({ name: 'WorkflowFailed', error: { name: 'ActivityFailed' } });
  expect(log().filter(({ input }) => input === 'poison')).toHaveLength(10);
  expect(await Promise.all(neighbours.map((run) => run.result()))).toEqual(neighbours.map(() => null));
});

it('on SIGTERM leaves an activity that hangs to the next worker, as the same attempt', async () => {
  const { client, launch, log, hold } = service();
  const letGo = hold('work');
  const [hanging, neighbour] = [await client.Work.start('hang'), await client.Count.start(0)];
  const worker = launch();
  await neighbour.raise('More', 0);
  expect(await neighbour.result()).toBe(5);
  expect(await worker.kill('SIGTERM')).toEqual([0, null]);

  letGo();
  launch();
  await hanging.result();
  expect(log().filter(({ activity }) => activity === 'work')).toMatchObject([{ attempt: 1 }, { attempt: 1 }]);
});

it('on SIGTERM records what a running activity gives, so that it does not run again', async () => {
  const { client, launch, log } = service();
  const run = await client.Work.start('terminate');
  expect(await launch().exited).toEqual([0, null]);
  expect((await run.describe()).status).toBe('Completed');
  expect(log().filter(({ activity }) => activity === 'work')).toHaveLength(1);
});

it('refuses clearly when its files can grow no more, and loses nothing that it acknowledged', async () => {
  const { client, launch, log } = service();
  const worker = launch({ count: 100_000, fileLimit: 2048 });
  await until(() => expect(log().find((entry) => entry.error)?.error).toMatch(/^StoreError: .*the disk is full/));
  await worker.kill();

  launch();
  const raised = log().flatMap((entry) => entry.raised ?? []);
  expect(raised.length).toBeGreaterThan(0);
  const outputs = await Promise.all(raised.map((n) => client.Count.get(`n${n}`).result()));
  expect(outputs).toEqual(raised.map((n) => 2 * (n + 2) + 100 + 1));
});
