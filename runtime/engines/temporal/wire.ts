/**
 * The names and shapes that wfc keeps in Temporal. A workflow, an activity and an event go by their own names, with
 * their own payload as the first argument and wfc's details as the second. wfc's names hold a colon, as theirs cannot.
 */
import type { InstanceDetails } from '../../client/engine.js';
import type { RecordedEvent } from '../../core/history.js';
import type { Json } from '../../data/json.js';
import type { Limits } from '../../data/limits.js';
import type { Launch, SendErrand, View } from '../delegated/protocol.js';

export const signals = { suspend: 'wfc:suspend', resume: 'wfc:resume', cancelReason: 'wfc:cancel-reason' } as const;

export const queries = { history: 'wfc:history', details: 'wfc:details', state: 'wfc:state' } as const;

export const errandActivities = { send: 'wfc:send', detach: 'wfc:detach' } as const;

/** Fails for as long as a run is open. */
export const checkEndedActivity = 'wfc:check-ended';

/** Outlives a run that ends with `orStart` events unread, and starts the next instance with them. */
export const forwardWorkflow = 'wfc:forward';

export interface Forwarding {
  readonly after: { readonly id: string; readonly runId: string };
  readonly sends: readonly SendErrand[];
}

export interface Memo {
  readonly wfc?: View;
  /** Empty for a state that is too large to be repeated in history, and must be asked for. */
  readonly wfcState?: { readonly value?: Json };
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
