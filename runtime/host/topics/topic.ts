/**
 * A topic is a workflow, an event and a key. It has two lists of records, of which one is always empty: the waits, and the
 * events that are kept. An event that is given to a wait stays in that wait's record until a turn has taken it.
 */
import { createHash } from 'node:crypto';
import { foldEventName } from '../../data/declarations.js';
import type { Json } from '../../data/json.js';

export interface Topic {
  readonly waits: string;
  readonly kept: string;
}

/** This shape is stored, as is the next. */
export interface Publication {
  readonly id: string;
  readonly workflow: string;
  readonly name: string;
  readonly key: string;
  readonly data: Json;
  readonly raisedAt: number;
  readonly expiresAt: number;
  /** The record from which a repeat of its `eventId` is answered. */
  readonly receipt?: string | undefined;
  readonly by?: string | undefined;
  /** Why it was discarded. */
  readonly problem?: string;
}

export interface Subscription {
  readonly instance: string;
  readonly runId: string;
  /** That of the step, in history. */
  readonly key: string;
  /** It has a record for each, until it is given an event. */
  readonly names: readonly string[];
  readonly deadline?: number | undefined;
  readonly event?: Publication;
}

export const keptPrefix = 'kept ';

export function digestOf(...parts: readonly string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url').slice(0, 27);
}

export function topicOf(workflow: string, name: string, key: string): Topic {
  const digest = digestOf(workflow, foldEventName(name), key);
  return { waits: `waits ${digest}`, kept: keptPrefix + digest };
}

export function subscriptionId(runId: string, key: string, name: string): string {
  return `wait ${digestOf(runId, key, foldEventName(name))}`;
}

export function subscriberOf(runId: string): string {
  return `run ${runId}`;
}
