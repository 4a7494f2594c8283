import { InvalidData, LimitExceeded } from './errors.js';
import type { Limits } from './limits.js';

export type Json = null | boolean | number | string | readonly Json[] | { readonly [field: string]: Json };

type PayloadLimits = Pick<Limits, 'payloadBytes' | 'payloadDepth'>;

/**
 * A copy of `value` as a JSON round trip would give it, with `undefined` as `null`. Where the round trip would lose
 * something silently, it throws `InvalidData` with the path. `subject` opens the message: "The input of Onboarding".
 */
export function toJson(value: unknown, subject: string, limits: PayloadLimits): Json {
  // Most values that are checked are this simple, and need no copy.
  if (Number.isSafeInteger(value) && value !== 0 && limits.payloadBytes >= mostBytesPerUnit) return value as number;
  const copier = new Copier(subject, limits);
  const copy = copier.copy(value) ?? null;
  copier.checkExactSize(copy);
  return copy;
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
  const parts = path.map((part) =>
    typeof part === 'string' && /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(part)
      ? `.${part}`
      : `[${JSON.stringify(part)}]`,
  );
  return parts.join('').replace(/^\./, '');
}

// A number takes at most 25 bytes where one is counted, and a character at most 6.
const mostBytesPerUnit = 26;

class Copier {
  /** Never more than the true size, so that a huge value is refused before it has all been copied. */
  private units = 0;
  private readonly path: (string | number)[] = [];
  private readonly ancestors: object[] = [];

  constructor(
    private readonly subject: string,
    private readonly limits: PayloadLimits,
  ) {}

  copy(value: unknown): Json | undefined {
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
        return value === null ? null : this.copyObject(value);
      default:
        throw this.notJson(typeof value === 'bigint' ? 'a BigInt' : `a ${typeof value}`);
    }
  }

  checkExactSize(copy: Json): void {
    if (this.units * mostBytesPerUnit <= this.limits.payloadBytes) return;
    if (sizeOf(copy) > this.limits.payloadBytes) throw this.tooLarge();
  }

  private copyObject(value: object): Json | undefined {
    if (this.ancestors.includes(value)) throw this.notJson('a cycle');
    if (this.ancestors.length >= this.limits.payloadDepth) {
      throw new LimitExceeded(`${this.subject} nests more than ${this.limits.payloadDepth} deep (limits.payloadDepth)`);
    }
    this.ancestors.push(value);
    const copy = Array.isArray(value) ? this.copyItems(value) : this.copyFields(value);
    this.ancestors.pop();
    return copy;
  }

  private copyItems(items: readonly unknown[]): Json[] {
    const copy: Json[] = [];
    for (let index = 0; index < items.length; index++) {
      this.path.push(index);
      copy.push(this.copy(items[index] ?? null) ?? null);
      this.path.pop();
    }
    return copy;
  }

  private copyFields(value: object): Json | undefined {
    if (value instanceof Date && Number.isNaN(value.getTime())) throw this.notJson('an invalid Date');
    if ('toJSON' in value && typeof value.toJSON === 'function') return this.copy(value.toJSON());
    const kind = Object.prototype.toString.call(value);
    if (kind !== '[object Object]') throw this.notJson(`a value of type ${kind.slice(8, -1)}`);

    const copy: Record<string, Json> = {};
    for (const [field, item] of Object.entries(value)) {
      this.path.push(field);
      const copied = this.copy(item);
      this.path.pop();
      if (copied === undefined) continue;
      this.grow(field.length + 3);
      setField(copy, field, copied);
    }
    return copy;
  }

  private grow(units: number): void {
    this.units += units;
    if (this.units > this.limits.payloadBytes) throw this.tooLarge();
  }

  private tooLarge(): LimitExceeded {
    return new LimitExceeded(`${this.subject} is larger than ${this.limits.payloadBytes} bytes (limits.payloadBytes)`);
  }

  private notJson(found: string): InvalidData {
    const place = this.path.length > 0 ? formatPath(this.path) : 'it';
    return new InvalidData(`${this.subject} is not JSON: ${place} is ${found}`);
  }
}
