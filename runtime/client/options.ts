import { type Duration, longestDuration, optionToMillis } from '../data/duration.js';
import { InvalidData } from '../data/errors.js';
import { type Json, toJson } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { type Status, statuses } from '../data/status.js';
import { timeToMillis } from '../data/time.js';

/** Refuses a misspelt option, which would otherwise be ignored in silence. */
export function checkOptions(options: unknown, call: string, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new InvalidData(`The options of ${call} must be an object`);
  }
  for (const name of Object.keys(options)) {
    if (!known.includes(name)) throw new InvalidData(`${call} takes ${known.join(', ')}, but not ${quote(name)}`);
  }
}

/** As `checkOptions`, and gives a copy of them. */
export function readOptions(options: unknown, call: string, known: readonly string[]): Record<string, unknown> {
  checkOptions(options, call, known);
  const copy: Record<string, unknown> = {};
  for (const name of known) copy[name] = (options as Record<string, unknown>)[name];
  return copy;
}

/** Tells options from an argument. An `Error` that is given as a reason must not pass for no options. */
export function isPlain(value: unknown): boolean {
  return Object.prototype.toString.call(value) === '[object Object]';
}

export type Fields<Name extends string> = Partial<Record<Name, NonNullable<Json>>>;

/** For parsed JSON. Many languages write an absent field as `null`, so that is what it means. */
export function checkFields<Name extends string>(
  value: unknown,
  subject: string,
  known: readonly Name[],
): Fields<Name> {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new InvalidData(`${subject} must be a JSON object${known.length > 0 ? `, with ${known.join(', ')}` : ''}`);
  }
  const fields: Fields<Name> = {};
  for (const [name, field] of Object.entries(value)) fields[checkName(name, subject, known)] = field ?? undefined;
  return fields;
}

export function checkName<Name extends string>(given: string, subject: string, known: readonly Name[]): Name {
  const name = known.find((candidate) => candidate === given);
  if (name !== undefined) return name;
  throw new InvalidData(`${subject} has an unknown field ${quote(given)}. It takes ${known.join(', ') || 'none'}`);
}

export function checkText(value: unknown, option: string): string {
  if (typeof value === 'string') return value;
  throw new InvalidData(`${option} must be a string`);
}

/** Text that is stored is bounded as a payload is. */
export function checkLabel(value: unknown, subject: string, limits: Limits): string {
  const text = checkText(value, subject);
  toJson(text, subject, limits);
  return text;
}

/** Who makes a call. */
export function checkBy(value: unknown): string {
  if (typeof value === 'string' && /^[^\p{Cc}\p{Cs}]{1,256}$/u.test(value)) return value;
  throw new InvalidData('by must be a string of 1 to 256 characters, with no control character');
}

export function checkCount(value: unknown, option: string): number {
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) return value;
  throw new InvalidData(`${option} must be a whole number, at least 0`);
}

/** Whole milliseconds, of which a time can be made and stored. */
export function checkDuration(value: unknown, option: string): number {
  const millis = Math.ceil(optionToMillis(value as Duration, option));
  if (millis <= longestDuration) return millis;
  throw new InvalidData(`${option} must be at most 1000 years`);
}

export function checkTime(value: unknown, option: string): number {
  try {
    return timeToMillis(value);
  } catch {
    throw new InvalidData(`${option} must be a Date or an ISO time with its offset, such as 2030-01-31T09:00:00Z`);
  }
}

/** Throws its reason if it has aborted. */
export function checkSignal(signal: AbortSignal | undefined): AbortSignal | undefined {
  if (signal !== undefined && typeof signal?.throwIfAborted !== 'function') {
    throw new InvalidData('signal must be an AbortSignal');
  }
  signal?.throwIfAborted();
  return signal;
}

export function checkStatus(value: unknown): Status {
  const status = statuses.find((known) => known === value);
  if (status) return status;
  throw new InvalidData(`${quote(String(value))} is not a status. The statuses are ${statuses.join(', ')}`);
}

const longestQuote = 256;

/** A caller's text, fit for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > longestQuote ? `${text.slice(0, longestQuote)}…` : text);
}
