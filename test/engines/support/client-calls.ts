import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Backend, type Connection, connect } from './backend.js';
import { eventually, reachesStage } from './eventually.js';
import { buildScenarios } from './project.js';

export const refusedWith = (name: string) => expect.objectContaining({ name });

export async function collect<Item>(items: AsyncIterable<Item>) {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** Gives the tests around it a server with one running worker. */
export function withWorker(start: () => Promise<Backend>, build = buildScenarios) {
  const shared = {} as Connection & { backend: Backend };
  beforeAll(async () => {
    const backend = await start();
    Object.assign(shared, connect(backend, await build()), { backend });
    await shared.createWorker().start();
  });
  afterAll(async () => {
    await shared.engine?.close();
    await shared.backend?.stop();
  });
  return shared;
}

/** The client's calls that every engine has. */
export function describeClientCalls(start: () => Promise<Backend>, { lists }: { lists: boolean }) {
  describe.concurrent("the client's calls", () => {
    const shared = withWorker(start);

    async function closedGate(id: string) {
      const gate = await shared.client.Gate.start('in', { id });
      await reachesStage(gate, 'Closed');
      return gate;
    }

    it('describes an instance while it waits, and after its end', async () => {
      const gate = await closedGate('described');
      await gate.raise('knock');
      await eventually(async () => (await gate.describe()).state).toEqual({ knocks: 1 });
      const waiting = await gate.describe();
      expect(waiting).toMatchObject({ id: 'described', workflow: 'Gate', version: 1, status: 'Running', input: 'in' });
      expect(waiting).toMatchObject({ output: null, error: null, unreadEvents: 0, parentId: null });
      expect(waiting.waitingFor).toEqual([{ kind: 'event', step: 'Open', name: 'Open', until: expect.any(String) }]);

      await gate.raise('Open', 'now');
      expect(await gate.result()).toBe('in now');
      const ended = { status: 'Completed', stage: 'Closed', output: 'in now', waitingFor: [], state: { knocks: 1 } };
      expect(await gate.describe()).toMatchObject({ ...ended, createdAt: waiting.createdAt });
    });

    it('refuses, uses or replaces a taken id', async () => {
      const { Gate, Echo } = shared.client;
      const id = 'taken';
      const gate = await closedGate(id);
      await expect(Gate.start('again', { id })).rejects.toEqual(refusedWith('InstanceExists'));
      await expect(Gate.start('again', { id, ifExists: 'replace' })).rejects.toEqual(refusedWith('InstanceExists'));
      await expect(Echo.start(1, { id, ifExists: 'use' })).rejects.toEqual(refusedWith('InstanceExists'));
      await Gate.start('again', { id, ifExists: 'use' });
      await gate.raise('Open', 'first');
      expect(await gate.result()).toBe('in first');

      await expect(Gate.start('again', { id })).rejects.toEqual(refusedWith('InstanceExists'));
      await expect(Echo.start(1, { id, ifExists: 'replace' })).rejects.toEqual(refusedWith('InstanceExists'));
      await Gate.start('again', { id, ifExists: 'replace' });
      await gate.raise('Open', 'second');
      expect(await gate.result()).toBe('again second');
    });

    it('lets one of several starts at once have the id', async () => {
      const starts = await Promise.allSettled([1, 2, 3].map(() => shared.client.Gate.start('in', { id: 'contested' })));
      const outcomes = starts.map((start) => (start.status === 'fulfilled' ? 'started' : start.reason.name));
      expect(outcomes.sort()).toEqual(['InstanceExists', 'InstanceExists', 'started']);
    });

    it("finds neither an unknown id nor another workflow's", async () => {
      await closedGate('foreign');
      for (const handle of [shared.client.Hotel.get('nobody'), shared.client.Hotel.get('foreign')]) {
        for (const call of ['describe', 'result', 'cancel', 'terminate', 'suspend', 'purge']) {
          await expect(handle[call](), call).rejects.toEqual(refusedWith('InstanceNotFound'));
        }
        await expect(handle.raise('Confirmed')).rejects.toEqual(refusedWith('InstanceNotFound'));
      }
    });

    it('ignores a repeated eventId, and refuses any other change after the end', async () => {
      const gate = await closedGate('repeated');
      for (const eventId of ['a', 'a', 'b']) await gate.raise('Knock', undefined, { eventId });
      await gate.raise('Open', 'once', { eventId: 'c' });
      await gate.result();
      expect((await gate.describe()).state).toEqual({ knocks: 2 });
      await gate.raise('Open', 'once', { eventId: 'c' });
      await expect(gate.raise('Open', 'late')).rejects.toEqual(refusedWith('InstanceFinished'));
      for (const call of ['cancel', 'terminate', 'suspend', 'resume']) {
        await expect(gate[call](), call).rejects.toEqual(refusedWith('InstanceFinished'));
      }
      await expect(gate.retry()).rejects.toEqual(refusedWith('InvalidStatus'));
    });

    it('takes no step before startAt, and none at all if it is cancelled first', async () => {
      const { Echo } = shared.client;
      const never = await Echo.start(1, { id: 'never', startAt: new Date(Date.now() + 3_600_000) });
      const startAt = Date.now() + 500;
      const soon = await Echo.start(2, { id: 'soon', startAt: new Date(startAt) });
      expect(await soon.result()).toBe(2);
      expect(Date.now()).toBeGreaterThanOrEqual(startAt);
      expect(await never.describe()).toMatchObject({ status: 'Pending', version: null });
      await never.cancel();
      await expect(never.result()).rejects.toMatchObject({ status: 'Cancelled' });
      expect(shared.inputsOf('never')).toEqual([]);
    });

    it('keeps events while it is suspended', async () => {
      const gate = await closedGate('suspended');
      await gate.suspend();
      await gate.suspend();
      await gate.raise('Open', 'later');
      await eventually(() => gate.describe()).toMatchObject({ status: 'Suspended', unreadEvents: 1 });
      await sleep(200);
      expect(shared.inputsOf('suspended')).toEqual([]);
      await gate.resume();
      expect(await gate.result()).toBe('in later');
    });

    it('lifts a suspension to cancel', async () => {
      const hotel = await shared.client.Hotel.start(undefined, { id: 'lifted' });
      await reachesStage(hotel, 'Unconfirmed');
      await hotel.suspend();
      await hotel.cancel('Enough');
      await expect(hotel.result()).rejects.toMatchObject({ status: 'Cancelled' });
      expect((await hotel.describe()).error).toMatchObject({ name: 'Cancelled', message: 'Enough' });
      expect(shared.inputsOf('lifted')).toEqual(['hotel booked', 'hotel']);
    });

    it('terminates and purges an instance with its child, and undoes nothing', async () => {
      const trip = await shared.client.Trip.start(undefined, { id: 'ended' });
      const hotel = shared.client.Hotel.get('ended-hotel');
      await reachesStage(hotel, 'Unconfirmed');
      expect((await hotel.describe()).parentId).toBe('ended');
      await expect(trip.purge()).rejects.toEqual(refusedWith('InvalidStatus'));
      await trip.terminate('Fraud');
      await expect(trip.result()).rejects.toMatchObject({ status: 'Terminated', error: { message: 'Fraud' } });
      await expect(hotel.result()).rejects.toMatchObject({ status: 'Terminated' });
      expect([shared.inputsOf('ended'), shared.inputsOf('ended-hotel')]).toEqual([['flight booked'], ['hotel booked']]);

      await trip.purge();
      await expect(trip.describe()).rejects.toEqual(refusedWith('InstanceNotFound'));
      await expect(hotel.describe()).rejects.toEqual(refusedWith('InstanceNotFound'));
    });

    it('raises ChildStopped in the parent of a terminated child', async () => {
      const trip = await shared.client.Trip.start(undefined, { id: 'bereft' });
      const hotel = shared.client.Hotel.get('bereft-hotel');
      await reachesStage(hotel, 'Unconfirmed');
      await hotel.terminate();
      await expect(trip.result()).rejects.toMatchObject({ status: 'Failed', error: { name: 'ChildStopped' } });
      expect(shared.inputsOf('bereft')).toEqual(['flight booked', 'flight', 'trip failed']);
    });

    it('leaves the instance alone when result() runs out of time', async () => {
      const gate = await closedGate('waited');
      await expect(gate.result({ timeout: 100 })).rejects.toEqual(refusedWith('ResultTimeout'));
      expect((await gate.describe()).status).toBe('Running');
    });

    it('rejects a result() that is waiting when the engine is closed', async () => {
      await closedGate('outlived');
      const { engine, client } = connect(shared.backend, await buildScenarios());
      const gate = client.Gate.get('outlived');
      const result = gate.result().catch(String);
      await gate.describe();
      await engine.close();
      expect(await result).toMatch(/closed/);
    });

    it('aborts the signal of an activity that lost a race or ran out of time', async () => {
      const impatient = await shared.client.Impatient.start(undefined, { id: 'impatient' });
      await eventually(() => shared.inputsOf('impatient')).toEqual(['for ever']);
      await impatient.raise('GiveUp');
      expect(await impatient.result()).toBe('ActivityFailed');
      expect(shared.signals.get('impatient too long')?.aborted).toBe(true);
      await eventually(() => shared.signals.get('impatient for ever')?.aborted).toEqual(true);
    });

    it('makes a call that was reached, with its signal aborted, though the run ends in the same turn', async () => {
      const doomed = await shared.client.Doomed.start(undefined, { id: 'doomed' });
      await expect(doomed.result()).rejects.toMatchObject({ error: { name: 'Failed', message: 'No luck' } });
      await eventually(() => shared.inputsOf('doomed')).toEqual(['reached, so made']);
      expect(shared.signals.get('doomed reached, so made')?.aborted).toBe(true);
    });

    it('loses no call of a wide fan-out', async () => {
      const fanOut = await shared.client.FanOut.start(250, { id: 'wide' });
      expect(await fanOut.result()).toBe(250);
      expect(shared.inputsOf('wide')).toHaveLength(250);
    });

    it(lists ? 'acts on all that match' : 'refuses to act on all', async () => {
      const { Gate } = shared.client;
      const filter = { idPrefix: 'many-', status: 'Running' };
      if (!lists) return expect(Gate.all(filter).cancel()).rejects.toThrow(/cannot list instances/);
      const gates = await Promise.all(['many-1', 'many-2'].map(closedGate));
      await eventually(async () => (await collect(Gate.list(filter))).length).toEqual(2);
      expect(await Gate.all(filter).raise('knock', null, { by: 'ann' })).toEqual({ done: 2, refused: {} });
      expect(await Gate.all(filter).cancel('enough', { by: 'bob' })).toEqual({ done: 2, refused: {} });
      for (const gate of gates) await expect(gate.result()).rejects.toThrow('was cancelled: enough');
    });

    it(lists ? 'lists instances, newest first' : 'refuses to list', async () => {
      const { Packing } = shared.client;
      if (!lists) return expect(collect(Packing.list())).rejects.toThrow(/cannot list instances/);
      for (const item of ['pen', 'ink', 'pad']) {
        await (await Packing.start(item, { id: `listed-${item}` })).result().catch(() => undefined);
      }
      const listed = async (options = {}) =>
        (
          await collect<{ id: string; status: string; error?: Error }>(
            Packing.list({ idPrefix: 'listed-', ...options }),
          )
        ).map(({ id, status, error }) => `${id} ${error?.name ?? status}`);
      const all = ['listed-pad Completed', 'listed-ink OutOfStock', 'listed-pen Completed'];
      await eventually(listed).toEqual(all);
      expect(await listed({ status: 'Failed' })).toEqual([all[1]]);

      const filter = { workflow: 'Packing', idPrefix: 'listed-' };
      const { next } = await shared.engine.list(filter, { limit: 2 });
      for (const _again of [false, true]) {
        const last = await shared.engine.list(filter, { limit: 2, cursor: next });
        expect([last.instances.map(({ id }) => id), last.next]).toEqual([['listed-pen'], undefined]);
      }
      expect(await shared.engine.count()).toContainEqual({
        workflow: 'Packing',
        version: 1,
        status: 'Failed',
        count: 1,
      });
    });
  });
}

/** `history()` and `orStart`, which Durable Task lacks. */
export function describeHistoryAndOrStart(start: () => Promise<Backend>) {
  describe.concurrent('history and orStart', () => {
    const shared = withWorker(start, () => buildScenarios('or-start.yaml'));

    it('keeps who made each call', async () => {
      const gate = await shared.client.Gate.start('in', { id: 'named', by: 'ann' });
      await reachesStage(gate, 'Closed');
      await gate.suspend({ by: 'bob' });
      await gate.resume({ by: 'cy' });
      await gate.raise('knock', null, { by: 'di' });
      await gate.cancel({ by: 'ed' });
      await expect(gate.result()).rejects.toThrow('was cancelled');
      const events = await collect<{ by?: string }>(gate.history());
      expect(events.flatMap(({ by }) => by ?? [])).toEqual(['ann', 'bob', 'cy', 'di', 'ed']);
    });

    it("gives the core's history, in pages", async () => {
      const gate = await shared.client.Gate.start('in', { id: 'told' });
      await reachesStage(gate, 'Closed');
      await gate.raise('Open', 'now');
      await gate.result();
      const history = await collect<{ type: string }>(gate.history());
      expect(history.map(({ type }) => type).join(' ')).toBe(
        'WorkflowStarted StageSet TimerStarted WaitStarted EventRaised EventTaken TimerCancelled ActivityScheduled ' +
          'ActivityCompleted WorkflowCompleted',
      );
      expect(await collect(gate.history({ after: 2, limit: 3 }))).toEqual(history.slice(2, 5));
      expect(await shared.engine.inspect({ id: 'told' })).toMatchObject({ historyLength: history.length, unread: [] });
    });

    it('gives large events a few at a time', async () => {
      const input = 'x'.repeat(400_000);
      const gate = await shared.client.Gate.start(input, { id: 'bulky' });
      await gate.raise('Open', input);
      await gate.result();
      const { historyLength } = await shared.engine.inspect({ id: 'bulky' });
      const first = await shared.engine.history({ id: 'bulky' }, { after: 0, limit: 1000 });
      expect(first.next).toBeLessThan(historyLength);
      const seqs = (await collect<{ seq: number }>(gate.history())).map(({ seq }) => seq);
      expect(seqs).toEqual(Array.from({ length: historyLength }, (_, index) => index + 1));
    });

    it('starts the receiver of a send', async () => {
      await (await shared.client.Mailer.start('box')).result();
      await reachesStage(shared.client.Postbox.get('box'), 'Full');
      expect(shared.inputsOf('box')).toEqual(['first from the mailer']);
    });

    it('starts another instance for an event that the first leaves unread', async () => {
      const { Postbox } = shared.client;
      await Postbox.raiseOrStart('slot', 'Letter', 'one', 'first');
      await Postbox.raiseOrStart('slot', 'Letter', 'two', 'second');
      await Postbox.get('slot').raise('Close');
      await eventually(() => shared.inputsOf('slot')).toEqual(['first one', 'second two']);
    });

    it('ignores a repeat of an event that has been handed on', async () => {
      const { Postbox } = shared.client;
      const post = (letter: string) => Postbox.raiseOrStart('tray', 'Letter', letter, 'in', { eventId: letter });
      for (const letter of ['one', 'two']) await post(letter);
      await Postbox.get('tray').raise('Close');
      await eventually(() => shared.inputsOf('tray')).toEqual(['in one', 'in two']);
      for (const letter of ['two', 'three']) await post(letter);
      await Postbox.get('tray').raise('Close');
      await eventually(() => shared.inputsOf('tray')).toEqual(['in one', 'in two', 'in three']);
    });

    it('hands on the unread events of a terminated instance, and no others', async () => {
      const { Postbox } = shared.client;
      const post = (letter: string) => Postbox.raiseOrStart('bin', 'Letter', letter, letter, { eventId: letter });
      for (const letter of ['one', 'two']) await post(letter);
      await eventually(() => Postbox.get('bin').describe()).toMatchObject({ stage: 'Full', unreadEvents: 1 });
      await post('three');
      for (const input of ['two', 'three']) {
        await Postbox.get('bin').terminate();
        await eventually(() => Postbox.get('bin').describe()).toMatchObject({ stage: 'Full', input });
      }
      await Postbox.get('bin').terminate();
      for (const letter of ['one', 'three']) await post(letter);
      expect(await Postbox.get('bin').describe()).toMatchObject({ status: 'Terminated', input: 'three' });
      expect(shared.inputsOf('bin')).toEqual(['one one', 'two two', 'three three']);
    });

    it('hands on the unread events of a child that is terminated with its parent', async () => {
      const { Office, Postbox } = shared.client;
      const office = await Office.start('nook');
      await eventually(() => Postbox.get('nook').describe()).toMatchObject({ status: 'Running' });
      for (const letter of ['one', 'two']) await Postbox.raiseOrStart('nook', 'Letter', letter, 'next');
      await reachesStage(Postbox.get('nook'), 'Full');
      await office.terminate();
      await eventually(() => shared.inputsOf('nook')).toEqual(['attached one', 'next two']);
    });

    it('hands on, in order, unread events that together are larger than a payload', async () => {
      const { Postbox } = shared.client;
      for (const n of ['1', '2', '3']) await Postbox.raiseOrStart('sack', 'Letter', n.repeat(1_100_000), n);
      const read = () => shared.inputsOf('sack').map((text) => text.slice(0, 3));
      await Postbox.get('sack').raise('Close');
      await eventually(read).toEqual(['1 1', '2 2']);
      await eventually(() => Postbox.get('sack').describe()).toMatchObject({ stage: 'Full', unreadEvents: 1 });
    });
  });
}
