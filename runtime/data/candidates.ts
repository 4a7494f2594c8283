import type { Json } from './json.js';
import { partOf, type Resolved, resolve, type Shape, type Tag, tagsOf } from './shape.js';

export interface FieldCandidates {
  readonly candidates: Candidates;
  /** Otherwise it depends on the member of a union, or on a validator, whether the field is kept. */
  readonly isSurelyKept: boolean;
}

const ids = new WeakMap<object, number>();
let lastId = 0;
/** Under the first of their shapes, so that they go with the types. */
const made = new WeakMap<object, Map<string, Candidates>>();
const ofTypes = new WeakMap<object, Candidates>();

/**
 * The shapes that a part of a value may have while it is being copied, before any union has chosen its member. Equal
 * sets are one object, which works out once what follows from them.
 */
export class Candidates {
  /** Every field is kept. */
  static readonly any: Candidates = new Candidates([true]);

  /** The shapes, with the members of a union in its place. */
  private forObjects: readonly { shape: Resolved; tags: readonly Tag[] }[] | undefined;
  private forItems: Candidates | undefined;
  private readonly byTags = new Map<string, Candidates>();
  private named: ReadonlyMap<string, FieldCandidates | undefined> | undefined;
  private unnamed: FieldCandidates | undefined;

  private constructor(private readonly shapes: readonly Resolved[]) {}

  static of(shapes: readonly Shape[]): Candidates {
    const distinct = [...new Set(shapes.map(resolve))].sort((a, b) => idOf(b) - idOf(a));
    const [first = true] = distinct;
    if (first === true) return Candidates.any;
    const known = made.get(first) ?? new Map<string, Candidates>();
    const key = distinct.map(idOf).join();
    if (!known.has(key)) made.set(first, known.set(key, new Candidates(distinct)));
    return known.get(key) as Candidates;
  }

  /** As `of`, which is too slow to call for every value. */
  static ofType(shape: Shape): Candidates {
    if (shape === true) return Candidates.any;
    if (!ofTypes.has(shape)) ofTypes.set(shape, Candidates.of([shape]));
    return ofTypes.get(shape) as Candidates;
  }

  ofItems(): Candidates {
    this.forItems ??= Candidates.of(this.members(true).flatMap(shapesOfItems));
    return this.forItems;
  }

  /** Those that the object's tags leave. If they leave none, the validator will say so. */
  narrowedTo(value: object): Candidates {
    if (this === Candidates.any) return this;
    if (!this.forObjects) {
      const members = this.members(false);
      this.forObjects = members.map((shape) => ({ shape, tags: members.length > 1 ? tagsOf(shape) : [] }));
    }
    const members = this.forObjects;
    let key = '';
    for (const { tags } of members) key += tags.length > 0 && isRuledOut(tags, value) ? '0' : '1';
    let narrowed = this.byTags.get(key);
    if (!narrowed) {
      const left = members.filter((_, index) => key[index] === '1');
      narrowed = Candidates.of((left.length > 0 ? left : members).map(({ shape }) => shape));
      this.byTags.set(key, narrowed);
    }
    return narrowed;
  }

  /** For narrowed candidates. It is `undefined` where the field is sure to be dropped. */
  ofField(field: string): FieldCandidates | undefined {
    if (!this.named) {
      const names = this.shapes.flatMap((shape) =>
        shape !== true && 'fields' in shape ? Object.keys(shape.fields) : [],
      );
      this.unnamed = this.gather((shape) =>
        partOf(shape !== true && 'fields' in shape ? { ...shape, fields: {}, patterns: [] } : shape, ''),
      );
      // Last, since it marks the work as done, and a turn may be interrupted anywhere.
      this.named = new Map(names.map((name) => [name, this.gather((shape) => partOf(shape, name))]));
    }
    return this.named.get(field) ?? this.unnamed;
  }

  private gather(partIn: (shape: Resolved) => Shape | undefined): FieldCandidates | undefined {
    const parts = this.shapes.flatMap((shape) => partIn(shape) ?? (isInexact(shape) || []));
    return parts.length > 0 ? { candidates: Candidates.of(parts), isSurelyKept: this.shapes.every(partIn) } : undefined;
  }

  private members(areLists: boolean): Resolved[] {
    return this.shapes.flatMap((shape) => {
      if (shape === true || !('union' in shape)) return shape;
      const members = shape.union.map(resolve).filter((member) => (member !== true && 'items' in member) === areLists);
      return shape.inexact || members.length === 0 ? [...members, true] : members;
    });
  }
}

/** A tag of any other type may yet become the right one, by its `toJSON`, or be left out. */
function isRuledOut(tags: readonly Tag[], value: object): boolean {
  return tags.some(({ field, literals }) => {
    const given: unknown = Object.getOwnPropertyDescriptor(value, field)?.value;
    const isPlain = typeof given === 'string' || typeof given === 'number' || typeof given === 'boolean';
    return isPlain && !literals.includes(given as Json);
  });
}

function shapesOfItems(shape: Resolved): Shape[] {
  return shape !== true && 'items' in shape ? [shape.items, ...(shape.leading ?? [])] : [partOf(shape, 0) ?? true];
}

function idOf(shape: Resolved): number {
  if (shape === true) return 0;
  if (!ids.has(shape)) ids.set(shape, ++lastId);
  return ids.get(shape) ?? 0;
}

function isInexact(shape: Resolved): boolean {
  return shape !== true && 'inexact' in shape;
}
