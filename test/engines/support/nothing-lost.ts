import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { build } from '../../support/build.js';
import { release } from '../../versions/support.js';
import { type Backend, connect } from './backend.js';
import { eventually, reachesStage } from './eventually.js';

const account = (version: number, payload: string) => ({
  'account.yaml': `
workflow: Account
version: ${version}
input: integer
output: unknown[]
events: { Pay: ${payload}, Roll: }
steps:
  - { if: input === 0, then: [{ stage: Old, wait: Roll }, continueAsNew: 1] }
  - { wait: Pay, as: first }
  - { wait: Pay, as: second }
  - return: \${ [first, second] }
`,
});

const charging = (amount: string) => ({
  'charge.yaml': `
workflow: Charge
activities: { echo: { input: string } }
steps:
  - { call: echo, with: '${amount}', retry: { attempts: 3, delay: 1ms } }
`,
});

const family = `
activities: { hang: { input: string }, note: { input: string } }
---
workflow: Parent
output: string
events: { Leave: }
steps:
  - race:
      child: [{ run: Child, instanceId: child }]
      leaving: [wait: Leave]
    as: winner
  - return: \${ winner }
---
workflow: Child
events: { Go: }
steps:
  - do: [{ fail: Handled, finally: [{ stage: Unwinding, wait: Go }] }]
    catch: [{ call: note, with: caught }]
`;

/** What an event, an input or an error must keep when versions, workers or instances change around it. */
export function describeNothingLost(
  start: () => Promise<Backend>,
  { storesHistory = false, keepsPastEnds = true } = {},
) {
  describe('nothing is lost', () => {
    let backend: Backend;
    beforeAll(async () => {
      backend = await start();
    });
    afterAll(() => backend.stop());

    async function open(files) {
      const connection = connect(backend, await build(files));
      onTestFinished(() => connection.engine.close());
      return connection;
    }

    async function deploy(files, observe?) {
      const connection = await open(files);
      const worker = connection.createWorker({}, observe);
      await worker.start();
      return { ...connection, worker };
    }

    const first = account(1, '{ cents: integer }');
    const second = { ...release(first), ...account(2, '{ cents: number, currency?: string }') };

    // With its own history, an instance stalls on such an event until a worker has the version that takes it.
    if (!storesHistory)
      it('keeps an early event that does not fit, and each field, for the next version', async () => {
        const { client } = await open(second);
        const run = await client.Account.start(0, { id: 'early' });
        await run.raise('Pay', { cents: 0.5 });
        const old = await deploy(first);
        await reachesStage(run, 'Old');
        await run.raise('Pay', { cents: 5, currency: 'EUR' });
        await eventually(() => run.describe()).toMatchObject({ version: 1, unreadEvents: 2 });
        await old.worker.stop();
        await deploy(second);
        await run.raise('Roll');
        expect(await run.result()).toEqual([{ cents: 0.5 }, { cents: 5, currency: 'EUR' }]);
      });

    it('gives every attempt the first input, though `with` is edited between them or during one', async () => {
      const before = await deploy(charging('ten'), ({ attempt }) =>
        attempt === 1 ? Promise.reject(new Error('busy')) : new Promise(() => undefined),
      );
      const run = await before.client.Charge.start(undefined, { id: 'edited' });
      await eventually(() => before.calls.length).toEqual(2);
      await before.worker.stop({ grace: 0 });
      const after = await deploy({ ...release(charging('ten')), ...charging('twenty') }, ({ attempt }) =>
        attempt === 2 ? Promise.reject(new Error('busy')) : undefined,
      );
      await run.result();
      expect(after.calls.map(({ attempt, input }) => [attempt, input])).toEqual([
        [2, 'ten'],
        [3, 'ten'],
      ]);
    });

    it(`${keepsPastEnds ? 'gives the end of' : 'does not find'} the instance that was waited for, once it is replaced`, async () => {
      const { engine, client } = await deploy(first);
      const pay = async (cents: number, ifExists?: 'replace') => {
        const run = await client.Account.start(0, { id: 'reused', ifExists });
        const seen = await engine.peek(run);
        for (const event of ['Roll', 'Pay', 'Pay']) await run.raise(event, event === 'Pay' ? { cents } : undefined);
        expect(await run.result()).toEqual([{ cents }, { cents }]);
        return seen.run;
      };
      const run = await pay(1);
      await pay(2, 'replace');
      const end = await engine.result({ id: 'reused', run }).catch(({ name }) => name);
      expect(end).toEqual(
        keepsPastEnds ? { status: 'Completed', output: [{ cents: 1 }, { cents: 1 }] } : 'InstanceNotFound',
      );
    });

    it("drops a child's error that was on its way to a catch when the parent cancelled it", async () => {
      const { client, calls } = await deploy(family);
      const parent = await client.Parent.start();
      const child = client.Child.get('child');
      await reachesStage(child, 'Unwinding');
      const { updatedAt } = await child.describe();
      await parent.raise('Leave');
      await eventually(async () => (await child.describe()).updatedAt > updatedAt).toEqual(true);
      await child.raise('Go');
      expect([await parent.result(), calls]).toEqual(['leaving', []]);
    });
  });
}
