import { type Definitions, nameIn, referencesAppliedBy } from './keywords.js';

/** A definition that leads back to itself with no property or item between, so that a check would never end. */
export function endlessDefinition(definitions: Definitions): string | undefined {
  const open = new Set<string>();
  const finished = new Set<string>();
  const enter = (name: string): string | undefined => {
    if (finished.has(name)) return undefined;
    if (open.has(name)) return name;
    open.add(name);
    for (const next of referencesAppliedBy(definitions.get(name)).map(nameIn)) {
      const found = enter(next);
      if (found !== undefined) return found;
    }
    finished.add(name);
    return undefined;
  };
  for (const name of definitions.keys()) {
    const found = enter(name);
    if (found !== undefined) return found;
  }
  return undefined;
}
