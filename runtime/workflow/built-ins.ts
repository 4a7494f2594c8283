/** The functions in an expression's scope that need nothing from the run. */
import { durationToMillis } from '../data/duration.js';
import { InvalidData, LimitExceeded } from '../data/errors.js';
import { judgesAsFormat1 } from '../data/format-1.js';
import { formatTime, isDate, timeToMillis } from '../data/time.js';
import { addToWallTime, timeFromOffset, timeReaching } from '../data/wall-clock.js';
import { zoneNamed } from '../data/zone.js';

/** A longer list would take the worker's memory, and with it every other instance. */
const longestRange = 10_000_000;

export function addTime(time: string, duration: string): string {
  const negative = duration.trimStart().startsWith('-');
  const length = durationToMillis(negative ? duration.replace('-', '') : duration);
  return formatTime(timeToMillis(time) + (negative ? -length : length));
}

export function millisBetween(from: string, to: string): number {
  return timeToMillis(to) - timeToMillis(from);
}

export function addCalendar(
  time: string,
  amount: { readonly years?: number; readonly months?: number; readonly days?: number },
  timezone = 'UTC',
): string {
  const { years = 0, months = 0, days = 0 } = amount;
  if (![years, months, days].every(Number.isInteger)) {
    throw new InvalidData(`addCalendar takes whole numbers, and was given ${JSON.stringify(amount)}`);
  }
  const start = timeToMillis(time);
  const zone = zoneNamed(timezone);
  const later = (wall: number): number => addToWallTime(wall, 12 * years + months, days);
  // Format 1 took a date for its midnight UTC in every zone.
  if (isDate(time) && !judgesAsFormat1()) return formatTime(timeReaching(later(start), zone));
  const offset = zone.offsetAt(start);
  return formatTime(timeFromOffset(later(start + offset), offset, zone));
}

export function range(count: number): number[] {
  if (!Number.isInteger(count) || count < 0) throw new InvalidData(`range takes a whole number from 0, not ${count}`);
  if (count > longestRange) throw new LimitExceeded(`range makes at most ${longestRange} numbers, not ${count}`);
  // `Array.from` is much slower.
  const numbers: number[] = [];
  for (let number = 0; number < count; number++) numbers.push(number);
  return numbers;
}

export function chunk<Item>(list: readonly Item[], size: number): Item[][] {
  if (!Number.isInteger(size) || size < 1) throw new InvalidData(`chunk takes a whole size from 1, not ${size}`);
  return range(Math.ceil(list.length / size)).map((index) => list.slice(index * size, (index + 1) * size));
}
