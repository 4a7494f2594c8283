import type { Task, WorkflowContext, WorkflowRuntime } from '@dapr/dapr';
import type { Logger } from '../../client/worker.js';
import { requireDriver } from '../../drivers/require-driver.js';
import type { Hub, HubClient, HubContext, HubRegistry } from './hub.js';
import type { DaprOptions } from './options.js';

type Sdk = typeof import('@dapr/dapr');
type SdkOptions = ConstructorParameters<Sdk['WorkflowRuntime']>[0];

export function daprHub({ daprHost, daprPort, daprApiToken, grpcOptions }: DaprOptions): Hub {
  requireDriver('Dapr', '@dapr/dapr');
  const load = (): Promise<Sdk> => import('@dapr/dapr');
  const options: SdkOptions = { daprHost, daprPort: daprPort?.toString(), daprApiToken, grpcOptions };
  return {
    name: 'Dapr',
    limits: {},
    ids: { pattern: /^[\w-]{1,64}$/, rule: 'at most 64 ASCII letters, digits, "-" and "_"' },
    connect: async () => connect(await load(), options),
    serve: async (registry, logger) => serve(await load(), options, registry, logger),
  };
}

function connect(sdk: Sdk, options: SdkOptions): HubClient {
  const client = new sdk.DaprWorkflowClient(options);
  return {
    // Unless it is given a time, the sidecar does not answer before a worker has taken the instance.
    start: (name, input, id) => client.scheduleNewWorkflow(name, input, id, new Date(Date.now() - 60_000)),
    async read(id) {
      const state = await client.getWorkflowState(id, true);
      return (
        state && {
          id,
          name: state.name,
          status: state.runtimeStatus,
          createdAt: state.createdAt,
          updatedAt: state.lastUpdatedAt,
          input: state.serializedInput,
          output: state.serializedOutput,
          customStatus: state.customStatus,
          failure: state.workflowFailureDetails?.getErrorMessage(),
        }
      );
    },
    raise: (id, name, payload) => client.raiseEvent(id, name, payload),
    terminate: (id, output) => client.terminateWorkflow(id, output),
    purge: (id) => client.purgeWorkflow(id),
    close: () => client.stop(),
  };
}

async function serve(
  sdk: Sdk,
  options: SdkOptions,
  registry: HubRegistry,
  logger: Logger,
): Promise<() => Promise<void>> {
  const runtime = new sdk.WorkflowRuntime(options);
  for (const [name, orchestrator] of registry.orchestrators) {
    runtime.registerWorkflowWithName(name, (context: WorkflowContext, input: unknown) =>
      orchestrator(adaptContext(context), input),
    );
  }
  for (const [name, activity] of registry.activities) {
    runtime.registerActivityWithName(name, (_context, input) => activity(input as never));
  }

  // The SDK works on 10 items at a time, queues 100 and drops the rest, and has no option for it.
  const worker = innerWorker(runtime);
  worker._maxConcurrentWorkItems = Number.POSITIVE_INFINITY;
  await runtime.start();

  // It also gives up for good if its first stream breaks, as it does when the sidecar restarts.
  const watch = setInterval(() => {
    if (worker._isRunning) return;
    logger.warn('The connection to the Dapr sidecar was lost; connecting again');
    void runtime.start();
  }, 1000);

  return async () => {
    clearInterval(watch);
    // Activities have had their grace period, and the SDK would wait 30 seconds more for an instance that is held.
    worker._activeWorkItems = 0;
    if (worker._isRunning) await runtime.stop();
  };
}

interface InnerWorker {
  _maxConcurrentWorkItems: number;
  _activeWorkItems: number;
  readonly _isRunning: boolean;
}

function innerWorker(runtime: WorkflowRuntime): InnerWorker {
  return (runtime as unknown as { worker: InnerWorker }).worker;
}

export function adaptContext(context: WorkflowContext): HubContext {
  return {
    isReplaying: () => context.isReplaying(),
    now: () => context.getCurrentUtcDateTime().getTime(),
    timer: (until) => context.createTimer(until),
    activity: (name, input) => context.callActivity(name, input),
    child: (name, input, id) => context.callChildWorkflow(name, input, id),
    event: (name) => context.waitForExternalEvent(name),
    any: (tasks) => context.whenAny(tasks as Task<unknown>[]),
    publish: (status) => context.setCustomStatus(JSON.stringify(status)),
    continueAsNew: (input) => context.continueAsNew(input, true),
  };
}
