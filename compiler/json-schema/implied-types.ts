/**
 * By the specification `properties` without `type` also takes a number. Nobody means that, and the generated type would
 * be of no use, so where nothing else says what kind a value has, `properties` implies an object and `items` a list.
 */
import { isKeywords, type Keywords } from '../model/type.js';
import {
  choicesOf,
  conjunctsOf,
  type Definitions,
  type Draft,
  entriesOf,
  itemsOf,
  type Kind,
  kindOf,
  kinds,
  kindsOf,
  memberOf,
  typeInFormat1,
  valuesOf,
} from './keywords.js';
import type { NormalSchema } from './normalise.js';

interface Reading {
  readonly kinds: readonly Kind[];
  readonly isImplied: boolean;
}

const anything: Reading = { kinds, isImplied: false };

/** Changes the schema in place. Only the schema of a whole value gains a `type`, since a part may serve other values too. */
export function addImpliedTypes({ root, definitions }: NormalSchema): void {
  const values = new Set<unknown>([root]);
  const entered = new Set<unknown>();
  const findValues = (schema: unknown, outer: readonly Keywords[]): void => {
    if (entered.has(schema)) return;
    entered.add(schema);
    const own = conjunctsOf([schema], definitions);
    const all = [...outer, ...own];
    for (const part of own) {
      const add = (inner: unknown, beside: (other: Keywords) => unknown): void => {
        // What only adds to another part's schema leaves the kind to that.
        const others = all.filter((other) => other !== part).map(beside);
        if (!statedKinds(conjunctsOf(others, definitions))) values.add(inner);
      };
      for (const [name, inner] of entriesOf(part.properties)) add(inner, (other) => memberOf(other.properties, name));
      for (const [index, inner] of itemsOf(part.prefixItems).entries())
        add(inner, (other) => itemsOf(other.prefixItems)[index]);
      for (const keyword of ['items', 'additionalProperties']) add(part[keyword], (other) => other[keyword]);
      for (const [, inner] of entriesOf(part.patternProperties)) values.add(inner);
      for (const option of choicesOf(part).flat()) findValues(option, all);
    }
  };
  // A set is read to its end, so this also reaches what is added on the way.
  for (const schema of values) findValues(schema, []);

  const read = reader(definitions);
  const readings = [...values].filter(isKeywords).map((schema) => [schema as Draft, read(schema)] as const);
  for (const [schema, reading] of readings) {
    if (!reading.isImplied || reading.kinds.length === kinds.length) continue;
    schema.type = reading.kinds.length === 1 ? reading.kinds[0] : reading.kinds;
    schema[typeInFormat1] = kinds;
  }
}

function statedKinds(parts: readonly Keywords[]): Kind[] | undefined {
  return kindsOf(parts) ?? valuesOf(parts)?.map(kindOf);
}

function reader(definitions: Definitions): (schema: unknown) => Reading {
  const known = new Map<unknown, Reading>();
  const read = (schema: unknown): Reading => {
    if (!known.has(schema)) known.set(schema, anything).set(schema, readAnew(conjunctsOf([schema], definitions)));
    return known.get(schema) ?? anything;
  };
  const readAnew = (parts: readonly Keywords[]): Reading => {
    const stated = statedKinds(parts);
    if (stated) return { kinds: stated, isImplied: false };
    const isList = parts.some((part) => part.items !== undefined || part.prefixItems);
    const implied: Kind | false = parts.some((part) => part.properties) ? 'object' : isList && 'array';
    const own: Reading = implied ? { kinds: [implied], isImplied: true } : anything;
    const options = (parts.flatMap(choicesOf)[0] ?? [true]).map(read);
    const readings = options.map((option) => (option.kinds.length === kinds.length ? own : option));
    return {
      kinds: kinds.filter((kind) => readings.some((reading) => reading.kinds.includes(kind))),
      isImplied: readings.some((reading) => reading.isImplied),
    };
  };
  return read;
}
