import type { Waiting } from '../../data/status.js';
import type { CallRef, CallStatus, InstanceRow, Store } from '../../stores/store.js';
import type { Details } from '../instance/details.js';
import { callId } from '../queues/ids.js';

/** `waitingFor`, with what changes between turns: which calls wait in a queue, and what each has reported. */
export async function withCallStatus(store: Store, row: InstanceRow, details: Details): Promise<Waiting[]> {
  return withStatuses(details, await store.calls(callsOf(row, details)));
}

export function callsOf({ key, runId }: Pick<InstanceRow, 'key' | 'runId'>, { calls = [] }: Details): CallRef[] {
  return calls.map((call) => (typeof call === 'number' ? [key, call, ''] : [key, call[0], callId(runId, call[1])]));
}

export function withStatuses({ waitingFor = [] }: Details, statuses: readonly CallStatus[]): Waiting[] {
  let next = 0;
  return waitingFor.map((waiting) => {
    const { queue, report } = (waiting.kind === 'activity' && statuses[next++]) || {};
    return {
      ...waiting,
      ...(queue && { kind: 'queue', name: queue }),
      ...(report && { progress: JSON.parse(report) }),
    };
  });
}
