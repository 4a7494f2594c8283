import type { Primitive } from '../model/type.js';
import type { Scalar } from '../model/value.js';

/** The keys of an index signature. */
export type Key = 'string' | 'number' | { readonly pattern: string };

/** What a type is, apart from the types in it. */
export type Shape =
  | { readonly kind: 'literal'; readonly value: Scalar }
  | { readonly kind: 'primitive'; readonly name: Primitive }
  | { readonly kind: 'pattern'; readonly pattern: string }
  | { readonly kind: 'union' }
  | { readonly kind: 'array'; readonly isReadonly: boolean }
  /** With `hasRest`, its last part is the type of any number of further items. */
  | { readonly kind: 'tuple'; readonly required: number; readonly hasRest: boolean; readonly isReadonly: boolean }
  /** Its parts are the type of each field, and then the type of the values for each kind of key. */
  | {
      readonly kind: 'object';
      readonly fields: readonly { readonly name: string; readonly optional: boolean }[];
      readonly keys: readonly Key[];
      /** Whether the value under such a key may be `undefined`. */
      readonly isSparse: boolean;
    };

/** A JSON type as a graph, which has a cycle where the type is recursive. */
export interface TypeNode {
  shape: Shape;
  parts: TypeNode[];
}

/** Nearest first. */
export function nodesOf(root: TypeNode): TypeNode[] {
  const reached = new Set([root]);
  for (const node of reached) for (const part of node.parts) reached.add(part);
  return [...reached];
}

/**
 * Merges the nodes that stand for the same type, and sorts each union. The result follows from the structure alone, and
 * not from how TypeScript came by it, so it is fit for a fingerprint. Changing the order would change fingerprints.
 */
export function canonical(root: TypeNode): TypeNode {
  const nodes = nodesOf(root);
  let ranks = rank(nodes, ({ shape }) => sortKeyOf(shape));
  const ranksIn = ({ shape, parts }: TypeNode): number[] => {
    const all = parts.map((part) => ranks.of.get(part) ?? 0);
    return shape.kind === 'union' ? [...new Set(all)].sort((a, b) => a - b) : all;
  };
  // Each round tells apart the nodes that differ one level further down.
  for (let count = 0; count < ranks.firsts.length; ) {
    count = ranks.firsts.length;
    ranks = rank(nodes, (node) => [ranks.of.get(node) ?? 0, ...ranksIn(node)]);
  }

  const merged = ranks.firsts.map(({ shape }): TypeNode => ({ shape, parts: [] }));
  const at = (index: number): TypeNode => {
    const first = ranks.firsts[index] ?? root;
    const [only, other] = first.shape.kind === 'union' ? membersAt(index) : [];
    return merged[only !== undefined && other === undefined ? only : index] ?? root;
  };
  const partRanks = ranks.firsts.map(ranksIn);
  const membersAt = (index: number): number[] => partRanks[index] ?? [];
  for (const [index, node] of merged.entries()) node.parts = membersAt(index).map(at);
  return at(ranks.of.get(root) ?? 0);
}

type SortKey = readonly (number | string)[];

/** The place of each node among the distinct keys, and one node for each key. */
function rank(
  nodes: readonly TypeNode[],
  keyOf: (node: TypeNode) => SortKey,
): { of: Map<TypeNode, number>; firsts: TypeNode[] } {
  const sorted = nodes.map((node) => ({ node, key: keyOf(node) })).sort((a, b) => compare(a.key, b.key));
  const of = new Map<TypeNode, number>();
  const firsts: TypeNode[] = [];
  let last: SortKey | undefined;
  for (const { node, key } of sorted) {
    if (!last || compare(last, key) !== 0) firsts.push(node);
    of.set(node, firsts.length - 1);
    last = key;
  }
  return { of, firsts };
}

function compare(a: SortKey, b: SortKey): number {
  for (const [index, one] of a.entries()) {
    const other = b[index];
    if (other === undefined) return 1;
    if (one !== other) return one < other ? -1 : 1;
  }
  return a.length - b.length;
}

function sortKeyOf(shape: Shape): SortKey {
  switch (shape.kind) {
    case 'literal':
      return [0, typeof shape.value, typeof shape.value === 'number' ? shape.value : String(shape.value)];
    case 'primitive':
      return [shape.name === 'null' ? 7 : 1, shape.name];
    case 'pattern':
      return [2, shape.pattern];
    case 'object':
      return [
        3,
        ...shape.fields.map(({ name, optional }) => `${name} ${optional}`),
        JSON.stringify([shape.keys, shape.isSparse]),
      ];
    case 'array':
      return [4, Number(shape.isReadonly)];
    case 'tuple':
      return [5, shape.required, Number(shape.hasRest), Number(shape.isReadonly)];
    case 'union':
      return [6];
  }
}
