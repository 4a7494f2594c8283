import { isDeepStrictEqual } from 'node:util';
import { isKeywords, type Keywords } from '../model/type.js';

const annotations = new Set([
  ...['title', 'description', 'examples', 'default', 'deprecated', 'readOnly', 'writeOnly'],
  ...['$comment', '$schema', '$id'],
]);
const sets = new Set(['type', 'enum', 'required']);
const schemaMaps = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);
const subschemas = new Set([
  ...['items', 'prefixItems', 'additionalItems', 'contains', 'additionalProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'then', 'else'],
]);

/** The path to the first keyword that differs, beyond annotations and new optional properties. */
export function schemaDifference(before: unknown, after: unknown): string[] | undefined {
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return first(before.keys(), (index) => schemaDifference(before[index], after[index]));
  }
  if (!isKeywords(before) || !isKeywords(after)) return isDeepStrictEqual(before, after) ? undefined : [];
  return first(keywordsOf(before, after), (keyword) => {
    const [was, is] = [before[keyword], after[keyword]];
    if (schemaMaps.has(keyword)) {
      const [had, has] = [entriesOf(was), entriesOf(is)];
      const names = keyword === 'patternProperties' || keyword === 'dependentSchemas' ? [...has.keys()] : [];
      return first([...had.keys(), ...names], (name) => schemaDifference(had.get(name), has.get(name)));
    }
    if (subschemas.has(keyword)) return schemaDifference(was, is);
    const same = sets.has(keyword) ? isSubset(was, is) && isSubset(is, was) : isDeepStrictEqual(was, is);
    return same ? undefined : [];
  });
}

/** The path to the first keyword of `wide` that a value of `narrow` might fail. It errs towards finding one. */
export function schemaMisfit(narrow: unknown, wide: unknown): string[] | undefined {
  if (wide === undefined || wide === true || narrow === false || !schemaDifference(narrow, wide)) return undefined;
  if (!isKeywords(narrow) || !isKeywords(wide)) return [];
  return first(keywordsOf(wide), (keyword) => {
    const [given, asked] = [narrow[keyword], wide[keyword]];
    if (keyword === 'items') return schemaMisfit(given, asked);
    if (keyword === 'properties' || keyword === '$defs' || keyword === 'definitions') {
      const [has, wants] = [entriesOf(given), entriesOf(asked)];
      const otherwise = wide.additionalProperties;
      return first(has.keys(), (name) => schemaMisfit(has.get(name), wants.get(name) ?? otherwise));
    }
    return implies(keyword, given, asked) ? undefined : [];
  });
}

function implies(keyword: string, given: unknown, asked: unknown): boolean {
  if (keyword === 'required') return isSubset(asked, given);
  if (given === undefined) return false;
  if (keyword === 'type' && isSubset('number', asked)) return isSubset(given, [asked, 'integer'].flat());
  if (keyword === 'type' || keyword === 'enum') return isSubset(given, asked);
  if (typeof given === 'number' && typeof asked === 'number') {
    if (/^(min|exclusiveMin)/.test(keyword)) return given >= asked;
    if (/^(max|exclusiveMax)/.test(keyword)) return given <= asked;
  }
  return isDeepStrictEqual(given, asked);
}

function first<Key extends string | number>(
  keys: Iterable<Key>,
  search: (key: Key) => string[] | undefined,
): string[] | undefined {
  for (const key of keys) {
    const path = search(key);
    if (path) return [String(key), ...path];
  }
  return undefined;
}

function keywordsOf(...schemas: Keywords[]): string[] {
  return [...new Set(schemas.flatMap(Object.keys))].filter((keyword) => !annotations.has(keyword));
}

function entriesOf(map: unknown): Map<string, unknown> {
  return new Map(isKeywords(map) ? Object.entries(map) : []);
}

function isSubset(some: unknown, all: unknown): boolean {
  const members = (given: unknown): string[] =>
    given === undefined ? [] : [given].flat().map((one) => JSON.stringify(one));
  const known = new Set(members(all));
  return members(some).every((member) => known.has(member));
}
