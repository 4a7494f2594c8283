import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { DefaultLogger, type InjectedSinks, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { Logger } from '../../client/worker.js';
import type { Json } from '../../data/json.js';
import type { ActivityRunner } from '../delegated/activity-runner.js';
import type { DelegatedClient } from '../delegated/client.js';
import type { Attempt, ClientCall } from '../delegated/protocol.js';
import { toLabel } from '../delegated/results.js';
import type { StopWorking } from '../delegated/worker.js';
import { bundleProgram } from './bundle.js';
import { forwardTerminated } from './closed-run.js';
import type { Cluster } from './cluster.js';
import { ActivitySlotSupplier, tunerWith } from './tuner.js';
import {
  checkEndedActivity,
  clientCallActivities,
  type Forwarding,
  forwardTerminatedActivity,
  type LogSink,
  type Settings,
} from './wire.js';

/** The SDK cuts a workflow task off after 5 seconds, which on a busy machine can abort the whole process. */
const isolateOptions = { isolateExecutionTimeout: '5m' };

/** Starts the SDK's worker, for workflows and activities both. */
export async function startWorking(
  client: DelegatedClient,
  cluster: Cluster,
  runner: ActivityRunner,
  settings: Settings,
): Promise<StopWorking> {
  const { program, logger } = runner.settings;
  const { namespace, taskQueue, connection: connectionOptions } = cluster.options;
  const workflowBundle = await bundleProgram(program, settings);
  installRuntime(logger);
  const connection = await NativeConnection.connect(connectionOptions);
  const attempts = new Attempts(runner, settings.heartbeatTimeout / 5);
  const slotSupplier = new ActivitySlotSupplier(runner.slots);
  const sinks: InjectedSinks<LogSink> = {
    wfc: { log: { fn: (_info, level, fields, message) => logger[level](fields, message) } },
  };

  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    workflowBundle,
    sinks,
    activities: Object.fromEntries([
      ...[...runner.activityNames].map((name) => [name, attempts.make.bind(attempts)]),
      ...Object.values(clientCallActivities).map((name) => [name, (call: ClientCall) => runner.callClient(call)]),
      [checkEndedActivity, (run: Forwarding['after']) => checkEnded(cluster, run)],
      [forwardTerminatedActivity, (run: Forwarding['after']) => forwardTerminated(client, cluster, run)],
    ]),
    tuner: tunerWith(slotSupplier),
    maxHeartbeatThrottleInterval: attempts.heartbeatInterval,
    ...isolateOptions,
    stickyQueueScheduleToStartTimeout: '5s',
    // The grace period is not known before stop(), which ends the attempts itself.
    shutdownGraceTime: '20 days',
  }).catch(async (error) => {
    await connection.close();
    throw error;
  });
  const running = worker.run().catch((err) => logger.error({ err }, 'The Temporal worker has failed'));

  return async (graceIsOver) => {
    graceIsOver.addEventListener('abort', () => attempts.interrupt());
    if (worker.getState() === 'RUNNING') worker.shutdown();
    await running;
    slotSupplier.close();
    await connection.close();
  };
}

/** By default the SDK logs each change of state, and takes over SIGINT and SIGTERM. */
function installRuntime(logger: Logger): void {
  const forward = new DefaultLogger('WARN', ({ level, message, meta }) => {
    // An activity's or a workflow's own error is in its history, and is no fault of the worker.
    if (message === 'Activity failed' || message === 'Workflow failed') logger.debug({ ...meta }, message);
    else logger[level === 'ERROR' ? 'error' : 'warn']({ ...meta }, message);
  });
  try {
    const logging = { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } as const;
    Runtime.install({ logger: forward, shutdownSignals: [], telemetryOptions: { logging } });
  } catch (error) {
    // There is one runtime in a process, and whoever came first has chosen its settings.
    if (!(error instanceof Error && error.name === 'IllegalStateError')) throw error;
  }
}

async function checkEnded(cluster: Cluster, { id, runId }: Forwarding['after']): Promise<void> {
  if ((await cluster.describe(id, runId))?.status.name === 'RUNNING') throw new Error('The run has not ended yet');
}

/** Makes attempts as Temporal activities, with the heartbeats that show the worker alive and bring cancellations. */
class Attempts {
  private readonly running = new Set<AbortController>();
  private isInterrupted = false;

  constructor(
    private readonly runner: ActivityRunner,
    readonly heartbeatInterval: number,
  ) {}

  async make(input: Json, attempt: Attempt): Promise<Json> {
    if (this.isInterrupted) throw new Error('The worker has stopped');
    const context = Context.current();
    const unwanted = new AbortController();
    context.cancellationSignal.addEventListener('abort', () => unwanted.abort());
    const heartbeats = setInterval(() => context.heartbeat(), this.heartbeatInterval);
    this.running.add(unwanted);
    try {
      const outcome = await this.runner.attempt(attempt, input, unwanted.signal);
      if (attempt.abandoned) return null;
      if (!outcome) throw this.isInterrupted ? new Error('The worker has stopped') : new CancelledFailure('Abandoned');
      if (outcome.type === 'ActivityCompleted') return outcome.output;
      throw ApplicationFailure.nonRetryable(toLabel(outcome.error.message), outcome.error.name, outcome);
    } finally {
      clearInterval(heartbeats);
      this.running.delete(unwanted);
    }
  }

  /** Gives the running attempts back to Temporal, for another worker. */
  interrupt(): void {
    this.isInterrupted = true;
    for (const unwanted of this.running) unwanted.abort();
  }
}
