import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { transformSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { temporal } from 'wfc/temporal';
import { Crontab } from '../../runtime/data/crontab.js';
import { TemporalEngine } from '../../runtime/engines/temporal/engine.js';
import { isFull } from '../../runtime/engines/temporal/sandbox/history-guard.js';
import { toScheduleSpec } from '../../runtime/engines/temporal/schedule-spec.js';
import { build } from '../support/build.js';
import { temporaryProject } from '../support/cli.js';
import { skipTemporal, startTemporal } from '../support/temporal.js';
import { ticksOf } from '../support/ticks.js';
import { release } from '../versions/support.js';
import { describeAsOnSqlite } from './support/as-on-sqlite.js';
import { type Backend, connect } from './support/backend.js';
import {
  collect,
  describeClientCalls,
  describeHistoryAndOrStart,
  refusedWith,
  withWorker,
} from './support/client-calls.js';
import { describeConcurrency } from './support/concurrency.js';
import { describeDeployments } from './support/deployments.js';
import { eventually, reachesStage } from './support/eventually.js';
import { describeNothingLost } from './support/nothing-lost.js';
import { describeOutage } from './support/outage.js';
import { buildScenarios } from './support/project.js';
import { describeRunaway } from './support/runaway.js';

async function start(): Promise<Backend> {
  // Temporal deletes a run only after its queue has been acknowledged, which is every 30 seconds by default.
  const server = await startTemporal(['history.transferProcessorUpdateAckInterval="500ms"']);
  const options = { address: server.address };
  return {
    engine: ['temporal', 'temporal', options],
    // A heartbeat that a busy machine holds up would repeat a call.
    open: (more) => temporal({ ...options, heartbeatTimeout: '20s', ...more }),
    stop: server.stop,
  };
}

const nightly = (schedule: string) =>
  build({ 'nightly.yaml': `workflow: Nightly\ninput: string\n${schedule}\nsteps:\n  - log: \${ input }\n` });

const bulky = (bytes: number) => ({
  'bulky.yaml': `
workflow: Bulky
events: { Go: }
activities: { note: { input: string } }
steps:
  - forEach: n
    in: \${ range(6) }
    concurrency: all
    do: [{ call: note, with: '\${ String(n).repeat(${bytes}) }' }]
  - { stage: Sent, wait: Go }
`,
});

const diary = `
workflow: Diary
events: { Entry: string, Done: }
activities: { note: { input: string }, unbook: { input: string } }
state: { entries: { type: integer, initial: 0 } }
handlers:
  Entry: [set: { state.entries: '\${ state.entries + 1 }' }]
steps:
  - { call: note, with: opened, compensate: [{ call: unbook, with: closed }] }
  - { stage: Open, wait: Done }
`;

it("keeps room in Temporal's history for each armed undo", () => {
  const use = { events: 30_000, bytes: 2 ** 20, signals: 0, armedUndos: 0 };
  const fuller = [{ events: 46_000 }, { signals: 9500 }, { armedUndos: 2000 }, { bytes: 2 ** 25, armedUndos: 1000 }];
  const roomier = [{}, { armedUndos: 1000 }, { bytes: 2 ** 25 }];
  expect(fuller.filter((more) => !isFull({ ...use, ...more }))).toEqual([]);
  expect(roomier.filter((more) => isFull({ ...use, ...more }))).toEqual([]);
});

describe.skipIf(skipTemporal)('Temporal', () => {
  describeAsOnSqlite(start);
  describeOutage(start);
  describeConcurrency(start);
  describeClientCalls(start, { lists: true });
  describeHistoryAndOrStart(start);
  describeDeployments(start, { patchesMidRun: true });
  describeNothingLost(start);
  describeRunaway(start);

  describe("through Temporal's own client", () => {
    const shared = withWorker(start);
    let native: Client;
    beforeAll(async () => {
      const { address } = shared.backend.engine[2] as { address: string };
      native = new Client({ connection: await Connection.connect({ address }) });
    });
    afterAll(() => native.connection.close());

    it('starts and signals a workflow by its own names, and shows real timers and activities', async () => {
      const gate = await native.workflow.start('Gate', { workflowId: 'native', taskQueue: 'wfc', args: ['in'] });
      await gate.signal('Open', 42);
      await gate.signal('Knock');
      await reachesStage(shared.client.Gate.get('native'), 'Closed');
      await gate.signal('Open', 'natively');
      expect(await gate.result()).toBe('in natively');
      expect(shared.logs).toContainEqual(expect.stringContaining('The event Open stays unread'));

      const events = (await gate.fetchHistory()).events ?? [];
      const activities = events.flatMap(
        (event) => event.activityTaskScheduledEventAttributes?.activityType?.name ?? [],
      );
      const timers = events.flatMap((event) => event.timerStartedEventAttributes?.startToFireTimeout?.seconds ?? []);
      expect(activities).toEqual(['note']);
      expect(timers.map(Number)).toEqual([30 * 24 * 60 * 60]);
    });

    it('undoes on a cancellation, and shows a real child', async () => {
      const trip = await native.workflow.start('Trip', { workflowId: 'trip', taskQueue: 'wfc' });
      await reachesStage(shared.client.Hotel.get('trip-hotel'), 'Unconfirmed');
      await trip.cancel();
      await expect(trip.result()).rejects.toMatchObject({ cause: { name: 'CancelledFailure' } });
      expect(shared.inputsOf('trip')).toEqual(['flight booked', 'flight', 'trip cancelled']);
      const child = await native.workflow.getHandle('trip-hotel').describe();
      expect(child).toMatchObject({
        type: 'Hotel',
        status: { name: 'CANCELLED' },
        parentExecution: { workflowId: 'trip' },
      });
    });

    it("fails with the error's own name", async () => {
      const packing = native.workflow.execute('Packing', { workflowId: 'ink', taskQueue: 'wfc', args: ['ink'] });
      await expect(packing).rejects.toMatchObject({ cause: { type: 'OutOfStock', message: 'None left' } });
    });

    it('ignores a repeated eventId whose first use ends the instance during the call', async () => {
      const engine = new TemporalEngine(shared.backend.engine[2] as object);
      onTestFinished(() => engine.close());
      const gate = await (await buildScenarios()).createClient(engine).Gate.start('in');
      const running = await engine.find(gate.id);
      await gate.raise('Open', 'once', { eventId: 'opening' });
      await gate.result();

      const find = vi.spyOn(engine, 'find');
      find.mockResolvedValueOnce(running);
      await gate.raise('Open', 'once', { eventId: 'opening' });
      find.mockResolvedValueOnce(running);
      await expect(gate.raise('Open', 'twice', { eventId: 'other' })).rejects.toEqual(refusedWith('InstanceFinished'));
    });

    it('spreads more than 4 MB of inputs over workflow tasks, and replays that after their size is edited', async () => {
      const deploy = async (bytes: number) => {
        const connection = connect(shared.backend, await build({ ...release(bulky(900_000)), ...bulky(bytes) }), {
          taskQueue: 'bulk',
        });
        onTestFinished(() => connection.engine.close());
        await connection.createWorker().start();
        return connection;
      };
      const before = await deploy(900_000);
      await reachesStage(await before.client.Bulky.start(undefined, { id: 'bulky' }), 'Sent');
      expect(before.inputsOf('bulky').map((text) => text.length)).toEqual(Array(6).fill(900_000));
      await before.engine.close();

      const after = await deploy(1);
      await after.client.Bulky.get('bulky').raise('Go');
      await after.client.Bulky.get('bulky').result();
      expect([after.calls, after.logs]).toEqual([[], []]);
    });

    it('shows when the wait for a cancelled call ends, by a real timer', async () => {
      const hung = await shared.client.Hung.start(undefined, { id: 'hung' });
      await eventually(() => shared.inputsOf('hung')).toEqual(['for ever']);
      await hung.cancel();
      await eventually(() => hung.describe()).toMatchObject({ waitingFor: [{ until: expect.any(String) }] });
      const { events } = await native.workflow.getHandle('hung').fetchHistory();
      const timers = events.flatMap((event) => event.timerStartedEventAttributes?.startToFireTimeout?.seconds ?? []);
      expect(timers.map(Number)).toEqual([300]);
      await hung.terminate();
    });

    it('undoes a run whose history is nearly full, and takes no more events for it with or without a worker', async () => {
      const { engine, client, createWorker, inputsOf } = connect(shared.backend, await build(diary), {
        taskQueue: 'diary',
      });
      onTestFinished(() => engine.close());
      const first = createWorker();
      await first.start();
      const run = await client.Diary.start(undefined, { id: 'diary' });
      await reachesStage(run, 'Open');
      await first.stop();
      const write = async () => {
        for (let entry = 0; entry < 30; entry++) await run.raise('Entry', 'x'.repeat(1_900_000));
      };
      await expect(write()).rejects.toEqual(refusedWith('LimitExceeded'));
      await createWorker().start();
      await expect(run.result()).rejects.toMatchObject({ status: 'Failed', error: { name: 'LimitExceeded' } });
      expect(inputsOf('diary')).toEqual(['opened', 'closed']);
      expect((await collect<{ type: string }>(run.history({ after: 50 }))).at(-1).type).toBe('WorkflowFailed');
    });

    it.each(['owed', 'é'.repeat(256)])('keeps a failed run that is replaced, until that one is purged', async (id) => {
      const { Packing } = shared.client;
      const start = (item: string) => Packing.start(item, { id, ifExists: 'replace' });
      const failed = async () =>
        (await collect<{ id: string }>(Packing.list({ status: 'Failed', idPrefix: id.slice(0, 4) }))).map(
          (one) => one.id,
        );
      await expect((await start('ink')).result()).rejects.toMatchObject({ status: 'Failed' });
      await eventually(failed).toEqual([id]);
      expect(await (await start('pen')).result()).toBe('packed pen');
      await Packing.get(id).purge();

      const [aside] = await failed();
      expect(aside).toMatch(/~[\da-f-]{36}$/);
      const kept = Packing.get(aside);
      expect(await kept.describe()).toMatchObject({ id: aside, input: 'ink', error: { name: 'OutOfStock' } });
      await expect(kept.result()).rejects.toMatchObject({ error: { name: 'OutOfStock' } });
      expect(await collect(kept.history())).toContainEqual(expect.objectContaining({ type: 'ActivityFailed' }));
      await (await start('pad')).result();
      await kept.purge();
      await eventually(failed).toEqual([]);
      expect(await Packing.get(id).result()).toBe('packed pad');
    });

    it('hands on what a terminated run left unread, with no worker and though the caller goes down', async () => {
      const project = await buildScenarios('or-start.yaml');
      const engine = new TemporalEngine({ ...(shared.backend.engine[2] as object), taskQueue: 'post' });
      onTestFinished(() => engine.close());
      const { Postbox } = project.createClient(engine);
      for (const letter of ['one', 'two', 'three']) await Postbox.raiseOrStart('crate', 'Letter', letter, letter);
      await Postbox.get('crate').terminate();
      expect(await Postbox.get('crate').describe()).toMatchObject({ status: 'Pending', input: 'two' });

      vi.spyOn(engine, 'forward').mockRejectedValueOnce(new Error('down'));
      await expect(Postbox.get('crate').terminate()).rejects.toThrow('down');
      const worker = connect(shared.backend, project, { taskQueue: 'post' });
      onTestFinished(() => worker.engine.close());
      await worker.createWorker().start();
      await eventually(() => worker.inputsOf('crate')).toEqual(['three three']);
    });

    it('knows every eventId of a run that has ended', async () => {
      const gate = await shared.client.Gate.start('in');
      const eventIds = Array.from({ length: 30 }, (_, index) => String(index).padEnd(200, '.'));
      for (const eventId of eventIds) await gate.raise('Knock', undefined, { eventId });
      await gate.raise('Open', 'once');
      await gate.result();
      await shared.client.Gate.raiseOrStart(gate.id, 'Knock', undefined, 'again', { eventId: eventIds[0] });
      expect(await gate.describe()).toMatchObject({ status: 'Completed', input: 'in' });
    });

    it('judges an event against a deadline by when it was raised, after an outage too', async () => {
      const project = await build(`
workflow: Offer
output: string
events: { Accept: , Done: }
steps:
  - let: { answer: accepted }
  - { stage: Open, wait: Accept, timeout: 8s, onTimeout: [set: { answer: expired }] }
  - { stage: Decided, wait: Done }
  - return: \${ answer }
`);
      const { engine, client, createWorker } = connect(shared.backend, project, { taskQueue: 'offers' });
      onTestFinished(() => engine.close());
      const work = async (stage: string) => {
        const worker = createWorker();
        await worker.start();
        for (const offer of offers) await reachesStage(offer, stage);
        await worker.stop();
      };
      const offers = [await client.Offer.start(), await client.Offer.start()];
      await work('Open');
      await offers[0].raise('Accept');
      const eventsOf = async ({ id }) => (await native.workflow.getHandle(id).fetchHistory()).events;
      for (const offer of offers) {
        await eventually(async () => (await eventsOf(offer)).some((event) => event.timerFiredEventAttributes)).toEqual(
          true,
        );
      }
      await offers[1].raise('Accept');
      await work('Decided');
      for (const offer of offers) await offer.raise('Done');
      await createWorker().start();
      expect(await Promise.all(offers.map((offer) => offer.result()))).toEqual(['accepted', 'expired']);
    });

    it('serves a client with no worker', async () => {
      const { engine, client, createWorker, inputsOf } = connect(shared.backend, await buildScenarios(), {
        taskQueue: 'outage',
      });
      const request = { requestId: 'r', approver: 'boss@example.com', summary: '' };
      const [wanted, unwanted] = [await client.Approval.start(request), await client.Approval.start(request)];
      await unwanted.cancel('Never mind');
      expect(await wanted.describe()).toMatchObject({ status: 'Pending', version: null, input: request });

      const first = createWorker();
      const gate = await client.Gate.start('in');
      await first.start();
      await expect(unwanted.result()).rejects.toMatchObject({ status: 'Cancelled', error: { message: 'Never mind' } });
      expect(inputsOf(unwanted.id)).toEqual([]);
      await reachesStage(gate, 'Closed');
      await first.stop();
      expect(await gate.describe()).toMatchObject({ status: 'Running', state: { knocks: 0 } });
      await gate.terminate();
      expect((await gate.describe()).status).toBe('Terminated');
      await engine.close();
    });

    it('bundles compiled code from a folder where wfc is not installed', async () => {
      const { files } = await build('workflow: Far\noutput: string\nsteps:\n  - return: away\n');
      const compiled = [...files]
        .filter(([path]) => path.endsWith('.ts'))
        .map(([path, text]) => [path.replace(/ts$/, 'js'), transformSync(text, { loader: 'ts' }).code]);
      const moduleUrl = pathToFileURL(join(temporaryProject(Object.fromEntries(compiled)), 'program.js')).href;
      const { program } = await build('workflow: Far\noutput: string\nsteps:\n  - return: near\n');
      const engine = shared.backend.open({ taskQueue: 'far' });
      await engine.createWorker({ ...program, moduleUrl }, {}, {}).start();
      expect(await native.workflow.execute('Far', { workflowId: 'far', taskQueue: 'far' })).toBe('away');
      await engine.close();
    });

    it('keeps a schedule in step with the definition', async () => {
      const deploy = async (schedule: string) => {
        const { engine, createWorker } = connect(shared.backend, await nightly(schedule), { taskQueue: 'nights' });
        await createWorker().start();
        return engine;
      };
      const schedule = native.schedule.getHandle('wfc:nights:Nightly');
      await (await deploy('schedule: { cron: "0 3 1 1 *", input: old }')).close();
      const engine = await deploy('schedule: { cron: "0 4 1 1 *", timezone: Europe/Paris, input: new }');
      const { spec, policies } = await schedule.describe();
      expect([spec.timezone, spec.calendars?.[0].hour[0].start, policies.overlap]).toEqual(['Europe/Paris', 4, 'SKIP']);
      await schedule.trigger();
      const listed = async () => (await engine.list({}, { limit: 10 })).instances;
      await eventually(listed).toMatchObject([{ workflow: 'Nightly', status: 'Completed' }]);
      expect((await engine.describe((await listed())[0])).input).toBe('new');
      await engine.close();

      await eventually(async () => (await collect(native.schedule.list())).length).toEqual(1);
      await (await deploy('')).close();
      await expect(schedule.describe()).rejects.toMatchObject({ name: 'ScheduleNotFoundError' });
    });

    it.each([
      [
        'Europe/Paris',
        '03-31',
        '10-27',
        ['*/20 * * * *', '30 1 * * *', '0 3 * * *', '0 8 */2 * FRI-SUN'],
        ['30 2 * * *', '0 */2 * * *'],
      ],
      ['Europe/London', '03-31', '10-27', ['0 0 * * *', '0 */2 * * *', '0 1 * * 1-5'], ['0 1 * * *']],
      [
        'America/New_York',
        '03-10',
        '11-03',
        ['0 0 * * *', '*/20 0-3 * * *', '0 3 * * 7'],
        ['30 1 * * *', '30 2 * * *'],
      ],
      ['America/Santiago', '04-07', '09-08', ['0 9 * * *', '30 */1 * * *', '0 22 * * *'], ['0 0 * * *', '0 9 * * 0']],
      ['Australia/Adelaide', '04-07', '10-06', ['10 * * * *', '0,30 1,3 * * *'], ['0 2 * * *']],
      ['Australia/Lord_Howe', '04-07', '10-06', ['*/10 * * * *', '0 3,23 * * *'], ['0 * * * *', '0 1 * * *']],
      ['Pacific/Chatham', '04-07', '09-29', ['0 * * * *', '0 0,4 * * *'], ['30 2 * * *']],
      ['Asia/Kolkata', '03-31', '10-27', ['30 2 * * *', '15 * ? * SAT-SUN'], ['0 0 L * *', '0 0 * * FRIL']],
    ])('gives the same ticks when the clocks of %s change, or refuses', async (timezone, one, other, kept, refused) => {
      const specOf = (cron) => toScheduleSpec('Nightly', { cron, timezone }, Date.UTC(2030, 0));
      for (const cron of refused) expect(() => specOf(cron), cron).toThrow('cannot follow the schedule of Nightly');
      for (const cron of kept) {
        const scheduleId = `${timezone} ${cron}`;
        const action = { type: 'startWorkflow', workflowType: 'None', taskQueue: 'none' } as const;
        const schedule = await native.schedule.create({
          scheduleId,
          spec: specOf(cron),
          action,
          state: { paused: true },
        });
        for (const date of [one, other]) {
          const [from, to] = [-3, 3].map((days) => Date.parse(`2030-${date}T00:00:01Z`) + days * 86_400_000);
          const range = { startTime: { seconds: from / 1000 }, endTime: { seconds: to / 1000 } };
          const found = await native.workflowService.listScheduleMatchingTimes({
            namespace: 'default',
            scheduleId,
            ...range,
          });
          const ticks = found.startTime.map(({ seconds }) => Number(seconds) * 1000);
          expect(ticks, `${cron} on ${date}`).toEqual(ticksOf(new Crontab(cron, timezone), from, to));
        }
        await schedule.delete();
      }
    });

    it('does not run a workflow called default in place of one that it lacks', async () => {
      const built = await build('workflow: default\noutput: string\nsteps: [return: ran]');
      const { engine, createWorker } = connect(shared.backend, built, { taskQueue: 'defaults' });
      await createWorker().start();
      const other = await native.workflow.start('Other', { workflowId: 'other', taskQueue: 'defaults' });
      const failure = async () =>
        (await other.fetchHistory()).events?.find((event) => event.workflowTaskFailedEventAttributes)
          ?.workflowTaskFailedEventAttributes?.failure;
      await eventually(failure).toMatchObject({ message: 'This worker has no workflow "Other"' });
      expect(await native.workflow.execute('default', { workflowId: 'default', taskQueue: 'defaults' })).toBe('ran');
      await other.terminate();
      await engine.close();
    });

    it('refuses a schedule that Temporal would read in another way, and retention', async () => {
      const { createWorker } = connect(shared.backend, await nightly('schedule: { cron: "0 3 1 * MON", input: x }'));
      expect(() => createWorker()).toThrow(/schedule of Nightly.*not both/);
      expect(() => createWorker({ schedules: false, retention: '1d' })).toThrow(/Temporal decides itself how long/);
    });
  });
});
