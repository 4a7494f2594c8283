/** What is stored of a request. It belongs to an instance's id, as event ids do, and so outlasts a run. */
import type { RequestAnswer } from '../../client/engine.js';
import type { RequestHeader } from '../../core/history.js';
import type { RecordRow } from '../../stores/records.js';
import type { Batch } from '../batch/batch.js';
import { boundedKey } from '../queues/ids.js';
import { recordsOf } from '../records/batch-records.js';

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
  /** Its id was made up, so nobody asks for it after this time. */
  readonly expiresAt?: number;
  /** Nobody knows its id but a caller in the process that stored it. */
  readonly isPrivate?: true;
}

export function recordIdOf(instance: string, request: string): string {
  return `request ${boundedKey(instance)} ${boundedKey(request)}`;
}

/** The owner of all its requests, and the list of those that have no answer. */
function groupOf(instance: string): string {
  return `requests ${boundedKey(instance)}`;
}

export function requestIn(row: RecordRow): StoredRequest {
  return JSON.parse(row.content);
}

export async function readRequest(batch: Batch, instance: string, request: string): Promise<StoredRequest | undefined> {
  const row = await recordsOf(batch).get(recordIdOf(instance, request));
  return row && requestIn(row);
}

export async function unansweredRequests(batch: Batch, instance: string): Promise<StoredRequest[]> {
  return (await recordsOf(batch).all(groupOf(instance))).map(requestIn);
}

export function writeRequest(batch: Batch, instance: string, request: StoredRequest): void {
  const records = recordsOf(batch);
  const id = recordIdOf(instance, request.header.id);
  const { answer, isPrivate, expiresAt } = request;
  const owner = groupOf(instance);
  if (answer && isPrivate && records.isNew(id)) records.remove(id);
  else records.put({ id, content: JSON.stringify(request), list: answer ? null : owner, owner, expiresAt });
}

export function clearRequests(batch: Batch, instance: string): void {
  recordsOf(batch).clear(groupOf(instance));
}
