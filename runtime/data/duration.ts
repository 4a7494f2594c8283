import { InvalidData } from './errors.js';

/** A duration in an option: as in YAML (`'30s'`), or milliseconds. */
export type Duration = string | number;

const second = 1000;
const minute = 60 * second;
const hour = 60 * minute;
const day = 24 * hour;
const week = 7 * day;

const spellings: readonly (readonly [number, string])[] = [
  [1, 'ms millisecond milliseconds'],
  [second, 's sec secs second seconds'],
  [minute, 'm min mins minute minutes'],
  [hour, 'h hr hrs hour hours'],
  [day, 'd day days'],
  [week, 'w week weeks'],
];
const units = new Map(spellings.flatMap(([length, names]) => names.split(' ').map((name) => [name, length] as const)));

// A computed amount that is nearly zero is written with an exponent.
const amount = String.raw`(\d+(?:\.\d+)?(?:e-\d+)?)`;
const plainPart = new RegExp(String.raw`${amount}\s*([a-z]+)\s*`, 'gy');
const iso = new RegExp(
  `^P(?=.)(?:${amount}W)?(?:${amount}D)?(?:T(?=.)(?:${amount}H)?(?:${amount}M)?(?:${amount}S)?)?$`,
);
const isoUnits = [week, day, hour, minute, second];

/** Keeps every due time within the years that an ISO string can hold. */
export const longestDuration = 1000 * 365 * day;

/** The milliseconds in `1h30m`, `3 days` or `PT5M`; `undefined` for anything else, a negative duration too. */
export function parseDuration(text: string): number | undefined {
  const trimmed = text.trim();
  const total = trimmed.startsWith('P') ? parseIso(trimmed) : parsePlain(trimmed);
  return total <= longestDuration ? Math.round(total) : undefined;
}

function parseIso(text: string): number {
  const match = iso.exec(text);
  return match ? isoUnits.reduce((total, unit, index) => total + Number(match[index + 1] ?? 0) * unit, 0) : Number.NaN;
}

function parsePlain(text: string): number {
  let total = 0;
  let read = 0;
  for (const [part, count, unit = ''] of text.matchAll(plainPart)) {
    total += Number(count) * (units.get(unit) ?? Number.NaN);
    read += part.length;
  }
  return read > 0 && read === text.length ? total : Number.NaN;
}

/** A duration that a workflow computed. A bare number is not one. */
export function durationToMillis(text: unknown): number {
  const millis = typeof text === 'string' ? parseDuration(text) : undefined;
  if (millis !== undefined) return millis;
  throw new InvalidData(`${JSON.stringify(text)} is not a duration, such as 90s, 1h30m or 7d`);
}

/** A duration given in the option called `option`. */
export function optionToMillis(value: Duration, option: string): number {
  const millis = typeof value === 'string' ? parseDuration(value) : value;
  if (typeof millis === 'number' && millis >= 0) return millis;
  throw new InvalidData(`${option} must be a duration, such as '30s', or milliseconds; it is ${JSON.stringify(value)}`);
}

/** The shortest spelling in days and below: `1d2h30m`. */
export function formatDuration(millis: number): string {
  let rest = Math.round(millis);
  let text = '';
  for (const [name, length] of Object.entries({ d: day, h: hour, m: minute, s: second, ms: 1 })) {
    if (rest >= length) text += `${Math.floor(rest / length)}${name}`;
    rest %= length;
  }
  return text || '0s';
}
