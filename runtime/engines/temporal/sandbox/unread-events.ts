import {
  ApplicationFailure,
  ParentClosePolicy,
  scheduleActivity,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { firstBatch } from '../../../data/batch.js';
import type { SendCall } from '../../delegated/protocol.js';
import { toLabel } from '../../delegated/results.js';
import type { DelegatedRun } from '../../delegated/run.js';
import {
  checkEndedActivity,
  type Forwarding,
  forwardsOf,
  forwardTerminatedActivity,
  forwardWorkflow,
} from '../wire.js';
import { callClient } from './effects.js';

/** A forwarder's input is one payload. */
const mostBytes = 1_000_000;

/** The events that were raised with `orStart` and that a run has left unread. They go to the instance that comes next. */
export class UnreadEvents {
  private forwarded = 0;
  /** Each forwarder waits for the one before, which keeps the events in order. The first waits for the run. */
  private after: Forwarding['after'] = { id: workflowInfo().workflowId, runId: workflowInfo().runId };

  constructor(private readonly run: DelegatedRun) {}

  get areLeft(): boolean {
    return this.sends().length > this.forwarded;
  }

  async forwardSome(): Promise<void> {
    const sends = firstBatch(this.sends().slice(this.forwarded), mostBytes);
    const forwarder = await startChild<typeof forward>(forwardWorkflow, {
      workflowId: `${forwardWorkflow}:${workflowInfo().runId}:${this.forwarded}`,
      args: [{ after: this.after, sends }],
      parentClosePolicy: ParentClosePolicy.ABANDON,
    });
    this.after = { id: forwarder.workflowId, runId: forwarder.firstExecutionRunId };
    this.forwarded += sends.length;
  }

  private sends(): SendCall[] {
    const { workflowId: id, workflowType: workflow, runId } = workflowInfo();
    const unread = this.run.unread().filter(({ orStart }) => orStart);
    if (unread.length === 0 || this.run.conclude().status === 'Continued') return [];
    return forwardsOf({ workflow, id, runId }, unread);
  }
}

export async function forward({ after, sends }: Forwarding): Promise<void> {
  const retry = { initialInterval: '100ms', maximumInterval: '1m' } as const;
  if (!sends) return scheduleActivity(forwardTerminatedActivity, [after], { startToCloseTimeout: '5m', retry });
  await scheduleActivity(checkEndedActivity, [after], { startToCloseTimeout: '20s', retry });
  for (const send of sends) {
    const refusal = await callClient(send);
    if (refusal) throw ApplicationFailure.nonRetryable(toLabel(refusal.message), refusal.name);
  }
}
