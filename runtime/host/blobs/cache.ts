import type { Json } from '../../data/json.js';
import { lengthOfBlob } from './references.js';

const mostLength = 16 * 1024 * 1024;
/** The engine compares long texts of one length one by one, so they must be few. */
const mostValues = 500;
/** However large, a value and one that holds it must both fit. */
const leastValues = 2;

/** The large values that were used last, so that equal ones share their memory, and none is hashed or read again. */
export class ValueCache {
  /** The least recently used first. */
  private readonly values = new Map<string, Json>();
  private readonly textIds = new Map<string, string>();
  private readonly objectIds = new WeakMap<object, string>();
  private length = 0;

  get(id: string): Json | undefined {
    const value = this.values.get(id);
    if (value === undefined) return undefined;
    this.values.delete(id);
    this.values.set(id, value);
    return value;
  }

  /** A text is known by its content, and a list or an object by its identity. */
  idOf(value: string | object): string | undefined {
    return typeof value === 'string' ? this.textIds.get(value) : this.objectIds.get(value);
  }

  /** The value must never change. Gives the equal one that was there first. */
  add(id: string, value: Json): Json {
    if (typeof value === 'string') this.textIds.set(value, id);
    else this.objectIds.set(value as object, id);
    const first = this.get(id);
    if (first !== undefined) return first;
    this.values.set(id, value);
    this.length += lengthOfBlob(id);
    for (const [oldest, dropped] of this.values) {
      const { size } = this.values;
      if (size <= leastValues || (size <= mostValues && this.length <= mostLength)) break;
      this.values.delete(oldest);
      this.length -= lengthOfBlob(oldest);
      if (typeof dropped === 'string') this.textIds.delete(dropped);
    }
    return value;
  }
}
