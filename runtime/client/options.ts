import { InvalidData } from '../data/errors.js';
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

export function checkText(value: unknown, option: string): string {
  if (typeof value === 'string') return value;
  throw new InvalidData(`${option} must be a string`);
}

export function checkCount(value: unknown, option: string): number {
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) return value;
  throw new InvalidData(`${option} must be a whole number, at least 0`);
}

export function checkTime(value: unknown, option: string): number {
  try {
    return timeToMillis(value);
  } catch {
    throw new InvalidData(`${option} must be a Date or an ISO time with its offset, such as 2030-01-31T09:00:00Z`);
  }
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
