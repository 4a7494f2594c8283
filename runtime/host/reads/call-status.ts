import type { Waiting } from '../../data/status.js';
import type { InstanceRow, Store } from '../../stores/store.js';
import type { Details } from '../instance/details.js';
import { callId } from '../queues/ids.js';

/** `waitingFor`, with what changes between turns: which calls wait in a queue, and what each has reported. */
export async function withCallStatus(store: Store, row: InstanceRow, details: Details): Promise<Waiting[]> {
  const { waitingFor = [], calls = [] } = details;
  const ids = calls.map((call): [number, string] =>
    typeof call === 'number' ? [call, ''] : [call[0], callId(row.runId, call[1])],
  );
  const statuses = await store.calls(row.key, ids);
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
