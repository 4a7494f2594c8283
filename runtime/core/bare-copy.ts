import { type Json, mostBytesOfNumber, mostBytesPerCharacter } from '../data/json.js';
import { isPlainObject } from '../data/realm.js';
import { isList, isObject, type JsonObject } from '../data/shape.js';
import type { Run } from './run.js';
import { bareObject, isBare } from './values.js';

/** Each costs a pass over the list. */
const mostFailedSearches = 4;

/**
 * Does the work of `toJson` and `toBare` in one pass, and none for the parts that a value has kept from the one that it
 * replaces. It gives `undefined` for all that needs a closer look, and leaves the errors to `toJson`.
 */
export class BareCopier {
  /** Never less than what the new parts add to the size as JSON. */
  mostBytes = 0;
  hasKeptParts = false;

  constructor(private readonly run: Pick<Run, 'limits' | 'copies'>) {}

  /** No part of `before` is kept twice, or at another depth. */
  copy(value: unknown, before: Json | undefined, depth = 0): Json | undefined {
    if (value === before && value !== undefined) {
      this.hasKeptParts = true;
      return before;
    }
    if (typeof value === 'string') {
      this.mostBytes += value.length * mostBytesPerCharacter + 2;
      return value;
    }
    this.mostBytes += typeof value === 'number' ? mostBytesOfNumber : 'false'.length;
    if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : undefined;
    if (typeof value === 'boolean' || value === null) return value;
    const { payloadBytes, payloadDepth } = this.run.limits;
    if (typeof value !== 'object' || depth >= payloadDepth) return undefined;
    if (this.mostBytes > payloadBytes * mostBytesOfNumber) return undefined;
    if (Array.isArray(value)) return this.copyItems(value, isList(before) ? before : [], depth + 1);
    if (!(isBare(value) || isPlainObject(value)) || this.run.copies.isExcluded(value)) return undefined;
    return this.copyFields(value as JsonObject, isObject(before) ? before : undefined, depth + 1);
  }

  private copyItems(items: readonly unknown[], before: readonly Json[], depth: number): Json | undefined {
    const copy = items.slice() as Json[];
    let next = 0;
    let failedSearches = 0;
    for (let index = 0; index < items.length; index++) {
      const item = items[index] as Json | undefined;
      if (item === undefined) return undefined;
      // Zero may be negative.
      if (item !== 0 && next < before.length && failedSearches < mostFailedSearches) {
        const found = item === before[next] ? next : before.indexOf(item, next);
        if (found >= 0) {
          next = found + 1;
          continue;
        }
        failedSearches++;
      }
      const copied = this.copy(item, undefined, depth);
      if (copied === undefined) return undefined;
      copy[index] = copied;
      this.mostBytes++;
    }
    this.hasKeptParts ||= next > 0;
    return copy;
  }

  private copyFields(fields: JsonObject, before: JsonObject | undefined, depth: number): Json | undefined {
    const copy = bareObject();
    for (const field of Object.keys(fields)) {
      const item = fields[field];
      if (item === undefined) continue;
      const was = before?.[field];
      const copied = this.copy(item, was, depth);
      if (copied === undefined) return undefined;
      copy[field] = copied;
      if (item !== was) this.mostBytes += field.length * mostBytesPerCharacter + '"":,'.length;
    }
    return copy;
  }
}
