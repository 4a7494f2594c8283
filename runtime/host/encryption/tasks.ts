/**
 * A task's body is its caller and the event that asked for it. The event is encrypted, and its first fields also stand
 * behind it in the clear, with the caller: a worker that takes over must be able to answer a task that it cannot read.
 * This form is stored.
 */
import type { TaskId, TaskRow } from '../../stores/store.js';
import { isSealed, type Opener, type Sealer } from './cipher.js';
import { openPart, type Part, places } from './parts.js';
import { Unreadable } from './unreadable.js';

/** The large value that stands for an input which does not decrypt. To read it fails the call. */
export const unreadableInput = 'unreadable'.padEnd(39, '0');

const inputField = ',"input":';
const attemptField = ',"attempt":';

/** What to store is the sealed `part`, and then `clear`. */
export function splitBody(seq: number, body: string): Part & { readonly clear: string } {
  const place = places.task(seq);
  const input = body.indexOf(inputField);
  if (input < 0) return { place, tag: '', text: body, clear: /^\[\{"id":.*"activity":""\}\]$/.test(body) ? body : '' };
  const attempt = body.lastIndexOf(attemptField) + attemptField.length;
  const clear = body.slice(0, input) + attemptField + Number.parseInt(body.slice(attempt, attempt + 16), 10);
  return { place, tag: 'e', text: body.slice(eventIn(clear), -1), clear };
}

/** `undefined` if it does not decrypt. */
export function tryBody(opener: Opener, { instance, seq }: TaskId, stored: string): string | undefined {
  if (!isSealed(stored)) return stored;
  const clear = clearIn(stored);
  const part = openPart(opener, instance, places.task(seq), stored.slice(0, stored.length - clear.length));
  return part?.tag ? `${clear.slice(0, eventIn(clear))}${part.text}]` : part?.text;
}

export function openBody(opener: Opener, task: TaskId, stored: string): string {
  const body = tryBody(opener, task, stored);
  if (body !== undefined) return body;
  const clear = clearIn(stored);
  // A request for a slot has nothing else.
  if (clear.endsWith(']')) return clear;
  const known = clear || '[{"id":"","runId":""},{"key":"","activity":""';
  return `${known}${inputField}\t${unreadableInput},"seq":${task.seq},"at":0}]`;
}

export function sealOutcome(sealer: Sealer, task: TaskId, outcome: string): string {
  return sealer.seal(outcomePlace(task), outcome);
}

/** Takes the pair of `TaskRow.outcome`, and gives it as its time and its outcome, or none if that does not decrypt. */
export function tryOutcome(opener: Opener, task: TaskId, pair: string): [head: string, outcome: string | undefined] {
  const split = pair.indexOf(',') + 1;
  const stored = pair.slice(split, -1);
  return [pair.slice(0, split), isSealed(stored) ? opener.open(outcomePlace(task), stored) : stored];
}

export function openOutcome(opener: Opener, task: TaskId, pair: string): string {
  const [head, outcome] = tryOutcome(opener, task, pair);
  if (outcome !== undefined) return `${head}${outcome}]`;
  const { name, message } = new Unreadable('The outcome of the call');
  const error = { name: 'ActivityFailed', message, data: null, cause: { name } };
  return `${head}${JSON.stringify({ type: 'ActivityFailed', error, permanent: true, inDoubt: true })}]`;
}

export function openTask(opener: Opener, task: TaskRow): TaskRow {
  const body = openBody(opener, task, task.body);
  return { ...task, body, ...(task.outcome && { outcome: openOutcome(opener, task, task.outcome) }) };
}

function outcomePlace({ instance, seq }: TaskId): string {
  return `outcome ${instance} ${seq}`;
}

function clearIn(stored: string): string {
  const start = stored.indexOf('[');
  return start < 0 ? '' : stored.slice(start);
}

function eventIn(clear: string): number {
  return clear.lastIndexOf(',{"') + 1;
}
