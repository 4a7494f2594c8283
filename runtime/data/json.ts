import { Candidates } from './candidates.js';
import { InvalidData, LimitExceeded } from './errors.js';
import { defaultLimits, type Limits } from './limits.js';
import { isDateObject } from './realm.js';
import type { Shape } from './shape.js';
import type { SharedCopies } from './shared-copies.js';
import { largeUnits, rememberSizeOf, sizeOf } from './size.js';
import { isUnreadable, reasonOf, unreadable } from './unreadable.js';

export { sizeOf };

export type Json = null | boolean | number | string | readonly Json[] | { readonly [field: string]: Json };

type PayloadLimits = Pick<Limits, 'payloadBytes' | 'payloadDepth'>;

/**
 * A copy of `value` as a JSON round trip would give it, with `undefined` as `null`. Where the round trip would lose
 * something silently, it throws `InvalidData` with the path. `subject` opens the message: "The input of Onboarding".
 */
export function toJson(value: unknown, subject: string, limits: PayloadLimits): Json {
  return knownPartToJson(value, true, subject, limits, whole);
}

/**
 * As `toJson`, but a field that `shape` does not know is not even read. One that only some members of a union know is
 * judged if it is left after `trim`.
 */
export function knownPartToJson(
  value: unknown,
  shape: Shape,
  subject: string,
  limits: PayloadLimits,
  trim: (copy: Json) => Json,
  shared?: SharedCopies,
): Json {
  // Most values that are checked are this simple, and need no copy.
  if (Number.isSafeInteger(value) && value !== 0 && limits.payloadBytes >= mostBytesOfNumber) return value as number;
  const copier = new Copier(subject, limits, shared);
  const copy = copier.copy(value, Candidates.ofType(shape)) ?? null;
  if (copier.isSurelyWithinLimits) return copy;
  if (copier.hasDoubtfulFields) return toJson(trim(copy), subject, limits);
  if (sizeOf(copy) > limits.payloadBytes) throw copier.tooLarge();
  return copy;
}

const whole = (copy: Json): Json => copy;

/** Of a value that is JSON already, whose texts it shares. Under Jest, `structuredClone` would give objects of another realm. */
export function ownCopy(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return Array.from(value, ownCopy);
  const copy: Record<string, unknown> = {};
  for (const [field, item] of Object.entries(value)) setField(copy, field, ownCopy(item));
  return copy;
}

/** Sets an own field, even one called `__proto__`. */
export function setField(target: Record<string, unknown>, field: string, value: unknown): void {
  if (field !== '__proto__') target[field] = value;
  else Object.defineProperty(target, field, { value, enumerable: true, writable: true, configurable: true });
}

/** A path as it is written in an expression: `lines[0].sku`. */
export function formatPath(path: readonly (string | number)[]): string {
  const parts = path
    .map(shortened)
    .map((part) =>
      typeof part === 'string' && /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(part)
        ? `.${part}`
        : `[${JSON.stringify(part)}]`,
    );
  return parts.join('').replace(/^\./, '');
}

const longestKeyShown = 200;

/** A key of a record may be as long as a payload, and a message is stored. */
function shortened(key: string | number): string | number {
  return typeof key === 'string' && key.length > longestKeyShown ? `${key.slice(0, longestKeyShown)}…` : key;
}

/** With the comma after it. It counts as one unit. */
export const mostBytesOfNumber = 26;
export const mostBytesPerCharacter = 6;
/** What a thrown error costs, as a number of values copied. */
const visitsPerFailure = 8;

class Copier {
  /** Never more than the true size, so that a huge value is refused before it has all been copied. */
  private units = 0;
  /** Those of the fields that a union may yet drop, which therefore count towards no limit. */
  private doubtfulUnits = 0;
  /** Of both kinds of units, those of texts. */
  private textUnits = 0;
  /** How often something was met whose copy holds only for this once. */
  private unshareable = 0;
  /** The values read, which bounds the work on such fields. A payload holds at most one for every two bytes. */
  private visits = 0;
  private hasUnreadable = false;
  private readonly path: (string | number)[] = [];
  private readonly ancestors: object[] = [];
  private readonly candidatesOfAncestors: Candidates[] = [];

  constructor(
    private readonly subject: string,
    private readonly limits: PayloadLimits,
    private readonly shared: SharedCopies | undefined,
  ) {}

  get hasDoubtfulFields(): boolean {
    return this.doubtfulUnits > 0 || this.hasUnreadable;
  }

  get isSurelyWithinLimits(): boolean {
    const otherUnits = this.units + this.doubtfulUnits - this.textUnits;
    const mostBytes = otherUnits * mostBytesOfNumber + this.textUnits * mostBytesPerCharacter;
    return mostBytes <= this.limits.payloadBytes && !this.hasUnreadable;
  }

  copy(value: unknown, candidates: Candidates): Json | undefined {
    this.visits++;
    switch (typeof value) {
      case 'undefined':
        return undefined;
      case 'string':
        this.textUnits += value.length;
        this.grow(value.length + 2);
        return value;
      case 'boolean':
        this.grow(4);
        return value;
      case 'number':
        if (!Number.isFinite(value)) throw this.notJson(String(value));
        this.grow(1);
        return value === 0 ? 0 : value;
      case 'object':
        this.grow(2);
        return value === null ? null : this.copyOnce(value, candidates);
      default:
        if (isUnreadable(value)) throw reasonOf(value);
        throw this.notJson(typeof value === 'bigint' ? 'a BigInt' : `a ${typeof value}`);
    }
  }

  private copyOnce(value: object, candidates: Candidates): Json | undefined {
    const { shared, units, textUnits, unshareable } = this;
    if (!shared) return this.copyObject(value, candidates);
    const depth = this.ancestors.length;
    const known = shared.find(value, candidates, depth);
    if (known) {
      this.textUnits += known.textUnits;
      this.grow(known.units);
      return known.copy;
    }
    if (shared.isExcluded(value)) this.unshareable++;
    const copy = this.copyObject(value, candidates);
    const counted = { units: this.units - units, textUnits: this.textUnits - textUnits };
    // Texts are shared as they are, and cost only where they must be measured.
    const isLarge = counted.units - counted.textUnits + counted.textUnits / 64 >= largeUnits;
    if (isLarge && this.unshareable === unshareable && typeof copy === 'object' && copy !== null) {
      shared.add(value, { copy, candidates, depth, ...counted });
      rememberSizeOf(copy);
    }
    return copy;
  }

  private copyObject(value: object, candidates: Candidates): Json | undefined {
    const { ancestors, candidatesOfAncestors } = this;
    if (ancestors.includes(value) && this.isEndless(value, candidates)) throw this.notJson('a cycle');
    if (ancestors.length >= this.limits.payloadDepth) {
      throw new LimitExceeded(`${this.subject} nests more than ${this.limits.payloadDepth} deep (limits.payloadDepth)`);
    }
    ancestors.push(value);
    candidatesOfAncestors.push(candidates);
    const copy = Array.isArray(value) ? this.copyItems(value, candidates) : this.copyFields(value, candidates);
    ancestors.pop();
    candidatesOfAncestors.pop();
    return copy;
  }

  /** An object within itself does no harm where it has another type, which may end. */
  private isEndless(value: object, candidates: Candidates): boolean {
    return this.ancestors.some(
      (ancestor, index) => ancestor === value && this.candidatesOfAncestors[index] === candidates,
    );
  }

  private copyItems(items: readonly unknown[], candidates: Candidates): Json[] {
    const ofItems = candidates.ofItems();
    const copy: Json[] = [];
    for (let index = 0; index < items.length; index++) {
      this.path.push(index);
      copy.push(this.copy(items[index] ?? null, ofItems) ?? null);
      this.path.pop();
    }
    return copy;
  }

  private copyFields(value: object, candidates: Candidates): Json | undefined {
    if ('toJSON' in value && typeof value.toJSON === 'function') {
      if (isDateObject(value) && Number.isNaN(value.getTime())) throw this.notJson('an invalid Date');
      return this.copy(value.toJSON(), candidates);
    }
    const kind = Object.prototype.toString.call(value);
    if (kind !== '[object Object]') throw this.notJson(`a value of type ${kind.slice(8, -1)}`);

    const narrowed = candidates.narrowedTo(value);
    const copy: Record<string, Json> = {};
    for (const field of Object.keys(value)) {
      const known = narrowed.ofField(field);
      if (!known) continue;
      const copied = known.isSurelyKept
        ? this.copyField(value, field, known.candidates)
        : this.copyDoubtfulField(value, field, known.candidates);
      if (copied !== undefined) setField(copy, field, copied);
    }
    return copy;
  }

  private copyField(owner: object, field: string, candidates: Candidates): Json | undefined {
    this.path.push(field);
    const copy = this.copy((owner as Record<string, unknown>)[field], candidates);
    this.path.pop();
    if (copy !== undefined) this.grow(field.length + 3);
    return copy;
  }

  private copyDoubtfulField(owner: object, field: string, candidates: Candidates): Json | undefined {
    if (this.visits > Math.max(this.limits.payloadBytes, defaultLimits.payloadBytes)) throw this.tooLarge();
    this.unshareable++;
    const { units, path, ancestors } = this;
    const [steps, depth] = [path.length, ancestors.length];
    try {
      return this.copyField(owner, field, candidates);
    } catch (reason) {
      path.length = steps;
      ancestors.length = this.candidatesOfAncestors.length = depth;
      this.visits += visitsPerFailure;
      this.hasUnreadable = true;
      return unreadable(reason);
    } finally {
      this.doubtfulUnits += this.units - units;
      this.units = units;
    }
  }

  private grow(units: number): void {
    this.units += units;
    if (this.units > this.limits.payloadBytes) throw this.tooLarge();
  }

  tooLarge(): LimitExceeded {
    return new LimitExceeded(`${this.subject} is larger than ${this.limits.payloadBytes} bytes (limits.payloadBytes)`);
  }

  private notJson(found: string): InvalidData {
    const place = this.path.length > 0 ? formatPath(this.path) : 'it';
    return new InvalidData(`${this.subject} is not JSON: ${place} is ${found}`);
  }
}
