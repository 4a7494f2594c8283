import { InvalidData } from './errors.js';
import { isDateObject } from './realm.js';

const isoTime = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d))?$/i;

/**
 * Milliseconds since 1970 for an ISO date (its midnight UTC) or time. A time with no offset gives `undefined`, since
 * its meaning would depend on the machine.
 */
export function parseTime(text: string): number | undefined {
  const match = isoTime.exec(text);
  if (!match) return undefined;
  const [, date = '', time = '00:00', offset = 'Z'] = match;
  const millis = Date.parse(`${date}T${time}${offset.toUpperCase()}`);
  // Date.parse turns 30 February into 2 March.
  return !Number.isNaN(millis) && formatTime(Date.parse(date)).startsWith(date) ? millis : undefined;
}

/** As `parseTime`, for a value that a workflow computed or a caller gave. */
export function timeToMillis(time: unknown): number {
  const millis = isDateObject(time) ? time.getTime() : typeof time === 'string' ? parseTime(time) : undefined;
  if (millis !== undefined && !Number.isNaN(millis)) return millis;
  throw new InvalidData(`${JSON.stringify(time)} is not a time, such as 2030-01-31 or 2030-01-31T09:00:00Z`);
}

/** Whether a time that is known to be ISO has only its date. */
export function isDate(time: string): boolean {
  return time.length === 'yyyy-mm-dd'.length;
}

export function formatTime(millis: number): string {
  return new Date(millis).toISOString();
}
