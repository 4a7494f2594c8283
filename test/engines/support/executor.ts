/** Feeds histories to an SDK's own orchestration executor, to choose which events share a work item. */
import { createRequire } from 'node:module';
import { describe, expect, it } from 'vitest';
import { defaultLimits } from '../../../runtime/data/limits.js';
import { orchestratorOf } from '../../../runtime/engines/durable-task/orchestration.js';
import { buildScenarios } from './project.js';
import { loadProtocol, orchestrationStatus, type SdkName } from './protocol.js';
import { TaskHub } from './task-hub.js';

const require = createRequire(import.meta.url);
const silent = { debug() {}, info() {}, warn() {}, error() {} };

async function executorOf(sdk: SdkName, name: string, orchestrator) {
  if (sdk === 'dapr') {
    const folder = '@dapr/dapr/workflow/internal/durabletask/worker';
    const { adaptContext } = await import('../../../runtime/engines/durable-task/dapr-hub.js');
    const WorkflowContext = require('@dapr/dapr/workflow/runtime/WorkflowContext.js').default;
    const registry = new (require(`${folder}/registry.js`).Registry)();
    registry.addNamedOrchestrator(name, (inner, input) =>
      orchestrator(adaptContext(new WorkflowContext(inner)), input),
    );
    return () => new (require(`${folder}/orchestration-executor.js`).OrchestrationExecutor)(registry);
  }
  const folder = '@microsoft/durabletask-js/dist/worker';
  const { adaptContext } = await import('../../../runtime/engines/durable-task/microsoft-hub.js');
  const microsoft = require('@microsoft/durabletask-js');
  const registry = new (require(`${folder}/registry.js`).Registry)();
  registry.addNamedOrchestrator(name, (context, input) => orchestrator(adaptContext(context, microsoft), input));
  return () => new (require(`${folder}/orchestration-executor.js`).OrchestrationExecutor)(registry, silent);
}

/** One instance, moved by hand: `post` and `reply` add to its next work item, and `work` executes that. */
async function startByHand(sdk: SdkName, name: string, input: unknown) {
  const protocol = loadProtocol(sdk);
  const hub = new TaskHub(protocol);
  const json = (value: unknown) => protocol.text(JSON.stringify(value));
  const versions = (await buildScenarios()).program.workflows.filter(({ signature }) => signature.name === name);
  const surroundings = {
    hub: { ids: { pattern: /./, rule: '' } },
    limits: defaultLimits,
    logger: silent,
    abandon() {},
  };
  const executor = await executorOf(sdk, name, orchestratorOf(name, versions, surroundings));
  hub.create('it', name, json({ id: 'it', input, wfc: {} }));

  const post = (message: object) => hub.post('it', 'EventRaised', { name: 'wfc', input: json(message) });
  const raise = (event: string, data: unknown) => post({ type: 'event', name: event, data });
  const asked = () => hub.activities.map((request) => request.getName());

  /** Answers the oldest open activity, and gives what it was asked. */
  function reply(value: unknown, overrides = {}) {
    const request = hub.activities.shift();
    const { ticket, body } = JSON.parse(request.getInput().getValue());
    hub.post('it', 'TaskCompleted', {
      taskScheduledId: request.getTaskid(),
      result: json({ ticket, value, ...overrides }),
    });
    return body;
  }

  async function work() {
    const [{ pastEvents, newEvents }] = hub.takeOrchestrations();
    const { actions } = await executor().execute('it', pastEvents, newEvents);
    hub.completeOrchestration('it', actions, undefined);
  }

  async function begin() {
    await work();
    expect(asked()).toEqual(['wfc:begin']);
    reply({ runId: crypto.randomUUID(), version: 1, patches: [] });
    await work();
  }

  function passTime(millis: number) {
    hub.skew += millis;
    hub.fireTimers();
  }

  await begin();
  return { hub, instance: hub.instances.get('it'), post, raise, asked, reply, work, begin, passTime };
}

const completed = (output: unknown = null) => ({ type: 'ActivityCompleted', output });
const month = 31 * 24 * 60 * 60 * 1000;

export function describeExecutor(sdk: SdkName) {
  describe("in the SDK's executor", () => {
    it('takes an event that comes before the timer in one work item', async () => {
      const gate = await startByHand(sdk, 'Gate', 'in');
      gate.hub.skew += month;
      gate.raise('Open', 'just in time');
      gate.passTime(0);
      await gate.work();
      expect(gate.reply(completed()).input).toBe('in just in time');
    });

    it('times out if the timer comes first in one work item', async () => {
      const gate = await startByHand(sdk, 'Gate', 'in');
      gate.passTime(month);
      gate.raise('Open', 'too late');
      await gate.work();
      expect(gate.instance.status).toBe(orchestrationStatus.failed);
      expect(JSON.parse(gate.instance.failure.getErrormessage()).error.name).toBe('Timeout');
    });

    it('carries over, in order, the events on both sides of continueAsNew in one work item', async () => {
      const counter = await startByHand(sdk, 'Counter', { total: 0 });
      counter.raise('Add', 1);
      await counter.work();
      counter.raise('Add', 2);
      counter.reply(completed());
      counter.raise('Add', 3);
      await counter.work();

      expect(counter.asked()).toEqual(['wfc:post']);
      counter.raise('Add', 4);
      counter.post(JSON.parse(counter.hub.activities[0].getInput().getValue()).body.post);
      counter.raise('Add', 5);
      counter.reply(true);
      counter.raise('Add', 6);
      await counter.work();
      await counter.begin();
      expect(counter.reply(completed()).input).toBe(3);
      await counter.work();
      counter.post(counter.reply(true).post);
      await counter.work();

      const { input, wfc } = JSON.parse(counter.instance.input.getValue());
      expect([input, wfc.carried.messages.map(({ data }) => data)]).toEqual([{ total: 3 }, [3, 4, 5, 6]]);
    });

    it('waits without end for a cancelled call of format 1, until a worker tells the run to bound that', async () => {
      const hung = await startByHand(sdk, 'Hung', null);
      hung.post({ type: 'cancel' });
      await hung.work();
      expect(hung.hub.timers).toEqual([]);
      hung.post({ type: 'adopt' });
      await hung.work();
      expect(hung.hub.timers.map(({ length }) => Math.round(length / 60_000))).toEqual([5]);
      for (const millis of [5 * 60_000, 1]) {
        hung.passTime(millis);
        await hung.work();
      }
      expect(JSON.parse(hung.instance.failure.getErrormessage()).error.name).toBe('CompensationFailed');
    });

    it('asks again when the reply is that of another run', async () => {
      const echo = await startByHand(sdk, 'Echo', 'mine');
      echo.reply(completed('stale'), { ticket: 'of another run' });
      await echo.work();
      echo.passTime(1000);
      await echo.work();
      echo.reply(completed('mine'));
      await echo.work();
      expect(JSON.parse(echo.instance.output.getValue())).toEqual({ output: 'mine' });
    });

    it('fails an attempt that no worker finishes in ten deliveries', async () => {
      const echo = await startByHand(sdk, 'Echo', 'lost');
      const failureDetails = loadProtocol(sdk).make('TaskFailureDetails', { errorMessage: 'not registered' });
      let deliveries = 0;
      for (; echo.hub.activities.length > 0; deliveries++) {
        echo.hub.post('it', 'TaskFailed', { taskScheduledId: echo.hub.activities.shift().getTaskid(), failureDetails });
        await echo.work();
        echo.passTime(61_000);
        if (echo.instance.status === orchestrationStatus.running) await echo.work();
      }
      expect(deliveries).toBe(10);
      const { error } = JSON.parse(echo.instance.failure.getErrormessage());
      expect(error).toMatchObject({ name: 'ActivityFailed', message: expect.stringContaining('not registered') });
    });
  });
}
