import type { Json } from './json.js';

/** The engine makes a marker and a validator reads it, and each may have its own copy of wfc. */
const key = Symbol.for('wfc.unreadable');

/**
 * Stands for a field that could not be copied, until it is known whether the field is kept. It is a function, which
 * a validator takes for no kind of JSON.
 */
export function unreadable(reason: unknown): Json {
  return Object.assign((): void => {}, { [key]: reason }) as unknown as Json;
}

export function isUnreadable(value: unknown): value is object {
  return typeof value === 'function' && Object.hasOwn(value, key);
}

/** What was thrown when the field was read. */
export function reasonOf(marker: object): unknown {
  return Reflect.get(marker, key);
}
