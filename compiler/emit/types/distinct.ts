import type { Type } from '../../model/type.js';
import type { Doc } from '../printer/doc.js';
import type { Module } from '../printer/module.js';
import type { Unit } from '../unit.js';
import { PublishedSchemas } from './published.js';

/**
 * The code for one thing's type in several versions, without repeats. It is `undefined` where a version has none.
 * With `isGiven`, the values come from the user's code.
 */
export function distinctTypes(
  versions: readonly { readonly type: Type | undefined; readonly unit: Unit }[],
  module: Module,
  isGiven = false,
): (Doc | undefined)[] {
  const seen = new Set<string>();
  return versions.flatMap(({ type, unit }) => {
    const schemas = new PublishedSchemas(unit.types.table, [type]);
    const identity = versions.length > 1 && type ? JSON.stringify([schemas.of(type), schemas.definitions()]) : '';
    if (seen.has(identity)) return [];
    seen.add(identity);
    if (!type) return [undefined];
    const code = unit.types.code(type, module);
    return [isGiven && unit.types.table.holdsOpenObject(type) ? [module.helperType('Given'), '<', code, '>'] : code];
  });
}
