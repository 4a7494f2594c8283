import { Candidates } from './candidates.js';
import { InvalidData, LimitExceeded } from './errors.js';
import { defaultLimits, type Limits } from './limits.js';
import { isDateObject } from './realm.js';
import type { Shape } from './shape.js';
import { isUnreadable, reasonOf, unreadable } from './unreadable.js';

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
): Json {
  // Most values that are checked are this simple, and need no copy.
  if (Number.isSafeInteger(value) && value !== 0 && limits.payloadBytes >= mostBytesPerUnit) return value as number;
  const copier = new Copier(subject, limits);
  const copy = copier.copy(value, Candidates.ofType(shape)) ?? null;
  if (copier.isSurelyWithinLimits) return copy;
  if (copier.hasDoubtfulFields) return toJson(trim(copy), subject, limits);
  if (sizeOf(copy) > limits.payloadBytes) throw copier.tooLarge();
  return copy;
}

const whole = (copy: Json): Json => copy;

/** Of a value that is JSON already. Under Jest, `structuredClone` would give objects of another realm. */
export function ownCopy(value: unknown): unknown {
  return typeof value === 'object' ? JSON.parse(JSON.stringify(value)) : value;
}

/** The bytes of a value as JSON. */
export function sizeOf(value: unknown): number {
  return new TextEncoder().encode(JSON.stringify(value)).length;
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

// A number takes at most 25 bytes where one is counted, and a character at most 6.
const mostBytesPerUnit = 26;
/** What a thrown error costs, as a number of values copied. */
const visitsPerFailure = 8;

class Copier {
  /** Never more than the true size, so that a huge value is refused before it has all been copied. */
  private units = 0;
  /** Those of the fields that a union may yet drop, which therefore count towards no limit. */
  private doubtfulUnits = 0;
  /** The values read, which bounds the work on such fields. A payload holds at most one for every two bytes. */
  private visits = 0;
  private hasUnreadable = false;
  private readonly path: (string | number)[] = [];
  private readonly ancestors: object[] = [];
  private readonly candidatesOfAncestors: Candidates[] = [];

  constructor(
    private readonly subject: string,
    private readonly limits: PayloadLimits,
  ) {}

  get hasDoubtfulFields(): boolean {
    return this.doubtfulUnits > 0 || this.hasUnreadable;
  }

  get isSurelyWithinLimits(): boolean {
    return (this.units + this.doubtfulUnits) * mostBytesPerUnit <= this.limits.payloadBytes && !this.hasUnreadable;
  }

  copy(value: unknown, candidates: Candidates): Json | undefined {
    this.visits++;
    switch (typeof value) {
      case 'undefined':
        return undefined;
      case 'string':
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
        return value === null ? null : this.copyObject(value, candidates);
      default:
        if (isUnreadable(value)) throw reasonOf(value);
        throw this.notJson(typeof value === 'bigint' ? 'a BigInt' : `a ${typeof value}`);
    }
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
