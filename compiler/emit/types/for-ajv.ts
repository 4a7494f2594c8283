/** A schema in normal form, changed where ajv would misread it or be slow. */
import {
  annotations,
  countsEvaluated,
  entriesOf,
  itemsOf,
  kinds,
  mapSchema,
  referencesAppliedBy,
  typeInFormat1,
  without,
} from '../../json-schema/keywords.js';
import { isKeywords, type JsonSchema, type Keywords } from '../../model/type.js';

/** The value of the keyword `wfc:type`, which is `type` in the turns of one format alone. */
export interface TypeInFormat {
  readonly inFormat1: boolean;
  readonly type: readonly string[];
}

export function forAjv(schema: JsonSchema): JsonSchema {
  return mapSchema(schema, (keywords) => {
    const checks = without(keywords, (keyword) => annotations.has(keyword));
    return inBatches(withOrderedFields(byFormat(checks)));
  });
}

/** The schemas that must tell `unevaluatedProperties` or `unevaluatedItems` what they have looked at. */
export function idsTrackedIn(schemas: ReadonlyMap<string, JsonSchema>): Set<unknown> {
  const ids = new Set<unknown>();
  const track = (keywords: Keywords): void => {
    for (const id of referencesAppliedBy(keywords)) ids.add(id);
  };
  for (const schema of schemas.values()) {
    mapSchema(schema, (keywords) => {
      if (countsEvaluated(keywords)) track(keywords);
      return keywords;
    });
  }
  // A set is read to its end, so this also reaches what is added on the way.
  for (const id of ids) {
    const schema = schemas.get(String(id));
    if (isKeywords(schema)) track(schema);
  }
  return ids;
}

function byFormat({ [typeInFormat1]: formerly, ...schema }: Keywords): Keywords {
  if (!Array.isArray(formerly)) return schema;
  if (formerly.length < kinds.length) return { ...schema, 'wfc:type': { inFormat1: true, type: formerly } };
  const { type, ...others } = schema;
  return { ...others, 'wfc:type': { inFormat1: false, type: [type].flat() } };
}

/**
 * ajv passes over a property called `__proto__`, but matches it as a pattern. It checks properties in order, so with
 * the tags first a wrong member of a recursive union is given up at once.
 */
function withOrderedFields(schema: Keywords): Keywords {
  const fields = entriesOf(schema.properties);
  if (fields.length === 0) return schema;
  const isTag = ([, field]: [string, unknown]): boolean => isKeywords(field) && ('const' in field || 'enum' in field);
  const ordered = [...fields.filter(isTag), ...fields.filter((field) => !isTag(field))];
  const proto = fields.find(([name]) => name === '__proto__');
  const patterns = proto && Object.fromEntries([...entriesOf(schema.patternProperties), ['^__proto__$', proto[1]]]);
  return {
    ...schema,
    properties: Object.fromEntries(ordered.filter((field) => field !== proto)),
    ...(patterns && { patternProperties: patterns }),
  };
}

const batchSize = 100;

/** ajv nests the check of each property inside that of the one before, and thousands would overflow its stack. */
function inBatches(schema: Keywords): Keywords {
  const fields = entriesOf(schema.properties);
  if (fields.length <= batchSize) return schema;
  const batches = Array.from({ length: Math.ceil(fields.length / batchSize) }, (_, index) => ({
    properties: Object.fromEntries(fields.slice(index * batchSize, (index + 1) * batchSize)),
  }));
  const names = Object.fromEntries(fields.map(([name]) => [name, true]));
  return { ...schema, properties: names, allOf: [...itemsOf(schema.allOf), ...batches] };
}
