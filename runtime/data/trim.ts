import { partAt } from './difference.js';
import { breaksABound, findFault } from './fault.js';
import { type Json, setField } from './json.js';
import { isList, isSameKind, partOf, resolve, type Shape, type Shaped, wrongTag } from './shape.js';
import { isUnreadable } from './unreadable.js';
import { memoryOf, remembering } from './verdicts.js';

interface Trimmed {
  readonly value: Json;
  /** How many fields are left, at any depth. */
  readonly kept: number;
  readonly hasUnreadable: boolean;
}

/** `value` without the fields that `shape` does not know. Under a union it keeps as much as can fit. */
export function trim(shape: Shape, value: Json): Json {
  return remembering(() => trimmed(shape, value, false).value);
}

/** Under a union each part is trimmed once for each shape, however many members lead to it. */
function trimmed(named: Shape, value: Json, isInUnion: boolean): Trimmed {
  if (typeof value !== 'object' || value === null) return { value, kept: 0, hasUnreadable: isUnreadable(value) };
  const shape = resolve(named);
  const memory = isInUnion && !isFlat(value) ? memoryOf<Json, Trimmed>(shape === true ? trim : shape) : undefined;
  const known = memory?.get(value);
  if (known) return known;
  const result = shape !== true && 'union' in shape ? choose(shape, value) : trimParts(shape, value, isInUnion);
  memory?.set(value, result);
  return result;
}

/** Nothing is trimmed below it, so it is not worth remembering. */
function isFlat(value: object): boolean {
  return !Array.isArray(value) && Object.values(value).every((item) => typeof item !== 'object' || item === null);
}

/** A value that loses nothing stays the same object, so that the verdicts on it hold. */
function trimParts(shape: Shape, value: Json & object, isInUnion: boolean): Trimmed {
  let kept = 0;
  let hasUnreadable = false;
  let isSame = true;
  const trimPart = (part: Shape, item: Json): Json => {
    const result = trimmed(part, item, isInUnion);
    kept += result.kept;
    hasUnreadable ||= result.hasUnreadable;
    isSame &&= result.value === item;
    return result.value;
  };
  if (isList(value)) {
    const items = value.map((item, index) => trimPart(partOf(shape, index) ?? true, item));
    return { value: isSame ? value : items, kept, hasUnreadable };
  }
  const copy: Record<string, Json> = {};
  for (const field of Object.keys(value)) {
    const part = partOf(shape, field);
    isSame &&= part !== undefined;
    if (!part) continue;
    setField(copy, field, trimPart(part, value[field] ?? null));
    kept++;
  }
  return { value: isSame ? value : copy, kept, hasUnreadable };
}

/** Where no member fits, the nearest is still trimmed, so that the fault then reported is not an unknown field. */
function choose({ union: members, hasBounds }: Extract<Shape, { union: unknown }>, value: Json): Trimmed {
  let nearest: Trimmed | undefined;
  let best: Trimmed | undefined;
  for (const named of members) {
    const member = named();
    if (!isSameKind(member, value) || wrongTag(member, value)) continue;
    const attempt = trimmed(member.shape, value, true);
    if (!nearest || attempt.kept > nearest.kept) nearest = attempt;
    if (
      (!best || attempt.kept > best.kept) &&
      (isMeant(member, attempt) || (hasBounds && breaksABound(member, attempt.value)))
    )
      best = attempt;
    // No other member can keep more.
    if (best?.value === value) break;
  }
  return best ?? nearest ?? trimmed(true, value, true);
}

/** A member whose first fault is, say, a `NaN` was meant: a smaller one must not fit by dropping that field. */
function isMeant(member: Shaped, { value, hasUnreadable }: Trimmed): boolean {
  if (!hasUnreadable) return member.validate(value);
  const fault = findFault(member, value);
  return !fault || isUnreadable(fault.path.reduce<Json | undefined>(partAt, value));
}
