/** The events of a run that has ended, read from Temporal's history with no worker. */
import type { DelegatedClient } from '../delegated/client.js';
import { Inbox } from '../delegated/inbox.js';
import { poll } from '../delegated/poll.js';
import type { Launch } from '../delegated/protocol.js';
import { type Cluster, decode, type RunInfo } from './cluster.js';
import { eventOf, type Forwarding, forwardsOf, forwardWorkflow, memoOf } from './wire.js';

interface ClosedRun {
  /** With every event that the run was sent. */
  readonly inbox: Inbox;
  /** How many of its `orStarts` the run had seen when it last published. */
  readonly seen: number;
  /** The attached children that had not ended. */
  readonly children: readonly Forwarding['after'][];
}

/** Temporal terminates a run's children a moment after the run. */
const endsWithin = 20_000;

export async function readClosedRun(cluster: Cluster, run: RunInfo): Promise<ClosedRun> {
  let inbox = new Inbox({});
  let [delivered, seen] = [0, 0];
  const children = new Map<string, Forwarding['after']>();
  for await (const event of cluster.events(run)) {
    const start = event.workflowExecutionStartedEventAttributes;
    const signal = event.workflowExecutionSignaledEventAttributes;
    const child = event.childWorkflowExecutionStartedEventAttributes;
    const childEnd =
      event.childWorkflowExecutionCompletedEventAttributes ??
      event.childWorkflowExecutionFailedEventAttributes ??
      event.childWorkflowExecutionCanceledEventAttributes ??
      event.childWorkflowExecutionTerminatedEventAttributes;
    if (start) {
      const launch = decode<Launch>(start.input, 1) ?? {};
      inbox = new Inbox(launch);
      for (const message of launch.carried?.messages ?? []) if (message.type === 'event') inbox.addEvent(message, 0);
    } else if (signal) {
      const message = eventOf(signal.signalName ?? '', decode(signal.input), decode(signal.input, 1));
      if (message) inbox.addEvent(message, 0);
    } else if (event.workflowTaskStartedEventAttributes) delivered = inbox.orStarts.size;
    else if (event.workflowTaskCompletedEventAttributes) seen = delivered;
    else if (childEnd) children.delete(String(childEnd.startedEventId));
    else if (child && child.workflowType?.name !== forwardWorkflow) {
      const { workflowId, runId } = child.workflowExecution ?? {};
      children.set(String(event.eventId), { id: workflowId ?? '', runId: runId ?? '' });
    }
  }
  return { inbox, seen, children: [...children.values()] };
}

/** Doing it twice is as doing it once. Throws if the run, or a child of it, has not ended. */
export async function forwardTerminated(
  client: DelegatedClient,
  cluster: Cluster,
  { id, runId }: Forwarding['after'],
): Promise<void> {
  const readLast = async (): Promise<RunInfo | null | undefined> => {
    const last = (await cluster.describe(id, runId)) && (await cluster.follow(id, runId, false));
    return last ? last.result && ((await cluster.describe(id, last.runId)) ?? null) : null;
  };
  const run = await poll(readLast, { within: endsWithin });
  if (run === undefined) throw new Error(`Instance ${JSON.stringify(id)} has not been terminated yet`);
  // One that ended in any other way has seen to its events itself.
  if (run?.status.name !== 'TERMINATED') return;

  const { inbox, seen, children } = await readClosedRun(cluster, run);
  const { wfcOrStarts = [] } = memoOf(run);
  const unread = inbox
    .events()
    .filter(({ orStart }) => orStart)
    .filter((_, number) => number >= seen || wfcOrStarts.some(([from, to]) => from <= number && number <= to));
  for (const send of forwardsOf({ workflow: run.type, id, runId: run.runId }, unread)) await client.forward(send);
  for (const child of children) await forwardTerminated(client, cluster, child);
}
