import type { Span, Token } from '../../model/source.js';
import type { Scalar } from '../../model/value.js';

/** YAML with positions, its aliases and merge keys resolved. An `invalid` node's mistake has been reported. */
export type YamlNode = YamlScalar | YamlList | YamlMap | { readonly kind: 'invalid'; readonly span: Span };

export interface YamlScalar {
  readonly kind: 'scalar';
  readonly value: Scalar;
  /** The value as text: `1.10` for the number 1.1, and nothing for a value that is left out. */
  readonly text: string;
  /** What stands in the file, with its quotes or its block header. */
  readonly source: string;
  readonly span: Span;
}

export interface YamlList {
  readonly kind: 'list';
  readonly items: readonly YamlNode[];
  readonly span: Span;
}

export interface YamlMap {
  readonly kind: 'map';
  readonly entries: readonly YamlEntry[];
  readonly span: Span;
}

export interface YamlEntry {
  readonly key: YamlScalar;
  readonly value: YamlNode;
}

export function tokenOf(scalar: YamlScalar): Token {
  const inset = /^["']/.test(scalar.source) && scalar.text !== '' ? 1 : 0;
  return {
    value: scalar.text,
    span: { ...scalar.span, start: scalar.span.start + inset, end: scalar.span.end - inset },
  };
}

export function fieldOf(node: YamlNode | undefined, key: string): YamlNode | undefined {
  return node?.kind === 'map' ? node.entries.find((entry) => entry.key.text === key)?.value : undefined;
}

export function isNull(node: YamlNode): boolean {
  return node.kind === 'scalar' && node.value === null;
}

/** Whether the value is left out, as in `key:`, rather than written as `null`. */
export function isEmpty(node: YamlNode): boolean {
  return node.kind === 'scalar' && node.source === '';
}

/** The data without positions. Below `depth`, lists and maps keep their size but not their contents. */
export function toPlain(node: YamlNode, depth = Number.POSITIVE_INFINITY): unknown {
  const inner = (child: YamlNode): unknown => (depth > 0 ? toPlain(child, depth - 1) : null);
  switch (node.kind) {
    case 'scalar':
      return node.value;
    case 'list':
      return node.items.map(inner);
    case 'map':
      return Object.fromEntries(node.entries.map(({ key, value }) => [key.text, inner(value)]));
    case 'invalid':
      return null;
  }
}
