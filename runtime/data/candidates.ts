/** The shapes that a part of a value may have while it is being copied, before any union has chosen its member. */
import type { Json } from './json.js';
import { isSameKind, partOf, resolve, type Shape, type Shaped, wrongTag } from './shape.js';

/** One shape, as nearly always, or several. */
export type Candidates = Shape | Set<Shape>;

/** The candidates past names and unions, as far as the kind of `value` and its tags tell. */
export function narrow(candidates: Candidates, value: object): Candidates {
  if (!(candidates instanceof Set)) {
    const shape = resolve(candidates);
    if (shape === true || !('union' in shape)) return shape;
  }
  const shapes = new Set<Shape>();
  for (const shape of [...listOf(candidates)].map(resolve)) {
    if (shape === true || !('union' in shape)) shapes.add(shape);
    else for (const member of possibleMembers(shape, value as Json)) shapes.add(member);
  }
  return shapes.size > 1 ? shapes : ([...shapes][0] ?? true);
}

function possibleMembers({ union, inexact }: Extract<Shape, { union: unknown }>, value: Json): Shape[] {
  const members = union.map((member) => member()).filter((member) => isSameKind(member, value));
  const tagged = members.filter((member) => !isRuledOut(member, value));
  const shapes = (tagged.length > 0 ? tagged : members).map((member) => resolve(member.shape));
  return inexact ? [...shapes, true] : shapes;
}

/** Any other value may yet become the tag, by its `toJSON`, or be left out. */
function isRuledOut(member: Shaped, value: Json): boolean {
  const tag = wrongTag(member, value);
  return tag !== undefined && /string|number|boolean/.test(typeof Object(value)[tag.field]);
}

/** The candidates for a field or an item of narrowed ones; `undefined` if it is sure to be dropped. */
export function candidatesFor(candidates: Candidates, key: string | number): Candidates | undefined {
  if (!(candidates instanceof Set)) return partOf(candidates, key) ?? (isInexact(candidates) || undefined);
  const parts = new Set([...candidates].flatMap((shape) => (candidatesFor(shape, key) as Shape | undefined) ?? []));
  return parts.size > 1 ? parts : [...parts][0];
}

export function isSureToBeKept(candidates: Candidates, field: string): boolean {
  if (!(candidates instanceof Set)) return !isInexact(candidates) || partOf(candidates, field) !== undefined;
  return [...candidates].every((shape) => partOf(shape, field) !== undefined);
}

export function areSame(some: Candidates | undefined, others: Candidates): boolean {
  if (!(some instanceof Set && others instanceof Set)) return some === others;
  return some.size === others.size && [...some].every((shape) => others.has(shape));
}

function listOf(candidates: Candidates): Iterable<Shape> {
  return candidates instanceof Set ? candidates : [candidates];
}

function isInexact(shape: Shape): boolean {
  return typeof shape === 'object' && 'inexact' in shape;
}
