import type { Json } from '../data/json.js';
import { isList, isObject } from '../data/shape.js';
import { fnv } from './checksum.js';

const seeds = { text: 1, scalar: 2, list: 3, object: 4 };

/** The `sequence` of the lists that were hashed as fields of an object. Such a list never changes. */
const sequences = new WeakMap<readonly Json[], number>();

/** The hash of a value, which can follow an addition to it at the cost of that addition. The order of fields counts. */
export class ValueHash {
  /** Of the characters, the items or the names of the fields, in order. */
  private sequence: number;
  /** Of the fields with their values, so that one can be taken out again. */
  private sum = 0;

  /** A list in an object is not hashed again as far as it stood at the same place in an `earlier` value. */
  constructor(value: Json, earlier?: Json) {
    if (isList(value)) {
      this.sequence = seeds.list;
      this.addItems(value);
    } else if (isObject(value)) {
      this.sequence = seeds.object;
      const fields = isObject(earlier) ? earlier : undefined;
      for (const field of Object.keys(value)) this.setField(field, undefined, value[field] ?? null, fields?.[field]);
    } else this.sequence = hashOf(value);
  }

  get value(): number {
    return mix(this.sequence, this.sum);
  }

  addText(text: string): void {
    this.sequence = fnv(text, this.sequence);
  }

  addItems(items: readonly Json[]): void {
    for (const item of items) this.sequence = mix(this.sequence, hashOf(item));
  }

  setField(field: string, before: Json | undefined, after: Json, earlier?: Json): void {
    if (before !== undefined) this.sum -= mix(fnv(field), hashOf(before));
    else if (!isArrayIndex(field)) this.sequence = mix(this.sequence, fnv(field));
    this.sum = (this.sum + mix(fnv(field), hashOf(after, earlier))) | 0;
  }
}

/** How many of their first items are the very same. */
export function sharedLength(one: readonly Json[], other: readonly Json[]): number {
  let length = one === other ? one.length : 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

function hashOfGrown(list: readonly Json[], earlier: readonly Json[]): number {
  const known = sharedLength(earlier, list) === earlier.length ? sequences.get(earlier) : undefined;
  let sequence = known ?? seeds.list;
  for (const item of known === undefined ? list : list.slice(earlier.length)) sequence = mix(sequence, hashOf(item));
  sequences.set(list, sequence);
  return mix(sequence, 0);
}

function hashOf(value: Json, earlier?: Json): number {
  if (isList(value) && isList(earlier)) return hashOfGrown(value, earlier);
  if (typeof value === 'string') return fnv(value, mix(seeds.text, 0));
  return typeof value === 'object' && value !== null
    ? new ValueHash(value, earlier).value
    : fnv(`${value}`, mix(seeds.scalar, 0));
}

function mix(hash: number, next: number): number {
  const mixed = Math.imul(Math.imul(hash, 0x9e3779b1) + next, 0x85ebca6b);
  return mixed ^ (mixed >>> 15);
}

/** JavaScript keeps such fields first and in order of number, whenever they were added. */
function isArrayIndex(field: string): boolean {
  return field.charCodeAt(0) <= 57 && /^(?:0|[1-9]\d*)$/.test(field) && Number(field) < 2 ** 32 - 1;
}
