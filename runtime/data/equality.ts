import type { Json } from './json.js';
import { isList, isObject } from './shape.js';
import { memoryOf, remembering } from './verdicts.js';

/** ajv's own calls `valueOf` and reads `constructor`, which may be fields here, or missing. */
export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => equal(item, b[index]));
  if (!isObject(a) || !isObject(b)) return a === b;
  const fields = Object.keys(a);
  return (
    fields.length === Object.keys(b).length &&
    fields.every((field) => Object.hasOwn(b, field) && equal(a[field], b[field]))
  );
}

/** The positions of the last item that repeats another, and of that other. ajv's own compares every pair. */
export function lastRepeat(items: readonly Json[]): [earlier: number, later: number] | undefined {
  return remembering(() => {
    const positions = new Map<number, number>();
    let repeat: [number, number] | undefined;
    for (const [later, item] of items.entries()) {
      const id = idOf(item);
      const earlier = positions.get(id);
      if (earlier !== undefined) repeat = [earlier, later];
      positions.set(id, later);
    }
    return repeat;
  });
}

/** The same for equal values. A part is spelt by its id, so that lists within lists are read once. */
function idOf(value: Json): number {
  const ids = memoryOf<Json, number>(idOf);
  let id = ids.get(value);
  if (id !== undefined) return id;
  if (typeof value !== 'object' || value === null) id = ids.size;
  else {
    const spelling = isList(value)
      ? `[${value.map(idOf)}`
      : `{${Object.entries(value)
          .map(([field, item]) => `${idOf(field)}:${idOf(item)}`)
          .sort()}`;
    const bySpelling = memoryOf<string, number>(lastRepeat);
    id = bySpelling.get(spelling) ?? ids.size;
    bySpelling.set(spelling, id);
  }
  ids.set(value, id);
  return id;
}
