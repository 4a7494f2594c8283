/** Holds a `where` against what a workflow declares. */
import type { Where } from '../../client/engine.js';
import { quote } from '../../client/options.js';
import { InvalidData } from '../../data/errors.js';
import { isDateObject } from '../../data/realm.js';
import { encodeValue, longestOrdered, type SearchKind, type SearchKinds } from '../../data/search.js';
import type { Condition } from '../../stores/terms.js';
import { digest } from './search-values.js';

const operators = { '=': 'eq', '>': 'gt', '>=': 'gte', '<': 'lt', '<=': 'lte' } as const;

export interface Comparison {
  readonly name: string;
  readonly operator: (typeof operators)[keyof typeof operators];
  readonly value: unknown;
  /** The value is as someone typed it, and is read by its kind. */
  readonly isText: boolean;
}

const examples: Record<SearchKind, string> = {
  string: 'a string',
  number: 'a number',
  boolean: 'true or false',
  time: 'a time, such as 2030-01-31 or 2030-01-31T09:00:00Z',
};

export function comparisonsOf(where: Where): Comparison[] {
  if (Array.isArray(where)) return where.map(fromText);
  return Object.entries(where).flatMap(([name, value]): Comparison[] => {
    const isRange = typeof value === 'object' && value !== null && !Array.isArray(value) && !isDateObject(value);
    if (!isRange) return [{ name, operator: 'eq', value, isText: false }];
    const bounds = Object.entries(value);
    if (bounds.length === 0 || bounds.some(([operator]) => !/^[gl]te?$/.test(operator))) {
      throw new InvalidData(`where: a range for ${quote(name)} has one or more of gt, gte, lt and lte, and no more`);
    }
    return bounds.map(([operator, bound]) => ({ name, operator: operator as 'gt', value: bound, isText: false }));
  });
}

function fromText(text: string): Comparison {
  const [, name, sign, value] = /^([^<=>]+)(=|[<>]=?)(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidData(`where: ${quote(text)} is not like customer=c1 or total>=100`);
  return { name, operator: operators[sign as '='], value, isText: true };
}

/** All the comparisons of one name make one condition. */
export function conditionsOf(comparisons: readonly Comparison[], kinds: SearchKinds): Condition[] {
  const ranges = new Map<string, { from: string; to: string }>();
  for (const comparison of comparisons) {
    const { name, operator } = comparison;
    const value = encoded(comparison, kinds[name] as SearchKind);
    // No value lies between one and the same with a space.
    const [kind, justAbove] = [value.slice(0, 1), `${value} `];
    const range = ranges.get(name) ?? { from: kind, to: `${kind}\x7f` };
    const from = operator === 'gt' ? justAbove : value;
    const to = operator === 'lt' ? value : justAbove;
    if (!operator.startsWith('lt') && from > range.from) range.from = from;
    if (!operator.startsWith('gt') && to < range.to) range.to = to;
    ranges.set(name, range);
  }
  return [...ranges].map(([name, { from, to }]) =>
    to === `${from} ` ? { field: `.${name}`, values: [from] } : { field: `.${name}`, from, to },
  );
}

function encoded({ name, operator, value, isText }: Comparison, kind: SearchKind): string {
  const typed = isText ? readAs(kind, value as string) : value;
  const text = encodeValue(kind, typed, digest);
  if (text === undefined) {
    const given = typeof value === 'string' ? quote(value) : Object(value) === value ? 'an object' : String(value);
    throw new InvalidData(`where: ${name} must be ${examples[kind]}, not ${given}`);
  }
  if (operator === 'eq') return text;
  if (kind === 'boolean') throw new InvalidData(`where: ${name} is true or false, and has no range`);
  if (kind === 'string' && (typed as string).length > longestOrdered) {
    throw new InvalidData(`where: a bound of ${name} may have at most ${longestOrdered} characters`);
  }
  return text;
}

function readAs(kind: SearchKind, text: string): unknown {
  if (kind === 'number' && /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text)) return Number(text);
  return kind === 'boolean' && /^(true|false)$/.test(text) ? text === 'true' : text;
}
