import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { build } from '../../support/build.js';
import { release } from '../../versions/support.js';
import { type Backend, connect } from './backend.js';
import { eventually, reachesStage } from './eventually.js';
import { buildScenarios, type Project } from './project.js';

const head = `
workflow: Renewal
output: string
events: { Quoted: , Paid: }
activities:
  note: { input: string }
`;

const original = `${head}
steps:
  - log: Renewing
  - wait: Quoted
    stage: Unquoted
    timeout: 7d
  - wait: Paid
    stage: Unpaid
    timeout: 7d
  - return: first
`;

const edited = `${head}
steps:
  - if: patched('early')
    call: note
    with: early
  - log: Renewing
  - wait: Quoted
    timeout: 1ms
  - wait: Paid
    stage: Not paid
    timeout: 1ms
  - if: patched('late')
    call: note
    with: late
  - return: first
`;

const second = `${head}
version: 2
steps:
  - call: note
    with: second
  - return: second
`;

interface Abilities {
  readonly patchesMidRun: boolean;
  /** It stores wfc's own. */
  readonly storesHistory?: boolean;
}

/** What happens to running instances when workers stop, and others with other code take their place. */
export function describeDeployments(start: () => Promise<Backend>, { patchesMidRun, storesHistory }: Abilities) {
  describe('deployments', () => {
    let backend: Backend;
    beforeAll(async () => {
      backend = await start();
    });
    afterAll(() => backend.stop());

    async function deploy(project: Project, observe?: () => unknown) {
      const connection = connect(backend, project);
      onTestFinished(() => connection.engine.close());
      const worker = connection.createWorker({}, observe);
      await worker.start();
      return { ...connection, worker };
    }

    it('keeps the version, the timers and the patches of a running instance', async () => {
      const before = await deploy(await build({ 'renewal.yaml': original }));
      const old = await before.client.Renewal.start(undefined, { id: 'old' });
      await reachesStage(old, 'Unquoted');
      await sleep(50);
      await old.raise('Quoted');
      await reachesStage(old, 'Unpaid');
      await before.worker.stop();

      const forgetful = await deploy(await build({ 'renewal.yaml': second }));
      await old.raise('Paid');
      await eventually(() => forgetful.logs.length).toBeGreaterThan(0);
      await forgetful.worker.stop();
      expect(forgetful.calls).toEqual([]);

      const after = await deploy(await build({ 'renewal.yaml': second, 'released/Renewal.v1.yaml': edited }));
      const fresh = await after.client.Renewal.start();
      expect([await old.result(), await fresh.result()]).toEqual(['first', 'second']);
      expect([(await old.describe()).version, (await fresh.describe()).version]).toEqual([1, 2]);
      expect(after.inputsOf('old')).toEqual(patchesMidRun ? ['late'] : []);
      expect([...before.logs, ...after.logs].filter((line) => line === 'Renewing')).toHaveLength(1);
    });

    it('holds a run under an edit that the build did not accept, and takes it on under one that it did', async () => {
      const paying = (first: string, then: string) =>
        `${head}steps:\n  - { call: note, with: ${first} }\n  - { wait: [Paid, Quoted], stage: Unpaid }\n` +
        `  - { call: note, with: ${then} }\n  - return: paid\n`;
      const before = await deploy(await build({ 'renewal.yaml': paying('seller', 'courier') }));
      const run = await before.client.Renewal.start(undefined, { id: 'swapped' });
      await reachesStage(run, 'Unpaid');
      await before.worker.stop();

      const swapped = await deploy(await build({ 'renewal.yaml': paying('courier', 'seller') }));
      await run.raise('Paid');
      await eventually(() => swapped.logs.length).toBeGreaterThan(0);
      await swapped.worker.stop();
      expect(swapped.calls).toEqual([]);

      const frozen = release({ 'renewal.yaml': paying('seller', 'courier') });
      const accepted = await deploy(await build({ ...frozen, 'renewal.yaml': paying('seller', 'carrier') }));
      expect(await run.result()).toBe('paid');
      expect([...before.inputsOf('swapped'), ...accepted.inputsOf('swapped')]).toEqual(['seller', 'carrier']);
    });

    it(`${storesHistory ? 'takes' : 'refuses by name'} an accepted edit that needs wfc's own history`, async () => {
      const edited = second.replace('with: second', 'with: second\n    retry: { attempts: 2 }');
      const project = await build({ ...release({ 'renewal.yaml': second }), 'renewal.yaml': edited });
      const { engine, createWorker } = connect(backend, project);
      onTestFinished(() => engine.close());
      const message = expect.stringMatching(/Renewal version 2 .*the retry policy of step "note" was added/);
      if (storesHistory) expect(createWorker).not.toThrow();
      else expect(createWorker).toThrow(expect.objectContaining({ name: 'NotSupported', message }));
    });

    it('does not make a call that is cancelled while it waits for a slot', async () => {
      const { engine, client, createWorker, inputsOf } = connect(backend, await buildScenarios());
      onTestFinished(() => engine.close());
      const queued = await client.Queued.start(undefined, { id: 'queued' });
      await createWorker({ concurrency: 1 }).start();
      await eventually(() => inputsOf('queued')).toEqual(['first']);
      await queued.raise('Next');
      await reachesStage(queued, 'Queued');
      await queued.raise('GiveUp');
      await reachesStage(queued, 'Given up');
      await queued.raise('Next');
      await queued.result();
      expect(inputsOf('queued')).toEqual(['first', 'last']);
    });

    it('lets an activity finish within the grace period, and hands on one that does not', async () => {
      const release = new AbortController();
      const released = new Promise((resolve) => release.signal.addEventListener('abort', resolve));
      const holds = [released, new Promise(() => undefined)];
      const leaving = await deploy(await buildScenarios(), () => holds.shift());
      const handles = [];
      for (const id of ['finishes', 'overstays']) {
        handles.push(await leaving.client.Echo.start(id, { id }));
        await eventually(() => leaving.inputsOf(id)).toEqual([id]);
      }
      const stopped = leaving.worker.stop({ grace: '1s' });
      release.abort();
      await stopped;
      expect(leaving.signals.get('overstays overstays')?.aborted).toBe(true);

      const next = await deploy(await buildScenarios());
      expect(await Promise.all(handles.map((handle) => handle.result()))).toEqual(['finishes', 'overstays']);
      expect(next.calls).toEqual([leaving.calls[1]]);
    });
  });
}
