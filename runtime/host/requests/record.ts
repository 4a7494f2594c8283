/** What is stored of a request. It belongs to an instance's id, as event ids do, and so outlasts a run. */
import type { RequestAnswer } from '../../client/engine.js';
import type { RequestHeader } from '../../core/history.js';
import type { RecordRow } from '../../stores/records.js';
import { boundedKey } from '../queues/ids.js';
import type { NewRecord } from '../records/batch-records.js';

/** This shape is stored. */
export interface StoredRequest {
  readonly header: RequestHeader;
  readonly name: string;
  readonly taken?: true;
  /** The first stands. `TimedOut` is stored only for one that was not taken. */
  readonly answer?: RequestAnswer;
  /** The `answer` came from a `reply`. */
  readonly isReply?: true;
  /** The step that waits for it. */
  readonly asker?: { readonly id: string; readonly runId: string; readonly key: string };
  /** Its id was made up for one call. It is kept until then whatever becomes of the instance, since that call may be repeated. */
  readonly expiresAt?: number | undefined;
  /** Its answer went with the instance. */
  readonly isPurged?: true;
  /** Nobody knows its id but a caller in the process that stored it. */
  readonly isPrivate?: true | undefined;
}

/** How long a late answer stays, for a caller in another process. */
const timeToRead = 60_000;

export function recordIdOf(instance: string, request: string): string {
  return `request ${boundedKey(instance)} ${boundedKey(request)}`;
}

/** The owner of its requests, but for those that expire, and the list of those that have no answer. */
export function groupOf(instance: string): string {
  return `requests ${boundedKey(instance)}`;
}

export function expiringOf(instance: string): string {
  return `expiring ${groupOf(instance)}`;
}

export function requestIn(row: RecordRow): StoredRequest {
  return JSON.parse(row.content);
}

export function toRecord(instance: string, request: StoredRequest, now: number): NewRecord {
  const { header, answer, expiresAt, taken } = request;
  const group = groupOf(instance);
  // Or else a repeat would count as new, and could be told "not taken" while the first is being worked on.
  const mayExpire = expiresAt !== undefined && (answer || !taken);
  return {
    id: recordIdOf(instance, header.id),
    content: JSON.stringify(request),
    list: answer ? null : group,
    owner: expiresAt === undefined ? group : expiringOf(instance),
    expiresAt: mayExpire ? Math.max(expiresAt, now + timeToRead) : null,
  };
}
