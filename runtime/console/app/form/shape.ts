import type { JsonSchema } from '../../../http/description.js';

export type Definitions = Readonly<Record<string, JsonSchema>>;

/** What a form makes of one JSON Schema. The schemas within are read when they are needed, since types may recur. */
export type Shape = { readonly name?: string; readonly description?: string; readonly initial?: unknown } & (
  | { readonly kind: 'string'; readonly format?: string }
  | { readonly kind: 'number' | 'integer' | 'boolean' | 'json' }
  | { readonly kind: 'choice'; readonly options: readonly unknown[] }
  | { readonly kind: 'object'; readonly properties: readonly Property[] }
  | { readonly kind: 'list' | 'record'; readonly item: JsonSchema }
  | { readonly kind: 'union'; readonly members: readonly JsonSchema[] }
);

export interface Property {
  readonly name: string;
  readonly schema: JsonSchema;
  readonly optional: boolean;
}

interface Keywords {
  readonly $ref?: string;
  readonly type?: string | readonly string[];
  readonly format?: string;
  readonly description?: string;
  readonly default?: unknown;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly JsonSchema[];
  readonly oneOf?: readonly JsonSchema[];
  readonly allOf?: unknown;
  readonly prefixItems?: unknown;
  readonly items?: JsonSchema;
  readonly properties?: Definitions;
  readonly required?: readonly string[];
  readonly additionalProperties?: JsonSchema;
}

/** What has no fitting control is edited as JSON. */
export function shapeOf(schema: JsonSchema, definitions: Definitions, within: readonly string[] = []): Shape {
  if (typeof schema === 'boolean') return { kind: 'json' };
  const keywords: Keywords = schema;
  const { $ref, description, default: initial } = keywords;
  if ($ref === undefined) return { ...bareShapeOf(keywords, definitions, within), description, initial };
  if (within.includes($ref)) return { kind: 'json' };
  const path = $ref.split('/').slice(2).map(unescapePointer);
  const target = path.reduce<unknown>((parent, name) => (isObject(parent) ? parent[name] : undefined), definitions);
  const shape = shapeOf(isObject(target) ? target : true, definitions, [...within, $ref]);
  return { ...shape, name: path.at(-1), description: description ?? shape.description };
}

function unescapePointer(segment: string): string {
  return decodeURIComponent(segment).replaceAll('~1', '/').replaceAll('~0', '~');
}

function bareShapeOf(keywords: Keywords, definitions: Definitions, within: readonly string[]): Shape {
  const { type, properties, required = [] } = keywords;
  if ('const' in keywords) return { kind: 'choice', options: [keywords.const] };
  if (keywords.enum) return { kind: 'choice', options: keywords.enum };
  const alternatives = keywords.anyOf ?? keywords.oneOf;
  if (keywords.allOf || keywords.prefixItems || (alternatives && type)) return { kind: 'json' };
  const members = typeof type === 'object' ? type.map((each) => ({ ...keywords, type: each })) : alternatives;
  if (members) {
    const shapes = members.map((member) => shapeOf(member, definitions, within));
    if (!shapes.every((shape) => shape.kind === 'choice')) return { kind: 'union', members };
    return { kind: 'choice', options: shapes.flatMap((shape) => shape.options) };
  }
  switch (type) {
    case 'string':
      return { kind: 'string', format: keywords.format };
    case 'number':
    case 'integer':
    case 'boolean':
      return { kind: type };
    case 'null':
      return { kind: 'choice', options: [null] };
    case 'array':
      return { kind: 'list', item: keywords.items ?? true };
    case 'object':
      if (!properties && keywords.additionalProperties !== false) {
        return { kind: 'record', item: keywords.additionalProperties ?? true };
      }
      return {
        kind: 'object',
        properties: Object.entries(properties ?? {}).map(([name, schema]) => ({
          name,
          schema,
          optional: !required.includes(name),
        })),
      };
    default:
      return { kind: 'json' };
  }
}

/** How a member of a union is offered: by its name, by the literal that tells it apart, or by its fields. */
export function labelOf(shape: Shape, definitions: Definitions): string {
  if (shape.name) return shape.name;
  if (shape.kind === 'choice') return shape.options.map(optionText).join(' | ');
  if (shape.kind === 'string') return shape.format ?? 'string';
  if (shape.kind !== 'object') return shape.kind;
  for (const { name, schema } of shape.properties) {
    const property = shapeOf(schema, definitions);
    if (isConstant(property)) return `${name}: ${optionText(property.options[0])}`;
  }
  return `{ ${shape.properties.map(({ name }) => name).join(', ')} }`;
}

export function isConstant(shape: Shape): shape is Shape & { kind: 'choice' } {
  return shape.kind === 'choice' && shape.options.length === 1;
}

export function optionText(option: unknown): string {
  return typeof option === 'string' && option.trim() ? option : JSON.stringify(option);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
