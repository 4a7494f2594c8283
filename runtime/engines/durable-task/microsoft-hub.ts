import type {
  OrchestrationContext,
  OrchestrationState,
  Task,
  TaskHubGrpcClientOptions,
} from '@microsoft/durabletask-js';
import type { Logger } from '../../client/worker.js';
import { requireDriver } from '../../drivers/require-driver.js';
import type { Hub, HubClient, HubContext, HubInstance, HubRegistry } from './hub.js';
import type { DurableTaskOptions } from './options.js';

type Sdk = typeof import('@microsoft/durabletask-js');

export function microsoftHub(given: DurableTaskOptions): Hub {
  requireDriver('Durable Task', '@microsoft/durabletask-js');
  const load = (): Promise<Sdk> => import('@microsoft/durabletask-js');
  const { hostAddress, useTLS, credentials, metadataGenerator, grpcOptions } = given;
  const options = { hostAddress, useTLS, credentials, metadataGenerator, options: grpcOptions };
  return {
    name: 'Durable Task',
    // The scheduler takes 1 MB, and a payload travels in an envelope.
    limits: { payloadBytes: 960 * 1024 },
    ids: { pattern: /^(?!@)[ -~]{1,100}$/, rule: 'at most 100 printable ASCII characters, the first not "@"' },
    longestTimer: 3 * 24 * 60 * 60 * 1000,
    connect: async () => connect(await load(), options as TaskHubGrpcClientOptions),
    serve: async (registry, logger) => serve(await load(), options as TaskHubGrpcClientOptions, registry, logger),
  };
}

function connect(sdk: Sdk, options: TaskHubGrpcClientOptions): HubClient {
  const client = new sdk.TaskHubGrpcClient({ ...options, logger: new sdk.NoOpLogger() });
  return {
    start: (name, input, instanceId) => client.scheduleNewOrchestration(name, input, { instanceId }),
    async read(id) {
      const state = await client.getOrchestrationState(id, true);
      return state && toInstance(state);
    },
    raise: (id, name, payload) => client.raiseOrchestrationEvent(id, name, payload),
    terminate: (id, output) => client.terminateOrchestration(id, output),
    purge: (id) => client.purgeOrchestration(id),
    async *list() {
      for await (const state of client.getAllInstances({ fetchInputsAndOutputs: true })) yield toInstance(state);
    },
    close: () => client.stop(),
  };
}

function toInstance(state: OrchestrationState): HubInstance {
  return {
    id: state.instanceId,
    name: state.name,
    status: state.runtimeStatus,
    createdAt: state.createdAt,
    updatedAt: state.lastUpdatedAt,
    input: state.serializedInput,
    output: state.serializedOutput,
    customStatus: state.serializedCustomStatus,
    failure: state.failureDetails?.message,
  };
}

async function serve(
  sdk: Sdk,
  options: TaskHubGrpcClientOptions,
  registry: HubRegistry,
  logger: Logger,
): Promise<() => Promise<void>> {
  const worker = new sdk.TaskHubGrpcWorker({
    ...options,
    // Activities have had their grace period by the time that the SDK is stopped.
    shutdownTimeoutMs: 1000,
    logger: {
      error: (message) => logger.error(message),
      warn: (message) => logger.warn(message),
      info: (message) => logger.debug(message),
      debug: () => undefined,
    },
  });
  for (const [name, orchestrator] of registry.orchestrators) {
    worker.addNamedOrchestrator(name, (context: OrchestrationContext, input: unknown) =>
      orchestrator(adaptContext(context, sdk), input),
    );
  }
  for (const [name, activity] of registry.activities) {
    worker.addNamedActivity(name, (_context, input) => activity(input as never));
  }
  await worker.start();
  return () => worker.stop();
}

export function adaptContext(context: OrchestrationContext, sdk: Sdk): HubContext {
  return {
    isReplaying: () => context.isReplaying,
    now: () => context.currentUtcDateTime.getTime(),
    timer: (until) => context.createTimer(until),
    activity: (name, input) => context.callActivity(name, input),
    child: (name, input, instanceId) => context.callSubOrchestrator(name, input, { instanceId }),
    event: (name) => context.waitForExternalEvent(name),
    any: (tasks) => sdk.whenAny(tasks as Task<unknown>[]),
    publish: (status) => context.setCustomStatus(status),
    continueAsNew: (input) => context.continueAsNew(input, true),
  };
}
