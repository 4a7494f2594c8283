import type { TypeDeclaration } from '../../model/project.js';
import { partsOf, type Type } from '../../model/type.js';
import type { Scalar } from '../../model/value.js';
import { capitalized } from '../printer/names.js';
import { Approximator } from './approximation.js';

export interface NamedType {
  /** What references call it. Where the author did not name it, that is no identifier. */
  readonly key: string;
  readonly wish: string;
  readonly type: Type;
}

/** The types of one namespace, in which a JSON Schema can be looked into as any other type. */
export class TypeTable {
  readonly schemas = new Approximator();
  private readonly named = new Map<string, NamedType>();
  private readonly approximations = new Map<Type, Type>();

  constructor(declarations: readonly TypeDeclaration[]) {
    for (const { name, type } of declarations) this.named.set(name.value, { key: name.value, wish: name.value, type });
    for (const { name, type } of declarations) this.approximate(type, name.value);
  }

  /** It also reaches the types that are declared while it is being read. */
  all(): Iterable<NamedType> {
    return this.named.values();
  }

  /** Whether any type that was looked into is a JSON Schema. */
  get hasSchemas(): boolean {
    return this.approximations.size > 0;
  }

  find(key: string): NamedType | undefined {
    return this.named.get(key);
  }

  /** The type itself, unless it is a JSON Schema. */
  approximate(type: Type, owner = 'Schema'): Type {
    if (type.kind !== 'jsonSchema') return type;
    const known = this.approximations.get(type);
    if (known) return known;
    const pending: (() => void)[] = [];
    const approximation = this.schemas.approximate(type.schema, type.span, (name, define) => {
      const entry = { key: `#${this.named.size}`, wish: owner + capitalized(name), type };
      this.named.set(entry.key, entry);
      pending.push(() => this.named.set(entry.key, { ...entry, type: define() }));
      return entry.key;
    });
    for (const define of pending) define();
    this.approximations.set(type, approximation);
    return approximation;
  }

  /** Whether a value may fit a union although it has fields that none of its members names. */
  isInexact(type: Type): boolean {
    return this.membersOf(type)
      .map((member) => this.resolve(member))
      .some((member) => member.kind === 'primitive' && member.name === 'unknown');
  }

  /** What the type is, past names and JSON Schemas. */
  resolve(type: Type): Type {
    const followed = new Set<Type>();
    let resolved = this.approximate(type);
    while (resolved.kind === 'reference' && !followed.has(resolved)) {
      followed.add(resolved);
      resolved = this.approximate(this.named.get(resolved.name)?.type ?? resolved);
    }
    return resolved;
  }

  /** The members of a union, at any depth, under their names if they have any. Another type is its own member. */
  membersOf(type: Type, followed = new Set<Type>()): Type[] {
    const resolved = this.resolve(type);
    if (resolved.kind !== 'union') return [type];
    if (followed.has(resolved)) return [];
    followed.add(resolved);
    return resolved.members.flatMap((member) => this.membersOf(member, followed));
  }

  /** The values of an enum or a literal type; `undefined` for any other. */
  literalsOf(type: Type): Scalar[] | undefined {
    const members = this.membersOf(type).map((member) => this.resolve(member));
    const literals = members.flatMap((member) => (member.kind === 'literal' ? [member.value] : []));
    return literals.length > 0 && literals.length === members.length ? literals : undefined;
  }

  holdsOpenObject(type: Type): boolean {
    // A set is read to its end, so this also reaches what is added on the way.
    const reached = new Set([this.resolve(type)]);
    for (const part of reached) {
      if (part.kind === 'object' && part.others) return true;
      for (const inner of partsOf(part)) reached.add(this.resolve(inner));
    }
    return false;
  }

  admitsNull(type: Type): boolean {
    return this.membersOf(type)
      .map((member) => this.resolve(member))
      .some((member) =>
        member.kind === 'primitive'
          ? ['null', 'unknown'].includes(member.name)
          : member.kind === 'literal' && member.value === null,
      );
  }

  /** Whether an assignment can narrow a value of the type. */
  isUnion(type: Type): boolean {
    const resolved = this.resolve(type);
    return resolved.kind === 'union' || (resolved.kind === 'primitive' && resolved.name === 'boolean');
  }
}
