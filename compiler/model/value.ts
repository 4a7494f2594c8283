import type { Span, Token } from './source.js';

export type Scalar = string | number | boolean | null;

/** The TypeScript between `${` and `}`. */
export interface Expression {
  readonly kind: 'expression';
  readonly code: string;
  readonly span: Span;
  /** The file offset of each character of `code`, and of its end. Escapes and folded lines make these uneven. */
  readonly offsets: readonly number[];
  /** It stands for a value whose mistake is reported, and its `code` has the type `any`. */
  readonly invalid?: true;
}

/** Plain YAML with expressions at any depth. */
export type Value =
  | Expression
  | { readonly kind: 'literal'; readonly value: Scalar; readonly span: Span }
  | { readonly kind: 'template'; readonly parts: readonly (string | Expression)[]; readonly span: Span }
  | { readonly kind: 'list'; readonly items: readonly Value[]; readonly span: Span }
  | { readonly kind: 'map'; readonly entries: readonly Entry[]; readonly span: Span };

export interface Entry {
  readonly key: Token;
  readonly value: Value;
}
