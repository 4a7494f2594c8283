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
  /** Its id was made up for one call. It is kept until then whatever becomes of the instance, since that call may be repeated. */
  readonly expiresAt?: number;
  /** Its answer went with the instance. */
  readonly isPurged?: true;
  /** Nobody knows its id but a caller in the process that stored it. */
  readonly isPrivate?: true;
}

/** How long a late answer stays, for a caller in another process. */
const timeToRead = 60_000;

export function recordIdOf(instance: string, request: string): string {
  return `request ${boundedKey(instance)} ${boundedKey(request)}`;
}

/** The owner of its requests, but for those that expire, and the list of those that have no answer. */
function groupOf(instance: string): string {
  return `requests ${boundedKey(instance)}`;
}

function expiringOf(instance: string): string {
  return `expiring ${groupOf(instance)}`;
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
  const { answer, isPrivate, expiresAt, taken } = request;
  const list = answer ? null : groupOf(instance);
  const owner = expiresAt === undefined ? groupOf(instance) : expiringOf(instance);
  // Or else a repeat would count as new, and could be told "not taken" while the first is being worked on.
  const mayExpire = expiresAt !== undefined && (answer || !taken);
  const goesAt = mayExpire ? Math.max(expiresAt, batch.now + timeToRead) : null;
  if (answer && isPrivate && records.isNew(id)) records.remove(id);
  else records.put({ id, content: JSON.stringify(request), list, owner, expiresAt: goesAt });
}

export async function clearRequests(batch: Batch, instance: string, isPurged: boolean): Promise<void> {
  const records = recordsOf(batch);
  records.clear(groupOf(instance));
  for (const row of isPurged ? await records.ownedBy(expiringOf(instance)) : []) {
    const { header, name } = requestIn(row);
    records.put({ ...row, owner: null, content: JSON.stringify({ header, name, isPurged }) });
  }
}
