import type { Span, Token } from './source.js';
import type { Scalar } from './value.js';

export const primitives = [
  'string',
  'number',
  'integer',
  'boolean',
  'null',
  'unknown',
  'date',
  'datetime',
  'duration',
  'email',
  'url',
  'uuid',
] as const;

export type Primitive = (typeof primitives)[number];

/**
 * An enum is a union of literals. An `invalid` type stands for one whose mistake is reported, and fits anything.
 * Only a type that approximates a JSON Schema has `tuple`, `required`, `others` (it takes other fields) or `patterns`
 * (only those whose names match one).
 */
export type Type = { readonly span: Span; readonly invalid?: true } & (
  | { readonly kind: 'primitive'; readonly name: Primitive }
  | { readonly kind: 'literal'; readonly value: Scalar }
  | { readonly kind: 'reference'; readonly name: string }
  | { readonly kind: 'array'; readonly item: Type; readonly isReadonly?: true; readonly tuple?: Tuple }
  | {
      readonly kind: 'record';
      readonly key: Type;
      readonly value: Type;
      /** TypeScript lets a value be `undefined`, which JSON leaves out. */
      readonly isSparse?: true;
      readonly required?: readonly string[];
      readonly patterns?: readonly string[];
    }
  | { readonly kind: 'union'; readonly members: readonly Type[] }
  | {
      readonly kind: 'object';
      readonly fields: readonly Field[];
      readonly others?: 'allowed' | 'unstated';
      readonly patterns?: readonly string[];
    }
  /** `schema` is whole: a file that it came from has been read, and `$ref`s to other files are inlined. */
  | { readonly kind: 'jsonSchema'; readonly schema: JsonSchema }
);

/** The `item` of such an array is the union of all its items. */
export interface Tuple {
  readonly leading: readonly Type[];
  /** How many items it has at least. */
  readonly required: number;
  readonly rest?: Type;
}

export type JsonSchema = boolean | Keywords;

export type Keywords = { readonly [keyword: string]: unknown };

export function isKeywords(value: unknown): value is Keywords {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export interface Field {
  readonly name: Token;
  readonly optional: boolean;
  readonly type: Type;
}

export function partsOf(type: Type): readonly Type[] {
  if (type.kind === 'object') return type.fields.map((field) => field.type);
  if (type.kind === 'record') return [type.key, type.value];
  if (type.kind === 'array') return [type.item];
  return type.kind === 'union' ? type.members : [];
}
