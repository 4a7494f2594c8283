import type { TypeNode } from './graph.js';

/** A type of at most this many nodes is written out wherever it is used. */
const small = 8;
/** Deeper nesting gets a name, which keeps a frozen file within the depth that YAML may have. */
const deepest = 12;

/**
 * The nodes that get a name of their own, so that the type can be written as trees no larger than the graph: those that
 * are recursive, or large and used twice. Each is named for the field that first leads to it, so renaming or moving a
 * declaration in TypeScript changes nothing. A node that `standsAlone` is always named, and is not looked into.
 */
export function sharedNodes(root: TypeNode, standsAlone: (node: TypeNode) => boolean): Map<TypeNode, string> {
  const reached = new Map([[root, { uses: 1, depth: 0, wish: '' }]]);
  for (const [node, { depth, wish }] of reached) {
    for (const [index, part] of standsAlone(node) ? [] : node.parts.entries()) {
      const known = reached.get(part);
      if (known) known.uses += 1;
      else reached.set(part, { uses: 1, depth: depth + 1, wish: wishFor(node, index) ?? wish });
    }
  }

  const names = new Map<TypeNode, string>();
  const counts = new Map<string, number>();
  for (const [node, { uses, depth, wish }] of reached) {
    const isNeeded = (uses > 1 || (depth > 0 && depth % deepest === 0)) && !isSmall(node);
    if (!isNeeded && (node === root || !standsAlone(node))) continue;
    const base = node === root ? '' : wish.replace(/[^a-z\d]/gi, '').slice(0, 40) || 'item';
    const count = (counts.get(base) ?? 0) + 1;
    counts.set(base, count);
    names.set(node, count > 1 ? `${base}_${count}` : base);
  }
  return names;
}

/** A field's name, or the tag of a member of a union. */
function wishFor({ shape, parts }: TypeNode, index: number): string | undefined {
  if (shape.kind === 'object') return shape.fields[index]?.name;
  const tag = shape.kind === 'union' ? parts[index]?.parts.find((part) => part.shape.kind === 'literal') : undefined;
  return tag?.shape.kind === 'literal' ? String(tag.shape.value) : undefined;
}

function isSmall(node: TypeNode): boolean {
  const written = [node];
  for (const { parts } of written) {
    if (written.length + parts.length > small) return false;
    written.push(...parts);
  }
  return true;
}
