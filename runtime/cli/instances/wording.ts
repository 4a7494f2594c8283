import type { HistoryEvent } from '../../client/engine.js';
import { causesInLine } from '../../data/causes.js';
import { formatDuration } from '../../data/duration.js';
import type { ErrorRecord, Waiting } from '../../data/status.js';
import { shorten } from '../../data/words.js';

/** A value as JSON, cut to fit a line. */
export function brief(value: unknown, longest = 100): string {
  return shorten(JSON.stringify(value ?? null), longest);
}

export function describeError({
  name,
  message,
  step,
  cause,
}: Pick<ErrorRecord, 'name' | 'message' | 'cause'> & { step?: string }): string {
  return `${name}${step ? ` at step ${step}` : ''}${message ? `: ${message}` : ''}${causesInLine(cause)}`;
}

/** "2030-01-08T00:00:00.000Z (in 6d23h)". */
export function describeTime(time: string, now: number): string {
  const millis = Date.parse(time) - now;
  const [rough] = /^(\d+[dhms](?!s)){1,2}/.exec(formatDuration(Math.abs(millis))) ?? [];
  if (!rough) return `${time} (now)`;
  return `${time} (${millis > 0 ? `in ${rough}` : `${rough} ago`})`;
}

/** "event ContractSigned". */
export function describeWaiting({ kind, step, name, key }: Waiting): string {
  if (kind === 'held') return `a rescue of the held step ${key ?? step}`;
  if (name === undefined) return `${kind} at step ${step}`;
  const what = `${kind === 'request' ? 'the reply to' : kind} ${name}${key === undefined ? '' : ` with key ${brief(key)}`}`;
  return name === step || step === '' ? what : `${what} at step ${step}`;
}

/** What an event holds beyond its stamp, its type and its step. It works for types that a later release adds. */
export function describeDetails({ seq, at, type, step, key, by, ...details }: HistoryEvent): string {
  return Object.entries<unknown>({ by, ...details })
    .filter(
      ([field, value]) =>
        value != null &&
        (value !== step || field === 'by') &&
        !(field === 'attempt' && value === 1) &&
        field !== 'runId',
    )
    .map(([field, value]) => `${field}=${describeField(field, value)}`)
    .join(' ');
}

function describeField(field: string, value: unknown): string {
  if (field === 'error') return briefError(value as ErrorRecord);
  if (field === 'by' || field === 'earlyCalls') return JSON.stringify(value);
  // A request is known by its id, in each event that is about it.
  return brief(field === 'request' ? (Object(value).id ?? value) : value);
}

/** The message is cut first, so that it cannot crowd out the causes. */
function briefError(error: ErrorRecord): string {
  return brief(describeError({ ...error, message: shorten(error.message, 300) }), 1000);
}
