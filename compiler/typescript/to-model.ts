import type { TypeDeclaration } from '../model/project.js';
import type { Span } from '../model/source.js';
import type { Type } from '../model/type.js';
import type { TypeNode } from './graph.js';
import { sharedNodes } from './sharing.js';
import { toSchema } from './to-schema.js';

export interface Naming {
  /** What the type stands under, such as `Order` or `charge_input`. It begins the name of each type inside it. */
  readonly owner: string;
  /** Whether `owner` is declared as this very type. */
  readonly isDeclared: boolean;
  /** A name like `wish` that no other type has. */
  claim(wish: string): string;
}

/** The type as YAML would have it, with the declarations of the parts that need a name. All of it stands at `span`. */
export function toModel(root: TypeNode, span: Span, naming: Naming): { type: Type; declarations: TypeDeclaration[] } {
  const { owner, isDeclared, claim } = naming;
  const names = new Map<TypeNode, string>();
  for (const [node, suffix] of sharedNodes(root, needsSchema)) {
    names.set(node, node === root ? (isDeclared ? owner : claim(owner)) : claim(`${owner}_${suffix}`));
  }
  const part = (node: TypeNode | undefined): Type => {
    const name = node && names.get(node);
    if (name !== undefined) return { kind: 'reference', name, span };
    return node ? write(node) : { kind: 'primitive', name: 'unknown', span };
  };

  function write(node: TypeNode): Type {
    const { shape, parts } = node;
    if (shape.kind === 'literal' || shape.kind === 'primitive') return { ...shape, span };
    if (shape.kind === 'union') return { kind: 'union', members: parts.map(part), span };
    if (shape.kind === 'array') {
      return { kind: 'array', item: part(parts[0]), ...(shape.isReadonly && { isReadonly: true }), span };
    }
    if (shape.kind !== 'object' || needsSchema(node)) return { kind: 'jsonSchema', schema: toSchema(node), span };
    const [key] = shape.keys;
    if (typeof key === 'string') {
      const sparse = shape.isSparse && { isSparse: true as const };
      return { kind: 'record', key: { kind: 'primitive', name: key, span }, value: part(parts[0]), ...sparse, span };
    }
    const fields = shape.fields.map(({ name, optional }, index) => ({
      name: { value: name, span },
      optional,
      type: part(parts[index]),
    }));
    return { kind: 'object', fields, span };
  }

  const declared = [...names].filter(([node]) => !(isDeclared && node === root));
  return {
    type: isDeclared ? write(root) : part(root),
    declarations: declared.map(([node, name]) => ({ name: { value: name, span }, type: write(node) })),
  };
}

/** Whether YAML can say it only with `$jsonSchema`, which cannot stand inside a type's string and so needs a name. */
function needsSchema({ shape, parts }: TypeNode): boolean {
  if (shape.kind !== 'object') return shape.kind === 'tuple' || shape.kind === 'pattern';
  return shape.keys.length > 0 && (parts.length > 1 || typeof shape.keys[0] !== 'string');
}
