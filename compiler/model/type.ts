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

/** An enum is a union of literals. An `invalid` type stands for one whose mistake is reported, and fits anything. */
export type Type = { readonly span: Span; readonly invalid?: true } & (
  | { readonly kind: 'primitive'; readonly name: Primitive }
  | { readonly kind: 'literal'; readonly value: Scalar }
  | { readonly kind: 'reference'; readonly name: string }
  | { readonly kind: 'array'; readonly item: Type; readonly isReadonly?: true }
  | { readonly kind: 'record'; readonly key: Type; readonly value: Type }
  | { readonly kind: 'union'; readonly members: readonly Type[] }
  | { readonly kind: 'object'; readonly fields: readonly Field[] }
  /** `schema` is whole: a file that it came from has been read, and `$ref`s to other files are inlined. */
  | { readonly kind: 'jsonSchema'; readonly schema: JsonSchema }
);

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
