/** The shape of a `where`. Its names and types are for the engine to check. */
import type { Contract } from '../data/declarations.js';
import { InvalidData } from '../data/errors.js';
import { isDateObject } from '../data/realm.js';
import type { ListFilter, Where } from './engine.js';
import { isPlain, quote } from './options.js';

/** What JSON would drop or change is refused, since the filter would then fit more instances than were meant. */
export function checkWhere(where: unknown): Where {
  if (Array.isArray(where) && where.every((text) => typeof text === 'string')) return [...where];
  if (!isPlain(where)) throw new InvalidData('where must be an object, such as { customer: "c1" }');
  for (const [name, given] of Object.entries(where as object)) {
    for (const value of isPlain(given) ? Object.values(given) : [given]) {
      if (
        typeof value === 'string' ||
        typeof value === 'boolean' ||
        Number.isFinite(isDateObject(value) ? value.getTime() : value)
      )
        continue;
      throw new InvalidData(`where: ${quote(name)} needs a string, a finite number, a boolean or a time`);
    }
  }
  return JSON.parse(JSON.stringify(where));
}

export function withContracts<Filter extends ListFilter>(filter: Filter, contracts?: readonly Contract[]): Filter {
  return filter.where && contracts ? { ...filter, contracts } : filter;
}
