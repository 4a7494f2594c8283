import { isKeywords, type JsonSchema } from '../model/type.js';
import { type Definitions, mapSchema, nameIn, withoutAnnotations } from './keywords.js';
import type { NormalSchema } from './normalise.js';

/** Whether two readings of one text check the same, whatever their definitions are called. */
export function haveSameChecks(one: NormalSchema, other: NormalSchema): boolean {
  const pairs = new Map<string, readonly [JsonSchema, JsonSchema]>([['', [one.root, other.root]]]);
  // A map is read to its end, so this also reaches the pairs that are found on the way.
  for (const pair of pairs.values()) {
    const [left, right] = [outlineOf(pair[0], one.definitions), outlineOf(pair[1], other.definitions)];
    if (left.text !== right.text) return false;
    for (const [index, name] of left.names.entries()) {
      const counterpart = right.names[index] ?? '';
      pairs.set(`${name} ${counterpart}`, [
        one.definitions.get(name) ?? true,
        other.definitions.get(counterpart) ?? true,
      ]);
    }
  }
  return true;
}

/** The checks with their references blanked, and the names that those held. */
function outlineOf(schema: JsonSchema, definitions: Definitions): { text: string; names: string[] } {
  let checks = withoutAnnotations(schema);
  const followed = new Set<unknown>();
  while (isKeywords(checks) && Object.keys(checks).join() === '$ref' && !followed.has(checks.$ref)) {
    followed.add(checks.$ref);
    checks = withoutAnnotations(definitions.get(nameIn(checks.$ref)) ?? true);
  }
  const names: string[] = [];
  const blanked = mapSchema(checks, (keywords) => {
    if (!keywords.$ref) return keywords;
    names.push(nameIn(keywords.$ref));
    return { ...keywords, $ref: '' };
  });
  return { text: JSON.stringify(blanked), names };
}
