import type { InstanceSummary } from '../../client/engine.js';
import { actionsOf } from '../../client/transitions.js';
import type { ErrorRecord, FinalStatus } from '../../data/status.js';
import { formatTime } from '../../data/time.js';
import type { View } from './protocol.js';

/** An instance as an engine has it. */
export interface Found {
  readonly summary: InstanceSummary;
  /** Absent until a worker has seen the instance. */
  readonly view: View | undefined;
  readonly startedBy: string | undefined;
  /** Its history has room only for its undos, whether or not a worker has seen that. */
  readonly isFull?: boolean;
}

/** What the engine itself knows of an instance. */
interface Facts extends Pick<InstanceSummary, 'id' | 'workflow' | 'parentId'> {
  readonly createdAt: number;
  readonly end?: { readonly status: FinalStatus; readonly error?: ErrorRecord; readonly at: number };
}

export function summarize({ id, workflow, parentId, createdAt, end }: Facts, view: View | undefined): InstanceSummary {
  const status = end?.status ?? view?.status ?? 'Pending';
  return {
    id,
    workflow,
    version: view?.version ?? null,
    status,
    stage: view?.stage ?? null,
    error: end?.error ?? null,
    waitingFor: (!end && view?.waitingFor) || [],
    unreadEvents: view?.unreadEvents ?? 0,
    actions: actionsOf(status, (action) => action === 'retry' || action === 'supply' || action === 'restart'),
    parentId,
    createdAt: formatTime(view?.createdAt ?? createdAt),
    updatedAt: formatTime(end?.at ?? view?.updatedAt ?? createdAt),
    ...(!end && view?.startAt !== undefined && { startAt: formatTime(view.startAt) }),
  };
}
