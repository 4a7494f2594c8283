/** What OpenAPI means by its own keywords, said in those of JSON Schema. */
import { isKeywords, type JsonSchema, type Keywords } from '../model/type.js';
import type { Tagging } from './discriminator.js';
import {
  annotations,
  choicesOf,
  conjunctsOf,
  type Definitions,
  type Draft,
  itemsOf,
  kinds,
  nameIn,
  propertyIn,
  referenceTo,
  typeInFormat1,
  valuesOf,
  without,
} from './keywords.js';

/** These may refuse a null whatever `type` says. */
const besideType = ['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'if', 'const'];

/** `nullable: true`. In format 1 it only added to `type`, so that an `enum` or an `allOf` still refused null. */
export function orNull(schema: Draft, notesFormat1: boolean): Draft {
  const note = (formerly: readonly unknown[]): Draft => (notesFormat1 ? { [typeInFormat1]: formerly } : {});
  const types = [schema.type ?? []].flat().filter((kind) => kind !== 'null');
  const widened = types.length > 0 ? { ...schema, type: [...types, 'null'] } : schema;
  if (types.length === 0 || besideType.some((keyword) => keyword in schema)) {
    const checks = without(widened, (keyword) => annotations.has(keyword));
    const options = Object.keys(checks).join() === 'anyOf' ? itemsOf(checks.anyOf) : [checks];
    const described = without(schema, (keyword) => !annotations.has(keyword));
    return { ...described, anyOf: [...options, { type: 'null', ...(types.length > 0 && note([])) }] };
  }
  if (!Array.isArray(schema.enum) || schema.enum.includes(null)) return widened;
  return { ...widened, enum: [...schema.enum, null], ...note(kinds.filter((kind) => kind !== 'null')) };
}

/** One type serves for requests and responses, and each of these is required in only one of them. */
export function relaxRequired(schema: Draft, definitions: Definitions): void {
  const isOneWayIn = (parts: readonly Keywords[], name: unknown): boolean =>
    propertyIn(parts, String(name), definitions).some(({ readOnly, writeOnly }) => readOnly || writeOnly);
  const whole = conjunctsOf([schema], definitions);
  const copied = new Set<unknown>([schema]);
  const relaxed = (part: unknown): unknown => {
    if (!isKeywords(part)) return part;
    const result: Draft = { ...part };
    if (part.required) result.required = itemsOf(part.required).filter((name) => !isOneWayIn(whole, name));
    if (part.allOf) result.allOf = itemsOf(part.allOf).map(relaxed);
    const base = part.$ref ? definitions.get(nameIn(part.$ref)) : undefined;
    const own = conjunctsOf([base], definitions);
    const names = own.flatMap(({ required }) => itemsOf(required));
    if (!names.some((name) => isOneWayIn(whole, name) && !isOneWayIn(own, name))) return result;
    // The base requires the property wherever else it is used, so this use gets a copy.
    const isCopied = copied.has(base);
    copied.add(base);
    const allOf = [isCopied || relaxed(base), ...itemsOf(result.allOf)];
    return { ...without(result, (keyword) => keyword === '$ref'), allOf };
  };
  Object.assign(schema, relaxed(schema));
}

/** Makes a member of a union take only the tags that a discriminator sends to it, unless it says so itself. */
export function requireTag(member: Draft, tagging: Tagging, definitions: Definitions): void {
  const { property } = tagging;
  const stated = tagging.isUnion ? valuesByOption(member, property, definitions, new Set()) : [undefined];
  if (!stated.includes(undefined)) return;
  const tags = [...new Set([...tagging.tags, ...stated.flatMap((values) => values ?? [])])];
  const own = valuesOf(propertyIn(conjunctsOf([member], definitions), property, definitions));
  const left = own?.filter((value) => tags.includes(String(value))) ?? tags;
  if (left.length === 0 || left.length === own?.length) return;
  member.allOf = [...itemsOf(member.allOf), { properties: { [property]: { enum: left } }, required: [property] }];
}

/** What each member of a union, at any depth, says that the property may be. */
function valuesByOption(
  schema: unknown,
  property: string,
  definitions: Definitions,
  entered: Set<unknown>,
): (unknown[] | undefined)[] {
  if (entered.has(schema)) return [];
  entered.add(schema);
  const parts = conjunctsOf([schema], definitions);
  const values = valuesOf(propertyIn(parts, property, definitions));
  const [options] = parts.flatMap(choicesOf);
  if (values || !options) return [values];
  return options.flatMap((option) => valuesByOption(option, property, definitions, entered));
}

/**
 * A base may list its subtypes in `oneOf` while each has the base in its `allOf`, which a validator would follow for
 * ever. The subtypes get the base without the list.
 */
export function separateBases(definitions: Map<string, JsonSchema>, claim: (wish: string) => string): void {
  for (const [name, base] of [...definitions]) {
    if (!isKeywords(base)) continue;
    const subtypes = choicesOf(base)
      .flat()
      .flatMap((member) => (isKeywords(member) && member.$ref ? [definitions.get(nameIn(member.$ref))] : []))
      .filter((subtype) => subtype !== base);
    const links = conjunctsOf(subtypes, definitions).filter(({ $ref }) => $ref === referenceTo(name));
    if (links.length === 0) continue;
    const separate = claim(`${name}_base`);
    definitions.set(
      separate,
      without(base, (keyword) => keyword === 'oneOf' || keyword === 'anyOf'),
    );
    for (const link of links) (link as Draft).$ref = referenceTo(separate);
  }
}
