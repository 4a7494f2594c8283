/** The names by which a queue's records, slots and kinds of task are known. They are stored. */
import { createHash } from 'node:crypto';
import type { TaskKind } from '../../stores/queue-tables.js';

const longestKey = 256;

/** The `seq` of the task that waits for an instance's own slot. */
export const slotRequestSeq = 0;

/** Any text, as one that a column can hold and an index can take. */
export function boundedKey(text: string): string {
  const json = JSON.stringify(text);
  return json.length <= longestKey ? json : createHash('sha256').update(json).digest('hex');
}

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

export function keyId(key: string): string {
  return `key ${boundedKey(key)}`;
}

/** Instances, each by its `holderName`: whose slot of the queue a task may use, and whose slot of its key. */
export type Lenders = readonly [ofQueue: string | null, ofKey: string | null];

export function loanId(lenders: Lenders): string {
  return `loan ${JSON.stringify(lenders)}`;
}

export function lendersIn(id: string): Lenders | undefined {
  return id.startsWith('loan ') ? JSON.parse(id.slice('loan '.length)) : undefined;
}

/** The `definition` of that task. Any version of the workflow will do, and a worker with a scope adds its own name. */
export function slotRequestKind(workflow: string, scope = ''): string {
  return `workflow ${workflow} ${scope}`;
}

export function isSlotRequest({ activity }: Pick<TaskKind, 'activity'>): boolean {
  return activity === '';
}

/** The same for all attempts of one call. */
export function callId(runId: string, key: string): string {
  return boundedKey(`${runId} ${key}`);
}
