import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { dapr } from 'wfc/dapr';
import { durableTask } from 'wfc/durable-task';
import { build } from '../../support/build.js';
import { describeAsOnSqlite } from './as-on-sqlite.js';
import { type Backend, connect } from './backend.js';
import { collect, describeClientCalls, refusedWith, withWorker } from './client-calls.js';
import { describeConcurrency } from './concurrency.js';
import { describeDeployments } from './deployments.js';
import { eventually, reachesStage } from './eventually.js';
import { describeExecutor } from './executor.js';
import { describeNothingLost } from './nothing-lost.js';
import { describeOutage } from './outage.js';
import { buildScenarios } from './project.js';
import type { SdkName } from './protocol.js';
import { describeRunaway } from './runaway.js';
import { type Sidecar, startSidecar } from './sidecar.js';

const day = 24 * 60 * 60 * 1000;

/** Everything for one Durable Task SDK: its own executor, and then its own worker and client against the mock server. */
export function describeHub(sdk: SdkName) {
  const open = sdk === 'dapr' ? dapr : durableTask;
  async function start(): Promise<Backend & { sidecar: Sidecar }> {
    const sidecar = await startSidecar(sdk);
    const engine: Backend['engine'] = [sdk === 'dapr' ? 'dapr' : 'durable-task', sdk, sidecar.options];
    return { engine, open: (more) => open({ ...sidecar.options, ...more }), stop: sidecar.stop, sidecar };
  }

  // Dapr's SDK writes several lines for each work item, and cannot be told not to.
  beforeAll(() => {
    for (const level of ['info', 'error'] as const) vi.spyOn(console, level).mockImplementation(() => undefined);
  });
  afterAll(() => void vi.restoreAllMocks());

  describeExecutor(sdk);
  describeAsOnSqlite(start);
  describeOutage(start);
  describeConcurrency(start);
  describeClientCalls(start, { lists: sdk !== 'dapr' });
  describeDeployments(start, { patchesMidRun: false });
  describeNothingLost(start, { keepsPastEnds: false });
  describeRunaway(start, { hasOrStart: false });

  describe('against the mock server', () => {
    const shared = withWorker(start);
    const sidecar = () => (shared.backend as Awaited<ReturnType<typeof start>>).sidecar;

    it('refuses up front what it cannot do', async () => {
      const mailing = connect(shared.backend, await buildScenarios('or-start.yaml'));
      expect(() => mailing.createWorker()).toThrow(/version 1 of Mailer: the step "post" uses orStart/);
      await expect(mailing.client.Postbox.raiseOrStart('box', 'Letter', 'a', 'b')).rejects.toThrow(/orStart/);
      await mailing.engine.close();

      const nightly = 'workflow: Nightly\nschedule: { cron: "0 3 * * *" }\nsteps:\n  - log: Night\n';
      const scheduled = connect(shared.backend, await build({ 'nightly.yaml': nightly }));
      expect(() => scheduled.createWorker()).toThrow(/schedule of Nightly.*schedules: false/);
      expect(() => shared.createWorker({ workflows: ['Gate'] })).toThrow(/leave out `workflows`/);
      await expect(collect(shared.client.Gate.get('any').history())).rejects.toThrow(/keeps the history itself/);
      await expect(shared.client.Gate.start('in', { id: 'Zoé' })).rejects.toEqual(refusedWith('InvalidData'));
      expect([...sidecar().hub.instances.keys()]).toEqual([]);
    });

    it('gives a child whose id does not fit one that does', async () => {
      const shipment = await shared.client.Shipment.start(['café au lait'], { id: 'odd' });
      expect(await shipment.result()).toEqual(['packed café au lait']);
      const child = await shared.client.Packing.get('odd-café au lait').describe();
      expect(child).toMatchObject({ id: 'odd-café au lait', parentId: 'odd' });
      for (const id of sidecar().hub.instances.keys()) expect(id).toMatch(/^[\w-]{1,64}$/);
    });

    it('does the same for a detached child', async () => {
      const launcher = await shared.client.Launcher.start('thé vert');
      expect(await shared.client.Packing.get(await launcher.result()).result()).toBe('packed thé vert');
    });

    it('loses no event of a stream that runs through many continueAsNew', async () => {
      const counter = await shared.client.Counter.start({ total: 0 }, { id: 'stream' });
      for (let amount = 1; amount <= 30; amount++) {
        await eventually(() => shared.inputsOf('stream').length, 3).toBeGreaterThan(amount - 3);
        await counter.raise('Add', amount);
      }
      await counter.raise('Add', 0);
      expect(await counter.result()).toBe(465);
      expect(shared.inputsOf('stream')).toEqual(
        Array.from({ length: 30 }, (_, index) => ((index + 1) * (index + 2)) / 2),
      );
    });

    it('goes on after the sidecar has broken its stream', async () => {
      sidecar().breakStreams();
      expect(await (await shared.client.Echo.start('again')).result()).toBe('again');
    });

    it('times out after 30 days, and not before', async () => {
      const { hub } = sidecar();
      const gate = await shared.client.Gate.start('in', { id: 'month' });
      await reachesStage(gate, 'Closed');
      const lengths = [];
      for (let days = 0; days < 30; days += lengths.at(-1)) {
        await eventually(() => hub.timers.length).toEqual(1);
        expect((await gate.describe()).status).toBe('Running');
        lengths.push(Math.round(hub.timers[0].length / day));
        hub.skew += hub.timers[0].length;
        hub.fireTimers();
      }
      await expect(gate.result()).rejects.toMatchObject({ error: { name: 'Timeout' } });
      expect(lengths).toEqual(sdk === 'dapr' ? [30] : Array(10).fill(3));
    });

    it('gives up on a cancelled call after five minutes, and aborts it', async () => {
      const { hub } = sidecar();
      const hung = await shared.client.Hung.start(undefined, { id: 'hung' });
      await eventually(() => shared.inputsOf('hung')).toEqual(['for ever']);
      await hung.cancel();
      await eventually(() => hub.timers.map(({ length }) => Math.round(length / 60_000))).toEqual([5]);
      hub.skew += 5 * 60_000;
      hub.fireTimers();
      await expect(hung.result()).rejects.toMatchObject({ error: { name: 'CompensationFailed' } });
      expect([shared.inputsOf('hung'), shared.signals.get('hung for ever').aborted]).toEqual([['for ever'], true]);
    });

    it('replaces a failed instance only once it is purged', async () => {
      const { Packing } = shared.client;
      const failed = await Packing.start('ink', { id: 'owed' });
      await failed.result().catch(() => undefined);
      const replace = () => Packing.start('pen', { id: 'owed', ifExists: 'replace' });
      await expect(replace()).rejects.toMatchObject({
        name: 'InstanceExists',
        message: expect.stringContaining('Purge'),
      });
      expect(await failed.describe()).toMatchObject({ status: 'Failed', input: 'ink' });
      await failed.purge();
      expect(await (await replace()).result()).toBe('packed pen');
    });

    it('does not start on a sidecar that cannot serve it', async () => {
      const broken = await start();
      const { engine, createWorker } = connect(broken, await buildScenarios());
      broken.sidecar.hub.instances.get = () => {
        throw new Error('The actor runtime is not ready');
      };
      await expect(createWorker().start()).rejects.toThrow(/not ready/);
      await engine.close();
      await broken.stop();
    });
  });
}
