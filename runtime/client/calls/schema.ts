/** The JSON Schemas of the API. */
import type { JsonSchema } from '../../http/description.js';

/** A schema that each workflow has its own version of. */
export type TypedName = 'input' | 'newInput' | 'orStart' | 'payload' | 'answer' | 'description' | 'view' | 'result';

export type Schema = JsonSchema | TypedName;

export const text = { type: 'string' };
export const integer = { type: 'integer' };
export const time = { type: 'string', format: 'date-time' };
export const nothing = { type: 'null' };
export const anything = {};

/** One of the shapes in `http/openapi/shapes.ts`. */
export function ref(name: string): JsonSchema {
  return { $ref: `#/components/schemas/${name}` };
}

export function listOf(items: JsonSchema): JsonSchema {
  return { type: 'array', items };
}

export function orNull(schema: JsonSchema): JsonSchema {
  return { anyOf: [schema, nothing] };
}

type Properties = Readonly<Record<string, JsonSchema>>;

/** A response, to which a later release may add fields. */
export function object(required: Properties, optional: Properties = {}): Record<string, unknown> {
  return { type: 'object', properties: { ...required, ...optional }, required: Object.keys(required) };
}
