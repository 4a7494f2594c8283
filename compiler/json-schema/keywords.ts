/** The keywords of a schema in normal form, and the ways to walk one. */
import { isKeywords, type JsonSchema, type Keywords } from '../model/type.js';

export function words(text: string): ReadonlySet<string> {
  return new Set(text.split(/\s+/));
}

export const holdsSchema = words(
  'items unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames not if then else',
);
export const holdsSchemaList = words('prefixItems allOf anyOf oneOf');
export const holdsSchemasByName = words('properties patternProperties dependentSchemas $defs');
/** Set by `$typescript` on an array that is `readonly`. */
export const readonlyArray = 'x-wfc-readonly';

export const annotations = words(
  `title description default examples deprecated readOnly writeOnly contentEncoding contentMediaType ${readonlyArray}`,
);

/** The kinds that a value had to have in format 1, where `type` has come to say something else. */
export const typeInFormat1 = 'wfc:typeInFormat1';

export const kinds = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'] as const;

export type Kind = (typeof kinds)[number];

/** A schema that is still being built. */
export type Draft = Record<string, unknown>;

/** What the `$ref`s of a schema in normal form lead to, by name. */
export type Definitions = ReadonlyMap<string, JsonSchema>;

const prefix = '#/$defs/';

export function referenceTo(name: string): string {
  return prefix + name;
}

export function nameIn(reference: unknown): string {
  return String(reference).slice(prefix.length);
}

export function entriesOf(value: unknown): [string, unknown][] {
  return isKeywords(value) ? Object.entries(value) : [];
}

export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Never what an object inherits, such as `constructor`. */
export function memberOf(owner: unknown, name: string): unknown {
  return typeof owner === 'object' && owner !== null && Object.hasOwn(owner, name)
    ? Reflect.get(owner, name)
    : undefined;
}

export function without(schema: Keywords, isLeftOut: (keyword: string) => boolean): Keywords {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => !isLeftOut(keyword)));
}

/** A copy with `change` applied to each schema in it, the innermost first. */
export function mapSchema(schema: JsonSchema, change: (keywords: Keywords) => Keywords): JsonSchema {
  const visit = (part: unknown): unknown => {
    if (!isKeywords(part)) return part;
    const keywords = Object.entries(part).map(([keyword, value]) => {
      if (holdsSchema.has(keyword)) return [keyword, visit(value)];
      if (holdsSchemaList.has(keyword)) return [keyword, itemsOf(value).map(visit)];
      if (!holdsSchemasByName.has(keyword)) return [keyword, value];
      return [keyword, Object.fromEntries(entriesOf(value).map(([name, inner]) => [name, visit(inner)]))];
    });
    return change(Object.fromEntries(keywords));
  };
  return visit(schema) as JsonSchema;
}

export function withoutAnnotations(schema: JsonSchema): JsonSchema {
  return mapSchema(schema, (keywords) => without(keywords, (keyword) => annotations.has(keyword)));
}

const nothing: Keywords = { type: [] };

/** The schemas, and all that they ask of the same value by `$ref` and `allOf`. A base comes before what extends it. */
export function conjunctsOf(schemas: readonly unknown[], definitions: Definitions): Keywords[] {
  const entered = new Set<unknown>();
  const found: Keywords[] = [];
  const visit = (schema: unknown): void => {
    if (entered.has(schema)) return;
    entered.add(schema);
    if (schema === false) found.push(nothing);
    if (!isKeywords(schema)) return;
    if (schema.$ref) visit(definitions.get(nameIn(schema.$ref)));
    for (const part of itemsOf(schema.allOf)) visit(part);
    found.push(schema);
  };
  for (const schema of schemas) visit(schema);
  return found;
}

/** The lists of `oneOf` and `anyOf`. */
export function choicesOf(schema: Keywords): unknown[][] {
  return [schema.oneOf, schema.anyOf].filter((options) => Array.isArray(options));
}

/** The schemas that apply to the same value under some condition. */
export function conditionalsOf(schema: Keywords): unknown[] {
  return [schema.if, schema.then, schema.else, ...entriesOf(schema.dependentSchemas).map(([, each]) => each)];
}

/** The references that may apply to the same value as the schema, with no property or item between. */
export function referencesAppliedBy(schema: unknown): unknown[] {
  if (!isKeywords(schema)) return [];
  const inner = [...itemsOf(schema.allOf), ...choicesOf(schema).flat(), ...conditionalsOf(schema), schema.not];
  return [...(schema.$ref ? [schema.$ref] : []), ...inner.flatMap(referencesAppliedBy)];
}

export function countsEvaluated(schema: Keywords): boolean {
  return 'unevaluatedProperties' in schema || 'unevaluatedItems' in schema;
}

export function kindOf(value: unknown): Kind {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return Number.isInteger(value) ? 'integer' : (typeof value as Kind);
}

/** The kinds that every `type` among `parts` allows. With `number` comes `integer`. */
export function kindsOf(parts: readonly Keywords[]): Kind[] | undefined {
  const stated = parts.flatMap(({ type }) => (type === undefined ? [] : [[type].flat() as Kind[]]));
  const allows = (list: readonly Kind[], kind: Kind): boolean =>
    list.includes(kind) || (kind === 'integer' && list.includes('number'));
  return stated[0] && [...new Set([...stated[0], ...kinds])].filter((kind) => stated.every((one) => allows(one, kind)));
}

/** The values that every `const` and `enum` among `parts` may allow. Objects and lists are not compared. */
export function valuesOf(parts: readonly Keywords[]): unknown[] | undefined {
  const [first, ...others] = parts.flatMap((part) => [
    ...('const' in part ? [[part.const]] : []),
    ...(part.enum ? [itemsOf(part.enum)] : []),
  ]);
  const sets = others.map((values) => new Set(values));
  return first?.filter((value) => (typeof value === 'object' && value !== null) || sets.every((set) => set.has(value)));
}

/** What `parts` together ask of one property, by naming it. */
export function propertyIn(parts: readonly Keywords[], name: string, definitions: Definitions): Keywords[] {
  const schemas = parts.map(({ properties }) => memberOf(properties, name));
  return conjunctsOf(schemas, definitions);
}
