/** A workflow's `search`, and its values as the index holds them: ASCII that sorts as the values do. This form is stored. */
import { isDateObject } from './realm.js';
import { parseTime } from './time.js';

export const searchKinds = ['string', 'number', 'boolean', 'time'] as const;

export type SearchKind = (typeof searchKinds)[number];

export type SearchKinds = Readonly<Record<string, SearchKind>>;

/** The id of the `search` that gave them, and each value by its name. */
export type SearchValues = readonly [id: string, values: readonly (readonly [name: string, value: string])[]];

/** It is passed in, since generated code may import nothing of Node's. */
export type Digest = (text: string) => string;

/** No history holds what it gives, so replay does not depend on it. */
export interface Search {
  /** Changes with any edit of it. */
  readonly id: string;
  readonly kinds: SearchKinds;
  /** Never throws. The input and the state may be of any version, and `state` is `null` before the first turn. */
  valuesOf(input: unknown, state: unknown, digest: Digest): SearchValues;
}

interface ValueTypes {
  readonly string: string;
  readonly number: number;
  readonly boolean: boolean;
  readonly time: string;
}

type Field<Input, State> = {
  [Kind in SearchKind]: {
    readonly kind: Kind;
    readonly value: (input: Input, state: State) => ValueTypes[Kind] | null | undefined;
  };
}[SearchKind];

/** A string is in order by this many UTF-16 units. A digest stands for the rest. */
export const longestOrdered = 256;

export function search<Input, State>(id: string, fields: Readonly<Record<string, Field<Input, State>>>): Search {
  const entries = Object.entries(fields);
  return {
    id,
    kinds: Object.fromEntries(entries.map(([name, { kind }]) => [name, kind])),
    valuesOf(input, state, digest) {
      const values: [string, string][] = [];
      for (const [name, { kind, value }] of entries) {
        try {
          const encoded = encodeValue(kind, value(input as Input, state as State), digest);
          if (encoded !== undefined) values.push([name, encoded]);
        } catch {
          // It has no such value, or none yet.
        }
      }
      return [id, values];
    },
  };
}

/** Its first letter is that of the kind, and all else is above a space. `undefined` for a value of another kind. */
export function encodeValue(kind: SearchKind, value: unknown, digest: Digest): string | undefined {
  if (kind === 'time') {
    const millis = isDateObject(value) ? value.getTime() : typeof value === 'string' ? parseTime(value) : undefined;
    return Number.isFinite(millis) ? `t${inOrder(millis as number)}` : undefined;
  }
  if (typeof value !== kind) return undefined;
  if (typeof value === 'number') return Number.isFinite(value) ? `n${inOrder(value)}` : undefined;
  if (typeof value !== 'string') return `b${Number(value)}`;
  const rest = value.length > longestOrdered ? digest(escaped(value)) : '';
  return `s${escaped(value.slice(0, longestOrdered))}${rest}`;
}

function escaped(text: string): string {
  return text.replace(/[^"-}]/g, (unit) => {
    const code = unit.charCodeAt(0);
    return unit < '"' ? `!${hex(code, 2)}` : `~${hex(code, 4)}`;
  });
}

const bits = new DataView(new ArrayBuffer(8));

/** The bits of a double sort as it does, once a negative one's are all flipped, and of any other the sign. */
function inOrder(value: number): string {
  // This makes 0 of -0.
  bits.setFloat64(0, value + 0);
  const flip = value < 0 ? -1 : 0;
  return hex((bits.getInt32(0) ^ (flip | (1 << 31))) >>> 0, 8) + hex((bits.getInt32(4) ^ flip) >>> 0, 8);
}

function hex(value: number, digits: number): string {
  return value.toString(16).padStart(digits, '0');
}
