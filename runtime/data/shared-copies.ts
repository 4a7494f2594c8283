import type { Candidates } from './candidates.js';
import type { Json } from './json.js';

/** A copy, with what making it counted towards the limits. */
export interface SharedCopy {
  readonly copy: Json & object;
  readonly candidates: Candidates;
  readonly depth: number;
  readonly units: number;
  readonly textUnits: number;
}

/**
 * The copies that one run has made of its large lists and objects, so that a value given to many steps is copied once.
 * That is safe since an expression changes nothing. What the runtime changes must be excluded or forgotten.
 */
export class SharedCopies {
  private copies: WeakMap<object, SharedCopy[]> | undefined;
  private excluded: object[] | undefined;

  /** For an object whose fields change. Nor is a copy of what holds it shared. */
  exclude(value: object): void {
    this.excluded ??= [];
    this.excluded.push(value);
  }

  isExcluded(value: object): boolean {
    return this.excluded?.includes(value) ?? false;
  }

  /** For a value that is about to change, and that no other holds. */
  forget(value: Json): void {
    if (typeof value === 'object' && value !== null) this.copies?.delete(value);
  }

  /** One that was within the limit on nesting at this depth, or a greater one. */
  find(value: object, candidates: Candidates, depth: number): SharedCopy | undefined {
    return this.copies?.get(value)?.find((known) => known.candidates === candidates && known.depth >= depth);
  }

  add(value: object, copy: SharedCopy): void {
    this.copies ??= new WeakMap();
    this.copies.set(value, [...(this.copies.get(value) ?? []), copy]);
  }
}
