/** The types of parameters. */
import { formatDuration, optionToMillis, parseDuration } from '../../data/duration.js';
import { InvalidData } from '../../data/errors.js';
import { checkInstanceId } from '../../data/instance-id.js';
import type { Status } from '../../data/status.js';
import { formatTime } from '../../data/time.js';
import type { Where } from '../engine.js';
import { checkBy, checkCount, checkDuration, checkLabel, checkStatus, checkText, checkTime } from '../options.js';
import { checkWhere } from '../where.js';
import type { ValueType } from './call.js';
import { defaultPageSize, defaultWait, largestPageSize, longestWait } from './protocol.js';
import * as schemas from './schema.js';

export const text: ValueType<string> = { schema: schemas.text, check: checkText };

export const caller: ValueType<string> = { schema: schemas.text, check: checkBy };

export const instanceId: ValueType<string> = { schema: schemas.ref('InstanceId'), check: checkInstanceId };

export const idPrefix: ValueType<string | undefined> = {
  schema: schemas.text,
  check: (value, name) => (value === '' ? undefined : checkInstanceId(checkText(value, name))),
};

/** Text that is stored. */
export function label(subject: string): ValueType<string> {
  return { schema: schemas.text, check: (value, _, limits) => checkLabel(value, subject, limits) };
}

/** A value that the call's `serve` checks, along with others or against the workflow's types. */
export function unchecked(schema: schemas.Schema, parser?: ValueType['parser']): ValueType {
  return { schema, check: (value) => value, parser };
}

export function oneOf<Name extends string>(names: readonly Name[]): ValueType<Name> {
  return {
    schema: { type: 'string', enum: names },
    check(value, name) {
      if (names.includes(value as Name)) return value as Name;
      throw new InvalidData(`${name} must be one of ${names.join(', ')}`);
    },
  };
}

export const count: ValueType<number> = {
  schema: { type: 'integer', minimum: 0 },
  check: checkCount,
  fromQuery: (digits) => (/^\d+$/.test(digits) ? Number(digits) : digits),
  parser: 'count',
};

export const pageSize: ValueType<number> = {
  ...count,
  schema: { type: 'integer', minimum: 1, maximum: largestPageSize, default: defaultPageSize },
  check(value, name) {
    const size = checkCount(value, name);
    if (size >= 1 && size <= largestPageSize) return size;
    throw new InvalidData(`${name} must be from 1 to ${largestPageSize}`);
  },
  toWire: (size) => Math.min(size, largestPageSize),
};

/** Milliseconds since 1970. */
export const time: ValueType<number> = { schema: schemas.time, check: checkTime, toWire: formatTime, parser: 'time' };

export const statuses: ValueType<readonly Status[]> = {
  schema: schemas.listOf(schemas.ref('Status')),
  check: (value) => [value].flat().map(checkStatus),
  fromQuery: (list) => list.split(','),
  toWire: (list) => list.join(','),
  isList: true,
  parser: 'statuses',
};

/** In a query an empty text is no filter at all, so nowhere is it one. */
export const someText: ValueType<string> = {
  schema: schemas.text,
  check(value, name) {
    if (value !== '') return checkText(value, name);
    throw new InvalidData(`${name} must not be empty`);
  },
};

export const where: ValueType<Where> = {
  schema: schemas.text,
  check: checkWhere,
  fromQuery(text) {
    try {
      return /^\s*[[{]/.test(text) ? JSON.parse(text) : [text];
    } catch {
      throw new InvalidData('where is not JSON');
    }
  },
  toWire: (value) => JSON.stringify(value),
  parser: 'texts',
};

/** The milliseconds of a long poll. */
export const wait: ValueType<number> = {
  schema: { type: 'string', default: `${defaultWait / 1000}s` },
  check: (value, name) => Math.min(optionToMillis(value as string, name), longestWait),
  // A bare number could be meant as seconds or as milliseconds, so only zero may be one.
  fromQuery: (duration) => (duration === '0' ? 0 : duration),
  toWire: (millis) => millis && formatDuration(millis),
};

/** Milliseconds, from a text. A bare number could be meant as seconds. */
export function duration(usual: number): ValueType<number> & { readonly default: number } {
  return {
    schema: { type: 'string', default: formatDuration(usual) },
    default: usual,
    check(value, name) {
      if (typeof value === 'string' && parseDuration(value) !== undefined) return checkDuration(value, name);
      throw new InvalidData(`${name} must be a duration, such as "30s" or "7d"`);
    },
    toWire: formatDuration,
    parser: 'duration',
  };
}

export const run: ValueType<string> = {
  schema: schemas.text,
  check(value) {
    if (typeof value === 'string' && /^[ -~]{1,64}$/.test(value)) return value;
    throw new InvalidData('run is not the `run` of any answer');
  },
};

export const orStart: ValueType = {
  schema: 'orStart',
  check(value, _, __, { workflow }) {
    if (workflow !== undefined) return value;
    throw new InvalidData('orStart must know the workflow: use the route under /api/workflows');
  },
};
