import { afterEach, beforeEach, describe, expect, type Mock, test, vi } from 'vitest';
import {
  type Engine,
  InstanceExists,
  InstanceFinished,
  InstanceNotFound,
  InvalidData,
  InvalidStatus,
  LimitExceeded,
  type Limits,
  ResultTimeout,
  type Worker,
  WorkflowFailed,
} from 'wfc';
import { all, awkwardIds, generated, silent, until } from './project.js';

export interface Setup {
  /** What the client uses. */
  engine: Engine;
  /** What the worker uses, where that is another engine on the same data. */
  workerEngine?: Engine;
  /** Runs after the worker has stopped and the engines are closed. */
  cleanUp?(): unknown;
}

const limits = { payloadBytes: 50_000, unreadEvents: 5 };
const farAhead = '2099-01-01T00:00:00.000Z';

/** Every call and error of the client. `setUp` gives an engine with these limits on an empty database. */
export function clientSuite(setUp: (options: { limits: Partial<Limits> }) => Setup | Promise<Setup>) {
  let setup: Setup;
  let client: ReturnType<typeof generated.createClient>;
  let worker: Worker;
  let activities: Record<string, Mock>;

  async function startWorker() {
    worker = generated.createWorker(setup.workerEngine ?? setup.engine, activities, { logger: silent });
    await worker.start();
  }

  /** An Approval that has reserved its order and waits for the decision. */
  async function waiting(order = 'a', options = {}) {
    const run = await client.Approval.start({ order }, options);
    await until(run, { waitingFor: [{ kind: 'event' }] });
    return run;
  }

  async function finished(order = 'a') {
    const run = await client.Approval.start({ order });
    await run.raise('Decided', { approved: true }, { eventId: 'decision' });
    await run.result();
    return run;
  }

  const ids = async (instances) => (await all(instances)).map(({ id }) => id);

  beforeEach(async () => {
    setup = await setUp({ limits });
    client = generated.createClient(setup.engine);
    activities = { reserve: vi.fn(), release: vi.fn(), charge: vi.fn(() => 'receipt') };
    await startWorker();
  });

  afterEach(async () => {
    await worker.stop();
    await setup.engine.close();
    await setup.workerEngine?.close();
    await setup.cleanUp?.();
  });

  describe('start', () => {
    test('takes the id from the option, the workflow, or a UUID', async () => {
      expect((await client.Approval.start({ order: 'a' }, { id: 'mine' })).id).toBe('mine');
      expect((await client.Approval.start({ order: 'a' })).id).toBe('order-a');
      expect((await client.Echo.start(1)).id).toMatch(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
    });

    test('gives back any JSON value as it went in', async () => {
      const odd = JSON.parse('{"__proto__":{"a":1},"constructor":2}');
      for (const value of [null, 0, false, '', [], {}, 'a\u0000b\ud800', odd]) {
        expect(JSON.stringify(await (await client.Echo.start(value)).result())).toBe(JSON.stringify(value));
      }
    });

    test('needs no argument where there is no input, whatever the workflow is called', async () => {
      expect(await (await client.constructor.start()).result()).toBe(1);
      const run = await (await client).then.start(null, { id: 'x' });
      await run.raise('Go');
      expect(await run.result()).toBeNull();
      await expect(client.then.start({ id: 'y' })).rejects.toThrow(/input of then must be left out/);
    });

    test.each([
      [{}, /order/],
      [{ order: 1 }, /order/],
      [{ order: 'a', colour: 'red' }, /colour/],
      [{ order: 'a', lines: [{ sku: 's', parts: [{ sku: 2 }] }] }, /lines\[0\]\.parts\[0\]\.sku/],
      [{ order: 1n }, /order is a BigInt/],
      [{ order: 'a', lines: new Map() }, /lines is a value of type Map/],
      [{ order: 'a\nb' }, /instanceId of Approval.*control character/],
    ])('refuses wrong input %#, names the place and stores nothing', async (input, message) => {
      const error = await client.Approval.start(input).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(InvalidData);
      expect(error).toMatchObject({ name: 'InvalidData', message: expect.stringMatching(message) });
      expect(await all(client.Approval.list())).toEqual([]);
    });

    test.each([
      { id: '' },
      { id: 'x'.repeat(257) },
      { id: 'a\tb' },
      { id: 7 },
      { ID: 'a' },
      { ifExists: 'ignore' },
      { startAt: 'tomorrow' },
      { startAt: '2030-01-01T09:00' },
      { startAt: new Date(Number.NaN) },
    ])('refuses wrong options %#', async (options) => {
      await expect(client.Echo.start(1, options)).rejects.toThrow(InvalidData);
    });

    test('refuses a payload past the limits', async () => {
      await expect(client.Echo.start('x'.repeat(50_000))).rejects.toThrow(LimitExceeded);
      const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
      await expect(client.Echo.start(nested(101))).rejects.toThrow(LimitExceeded);
      expect(await (await client.Echo.start(nested(100))).result()).toEqual(nested(100));
    });

    test('refuses a taken id, unless told to use or replace it', async () => {
      const run = await waiting('a', { id: 'x' });
      await expect(client.Approval.start({ order: 'b' }, { id: 'x' })).rejects.toThrow(InstanceExists);
      const replace = () => client.Approval.start({ order: 'b' }, { id: 'x', ifExists: 'replace' });
      await expect(replace()).rejects.toThrow(InstanceExists);
      const same = await client.Approval.start({ order: 'b' }, { id: 'x', ifExists: 'use' });
      expect((await same.describe()).input).toEqual({ order: 'a' });

      await run.terminate();
      await expect(client.Approval.start({ order: 'b' }, { id: 'x' })).rejects.toThrow(InstanceExists);
      await until(await replace(), { status: 'Running', input: { order: 'b' } });
    });

    test('keeps a failed instance that it replaces, under another id', async () => {
      activities.charge.mockRejectedValueOnce(new Error('down'));
      await expect((await client.Payment.start({ card: 'a' }, { id: 'x' })).result()).rejects.toThrow(WorkflowFailed);
      await (await client.Payment.start({ card: 'b' }, { id: 'x', ifExists: 'replace' })).result();
      const [id] = await ids(client.Payment.list({ status: 'Failed', idPrefix: 'x~' }));
      await client.Payment.get(id).retry();
      await until(client.Payment.get(id), { input: { card: 'a' }, output: 'receipt' });
    });

    test('lets exactly one of several starts have an id', async () => {
      const starts = await Promise.allSettled([1, 2, 3, 4].map((n) => client.Echo.start(n, { id: 'x' })));
      expect(starts.map((start) => (start.status === 'rejected' ? start.reason.name : 'won')).sort()).toEqual([
        ...Array(3).fill('InstanceExists'),
        'won',
      ]);
    });

    test('keeps one namespace of ids for all workflows', async () => {
      await (await client.Echo.start(1, { id: 'x' })).result();
      for (const ifExists of [undefined, 'use', 'replace']) {
        await expect(client.Text.start('a', { id: 'x', ifExists })).rejects.toThrow(InstanceExists);
      }
      await expect(client.Approval.raiseOrStart('x', 'Poked', null, { order: 'a' })).rejects.toThrow(InstanceExists);
      await expect(client.Text.get('x').describe()).rejects.toThrow(InstanceNotFound);
      await expect(client.Text.get('x').purge()).rejects.toThrow(InstanceNotFound);
    });

    test('waits for startAt, and not for one in the past', async () => {
      const later = await client.Echo.start(1, { startAt: new Date(farAhead) });
      expect(await (await client.Echo.start(2, { startAt: '2001-01-01' })).result()).toBe(2);
      expect(await later.describe()).toMatchObject({ status: 'Pending', version: null });
    });

    test('refuses an input that only a frozen version takes', async () => {
      await expect(client.Shipment.start({ parcel: 'p' })).rejects.toThrow(/carrier/);
    });
  });

  describe('a handle', () => {
    test('describes the instance', async () => {
      const run = await waiting();
      await run.raise('Noted', 'urgent');
      await run.raise('Poked');
      await until(run, { state: { notes: ['urgent'] }, unreadEvents: 1 });
      const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]{12}Z$/);
      // Only a server names a caller that gave no name.
      const { by, ...described } = await run.describe();
      expect([undefined, { start: 'WFC_TOKEN' }]).toContainEqual(by);
      expect(described).toEqual({
        actions: ['raise', 'suspend', 'resume', 'cancel', 'terminate'],
        id: 'order-a',
        workflow: 'Approval',
        version: 1,
        status: 'Running',
        stage: 'Waiting for a decision',
        state: { notes: ['urgent'], counts: [] },
        input: { order: 'a' },
        output: null,
        error: null,
        waitingFor: [{ kind: 'event', step: 'Decided', name: 'Decided' }],
        unreadEvents: 1,
        parentId: null,
        createdAt: time,
        updatedAt: time,
      });
    });

    test.each([
      ['nobody', InstanceNotFound],
      ['', InvalidData],
    ])('rejects every call on the id %j', async (id, error) => {
      const run = client.Approval.get(id);
      for (const call of ['result', 'describe', 'suspend', 'resume', 'cancel', 'terminate', 'retry', 'purge']) {
        await expect(run[call](), call).rejects.toThrow(error);
      }
      await expect(run.raise('Poked')).rejects.toThrow(error);
      await expect(all(run.history())).rejects.toThrow(error);
    });

    test('refuses to change a finished instance', async () => {
      const run = await finished();
      for (const call of ['suspend', 'resume', 'cancel', 'terminate']) {
        await expect(run[call](), call).rejects.toThrow(InstanceFinished);
      }
      await expect(run.raise('Poked')).rejects.toThrow(InstanceFinished);
      await run.raise('Decided', { approved: false }, { eventId: 'decision' });
      expect(await run.result()).toBe(true);
    });

    test('works with any id', async () => {
      for (const id of awkwardIds) {
        const run = await client.Approval.start({ order: 'a' }, { id });
        await run.suspend();
        await run.resume();
        await run.raise('Decided', { approved: true });
        expect(await run.result()).toBe(true);
        expect((await run.describe()).id).toBe(id);
        expect((await all(run.history()))[0]).toMatchObject({ instanceId: id });
        expect(await ids(client.Approval.list({ idPrefix: id }))).toEqual([id]);
        await run.purge();
      }
    });
  });

  describe('result', () => {
    test('follows continueAsNew', async () => {
      expect(await (await client.Countdown.start(5)).result()).toBe('lift-off');
    });

    test('throws WorkflowFailed with the error', async () => {
      activities.charge.mockRejectedValue(new generated.Declined({ reason: 'expired' }, 'No funds'));
      const error = await (await client.Payment.start({ card: 'c' })).result().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(WorkflowFailed);
      expect(error).toMatchObject({
        name: 'WorkflowFailed',
        status: 'Failed',
        error: { name: 'Declined', message: 'No funds', step: 'charge', data: { reason: 'expired' } },
      });
    });

    test('leaves the instance alone after a timeout or a signal', async () => {
      const run = await waiting();
      await expect(run.result({ timeout: '20ms' })).rejects.toThrow(ResultTimeout);
      await expect(run.result({ timeout: 0 })).rejects.toThrow(ResultTimeout);
      const reason = new Error('enough');
      await expect(run.result({ signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
      const controller = new AbortController();
      const waits = [{}, { timeout: '1h' }].map((rest) => run.result({ ...rest, signal: controller.signal }));
      controller.abort(reason);
      expect(await Promise.allSettled(waits)).toEqual(Array(2).fill({ status: 'rejected', reason }));
      await expect(run.result({ timeout: 'soon' })).rejects.toThrow(InvalidData);
      expect((await run.describe()).status).toBe('Running');
    });

    test('gives a result that is already there, even with no time to wait', async () => {
      expect(await (await finished()).result({ timeout: 0 })).toBe(true);
    });

    test('takes a timeout longer than a timer can hold', async () => {
      const run = await waiting();
      const result = run.result({ timeout: '60d' });
      await expect(run.result({ timeout: 20 })).rejects.toThrow(ResultTimeout);
      await run.raise('Decided', { approved: false });
      expect(await result).toBe(false);
    });
  });

  describe('raise', () => {
    test('matches the name without regard to case, and ignores a repeated eventId', async () => {
      const run = await waiting();
      await run.raise('noted', 'one', { eventId: 'e1' });
      await run.raise('NOTED', 'two', { eventId: 'e1' });
      await run.raise('Noted', '');
      await run.raise('Decided', { approved: true });
      await run.result();
      expect((await run.describe()).state.notes).toEqual(['one', '']);
    });

    test.each([
      [['Decide', { approved: true }], /no event "Decide".*Decided/],
      [['constructor'], /no event/],
      [['Decided'], /payload of Decided/],
      [['Decided', { approved: 'yes' }], /approved/],
      [['Decided', { approved: true, by: 'me' }], /by/],
      [['Poked', { hard: true }], /left out/],
      [['Poked', null, { eventID: 'e' }], /eventID/],
      [['Poked', null, { eventId: '' }], /eventId/],
    ])('refuses %j', async (call, message) => {
      const run = await waiting();
      await expect(run.raise(...call)).rejects.toThrow(InvalidData);
      await expect(run.raise(...call)).rejects.toThrow(message);
      expect(await run.describe()).toMatchObject({ status: 'Running', unreadEvents: 0 });
    });

    test('keeps an event that is raised while no worker runs', async () => {
      await worker.stop();
      const run = await client.Approval.start({ order: 'needs a poke' });
      await run.raise('Poked');
      await run.raise('Decided', { approved: true });
      expect(await run.describe()).toMatchObject({ status: 'Pending', unreadEvents: 2 });
      await startWorker();
      expect(await run.result()).toBe(true);
    });

    test('refuses an event past the limit of unread ones', async () => {
      const run = await waiting();
      for (let count = 0; count < limits.unreadEvents; count++) await run.raise('Poked');
      await expect(run.raise('Poked')).rejects.toThrow(LimitExceeded);
    });

    test("drops the fields that the instance's version does not know", async () => {
      const contract = generated.api.contracts.find(([{ name }]) => name === 'Shipment');
      await setup.engine.start(contract, { id: 'old', input: { parcel: 'p' } });
      const run = client.Shipment.get('old');
      await until(run, { version: 1 });
      await run.raise('Delivered', { to: 'door', photo: 'p.jpg' });
      expect(await run.result()).toBe('{"to":"door"}');
    });
  });

  describe('raiseOrStart', () => {
    test('starts once, however many call at once', async () => {
      const notes = ['a', 'b', 'c'];
      const [run] = await Promise.all(
        notes.map((note) => client.Approval.raiseOrStart('x', 'Noted', note, { order: 'o' })),
      );
      await run.raise('Decided', { approved: true });
      await run.result();
      expect((await run.describe()).state.notes.sort()).toEqual(notes);
      expect(activities.reserve).toHaveBeenCalledTimes(1);
    });

    test('replaces a finished instance', async () => {
      await finished();
      const run = await client.Approval.raiseOrStart('order-a', 'Decided', { approved: false }, { order: 'b' });
      expect(await run.result()).toBe(false);
    });

    test('checks the payload and the input, and needs neither where none is declared', async () => {
      await expect(client.Approval.raiseOrStart('x', 'Noted', 1, { order: 'o' })).rejects.toThrow(InvalidData);
      await expect(client.Approval.raiseOrStart('x', 'Noted', 'a', {})).rejects.toThrow(InvalidData);
      expect(await (await client.then.raiseOrStart('x', 'Go')).result()).toBeNull();
    });
  });

  describe('control', () => {
    test('suspend keeps events until resume', async () => {
      const run = await waiting();
      await run.suspend();
      const result = run.result();
      await run.raise('Decided', { approved: true });
      await expect(run.result({ timeout: 50 })).rejects.toThrow(ResultTimeout);
      expect((await run.describe()).status).toBe('Suspended');
      await run.resume();
      expect(await result).toBe(true);
    });

    test('cancel lifts a suspension, and undoes', async () => {
      const run = await waiting();
      await run.suspend();
      await run.cancel('changed my mind');
      await expect(run.result()).rejects.toMatchObject({ status: 'Cancelled', error: { message: 'changed my mind' } });
      expect(activities.release).toHaveBeenCalledTimes(1);
    });

    test('terminate needs no worker, undoes nothing, and reaches children, as purge does', async () => {
      const parent = await client.Parent.start('a', { id: 'parent' });
      await until(parent, { waitingFor: [{ kind: 'child', name: 'order-a' }] });
      const child = client.Approval.get('order-a');
      await until(child, { parentId: 'parent', waitingFor: [{ kind: 'event' }] });
      await worker.stop();

      await expect(parent.purge()).rejects.toThrow(InvalidStatus);
      await expect(parent.terminate({ why: 'x' })).rejects.toThrow(InvalidData);
      await parent.terminate('stuck');
      await expect(parent.result()).rejects.toMatchObject({ status: 'Terminated', error: { message: 'stuck' } });
      expect((await child.describe()).status).toBe('Terminated');
      expect(activities.release).not.toHaveBeenCalled();

      await parent.purge();
      await expect(parent.describe()).rejects.toThrow(InstanceNotFound);
      await expect(child.describe()).rejects.toThrow(InstanceNotFound);
    });

    test("a child's error keeps its causes", async () => {
      activities.reserve.mockRejectedValue(
        new Error('down', { cause: Object.assign(new Error('expired'), { code: 7 }) }),
      );
      const run = await client.Parent.start('a');
      await expect(run.result()).rejects.toThrow('down; caused by Error: expired (code 7)');
      const error = { cause: { cause: { message: 'expired', code: 7 } } };
      expect(await run.describe()).toMatchObject({ error });
      expect((await all(run.history())).at(-1)).toMatchObject({ error });
    });

    test('retry goes on from the step that failed, with the same idempotency key', async () => {
      activities.charge.mockRejectedValueOnce(new Error('down'));
      const run = await client.Payment.start({ card: 'c' });
      await expect(run.result()).rejects.toThrow(WorkflowFailed);
      await run.retry();
      expect(await run.result()).toBe('receipt');
      const [first, second] = activities.charge.mock.calls.map(([, context]) => context.idempotencyKey);
      expect(second).toBe(first);
    });

    test('retry is refused unless it failed, and works after undos too', async () => {
      await expect((await waiting()).retry()).rejects.toThrow(InvalidStatus);
      await expect((await finished('b')).retry()).rejects.toThrow(InvalidStatus);
      activities.charge.mockRejectedValue(new Error('down'));
      const run = await client.Payment.start({ card: 'c', reserves: true });
      await expect(run.result()).rejects.toThrow(WorkflowFailed);
      activities.charge.mockResolvedValue('receipt');
      await run.retry();
      expect(await run.result()).toBe('receipt');
    });
  });

  describe('history', () => {
    test('gives every event in order, across pages', async () => {
      const run = await client.Long.start(600);
      await run.result();
      const events = await all(run.history());
      expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
      expect(events.filter(({ type }) => type === 'ActivityCompleted')).toHaveLength(600);
      expect(events.at(-1).type).toBe('WorkflowCompleted');
      expect(await all(run.history({ after: 10, limit: 700 }))).toEqual(events.slice(10, 710));
      expect(await all(run.history({ after: events.length }))).toEqual([]);
      await expect(all(run.history({ after: -1 }))).rejects.toThrow(InvalidData);
    });
  });

  describe('list', () => {
    test('gives summaries of one workflow, newest first, and filters them', async () => {
      const first = await finished('a_1');
      await waiting('ab1');
      await (await waiting('A_2')).suspend();
      await client.Echo.start(1, { id: 'order-other' });
      const list = (options?) => ids(client.Approval.list(options));

      expect(await list()).toEqual(['order-A_2', 'order-ab1', 'order-a_1']);
      const { state, input, output, ...summary } = await first.describe();
      expect(await all(client.Approval.list({ status: 'Completed' }))).toEqual([summary]);
      expect(await list({ status: ['Running', 'Suspended'] })).toEqual(['order-A_2', 'order-ab1']);
      expect(await list({ status: [] })).toEqual([]);
      expect(await list({ idPrefix: 'order-a_' })).toEqual(['order-a_1']);
      expect(await list({ createdBefore: summary.createdAt })).toEqual([]);
      expect(await list({ createdAfter: new Date(farAhead) })).toEqual([]);
      expect(await list({ createdAfter: '2001-01-01', createdBefore: farAhead })).toHaveLength(3);
      await expect(list({ status: 'running' })).rejects.toThrow(InvalidData);
    });

    test('gives each instance once, across pages', async () => {
      const names = Array.from({ length: 520 }, (_, index) => `n${index}`);
      for (let from = 0; from < names.length; from += 52) {
        await Promise.all(names.slice(from, from + 52).map((id) => client.Echo.start(1, { id })));
      }
      expect((await ids(client.Echo.list())).sort()).toEqual(names.sort());
    });
  });
}
