import { annotations, mapSchema, memberOf, nameIn, typeInFormat1, without } from '../json-schema/keywords.js';
import { normalFormOf } from '../json-schema/normal-form.js';
import { joined } from '../json-schema/normalise.js';
import { isKnownFormat } from '../json-schema/values.js';
import { isKeywords, type JsonSchema, type Keywords } from '../model/type.js';

const comparables = new WeakMap<object, JsonSchema>();

/** The normal form, with only what can refuse a value or holds schemas. */
export function comparable(schema: JsonSchema): JsonSchema {
  if (!isKeywords(schema)) return schema;
  let result = comparables.get(schema);
  if (result === undefined) {
    const { root, definitions } = normalFormOf(schema);
    // The top is a reference in one version and not in the other, once it is named by another path or gains a field of its own type.
    let top = checksOf(root);
    const followed = new Set<unknown>();
    while (isKeywords(top) && Object.keys(top).join() === '$ref' && !followed.has(top.$ref)) {
      followed.add(top.$ref);
      top = checksOf(definitions.get(nameIn(top.$ref)) ?? true);
    }
    result = checksOf(joined({ root: top, definitions }));
    comparables.set(schema, result);
  }
  return result;
}

function checksOf(schema: JsonSchema): JsonSchema {
  return mapSchema(schema, (keywords) => {
    const isUnchecked = (keyword: string): boolean => keyword === 'format' && !isKnownFormat(String(keywords.format));
    return without(
      keywords,
      (keyword) => annotations.has(keyword) || keyword === typeInFormat1 || isUnchecked(keyword),
    );
  });
}

export function keywordsOf(...schemas: Keywords[]): string[] {
  return [...new Set(schemas.flatMap(Object.keys))];
}

export function entriesOf(map: unknown): Map<string, unknown> {
  return new Map(isKeywords(map) ? Object.entries(map) : []);
}

export function isSubset(some: unknown, all: unknown): boolean {
  const known = new Set(membersOf(all));
  return membersOf(some).every((member) => known.has(member));
}

/** The path that `search` gives for the first key that it gives one for. */
export function first<Key extends string | number>(
  keys: Iterable<Key>,
  search: (key: Key) => string[] | undefined,
): string[] | undefined {
  for (const key of keys) {
    const path = search(key);
    if (path) return [String(key), ...path];
  }
  return undefined;
}

/** Whether no value can fit two of the schemas, since they differ in type, or in a tag that they require. */
export function areExclusive(schemas: unknown, root: unknown): boolean {
  if (!Array.isArray(schemas)) return true;
  const members = schemas.map((schema) => resolve(schema, root));
  const differ = (one: Keywords, other: Keywords): boolean => {
    if (areDisjoint(typesOf(one), typesOf(other))) return true;
    const tagOf = (schema: Keywords, name: string): unknown => {
      const tag = resolve(entriesOf(schema.properties).get(name), root);
      return isSubset(name, schema.required) ? ('const' in tag ? [tag.const] : tag.enum) : undefined;
    };
    return [...entriesOf(one.properties).keys()].some((name) => areDisjoint(tagOf(one, name), tagOf(other, name)));
  };
  return members.every((one, index) => members.slice(index + 1).every((other) => differ(one, other)));
}

/** The references under a keyword by which a schema that takes more can make the whole take less. */
export function invertedReferences(root: unknown): Set<string> {
  const found = new Set<string>();
  const visit = (part: unknown, isInverted: boolean): void => {
    if (typeof part !== 'object' || part === null) return;
    for (const [key, inner] of Object.entries(part)) {
      if (key === '$ref' && typeof inner === 'string' && isInverted) found.add(inner);
      const inverts =
        key === 'oneOf' ? !areExclusive(inner, root) : key === 'not' || key === 'if' || key === 'contains';
      visit(inner, isInverted || inverts);
    }
  };
  visit(root, false);
  for (const reference of found) visit(targetOf(reference, root), true);
  return found;
}

export function targetOf(reference: unknown, root: unknown): unknown {
  return memberOf(memberOf(root, '$defs'), nameIn(reference));
}

function resolve(schema: unknown, root: unknown): Keywords {
  const target = isKeywords(schema) && schema.$ref ? targetOf(schema.$ref, root) : schema;
  return isKeywords(target) ? target : {};
}

function typesOf({ type }: Keywords): unknown {
  return type && [type].flat().map((name) => (name === 'integer' ? 'number' : name));
}

function areDisjoint(some: unknown, others: unknown): boolean {
  if (some === undefined || others === undefined) return false;
  return !membersOf(some).some((member) => membersOf(others).includes(member));
}

function membersOf(given: unknown): string[] {
  return given === undefined ? [] : [given].flat().map((one) => JSON.stringify(one));
}
