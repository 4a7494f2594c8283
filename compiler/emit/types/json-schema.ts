import { isKeywords, type JsonSchema, type Keywords } from '../../model/type.js';

const holdsSchemas = new Set(
  `items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames
  allOf anyOf oneOf not if then else`.split(/\s+/),
);
const holdsSchemasByName = new Set(
  'properties patternProperties dependentSchemas dependencies definitions $defs'.split(' '),
);

export function entriesOf(value: unknown): [string, unknown][] {
  return isKeywords(value) ? Object.entries(value) : [];
}

export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A copy with `change` applied to each schema in it, the innermost first. */
export function mapSchema(schema: JsonSchema, change: (keywords: Keywords) => Keywords): JsonSchema {
  const visit = (part: unknown): unknown => {
    if (Array.isArray(part)) return part.map(visit);
    if (!isKeywords(part)) return part;
    const keywords = Object.entries(part).map(([keyword, value]) => {
      if (holdsSchemas.has(keyword)) return [keyword, visit(value)];
      if (!holdsSchemasByName.has(keyword)) return [keyword, value];
      return [keyword, Object.fromEntries(entriesOf(value).map(([name, inner]) => [name, visit(inner)]))];
    });
    return change(Object.fromEntries(keywords));
  };
  return visit(schema) as JsonSchema;
}

/** The schema in draft 2020-12, with no identity of its own, and its references leading into `base`. */
export function rebase(schema: JsonSchema, base: string): JsonSchema {
  const id = isKeywords(schema) && typeof schema.$id === 'string' ? schema.$id.replace(/#$/, '') : '';
  return mapSchema(schema, ({ $id, $schema, $async, ...keywords }) => {
    const { $ref, items, additionalItems } = keywords;
    const changed: Record<string, unknown> = keywords;
    if (typeof $id === 'string' && /^#./.test($id)) changed.$anchor = $id.slice(1);
    if (typeof $ref === 'string') {
      const local = id && $ref.startsWith(id) ? $ref.slice(id.length) || '#' : $ref;
      changed.$ref = local === '#' || local.startsWith('#/') ? base + local.slice(1) : local;
    }
    if (!Array.isArray(items)) return changed;
    const { additionalItems: _, ...others } = changed;
    return { ...others, prefixItems: items, items: additionalItems ?? true };
  });
}

/** What a `$ref` such as `#/$defs/Line` leads to. */
export function followPointer(root: JsonSchema, pointer: string): unknown {
  if (pointer !== '#' && !pointer.startsWith('#/')) return undefined;
  const steps = pointer.split('/').slice(1);
  return steps.reduce<unknown>((place, step) => {
    const name = decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~');
    return typeof place === 'object' && place !== null && Object.hasOwn(place, name)
      ? Reflect.get(place, name)
      : undefined;
  }, root);
}
