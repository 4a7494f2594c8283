import { ts } from 'ts-morph';
import { isInPackage } from './files.js';
import type { Key, Shape, TypeNode } from './graph.js';
import { type Refusal, refusalOf, undefinedValue } from './not-json.js';
import { isPattern, patternOf } from './pattern.js';
import { isInLibrary } from './program.js';

/** A generic type can expand without end, in depth or in breadth. */
export const limits = { depth: 100, types: 20_000 } as const;

/** The way from the exported type to one inside it. */
export interface Place {
  /** As in `Order.lines[].price`. */
  readonly path: string;
  readonly depth: number;
  /** The nearest declaration on the way, and the user's own if there is one. */
  readonly declaration: ts.Node | undefined;
}

export type Fault = { readonly place: Place } & (
  | { readonly kind: 'not-json'; readonly refusal: Refusal }
  | { readonly kind: 'unsupported'; readonly reason: string; readonly help: string }
  /** TypeScript could not work the type out, and has put `any` in its place. */
  | { readonly kind: 'error' }
);

/** Turns a type of the checker into a graph, from the outside in, so that a fault has its shortest path. */
export class Lowering {
  readonly root: TypeNode;
  readonly faults: Fault[] = [];
  /** Of every object and field that was reached. */
  readonly declarations = new Set<ts.Declaration>();
  takesAnything = false;
  private readonly nodes = new Map<ts.Type, TypeNode>();
  private readonly refusals = new Map<ts.Type, Refusal | undefined>();
  private readonly pending: { type: ts.Type; node: TypeNode; place: Place }[] = [];

  constructor(
    private readonly checker: ts.TypeChecker,
    type: ts.Type,
    start: Place,
  ) {
    this.root = this.valueOf(type, start);
    for (const { type, node, place } of this.pending) {
      if (place.depth > limits.depth || this.pending.length > limits.types) {
        const reason = `nests more than ${limits.depth} deep, or holds more than ${limits.types} different types`;
        const help = 'a generic type that passes itself a larger argument each time has no end; use plain recursion';
        this.faults.splice(0, Infinity, { kind: 'unsupported', place: { ...place, path: start.path }, reason, help });
        break;
      }
      Object.assign(node, this.checker.isArrayLikeType(type) ? this.list(type, place) : this.object(type, place));
    }
  }

  /** The members of a union that have values, without `undefined`. */
  private membersOf(type: ts.Type): ts.Type[] {
    const { checker } = this;
    const isEmpty = (member: ts.Type): boolean =>
      (member.flags & (ts.TypeFlags.Never | ts.TypeFlags.VoidLike)) !== 0 ||
      (member.isIntersection() && checker.isTypeAssignableTo(member, checker.getNeverType()));
    return alternativesOf(type).filter((member) => !isEmpty(member));
  }

  private valueOf(type: ts.Type, place: Place, mayBeAbsent = false): TypeNode {
    const members = this.membersOf(type);
    const refusal =
      !mayBeAbsent && admitsUndefined(type) ? undefinedValue : members.map(this.refusalOf).find((found) => found);
    if (refusal) this.faults.push({ kind: 'not-json', place, refusal });
    else if (members.length === 0) this.refuse(place, 'is never, so it has no value', 'look for two parts that clash');
    else return this.nodes.get(type) ?? this.union(type, members, place);
    return leaf({ kind: 'primitive', name: 'unknown' });
  }

  private readonly refusalOf = (type: ts.Type): Refusal | undefined => {
    if (!this.refusals.has(type)) this.refusals.set(type, refusalOf(type, this.checker));
    return this.refusals.get(type);
  };

  private union(type: ts.Type, members: readonly ts.Type[], place: Place): TypeNode {
    const parts = simplified(members.map((member) => this.member(member, place)));
    const node: TypeNode = (parts.length === 1 && parts[0]) || { shape: { kind: 'union' }, parts };
    if (type.isUnion()) this.nodes.set(type, node);
    return node;
  }

  private member(type: ts.Type, place: Place): TypeNode {
    const shape = this.scalarShape(type, place);
    if (shape) return leaf(shape);
    let node = this.nodes.get(type);
    if (!node) {
      node = leaf({ kind: 'union' });
      this.nodes.set(type, node);
      this.pending.push({ type, node, place });
    }
    return node;
  }

  /** An object that is intersected with a scalar is a brand, which no value has. */
  private scalarShape(whole: ts.Type, place: Place): Shape | undefined {
    const isScalar = ({ flags }: ts.Type): boolean => !(flags & (ts.TypeFlags.Object | ts.TypeFlags.NonPrimitive));
    const scalars = (whole.isIntersection() ? whole.types : [whole]).filter(isScalar);
    const [type] = scalars;
    if (!type) return undefined;
    if (scalars.some(isPattern)) return { kind: 'pattern', pattern: patternOf(scalars.filter(isPattern)) };
    if (type.isStringLiteral()) return { kind: 'literal', value: type.value };
    if (type.isNumberLiteral()) return { kind: 'literal', value: type.value || 0 };
    const { flags } = type;
    if (flags & ts.TypeFlags.BooleanLiteral) {
      return { kind: 'literal', value: this.checker.typeToString(type) === 'true' };
    }
    if (flags & ts.TypeFlags.String) return { kind: 'primitive', name: 'string' };
    if (flags & ts.TypeFlags.NumberLike) return { kind: 'primitive', name: 'number' };
    if (flags & ts.TypeFlags.Null) return { kind: 'primitive', name: 'null' };
    this.takesAnything = true;
    // The `any` that stands for an error is another object than the one that is written.
    if (type !== this.checker.getAnyType() && !(flags & ts.TypeFlags.Unknown))
      this.faults.push({ kind: 'error', place });
    return { kind: 'primitive', name: 'unknown' };
  }

  private list(type: ts.Type, place: Place): TypeNode {
    const { checker } = this;
    const isReadonly = !type.getProperty('push');
    const tuple = (type.isIntersection() ? type.types : [type]).find((member) => checker.isTupleType(member));
    if (!tuple) {
      const item = type.getNumberIndexType() ?? checker.getNeverType();
      if (item.flags & ts.TypeFlags.Never) return leaf({ kind: 'tuple', required: 0, hasRest: false, isReadonly });
      return { shape: { kind: 'array', isReadonly }, parts: [this.valueOf(item, inside(place, '[]'))] };
    }
    const { elementFlags, minLength } = (tuple as ts.TupleTypeReference).target;
    const rest = elementFlags.findIndex((flags) => flags & ts.ElementFlags.Variable);
    if (rest >= 0 && rest < elementFlags.length - 1) {
      this.refuse(place, 'is a tuple with items after its rest', 'put the rest last, or use an array');
    }
    const items = checker.getTypeArguments(tuple as ts.TypeReference);
    const parts = elementFlags.map((flags, index) => {
      const isOptional = (flags & ts.ElementFlags.Optional) !== 0;
      return this.valueOf(items[index] ?? checker.getNeverType(), inside(place, `[${index}]`), isOptional);
    });
    return { shape: { kind: 'tuple', required: minLength, hasRest: rest >= 0, isReadonly }, parts };
  }

  private object(type: ts.Type, place: Place): TypeNode {
    const { checker } = this;
    for (const node of type.getSymbol()?.declarations ?? []) this.declarations.add(node);
    const fields: { name: string; optional: boolean }[] = [];
    const parts: TypeNode[] = [];
    for (const property of inWrittenOrder(checker.getPropertiesOfType(type))) {
      const { name, escapedName, declarations = [] } = property;
      // JSON passes over a key that is a symbol, which is how an object is branded.
      if (String(escapedName).startsWith('__@')) continue;
      for (const node of declarations) this.declarations.add(node);
      const value = checker.getTypeOfSymbol(property);
      const optional = (property.flags & ts.SymbolFlags.Optional) !== 0 || admitsUndefined(value);
      if (optional && this.membersOf(value).length === 0) continue;
      const step = /^[a-z_$][\w$]*$/i.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
      fields.push({ name, optional });
      parts.push(this.valueOf(value, inside(place, step, declarations[0]), true));
    }

    const signatures = checker
      .getIndexInfosOfType(type)
      .filter((info) => !(info.keyType.flags & ts.TypeFlags.ESSymbolLike) && this.membersOf(info.type).length > 0)
      .map((info) => ({ key: keyOf(info.keyType), info }))
      .sort((a, b) => compareText(JSON.stringify(a.key), JSON.stringify(b.key)));
    for (const { info } of signatures) {
      if (info.declaration) this.declarations.add(info.declaration);
      parts.push(this.valueOf(info.type, inside(place, '[key]', info.declaration), true));
    }
    const isSparse = signatures.some(({ info }) => admitsUndefined(info.type));
    return { shape: { kind: 'object', fields, keys: signatures.map(({ key }) => key), isSparse }, parts };
  }

  private refuse(place: Place, reason: string, help: string): void {
    this.faults.push({ kind: 'unsupported', place, reason, help });
  }
}

function leaf(shape: Shape): TypeNode {
  return { shape, parts: [] };
}

function inside({ path, depth, declaration }: Place, step: string, node?: ts.Node): Place {
  const isOwn = (one: ts.Node | undefined): boolean => !!one && !isInPackage(one.getSourceFile().fileName);
  const isBetter = node && !isInLibrary(node) && (isOwn(node) || !isOwn(declaration));
  return { path: path + step, depth: depth + 1, declaration: isBetter ? node : declaration };
}

function alternativesOf(type: ts.Type): readonly ts.Type[] {
  return type.isUnion() ? type.types : [type];
}

function admitsUndefined(type: ts.Type): boolean {
  return alternativesOf(type).some(({ flags }) => flags & ts.TypeFlags.VoidLike);
}

function keyOf(type: ts.Type): Key {
  const members = type.isIntersection() ? type.types : [type];
  if (members.some(isPattern)) return { pattern: patternOf(members.filter(isPattern)) };
  return members.some(({ flags }) => flags & ts.TypeFlags.NumberLike) ? 'number' : 'string';
}

/** With `boolean` for `true | false`, one pattern for all, and nothing that a primitive covers, as in `'a' | (string & {})`. */
function simplified(members: readonly TypeNode[]): TypeNode[] {
  const values = new Set(members.map(({ shape }) => (shape.kind === 'literal' ? shape.value : undefined)));
  const patterns = new Set(members.flatMap(({ shape }) => (shape.kind === 'pattern' ? shape.pattern : [])));
  const kept = members.filter(({ shape }) => shape.kind !== 'pattern');
  if (values.has(true) && values.has(false)) kept.push(leaf({ kind: 'primitive', name: 'boolean' }));
  const primitives = new Set<string>(kept.flatMap(({ shape }) => (shape.kind === 'primitive' ? shape.name : [])));
  if (patterns.size > 0 && !primitives.has('string')) {
    kept.push(leaf({ kind: 'pattern', pattern: [...patterns].sort().join('|') }));
  }
  return kept.filter(({ shape }) => shape.kind !== 'literal' || !primitives.has(typeof shape.value));
}

/**
 * The order of a mapped type's fields follows that of a union, which depends on what the checker met first. Here the
 * fields that were written together keep their order, and such groups go by their first name.
 */
function inWrittenOrder(properties: readonly ts.Symbol[]): ts.Symbol[] {
  const groups = new Map<unknown, ts.Symbol[]>();
  for (const property of properties) {
    const owner = property.declarations?.[0]?.parent ?? property;
    const group = groups.get(owner) ?? [];
    groups.set(owner, group);
    group.push(property);
  }
  const positionOf = ({ declarations }: ts.Symbol): number => declarations?.[0]?.pos ?? 0;
  return [...groups.values()]
    .map((group) => group.sort((a, b) => positionOf(a) - positionOf(b) || compareText(a.name, b.name)))
    .sort(([a], [b]) => compareText(a?.name ?? '', b?.name ?? ''))
    .flat();
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
