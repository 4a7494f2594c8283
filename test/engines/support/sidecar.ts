/** A mock of a Dapr sidecar or a Durable Task scheduler: a `TaskHub` behind their gRPC service, on loopback. */
import { promisify } from 'node:util';
import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import { loadProtocol, type SdkName } from './protocol.js';
import { TaskHub } from './task-hub.js';

export type Sidecar = Awaited<ReturnType<typeof startSidecar>>;

export async function startSidecar(sdk: SdkName) {
  const protocol = loadProtocol(sdk);
  const { make, time } = protocol;
  const hub = new TaskHub(protocol);
  const streams = [];
  /** The work items that workers hold. */
  const held = new Map();
  let turn = 0;

  function hand(name, item, giveBack) {
    const stream = streams[turn++ % streams.length];
    held.set(name, { stream, giveBack });
    stream.write(make('WorkItem', item));
  }

  function dispatch() {
    hub.fireTimers();
    if (streams.length === 0) return;
    for (const request of hub.takeOrchestrations()) {
      const item = { orchestratorRequest: make('OrchestratorRequest', request) };
      hand(request.instanceId, item, () => hub.giveBack(request.instanceId));
    }
    for (const activityRequest of hub.activities.splice(0)) {
      const name = `${activityRequest.getOrchestrationinstance().getInstanceid()} ${activityRequest.getTaskid()}`;
      hand(name, { activityRequest }, () => hub.activities.push(activityRequest));
    }
  }

  function drop(stream) {
    if (streams.includes(stream)) streams.splice(streams.indexOf(stream), 1);
    for (const [name, item] of held) if (item.stream === stream && held.delete(name)) item.giveBack();
  }

  function stateOf({ id, name, status, createdAt, updatedAt, input, output, customStatus, failure }) {
    const times = { createdTimestamp: time(createdAt), lastUpdatedTimestamp: time(updatedAt) };
    const payloads = { input, output, customStatus, failureDetails: failure };
    return make('OrchestrationState', { instanceId: id, name, orchestrationStatus: status, ...times, ...payloads });
  }

  const answers = {
    hello: () => make('Empty'),
    startInstance(request) {
      const instanceId = request.getInstanceid();
      if (hub.create(instanceId, request.getName(), request.getInput())) {
        return make('CreateInstanceResponse', { instanceId });
      }
      throw Object.assign(new Error('an active instance has this id'), { code: status.ALREADY_EXISTS });
    },
    getInstance(request) {
      const instance = hub.instances.get(request.getInstanceid());
      return make('GetInstanceResponse', { exists: !!instance, orchestrationState: instance && stateOf(instance) });
    },
    queryInstances: () =>
      make('QueryInstancesResponse', { orchestrationState: [...hub.instances.values()].map(stateOf) }),
    raiseEvent(request) {
      const fields = { name: request.getName(), input: request.getInput() };
      if (!hub.post(request.getInstanceid(), 'EventRaised', fields)) throw new Error('no such instance');
      return make('RaiseEventResponse');
    },
    terminateInstance(request) {
      hub.post(request.getInstanceid(), 'ExecutionTerminated', { input: request.getOutput() });
      return make('TerminateResponse');
    },
    purgeInstances: (request) =>
      make('PurgeInstancesResponse', { deletedInstanceCount: Number(hub.instances.delete(request.getInstanceid())) }),
    completeOrchestratorTask(response) {
      const id = response.getInstanceid();
      if (held.delete(id)) hub.completeOrchestration(id, response.getActionsList(), response.getCustomstatus());
      return make('CompleteTaskResponse');
    },
    completeActivityTask(response) {
      const [id, taskScheduledId] = [response.getInstanceid(), response.getTaskid()];
      const failureDetails = response.getFailuredetails();
      if (!held.delete(`${id} ${taskScheduledId}`)) throw new Error('no such work item');
      if (failureDetails) hub.post(id, 'TaskFailed', { taskScheduledId, failureDetails });
      else hub.post(id, 'TaskCompleted', { taskScheduledId, result: response.getResult() });
      return make('CompleteTaskResponse');
    },
  };

  const unary = (answer) => (call, respond) => {
    try {
      respond(null, answer(call.request));
    } catch (error) {
      respond({ code: error.code ?? status.UNKNOWN, details: error.message });
    }
  };
  const server = new Server({ 'grpc.max_receive_message_length': -1 });
  server.addService(protocol.service, {
    ...Object.fromEntries(Object.entries(answers).map(([name, answer]) => [name, unary(answer)])),
    getWorkItems(stream) {
      streams.push(stream);
      stream.on('cancelled', () => drop(stream));
    },
  });
  const port: number = await promisify(server.bindAsync.bind(server))(
    '127.0.0.1:0',
    ServerCredentials.createInsecure(),
  );
  // Dispatching on a tick lets several events gather in one work item, as they do under load.
  const ticks = setInterval(dispatch, 5);

  return {
    hub,
    /** For the engine of this SDK. */
    options: sdk === 'dapr' ? { daprHost: '127.0.0.1', daprPort: port } : { hostAddress: `127.0.0.1:${port}` },
    /** Breaks the workers' streams, as a restart does. */
    breakStreams() {
      for (const stream of [...streams]) {
        drop(stream);
        stream.emit('error', { code: status.UNAVAILABLE, details: 'restarting' });
      }
    },
    stop() {
      clearInterval(ticks);
      server.forceShutdown();
    },
  };
}
