import type { InstanceDescription } from '../../client/engine.js';
import { causeLines } from '../../data/causes.js';
import type { Status } from '../../data/status.js';

const runtimeStatuses: Record<Status, string> = {
  Pending: 'PENDING',
  Running: 'RUNNING',
  Held: 'RUNNING',
  Suspended: 'SUSPENDED',
  Stalled: 'UNKNOWN',
  Completed: 'COMPLETED',
  Failed: 'FAILED',
  Cancelled: 'CANCELED',
  Terminated: 'TERMINATED',
};

/** An instance as Dapr describes one. JSON leaves out the properties that have no value. */
export function toDaprState(instance: InstanceDescription): object {
  const failure = ['Failed', 'Held', 'Stalled'].includes(instance.status) ? instance.error : null;
  return {
    instanceID: instance.id,
    workflowName: instance.workflow,
    createdAt: instance.createdAt,
    lastUpdatedAt: instance.updatedAt,
    runtimeStatus: runtimeStatuses[instance.status],
    properties: {
      'dapr.workflow.input': jsonText(instance.input),
      'dapr.workflow.output': jsonText(instance.output),
      'dapr.workflow.custom_status': jsonText(instance.stage),
      'dapr.workflow.failure.error_type': failure?.name,
      'dapr.workflow.failure.error_message': failure?.message,
      'dapr.workflow.failure.stack_trace': failure?.cause && causeLines(failure.cause).join('\n'),
    },
  };
}

function jsonText(value: unknown): string | undefined {
  return value === null ? undefined : JSON.stringify(value);
}
