import { type Json, setField } from './json.js';
import { isList, isObject } from './shape.js';

export type Path = readonly (string | number)[];

/** Where two values first differ, whatever the order of their fields. */
export function firstDifference(one: Json | undefined, other: Json | undefined): Path | undefined {
  if (one === other) return undefined;
  const areLists = isList(one) && isList(other) && one.length === other.length;
  if (!areLists && !(isObject(one) && isObject(other))) return [];
  for (const key of new Set([...keysOf(one), ...keysOf(other)])) {
    const path = firstDifference(partAt(one, key), partAt(other, key));
    if (path) return [key, ...path];
  }
  return undefined;
}

/** The fields of `whole` that `trimmed` lacks. */
export function missingFields(whole: Json | undefined, trimmed: Json | undefined): Path[] {
  const missing: Path[] = [];
  const compare = (before: Json | undefined, after: Json | undefined, path: Path): void => {
    if (after === undefined) missing.push(path);
    else if (before !== after)
      for (const key of keysOf(before)) compare(partAt(before, key), partAt(after, key), [...path, key]);
  };
  compare(whole, trimmed, []);
  return missing;
}

/** A copy of `value` without those fields. */
export function withoutFields(value: Json, paths: readonly Path[], depth = 0): Json {
  const byKey = new Map<unknown, Path[]>();
  for (const path of paths) if (!byKey.get(path[depth])?.push(path)) byKey.set(path[depth], [path]);
  const rest = (item: Json, key: string | number): Json => {
    const inner = byKey.get(key);
    return inner ? withoutFields(item, inner, depth + 1) : item;
  };
  if (isList(value)) return value.map(rest);
  if (!isObject(value)) return value;
  const copy: Record<string, Json> = {};
  for (const [field, item] of Object.entries(value)) {
    if (byKey.get(field)?.[0]?.length !== depth + 1) setField(copy, field, rest(item, field));
  }
  return copy;
}

function keysOf(value: Json | undefined): (string | number)[] {
  return isList(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : [];
}

export function partAt(value: Json | undefined, key: string | number): Json | undefined {
  if (isList(value)) return value[Number(key)];
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}
