import { randomUUID } from 'node:crypto';
import {
  Client,
  defaultPayloadConverter,
  isGrpcServiceError,
  type Payload,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowExecutionInfo,
  type WorkflowHandle,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { stopped } from '../../client/endings.js';
import type { InstanceResult } from '../../client/engine.js';
import { notFound } from '../../client/refusals.js';
import type { Json } from '../../data/json.js';
import type { ErrorRecord } from '../../data/status.js';
import type { NewInstance } from '../delegated/client.js';
import type { EventMessage, Message } from '../delegated/protocol.js';
import { failed, toLabel } from '../delegated/results.js';
import { connect } from './connection.js';
import type { TemporalOptions } from './options.js';
import { type Forwarding, forwardWorkflow, type Memo, memoOf, originOf, type QueryResults, signals } from './wire.js';

export type RunInfo = Omit<WorkflowExecutionInfo, 'raw'> & { readonly firstRunId?: string | undefined };

type TemporalEvent = NonNullable<Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events']>[number];

export interface ClusterOptions {
  readonly connection: Pick<TemporalOptions, 'address' | 'tls' | 'apiKey' | 'metadata'>;
  readonly namespace: string;
  readonly taskQueue: string;
}

const closeEventOnly = 2;
const grpcNotFound = 5;
const answerWithin = 20_000;

/** The calls to Temporal, through its client. */
export class Cluster {
  readonly client: Client;
  readonly close: () => Promise<void>;

  constructor(readonly options: ClusterOptions) {
    const { connection, close } = connect(options.connection);
    this.client = new Client({ connection, namespace: options.namespace });
    this.close = close;
  }

  /** The newest run, unless `runId` names one. */
  async describe(id: string, runId?: string): Promise<RunInfo | undefined> {
    const run = await ifFound(this.client.workflow.getHandle(id, runId).describe());
    return run && { ...run, firstRunId: run.raw.workflowExecutionInfo?.firstRunId || undefined };
  }

  async start(instance: NewInstance, replace: boolean): Promise<boolean> {
    const workflowIdReusePolicy = replace ? 'ALLOW_DUPLICATE' : 'REJECT_DUPLICATE';
    try {
      await this.client.workflow.start(instance.workflow, { ...this.startOptions(instance), workflowIdReusePolicy });
      return true;
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
      throw error;
    }
  }

  async signalWithStart(event: EventMessage, instance: NewInstance): Promise<void> {
    const options = { ...this.startOptions(instance), signal: event.name, signalArgs: signalArguments(event) };
    await this.client.workflow.signalWithStart(instance.workflow, options);
  }

  /** Gives `false` if no run is open. */
  async signal(id: string, message: Message): Promise<boolean> {
    const handle = this.client.workflow.getHandle(id);
    const by = message.by === undefined ? [] : [message.by];
    const deliver = async (): Promise<true> => {
      if (message.type === 'event') await handle.signal(message.name, ...signalArguments(message));
      else if (message.type !== 'cancel') await handle.signal(signals[message.type], ...by);
      else {
        // A second cancel would not reach the workflow, and it too lifts a suspension.
        await handle.signal(signals.resume, ...by);
        await handle.signal(signals.cancelReason, message.reason ?? '', ...by);
        await handle.cancel();
      }
      return true;
    };
    return (await ifFound(deliver())) ?? false;
  }

  /** It ends the run or one that continues it, and never a later instance. */
  async terminate({ workflowId, firstRunId }: RunInfo, reason = ''): Promise<boolean> {
    const handle = this.client.workflow.getHandle(workflowId, undefined, { firstExecutionRunId: firstRunId });
    return (await ifFound(handle.terminate(toLabel(reason)))) !== undefined;
  }

  /** Starts the workflow that sends on what the run leaves unread if it is terminated, and gives a function that cancels it. */
  async startForwarder({ workflowId: id, runId }: RunInfo): Promise<() => Promise<unknown>> {
    const handle = await this.client.workflow.start(forwardWorkflow, {
      workflowId: `${forwardWorkflow}:${runId}:${randomUUID()}`,
      taskQueue: this.options.taskQueue,
      args: [{ after: { id, runId } } satisfies Forwarding],
    });
    return () => ifFound(handle.terminate('The caller has done its work'));
  }

  async *events({ workflowId, runId }: RunInfo): AsyncGenerator<TemporalEvent> {
    const request = { namespace: this.options.namespace, execution: { workflowId, runId } };
    let nextPageToken: Uint8Array | undefined;
    do {
      const page = await this.client.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken });
      yield* page.history?.events ?? [];
      nextPageToken = page.nextPageToken;
    } while (nextPageToken?.length);
  }

  async delete(workflowId: string, runId: string): Promise<void> {
    const { namespace } = this.options;
    await ifFound(
      this.client.workflowService.deleteWorkflowExecution({ namespace, workflowExecution: { workflowId, runId } }),
    );
  }

  /** The runs of this task queue that fit all the conditions. Temporal's index lags a little behind. */
  search(conditions: readonly string[]): AsyncIterable<RunInfo> {
    const query = [`TaskQueue = ${JSON.stringify(this.options.taskQueue)}`, ...conditions].join(' AND ');
    return this.client.workflow.list({ query });
  }

  async query<Name extends keyof QueryResults>(
    { workflowId, runId }: RunInfo,
    name: Name,
    ...parameters: number[]
  ): Promise<QueryResults[Name]> {
    const handle = this.client.workflow.getHandle(workflowId, runId);
    try {
      return await this.client.withDeadline(Date.now() + answerWithin, () => handle.query(name, ...parameters));
    } catch (cause) {
      const queue = JSON.stringify(this.options.taskQueue);
      throw new Error(`No worker on the task queue ${queue} answered ${name}. On Temporal it needs one.`, { cause });
    }
  }

  async readInput({ workflowId, runId }: RunInfo): Promise<Json> {
    const request = { namespace: this.options.namespace, execution: { workflowId, runId }, maximumPageSize: 1 };
    const { history } = await this.client.workflowService.getWorkflowExecutionHistory(request);
    return decode(history?.events?.[0]?.workflowExecutionStartedEventAttributes?.input);
  }

  /** Waits for the run's end, and for that of each run that continues it. */
  async readResult(workflowId: string, firstRunId: string): Promise<InstanceResult> {
    for (let runId = firstRunId; ; ) {
      const last = await this.follow(workflowId, runId, true);
      if (last.result) return last.result;
      runId = last.runId;
    }
  }

  /** The last of the runs that continue this one, and its result if it has ended. `waits` polls for a while. */
  async follow(workflowId: string, runId: string, waits: boolean): Promise<{ runId: string; result?: InstanceResult }> {
    for (let last = runId; ; ) {
      const response = await ifFound(
        this.client.workflowService.getWorkflowExecutionHistory({
          namespace: this.options.namespace,
          execution: { workflowId, runId: last },
          waitNewEvent: waits,
          historyEventFilterType: closeEventOnly,
        }),
      );
      if (!response) throw notFound({ id: workflowId });
      const [event] = response.history?.events ?? [];
      const continued = event?.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
      if (!continued) return { runId: last, result: event && (await this.resultOf(workflowId, last, event)) };
      last = continued;
    }
  }

  private async resultOf(workflowId: string, runId: string, end: TemporalEvent): Promise<InstanceResult> {
    const completed = end.workflowExecutionCompletedEventAttributes;
    if (completed) return { status: 'Completed', output: decode(completed.result) };
    const failure = end.workflowExecutionFailedEventAttributes?.failure;
    if (failure) {
      const error = decode<ErrorRecord>(failure.applicationFailureInfo?.details);
      return error ? { status: 'Failed', error } : failed('Failed', failure.message ?? '');
    }
    if (end.workflowExecutionCanceledEventAttributes) {
      return stopped('Cancelled', memoOf(await this.describe(workflowId, runId)).wfc?.cancelReason);
    }
    return stopped('Terminated', end.workflowExecutionTerminatedEventAttributes?.reason ?? 'It timed out');
  }

  private startOptions({ id, input, launch }: NewInstance): {
    workflowId: string;
    taskQueue: string;
    args: unknown[];
    memo: Record<string, unknown>;
  } {
    const memo = { wfcOrigin: originOf(launch) } satisfies Memo;
    return { workflowId: id, taskQueue: this.options.taskQueue, args: [input, launch], memo };
  }
}

function signalArguments({ data, eventId, orStart, starts, raisedAt, by }: EventMessage): unknown[] {
  return [data, { eventId, orStart, starts, raisedAt, by }];
}

export function decode<Value = Json>(
  encoded: { payloads?: Payload[] | null } | null | undefined,
  index = 0,
): Value | null {
  const payload = encoded?.payloads?.[index];
  return (payload && defaultPayloadConverter.fromPayload<Value>(payload)) ?? null;
}

async function ifFound<Result>(call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError || (isGrpcServiceError(error) && error.code === grpcNotFound)) {
      return undefined;
    }
    throw error;
  }
}
