/**
 * The names and shapes that wfc keeps in Temporal. A workflow, an activity and an event go by their own names, with
 * their own payload as the first argument and wfc's details as the second. wfc's names hold a colon, as theirs cannot.
 */
import type { InstanceDetails } from '../../client/engine.js';
import { idempotencyKey } from '../../core/derive.js';
import type { EventRaised, RecordedEvent } from '../../core/history.js';
import type { Json } from '../../data/json.js';
import type { Limits } from '../../data/limits.js';
import type { EventMessage, Launch, SendCall, View } from '../delegated/protocol.js';

export const signals = {
  suspend: 'wfc:suspend',
  resume: 'wfc:resume',
  adopt: 'wfc:adopt',
  cancelReason: 'wfc:cancel-reason',
} as const;

export const queries = { history: 'wfc:history', details: 'wfc:details', state: 'wfc:state' } as const;

export const clientCallActivities = { send: 'wfc:send', detach: 'wfc:detach' } as const;

/** Fails for as long as a run is open. */
export const checkEndedActivity = 'wfc:check-ended';

/** Sends on the `orStart` events that a run and its children had not read when they were terminated. */
export const forwardTerminatedActivity = 'wfc:forward-terminated';

/** Outlives a run that ends with `orStart` events unread, and starts the next instance with them. */
export const forwardWorkflow = 'wfc:forward';

/**
 * Temporal ends a workflow at 51,200 events or 50 MiB, and takes no signal past 10,000. The rest is for `finally`
 * blocks, and for what is on its way.
 */
export const historyLimits = { events: 46_000, bytes: 40 * 1024 * 1024, signals: 9500 };

export interface Forwarding {
  readonly after: { readonly id: string; readonly runId: string };
  /** Absent for a run that is about to be terminated, which cannot say. */
  readonly sends?: readonly SendCall[];
}

/** The sends for the `orStart` events that a run leaves unread. Whoever makes them gives each the same `eventId`. */
export function forwardsOf(
  { workflow, id, runId }: Forwarding['after'] & { readonly workflow: string },
  events: readonly EventRaised[],
): SendCall[] {
  return events.map(({ name, data, orStart }, index) => {
    const eventId = idempotencyKey(runId, `${forwardWorkflow}[${index}]`);
    return { type: 'send', workflow, id, name, data, orStart, eventId, isForwarded: true };
  });
}

/** An event, for any signal that is not one of wfc's own. */
export function eventOf(name: string, data: unknown, details: unknown): EventMessage | undefined {
  if (Object.values<string>(signals).includes(name)) return undefined;
  return { ...(details as Partial<EventMessage>), type: 'event', name, data: (data ?? null) as Json };
}

export interface Memo {
  readonly wfc?: View;
  /** Empty for a state that is too large to be repeated in history, and must be asked for. */
  readonly wfcState?: { readonly value?: Json };
  /** The unread `orStart` events, as ranges of their numbers in `Inbox.orStarts`, both ends included. */
  readonly wfcOrStarts?: readonly (readonly [number, number])[];
  readonly wfcOrigin?: Pick<Launch, 'startedBy' | 'parentId'>;
}

export function originOf({ startedBy, parentId }: Launch): Memo['wfcOrigin'] {
  return { startedBy, parentId };
}

export function memoOf(run: { readonly memo?: Record<string, unknown> } | undefined): Memo {
  return run?.memo ?? {};
}

export interface QueryResults {
  [queries.history]: RecordedEvent[];
  [queries.details]: InstanceDetails;
  [queries.state]: Json;
}

/** What a worker builds into its bundle. */
export interface Settings {
  readonly workflows: readonly string[];
  readonly limits: Limits;
  readonly heartbeatTimeout: number;
}

export type LogSink = {
  wfc: { log(level: 'info' | 'warn', fields: object, message: string): void };
};
