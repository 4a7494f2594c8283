import type { Json } from '../data/json.js';
import { isList, isObject } from '../data/shape.js';
import { fnv } from './checksum.js';

const seeds = { text: 1, scalar: 2, list: 3, object: 4 };

/** The hash of a value, which can follow an addition to it at the cost of that addition. The order of fields counts. */
export class ValueHash {
  /** Of the characters, the items or the names of the fields, in order. */
  private sequence: number;
  /** Of the fields with their values, so that one can be taken out again. */
  private sum = 0;

  constructor(value: Json) {
    if (isList(value)) {
      this.sequence = seeds.list;
      this.addItems(value);
    } else if (isObject(value)) {
      this.sequence = seeds.object;
      for (const field of Object.keys(value)) this.setField(field, undefined, value[field] ?? null);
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

  setField(field: string, before: Json | undefined, after: Json): void {
    if (before !== undefined) this.sum -= mix(fnv(field), hashOf(before));
    else if (!isArrayIndex(field)) this.sequence = mix(this.sequence, fnv(field));
    this.sum = (this.sum + mix(fnv(field), hashOf(after))) | 0;
  }
}

function hashOf(value: Json): number {
  if (typeof value === 'string') return fnv(value, mix(seeds.text, 0));
  return typeof value === 'object' && value !== null
    ? new ValueHash(value).value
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
